/* Finds the sealed candidates whose records a batch needs. See engine/reference/bitmap.py. */
#ifndef PREFILTER_H
#define PREFILTER_H

#include "messages.h"
#include "../index/table.h"
#include "verify.h"

/* The candidates are the rows of the postings in `slots`. Sets `is_needed` for those that are. */
Status sift(const Rule *rule, const Messages *messages, Slots slots, const Bitmap *bitmaps, size_t count,
            bool *is_needed);

#endif
