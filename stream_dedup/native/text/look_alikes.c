#include "look_alikes.h"

enum { LATIN = 1, TWIN = 2, GENUINE = 4, MIXED = LATIN | TWIN };

/* The sorts of letter in the word at `*at`. Moves on to its end. */
static unsigned read_word(Text text, size_t *at) {
    unsigned sorts = 0;
    for (;; ++*at) {
        Shape shape = text.shapes[*at];
        if (shape == (WIDE | LETTER)) {
            Cell cell = text.cells[*at];
            sorts |= cell & LOOK_ALIKE ? TWIN : code(cell) - 0x370 < 0x530 - 0x370 ? GENUINE : 0;
        } else if (lowered(shape) - (unsigned)'a' < 26) {
            sorts |= LATIN;
        } else if (shape != (WIDE | MARK)) {
            return sorts;
        }
    }
}

static void settle(Text text, size_t at, bool is_disguised) {
    if (text.shapes[at] != (WIDE | LETTER) || !(text.cells[at] & LOOK_ALIKE)) return;
    Cell cell = text.cells[at];
    if (is_disguised) text.shapes[at] = (Shape)((cell & UPPER ? 'A' : 'a') + (code(cell) >> TWIN_SHIFT) - 1);
    text.cells[at] = cell & ~(Cell)(CODE_MASK >> TWIN_SHIFT << TWIN_SHIFT);
}

/* Moves to the start of the next word that has a wide letter. False if there is none. */
static bool find_word(Text text, size_t *at) {
    const Shape *s = memchr(text.shapes + *at, WIDE | LETTER, text.length - *at);
    while (s && (s[-1] == (WIDE | MARK) || lowered(s[-1]) - (unsigned)'a' < 26)) s--;
    *at = s ? (size_t)(s - text.shapes) : text.length;
    return s;
}

void unmask(Text text) {
    bool has_mixed = false, has_genuine = false;
    for (size_t at = 0; !has_genuine && find_word(text, &at);) {
        unsigned sorts = read_word(text, &at);
        has_mixed |= sorts == MIXED;
        has_genuine = sorts & GENUINE;
    }
    for (size_t at = 0; find_word(text, &at);) {
        size_t start = at;
        bool is_disguised = read_word(text, &at) == MIXED || (has_mixed && !has_genuine);
        for (; start < at; start++) settle(text, start, is_disguised);
    }
}
