#include "words.h"

enum { RANDOM = 7, RANDOM_WHERE_DUE = 2, SHORTEST_SCRAMBLED = 8, HASH_LENGTH = 8, LONGEST_KIND = 7 };

/* Takes it off. */
static inline Utf8 next_part(Utf8 *rest) {
    while (rest->length && !is_of(*rest->bytes, ALNUM)) *rest = rest_of(*rest, 1);
    Utf8 part = start_of(*rest, run_of(*rest, ALNUM));
    *rest = rest_of(*rest, part.length);
    return part;
}

static bool is_vowel(uint8_t c) { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u'; }

static size_t count_vowels(Utf8 part) {
    size_t count = 0;
    for (size_t i = 0; i < part.length; i++) count += is_vowel(part.bytes[i] | 32) || (part.bytes[i] | 32) == 'y';
    return count;
}

static bool is_pod_ending(Utf8 part) { return part.length == 5 && is_all(part, LOWER | DIGIT) && !count_vowels(part); }

static bool is_grade(const CueEntry *table, Utf8 part) {
    Utf8 name = start_of(part, part.length - 1);
    if (is_among(from_end(part, 1), "012345") && (spells(name, "p") || spells(name, "s") || spells(name, "sev"))) return true;
    return (is_among(byte_at(part, 0), "12345") && spells(rest_of(part, 1), "xx")) || cues_of(table, part) & CUE_SEVERITY;
}

static bool is_numbered_name(Utf8 part) {
    if (!is_of(*part.bytes, UPPER)) return false;
    size_t at = 1 + run_of(rest_of(part, 1), LOWER), digits = run_of(rest_of(part, at), DIGIT), small;
    if (!digits || digits > 3) return false;
    for (at += digits; is_of(byte_at(part, at), UPPER) && (small = run_of(rest_of(part, at + 1), LOWER)) >= 3;)
        if ((at += 1 + small) == part.length) return true;
    return false;
}

static int64_t randomness(Utf8 part) {
    static const int8_t weights[26] = {-1, 1, 0, 0, -1, 1, 0, 1, -1, 2, 1, 0, 0, -1, -1, 0, 2, -1, -1, -1, 0, 1, 1, 2, 0, 2};
    int64_t score = 0;
    bool is_open = false; /* a capital has come, and no vowel with a letter after it yet */
    for (size_t i = 0; i < part.length; i++) {
        uint8_t c = part.bytes[i], before = byte_at(part, i - 1);
        score += is_of(c, DIGIT) ? 0 : weights[(c | 32) - 'a'];
        if (is_of(c, DIGIT)) is_open = false;
        else if (is_of(c, UPPER)) score += 3 * is_of(before, LOWER), is_open = true;
        else if (is_open && is_vowel(before)) score -= 3, is_open = false;
    }
    return score;
}

/* Of letters alone. Hexadecimal ones have all that it takes. */
static int64_t scrambling(Utf8 part) { return part.length < SHORTEST_SCRAMBLED ? 0 : is_all(part, HEX) ? RANDOM : randomness(part); }

static bool is_scrambled(int64_t score, unsigned key) { return score >= (key & CUE_ID ? RANDOM_WHERE_DUE : RANDOM); }

static bool tells(Utf8 part, unsigned key) {
    if (spells(part, "ok") || spells(part, "up") || is_numbered_name(part)) return true;
    return part.length > 2 && is_all(part, LETTER) && count_vowels(part) &&
           (is_all(part, UPPER) || is_all(rest_of(part, part.length - 2), LOWER)) && !is_scrambled(scrambling(part), key);
}

/* Of its name without the hash, or 0. */
static size_t bundle_length(const CueEntry *table, Utf8 word) {
    size_t ending = from_end(word, 3) == '.' ? 2 : from_end(word, 4) == '.' ? 3 : 0;
    if (!ending || word.length < ending + HASH_LENGTH + 3) return 0;
    size_t name = word.length - ending - HASH_LENGTH - 2;
    Utf8 hash = start_of(rest_of(word, name + 1), HASH_LENGTH), kind = rest_of(word, word.length - ending);
    bool fits = is_of(word.bytes[name], HYPHEN | DOT) && is_all(hash, WORDLY | HYPHEN) && has_any(hash, UPPER | DIGIT);
    return fits && is_all(kind, LOWER) && cues_of(table, kind) & CUE_BUNDLE ? name : 0;
}

static void keep_letters(Template *out, Utf8 part) {
    for (size_t i = 0; i < part.length; i++)
        if (!is_of(part.bytes[i], DIGIT)) *out->at++ = part.bytes[i];
    keep_part(out, "", start_of(part, 0));
}

void keep_without_names(const CueEntry *table, const LogToken *first, const LogToken *token, Template *out) {
    Utf8 text = token->text, rest = text, part = next_part(&rest), last = part;
    if (token->kind == PATH && is_of(*text.bytes, LETTER) &&
        (is_grade(table, part) || (part.length == 1 && is_among(*part.bytes, "VDIWEF"))))
        keep_part(out, "", part);
    if (token->kind != PLAIN_WORD || !part.length || bundle_length(table, text)) {
        mask_part(out);
        return;
    }
    bool varies = has_any(text, DIGIT);
    int64_t most = 0;
    size_t parts = 0;
    for (; part.length; last = part, part = next_part(&rest), parts++)
        if (is_all(part, LETTER)) {
            int64_t score = scrambling(part);
            most = MAX(most, score);
        }
    bool ends_whole = last.bytes + last.length == text.bytes + text.length;
    if (ends_whole && from_end(text, last.length + 1) == '.' && cues_of(table, last) & CUE_DOMAIN) {
        mask_part(out);
        return;
    }
    unsigned key = most >= RANDOM_WHERE_DUE ? log_key(table, first, token) : 0;
    bool is_pod = parts > 1 && from_end(text, 6) == '-' && is_pod_ending(last);
    varies |= is_pod || is_scrambled(most, key);
    bool ends_in_word = varies && !is_pod && tells(last, key);
    for (rest = text; (part = next_part(&rest)).length;) {
        if (!varies || is_grade(table, part)) keep_part(out, "", part);
        else if (from_end(token->gap, 1) == '%' && part.length == 1 && is_of(*part.bytes, DIGIT)) keep_part(out, "n", part);
        else if (ends_in_word && tells(part, key)) keep_letters(out, part);
        else mask_part(out);
    }
}

static bool is_random(Utf8 part, unsigned key) {
    if (is_all(part, LETTER)) return is_scrambled(scrambling(part), key);
    size_t switches = 0;
    for (size_t i = 1; i < part.length; i++) switches += is_of(part.bytes[i], DIGIT) != is_of(part.bytes[i - 1], DIGIT);
    if (key & CUE_ID && part.length >= 5 && (switches > 1 || is_all(part, HEX))) return true;
    if (is_all(part, DIGIT)) return part.length >= 10;
    if (is_all(part, HEX)) return part.length >= 12 || (part.length >= 7 && switches > (run_of(part, LETTER) < 2 ? 1 : 3));
    bool has_both_cases = has_any(part, LOWER) && has_any(part, UPPER) && !is_numbered_name(part);
    return part.length >= 8 && switches >= 2 && (has_both_cases || part.length >= 15) &&
           randomness(part) + 2 * (int64_t)switches >= RANDOM;
}

static bool starts_uuid(Utf8 part, Utf8 rest) {
    return part.length == 8 && is_all(part, HEX) && byte_at(rest, 0) == '-' && run_of(start_of(rest_of(rest, 1), 4), HEX) == 4 &&
           byte_at(rest, 5) == '-';
}

void keep_with_names(const CueEntry *table, const LogToken *token, unsigned key, Template *out) {
    size_t name = bundle_length(table, token->text);
    Utf8 rest = name ? start_of(token->text, name) : token->text;
    Utf8 kind = start_of(rest, run_of(rest, LETTER)), after = rest_of(rest, kind.length + 1);
    if (kind.length && kind.length <= LONGEST_KIND && byte_at(rest, kind.length) == '-' && !starts_uuid(start_of(after, 8), rest_of(after, 8)))
        key |= cues_of(table, kind) & CUE_ID ? CUE_ID : CUE_NAME;
    bool is_name = key & (CUE_NAME | CUE_PLACE) && !(key & CUE_ID), is_id = false;
    for (Utf8 part; (part = next_part(&rest)).length;) {
        is_id = (is_id && (is_all(part, HEX) || is_pod_ending(part))) || starts_uuid(part, rest) || is_random(part, key);
        if (is_id && !is_name) mask_part(out);
        else keep_part(out, is_of(*part.bytes, DIGIT) ? "n" : "", part);
    }
}
