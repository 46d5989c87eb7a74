/* Hashing and small helpers. sketch/reference/hashing.py defines the same hashes in Python. */
#ifndef COMMON_H
#define COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Stored records are little-endian, and are read in place."
#endif

typedef enum { OK = 0, NO_MEMORY = -1, NO_ROOM = -2, MALFORMED = -3, SYSTEM_ERROR = -4 /* in errno */ } Status;

#define GOLDEN 0x9E3779B97F4A7C15ull
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) < (b) ? (b) : (a))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A bound on a buffer, which affects no hash. The sanitizers get a tiny one, so that short texts
   go the ways of huge ones. */
#ifdef TINY_BOUNDS
#define BOUND(usual, tiny) (tiny)
#else
#define BOUND(usual, tiny) (usual)
#endif

static inline uint64_t absorb(uint64_t state, uint64_t value) {
    return ((state << 23 | state >> 41) ^ value) * GOLDEN;
}

/* The SplitMix64 finaliser. */
static inline uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ull;
    x = (x ^ x >> 27) * 0x94D049BB133111EBull;
    return x ^ x >> 31;
}

/* Into the second cache, which can wait for more lines at once than the first. */
static inline void prefetch(const void *address) { __builtin_prefetch(address, 0, 2); }

typedef struct {
    const uint8_t *bytes;
    size_t length;
} Utf8;

/* Rows of differing lengths: row i is data[offsets[i]] up to data[offsets[i + 1]]. */
typedef struct {
    const void *data;
    const int64_t *offsets;
    size_t rows;
} Ragged;

static inline size_t row_length(Ragged ragged, size_t row) {
    return (size_t)(ragged.offsets[row + 1] - ragged.offsets[row]);
}

static inline const uint32_t *row_words(Ragged ragged, size_t row) {
    return (const uint32_t *)ragged.data + ragged.offsets[row];
}

/* Memory that grows and keeps its content. The owner frees `data`. */
typedef struct {
    void *data;
    size_t capacity;
} Scratch;

static inline bool reserve(Scratch *scratch, size_t bytes) {
    if (scratch->data && bytes <= scratch->capacity) return true;
#ifdef EXACT_SCRATCH /* for the fuzzer, as room to spare would hide an overrun */
    size_t capacity = bytes ? bytes : 1;
#else
    size_t capacity = bytes + bytes / 2 + 64;
#endif
    void *grown = realloc(scratch->data, capacity);
    if (grown) *scratch = (Scratch){grown, capacity};
    return grown != NULL;
}

#endif
