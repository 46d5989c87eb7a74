/* UTF-8 to shapes. sketch/reference/folding.py is the definition. */
#ifndef FOLD_H
#define FOLD_H

#include "shapes.h"
#include "shingling.h"

/* Where a text is decoded and folded. Start it with zeros. */
typedef struct {
    Scratch decoded, shapes, cells;
} Folding;

/* `text` holds until the next call. */
Status fold_source(Folding *room, const Shingling *how, Utf8 source, Text *text);
void free_folding(Folding *room);

#endif
