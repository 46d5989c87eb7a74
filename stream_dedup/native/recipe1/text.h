/* The tokens that count of one text, a window at a time: a huge text has millions. */
#ifndef RECIPE1_TEXT_H
#define RECIPE1_TEXT_H

#include "../text/shingling.h"
#include "tokens.h"

/* A window keeps the end of the one before it, enough for the longest shingle of kana. */
enum { OVERLAP = 2 * LONGEST_SHINGLE, WINDOW = BOUND(1 << 16, 7) };

typedef struct {
    /* Known from the start. */
    Cell *cells;
    bool keeps_links, is_short, is_crowded;
    Scan whole;
    /* The window. Its new tokens start at `first_new`. */
    Token *tokens;
    size_t first_new, count;
    bool has_opening, has_ending;
    /* Final once a window has the ending. */
    uint64_t fingerprint; /* before mixing */
    bool is_cut;
    /* How far the windows have come. */
    Scan scan;
    size_t settled, weight;
    bool met_ellipsis;
} Text;

/* How much a token says, by TokenKind. sketch/recipe1/shingles.py gives the reasons. */
static const size_t WEIGHT[] = {6, 3, 2, 6, 6, 6}, PROSE[] = {6, 3, 2, 0, 0, 0};

/* `tokens` needs room for OVERLAP + WINDOW, or for one a cell. */
Text open_text(Cell *cells, size_t length, uint64_t seed, bool keep_links, Token *tokens);

/* False after the window that has the ending. Even an empty text has one window. */
bool next_window(Text *text);

#endif
