#include "post.h"

enum { SHORT_POST = 4 * ONE_WORD, LEAST_BODY = 3 * ONE_WORD, PERSONAL = 8 * ONE_WORD, LONGEST_MASTHEAD = 5,
       CUT_WITH_MARKER = 4 * ONE_WORD, CUT_WITHOUT_MARKER = 9 * ONE_WORD };

static inline size_t prose_of(const Token *token) {
    return is_among(token->role, ((1u << SIGN) - 1) | 1u << SMALL) * token->weight;
}

static size_t prose(const Token *tokens, size_t first, size_t end) {
    size_t total = 0;
    for (size_t at = first; at < end; at++) total += prose_of(&tokens[at]);
    return total;
}

void open_post(Post *post, const Scan *scan, Token *tokens) {
    size_t weight = 0;
    for (size_t at = 0; at + 1 < scan->ellipsis; at++) weight += tokens[at].role == URL ? 0 : tokens[at].weight;
    post->words = tokens, post->count = scan->count;
    post->is_cut = weight >= (scan->is_attributed ? CUT_WITH_MARKER : CUT_WITHOUT_MARKER);
    if (post->is_cut && tokens[scan->ellipsis - 1].role != URL) {
        Token *last = &tokens[scan->ellipsis - 1];
        if (last->role == TAG) last->use = STUB;
        last->role = FRAGMENT, last->is_figure = false;
    }
    post->is_short = !post->is_cut && prose(tokens, 0, scan->count) < SHORT_POST;
}

static bool is_decoration(const Post *post, size_t at) {
    return post->words[at].role == TAG || post->words[at].role == EMOJI || post->is_aside[at];
}

static bool is_masthead(const Post *post, size_t first, size_t end) {
    const Token *words = post->words;
    if (words[first].use != MASTHEAD && words[end - 1].use != MASTHEAD) return false;
    for (const Token *word = words + first; word < words + end; word++)
        if (is_among(word->role, ROLES(CORRECTION, NEGATION, FRAGMENT)) ||
            !(word->is_capital || word->use == MASTHEAD || word->role == SMALL || word->role == NUMBER))
            return false;
    return prose(words, post->first, first) + prose(words, end, post->end) >= LEAST_BODY;
}

static size_t masthead_at_end(const Post *post) {
    for (size_t length = 1; length <= MIN(LONGEST_MASTHEAD, post->end - post->first); length++)
        if (post->words[post->end - length].gap & DASH) return is_masthead(post, post->end - length, post->end) * length;
    return 0;
}

static size_t masthead_at_start(const Post *post) {
    for (size_t length = 1; length <= LONGEST_MASTHEAD && post->first + length < post->end; length++)
        if (post->words[post->first + length].gap & DASH)
            return is_masthead(post, post->first, post->first + length) * length;
    return 0;
}

static void find_body(Post *post) {
    for (size_t length;;) {
        if ((length = is_decoration(post, post->end - 1) ? 1 : masthead_at_end(post))) post->end -= length;
        else if ((length = is_decoration(post, post->first) ? 1 : masthead_at_start(post))) post->first += length;
        else return;
    }
}

static void mark_aside(Post *post, size_t at, bool is_personal) {
    Token *word = &post->words[at];
    if (prose_of(word)) {
        post->is_aside[at] = true, word->role = SMALL;
    } else if (!is_personal) {
        bool opens = at + 1 == post->first && !word[1].gap && !word->is_mention;
        post->is_aside[at] |= !(opens || (at == post->end && !word->gap));
    }
}

void settle_post(Post *post, const Shingling *how) {
    Token *words = post->words;
    size_t count = 0, total = 0;
    for (size_t at = 0; at < post->count; at++) {
        if (words[at].role == URL && !post->is_short && !how->keep_links) continue;
        post->is_aside[count] = words[at].role == FRAGMENT && words[at].use == STUB;
        total += prose_of(&words[at]);
        if (count++ < at) words[count - 1] = words[at];
    }
    post->first = 0, post->end = post->count = count;
    if (!(post->has_ornaments = how->wording && total >= SHORT_POST)) return;

    find_body(post);
    bool is_personal = total < PERSONAL && !post->is_cut;
    for (size_t at = 0; at < post->first; at++) mark_aside(post, at, is_personal);
    for (size_t at = post->end; at < count; at++) mark_aside(post, at, is_personal);
    size_t quote = post->end - 1;
    while (quote > post->first && !(words[quote].gap & QUOTE)) quote--;
    if (words[quote].gap & QUOTE && prose(words, quote, post->end) >= SHORT_POST) memset(post->is_aside, true, quote);
}

size_t keep_body(Post *post) {
    Token *words = post->words;
    size_t count = 0;
    bool follows_tag = false;
    for (size_t at = post->first; at < post->end; at++) {
        Role role = words[at].role;
        bool is_ornament = post->has_ornaments &&
            (role == EMOJI || (role == TAG && (words[at].is_mention || follows_tag || words[at + 1].role == TAG)));
        follows_tag = role == TAG;
        if (!is_ornament && role != FRAGMENT && count++ < at) words[count - 1] = words[at];
    }
    return count;
}
