#ifndef SORT_H
#define SORT_H

#include "common.h"

/* Sorts in place, drops repeats and returns the new count. `spare` is as long as `values`. */
size_t sort_distinct(uint32_t *values, size_t count, uint32_t *spare);

#endif
