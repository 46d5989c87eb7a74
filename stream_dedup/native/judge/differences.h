/* Lists where two texts differ, for a person. engine/reference/differences.py is the definition. */
#ifndef DIFFERENCES_H
#define DIFFERENCES_H

#include "alignment.h"

/* In cells, and all 0 for no words. A link or a mark ends where it starts. */
typedef struct {
    uint32_t after_first_start, last_start, last_end;
} Extent;

/* Adds an Extent of the original and one of the message for each. Returns how many. */
size_t list_differences(Pair *pair, unsigned checks, Scratch *out);

#endif
