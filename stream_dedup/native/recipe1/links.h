/* Finds links, and rewrites one so that equal targets are equal tokens. */
#ifndef RECIPE1_LINKS_H
#define RECIPE1_LINKS_H

#include "fold.h"

/* The length of "http://" or "https://" at `cells`, or 0. */
size_t scheme_length(const Cell *cells);

/* The length of the link that starts at `cells`, or 0. */
size_t link_length(const Cell *cells);

/* Drops the scheme, "www.", tracking parameters and closing punctuation, in place.
   The link lies from `*first` up to `*after`, which both move. */
void tidy_link(Cell *cells, uint32_t *first, uint32_t *after);

#endif
