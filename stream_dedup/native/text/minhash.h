/* Sets to signatures to index keys. sketch/reference/signatures.py is the definition. */
#ifndef MINHASH_H
#define MINHASH_H

#include "../common.h"

enum { MOST_SAMPLES = 1024 };

/* Each fills `samples` values a set, at most MOST_SAMPLES. An empty set gets UINT32_MAX. */
void minhash(Ragged sets, uint64_t seed, size_t samples, uint32_t *out);
void one_permutation(Ragged sets, uint64_t seed, size_t samples, uint32_t *out);

/* For each row of `values`, hashes the `size` columns that each of the `groups` lists. */
void hash_groups(const uint32_t *values, size_t rows, size_t width, const uint32_t *columns,
                 size_t groups, size_t size, uint64_t *out);

#endif
