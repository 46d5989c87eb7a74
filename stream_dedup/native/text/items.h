/* Tokens to the items of a wording. sketch/reference/items.py is the definition. */
#ifndef ITEMS_H
#define ITEMS_H

#include "post.h"

/* The hashes of links or of figures. The last that has room stands for the rest too. */
typedef struct {
    uint64_t hashes[MAX(MOST_LINKS, MOST_FIGURES)];
    size_t count;
} Listing;

typedef struct {
    uint64_t frame, said, weight, facts, counted, corrections, last, length;
    bool opens_with_correction, has_cue;
} Sentence;

typedef struct {
    Item items[MOST_ITEMS];
    size_t count;
    Sentence open;
    uint64_t seed, before, corrections;
} Sentences;

static inline void list(Listing *listing, uint64_t hash, size_t most) {
    if (listing->count < most) listing->hashes[listing->count++] = hash;
    else listing->hashes[most - 1] = absorb(listing->hashes[most - 1], hash);
}

/* These two return the end of what they wrote. */
Item *write_listing(Item *out, Role role, const Listing *listing);
Item *write_words(Item *out, const Post *post);

unsigned traits_of(const Post *post);

void start_sentences(Sentences *sentences, uint64_t seed);
void add_to_sentences(Sentences *sentences, const Token *tokens, size_t count);
void close_sentence(Sentences *sentences);

#endif
