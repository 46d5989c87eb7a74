/* The wordings of a pair. One that is not in its record is derived from the text, when it is needed. */
#ifndef WORDINGS_H
#define WORDINGS_H

#include "../index/texts.h"
#include "../text/shingles.h"
#include "../text/wording.h"

/* A flood meets the same few originals again and again, so the latest ones are kept. */
enum { KEPT_WORDINGS = BOUND(512, 2) };

typedef struct {
    const uint32_t *items;
    size_t count;
} Words;

typedef struct {
    size_t count;
    Item items[MOST_ITEMS];
} Derived;

/* Start it with its first two members alone. After a failure, `status` says so and every wording is empty. */
typedef struct {
    const Shingling *how;
    TextFiles *files;
    Status status;
    Workspace *work;
    Derived *derived;                    /* the originals', and then the message's */
    const Header *of[KEPT_WORDINGS + 1]; /* their records, which must not move meanwhile */
} Wordings;

Words words_of_message(Wordings *wordings, const Record *message);
Words words_of_original(Wordings *wordings, const Record *original);

void free_wordings(Wordings *wordings);

#endif
