/* Hashes each run of a stream of parts, in one step whatever its length. */
#ifndef RUNS_H
#define RUNS_H

#include "shingling.h"

enum { LONGEST_RUN = 2 * LONGEST_SHINGLE, RING = 2 * LONGEST_RUN };

/* For each place, the shortest run that ends there and whose parts' sizes reach `least`. */
typedef struct {
    const uint64_t *powers; /* of GOLDEN, up to LONGEST_RUN */
    size_t least, start, end, total;
    uint64_t whole;          /* the hash of all parts so far */
    uint64_t prefixes[RING]; /* `whole` as it was before each of the last parts */
    uint32_t sizes[RING];
} Runs;

static inline void start_runs(Runs *runs, const uint64_t *powers, size_t least) {
    runs->powers = powers, runs->least = least;
    runs->whole = runs->start = runs->end = runs->total = 0;
}

/* Returns the number of hashes in `out`, which is at most `count`. */
static inline size_t roll(Runs *runs, const uint64_t *hashes, const uint8_t *sizes, size_t count, uint64_t *out) {
    size_t least = runs->least, start = runs->start, end = runs->end, total = runs->total, made = 0;
    uint64_t whole = runs->whole;
    size_t even = 0; /* how many of the last parts have one size */
    for (size_t i = 0; i < count; i++) {
        even = i && sizes[i] == sizes[i - 1] ? even + 1 : 1;
        if (made && even > end - start) { /* the run is all of that size, and keeps its length */
            uint64_t power = runs->powers[end - start];
            for (uint8_t size = sizes[i]; i < count && sizes[i] == size; i++) {
                runs->prefixes[end % RING] = whole, runs->sizes[end++ % RING] = size;
                whole = whole * GOLDEN + hashes[i];
                out[made++] = whole - runs->prefixes[++start % RING] * power;
            }
            if (i == count) break;
            even = 1;
        }
        runs->prefixes[end % RING] = whole, runs->sizes[end++ % RING] = sizes[i];
        whole = whole * GOLDEN + hashes[i], total += sizes[i];
        if (total < least) continue;
        while (total - runs->sizes[start % RING] >= least) total -= runs->sizes[start++ % RING];
        out[made++] = whole - runs->prefixes[start % RING] * runs->powers[end - start];
    }
    runs->start = start, runs->end = end, runs->total = total, runs->whole = whole;
    return made;
}

#endif
