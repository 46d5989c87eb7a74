/* Probes, verifies and stores, message by message: each verdict depends on the ones before.
   engine/reference/judge.py states the same rule in plain Python. */
#ifndef JUDGE_H
#define JUDGE_H

#include "../index/index.h"
#include "messages.h"
#include "verify.h"

enum { POSTING_BYTES = 10 }; /* on disk, with its share of a filter */

/* What counting needs of a message's host: a copy's original, or the member of a story that it
   joined. Mirrored in engine/judging.py. */
typedef struct {
    int64_t number, renewed_number; /* the second is 0 unless this copy had it stored again */
    int64_t time_ms;
    uint64_t author;
} Origin;

typedef struct {
    Scratch room;
    size_t length;
} Output;

typedef struct {
    uint8_t *reasons;
    double *similarities;
    uint32_t *sizes; /* the bytes that each message adds to the index */
    Origin *origins; /* the number is -1 without a host; may be NULL unless the rule renews */
    /* The ids of the originals that are named, and of each message's story. Each is ended by 0xFF, which UTF-8 lacks. */
    Output originals, stories;
    Output hosts; /* their records without their texts, if `lists_hosts` */
    bool lists_hosts;
    size_t checked;
    uint64_t *postings; /* of the new originals */
    size_t posting_count, posting_capacity;
    Scratch displaced; /* the postings that those have overwritten */
    size_t displaced_count;
} Outcome;

/* `language` may be NULL if the rule reads no words. */
Status judge(const Rule *rule, const Language *language, const Messages *messages, size_t first, size_t end,
             bool store, Index *index, Outcome *outcome);

#endif
