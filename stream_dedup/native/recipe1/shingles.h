/* Recipe 1's texts to sets of shingle hashes. sketch/recipe1/shingles.py is the definition. */
#ifndef RECIPE1_SHINGLES_H
#define RECIPE1_SHINGLES_H

#include "../text/shingling.h"

Shingler shingle_recipe1;

#endif
