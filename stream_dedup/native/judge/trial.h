/* Whether an original counts for a message, whatever their texts: its scope, its window, its place
   in a log, and what has replaced it. */
#ifndef TRIAL_H
#define TRIAL_H

#include "../index/index.h"
#include "verify.h"

/* One message before the index. */
typedef struct {
    const Rule *rule;
    const Index *index;
    const Header *message;
    int64_t latest; /* under `against_latest`, the number of the one original that counts */
} Trial;

static inline bool shares_log(const Header *message, const Header *original) {
    return message->source && message->source == original->source;
}

/* While a log is read again, the index holds originals that are yet to come. */
static inline bool is_yet_to_come(const Header *message, const Header *original) {
    return shares_log(message, original) && original->offset >= message->offset;
}

static inline bool is_same_record(const Header *a, const Header *b) {
    return a->fingerprint == b->fingerprint && shares_log(a, b) && a->offset == b->offset;
}

static inline bool has_same_id(const Header *a, const Header *b) {
    return a->id_hash == b->id_hash && a->scope == b->scope;
}

static inline bool has_same_text(const Rule *rule, const Record *a, Candidate other) {
    Record b = read_record(other.bytes);
    return a->header->fingerprint == b.header->fingerprint && !differs_in_fields(a, &b) &&
           (a->header->spelling == b.header->spelling || rule->checks & CHECK_TEMPLATES);
}

static inline bool is_renewable(const Header *original) {
    return policy_words(original) > FIRST_KEY && original->time_ms != NO_TIME;
}

/* The time of the message that had it stored: its own, or for a renewal a copy's. */
static inline int64_t stored_ms(Candidate candidate) {
    Record original = read_record(candidate.bytes);
    return is_renewable(original.header) ? (int64_t)original.trailer[STORED_MS] : original.header->time_ms;
}

static inline bool is_within(int64_t earlier_ms, int64_t later_ms, int64_t most_ms) {
    return later_ms <= earlier_ms || (uint64_t)later_ms - (uint64_t)earlier_ms <= (uint64_t)most_ms;
}

/* Its own time, or its last copy's. */
static inline int64_t last_seen_ms(const Index *index, Candidate candidate) {
    const int64_t *copied_ms = last_copy_ms(index, candidate.number);
    return MAX(stored_ms(candidate), copied_ms ? *copied_ms : NO_TIME);
}

static inline bool is_in_window(const Trial *trial, Candidate candidate) {
    const Header *original = (const Header *)candidate.bytes;
    int64_t now_ms = trial->message->time_ms, last_ms = original->time_ms, window_ms = trial->rule->window_ms;
    if (now_ms == NO_TIME || original->time_ms == NO_TIME) return true;
    if (trial->rule->renewal_ms && is_renewable(original)) last_ms = last_seen_ms(trial->index, candidate);
    return is_within(now_ms, original->time_ms, window_ms) && is_within(last_ms, now_ms, window_ms);
}

/* By its id, or by its author. See engine/index/forgotten.py. */
static inline bool is_withdrawn(const Index *index, Candidate candidate) {
    const Header *original = (const Header *)candidate.bytes;
    uint64_t author = author_of(original);
    return is_forgotten(index, original->id_hash, candidate.number) || (author && is_forgotten(index, ~author, candidate.number));
}

static inline bool is_in_reach(const Trial *trial, Candidate candidate) {
    const Header *original = (const Header *)candidate.bytes;
    return trial->message->scope == original->scope && !is_yet_to_come(trial->message, original) &&
           is_in_window(trial, candidate) && !is_withdrawn(trial->index, candidate);
}

/* Every version of an id but the first has this key too. Persisted; see engine/index/versions.py. */
static inline uint64_t version_key(const Header *header) { return key_of(mix(header->id_hash + header->scope)); }

/* Every original with a scope has this key. Persisted; see engine/index/versions.py. */
static inline uint64_t name_key(const Header *header) { return key_of(mix(~header->id_hash)); }

/* Whether its id has had another text since, or it has been stored again. KEY_CAP later versions
   may hide one such. */
static inline bool has_successor(const Trial *trial, Candidate candidate) {
    const Header *original = (const Header *)candidate.bytes;
    Candidate versions[KEY_CAP];
    size_t count = find_newest(trial->index, version_key(original), versions), later = 0;
    for (size_t i = 0; i < count; i++) {
        const Header *version = (const Header *)versions[i].bytes;
        if (versions[i].number <= candidate.number || !has_same_id(version, original)) continue;
        Record record = read_record(candidate.bytes);
        if (!has_same_text(trial->rule, &record, versions[i])) {
            if (!is_yet_to_come(trial->message, version)) return true;
        } else if (version->time_ms == original->time_ms && stored_ms(versions[i]) != version->time_ms) {
            return true;
        }
        later++;
    }
    return later == KEY_CAP;
}

static inline bool is_replaced(const Trial *trial, Candidate candidate) {
    return (trial->rule->against_latest && candidate.number != trial->latest) || has_successor(trial, candidate);
}

enum { DISORDER_MS = 15 * 60 * 1000 };

typedef struct {
    int64_t number;   /* of the one original that counts, or -1 */
    int64_t since_ms; /* an earlier message is late */
} Latest;

static inline Latest find_latest(const Rule *rule, const Index *index, const Header *message, uint64_t scope_key) {
    Candidate found[KEY_CAP], newest = {.number = -1};
    size_t count = 0;
    for (size_t i = 0, all = find_newest(index, key_of(scope_key), found); i < all; i++) {
        const Header *original = (const Header *)found[i].bytes;
        if (original->scope != message->scope || is_yet_to_come(message, original)) continue;
        if (found[i].number > newest.number) newest = found[i];
        found[count++] = found[i];
    }
    const Header *last = (const Header *)newest.bytes;
    if (!last || last->time_ms == NO_TIME) return (Latest){newest.number, NO_TIME};
    int64_t now_ms = message->time_ms == NO_TIME ? INT64_MAX : message->time_ms, end_ms = NO_TIME;
    for (size_t i = 0; i < count; i++) {
        const Header *each = (const Header *)found[i].bytes;
        bool is_stored_again = each->id_hash == last->id_hash && each->fingerprint == last->fingerprint && each->time_ms == last->time_ms;
        if (each->time_ms == NO_TIME || is_stored_again || !is_within(now_ms, each->time_ms, rule->window_ms)) continue;
        int64_t seen_ms = last_seen_ms(index, found[i]);
        end_ms = MAX(end_ms, seen_ms);
    }
    bool counts = end_ms <= last->time_ms && is_within(now_ms, last->time_ms, rule->window_ms);
    return counts ? (Latest){is_within(now_ms, last->time_ms, DISORDER_MS) ? newest.number : -1, last->time_ms} : (Latest){-1, end_ms};
}

#endif
