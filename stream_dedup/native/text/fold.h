/* UTF-8 to shapes. sketch/reference/folding.py is the definition. */
#ifndef FOLD_H
#define FOLD_H

#include "shapes.h"

/* `text` needs room for LONGEST_EXPANSION cells a byte, and for the shapes around them. */
void fold_text(UnicodeTable table, Utf8 source, Text *text);

#endif
