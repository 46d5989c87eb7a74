#include "tokens.h"

#include "links.h"

/* These bound the look-ahead, which keeps scanning linear. */
enum { LONGEST_NAME = 64, LONGEST_GAP = 3, LONGEST_MARKER = 3, LONGEST_EMOTICON = 4 };

static const char *const MARKERS[] = {"rt", "mt", "qt", "ht", "h/t", "via"};
/* What Weibo writes for a repost without a comment, in simplified and traditional characters. */
static const uint32_t WEIBO_REPOST[][4] = {{0x8F6C, 0x53D1, 0x5FAE, 0x535A},
                                           {0x8F49, 0x767C, 0x5FAE, 0x535A}};

static inline bool is_alnum(Cell cell) { return kind(cell) - LETTER < 2; }
static inline bool is_in_word(Cell cell) { return kind(cell) - LETTER < 3; }

/* Punctuation that means nothing between a word and a space. "www." would be a link. */
static inline bool is_closing(const Cell *word, size_t length) {
    uint32_t point = code(word[length]);
    const uint64_t closing = 1ull << ',' | 1ull << '!' | 1ull << '?' | 1ull << ':' | 1ull << ')';
    return ((point < 64) & closing >> (point & 63)) | ((point == '.') & (code(word[0]) != 'w'));
}

/* Hashes the first cells whatever the word's length, because a branch on it is mispredicted. */
static inline uint64_t absorb_word(const Cell *cells, uint64_t seed, size_t *length) {
    uint64_t states[CELLS_AFTER + 1] = {seed};
    uint32_t ends = 1u << CELLS_AFTER;
#pragma GCC unroll 8
    for (size_t i = 0; i < CELLS_AFTER; i++) {
        states[i + 1] = absorb(states[i], code(cells[i]));
        ends |= (uint32_t)!is_in_word(cells[i]) << i;
    }
    *length = (size_t)__builtin_ctz(ends);
    uint64_t state = states[*length];
    while (is_in_word(cells[*length])) state = absorb(state, code(cells[(*length)++]));
    return state;
}

static size_t gap_length(const Cell *cells) {
    size_t length = 0;
    while (length < LONGEST_GAP && kind(cells[length]) == SPACE) length++;
    return length;
}

static inline bool is_in_name(Cell cell) { return kind(cell) - LETTER < 5 || code(cell) == '_'; }

/* A name stops where a link is glued on. */
static inline bool continues_name(const Cell *cells, uint32_t below) {
    return is_in_name(*cells) && code(*cells) < below && !(code(*cells) == 'h' && scheme_length(cells));
}

/* "@name", "@name.bsky.social" or "@name@host", of code points below `below`. */
static size_t mention_length(const Cell *cells, uint32_t below) {
    if (code(cells[0]) != '@' || !continues_name(cells + 1, below)) return 0;
    size_t end = 2;
    while (continues_name(cells + end, below) ||
           ((code(cells[end]) == '.' || code(cells[end]) == '@') && continues_name(cells + end + 1, ASCII)))
        end++;
    return end;
}

/* A hashtag that the rule for words would split. After a name, "#" may close Weibo's "#topic#". */
static size_t long_hashtag_length(const Cell *cells) {
    size_t end = 1;
    bool would_split = false;
    while (is_in_word(cells[end])) end++;
    if (!is_in_name(cells[end])) return 0; /* the usual case, found quickly */
    for (end = 1; continues_name(cells + end, CODE_POINTS); end++) would_split |= !is_in_word(cells[end]);
    return would_split && (!is_in_name(cells[-1]) || code(cells[end]) == '#') ? end : 0;
}

/* Weibo writes an emoji as its name in brackets. */
static size_t emoticon_length(const Cell *cells) {
    size_t end = 1;
    while (end <= LONGEST_EMOTICON && kind(cells[end]) == IDEOGRAPH) end++;
    return end > 1 && code(cells[end]) == ']' ? end + 1 : 0;
}

static size_t weibo_repost_length(const Cell *cells) {
    for (size_t i = 0; i < COUNT(WEIBO_REPOST); i++) {
        size_t same = 0;
        while (same < 4 && code(cells[same]) == WEIBO_REPOST[i][same]) same++;
        if (same == 4) return 4;
    }
    return 0;
}

/* "@name:", where the colon lets the name be in any script. */
static size_t byline_length(const Cell *cells) {
    if (code(cells[0]) != '@') return 0;
    size_t end = 1;
    while (end <= LONGEST_NAME && (kind(cells[end]) - LETTER < 5 || is_one_of(cells[end], "_-.@")))
        end++;
    if (end == 1) return 0;
    end += kind(cells[end]) == SPACE;
    return code(cells[end]) == ':' && !starts_with(cells + end, "://") ? end + 1 : 0;
}

/* "RT @name", "via @name" and their kin. */
static size_t marker_length(const Cell *cells) {
    for (size_t i = 0; i < COUNT(MARKERS); i++) {
        size_t at = starts_with(cells, MARKERS[i]);
        if (!at) continue;
        at += code(cells[at]) == ':';
        at += gap_length(cells + at);
        size_t name = byline_length(cells + at);
        if (!name) name = mention_length(cells + at, ASCII);
        return name ? at + name : 0;
    }
    return 0;
}

/* Weibo's "//@name:", and a quotation that opens with "@name:". */
static size_t quote_length(const Cell *cells) {
    size_t at = starts_with(cells, "//") + starts_with(cells, "\"");
    if (!at) return 0;
    at += gap_length(cells + at);
    size_t name = byline_length(cells + at);
    return name ? at + name + weibo_repost_length(cells + at + name) : 0;
}

/* "RT" without a name, or Weibo's words for it, at the start of a text. */
static size_t opening_length(const Cell *cells) {
    size_t at = gap_length(cells);
    if (starts_with(cells + at, "rt") && !marker_length(cells + at) &&
        (kind(cells[at + 2]) == SPACE || code(cells[at + 2]) == ':'))
        return at + 2;
    size_t words = weibo_repost_length(cells + at);
    return words ? at + words : 0;
}

/* Keeps "don't", "1,200" and "-3.5" whole, and stops where a link is glued on. */
static size_t word_length(const Cell *cells) {
    for (size_t at = 1;; at++) {
        uint32_t point = code(cells[at]);
        if (is_in_word(cells[at])) {
            if (point == 'h' && scheme_length(cells + at)) return at;
        } else if (point == '.' || point == ',') {
            if (kind(cells[at - 1]) != DIGIT || kind(cells[at + 1]) != DIGIT) return at;
        } else if (point != '\'' || !is_alnum(cells[at + 1])) {
            return at;
        }
    }
}

static bool is_minus_sign(const Cell *cells) {
    return code(cells[0]) == '-' && kind(cells[1]) == DIGIT &&
           (kind(cells[-1]) == END || kind(cells[-1]) == SPACE || code(cells[-1]) == '(');
}

static size_t emoji_length(const Cell *cells) {
    for (size_t at = 1;; at += 2) {
        while (kind(cells[at]) == MODIFIER) at++;
        if (kind(cells[at]) != JOINER || kind(cells[at + 1]) != SYMBOL) return at;
    }
}

static TokenKind word_kind(const Cell *cells) {
    return code(cells[-1]) == '#' ? TAG_TOKEN : WORD_TOKEN;
}

/* The length of the token that starts with the punctuation at `cells`, or 0. */
static size_t signed_length(const Cell *cells, TokenKind *found) {
    switch (code(cells[0])) {
    case '-':
        *found = WORD_TOKEN;
        return is_minus_sign(cells) ? word_length(cells) : 0;
    case '[':
        *found = EMOJI_TOKEN;
        return emoticon_length(cells);
    case '#':
        *found = TAG_TOKEN;
        return long_hashtag_length(cells);
    default:
        *found = TAG_TOKEN;
        return mention_length(cells, CODE_POINTS);
    }
}

/* The length of the token that starts at `cells`, or 0. */
static size_t token_length(const Cell *cells, TokenKind *found) {
    size_t length = 1;
    switch (kind(cells[0])) {
    case LETTER:
    case DIGIT:
        length = link_length(cells);
        *found = length ? LINK_TOKEN : word_kind(cells);
        return length ? length : word_length(cells);
    case IDEOGRAPH:
    case SYLLABLE:
        *found = kind(cells[0]) == IDEOGRAPH ? IDEOGRAPH_TOKEN : SYLLABLE_TOKEN;
        while (kind(cells[length]) == MARK) length++;
        return length;
    case SYMBOL:
        *found = EMOJI_TOKEN;
        return emoji_length(cells);
    case FLAG_HALF:
        *found = EMOJI_TOKEN;
        return kind(cells[1]) == FLAG_HALF ? 2 : 1;
    default:
        return signed_length(cells, found);
    }
}

uint64_t hash_token(const Cell *cells, const Token *token, uint64_t seed) {
    uint64_t state = seed;
    for (size_t at = token->start; at < token->end; at++)
        if (is_spelled(token, cells[at])) state = absorb(state, code(cells[at]));
    return mix(state);
}

static inline void note_ellipsis(Scan *scan, size_t at) {
    scan->trails_off = true;
    scan->touched = 0;
    if (!scan->count || at - scan->last_end > LONGEST_GAP) return;
    for (size_t between = scan->last_end; between < at; between++)
        if (kind(scan->cells[between]) != PUNCTUATION) return;
    scan->touched = scan->count;
}

Scan start_scan(const Cell *cells, size_t length, uint64_t seed) {
    size_t at = opening_length(cells);
    return (Scan){.cells = cells, .seed = seed, .length = length, .at = at, .attributed = at > 0};
}

size_t next_tokens(Scan *scan, Token *tokens, size_t room) {
    Scan result = *scan; /* a copy can stay in registers */
    const Cell *cells = result.cells;
    const uint64_t seed = result.seed;
    size_t at = result.at, count = 0;
    while (at < result.length && count < room) {
        const Cell *here = cells + at;
        size_t span = 0;
        if (is_alnum(*here)) {
            /* Most tokens are a word and then a space, and need none of the rules below. */
            uint64_t state = absorb_word(here, seed, &span);
            size_t gap = span + is_closing(here, span);
            bool spaced = kind(here[gap]) == SPACE, before_word = kind(here[gap + 1]) <= SYLLABLE;
            if (spaced & (before_word | (span > LONGEST_MARKER))) {
                tokens[count++] = (Token){mix(state), (uint32_t)at, (uint32_t)(at + span), word_kind(here)};
                result.count++, result.last_end = at + span;
                result.trails_off = false;
                at += gap + 1;
                continue;
            }
            span = marker_length(here);
        } else if (kind(*here) == SPACE) {
            at++;
            continue;
        } else if (kind(*here) == PUNCTUATION) {
            span = quote_length(here);
        }

        Token token = {.start = (uint32_t)at};
        if (span) {
            result.attributed = true;
        } else if ((span = token_length(here, &token.kind))) {
            token.end = (uint32_t)(at + span);
            if (token.kind != LINK_TOKEN) {
                token.hash = hash_token(cells, &token, seed);
                result.trails_off = false;
            }
            tokens[count++] = token;
            result.count++, result.last_end = token.end;
            if (token.kind == LINK_TOKEN && starts_with(here + span - 3, "..."))
                note_ellipsis(&result, token.end);
        } else if ((span = starts_with(here, "..."))) {
            while (code(here[span]) == '.') span++;
            note_ellipsis(&result, at);
        }
        at += span ? span : 1;
    }
    result.at = at;
    *scan = result;
    return count;
}
