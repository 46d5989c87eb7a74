/* Reads a recipe's Unicode table. sketch/unicode.py describes it. */
#ifndef UNICODE_H
#define UNICODE_H

#include "../common.h"

typedef uint32_t Cell;

enum { END, LETTER, DIGIT, MARK, IDEOGRAPH, SYLLABLE, SYMBOL, FLAG_HALF, PUNCTUATION, SPACE,
       MODIFIER, JOINER, DROPPED, EXPANDED };
enum { CODE_MASK = 0x1FFFFF, UPPER = 1 << 21, FLAGGED = 1 << 22, LOOK_ALIKE = 1 << 23 };
enum { TWIN_SHIFT = 16, KIND_SHIFT = 24 };
enum { CODE_POINTS = 0x110000, BLOCK = 256, LONGEST_EXPANSION = 4, ASCII = 128 };

static inline uint32_t code(Cell cell) { return cell & CODE_MASK; }
static inline uint32_t kind(Cell cell) { return cell >> KIND_SHIFT; }

typedef struct {
    const uint32_t *words;
    size_t length; /* takes in the index and the first block */
} UnicodeTable;

/* Python encoded the text, so this only has to stay in bounds. Surrogates pass. */
static inline uint32_t next_point(Utf8 text, size_t *at) {
    uint32_t lead = text.bytes[(*at)++];
    if (lead < 0xC0) return lead;
    size_t more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    uint32_t point = lead & 0x3Fu >> more;
    for (; more && *at < text.length; more--) point = point << 6 | (text.bytes[(*at)++] & 0x3Fu);
    return point;
}

/* Returns its length. */
static inline size_t write_point(uint32_t point, uint8_t *out) {
    size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out[0] = (uint8_t)(more ? 0xFF80u >> more | point >> 6 * more : point);
    for (size_t i = 1; i <= more; i++) out[i] = (uint8_t)(0x80 | (point >> 6 * (more - i) & 0x3F));
    return more + 1;
}

static inline uint32_t entry_of(UnicodeTable table, uint32_t point) {
    size_t position = point < CODE_POINTS ? (size_t)table.words[point / BLOCK] + point % BLOCK : SIZE_MAX;
    return position < table.length ? table.words[position] : DROPPED << KIND_SHIFT;
}

/* Unicode's arithmetic for Hangul: a syllable is a lead, a vowel and perhaps a tail. */
enum { LEAD = 0x1100, LEADS = 19, VOWEL = 0x1161, VOWELS = 21, TAIL = 0x11A7, TAILS = 28,
       HANGUL = 0xAC00 };

static inline bool compose_hangul(Cell *last, uint32_t next) {
    uint32_t lead = code(*last) - LEAD, syllable = code(*last) - HANGUL;
    if (lead < LEADS && next - VOWEL < VOWELS) {
        *last = LETTER << KIND_SHIFT | (HANGUL + (lead * VOWELS + next - VOWEL) * TAILS);
        return true;
    }
    if (syllable < LEADS * VOWELS * TAILS && syllable % TAILS == 0 && next - TAIL - 1 < TAILS - 1) {
        *last += next - TAIL;
        return true;
    }
    return false;
}

#endif
