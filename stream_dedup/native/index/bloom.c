#include "bloom.h"

#include "table.h"
#include "../vector.h"

enum { AHEAD = 64 };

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

static inline bool holds(const uint64_t *block, uint64_t pattern) {
    uint64_t present = 1;
    for (uint64_t word = 0; word < BLOCK_WORDS; word++) present &= block[word] >> (pattern >> 6 * word & 63);
    return present;
}

#if defined(__x86_64__)
#include <immintrin.h>

AVX2 static inline __m256i shifted(const uint64_t *words, __m256i pattern, __m256i places) {
    __m256i bits = _mm256_and_si256(_mm256_srlv_epi64(pattern, places), _mm256_set1_epi64x(63));
    return _mm256_srlv_epi64(_mm256_loadu_si256((const __m256i *)words), bits);
}

AVX2 static inline bool holds_avx2(const uint64_t *block, uint64_t pattern) {
    __m256i each = _mm256_set1_epi64x((int64_t)pattern);
    __m256i both = _mm256_and_si256(shifted(block, each, _mm256_setr_epi64x(0, 6, 12, 18)),
                                    shifted(block + 4, each, _mm256_setr_epi64x(24, 30, 36, 42)));
    return _mm256_testc_si256(both, _mm256_set1_epi64x(1));
}
#else
#define holds_avx2 holds
#endif

VECTOR_LOOP select_loop(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out, size_t *selected,
                        bool (*has)(const uint64_t *, uint64_t)) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) prefetch(block_of(bloom, keys[i + AHEAD]));
        if (has(block_of(bloom, keys[i]), pattern_of(keys[i])) && keys[i]) out[found++] = keys[i];
    }
    *selected = found;
}

AVX2 static void select_avx2(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out, size_t *selected) {
    select_loop(bloom, keys, count, out, selected, holds_avx2);
}

size_t bloom_select(Bloom bloom, const uint64_t *keys, size_t count, uint64_t *out) {
    size_t selected;
    if (use_avx2) select_avx2(bloom, keys, count, out, &selected);
    else select_loop(bloom, keys, count, out, &selected, holds);
    return selected;
}
