/* Checks one candidate. engine/rule.py holds the numbers and their reasons. */
#ifndef VERIFY_H
#define VERIFY_H

#include "../index/bitmap.h"
#include "reader.h"

/* Mirrored in engine/verdict.py. */
typedef enum { NEW, EMPTY, EXEMPT, EDIT, RELEASED, CHANGED, ALLOWED, EXACT, NEAR, CONTAINED, WRAPPED, LINK } Reason;

typedef struct {
    double threshold, containment, wrapping;
    int64_t window_ms;
    size_t least_shingles, least_evidence;
    double most_growth;
    size_t least_wrapped, slack;
    /* With slot_bits 0 a sample is the smallest hashes of a set. Otherwise it is a signature of
       slots that wide, and estimates[n] is the resemblance when n of them differ. */
    unsigned slot_bits;
    const double *estimates;
    size_t estimate_count;
    unsigned checks; /* see changes.h */
    int64_t renewal_ms;
    int against_latest;
    double story_threshold;
} Rule;

typedef struct {
    Reason reason;     /* NEW if there is no match */
    double similarity; /* then the resemblance */
    bool is_loose;     /* it holds only if the two differ in nothing but decoration */
} Match;

/* By what they share, before their words are read. */
Match match_of(const Rule *rule, const Record *message, const Record *original);

static inline bool differs_in_fields(const Record *a, const Record *b) {
    uint64_t first = fields_of(a), second = fields_of(b);
    return (first ^ second) >> 32 || ((uint32_t)first && (uint32_t)second && first != second);
}

/* Of a pair that matches. */
bool is_copy(const Rule *rule, Reader *reader, Match match, const Record *message, const Record *original);

bool repeats_links(Reader *reader, Match match, const Record *message, const Record *original);

/* The message's bitmap, or UNKNOWN_BITMAP if this rule needs candidates whatever their shingles. */
Bitmap message_bitmap(const Rule *rule, const Record *message);

/* False only if `match_of` would find no match. */
bool may_match(const Rule *rule, const Header *message, Bitmap own, Bitmap original);

#endif
