/* Decodes HTML entities. sketch/features/entities.py is the definition, and makes the table. */
#ifndef ENTITIES_H
#define ENTITIES_H

#include "unicode.h"

enum { LONGEST_NAME = 32, LISTED_NUMBERS = 160 };

typedef struct {
    char name[LONGEST_NAME]; /* padded with zeros */
    uint8_t length, utf8[7];
} Entity;

/* Those of the first numbers, and then those with names in the order of their bytes. */
typedef struct {
    const Entity *items;
    size_t count;
} Entities;

/* Points `text` at `room`, if it has any. False without memory. */
bool decode_entities(Entities entities, Utf8 *text, Scratch *room);

#endif
