/* Finds links, and rewrites one so that equal targets are equal tokens. */
#ifndef LINKS_H
#define LINKS_H

#include "tokens.h"

/* The length of "http://" or "https://" at `cells`, or 0. */
size_t scheme_length(const Cell *cells);

/* The length of the link that starts at `cells`, or 0. */
size_t link_length(const Cell *cells);

/* Drops the scheme, "www.", tracking parameters and closing punctuation, in place. */
void tidy_link(Cell *cells, Token *link);

#endif
