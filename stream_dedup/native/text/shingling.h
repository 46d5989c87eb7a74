/* What each recipe's loop over texts takes and gives. */
#ifndef SHINGLING_H
#define SHINGLING_H

#include "entities.h"
#include "lexicon.h"

enum { LONGEST_TEXT = 1 << 28, LONGEST_SHINGLE = 64, MOST_PASSAGES = 64, PAIR_KEYS = 6, CORE_KEYS = 2, LINK_KEYS = 4 };

/* See sketch/recipe.py. */
typedef struct {
    unsigned version;
    UnicodeTable table;
    Entities entities;
    uint64_t seed;
    size_t size;
    bool by_character, keep_links, distinct_numbers;
    bool wording, match_links;
    size_t passages;
    const Lexicon *lexicon;
    bool skips_wording; /* where the text is kept */
} Shingling;

/* The words of a text's summary. From OPENING on they are its anchors. */
enum { FINGERPRINT, IS_CUT, OPENING, ENDING, FIRST_PASSAGE };

static inline size_t first_core(const Shingling *how) { return FIRST_PASSAGE + how->passages + (how->passages ? PAIR_KEYS : 0); }
static inline bool has_cores(const Shingling *how) { return how->passages && how->version > 2; }

static inline size_t summary_width(const Shingling *how) {
    return first_core(how) + (has_cores(how) ? CORE_KEYS : 0) + (how->match_links ? LINK_KEYS : 0);
}

/* A ragged array to fill. */
typedef struct {
    uint32_t *data;
    size_t capacity;
    int64_t *offsets;
} Filling;

static inline Status fill_row(Filling filling, size_t row, const uint32_t *values, size_t count) {
    size_t start = (size_t)filling.offsets[row];
    if (count > filling.capacity - start) return NO_ROOM;
    memcpy(filling.data + start, values, count * sizeof *values);
    filling.offsets[row + 1] = (int64_t)(start + count);
    return OK;
}

typedef Status Shingler(const Shingling *how, const Utf8 *texts, size_t count, uint64_t *summaries,
                        Filling shingles, Filling facts);

#endif
