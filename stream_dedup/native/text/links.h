/* Hashes a link as all links to its target are hashed. sketch/reference/links.py is the definition. */
#ifndef LINKS_H
#define LINKS_H

#include "shapes.h"
#include "shingling.h"

/* Tells also whether the link is shortened, or is no more than the start of one. */
uint64_t hash_link(const Shingling *how, Text text, Span link, bool *is_weak);

#endif
