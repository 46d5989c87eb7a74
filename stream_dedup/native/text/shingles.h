/* Texts to sets of shingle hashes, anchors and wordings. sketch/reference/shingles.py is the definition. */
#ifndef SHINGLES_H
#define SHINGLES_H

#include "shingling.h"

Shingler shingle_texts;

#endif
