#include "shingles.h"

#include "body.h"
#include "cores.h"
#include "fold.h"
#include "items.h"
#include "sort.h"

enum { LEAST_CUT_BODY = 4 * ONE_WORD };

/* What is gathered of one text as its tokens go by: a huge text has millions. */
struct Workspace {
    const Shingling *how;
    Token tokens[MOST_AT_ONCE];
    Post post;
    Body body;
    Listing links, figures;
    Sentences sentences;
    uint64_t fingerprint;
    uint64_t cores[CORE_KEYS];
    Folding folding;
    Scratch spare;
};

static void note_tokens(Workspace *work, size_t count, bool counts_weak_links) {
    uint64_t fingerprint = work->fingerprint;
    for (const Token *token = work->tokens; token < work->tokens + count; token++) {
        if (!token->is_weak || counts_weak_links) fingerprint = absorb(fingerprint, token->hash + token->accents);
        if (token->role == URL && !token->is_weak) list(&work->links, token->hash, MOST_LINKS);
        if (work->how->distinct_numbers && token->is_figure) list(&work->figures, token->hash, MOST_FIGURES);
    }
    work->fingerprint = fingerprint;
}

/* Without `has_body` it makes no shingles. */
static void read_long_text(Workspace *work, Scan *scan, bool has_body) {
    const Shingling *how = work->how;
    for (size_t count = scan->count; count && !(has_body && work->body.set.overflowed);
         count = scan_tokens(how, scan, work->tokens, MOST_AT_ONCE)) {
        if (how->wording && !how->skips_wording && work->sentences.count < MOST_ITEMS)
            add_to_sentences(&work->sentences, work->tokens, count);
        size_t kept = 0;
        note_tokens(work, count, how->keep_links);
        if (!has_body) continue;
        for (size_t i = 0; i < count; i++)
            if ((work->tokens[i].role != URL || how->keep_links) && kept++ < i) work->tokens[kept - 1] = work->tokens[i];
        add_to_body(&work->body, work->tokens, kept);
    }
}

static void read_post(Workspace *work, const Scan *scan) {
    const Shingling *how = work->how;
    if (how->wording && !how->skips_wording && scan->count >= FEWEST_WORDS_FOR_SENTENCES)
        add_to_sentences(&work->sentences, work->tokens, scan->count);
    open_post(&work->post, scan, work->tokens);
    note_tokens(work, scan->count, how->keep_links || work->post.is_short);
    if (has_cores(how) && !work->post.is_short) find_cores(work->tokens, scan->count, how->seed, work->cores);
    settle_post(&work->post, how);
}

/* Returns the number of items, which is at most twice MOST_ITEMS. */
static size_t write_wording(Workspace *work, const Scan *scan, Item *items) {
    const Shingling *how = work->how;
    bool has_words = how->wording && scan->count <= MOST_WORDS;
    unsigned traits = has_words ? traits_of(&work->post) | (scan->is_attributed ? IS_ATTRIBUTED : 0) : 0;
    Item *end = items;
    if (how->wording) *end++ = (Item)HEADING << ROLE_SHIFT | traits;
    if (how->match_links || (how->wording && !how->keep_links)) end = write_listing(end, URL, &work->links);
    end = write_listing(end, FIGURE, &work->figures);
    if (has_words) end = write_words(end, &work->post);
    close_sentence(&work->sentences);
    memcpy(end, work->sentences.items, work->sentences.count * sizeof(Item));
    return (size_t)(end - items) + work->sentences.count;
}

static Status open_text(Workspace *work, Utf8 source, Text *text) {
    start_sentences(&work->sentences, work->how->seed);
    memset(work->cores, 0, sizeof work->cores);
    work->links.count = work->figures.count = 0;
    work->fingerprint = work->how->seed;
    return fold_source(&work->folding, work->how, source, text);
}

/* Returns whether the text is long. */
static bool read_text(Workspace *work, Scan *scan, bool has_body) {
    bool is_long = scan_tokens(work->how, scan, work->tokens, MOST_AT_ONCE) > MOST_WORDS;
    if (is_long) read_long_text(work, scan, has_body);
    else read_post(work, scan);
    return is_long;
}

Status word_text(Workspace *work, Utf8 source, uint32_t *items, size_t *count) {
    Text text;
    Status status = open_text(work, source, &text);
    if (status != OK) return status;
    Scan scan = begin_scan(text);
    read_text(work, &scan, false);
    Item all[2 * MOST_ITEMS];
    size_t written = write_wording(work, &scan, all);
    *count = MIN(written, MOST_ITEMS);
    memcpy(items, all, *count * sizeof *items);
    return OK;
}

static Status shingle_row(Workspace *work, Utf8 source, size_t row, uint64_t *summary, Filling shingles,
                          Filling facts) {
    const Shingling *how = work->how;
    Text text;
    Status status = open_text(work, source, &text);
    if (status != OK) return status;
    size_t most_shingles = 2 * text.length; /* a character and a space for each cell */
    if (!reserve(&work->spare, MIN(most_shingles, MOST_SPARE) * sizeof(uint32_t))) return NO_MEMORY;

    size_t start = (size_t)shingles.offsets[row];
    start_body(&work->body, text,
               (Set){.values = shingles.data + start, .spare = work->spare.data, .capacity = shingles.capacity - start});
    Scan scan = begin_scan(text);
    bool is_long = read_text(work, &scan, true);
    Item items[2 * MOST_ITEMS];
    size_t item_count = how->skips_wording ? 0 : write_wording(work, &scan, items);
    if (!is_long) add_to_body(&work->body, work->tokens, keep_body(&work->post));
    finish_body(&work->body, summary);
    if (work->body.set.overflowed) return NO_ROOM;

    summary[FINGERPRINT] = mix(work->fingerprint);
    summary[IS_CUT] = !is_long && work->post.is_cut && work->body.weight >= LEAST_CUT_BODY;
    if (has_cores(how)) memcpy(summary + first_core(how), work->cores, sizeof work->cores);
    for (size_t i = 0; how->match_links && i < LINK_KEYS; i++)
        summary[summary_width(how) - LINK_KEYS + i] = i < work->links.count ? work->links.hashes[i] : 0;
    shingles.offsets[row + 1] = (int64_t)(start + work->body.set.count);
    return fill_row(facts, row, items, MIN(item_count, MOST_ITEMS));
}

Workspace *new_workspace(const Shingling *how) {
    Workspace *work = malloc(sizeof *work);
    if (!work) return NULL;
    work->how = how;
    work->folding = (Folding){0}, work->spare = (Scratch){0};
    set_up_body(&work->body, how);
    return work;
}

void free_workspace(Workspace *work) {
    if (!work) return;
    free_folding(&work->folding);
    free(work->spare.data);
    free(work);
}

Status shingle_texts(const Shingling *how, const Utf8 *texts, size_t count, uint64_t *summaries,
                     Filling shingles, Filling facts) {
    Workspace *work = new_workspace(how);
    if (!work) return NO_MEMORY;
    Status status = OK;
    shingles.offsets[0] = facts.offsets[0] = 0;
    for (size_t row = 0; row < count && status == OK; row++)
        status = shingle_row(work, texts[row], row, summaries + row * summary_width(how), shingles, facts);
    free_workspace(work);
    return status;
}
