/* Postings in RAM: open addressing over slots that engine/index/table.py owns. */
#ifndef TABLE_H
#define TABLE_H

#include "../common.h"

/* A posting is a key's top 40 bits over a row number. 0 is an empty slot, or no key. */
enum { ROW_BITS = 24, ROW_MASK = (1 << ROW_BITS) - 1, KEY_CAP = 8 };

static inline uint64_t key_of(uint64_t posting) { return posting & ~(uint64_t)ROW_MASK; }

/* Slots come in buckets of one cache line, which fill from the front and overflow into the next.
   A byte of each key, its tag, lies apart in an array that is small enough to stay in the CPU's
   cache. So an absent key seldom touches a slot. 0 is the tag of an empty slot. */
enum { BUCKET_SLOTS = 8 };

typedef struct {
    uint64_t *data, *tags; /* a word of tags for each bucket */
    size_t buckets;        /* fewer than 2^32, and never all full */
} Slots;

/* By its top bits, so that the buckets are in the order of their keys. */
static inline size_t home_of(Slots slots, uint64_t key) { return (size_t)((key >> 32) * slots.buckets >> 32); }

static inline size_t bucket_after(Slots slots, size_t bucket) { return bucket + 1 < slots.buckets ? bucket + 1 : 0; }

static inline uint64_t tag_of(uint64_t key) { return MAX(key >> ROW_BITS & 0xFF, 1); }

/* Sets the top bit of each byte that equals `tag`. */
static inline uint64_t tagged(uint64_t tags, uint64_t tag) {
    const uint64_t ones = UINT64_MAX / 255, low = 0x7F * ones, other = tags ^ tag * ones;
    return ~(((other & low) + low) | other | low);
}

static inline bool is_full(uint64_t tags) { return tags >> 56; }

static inline uint64_t *slot_at(Slots slots, size_t bucket, uint64_t marks) {
    return slots.data + BUCKET_SLOTS * bucket + (size_t)__builtin_ctzll(marks) / 8;
}

/* Keeps the KEY_CAP highest rows of each key. Returns 1 if it took a new slot, else 0.
   Sets `displaced` only if it has overwritten a posting. */
static inline size_t insert_posting(Slots slots, uint64_t posting, uint64_t *displaced) {
    uint64_t *oldest = NULL, tag = tag_of(posting);
    size_t bucket = home_of(slots, posting), same = 0;
    for (;; bucket = bucket_after(slots, bucket)) {
        for (uint64_t marks = tagged(slots.tags[bucket], tag); marks; marks &= marks - 1) {
            uint64_t *slot = slot_at(slots, bucket, marks);
            if (key_of(*slot) != key_of(posting)) continue;
            if (*slot == posting) return 0;
            if (!oldest || *slot < *oldest) oldest = slot;
            if (++same < KEY_CAP) continue;
            if (posting > *oldest) *displaced = *oldest, *oldest = posting;
            return 0;
        }
        if (!is_full(slots.tags[bucket])) break;
    }
    uint64_t empty = tagged(slots.tags[bucket], 0);
    *slot_at(slots, bucket, empty) = posting;
    slots.tags[bucket] |= tag << (__builtin_ctzll(empty) - 7);
    return 1;
}

/* Writes the rows of a key, at most KEY_CAP and in no order, and returns their number. */
static inline size_t find_rows(Slots slots, uint64_t key, uint32_t *rows) {
    size_t count = 0;
    for (size_t bucket = home_of(slots, key);; bucket = bucket_after(slots, bucket)) {
        for (uint64_t marks = tagged(slots.tags[bucket], tag_of(key)); marks; marks &= marks - 1) {
            uint64_t posting = *slot_at(slots, bucket, marks);
            if (key_of(posting) != key) continue;
            rows[count++] = (uint32_t)(posting & ROW_MASK);
            if (count == KEY_CAP) return count;
        }
        if (!is_full(slots.tags[bucket])) return count;
    }
}

/* Skips zeros, and returns the number of slots taken. */
size_t insert_postings(Slots slots, const uint64_t *postings, size_t count);

/* Writes the postings of these keys, at most KEY_CAP each, and returns their number. */
size_t probe_postings(Slots slots, const uint64_t *keys, size_t count, uint64_t *found);

/* Copies out every posting, in order. Returns their number, or more than `room` if they do not fit. */
size_t list_postings(Slots slots, uint64_t *postings, size_t room);

#endif
