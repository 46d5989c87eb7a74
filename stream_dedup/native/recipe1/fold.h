/* Code points to cells: no case, accents, styles or invisible characters. See sketch/unicode.py. */
#ifndef RECIPE1_FOLD_H
#define RECIPE1_FOLD_H

#include "../text/unicode.h"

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

/* Returns the number of cells, at most LONGEST_EXPANSION for each byte.
   Reads out[-1], which must be an END cell. */
size_t fold(UnicodeTable table, Utf8 text, Cell *out);

#endif
