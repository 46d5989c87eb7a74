#include "fold.h"

/* Unicode's arithmetic for Hangul: a syllable is a lead, a vowel and perhaps a tail. */
enum { LEAD = 0x1100, LEADS = 19, VOWEL = 0x1161, VOWELS = 21, TAIL = 0x11A7, TAILS = 28,
       HANGUL = 0xAC00 };

static bool compose_hangul(Cell *last, uint32_t next) {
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

static inline Cell *append(Cell *out, Cell cell) {
    if (code(cell) / BLOCK == LEAD / BLOCK && compose_hangul(out - 1, code(cell))) return out;
    *out = cell;
    return out + 1;
}

/* Python encoded the text, so this only has to stay in bounds. Surrogates pass. */
static inline uint32_t next_point(Utf8 text, size_t *at) {
    uint32_t lead = text.bytes[(*at)++];
    if (lead < 0xC0) return lead;
    size_t more = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    uint32_t point = lead & 0x3Fu >> more;
    for (; more && *at < text.length; more--) point = point << 6 | (text.bytes[(*at)++] & 0x3Fu);
    return point;
}

enum { RUN = 8 };

/* Whether the next RUN bytes are all from ' ' to '~', and so one cell each. */
static inline bool are_printable(const uint8_t *bytes) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, bytes, RUN);
    return !(((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones);
}

size_t fold(UnicodeTable table, Utf8 text, Cell *out) {
    const uint32_t *ascii = table.words + table.words[0];
    Cell *next = out;
    for (size_t at = 0; at < text.length;) {
        uint32_t point = text.bytes[at];
        if (point - ' ' < ASCII - ' ' - 1) {
            if (text.length - at >= RUN && are_printable(text.bytes + at)) {
                for (size_t i = 0; i < RUN; i++) next[i] = ascii[text.bytes[at + i]] ^ text.bytes[at + i];
                next += RUN, at += RUN;
                continue;
            }
            *next++ = ascii[point] ^ point;
            at++;
            continue;
        }
        point = next_point(text, &at);
        if (point >= CODE_POINTS) continue;
        size_t position = (size_t)table.words[point / BLOCK] + point % BLOCK;
        if (position >= table.length) continue;
        uint32_t entry = table.words[position];
        if (kind(entry) < MODIFIER) {
            next = append(next, entry ^ point);
        } else if (kind(entry) == EXPANDED && code(entry) + LONGEST_EXPANSION <= table.length) {
            const Cell *cells = table.words + code(entry);
            for (int c = 0; c < LONGEST_EXPANSION && cells[c]; c++) next = append(next, cells[c]);
        } else if (kind(entry) < DROPPED && (kind(next[-1]) == SYMBOL || kind(next[-1]) == MODIFIER)) {
            *next++ = entry ^ point; /* part of an emoji here, invisible anywhere else */
        }
    }
    return (size_t)(next - out);
}
