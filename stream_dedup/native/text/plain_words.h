/* The scanner's quick way with most tokens: ASCII letters, perhaps a "#" before them or one mark
   of punctuation after them, and then a space. */
#ifndef PLAIN_WORDS_H
#define PLAIN_WORDS_H

#include "scan.h"

/* Stops before the first that is not plain, or at `end`. Returns where the next token goes. */
Token *scan_plain_words(const Shingling *how, Scan *scan, bool prints, Token *token, const Token *end);

#endif
