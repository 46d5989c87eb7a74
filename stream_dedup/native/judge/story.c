#include "story.h"

#include <stdio.h>

enum { LEAST_EVIDENCE = 16, LARGEST_SIZE = 254, TERM_SLOTS = 64, MOST_SEEN = TERM_KEYS * KEY_CAP };

typedef struct {
    const Term *terms;
    const uint8_t *counts; /* NULL if each is 1 */
    size_t count;
    uint32_t size, naming;
    Utf8 id;
    uint64_t followers_key;
} Profile;

typedef struct {
    const Term *terms;
    size_t count;
    uint64_t norm; /* squared */
    uint32_t names, subject; /* a bit for each term */
    uint8_t places[TERM_SLOTS]; /* by stem; 1 more than a term's place */
} Newcomer;

static uint32_t count_at(const Profile *profile, size_t at) { return profile->counts ? profile->counts[at] : 1; }

static Profile profile_of(const Record *record) {
    const StoryHead *head = (const StoryHead *)record->parts[NOTES];
    size_t length = story_length(record);
    if (length < sizeof *head || head->term_count > PROFILE_TERMS || head->id_length > LONGEST_STORY_ID ||
        length < sizeof *head + head->term_count * (sizeof(Term) + 1) + head->id_length) {
        size_t count = record->header->flags & HAS_TEXT ? MIN(record->header->fact_count, MOST_TERMS) : 0;
        bool has_name = false;
        for (size_t at = 0; at < count; at++) has_name |= record->facts[at] & IS_NAME;
        return (Profile){record->facts, NULL, count, 1, has_name, {record->id, record->header->id_length}, 0};
    }
    const uint8_t *counts = (const uint8_t *)(head + 1) + head->term_count * sizeof(Term);
    return (Profile){(const Term *)(head + 1), counts, head->term_count, head->size, head->naming,
                     {counts + head->term_count, head->id_length}, head->followers_key};
}

Utf8 story_id(const Record *record) { return profile_of(record).id; }

uint64_t followers_key(const Record *record) { return profile_of(record).followers_key; }

static uint8_t *slot_of(Newcomer *new, Term term) {
    size_t at = stem_of(term) % TERM_SLOTS;
    while (new->places[at] && stem_of(new->terms[new->places[at] - 1]) != stem_of(term)) at = (at + 1) % TERM_SLOTS;
    return new->places + at;
}

static Newcomer newcomer_of(Profile own) {
    Newcomer new = {.terms = own.terms, .count = own.count};
    for (uint32_t at = 0, heaviest = 0; at < own.count; at++) {
        uint32_t weight = term_weight(own.terms[at]);
        *slot_of(&new, own.terms[at]) = (uint8_t)(at + 1);
        new.norm += weight * weight;
        if (!(own.terms[at] & IS_NAME)) continue;
        new.names |= 1u << at;
        if (weight > heaviest) heaviest = weight, new.subject = 1u << at;
    }
    return new;
}

/* 0 if it may not join. */
static double pull_of(Newcomer *new, const Profile *story, double threshold) {
    uint64_t product = 0, norm = 0, evidence = 0;
    uint32_t shared = 0, heaviest = 0;
    bool has_name = 2 * story->naming >= story->size, shares_name = false, shares_subject = false, has_own_subject = false;
    for (size_t at = 0; at < story->count; at++) {
        Term term = story->terms[at];
        uint32_t count = count_at(story, at), weight = count * term_weight(term), place = *slot_of(new, term);
        norm += (uint64_t)weight * weight;
        if (term & IS_NAME && weight > heaviest) heaviest = weight, shares_subject = place;
        if (!place) {
            has_own_subject |= 2 * count >= story->size && term & (IS_NAME | IS_OPENING);
            continue;
        }
        Term own = new->terms[place - 1];
        shared |= 1u << (place - 1), shares_name |= (own | term) & IS_NAME;
        product += weight * term_weight(own), evidence += count * term_weight(own);
    }
    if (evidence < LEAST_EVIDENCE * (story->size + 1) || !norm || (new->names && has_name && !shares_name)) return 0;
    uint32_t subjects = new->names | (*new->terms & IS_OPENING ? 1 : 0), lowest = shared & -shared;
    bool is_phrase = !((shared + lowest) & shared);
    if (shared == lowest && story->size == 1) return 0;
    if (is_phrase && subjects & ~shared && has_own_subject && !shares_subject && !(new->subject & shared)) return 0;
    double closeness = (double)product * (double)product / ((double)norm * (double)new->norm); /* the cosine, squared */
    double least = shared == lowest ? threshold : threshold * (story->size + 1) / (2 * story->size);
    return closeness >= least * least ? closeness * story->size : 0;
}

/* engine/index/versions.py has it too. */
static uint64_t key_for(Utf8 id, uint32_t scope) {
    return key_of(mix((uint64_t)hash_spelling((const char *)id.bytes, id.length) << 32 | scope));
}

static bool is_same(Utf8 a, Utf8 b) { return a.length == b.length && !memcmp(a.bytes, b.bytes, a.length); }

static void write_story(Placement *out, Profile story, const Record *message) {
    Utf8 id = {story.id.bytes, MIN(story.id.length, LONGEST_STORY_ID)};
    size_t count = story.count;
    bool is_first = is_same(id, (Utf8){message->id, message->header->id_length});
    StoryHead head = {is_first ? 0 : key_for(id, message->header->scope), (uint16_t)id.length, (uint16_t)count, (uint16_t)story.size,
                      (uint16_t)story.naming};
    uint8_t *to = (uint8_t *)memcpy(out->bytes, &head, sizeof head) + sizeof head;
    for (size_t at = 0; at < count; at++) ((Term *)to)[at] = story.terms[at], to[count * sizeof(Term) + at] = (uint8_t)count_at(&story, at);
    to += count * (sizeof(Term) + 1);
    memcpy(to, id.bytes, id.length);
    out->length = (uint32_t)(to + id.length - out->bytes);
}

/* Keeps the terms in order, the heaviest first. Of equal ones the first to come stays ahead. */
static void keep_term(Term *terms, uint8_t *counts, size_t *kept, Term term, uint32_t count) {
    size_t at = *kept;
    for (; at && counts[at - 1] * term_weight(terms[at - 1]) < count * term_weight(term); at--)
        terms[at] = terms[at - 1], counts[at] = counts[at - 1];
    terms[at] = term, counts[at] = (uint8_t)count, ++*kept;
}

static void join(Newcomer *new, const Profile *story, const Record *message, Placement *out) {
    Term terms[PROFILE_TERMS + MOST_TERMS];
    uint8_t counts[PROFILE_TERMS + MOST_TERMS];
    size_t kept = 0;
    uint32_t shared = 0, halves = story->size >= LARGEST_SIZE;
    for (size_t at = 0; at < story->count; at++) {
        uint32_t place = *slot_of(new, story->terms[at]), count = (count_at(story, at) >> halves) + (place > 0);
        shared |= place ? 1u << (place - 1) : 0;
        if (count) keep_term(terms, counts, &kept, story->terms[at] | (place ? new->terms[place - 1] & IS_NAME : 0), count);
    }
    for (size_t at = 0; at < new->count; at++)
        if (!(shared >> at & 1)) keep_term(terms, counts, &kept, new->terms[at], 1);
    uint32_t size = (story->size >> halves) + 1, naming = (story->naming >> halves) + (new->names > 0);
    write_story(out, (Profile){terms, counts, MIN(kept, PROFILE_TERMS), size, naming, story->id, 0}, message);
}

/* The originals under two of its terms' keys, and the newest under each of its heaviest. */
static size_t list_candidates(const Index *index, const uint64_t *keys, Candidate *listed) {
    int64_t seen[2 * MOST_SEEN] = {0}; /* 1 more than a number, and negative once it is listed */
    size_t count = 0;
    for (size_t place = 0; place < TERM_KEYS; place++) {
        Candidate found[KEY_CAP];
        size_t hits = find_newest(index, key_of(keys[place]), found);
        int64_t newest = -1;
        for (size_t i = 0; place < PROBED_ALONE && i < hits; i++) newest = MAX(newest, found[i].number);
        for (size_t i = 0; i < hits; i++) {
            int64_t mark = found[i].number + 1;
            size_t at = (size_t)((uint64_t)mark * GOLDEN >> 40) % COUNT(seen);
            while (seen[at] && seen[at] != mark && seen[at] != -mark) at = (at + 1) % COUNT(seen);
            if (seen[at] < 0) continue;
            bool is_listed = seen[at] || found[i].number == newest;
            seen[at] = is_listed ? -mark : mark;
            if (!is_listed) continue;
            listed[count++] = found[i];
            for (size_t line = 0; line < 5; line++) __builtin_prefetch(found[i].bytes + 64 * line);
        }
    }
    return count;
}

/* Whether others have joined a story that an earlier text of this id opened. */
static bool has_followers(const Index *index, Utf8 id, uint32_t scope) {
    Candidate found[KEY_CAP];
    for (size_t i = find_newest(index, key_for(id, scope), found); i--;) {
        Record member = read_record(found[i].bytes);
        if (member.header->scope == scope && is_same(story_id(&member), id)) return true;
    }
    return false;
}

void place_in_story(const Trial *trial, const Record *message, const uint64_t *keys, Candidate first_reading, Placement *out) {
    out->host = first_reading, out->length = 0;
    if (!(message->header->flags & HAS_TEXT)) return;
    if (first_reading.bytes) {
        Record first = read_record(first_reading.bytes);
        if (profile_of(&first).counts) memcpy(out->bytes, first.parts[NOTES], out->length = (uint32_t)MIN(story_length(&first), LARGEST_STORY));
        return;
    }
    Profile own = profile_of(message), best = own;
    Newcomer new = newcomer_of(own);
    Candidate listed[MOST_SEEN];
    double strongest = 0;
    for (size_t i = 0, count = list_candidates(trial->index, keys, listed); i < count; i++) {
        if (!is_in_reach(trial, listed[i])) continue;
        Record member = read_record(listed[i].bytes);
        Profile story = profile_of(&member);
        double pull = pull_of(&new, &story, trial->rule->story_threshold);
        bool is_stronger = pull > strongest || (pull > 0 && pull == strongest && listed[i].number > out->host.number);
        if (is_stronger && !has_successor(trial, listed[i])) strongest = pull, best = story, out->host = listed[i];
    }
    if (out->host.bytes) {
        join(&new, &best, message, out);
    } else if (has_followers(trial->index, own.id, message->header->scope)) {
        uint8_t id[LONGEST_STORY_ID + 1];
        size_t length = MIN(own.id.length, LONGEST_STORY_ID - 9);
        memcpy(id, own.id.bytes, length);
        snprintf((char *)id + length, 10, "#%08x", (unsigned)message->header->spelling);
        own.id = (Utf8){id, length + 9};
        write_story(out, own, message);
    }
}
