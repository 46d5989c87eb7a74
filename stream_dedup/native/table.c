#include "table.h"

enum { AHEAD = 16 };

size_t insert_postings(Slots slots, const uint64_t *postings, size_t count) {
    size_t taken = 0;
    uint64_t displaced;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) __builtin_prefetch(&slots.data[home_of(slots, postings[i + AHEAD])]);
        if (postings[i]) taken += insert_posting(slots, postings[i], &displaced);
    }
    return taken;
}
