#include "decoration.h"

enum { LONGEST_PUBLISHER = 6 * ONE_WORD, LONGEST_NAMING = 4 * ONE_WORD,
       LONGEST_COMMENT = 4 * ONE_WORD, LONGEST_CASELESS = 2 * ONE_WORD, PARTICLE = 5 };

static size_t weight_said(Stretch s) {
    size_t total = 0;
    EACH_WORD(at, s) total += says_something(s.text, at) ? s.text->words[at].weight : 0;
    return total;
}

bool is_brief(Stretch s) { return weight_said(s) <= LONGEST_COMMENT; }

bool has_fact(Stretch s) {
    EACH_WORD(at, s) if (s.text->words[at].role == NUMBER) return true;
    return kinds_of(s) & (TURNS | PARTICIPLE);
}

static bool fits_name(const Reading *text, size_t at, bool may_be_particle) {
    const Word *word = text->words + at;
    if (word->is_capital || word->role == NUMBER || kind_at(text, at) & (PUBLISHER | REMARK)) return true;
    Spelling own;
    spell_word(text, at, &own);
    return own.length && (own.points[0] >= CASELESS || (may_be_particle && own.length <= PARTICLE) ||
                          !is_known(text->glossary, hash_of_spelling(&own), word->accents));
}

static bool is_name(Stretch said, bool is_in_title) {
    size_t count = 0;
    bool has_capital = false, are_known = true;
    EACH_WORD(at, said) {
        const Word *word = said.text->words + at;
        if (!says_something(said.text, at)) continue;
        Spelling own;
        spell_word(said.text, at, &own);
        count++, has_capital |= word->is_capital, are_known &= is_known(said.text->glossary, hash_of_spelling(&own), word->accents);
    }
    if (has_capital && is_in_title && count > 1 && are_known) return false;
    return weight_said(said) <= (has_capital ? LONGEST_NAMING : LONGEST_CASELESS);
}

static bool has_start(const Spelling *word, size_t length, const char *letters) {
    for (size_t at = 0; at < length; at++)
        if (!letters[at] || word->points[at] != (uint8_t)letters[at]) return false;
    return !letters[length];
}

static bool is_version(const Reading *text, size_t at) {
    if (text->words[at].role != NUMBER) return false;
    Spelling own;
    spell_word(text, at, &own);
    size_t last = own.length - 1;
    return own.length && own.points[last] - '0' < 10 && (!last || has_start(&own, last, "v") || has_start(&own, last, "update"));
}

static Part part_of(Stretch part, unsigned separator, bool is_alone) {
    const Reading *text = part.text;
    unsigned kinds = kinds_of(part);
    if (kinds & TURNS) return CONTENT;
    Stretch said = part; /* from the first word that says something to the last */
    while (count_of(said) && !says_something(text, said.start)) said.start++;
    while (count_of(said) && !says_something(text, said.end - 1)) said.end--;
    if (!count_of(said)) return AN_ORNAMENT;
    bool is_bracketed = opening(part) & closing(part) & BRACKET;
    if (separator == (BRACKET | PAUSE) && is_alone && !is_bracketed) separator = 0;
    if (is_version(text, said.end - 1)) {
        if (count_of(said) == 1 && is_bracketed) return A_NAME;
        said.end -= (kind_at(text, said.start) & LABEL) > 0;
        while (count_of(said) && !says_something(text, said.end - 1)) said.end--;
    }
    bool is_label = true;
    EACH_WORD(at, said) is_label &= !says_something(text, at) || kind_at(text, at) & (separator ? LABEL | REMARK | SOURCE : LABEL);
    if (is_label) return A_LABEL;

    bool is_source = kind_at(text, said.start) & SOURCE;
    if (weight_said(said) > LONGEST_PUBLISHER) return CONTENT;
    EACH_WORD(at, said) {
        bool is_within = kinds & PUBLISHER && at > said.start && at + 1 < said.end;
        if (!is_source && says_something(text, at) && !fits_name(text, at, is_within)) return CONTENT;
    }
    bool is_set_off = is_source ? separator & SEPARATORS || text->words[part.end - 1].is_mention : separator & (DASH | BRACKET | QUOTE);
    if (kinds & PUBLISHER && (is_set_off || is_source || separator & PAUSE)) return A_PUBLISHER;
    Spelling first;
    spell_word(text, said.start, &first);
    if (!is_set_off || !first.length || has_fact(part) || !(is_source || is_name(said, is_in_title(part)))) return CONTENT;
    spell_word(text, part.start, &first);
    return has_start(&first, first.length, "the") && text->words[part.start].is_capital && opening(part) & DASH ? A_PUBLISHER : A_NAME;
}

/* The worst of the parts so far: of those that may make a comment, and of the others. */
typedef struct {
    Part in_comment, others;
    size_t weight, names, names_in_comment;
    bool has_fact, has_publisher;
} Worst;

static void note(Worst *worst, Stretch whole, Stretch part, unsigned separator, bool may_comment) {
    Part sort = part_of(part, separator, count_of(part) == count_of(whole));
    if (!may_comment || sort <= A_COMMENT) {
        worst->others = MAX(worst->others, sort), worst->names += sort == A_NAME;
        worst->has_publisher |= sort == A_PUBLISHER;
        return;
    }
    worst->in_comment = MAX(worst->in_comment, sort), worst->names_in_comment += sort == A_NAME;
    worst->weight += weight_said(part), worst->has_fact |= has_fact(part);
}

static Part worst_of(Worst worst) {
    bool is_comment = worst.weight <= LONGEST_COMMENT && !worst.has_fact;
    if (worst.names + (is_comment ? 0 : worst.names_in_comment) > 1 && !worst.has_publisher) return CONTENT;
    return MAX(worst.others, is_comment ? MIN(worst.in_comment, A_COMMENT) : worst.in_comment);
}

Part part_at_start(Stretch s) {
    size_t quote = s.end;
    while (quote > s.start && !(s.text->words[quote].before & QUOTE)) quote--;
    Worst worst = {0};
    EACH_PART(part, s, SEPARATORS) if (worst.others < CONTENT) note(&worst, s, part, closing(part), part.start < quote);
    return worst_of(worst);
}

Part part_at_end(Stretch s) {
    Worst worst = {0};
    bool may_comment = false;
    EACH_PART(part, s, SEPARATORS | COMMA) {
        may_comment |= s.text->is_attributed && opening(part) & PAUSE && !(opening(part) & closing(part) & BRACKET);
        if (worst.others < CONTENT) note(&worst, s, part, opening(part), may_comment);
    }
    return worst_of(worst);
}

bool is_aside(Stretch s) {
    unsigned roles = 0;
    size_t count = 0;
    bool are_upper = true;
    EACH_WORD(at, s) {
        unsigned kind = kind_at(s.text, at);
        if (kind & TURNS) return false;
        if (!(kind & FILLER)) roles |= 1u << s.text->words[at].role, count++, are_upper &= is_all_upper(s.text, at);
    }
    if (!(roles & ~(1u << EMOJI))) return true;
    if (!(roles & ~(1u << EMOJI | 1u << TAG))) return (opening(s) | closing(s)) & SEPARATORS || count > 1;
    if (opening(s) & closing(s) & BRACKET && count_of(s) <= 2 && are_upper) return true;
    return opening(s) & SEPARATORS && closing(s) & SEPARATORS && part_at_start(s) <= A_PUBLISHER;
}
