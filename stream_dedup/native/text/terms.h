/* Texts to the few words that say what each is about. sketch/reference/terms.py is the definition. */
#ifndef TERMS_H
#define TERMS_H

#include "shingling.h"

/* Persisted; see sketch/terms.py. */
typedef uint32_t Term;
enum { MOST_TERMS = 16, TERM_KEYS = 8, IS_NAME = 1 << 8, IS_OPENING = 1 << 9, STEM_SHIFT = 10 };

static inline uint32_t term_weight(Term term) { return term & 0xFF; }
static inline uint32_t stem_of(Term term) { return term >> STEM_SHIFT; }

typedef struct {
    const uint32_t *slots;
    size_t count;
} Rarities;

/* `keys` has TERM_KEYS for each text. */
Status find_terms(const Shingling *how, Rarities rarities, const Utf8 *texts, size_t count, Filling terms, uint64_t *keys);

#endif
