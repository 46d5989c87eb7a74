/* The rule for a post. engine/reference/posts.py is the definition. */
#ifndef POSTS_H
#define POSTS_H

#include "alignment.h"

bool changes_post(Pair *pair, bool needs_whole);

#endif
