/* Reads the ASCII letters that a word starts with, up to 16, in two ways that agree. */
#ifndef LETTERS_H
#define LETTERS_H

#include "../vector.h"
#include "wording.h"
#include "shapes.h"

typedef struct {
    uint64_t blocks[2]; /* in lower case, and then zeros */
    uint32_t length, total;
} Letters;

static inline Letters read_letters(const Shape *word) {
    Letters letters = {0};
    for (size_t i = 0; i < 2 && letters.length == 8 * i; i++) {
        uint64_t eight = eight_at(word + 8 * i), lower = (eight | EACH_BYTE(32)) & EACH_BYTE(0x7F);
        uint64_t others = ~(lower + EACH_BYTE(0x80 - 'a')) | (lower + EACH_BYTE(0x7F - 'z')) | eight;
        others &= EACH_BYTE(0x80);
        letters.blocks[i] = lower & (((others & -others) >> 7) - 1);
        letters.length += others ? (uint32_t)__builtin_ctzll(others) / 8 : 8;
        for (int byte = 0; byte < 8; byte++) letters.total += LETTER_VALUES[letters.blocks[i] >> 8 * byte & 31];
        letters.total -= (8 * (uint32_t)i + 8 - letters.length) * LETTER_VALUES[0];
    }
    return letters;
}

#if defined(__x86_64__)
#include <immintrin.h>

/* One byte of each of 16 letters' values. */
AVX2 static inline __m256i value_bytes(int shift) {
    uint8_t bytes[32];
#pragma GCC unroll 32
    for (int i = 0; i < 32; i++) bytes[i] = (uint8_t)(LETTER_VALUES[i] >> shift);
    return _mm256_loadu_si256((const __m256i *)bytes);
}

AVX2 static inline Letters read_letters_avx2(const Shape *word) {
    static const int8_t FIRST[32] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    __m128i lower = _mm_or_si128(_mm_loadu_si128((const __m128i *)word), _mm_set1_epi8(32));
    __m128i are_letters = _mm_cmplt_epi8(_mm_add_epi8(lower, _mm_set1_epi8(128 - 'a')), _mm_set1_epi8(26 - 128));
    uint32_t length = (uint32_t)__builtin_ctz(~(uint32_t)_mm_movemask_epi8(are_letters));
    lower = _mm_and_si128(lower, _mm_loadu_si128((const __m128i *)(FIRST + 16 - length)));

    /* The low half looks up "a" to "o" and the high half the rest. An index above 127 gives 0. */
    __m256i places = _mm256_add_epi8(_mm256_broadcastsi128_si256(lower),
                                     _mm256_setr_m128i(_mm_set1_epi8(-0x60), _mm_set1_epi8(-0x70)));
    places = _mm256_adds_epu8(places, _mm256_set1_epi8(0x70));
    __m256i low = _mm256_sad_epu8(_mm256_shuffle_epi8(value_bytes(0), places), _mm256_setzero_si256());
    __m256i high = _mm256_sad_epu8(_mm256_shuffle_epi8(value_bytes(8), places), _mm256_setzero_si256());
    __m256i sums = _mm256_add_epi64(low, _mm256_slli_epi64(high, 8));
    __m128i halves = _mm_add_epi64(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    uint32_t total = (uint32_t)_mm_cvtsi128_si32(_mm_add_epi64(halves, _mm_unpackhi_epi64(halves, halves)));
    return (Letters){{(uint64_t)_mm_cvtsi128_si64(lower), (uint64_t)_mm_extract_epi64(lower, 1)}, length, total};
}
#else
#define read_letters_avx2 read_letters
#endif

#endif
