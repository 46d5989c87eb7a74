/* The items of a wording. Persisted; sketch/wording.py describes them. */
#ifndef WORDING_H
#define WORDING_H

#include "../common.h"

typedef uint32_t Item;

enum { MOST_ITEMS = 255, MOST_LINKS = 16, MOST_WORDS = 192, FEWEST_WORDS_FOR_SENTENCES = 64,
       MOST_FIGURES = MOST_ITEMS - 1 - MOST_LINKS - MOST_WORDS };
enum { PRINT_BITS = 24, ROLE_SHIFT = 28, FRAME_BITS = 10, TAIL_BITS = 8, FACT_BITS = 10 };

typedef enum { WORD, DIRECTION, CHARACTER, NUMBER, NEGATION, CORRECTION, SIGN, TAG, EMOJI, SMALL,
               FRAGMENT, URL, SENTENCE, HEADING, FIGURE, NOTICE } Role; /* URL is Python's Role.LINK */
enum { OPENS = 1 << 24, CAPITAL = 1 << 25, ACCENTED = 1 << 26, ASIDE = 1 << 27 };
enum { HAS_WORDS = 1, IS_SHORT = 2, IS_CUT_OFF = 4, IS_ATTRIBUTED = 8, IS_TONAL = 16, IS_TITLED = 32 };

enum { LONGEST = 15 };
static const uint16_t LETTER_VALUES[32] = {
    613, 100, 167, 211, 283, 101, 353, 431, 499, 103, 557, 659, 719, 787, 853, 107,
    911, 967, 41, 213, 139, 112, 251, 317, 389, 463, 216, 523, 587, 691, 751, 823};

#define ROLES(a, b, c) (1u << (a) | 1u << (b) | 1u << (c))
static inline bool is_among(unsigned role, unsigned roles) { return roles >> role & 1; }

static inline Role role_of(Item item) { return item >> ROLE_SHIFT; }
static inline uint32_t print_of(Item item) { return item & ((1u << PRINT_BITS) - 1); }
static inline uint32_t initial_of(Item item) { return item >> 19 & 31; }
static inline uint32_t length_of(Item item) { return item >> 15 & 15; }

static inline uint32_t make_print(uint32_t initial, size_t length, uint32_t total, uint64_t hash) {
    return initial % 32 << 19 | (uint32_t)MIN(length, LONGEST) << 15 | total % 1024 << 5 | (uint32_t)(hash >> 59);
}

#endif
