/* An original's set of shingles in 8 bytes, which rule out most candidates without their records.
   Persisted; engine/reference/bitmap.py defines it. */
#ifndef BITMAP_H
#define BITMAP_H

#include "records.h"

typedef uint64_t Bitmap;

enum { BITMAP_BITS = 56, UNKNOWN_SIZE = 255 };
#define UNKNOWN_BITMAP UINT64_MAX

static inline size_t size_in(Bitmap bitmap) { return bitmap >> BITMAP_BITS; }

static inline Bitmap bitmap_of(const Record *record) {
    size_t size = record->header->size;
    if (size >= UNKNOWN_SIZE || size != record->header->sample_length) return UNKNOWN_BITMAP;
    Bitmap bitmap = (Bitmap)size << BITMAP_BITS;
    for (size_t i = 0; i < size; i++) bitmap |= 1ull << ((record->sample[i] & 0xFFFF) * BITMAP_BITS >> 16);
    return bitmap;
}

/* At most how many of the first set's shingles the second has. */
static inline size_t most_held(Bitmap first, Bitmap second) {
    size_t lacking = (size_t)__builtin_popcountll((first & ~second) << (64 - BITMAP_BITS));
    return size_in(first) - MIN(lacking, size_in(first));
}

#endif
