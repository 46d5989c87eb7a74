#include "cores.h"

enum { LONGEST_PART = 5, LEAST_CORE = 3 };

static bool is_lone_digit(const Token *token) { return token->is_figure && token->end - token->start == 1; }

static bool is_ornament(const Token *token) {
    return is_among(token->role, ROLES(SIGN, TAG, EMOJI) | 1u << URL) && !token->is_figure;
}

static bool is_loose(const Token *part, size_t length, bool may_be_any) {
    bool is_label = true;
    for (const Token *token = part; token < part + length; token++) {
        if (token->is_figure && !is_lone_digit(token)) return false;
        is_label &= token->role == SMALL || is_lone_digit(token);
    }
    return may_be_any || is_label || part->use == MASTHEAD || part[length - 1].use == MASTHEAD;
}

static size_t at_start(const Token *body, size_t count, bool by_shape) {
    if (is_ornament(body)) return 1;
    if (body->use == UPDATE) return 1u + is_lone_digit(body + 1);
    for (size_t length = 1; length <= MIN(LONGEST_PART, count - LEAST_CORE); length++)
        if (body[length].gap & ~STOP || body[length - 1].is_mention)
            return length * is_loose(body, length, by_shape || body[length].gap & QUOTE);
    return 0;
}

static size_t at_end(const Token *body, size_t count, bool by_shape) {
    if (is_ornament(body + count - 1)) return 1;
    for (size_t length = 1; length <= MIN(LONGEST_PART, count - LEAST_CORE); length++)
        if (body[count - length].gap & ~STOP) return length * is_loose(body + count - length, length, by_shape);
    return 0;
}

static bool is_counted(const Token *tokens, size_t first, size_t end) {
    while (first < end && tokens[first].role == URL) first++;
    return first < end;
}

void find_cores(const Token *tokens, size_t count, uint64_t seed, uint64_t keys[CORE_KEYS]) {
    size_t first = 0, end = count;
    for (size_t by_shape = 0; by_shape < CORE_KEYS; by_shape++) {
        size_t old_first = first, old_end = end;
        for (size_t length; end - first > LEAST_CORE;) {
            if ((length = at_end(tokens + first, end - first, by_shape))) end -= length;
            else if ((length = at_start(tokens + first, end - first, by_shape))) first += length;
            else break;
        }
        keys[by_shape] = 0;
        bool loses_link = false;
        for (size_t at = 0; by_shape && at < first; at++) loses_link |= tokens[at].role == URL && !tokens[at].is_weak;
        if (!loses_link && !is_counted(tokens, old_first, first) && !is_counted(tokens, end, old_end)) continue;
        uint64_t state = seed;
        for (size_t at = by_shape ? first : 0; at < count; at++)
            if (tokens[at].role == URL ? !tokens[at].is_weak : at >= first && at < end)
                state = absorb(state, tokens[at].hash + tokens[at].accents);
        keys[by_shape] = mix(state);
    }
}
