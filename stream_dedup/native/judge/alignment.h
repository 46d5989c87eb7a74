/* Lines two texts up. engine/reference/alignment.py is the definition. */
#ifndef ALIGNMENT_H
#define ALIGNMENT_H

#include "stretch.h"

enum { POST_RUN = 2 };

typedef struct {
    Stretch old, new;
} Difference;

/* Two texts, and room to line them up. Start it with zeros. */
typedef struct {
    Reading new, old;
    Scratch rooms[3];
    Status status; /* after a failure, no answer counts */
} Pair;

/* Takes off the words at one end that are the same in another spelling. */
void narrow(Difference *d, bool is_left);

/* Start it with `align`. */
typedef struct {
    Difference whole;
    size_t run, a, b, mask; /* the last is 0 until a table is needed */
    uint64_t power;
    Scratch *room;
    Status *status;
    bool is_over;
} Alignment;

/* `room` serves one alignment at a time. A failure ends it, and sets `status`. */
Alignment align(Difference whole, size_t run, Scratch *room, Status *status);
bool next_difference(Alignment *alignment, Difference *found);

#endif
