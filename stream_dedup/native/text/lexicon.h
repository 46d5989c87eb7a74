/* Looks a hash up in the table that sketch/lexicon_table.py builds. */
#ifndef LEXICON_H
#define LEXICON_H

#include "../common.h"

/* The uses besides a word's role. */
enum { UPDATE = 16, MASTHEAD, SCALE, STUB, SHORTENER, HOST, TRACKING, NO_USE, REFERRAL, SERVER, PREFIX, SUFFIX };
enum { LEXICON_BITS = 11, LEXICON_BUCKETS = 256 };

/* What a token is. A known word has the hash and print of its canonical spelling. */
typedef struct {
    uint64_t hash;
    uint32_t print;
    uint8_t role, use, weight;
    bool is_figure;
} Meaning;

/* A perfect hash table, so that a search has no branch to mispredict. */
typedef struct {
    uint64_t multipliers[LEXICON_BUCKETS], keys[1 << LEXICON_BITS];
    Meaning meanings[1 << LEXICON_BITS]; /* the first is a plain word, with no hash or print */
} Lexicon;

/* A scale that follows digits is kept under its hash plus 1. */
static inline const Meaning *meaning_of(const Lexicon *lexicon, uint64_t hash) {
    size_t slot = hash * lexicon->multipliers[hash % LEXICON_BUCKETS] >> (64 - LEXICON_BITS);
    return lexicon->meanings + (slot & -(size_t)(lexicon->keys[slot] == hash));
}

#endif
