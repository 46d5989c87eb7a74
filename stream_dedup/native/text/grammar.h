/* Where tokens start and end. sketch/reference/tokens.py states this as a regular expression. */
#ifndef GRAMMAR_H
#define GRAMMAR_H

#include "shapes.h"

/* The forms before MARKER_FORM are tokens. */
typedef enum { WORD_FORM, NUMBER_FORM, IDEOGRAPH_FORM, SYLLABLE_FORM, COMPARISON_FORM, TAG_FORM,
               EMOJI_FORM, LINK_FORM, MARKER_FORM, QUOTE_FORM, ELLIPSIS_FORM, OTHER_FORM } Form;

typedef struct {
    Form form;
    uint32_t length, skipped; /* such as the "th" of "4th" */
} Lexeme;

static inline bool is_digit(Shape shape) { return (unsigned)shape - '0' < 10; }
static inline bool is_space(Shape shape) { return shape == ' ' || shape == '\n'; }
static inline bool is_ascii_letter(Shape shape) { return (shape | 32u) - 'a' < 26; }
static inline bool is_ascii_alnum(Shape shape) { return is_ascii_letter(shape) || is_digit(shape); }
/* Or a mark, in any script. */
static inline bool is_letter_or_digit(Shape shape) {
    return is_ascii_alnum(shape) || (unsigned)shape - (WIDE | LETTER) <= SYLLABLE - LETTER;
}

/* The length of `word` if the shapes start with it in either case, else 0. */
static inline size_t opens_with(const Shape *shapes, const char *word) {
    size_t i = 0;
    for (; word[i]; i++)
        if (lowered(shapes[i]) != word[i]) return 0;
    return i;
}

static inline size_t scheme_at(const Shape *shapes) {
    return (*shapes | 32) == 'h' ? opens_with(shapes, "http://") + opens_with(shapes, "https://") : 0;
}

/* The length of "RT" without a name, or of Weibo's words for it, at the start of a text. */
size_t opening_of(Text text);

Lexeme lexeme_at(Text text, size_t at);

#endif
