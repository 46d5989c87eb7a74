/* A message as the rule sees it. engine/reference/reading.py is the definition. */
#ifndef READING_H
#define READING_H

#include "../text/fold.h"
#include "../text/scan.h"
#include "glossary.h"

/* What stands before a word, besides the gaps of scan.h. */
enum { COMMA = 32, BRACKET = 64, PERIOD = 128 };
enum { ENDS_SENTENCE = STOP | LINE | QUOTE, SEPARATORS = ENDS_SENTENCE | PAUSE | DASH };
enum { ORNAMENTS = ROLES(SIGN, TAG, EMOJI), CASELESS = 0x590, MOST_LINKS_READ = 256, SHORTEST_PAGE = 40 };

typedef struct {
    uint64_t key, rolled; /* the second is a polynomial of the keys before it */
    uint32_t start, end, accents;
    uint16_t kind; /* once `has_kind`; few words need theirs */
    uint8_t role, before, weight;
    bool is_capital, is_mention, has_kind;
} Word;

typedef struct {
    uint64_t key, anchor;
    uint32_t start;
} Link;

/* Start it with its glossary alone. Its room serves one text after another. */
typedef struct {
    const Glossary *glossary;
    Word *words; /* and one more, whose `before` is what follows the last */
    size_t count, link_count, figure_count, sentence_count, accented, capitals, prose;
    Link links[MOST_LINKS_READ];
    uint64_t *figures;
    Item sentences[MOST_ITEMS];
    bool has_words, has_lines, is_short, is_cut, is_attributed;
    Text text;
    Folding folding;
    Scratch token_room, word_room, figure_room;
} Reading;

Status read_words(Reading *reading, const Shingling *how, Utf8 source);
Status read_wording(Reading *reading, const Item *items, size_t count);
void free_reading(Reading *reading);

void spell_word(const Reading *text, size_t at, Spelling *out);
unsigned find_kind(const Reading *text, size_t at);
bool is_all_upper(const Reading *text, size_t at);
bool says_something(const Reading *text, size_t at);

static inline unsigned kind_at(const Reading *text, size_t at) {
    return text->words[at].has_kind ? text->words[at].kind : find_kind(text, at);
}

#endif
