/* Reads a message and an original for the rule, from their texts if both have one. */
#ifndef READER_H
#define READER_H

#include "../index/texts.h"
#include "../text/shingles.h"
#include "changes.h"

/* Mirrored in engine/rule.py. */
typedef struct {
    Shingling own, newest; /* the index's recipe makes prints, and the newest reads texts */
    Glossary glossary;
} Language;

/* Start it with its first two members alone. */
typedef struct {
    const Language *language; /* NULL if the rule reads no words */
    TextFiles *files;
    Pair pair;
    const Header *message; /* that `pair` holds */
    bool is_by_prints;
    Workspace *work;
    Scratch joined;
} Reader;

/* NULL after a failure, which the pair's `status` names. The message must not move between calls. */
Pair *read_pair(Reader *reader, const Record *message, const Record *original);

/* Whether the message's text is the original's, with nothing around it that could be a mark. Of two
   texts with the same tokens, this spares a plain repost the reading. */
bool is_verbatim(Reader *reader, const Record *message, const Record *original);

void free_reader(Reader *reader);

#endif
