#include "table.h"

enum { AHEAD = 16 };

size_t insert_postings(Slots slots, const uint64_t *postings, size_t count) {
    size_t taken = 0;
    uint64_t displaced;
    for (size_t i = 0; i < count; i++) {
        size_t next = home_of(slots, postings[MIN(i + AHEAD, count - 1)]);
        prefetch(slots.tags + next);
        prefetch(slots.data + BUCKET_SLOTS * next);
        if (postings[i]) taken += insert_posting(slots, postings[i], &displaced);
    }
    return taken;
}

size_t probe_postings(Slots slots, const uint64_t *keys, size_t count, uint64_t *found) {
    size_t written = 0;
    for (size_t i = 0; i < count; i++) {
        prefetch(slots.tags + home_of(slots, keys[MIN(i + AHEAD, count - 1)]));
        uint32_t rows[KEY_CAP];
        for (size_t hit = find_rows(slots, key_of(keys[i]), rows); hit--;) found[written++] = key_of(keys[i]) | rows[hit];
    }
    return written;
}

/* A posting moves back past those of its own bucket, and those that have overflowed into it. */
size_t list_postings(Slots slots, uint64_t *postings, size_t room) {
    size_t count = 0;
    /* The last buckets overflow into the first, which a second lap visits for those postings. */
    for (size_t step = 0; step < 2 * slots.buckets; step++) {
        bool is_second_lap = step >= slots.buckets;
        size_t bucket = is_second_lap ? step - slots.buckets : step;
        const uint64_t *held = slots.data + BUCKET_SLOTS * bucket;
        for (uint64_t tags = slots.tags[bucket]; tags; tags >>= 8, held++) {
            if ((home_of(slots, *held) > bucket) != is_second_lap) continue;
            if (count == room) return room + 1;
            size_t at = count++;
            for (; at && postings[at - 1] > *held; at--) postings[at] = postings[at - 1];
            postings[at] = *held;
        }
        if (is_second_lap && !is_full(slots.tags[bucket])) break;
    }
    return count;
}
