#include "bloom.h"

#include "table.h"
#include "vector.h"

enum { AHEAD = 32 };

/* Scaling, unlike a remainder, lets two neighbouring blocks fold into one. */
static inline uint64_t *block_of(Bloom bloom, uint64_t key) {
    return bloom.words + BLOCK_WORDS * ((key >> 32) * bloom.blocks >> 32);
}

static inline uint64_t pattern_of(uint64_t key) { return mix(key_of(key)); }

void bloom_add(Bloom bloom, const uint64_t *postings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t *block = block_of(bloom, postings[i]), pattern = pattern_of(postings[i]);
        for (int word = 0; word < BLOCK_WORDS; word++) block[word] |= 1ull << (pattern >> 6 * word & 63);
    }
}

VECTOR_LOOP select_keys_loop(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out,
                             size_t *selected) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) __builtin_prefetch(block_of(bloom, keys[i + AHEAD]));
        uint64_t *block = block_of(bloom, keys[i]), pattern = pattern_of(keys[i]), present = 1;
        for (uint64_t word = 0; word < BLOCK_WORDS; word++)
            present &= block[word] >> (pattern >> 6 * word & 63);
        if (present && keys[i]) out[found++] = keys[i];
    }
    *selected = found;
}
DISPATCHED(select_keys,
           (Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out, size_t *selected),
           (bloom, keys, count, out, selected))

size_t bloom_select(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out) {
    size_t selected;
    select_keys(bloom, keys, count, out, &selected);
    return selected;
}
