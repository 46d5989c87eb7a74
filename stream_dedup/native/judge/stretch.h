/* Some words in a row, as `Span` in engine/reference/alignment.py. */
#ifndef STRETCH_H
#define STRETCH_H

#include "reading.h"

typedef struct {
    const Reading *text;
    size_t start, end;
} Stretch;

#define EACH_WORD(at, stretch) for (size_t at = (stretch).start; at < (stretch).end; at++)
#define EACH_PART(part, stretch, breaks) \
    for (Stretch part = first_of(stretch, breaks); part.start < (stretch).end; part = first_of(since(stretch, part.end), breaks))

static inline Stretch all_of(const Reading *text) { return (Stretch){text, 0, text->count}; }
static inline Stretch until(Stretch s, size_t end) { return (Stretch){s.text, s.start, end}; }
static inline Stretch since(Stretch s, size_t start) { return (Stretch){s.text, start, s.end}; }
static inline size_t count_of(Stretch s) { return s.end - s.start; }
static inline unsigned opening(Stretch s) { return s.text->words[s.start].before; }
static inline unsigned closing(Stretch s) { return s.text->words[s.end].before; }

static inline Stretch first_of(Stretch s, unsigned breaks) {
    size_t at = MIN(s.start + 1, s.end);
    while (at < s.end && !(s.text->words[at].before & breaks)) at++;
    return until(s, at);
}

static inline Stretch last_of(Stretch s, unsigned breaks) {
    size_t at = s.end - (s.end > s.start);
    while (at > s.start && !(s.text->words[at].before & breaks)) at--;
    return since(s, at);
}

static inline size_t weight_of(Stretch s) {
    size_t total = 0;
    EACH_WORD(at, s) total += s.text->words[at].weight;
    return total;
}

static inline unsigned kinds_of(Stretch s) {
    unsigned kinds = 0;
    EACH_WORD(at, s) kinds |= kind_at(s.text, at);
    return kinds;
}

static inline bool is_in_title(Stretch s) {
    size_t others = s.text->capitals;
    EACH_WORD(at, s) others -= s.text->words[at].is_capital;
    return 2 * others > s.text->count - count_of(s);
}

static inline bool says_nothing(Stretch s) {
    EACH_WORD(at, s) if (!(kind_at(s.text, at) & FILLER)) return false;
    return true;
}

static inline bool is_ornament(Stretch s) {
    EACH_WORD(at, s) if (!is_among(s.text->words[at].role, ORNAMENTS) && !(kind_at(s.text, at) & FILLER)) return false;
    return true;
}

#endif
