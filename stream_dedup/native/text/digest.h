/* Hashes UTF-8 eight bytes at a time, as `hash_text` in sketch/reference/hashing.py does. */
#ifndef DIGEST_H
#define DIGEST_H

#include "unicode.h"

typedef struct {
    uint64_t state, block; /* the state starts as the seed */
    unsigned bits;         /* in the block */
} Digest;

static inline void digest_byte(Digest *digest, uint32_t byte) {
    digest->block |= (uint64_t)byte << digest->bits;
    if ((digest->bits += 8) == 64) *digest = (Digest){.state = absorb(digest->state, digest->block)};
}

static inline void digest_point(Digest *digest, uint32_t point) {
    if (point < 0x80) {
        digest_byte(digest, point);
        return;
    }
    uint8_t bytes[4];
    for (size_t i = 0, length = write_point(point, bytes); i < length; i++) digest_byte(digest, bytes[i]);
}

static inline uint64_t digested(Digest digest) {
    return mix(digest.bits ? absorb(digest.state, digest.block) : digest.state);
}

#endif
