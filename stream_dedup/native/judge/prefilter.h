/* Finds the sealed candidates whose records a batch needs. See engine/reference/bitmap.py. */
#ifndef PREFILTER_H
#define PREFILTER_H

#include "messages.h"
#include "../index/table.h"
#include "verify.h"

/* The candidates are the rows of the postings in `slots`. */
typedef struct {
    Slots slots;
    const Bitmap *bitmaps;
    const int64_t *numbers;
    const bool *is_newest; /* under its key */
    bool *is_needed;
    size_t count;
} Sifting;

/* Sets `is_needed` for those that are. */
Status sift(const Rule *rule, const Messages *messages, Sifting found);

#endif
