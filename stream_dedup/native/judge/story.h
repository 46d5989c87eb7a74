/* Which story a message joins. engine/reference/story.py is the definition. */
#ifndef STORY_H
#define STORY_H

#include "messages.h"
#include "trial.h"

enum { PROFILE_TERMS = 24, LONGEST_STORY_ID = 4096 + 9, PROBED_ALONE = 4 };

/* A story as it stood once a message had joined it. Persisted, in that message's notes: this, its
   terms, the count of each, and its id. A record without one is the first of its own story. */
typedef struct __attribute__((packed, aligned(4))) {
    uint64_t followers_key; /* 0 if the message has the story's id */
    uint16_t id_length, term_count, size;
    uint16_t naming; /* how many of its messages had a name */
} StoryHead;

enum { LARGEST_STORY = sizeof(StoryHead) + PROFILE_TERMS * (sizeof(Term) + 1) + LONGEST_STORY_ID + 7 };

typedef struct {
    Candidate host; /* the member that led to it; has no bytes if the message opens it */
    uint32_t length; /* 0 if the record needs none */
    _Alignas(4) uint8_t bytes[LARGEST_STORY + sizeof(Ruling)];
} Placement;

/* `keys` are the message's story keys. `first_reading` has bytes if this is a replay. */
void place_in_story(const Trial *trial, const Record *message, const uint64_t *keys, Candidate first_reading, Placement *out);

Utf8 story_id(const Record *record);

/* 0 if it has none. */
uint64_t followers_key(const Record *record);

#endif
