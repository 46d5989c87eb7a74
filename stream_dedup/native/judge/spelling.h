/* When two spellings are one word. engine/reference/spelling.py is the definition. */
#ifndef SPELLING_H
#define SPELLING_H

#include "stretch.h"

bool have_equal_accents(const Reading *old, size_t a, const Reading *new, size_t b);

static inline bool are_equal(const Reading *old, size_t a, const Reading *new, size_t b) {
    return old->words[a].key == new->words[b].key &&
           (old->words[a].accents == new->words[b].accents || have_equal_accents(old, a, new, b));
}

bool are_same(const Reading *old, size_t a, const Reading *new, size_t b);
bool is_joined(const Reading *text, size_t whole, Stretch parts);

/* Whether the first is not empty, and the second starts with it. */
bool starts(const Spelling *part, const Spelling *whole);

#endif
