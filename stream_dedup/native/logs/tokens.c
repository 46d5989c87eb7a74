#include "tokens.h"

enum { REACH = 5, LONGEST_KEY = 32 };

unsigned cues_of(const CueEntry *table, Utf8 word) {
    uint8_t lower[sizeof table->word] = {0};
    if (word.length > sizeof lower) return 0;
    size_t at = 0;
    for (size_t i = 0; i < word.length; i++) {
        lower[i] = is_of(word.bytes[i], UPPER) ? word.bytes[i] | 32 : word.bytes[i];
        at = (31 * at + lower[i]) % CUE_SLOTS;
    }
    for (; table[at].cues; at = (at + 1) % CUE_SLOTS)
        if (!memcmp(table[at].word, lower, sizeof lower)) return table[at].cues;
    return 0;
}

/* The length of what fits the shape at the text's start, or 0. In a shape 9 is a digit, 0 one that may be
   absent, x a hexadecimal one, a a letter, _ what parts a date, and ! says that no digit follows. */
static inline size_t fit(Utf8 text, const char *shape) {
    size_t at = 0;
    for (; *shape; shape++) {
        uint8_t c = byte_at(text, at);
        if (*shape == '0') at += is_of(c, DIGIT);
        else if (*shape == '!' ? is_of(c, DIGIT)
                 : *shape == '9' ? !is_of(c, DIGIT)
                 : *shape == 'x' ? !is_of(c, HEX)
                 : *shape == 'a' ? !is_of(c, LETTER)
                 : *shape == '_' ? c != '-' && c != '/' && c != '.'
                 : c != *shape) return 0;
        else at += *shape != '!';
    }
    return at;
}

static bool starts_with(Utf8 text, const char *start) { return equals(start_of(text, strlen(start)), start); }

static size_t colour_length(Utf8 text) {
    static const char *const starts[] = {"\x1b[", "\\u001b[", "\\u001B[", "\\x1b[", "\\x1B[", "\\033["};
    for (size_t i = 0; i < COUNT(starts); i++) {
        if (!starts_with(text, starts[i])) continue;
        size_t at = strlen(starts[i]);
        while (is_of(byte_at(text, at), DIGIT) || byte_at(text, at) == ';') at++;
        return is_of(byte_at(text, at), LETTER) ? at + 1 : 0;
    }
    return 0;
}

static size_t write_code_point(const uint8_t *digits, uint8_t *out) {
    unsigned code = 0;
    for (size_t i = 0; i < 4; i++) code = 16 * code + (digits[i] & 15u) + 9u * (digits[i] > '9');
    size_t length = 1u + (code > 0x7F) + (code > 0x7FF);
    for (size_t i = length; --i; code >>= 6) out[i] = (uint8_t)(0x80 | (code & 63));
    out[0] = (uint8_t)(length == 1 ? code : code | (length == 2 ? 0xC0 : 0xE0));
    return length;
}

size_t unescape_line(Utf8 line, uint8_t *out) {
    size_t length = 0;
    for (size_t at = 0, taken; at < line.length; at += taken) {
        Utf8 rest = rest_of(line, at);
        uint8_t c = *rest.bytes, before = byte_at(line, at - 1);
        if (!is_of(before, WORDLY) && (fit(rest, "a:\\") || (before != '\\' && fit(rest, "\\\\")))) {
            for (taken = 0; taken < rest.length && !is_of(rest.bytes[taken], BLANK) && rest.bytes[taken] != '"'; taken++)
                out[length++] = rest.bytes[taken];
        } else if ((c == '\\' || c == 0x1b) && (taken = colour_length(rest))) {
            out[length++] = ' ';
        } else if ((taken = fit(rest, "\\uxxxx"))) {
            length += write_code_point(rest.bytes + 2, out + length);
        } else {
            taken = c == '\\' && is_among(byte_at(rest, 1), "nrt\"") ? 2 : 1;
            out[length++] = taken == 2 ? ' ' : c;
        }
    }
    return length;
}

/* Each of these gives the length of its kind of token at the text's start, or 0. */

static size_t url_length(Utf8 text, size_t scheme) {
    if (!is_of(*text.bytes, LETTER) || !fit(rest_of(text, scheme), "://")) return 0;
    size_t at = scheme + 3;
    while (at < text.length && !is_of(text.bytes[at], BLANK) && !is_among(text.bytes[at], "\"'<>])|,;")) at++;
    return at;
}

static size_t email_length(const CueEntry *table, Utf8 text, size_t user) {
    if (!user || byte_at(text, user) != '@') return 0;
    size_t at = user + 1, label;
    while ((label = run_of(rest_of(text, at), WORDLY | HYPHEN)) && byte_at(text, at + label) == '.' &&
           is_of(byte_at(text, at + label + 1), WORDLY))
        at += label + 1;
    Utf8 domain = start_of(rest_of(text, at), run_of(rest_of(text, at), WORDLY));
    return at > user + 1 && cues_of(table, domain) & CUE_DOMAIN ? at + domain.length : 0;
}

static size_t colons_length(Utf8 text) {
    size_t at = run_of(start_of(text, 4), HEX), colons = 0;
    bool is_short = fit(rest_of(text, at), "::x");
    for (; byte_at(text, at) == ':'; colons++) at += 1 + run_of(start_of(rest_of(text, at + 1), 4), HEX);
    return (is_short || colons >= 3) && !is_of(byte_at(text, at), WORDLY) ? at : 0;
}

static size_t clock_length(Utf8 text) {
    size_t at = fit(text, "90:99!"), seconds = at ? fit(rest_of(text, at), ":99!") : 0;
    if (!at) return 0;
    at += seconds;
    if (seconds && is_among(byte_at(text, at), ".,") && is_of(byte_at(text, at + 1), DIGIT))
        at += 1 + run_of(rest_of(text, at + 1), DIGIT);
    if ((byte_at(text, at) | 32) == 'z') return at + 1;
    size_t zone = MAX(fit(rest_of(text, at + 1), "99:99"), fit(rest_of(text, at + 1), "9999"));
    return zone && is_of(byte_at(text, at), PLUS | HYPHEN) ? at + 1 + zone : at;
}

static size_t time_length(Utf8 text) {
    if (!is_of(*text.bytes, DIGIT)) return 0;
    size_t at = fit(text, "9999_90_90");
    at = at ? at : fit(text, "90_90_9999");
    at = at ? at : fit(text, "90_aaa_9999");
    at = at ? at : fit(text, "99/99/99");
    if (!at || is_of(byte_at(text, at), DIGIT) || byte_at(text, at) == '/') return clock_length(text);
    size_t clock = is_among(byte_at(text, at), "Tt_:") ? clock_length(rest_of(text, at + 1)) : 0;
    return clock ? at + 1 + clock : at;
}

static size_t path_length(Utf8 text, uint8_t before) {
    if (is_of(before, WORDLY | SLASH | DOT)) return 0;
    size_t at = fit(text, "a:") || fit(text, "..") ? 2 : *text.bytes == '.' || *text.bytes == '~';
    size_t slashes = before == '~' ? 0 : run_of(rest_of(text, at), SLASH);
    uint8_t first = byte_at(text, at += slashes);
    if (!slashes || !(is_of(first, WORDLY | DOT) || is_among(first, "~%$*"))) {
        at = before == '-' ? 0 : run_of(text, WORDLY | DOT | HYPHEN);
        if (!at || !is_of(byte_at(text, at), SLASH)) return 0;
        at += 1 + run_of(rest_of(text, at + 1), WORDLY | HYPHEN);
        if (!is_of(byte_at(text, at), SLASH | DOT) || !is_of(byte_at(text, at + 1), WORDLY)) return 0;
    }
    for (;; at++) {
        at += run_of(rest_of(text, at), WORDLY | DOT | PLUS | HYPHEN | SLASH | IN_PATH);
        if (byte_at(text, at) != ':' || is_of(byte_at(text, at + 1), LETTER)) return at;
    }
}

static size_t word_length(Utf8 text) {
    size_t at = run_of(text, WORDLY);
    while (at && is_of(byte_at(text, at), DOT | PLUS | HYPHEN)) {
        size_t joint = fit(rest_of(text, at), "--9") ? 2 : 1, more = run_of(rest_of(text, at + joint), WORDLY);
        if (!more) break;
        at += joint + more;
    }
    return at;
}

static size_t token_length(const CueEntry *table, Utf8 text, uint8_t before, LogKind *kind) {
    size_t length;
    uint8_t c = *text.bytes, next = byte_at(text, 1);
    if (!is_of(before, WORDLY | DOT | PLUS | HYPHEN)) {
        size_t name = run_of(text, WORDLY | DOT | PLUS | HYPHEN);
        if ((length = url_length(text, name))) return *kind = URL, length;
        if ((length = email_length(table, text, name))) return *kind = ADDRESS, length;
    }
    if (!is_of(before, WORDLY) && before != ':' && (length = colons_length(text))) return *kind = ADDRESS, length;
    if ((length = time_length(text))) return *kind = TIME, length;
    if ((length = path_length(text, before))) return *kind = PATH, length;
    if ((length = word_length(text))) return *kind = PLAIN_WORD, length;
    if (c > 127 && (starts_with(text, "µ") || starts_with(text, "μ")) && (byte_at(text, 2) | 32) == 's') return *kind = FOREIGN, 3;
    if ((length = run_of(text, HIGH))) return *kind = FOREIGN, length;
    *kind = OPERATOR;
    return next == '=' ? 2 * is_among(c, "!<>=") : (c == '<' || c == '>') && before == ' ' && next == ' ';
}

static LogKind kind_of(const CueEntry *table, Utf8 word) {
    if (!is_of(*word.bytes, DIGIT)) return PLAIN_WORD;
    if (is_all(word, DIGIT) || (*word.bytes == '0' && (byte_at(word, 1) | 32) == 'x' && is_all(rest_of(word, 2), HEX)))
        return WHOLE;
    unsigned unit = 0;
    for (Utf8 rest = word; rest.length;) {
        size_t at = run_of(rest, DIGIT);
        if (!at) return PLAIN_WORD;
        if (fit(rest_of(rest, at), ".9")) at += 1 + run_of(rest_of(rest, at + 1), DIGIT);
        size_t letters = run_of(rest = rest_of(rest, at), LETTER);
        if (letters && !((unit = cues_of(table, start_of(rest, letters))) & ANY_UNIT)) return PLAIN_WORD;
        rest = rest_of(rest, letters + is_of(byte_at(rest, letters), PLUS | HYPHEN));
    }
    return unit & CUE_DURATION ? DURATION : unit ? AMOUNT : is_all(word, DIGIT | DOT) ? DECIMAL : PLAIN_WORD;
}

/* Such as SEV1. */
static size_t joined_key_length(const CueEntry *table, Utf8 word) {
    size_t digits = 0, letters = 0;
    while (is_of(from_end(word, digits + 1), DIGIT)) digits++;
    if (!digits || digits > 4) return 0;
    Utf8 key = start_of(word, word.length - digits - is_of(from_end(word, digits + 1), HYPHEN | UNDERSCORE | DOT));
    while (is_of(from_end(key, letters + 1), LETTER)) letters++;
    return cues_of(table, rest_of(key, key.length - letters)) & (CUE_LEVEL | CUE_CODE | CUE_ANSWER) ? key.length : 0;
}

bool next_log_token(LogScanner *scanner, LogToken *token) {
    const uint8_t *at = scanner->at, *end = scanner->end;
    size_t length = 0;
    LogKind kind = WHOLE;
    if (scanner->number_end) {
        at += !is_of(*at, DIGIT);
        length = (size_t)(scanner->number_end - at), scanner->number_end = NULL;
    }
    for (; !length; at += !length) {
        if (at == end) return false;
        if (*at != ' ') length = token_length(scanner->table, (Utf8){at, (size_t)(end - at)}, at > scanner->start ? at[-1] : 0, &kind);
    }
    Utf8 text = {at, length};
    if (kind == PLAIN_WORD && (length = joined_key_length(scanner->table, text)))
        scanner->number_end = at + text.length, text.length = length;
    else if (kind == PLAIN_WORD)
        kind = kind_of(scanner->table, text);
    unsigned cues = kind == PLAIN_WORD || kind == FOREIGN ? cues_of(scanner->table, text) : 0;
    const uint8_t *after = at + text.length;
    *token = (LogToken){kind, cues, text, {scanner->at, (size_t)(at - scanner->at)}, {after, MIN((size_t)(end - after), 2)}};
    scanner->at = after;
    return true;
}

/* Takes it off. A word has one for each capital that starts small letters, and for each part. */
static Utf8 last_hump(Utf8 *word) {
    while (word->length && !is_of(from_end(*word, 1), ALNUM)) word->length--;
    Utf8 whole = *word;
    uint8_t last = from_end(whole, 1);
    unsigned class = is_of(last, LOWER) ? LOWER : is_of(last, UPPER) ? UPPER : DIGIT;
    while (is_of(from_end(*word, 1), class)) word->length--;
    word->length -= class == LOWER && is_of(from_end(*word, 1), UPPER);
    return rest_of(whole, word->length);
}

unsigned log_key(const CueEntry *table, const LogToken *first, const LogToken *token) {
    unsigned found = 0;
    for (const LogToken *after = token; after > first && token - after < REACH; after--) {
        const LogToken *before = after - 1;
        for (size_t i = 0; i < after->gap.length; i++)
            if (is_among(after->gap.bytes[i], ",;\n")) return found;
        if (before->kind == OPERATOR) {
            found |= CUE_LEAD;
        } else if (before->kind == PLAIN_WORD) {
            Utf8 word = rest_of(before->text, before->text.length - MIN(before->text.length, LONGEST_KEY));
            for (Utf8 hump; (hump = last_hump(&word)).length;) {
                unsigned cues = cues_of(table, hump);
                found |= cues;
                if (!(cues & CUE_FILLER)) return found | (hump.length > 5 && equals(rest_of(hump, hump.length - 2), "ed") ? CUE_LEAD : 0);
            }
        } else if (before->kind != WHOLE || !equals(after->text, "to")) {
            break;
        }
    }
    return found;
}
