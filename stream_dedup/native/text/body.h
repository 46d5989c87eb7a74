/* The tokens that are shingled, to a set and to anchors. They come a few at a time. */
#ifndef BODY_H
#define BODY_H

#include "runs.h"
#include "set.h"
#include "tokens.h"

enum { MOST_AT_ONCE = MOST_WORDS + 1 };

typedef struct {
    const Shingling *how;
    Text text;
    Set set;
    Runs shingles, passages;
    bool has_passage;
    uint64_t first_passage, last_passage, least_passages[MOST_PASSAGES];
    size_t weight;
    uint64_t powers[LONGEST_RUN + 1];
} Body;

/* Once for many texts. */
void set_up_body(Body *body, const Shingling *how);

void start_body(Body *body, Text text, Set set);
void add_to_body(Body *body, const Token *tokens, size_t count);

/* Sorts the set, and writes the anchors but for the links' into a text's summary. */
void finish_body(Body *body, uint64_t *summary);

#endif
