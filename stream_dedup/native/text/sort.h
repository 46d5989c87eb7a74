#ifndef SORT_H
#define SORT_H

#include "../common.h"

enum { MOST_SPARE = BOUND(1 << 18, 300) };

/* Sorts in place, drops repeats and returns the new count.
   `spare` is as long as `values`, or MOST_SPARE if that is less. */
size_t sort_distinct(uint32_t *values, size_t count, uint32_t *spare);

#endif
