#include "spelling.h"

enum { SHORTEST_SLIP = 4, SHORTEST_IN_NAME = 7, MANY_ACCENTS = 2 };

bool have_equal_accents(const Reading *old, size_t a, const Reading *new, size_t b) {
    if (!MIN(old->accented, new->accented) && MAX(old->accented, new->accented) >= MANY_ACCENTS) return true;
    if (old->words[a].accents && new->words[b].accents) return false;
    Spelling word;
    spell_word(old, a, &word);
    return !is_common(old->glossary, hash_of_spelling(&word), 0);
}

static uint64_t usual(const Glossary *glossary, uint64_t hash) {
    const Entry *entry = entry_for(glossary, hash);
    return entry->key ? entry->usual : hash;
}

static bool has_digit(const Spelling *word) {
    for (size_t at = 0; at < word->length; at++)
        if (word->points[at] - '0' < 10) return true;
    return false;
}

/* Whether they are equal from these places on. */
static bool end_alike(const Spelling *a, size_t i, const Spelling *b, size_t j) {
    return !memcmp(a->points + i, b->points + j, (a->length - i) * sizeof(uint32_t));
}

static bool is_typo(const Glossary *glossary, const Word *a, const Spelling *first, const Word *b, const Spelling *second) {
    unsigned exact = ROLES(NUMBER, SIGN, EMOJI) | 1u << CHARACTER;
    if (is_among(a->role, exact) || is_among(b->role, exact) || a->is_mention || b->is_mention) return false;
    const Spelling *small = first->length <= second->length ? first : second, *large = small == first ? second : first;
    if (small->length < SHORTEST_SLIP || large->length > small->length + 1) return false;
    const uint32_t *x = small->points, *y = large->points;
    size_t at = 0;
    while (at < small->length && x[at] == y[at]) at++;
    if (!at || at == large->length || has_digit(small) || has_digit(large)) return false;
    bool is_slip, is_plain;
    if (small->length < large->length) {
        is_slip = end_alike(small, at, large, at + 1), is_plain = y[at] == y[at - 1];
    } else {
        is_plain = at + 1 < small->length && x[at] == y[at + 1] && x[at + 1] == y[at] && end_alike(small, at + 2, large, at + 2);
        is_slip = is_plain || end_alike(small, at + 1, large, at + 1);
    }
    bool is_long = is_plain && small->length >= SHORTEST_IN_NAME;
    if (!is_slip || (!is_plain && *x >= CASELESS) || (a->is_capital && b->is_capital && !is_long)) return false;
    if (at == large->length - 1) return is_long && (y[at] == 'l' || y[at] == 't');
    return is_known(glossary, hash_of_spelling(first), a->accents) != is_known(glossary, hash_of_spelling(second), b->accents);
}

bool are_same(const Reading *old, size_t a, const Reading *new, size_t b) {
    if (old->words[a].key == new->words[b].key) return are_equal(old, a, new, b);
    Spelling first, second;
    spell_word(old, a, &first), spell_word(new, b, &second);
    return first.length && second.length && !(first.length == second.length && starts(&first, &second)) &&
           (usual(old->glossary, hash_of_spelling(&first)) == usual(old->glossary, hash_of_spelling(&second)) ||
            is_typo(old->glossary, old->words + a, &first, new->words + b, &second));
}

static bool is_prefix(const Spelling *word) {
    return word->length == 1 ? word->points[0] == 'a' : word->length == 2 && word->points[0] == 'r' && word->points[1] == 'e';
}

bool is_joined(const Reading *text, size_t whole, Stretch parts) {
    Spelling word;
    Digest joined = {0};
    size_t numbers = 0;
    EACH_WORD(at, parts) {
        spell_word(parts.text, at, &word);
        if (!word.length || (at == parts.start && is_prefix(&word))) return false;
        joined = spell_from(joined, &word, 0), numbers += has_digit(&word);
    }
    spell_word(text, whole, &word);
    return word.length && numbers <= 1 &&
           usual(text->glossary, hash_of_spelling(&word)) == usual(text->glossary, digested(joined)) &&
           (kind_at(text, whole) & HEDGE) == (kinds_of(parts) & HEDGE);
}

bool starts(const Spelling *part, const Spelling *whole) {
    return part->length && part->length <= whole->length && end_alike(part, 0, whole, 0);
}
