/* A token, and how far the search for them has come. */
#ifndef SCAN_H
#define SCAN_H

#include "wording.h"
#include "shapes.h"
#include "shingling.h"

enum { ONE_WORD = 6, ONE_IDEOGRAPH = 3, ONE_SYLLABLE = 2 };       /* weights */
enum { PAUSE = 1, DASH = 2, STOP = 4, QUOTE = 8, LINE = 16 }; /* of a gap */

typedef struct {
    union {
        Meaning meaning;
        struct { /* the same, to spare a word at each use */
            uint64_t hash;
            uint32_t print;
            uint8_t role, use, weight;
            bool is_figure;
        };
    };
    uint32_t start, end, accents;
    uint8_t gap;
    bool is_capital, is_mention, is_weak;
} Token;

/* A scan is over when `at` reaches the text's length. */
typedef struct {
    Text text;
    size_t at, count;
    size_t ellipsis; /* how many tokens come before it; 0 is also none */
    unsigned gap;
    bool is_attributed;
} Scan;

static inline uint8_t gap_before(unsigned gap, bool is_capital) {
    return (uint8_t)((gap & ~(unsigned)LINE) | (gap / LINE & is_capital) * STOP);
}

#endif
