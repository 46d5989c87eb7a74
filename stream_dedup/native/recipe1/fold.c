#include "fold.h"

static inline Cell *append(Cell *out, Cell cell) {
    if (code(cell) / BLOCK == LEAD / BLOCK && compose_hangul(out - 1, code(cell))) return out;
    *out = cell;
    return out + 1;
}

enum { RUN = 8 };

/* Whether the next RUN bytes are all from ' ' to '~', and so one cell each. */
static inline bool are_printable(const uint8_t *bytes) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, bytes, RUN);
    return !(((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones);
}

size_t fold(UnicodeTable table, Utf8 text, Cell *out) {
    const uint32_t *ascii = table.words + table.words[0];
    Cell *next = out;
    for (size_t at = 0; at < text.length;) {
        uint32_t point = text.bytes[at];
        if (point - ' ' < ASCII - ' ' - 1) {
            if (text.length - at >= RUN && are_printable(text.bytes + at)) {
                for (size_t i = 0; i < RUN; i++) next[i] = ascii[text.bytes[at + i]] ^ text.bytes[at + i];
                next += RUN, at += RUN;
                continue;
            }
            *next++ = ascii[point] ^ point;
            at++;
            continue;
        }
        point = next_point(text, &at);
        uint32_t entry = entry_of(table, point);
        if (kind(entry) < MODIFIER) {
            next = append(next, entry ^ point);
        } else if (kind(entry) == EXPANDED && code(entry) + LONGEST_EXPANSION <= table.length) {
            const Cell *cells = table.words + code(entry);
            for (int c = 0; c < LONGEST_EXPANSION && cells[c]; c++) next = append(next, cells[c]);
        } else if (kind(entry) < DROPPED && (kind(next[-1]) == SYMBOL || kind(next[-1]) == MODIFIER)) {
            *next++ = entry ^ point; /* part of an emoji here, invisible anywhere else */
        }
    }
    return (size_t)(next - out);
}
