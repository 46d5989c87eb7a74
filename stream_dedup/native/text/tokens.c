#include "tokens.h"

#include "digest.h"
#include "grammar.h"
#include "links.h"
#include "plain_words.h"

enum { FIRST_ACCENT = 0x300, ACCENTS = 0x36, IDEOGRAPHIC_COMMA = 0x3001, ARABIC = 6 /* its block */ };

static inline bool is_accent(Text text, size_t at) {
    return text.shapes[at] == (WIDE | MARK) && code(text.cells[at]) - FIRST_ACCENT < ACCENTS;
}

bool is_spelling(Text text, size_t at) {
    const Shape *s = text.shapes + at;
    if (*s == ',') return !(is_digit(s[1]) && is_digit(s[2]) && is_digit(s[3]) && !is_digit(s[4]));
    return *s != '\'' && *s != ' ' && !is_accent(text, at);
}

/* The gap that a cell outside every token makes. */
static inline unsigned gap_at(Text text, size_t at) {
    const Shape *s = text.shapes + at;
    switch (*s) {
    case '\n': return LINE;
    case ' ': case ',': case '\'': case '&': case '/': case '_': case '#': case '@': case '+': return 0;
    case '.': case '-':
        if (is_letter_or_digit(s[-1]) && is_letter_or_digit(s[1])) return 0;
        return *s == '.' ? STOP : DASH;
    case '!': case '?': return STOP;
    case '|': case ':': return DASH;
    case WIDE | PUNCTUATION:
        return code(text.cells[at]) == IDEOGRAPHIC_COMMA ? 0 : text.cells[at] & FLAGGED ? STOP : PAUSE;
    default: return *s < WIDE ? PAUSE : 0;
    }
}

/* Gives a token the role, hash and print of its entry, if it has one. */
static void apply_lexicon(const Shingling *how, Token *token, Shape before, bool is_word) {
    const Meaning *known = meaning_of(how->lexicon, token->hash);
    if (known->use == SCALE && is_digit(before)) known = meaning_of(how->lexicon, token->hash + 1);
    token->use = known->use;
    if (is_word && before == '#' && known->use != CORRECTION) token->role = TAG;
    else if (known->role != WORD && !(known->use == SMALL && token->accents))
        token->role = known->role, token->hash = known->hash, token->print = known->print;
    token->is_figure |= token->role == NUMBER;
}

static Token read_token(const Shingling *how, Text text, size_t start, Lexeme lexeme) {
    Form form = lexeme.form;
    Shape first = text.shapes[start];
    Token token = {.start = (uint32_t)start, .end = (uint32_t)start + lexeme.length, .use = NO_USE,
                   .weight = form == IDEOGRAPH_FORM ? ONE_IDEOGRAPH : form == SYLLABLE_FORM ? ONE_SYLLABLE : ONE_WORD};
    if (form == LINK_FORM) {
        token.role = URL;
        token.hash = hash_link(how, text, (Span){start, token.end}, &token.is_weak);
        return token;
    }
    Digest digest = {.state = how->seed};
    uint32_t total = 0, length = 0;
    bool has_digit = false;
    for (size_t at = start; at < token.end; at++) {
        Shape shape = text.shapes[at];
        has_digit |= shape < WIDE ? is_digit(shape) : shape < (WIDE | SYMBOL) && text.cells[at] & FLAGGED;
        if (is_spelling(text, at)) {
            uint32_t point = point_at(text, at);
            digest_point(&digest, point);
            total += LETTER_VALUES[point % 32], length++;
        } else if (shape == (WIDE | MARK)) {
            token.accents += (code(text.cells[at]) - FIRST_ACCENT) % 31 + 1;
        }
    }
    bool is_sign = form == COMPARISON_FORM || (first < WIDE ? first != '[' : text.cells[start] & FLAGGED);
    token.role = form == TAG_FORM                                ? TAG
                 : form == EMOJI_FORM || form == COMPARISON_FORM ? (is_sign ? SIGN : EMOJI)
                 : has_digit                                     ? NUMBER
                 : token.weight == ONE_WORD                      ? WORD : CHARACTER;
    token.hash = digested(digest);
    bool is_hashtag = form == WORD_FORM && (text.shapes + start)[-1] == '#';
    if (token.role == NUMBER && !is_hashtag) total = (uint32_t)(token.hash >> 48);
    token.print = make_print(point_at(text, start), length, total, token.hash);
    token.is_capital = first < WIDE ? is_upper(first) : text.cells[start] & UPPER;
    token.is_mention = first == '@';
    token.is_figure = has_digit && !token.is_mention;
    if (form < TAG_FORM) apply_lexicon(how, &token, (text.shapes + start)[-1], form == WORD_FORM);
    return token;
}

static bool is_arabic(Text text, size_t at) { return text.shapes[at] >= WIDE && code(text.cells[at]) / BLOCK == ARABIC; }

static unsigned use_at(const Shingling *how, Text text, size_t start, size_t length) {
    Digest digest = {.state = how->seed};
    for (size_t at = start; at < start + length; at++) digest_point(&digest, point_at(text, at));
    return meaning_of(how->lexicon, digested(digest))->use;
}

/* A word in Arabic script goes on past a space that only parts an affix from its stem. */
static Lexeme with_affix(const Shingling *how, Text text, size_t start, Lexeme word) {
    size_t next = start + word.length + 1;
    if (word.form != WORD_FORM || !is_arabic(text, start) || text.shapes[next - 1] != ' ' || !is_arabic(text, next))
        return word;
    Lexeme following = lexeme_at(text, next);
    if (following.form == WORD_FORM && (use_at(how, text, start, word.length) == PREFIX ||
                                        use_at(how, text, next, following.length) == SUFFIX))
        word.length += 1 + following.length;
    return word;
}

Scan begin_scan(Text text) {
    size_t at = opening_of(text);
    return (Scan){.text = text, .at = at, .gap = STOP, .is_attributed = at > 0};
}

size_t scan_tokens(const Shingling *how, Scan *scan, Token *tokens, size_t room) {
    const Text text = scan->text;
    const bool prints = how->wording && !how->skips_wording && scan->count <= MOST_WORDS;
    Token *token = tokens, *end = tokens + room;
    while ((token = scan_plain_words(how, scan, prints, token, end)) < end && scan->at < text.length) {
        size_t at = scan->at;
        const Shape *here = text.shapes + at;
        Lexeme lexeme = with_affix(how, text, at, lexeme_at(text, at));
        scan->at += lexeme.length + lexeme.skipped;
        if (lexeme.form == OTHER_FORM) {
            scan->gap |= gap_at(text, at);
        } else if (lexeme.form == ELLIPSIS_FORM) {
            scan->ellipsis = scan->count, scan->gap |= PAUSE;
        } else if (lexeme.form >= MARKER_FORM) {
            scan->is_attributed = true;
            scan->gap |= lowered(*here) == 'v' || lowered(*here) == 'h' ? PAUSE : QUOTE; /* "via" and "h/t" */
        } else {
            *token = read_token(how, text, at, lexeme);
            unsigned around = token->role == URL || token->role == EMOJI ? PAUSE : 0;
            token->gap = gap_before(scan->gap | around, token->is_capital);
            scan->gap = around, scan->count++;
            if (token->role != URL && token->role != TAG) scan->ellipsis = 0;
            scan->is_attributed |= token->is_mention && text.shapes[scan->at] == ':';
            if (token->role == URL && opens_with(text.shapes + scan->at - 3, "..."))
                token->is_weak = true, scan->ellipsis = scan->count;
            token++;
        }
        scan->at += text.shapes[scan->at] == ' ';
    }
    return (size_t)(token - tokens);
}
