/* Tells a repost from a changed message. engine/reference/changes.py is the definition. */
#ifndef CHANGES_H
#define CHANGES_H

#include "wordings.h"

/* Mirrored in engine/rule.py. */
enum { CHECK_RECIPE1_FACTS = 1, CHECK_WORDS = 2, CHECK_REWORDING = 4, CHECK_NUMBERS = 8, CHECK_LINKS = 16 };

/* `growth` is the size of the message's set over that of the original's. */
bool is_changed(Words message, Words original, double growth, unsigned checks);

/* Whether the message has full links, and the original has each of them. */
bool repeats_links(Words message, Words original);

/* Whether `whole` holds `part` in one piece. */
bool is_excerpt(const uint32_t *part, size_t part_count, const uint32_t *whole, size_t whole_count);

#endif
