/* Probes, verifies and stores, message by message: each verdict depends on the ones before.
   engine/reference/judge.py states the same rule in plain Python. */
#ifndef JUDGE_H
#define JUDGE_H

#include "table.h"
#include "verify.h"

/* A message's first two keys come from its fingerprint and its id. */
enum { EXACT_KEY, ID_KEY, FIRST_BAND_KEY, MOST_KEYS = 512, MOST_TABLES = 16 };
enum { POSTING_BYTES = 10 }; /* on disk, with its share of a filter */

typedef struct {
    Slots slots;
    uint8_t *arena;
    int64_t *starts; /* of the records in the arena */
    size_t taken, rows, arena_capacity, row_capacity;
    /* A row's sequence number is numbers[row], or without `numbers` it is first_number + row. */
    const int64_t *numbers;
    int64_t first_number;
} Table;

typedef struct {
    const Header *headers;
    const uint64_t *keys;
    size_t keys_each;
    Ragged samples, facts, ids;
} Messages;

typedef struct {
    Table tables[MOST_TABLES]; /* newest first; the first takes the new originals */
    size_t table_count;
    int64_t floor;
    /* The table of engine/forgotten.py: an id is forgotten in the originals below its `before`. */
    const uint64_t *forgotten;
    const int64_t *forgotten_before;
    size_t forgotten_count;
} Index;

typedef struct {
    uint8_t *reasons;
    double *similarities;
    uint32_t *sizes; /* the bytes that each message adds to the index; 0 if it is not stored */
    Scratch originals; /* the duplicates' originals' ids, each ended by 0xFF, which UTF-8 lacks */
    size_t originals_length, checked;
    uint64_t *postings; /* of the new originals; has room for each message's keys and one more */
    size_t posting_count;
} Outcome;

Status judge(const Rule *rule, const Messages *messages, size_t first, size_t end, bool store,
             Index *index, Outcome *outcome);

#endif
