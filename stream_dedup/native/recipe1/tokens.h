/* Cells to tokens. sketch/recipe1/tokens.py states the same grammar as a regular expression. */
#ifndef RECIPE1_TOKENS_H
#define RECIPE1_TOKENS_H

#include "fold.h"

/* The first three are prose. A TAG is a mention or a hashtag. */
typedef enum { WORD_TOKEN, IDEOGRAPH_TOKEN, SYLLABLE_TOKEN, EMOJI_TOKEN, TAG_TOKEN, LINK_TOKEN } TokenKind;

typedef struct {
    uint64_t hash;
    uint32_t start, end; /* in cells */
    TokenKind kind;
} Token;

/* A scan is over when `at` reaches `length`. The members after these tell what it found so far. */
typedef struct {
    const Cell *cells;
    uint64_t seed;
    size_t length, at;
    size_t count, last_end;
    bool attributed; /* had a marker such as "RT @name:" */
    bool trails_off; /* only links follow the last ellipsis */
    size_t touched;  /* 1 + the token that this ellipsis touches, or 0 */
} Scan;

/* The scanner looks this far around a text, which must be padded with END cells. */
enum { CELLS_BEFORE = 1, CELLS_AFTER = 8 };

Scan start_scan(const Cell *cells, size_t length, uint64_t seed);

/* Returns their number, which is less than `room` only at the end. Links are left unhashed. */
size_t next_tokens(Scan *scan, Token *tokens, size_t room);

static inline bool is_spelled(const Token *token, Cell cell) {
    return token->kind == LINK_TOKEN || code(cell) != '\'';
}

uint64_t hash_token(const Cell *cells, const Token *token, uint64_t seed);

#endif
