#include "sort.h"

#include "../vector.h"

enum { FEW = 64, LANES = 8, BUCKET_BITS = 11, BUCKETS = 1 << BUCKET_BITS, DIGITS = 4, RADIX = 256 };

/* Comparing all pairs has no branch to mispredict, which wins for a post's few shingles. */
VECTOR_LOOP rank_sort_loop(uint32_t *values, size_t count) {
    uint32_t copy[FEW] = {0}, ranks[FEW];
    memcpy(copy, values, count * sizeof *values);
    for (size_t first = 0; first < count; first += LANES) {
        uint32_t below[LANES] = {0};
        for (size_t i = 0; i < count; i++)
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) below[lane] += copy[i] < copy[first + lane];
        memcpy(ranks + first, below, sizeof below);
    }
    /* Equal values share a rank. The gaps that this leaves take the value before them. */
    memset(values, 0, count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[ranks[i]] = copy[i];
    for (size_t i = 1; i < count; i++) values[i] = values[i] ? values[i] : values[i - 1];
}
DISPATCHED(rank_sort, (uint32_t *values, size_t count), (values, count))

/* Hashes spread evenly, so one pass by their top bits leaves few out of order. Returns false, and
   changes nothing, if a bucket is crowded: repeats or crafted text would make this quadratic. */
static bool bucket_sort(uint32_t *values, size_t count, uint32_t *spare) {
    uint16_t starts[BUCKETS] = {0}, total = 0;
    for (size_t i = 0; i < count; i++)
        if (++starts[values[i] >> (32 - BUCKET_BITS)] > FEW) return false;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint16_t size = starts[bucket];
        starts[bucket] = total;
        total = (uint16_t)(total + size);
    }
    for (size_t i = 0; i < count; i++) spare[starts[values[i] >> (32 - BUCKET_BITS)]++] = values[i];
    for (size_t i = 0; i < count; i++) {
        size_t to = i;
        for (; to && values[to - 1] > spare[i]; to--) values[to] = values[to - 1];
        values[to] = spare[i];
    }
    return true;
}

/* Linear whatever the values are. An even number of passes ends in `values`. */
static void radix_sort(uint32_t *values, size_t count, uint32_t *spare) {
    uint32_t starts[DIGITS][RADIX] = {{0}}, totals[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        for (int digit = 0; digit < DIGITS; digit++) starts[digit][values[i] >> 8 * digit & 0xFF]++;
    for (int bucket = 0; bucket < RADIX; bucket++)
        for (int digit = 0; digit < DIGITS; digit++) {
            uint32_t size = starts[digit][bucket];
            starts[digit][bucket] = totals[digit];
            totals[digit] += size;
        }
    for (int digit = 0; digit < DIGITS; digit++) {
        uint32_t *from = digit % 2 ? spare : values, *to = digit % 2 ? values : spare;
        for (size_t i = 0; i < count; i++) to[starts[digit][from[i] >> 8 * digit & 0xFF]++] = from[i];
    }
}

/* Deals the values in place into a bucket for each byte at `shift`, and tells where each ends. */
static void partition(uint32_t *values, size_t count, int shift, size_t *ends) {
    size_t next[RADIX] = {0};
    for (size_t i = 0; i < count; i++) next[values[i] >> shift & 0xFF]++;
    for (size_t bucket = 0, total = 0; bucket < RADIX; bucket++) {
        ends[bucket] = total + next[bucket];
        next[bucket] = total;
        total = ends[bucket];
    }
    for (size_t bucket = 0; bucket < RADIX; bucket++)
        while (next[bucket] < ends[bucket]) {
            uint32_t value = values[next[bucket]], *home = &values[next[value >> shift & 0xFF]];
            values[next[bucket]] = *home;
            *home = value;
            next[value >> shift & 0xFF]++;
        }
}

/* The values agree in the bytes above `shift`. */
static void sort(uint32_t *values, size_t count, int shift, uint32_t *spare) {
    if (count < 2 || shift < 0) return;
    if (count <= FEW) {
        rank_sort(values, count);
    } else if (count <= MOST_SPARE) {
        if (count > 2 * BUCKETS || !bucket_sort(values, count, spare)) radix_sort(values, count, spare);
    } else {
        size_t ends[RADIX];
        partition(values, count, shift, ends);
        for (size_t bucket = 0, start = 0; bucket < RADIX; start = ends[bucket++])
            sort(values + start, ends[bucket] - start, shift - 8, spare);
    }
}

size_t sort_distinct(uint32_t *values, size_t count, uint32_t *spare) {
    if (count < 2) return count;
    sort(values, count, 24, spare);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[kept - 1]) values[kept++] = values[i];
    return kept;
}
