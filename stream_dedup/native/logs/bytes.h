/* Small questions about ASCII text. */
#ifndef LOG_BYTES_H
#define LOG_BYTES_H

#include "../common.h"

/* Classes of bytes. All that is not ASCII is HIGH alone. */
enum { DIGIT = 1, LOWER = 2, UPPER = 4, HEX = 8, UNDERSCORE = 16, DOT = 32, HYPHEN = 64, PLUS = 128, SLASH = 256,
       IN_PATH = 512, BLANK = 1024, HIGH = 2048, LETTER = LOWER | UPPER, ALNUM = LETTER | DIGIT, WORDLY = ALNUM | UNDERSCORE };

static inline bool is_of(uint8_t c, unsigned classes) {
    return (classes & DIGIT && c - 48u < 10) || (classes & LOWER && c - 97u < 26) || (classes & UPPER && c - 65u < 26) ||
           (classes & HEX && (c - 48u < 10 || (c | 32u) - 97u < 6)) || (classes & UNDERSCORE && c == '_') ||
           (classes & DOT && c == '.') || (classes & HYPHEN && c == '-') || (classes & PLUS && c == '+') ||
           (classes & SLASH && (c == '/' || c == '\\')) || (classes & BLANK && (c == ' ' || c - 9u < 5)) ||
           (classes & HIGH && c > 127) || (classes & IN_PATH && c && strchr("~%$*?&=@#", c));
}

/* How many bytes at its start are of these classes. */
static inline size_t run_of(Utf8 text, unsigned classes) {
    size_t count = 0;
    while (count < text.length && is_of(text.bytes[count], classes)) count++;
    return count;
}

static inline bool is_all(Utf8 text, unsigned classes) { return text.length && run_of(text, classes) == text.length; }

static inline bool has_any(Utf8 text, unsigned classes) {
    for (size_t i = 0; i < text.length; i++)
        if (is_of(text.bytes[i], classes)) return true;
    return false;
}

/* These four take any place, and give an empty text or 0 past either end. */
static inline Utf8 rest_of(Utf8 text, size_t from) {
    from = MIN(from, text.length);
    return (Utf8){text.bytes + from, text.length - from};
}
static inline Utf8 start_of(Utf8 text, size_t length) { return (Utf8){text.bytes, MIN(length, text.length)}; }
static inline uint8_t byte_at(Utf8 text, size_t at) { return at < text.length ? text.bytes[at] : 0; }
static inline uint8_t from_end(Utf8 text, size_t back) { return byte_at(text, text.length - back); }

static inline bool is_among(uint8_t c, const char *bytes) { return c && strchr(bytes, c); }

static inline bool equals(Utf8 text, const char *other) {
    return text.length == strlen(other) && !memcmp(text.bytes, other, text.length);
}

/* In any case. `word` has small letters alone. */
static inline bool spells(Utf8 text, const char *word) {
    size_t at = 0;
    while (word[at] && (byte_at(text, at) | 32) == word[at]) at++;
    return !word[at] && at == text.length;
}

#endif
