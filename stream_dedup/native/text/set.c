#include "set.h"

#include "sort.h"

enum { LEAST_ROOM = BOUND(1 << 20, 24) };

/* The room doubles, so all the sorting costs about twice the last. */
bool make_room(Set *set) {
    if ((set->overflowed = set->count == set->capacity)) return false;
    set->count = sort_distinct(set->values, set->count, set->spare);
    set->limit = MIN(2 * set->count + LEAST_ROOM, set->capacity);
    return true;
}
