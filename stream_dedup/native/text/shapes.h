/* A folded text with a byte for each cell, so that most of it is read eight cells at a time. */
#ifndef SHAPES_H
#define SHAPES_H

#include "unicode.h"

/* ASCII as it is, with its case. Any other cell is WIDE plus its kind. 0 lies outside the text. */
typedef uint8_t Shape;
enum { WIDE = 0x80 };

typedef struct {
    Shape *shapes;
    Cell *cells; /* only those of wide shapes are written */
    size_t length;
} Text;

typedef struct {
    size_t start, end;
} Span; /* of cells */

/* The scanner looks this far around a text. */
enum { SHAPES_BEFORE = 2, SHAPES_AFTER = 32 };

#define EACH_BYTE(byte) (0x0101010101010101u * (byte))

static inline uint64_t eight_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool is_upper(Shape shape) { return (unsigned)shape - 'A' < 26; }
static inline Shape lowered(Shape shape) { return is_upper(shape) ? shape + 32 : shape; }

static inline uint32_t point_at(Text text, size_t at) {
    return text.shapes[at] < WIDE ? lowered(text.shapes[at]) : code(text.cells[at]);
}

#endif
