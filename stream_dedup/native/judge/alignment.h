/* Lines two wordings up. engine/reference/alignment.py is the definition. */
#ifndef ALIGNMENT_H
#define ALIGNMENT_H

#include "../text/wording.h"

typedef struct {
    const Item *items;
    size_t count;
} Items;

typedef struct {
    unsigned traits;
    Items links, figures, words, sentences;
} Wording;

/* One that the other text lacks at this place. */
typedef struct {
    Item item;
    Role role;
    bool is_attached, is_content, is_new, is_name;
} Word;

typedef struct {
    Word words[MOST_ITEMS];
    size_t count;
} Side;

typedef struct {
    Side old, new;
    bool is_edge, is_last;
} Difference;

typedef struct {
    uint8_t old, new, length;
} Block;

typedef struct {
    const Wording *message, *original;
    Block blocks[MOST_ITEMS];
    size_t first, count, place; /* the blocks before `first` are there by chance */
} Alignment;

Wording read_wording(const Item *items, size_t count);

void align(Alignment *alignment, const Wording *message, const Wording *original);

/* False after the last. */
bool next_difference(Alignment *alignment, Difference *difference);

#endif
