#include "screen.h"

#include "../vector.h"

enum { RUN = 224 }; /* whole vectors, and few enough to count in a byte */

VECTOR_LOOP survey_loop(const uint8_t *bytes, size_t length, size_t *brackets, uint8_t *all_bits) {
    uint8_t bits = 0;
    for (size_t start = 0; start < length; start += RUN) {
        uint8_t count = 0;
        for (size_t at = start; at < MIN(start + RUN, length); at++) {
            count = (uint8_t)(count + ((bytes[at] | 0x20) == '{')); /* [ and { differ in that bit */
            bits |= bytes[at];
        }
        *brackets += count;
    }
    *all_bits = bits;
}
DISPATCHED(survey, (const uint8_t *bytes, size_t length, size_t *brackets, uint8_t *all_bits),
           (bytes, length, brackets, all_bits))

static inline bool starts_with_ascii_word(const uint8_t *bytes, size_t left) {
    uint64_t word = UINT64_MAX;
    if (left >= sizeof word) memcpy(&word, bytes, sizeof word);
    return !(word & 0x8080808080808080);
}

bool is_utf8(const uint8_t *bytes, size_t length) {
    for (size_t at = 0, step; at < length; at += step) {
        while (starts_with_ascii_word(bytes + at, length - at)) at += sizeof(uint64_t);
        while (at < length && bytes[at] < 0x80) at++;
        if (at == length) break;
        if (!(step = character_length(bytes + at, length - at))) return false;
    }
    return true;
}

Screening screen(const uint8_t *bytes, size_t length) {
    size_t brackets = 0;
    uint8_t all_bits;
    survey(bytes, length, &brackets, &all_bits);
    return (Screening){brackets, all_bits < 0x80 || is_utf8(bytes, length)};
}
