/* Tells a copy from a changed message. engine/reference/changes.py is the definition. */
#ifndef CHANGES_H
#define CHANGES_H

#include "alignment.h"

/* Mirrored in engine/rule.py. */
enum { CHECK_RECIPE1_FACTS = 1, CHECK_WORDS = 2, CHECK_PAGES = 4, CHECK_NUMBERS = 8, CHECK_LINKS = 16, CHECK_EDITS = 32,
       CHECK_TEMPLATES = 64, CHECK_STORIES = 128 };

/* Whether the rule for long texts applies. */
bool are_pages(const Pair *pair, unsigned checks);

/* With `needs_whole`, a piece of the original is a change too. */
bool is_changed(Pair *pair, unsigned checks, bool needs_whole);

/* Whether the original has each of the message's full links. */
bool has_links(const Reading *original, const Reading *message, bool with_anchors);

/* Whether `whole` holds `part` in one piece. Both are of items of one size, and are measured in bytes. */
bool is_excerpt(const void *part, size_t part_size, const void *whole, size_t whole_size);

#endif
