/* Postings in RAM: open addressing over slots that engine/table.py owns. */
#ifndef TABLE_H
#define TABLE_H

#include "common.h"

/* A posting is a key's top 40 bits over a row number. 0 is an empty slot, or no key. */
enum { ROW_BITS = 24, ROW_MASK = (1 << ROW_BITS) - 1, KEY_CAP = 8 };

static inline uint64_t key_of(uint64_t posting) { return posting & ~(uint64_t)ROW_MASK; }

typedef struct {
    uint64_t *data;
    size_t count; /* a power of two, and never all taken */
} Slots;

static inline size_t home_of(Slots slots, uint64_t key) {
    return (size_t)(key >> ROW_BITS) & (slots.count - 1);
}

/* Keeps the KEY_CAP highest rows of each key. Returns 1 if it took a new slot, else 0.
   Sets `displaced` only if it has overwritten a posting. */
static inline size_t insert_posting(Slots slots, uint64_t posting, uint64_t *displaced) {
    uint64_t *oldest = NULL;
    size_t at = home_of(slots, posting), same = 0;
    for (; slots.data[at]; at = (at + 1) & (slots.count - 1)) {
        if (key_of(slots.data[at]) != key_of(posting)) continue;
        if (slots.data[at] == posting) return 0;
        if (!oldest || slots.data[at] < *oldest) oldest = &slots.data[at];
        if (++same == KEY_CAP) {
            if (posting < *oldest) return 0;
            *displaced = *oldest;
            *oldest = posting;
            return 0;
        }
    }
    slots.data[at] = posting;
    return 1;
}

/* Writes the rows of a key, at most KEY_CAP and in no order, and returns their number. */
static inline size_t find_rows(Slots slots, uint64_t key, uint32_t *rows) {
    size_t count = 0;
    for (size_t at = home_of(slots, key); slots.data[at]; at = (at + 1) & (slots.count - 1)) {
        if (key_of(slots.data[at]) != key) continue;
        rows[count++] = (uint32_t)(slots.data[at] & ROW_MASK);
        if (count == KEY_CAP) break;
    }
    return count;
}

/* Skips zeros, and returns the number of slots taken. */
size_t insert_postings(Slots slots, const uint64_t *postings, size_t count);

#endif
