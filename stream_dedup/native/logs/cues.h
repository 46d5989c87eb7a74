/* What a word in a log line says of its neighbours. */
#ifndef CUES_H
#define CUES_H

#include "../common.h"

/* Mirrored in sketch/masks/logs.py. */
enum {
    CUE_SEVERITY = 1 << 0, CUE_LEVEL = 1 << 1, CUE_CODE = 1 << 2, CUE_ANSWER = 1 << 3, CUE_FAILURE = 1 << 4,
    CUE_METHOD = 1 << 5, CUE_QUANTITY = 1 << 6, CUE_LEAD = 1 << 7, CUE_NAME = 1 << 8, CUE_PLACE = 1 << 9,
    CUE_ID = 1 << 10, CUE_FILLER = 1 << 11, CUE_DURATION = 1 << 12, CUE_UNIT = 1 << 13, CUE_CALENDAR = 1 << 14,
    CUE_DOMAIN = 1 << 15, CUE_BUNDLE = 1 << 16, CUE_VERB = 1 << 17, ANY_UNIT = CUE_DURATION | CUE_UNIT,
};

enum { CUE_SLOTS = 2048 };

typedef struct {
    uint8_t word[12];
    uint32_t cues;
} CueEntry;

unsigned cues_of(const CueEntry *table, Utf8 word);

#endif
