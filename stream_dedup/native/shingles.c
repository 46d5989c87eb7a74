#include "shingles.h"

#include "links.h"
#include "sort.h"
#include "tokens.h"

/* By TokenKind. The reasons for these numbers are in sketch/reference/shingles.py. */
static const size_t WEIGHT[] = {6, 3, 2, 6, 6, 6}, PROSE[] = {6, 3, 2, 0, 0, 0},
                    WIDTH[] = {2, 2, 1, 2, 2, 2};
static const int64_t CROWDING[] = {-12, -6, -4, -12, 6, 0};
enum { SHORT_POST = 24, ANCHOR = 30, CUT_WITH_MARKER = 30, CUT_WITHOUT_MARKER = 54 };

typedef struct {
    Scratch cells, tokens, hashes, spare;
} Workspace;

typedef struct {
    Cell *cells;
    Token *tokens;
    size_t count, touched;
    bool is_short, is_crowded, is_cut;
} Text;

static bool weighs(const Token *tokens, size_t count, const size_t *weights, size_t least) {
    size_t total = 0;
    for (size_t i = 0; i < count && total < least; i++) total += weights[tokens[i].kind];
    return total >= least;
}

/* Drops or tidies the links, and weighs the tags in the same pass. */
static void settle_tokens(const Shingling *how, Text *text) {
    size_t kept = 0, touched = 0;
    int64_t crowding = 0;
    for (size_t i = 0; i < text->count; i++) {
        Token *token = &text->tokens[i];
        if (token->kind == LINK_TOKEN) {
            if (!how->keep_links && !text->is_short) continue;
            tidy_link(text->cells, &token->start, &token->end);
            if (token->start == token->end) continue;
            token->hash = hash_token(text->cells, token, how->seed);
        }
        crowding += CROWDING[token->kind];
        text->tokens[kept++] = *token;
        if (i + 1 == text->touched) touched = kept;
    }
    text->count = kept;
    text->touched = touched;
    text->is_crowded = crowding >= 0;
}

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

static size_t word_shingles(const Shingling *how, const Text *text, uint32_t *out) {
    size_t count = 0;
    for (; count < text->count; count++) {
        uint64_t state = how->seed;
        size_t width = 0;
        for (size_t i = count; i < text->count && width < 2 * how->size; i++) {
            state = absorb(state, text->tokens[i].hash);
            width += WIDTH[text->tokens[i].kind];
        }
        if (width < 2 * how->size && count > 0) break;
        out[count] = (uint32_t)(mix(state) >> 32);
    }
    return count;
}

static size_t character_shingles(const Shingling *how, const Text *text, uint32_t *out) {
    size_t length = 0;
    for (const Token *token = text->tokens; token < text->tokens + text->count; token++) {
        if (length) out[length++] = ' ';
        for (size_t at = token->start; at < token->end; at++)
            if (is_spelled(token, text->cells[at])) out[length++] = code(text->cells[at]);
    }
    size_t size = MIN(how->size, length), count = length ? length - size + 1 : 0;
    for (size_t first = 0; first < count; first++) {
        uint64_t state = how->seed;
        for (size_t i = 0; i < size; i++) state = absorb(state, out[first + i]);
        out[first] = (uint32_t)(mix(state) >> 32); /* no later shingle reads this character */
    }
    return count;
}

static bool is_fact(const Shingling *how, const Text *text, const Token *token) {
    if (token->kind == LINK_TOKEN) return text->is_short;
    if (!text->is_cut && text->is_crowded && token->kind != TAG_TOKEN) return true;
    if (!text->is_cut && text->is_short && !how->by_character && PROSE[token->kind]) return true;
    const Cell *cells = text->cells + token->start;
    if (!how->distinct_numbers || (code(cells[0]) == '@' && kind(cells[1]) != DIGIT)) return false;
    for (size_t at = token->start; at < token->end; at++)
        if (text->cells[at] & NUMERIC) return true;
    return false;
}

static size_t list_facts(const Shingling *how, const Text *text, uint32_t *out) {
    size_t count = 0;
    if (!text->is_short && !text->is_crowded && !how->distinct_numbers) return 0;
    for (const Token *token = text->tokens; token < text->tokens + text->count; token++) {
        if (!is_fact(how, text, token)) continue;
        uint64_t hash = count < MOST_FACTS ? token->hash : absorb(out[--count], token->hash);
        out[count++] = (uint32_t)(hash >> 32);
    }
    return count;
}

static Status fill_row(Filling filling, size_t row, const uint32_t *values, size_t count) {
    size_t start = (size_t)filling.offsets[row];
    if (count > filling.capacity - start) return NO_ROOM;
    memcpy(filling.data + start, values, count * sizeof *values);
    filling.offsets[row + 1] = (int64_t)(start + count);
    return OK;
}

/* Fingerprints the whole text, and then takes away the token that an ellipsis cut. */
static Summary summarise(const Shingling *how, Text *text, Scan found) {
    uint64_t state = how->seed;
    for (size_t i = 0; i < text->count; i++) state = absorb(state, text->tokens[i].hash);
    size_t whole = text->touched ? text->touched - 1 : text->count;
    bool is_cut = found.trails_off && weighs(text->tokens, whole, WEIGHT,
                                             found.attributed ? CUT_WITH_MARKER : CUT_WITHOUT_MARKER);
    if (is_cut && text->touched) {
        Token *cut = text->tokens + whole;
        memmove(cut, cut + 1, (--text->count - whole) * sizeof *cut);
    }
    return (Summary){mix(state), anchor(text, how->seed, 1), anchor(text, how->seed, -1), is_cut};
}

static Status shingle_row(const Shingling *how, Workspace *work, Utf8 source, size_t row,
                          Summary *summary, Filling shingles, Filling facts) {
    size_t length = source.length;
    if (length > LONGEST_TEXT) return MALFORMED;
    if (!reserve(&work->cells, (CELLS_BEFORE + LONGEST_EXPANSION * length + CELLS_AFTER) * sizeof(Cell)))
        return NO_MEMORY;
    Cell *cells = (Cell *)work->cells.data + CELLS_BEFORE;
    cells[-1] = END;
    length = fold(how->table, source, cells);
    memset(cells + length, END, CELLS_AFTER * sizeof(Cell));
    size_t most_shingles = 2 * length; /* a character and a space for each cell */
    if (!reserve(&work->tokens, length * sizeof(Token)) ||
        !reserve(&work->hashes, most_shingles * sizeof(uint32_t)) ||
        !reserve(&work->spare, most_shingles * sizeof(uint32_t)))
        return NO_MEMORY;

    Scan found = scan(cells, length, how->seed, work->tokens.data);
    Text text = {cells, work->tokens.data, found.count, found.touched, false, false, false};
    text.is_short = !weighs(text.tokens, text.count, PROSE, SHORT_POST);
    settle_tokens(how, &text);
    *summary = summarise(how, &text, found);
    text.is_cut = summary->is_cut;

    uint32_t *hashes = work->hashes.data, listed[MOST_FACTS];
    size_t count = (how->by_character ? character_shingles : word_shingles)(how, &text, hashes);
    Status status = fill_row(shingles, row, hashes, sort_distinct(hashes, count, work->spare.data));
    return status != OK ? status : fill_row(facts, row, listed, list_facts(how, &text, listed));
}

Status shingle_texts(const Shingling *how, const Utf8 *texts, size_t count, Summary *summaries,
                     Filling shingles, Filling facts) {
    Workspace work = {0};
    Status status = OK;
    shingles.offsets[0] = facts.offsets[0] = 0;
    for (size_t row = 0; row < count && status == OK; row++)
        status = shingle_row(how, &work, texts[row], row, &summaries[row], shingles, facts);
    free(work.cells.data);
    free(work.tokens.data);
    free(work.hashes.data);
    free(work.spare.data);
    return status;
}
