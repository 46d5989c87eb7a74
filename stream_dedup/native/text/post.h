/* The parts of a text that is stored word by word. sketch/reference/post.py is the definition. */
#ifndef POST_H
#define POST_H

#include "tokens.h"

typedef struct {
    Token *words;
    size_t count;
    bool is_short, is_cut;
    bool is_aside[MOST_WORDS];
    size_t first, end; /* of the body */
    bool has_ornaments; /* which the body leaves out */
} Post;

/* Marks the fragment. `words` still has every link. */
void open_post(Post *post, const Scan *scan, Token *tokens);

/* Drops the links that do not count, and marks the asides. */
void settle_post(Post *post, const Shingling *how);

/* Moves the body to the front of `words`, and returns its length. */
size_t keep_body(Post *post);

#endif
