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

size_t list_postings(Slots slots, uint64_t *postings, size_t room) {
    size_t count = 0;
    for (size_t bucket = 0; bucket < slots.buckets; bucket++) {
        uint64_t empty = tagged(slots.tags[bucket], 0), *held = slots.data + BUCKET_SLOTS * bucket;
        size_t taken = empty ? (size_t)__builtin_ctzll(empty) / 8 : BUCKET_SLOTS;
        if (count + BUCKET_SLOTS <= room) memcpy(postings + count, held, BUCKET_SLOTS * sizeof *held);
        else if (count + taken <= room) memcpy(postings + count, held, taken * sizeof *held);
        count += taken;
    }
    return count;
}
