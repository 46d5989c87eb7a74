/* JSON Lines where they lie in a block. formats/json/packed.py says when this applies. */
#ifndef LINES_H
#define LINES_H

#include "../common.h"

typedef struct {
    int64_t start, end; /* without the line's end */
} Line;

/* Returns the number of lines, or 0 unless each starts with {", ends with } and passes `screen`. */
size_t find_objects(const uint8_t *bytes, size_t length, size_t most_brackets, Line *lines,
                    size_t capacity);

#endif
