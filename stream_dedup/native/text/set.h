/* Gathers hashes into a sorted set, in memory that grows with the distinct ones alone. */
#ifndef SET_H
#define SET_H

#include "../common.h"

typedef struct {
    uint32_t *values, *spare; /* `spare` is as `sort_distinct` needs it */
    size_t capacity, count;
    size_t limit; /* the count at which repeats are next dropped; 0 at first */
    bool overflowed;
} Set;

bool make_room(Set *set);

static inline void add(Set *set, uint64_t state) {
    if (set->count < set->limit || make_room(set)) set->values[set->count++] = (uint32_t)(mix(state) >> 32);
}

static inline void add_all(Set *set, const uint64_t *states, size_t count) {
    for (size_t done = 0, part; done < count && (set->count < set->limit || make_room(set)); done += part) {
        uint32_t *values = set->values + set->count;
        set->count += part = MIN(count - done, set->limit - set->count);
        for (size_t i = 0; i < part; i++) values[i] = (uint32_t)(mix(states[done + i]) >> 32);
    }
}

#endif
