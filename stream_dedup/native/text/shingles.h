/* Texts to sets of shingle hashes, anchors and wordings. sketch/reference/shingles.py is the definition. */
#ifndef SHINGLES_H
#define SHINGLES_H

#include "shingling.h"

Shingler shingle_texts;

/* Room to read texts in, one after another. NULL without memory. */
typedef struct Workspace Workspace;
Workspace *new_workspace(const Shingling *how);
void free_workspace(Workspace *work);

/* A text's wording alone. `items` has room for MOST_ITEMS. */
Status word_text(Workspace *work, Utf8 source, uint32_t *items, size_t *count);

#endif
