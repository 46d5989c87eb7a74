/* Searches a segment's sorted postings in RAM. `postings_under` in store/segments/reading.py does the same. */
#ifndef SEGMENT_H
#define SEGMENT_H

#include "table.h"

/* Writes at most KEY_CAP for each key, and returns their number. */
size_t find_postings(const uint64_t *postings, size_t count, const uint64_t *keys, size_t key_count, uint64_t *found);

#endif
