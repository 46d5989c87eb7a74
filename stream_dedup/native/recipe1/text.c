#include "text.h"

#include "links.h"

/* The reasons for these numbers are in sketch/recipe1/shingles.py. */
static const int64_t CROWDING[] = {-12, -6, -4, -12, 6, 0};
enum { SHORT_POST = 24, CUT_WITH_MARKER = 30, CUT_WITHOUT_MARKER = 54 };

/* Scans to the end, since which tokens count depends on all of them. */
Text open_text(Cell *cells, size_t length, uint64_t seed, bool keep_links, Token *tokens) {
    Text text = {.cells = cells, .tokens = tokens, .has_opening = true, .fingerprint = seed};
    text.whole = text.scan = start_scan(cells, length, seed);
    size_t prose = 0;
    int64_t crowding = 0;
    while (text.whole.at < length)
        for (size_t i = 0, count = next_tokens(&text.whole, tokens, WINDOW); i < count; i++) {
            prose += PROSE[tokens[i].kind];
            crowding += CROWDING[tokens[i].kind];
        }
    text.is_short = prose < SHORT_POST;
    text.is_crowded = crowding >= 0;
    text.keeps_links = keep_links || text.is_short;
    return text;
}

static bool keeps_link(const Text *text, Token *link) {
    if (!text->keeps_links) return false;
    tidy_link(text->cells, &link->start, &link->end);
    link->hash = hash_token(text->cells, link, text->whole.seed);
    return link->start < link->end;
}

static void meet_ellipsis(Text *text, size_t weight_before) {
    size_t least = text->whole.attributed ? CUT_WITH_MARKER : CUT_WITHOUT_MARKER;
    text->is_cut = text->whole.trails_off && weight_before >= least;
    text->met_ellipsis = true;
}

/* Drops or tidies the links. The token that an ellipsis cut counts for the fingerprint alone. */
static void settle(Text *text, size_t scanned) {
    uint64_t fingerprint = text->fingerprint;
    size_t weight = text->weight, touched = text->whole.touched - text->settled;
    Token *fresh = text->tokens + text->first_new, *kept = fresh;
    for (size_t i = 0; i < scanned; i++) {
        if (fresh[i].kind == LINK_TOKEN && !keeps_link(text, &fresh[i])) continue;
        fingerprint = absorb(fingerprint, fresh[i].hash);
        if (i + 1 == touched) {
            meet_ellipsis(text, weight);
            if (text->is_cut) continue;
        }
        weight += WEIGHT[fresh[i].kind];
        *kept++ = fresh[i];
    }
    text->fingerprint = fingerprint;
    text->weight = weight;
    text->settled += scanned;
    text->count = (size_t)(kept - text->tokens);
}

bool next_window(Text *text) {
    if (text->has_ending) return false;
    text->first_new = MIN(text->count, OVERLAP);
    if (text->count > OVERLAP) {
        memmove(text->tokens, text->tokens + text->count - OVERLAP, OVERLAP * sizeof(Token));
        text->has_opening = false;
    }
    bool is_still_there = text->whole.count <= WINDOW; /* from the first scan */
    settle(text, is_still_there ? text->whole.count
                                : next_tokens(&text->scan, text->tokens + text->first_new, WINDOW));
    text->has_ending = text->settled == text->whole.count;
    if (text->has_ending && !text->met_ellipsis) meet_ellipsis(text, text->weight);
    return true;
}
