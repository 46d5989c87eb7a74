/* Texts to sorted sets of shingle hashes. sketch/reference/shingles.py is the definition. */
#ifndef SHINGLES_H
#define SHINGLES_H

#include "text.h"

enum { MOST_FACTS = 64, LONGEST_TEXT = 1 << 28 };

typedef struct {
    UnicodeTable table;
    uint64_t seed;
    size_t size; /* at most LONGEST_SHINGLE */
    bool by_character, keep_links, distinct_numbers;
} Shingling;

typedef struct {
    uint64_t fingerprint, opening, ending, is_cut;
} Summary;

/* A ragged array to fill. */
typedef struct {
    uint32_t *data;
    size_t capacity;
    int64_t *offsets;
} Filling;

Status shingle_texts(const Shingling *how, const Utf8 *texts, size_t count, Summary *summaries,
                     Filling shingles, Filling facts);

#endif
