/* Code points to cells: no case, accents, styles or invisible characters. See sketch/unicode.py. */
#ifndef FOLD_H
#define FOLD_H

#include "common.h"

typedef uint32_t Cell;

enum { END, LETTER, DIGIT, MARK, IDEOGRAPH, SYLLABLE, SYMBOL, FLAG_HALF, PUNCTUATION, SPACE,
       MODIFIER, JOINER, DROPPED, EXPANDED };
enum { CODE_MASK = 0x1FFFFF, UPPER = 1 << 21, NUMERIC = 1 << 22, KIND_SHIFT = 24 };
enum { CODE_POINTS = 0x110000, BLOCK = 256, LONGEST_EXPANSION = 4, ASCII = 128 };

static inline uint32_t code(Cell cell) { return cell & CODE_MASK; }
static inline uint32_t kind(Cell cell) { return cell >> KIND_SHIFT; }

/* The length of `word` if the cells start with it, else 0. */
static inline size_t starts_with(const Cell *cells, const char *word) {
    size_t i = 0;
    for (; word[i]; i++)
        if (code(cells[i]) != (uint32_t)word[i]) return 0;
    return i;
}

static inline bool is_one_of(Cell cell, const char *characters) {
    return code(cell) && code(cell) < 128 && strchr(characters, (int)code(cell));
}

static inline bool is_ascii_alnum(Cell cell) { return code(cell) < 128 && kind(cell) - LETTER < 2; }

typedef struct {
    const uint32_t *words;
    size_t length; /* takes in the index and the first block */
} UnicodeTable;

typedef struct {
    const uint8_t *bytes;
    size_t length;
} Utf8;

/* Returns the number of cells, at most LONGEST_EXPANSION for each byte.
   Reads out[-1], which must be an END cell. */
size_t fold(UnicodeTable table, Utf8 text, Cell *out);

#endif
