#include "body.h"

#include "sort.h"

enum { PASSAGE = 5 * ONE_WORD, FEW_PASSAGES = 4, FEW_SHINGLES = 12 };

typedef struct {
    uint64_t hashes[MOST_AT_ONCE];
    uint8_t sizes[MOST_AT_ONCE];
    size_t count;
} Parts;

void set_up_body(Body *body, const Shingling *how) {
    body->how = how;
    body->powers[0] = 1;
    for (size_t i = 0; i < LONGEST_RUN; i++) body->powers[i + 1] = body->powers[i] * GOLDEN;
}

void start_body(Body *body, Text text, Set set) {
    body->text = text, body->set = set;
    body->has_passage = false, body->weight = 0;
    memset(body->least_passages, 0xFF, MAX(body->how->passages, FEW_PASSAGES) * sizeof(uint64_t));
    start_runs(&body->shingles, body->powers, 2 * body->how->size);
    start_runs(&body->passages, body->powers, PASSAGE);
}

static void add_shingles(Body *body, Parts *parts) {
    uint64_t runs[MOST_AT_ONCE];
    size_t count = roll(&body->shingles, parts->hashes, parts->sizes, parts->count, runs);
    add_all(&body->set, runs, count);
    parts->count = 0;
}

static inline void add_character(Body *body, Parts *parts, uint64_t hash) {
    if (parts->count == MOST_AT_ONCE) add_shingles(body, parts);
    parts->hashes[parts->count] = hash, parts->sizes[parts->count++] = 2;
}

static void add_characters(Body *body, Parts *parts, const Token *token) {
    uint64_t seed = body->how->seed;
    if (body->shingles.end || parts->count) add_character(body, parts, mix(seed + ' '));
    if (token->role == URL) add_character(body, parts, token->hash);
    else
        for (size_t at = token->start; at < token->end; at++)
            if (is_spelling(body->text, at)) add_character(body, parts, mix(seed + point_at(body->text, at)));
}

/* Lets `value` sink into a sorted list, without a branch on where it stops. */
static inline void sink(uint64_t *least, size_t count, uint64_t value) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t kept = least[i];
        least[i] = MIN(kept, value), value = MAX(kept, value);
    }
}

static void keep_least(Body *body, const uint64_t *passages, size_t count) {
    uint64_t *least = body->least_passages, few[FEW_PASSAGES];
    size_t most = body->how->passages;
    if (most > FEW_PASSAGES) {
        for (size_t i = 0; i < count; i++) {
            if (passages[i] >= least[most - 1]) continue;
            size_t at = most - 1;
            for (; at && least[at - 1] > passages[i]; at--) least[at] = least[at - 1];
            least[at] = passages[i];
        }
        return;
    }
    memcpy(few, least, sizeof few); /* these fit in registers */
    for (size_t i = 0; i < count; i++) sink(few, FEW_PASSAGES, passages[i]);
    memcpy(least, few, sizeof few);
}

void add_to_body(Body *body, const Token *tokens, size_t count) {
    Parts parts;
    uint64_t passages[MOST_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        parts.hashes[i] = tokens[i].hash;
        body->weight += parts.sizes[i] = tokens[i].weight;
    }
    size_t found = roll(&body->passages, parts.hashes, parts.sizes, count, passages);
    if (found) {
        if (!body->has_passage) body->first_passage = passages[0];
        body->has_passage = true, body->last_passage = passages[found - 1];
        keep_least(body, passages, found);
    }

    parts.count = body->how->by_character ? 0 : count;
    for (size_t i = 0; i < parts.count; i++) parts.sizes[i] = parts.sizes[i] == ONE_SYLLABLE ? 1 : 2;
    for (size_t i = 0; body->how->by_character && i < count; i++) add_characters(body, &parts, &tokens[i]);
    add_shingles(body, &parts);
}

static void write_pairs(const Set *set, uint64_t *keys) {
    static const size_t PAIRS[PAIR_KEYS][2] = {{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}};
    for (size_t i = 0; i < PAIR_KEYS; i++) {
        bool is_there = PAIRS[i][1] < set->count && set->count <= FEW_SHINGLES;
        keys[i] = is_there ? mix((uint64_t)set->values[PAIRS[i][0]] << 32 | set->values[PAIRS[i][1]]) : 0;
    }
}

void finish_body(Body *body, uint64_t *summary) {
    Set *set = &body->set;
    const Runs *runs = &body->shingles;
    if (runs->end && runs->total < runs->least) add(set, runs->whole); /* a text shorter than a shingle is one */
    if (!set->overflowed) set->count = sort_distinct(set->values, set->count, set->spare);
    summary[OPENING] = body->has_passage ? mix(body->first_passage + 1) : 0;
    summary[ENDING] = body->has_passage ? mix(body->last_passage + 2) : 0;
    const uint64_t *least = body->least_passages;
    for (size_t i = 0; i < body->how->passages; i++)
        summary[FIRST_PASSAGE + i] = least[i] == UINT64_MAX || (i && least[i] == least[i - 1]) ? 0 : mix(least[i]);
    if (body->how->passages) write_pairs(set, summary + FIRST_PASSAGE + body->how->passages);
}
