#include "shingles.h"

#include "../text/set.h"
#include "../text/sort.h"
#include "text.h"

/* By TokenKind. The reasons for these numbers are in sketch/recipe1/shingles.py. */
static const size_t WIDTH[] = {2, 2, 1, 2, 2, 2};
enum { ANCHOR = 30, MOST_FACTS = 64 };

typedef struct {
    Scratch decoded, cells, tokens, spare;
} Room;

/* The last characters, twice over, so that a run of them never wraps around. */
typedef struct {
    uint32_t ring[2 * LONGEST_SHINGLE];
    size_t count;
} Characters;

typedef struct {
    uint32_t hashes[MOST_FACTS];
    size_t count;
} Facts;

/* A key from the first (step 1) or last (step -1) few tokens, or 0 if there are too few. */
static uint64_t anchor(const Text *text, uint64_t seed, int step) {
    uint64_t state = seed + (uint64_t)step;
    for (size_t i = 0, weight = 0; i < text->count; i++) {
        const Token *token = &text->tokens[step > 0 ? i : text->count - 1 - i];
        state = absorb(state, token->hash);
        if ((weight += WEIGHT[token->kind]) >= ANCHOR) return mix(state);
    }
    return 0;
}

/* Those that start in the overlap are left to the next window. */
static void word_shingles(const Shingling *how, const Text *text, Set *set) {
    size_t end = text->count - (text->has_ending ? 0 : MIN(text->count, OVERLAP));
    for (size_t first = 0; first < end; first++) {
        uint64_t state = how->seed;
        size_t width = 0;
        for (size_t i = first; i < text->count && width < 2 * how->size; i++) {
            state = absorb(state, text->tokens[i].hash);
            width += WIDTH[text->tokens[i].kind];
        }
        if (width < 2 * how->size && first > 0) break; /* a text shorter than a shingle is one */
        add(set, state);
    }
}

static inline void add_run(const Shingling *how, const Characters *last, size_t size, Set *set) {
    const uint32_t *run = last->ring + (last->count - size) % LONGEST_SHINGLE;
    uint64_t state = how->seed;
    for (size_t i = 0; i < size; i++) state = absorb(state, run[i]);
    add(set, state);
}

static inline void add_character(const Shingling *how, Characters *last, uint32_t point, Set *set) {
    size_t at = last->count++ % LONGEST_SHINGLE;
    last->ring[at] = last->ring[at + LONGEST_SHINGLE] = point;
    if (last->count >= how->size) add_run(how, last, how->size, set);
}

static void character_shingles(const Shingling *how, const Text *text, Characters *last, Set *set) {
    for (const Token *token = text->tokens + text->first_new; token < text->tokens + text->count; token++) {
        if (last->count) add_character(how, last, ' ', set);
        for (size_t at = token->start; at < token->end; at++)
            if (is_spelled(token, text->cells[at])) add_character(how, last, code(text->cells[at]), set);
    }
    if (text->has_ending && last->count && last->count < how->size) add_run(how, last, last->count, set);
}

static bool is_fact(const Shingling *how, const Text *text, const Token *token, bool is_cut) {
    if (token->kind == LINK_TOKEN) return text->is_short;
    if (!is_cut && text->is_crowded && token->kind != TAG_TOKEN) return true;
    if (!is_cut && text->is_short && !how->by_character && PROSE[token->kind]) return true;
    const Cell *cells = text->cells + token->start;
    if (!how->distinct_numbers || (code(cells[0]) == '@' && kind(cells[1]) != DIGIT)) return false;
    for (size_t at = token->start; at < token->end; at++)
        if (text->cells[at] & FLAGGED) return true;
    return false;
}

static void list_facts(const Shingling *how, const Text *text, bool is_cut, Facts *facts) {
    if (!text->is_short && !text->is_crowded && !how->distinct_numbers) return;
    for (const Token *token = text->tokens + text->first_new; token < text->tokens + text->count; token++) {
        if (!is_fact(how, text, token, is_cut)) continue;
        uint64_t hash = token->hash;
        if (facts->count == MOST_FACTS) hash = absorb(facts->hashes[--facts->count], hash);
        facts->hashes[facts->count++] = (uint32_t)(hash >> 32);
    }
}

static Status shingle_text(const Shingling *how, Text *text, Set *set, uint64_t *summary, Filling out,
                           size_t row) {
    Characters last;
    Facts facts[2]; /* by whether the text is cut, which only its ending tells */
    last.count = facts[false].count = facts[true].count = 0;
    while (!set->overflowed && next_window(text)) {
        if (text->has_opening) summary[OPENING] = anchor(text, how->seed, 1);
        if (how->by_character) character_shingles(how, text, &last, set);
        else word_shingles(how, text, set);
        list_facts(how, text, false, &facts[false]);
        if (text->whole.trails_off) list_facts(how, text, true, &facts[true]);
    }
    if (set->overflowed) return NO_ROOM;
    set->count = sort_distinct(set->values, set->count, set->spare);
    summary[FINGERPRINT] = mix(text->fingerprint);
    summary[ENDING] = anchor(text, how->seed, -1);
    summary[IS_CUT] = text->is_cut;
    return fill_row(out, row, facts[text->is_cut].hashes, facts[text->is_cut].count);
}

static Status shingle_row(const Shingling *how, Room *work, Utf8 source, size_t row,
                          uint64_t *summary, Filling shingles, Filling facts) {
    if (!decode_entities(how->entities, &source, &work->decoded)) return NO_MEMORY;
    size_t length = source.length;
    if (length > LONGEST_TEXT) return MALFORMED;
    if (!reserve(&work->cells, (CELLS_BEFORE + LONGEST_EXPANSION * length + CELLS_AFTER) * sizeof(Cell)))
        return NO_MEMORY;
    Cell *cells = (Cell *)work->cells.data + CELLS_BEFORE;
    cells[-1] = END;
    length = fold(how->table, source, cells);
    memset(cells + length, END, CELLS_AFTER * sizeof(Cell));
    size_t most_shingles = 2 * length; /* a character and a space for each cell */
    if (!reserve(&work->tokens, MIN(length, OVERLAP + WINDOW) * sizeof(Token)) ||
        !reserve(&work->spare, MIN(most_shingles, MOST_SPARE) * sizeof(uint32_t)))
        return NO_MEMORY;

    Text text = open_text(cells, length, how->seed, how->keep_links, work->tokens.data);
    size_t start = (size_t)shingles.offsets[row];
    Set set = {.values = shingles.data + start, .spare = work->spare.data, .capacity = shingles.capacity - start};
    Status status = shingle_text(how, &text, &set, summary, facts, row);
    shingles.offsets[row + 1] = (int64_t)(start + set.count);
    return status;
}

Status shingle_recipe1(const Shingling *how, const Utf8 *texts, size_t count, uint64_t *summaries,
                       Filling shingles, Filling facts) {
    Room work = {0};
    Status status = OK;
    shingles.offsets[0] = facts.offsets[0] = 0;
    for (size_t row = 0; row < count && status == OK; row++)
        status = shingle_row(how, &work, texts[row], row, summaries + row * summary_width(how), shingles, facts);
    free(work.decoded.data);
    free(work.cells.data);
    free(work.tokens.data);
    free(work.spare.data);
    return status;
}
