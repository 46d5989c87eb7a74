/* Shapes to tokens. sketch/reference/tokens.py is the definition. */
#ifndef TOKENS_H
#define TOKENS_H

#include "scan.h"

Scan begin_scan(Text text);

/* Returns their number, which is less than `room` only at the end. Prints may be left out once
   a text is too long to store its words. */
size_t scan_tokens(const Shingling *how, Scan *scan, Token *tokens, size_t room);

/* Whether the cell is part of its token's spelling: no apostrophe, space, accent or thousands' comma. */
bool is_spelling(Text text, size_t at);

#endif
