#include "lines.h"

size_t find_objects(const uint8_t *bytes, size_t length, Bounds *lines, size_t capacity) {
    size_t count = 0;
    for (size_t start = 0, next; start < length; start = next) {
        const uint8_t *line = bytes + start, *newline = memchr(line, '\n', length - start);
        size_t size = newline ? (size_t)(newline - line) : length - start;
        next = start + size + 1;
        size -= size && line[size - 1] == '\r';
        if (count == capacity || size < 3 || line[0] != '{' || line[1] != '"' || line[size - 1] != '}')
            return 0;
        lines[count++] = (Bounds){(int64_t)start, (int64_t)(start + size)};
    }
    return count;
}
