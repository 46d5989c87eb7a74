/* A blocked Bloom filter: a key sets one bit in each word of one cache line. Persisted. */
#ifndef BLOOM_H
#define BLOOM_H

#include "../common.h"

enum { BLOCK_WORDS = 8 };

typedef struct {
    uint64_t *words;
    size_t blocks; /* from 1 to 2^32 */
} Bloom;

void bloom_add(Bloom bloom, const uint64_t *postings, size_t count);

/* Copies the keys that may be present to `out`, which is as long as `keys`. Returns their number. */
size_t bloom_select(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out);

#endif
