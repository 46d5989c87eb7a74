#include "posts.h"

#include "decoration.h"
#include "spelling.h"

enum { PERSONAL = 8 * ONE_WORD, PHRASE = 3 * ONE_WORD, MOST_ORNAMENTS = 32, LONGEST_ENDING = 3, BEFORE_ECHO = 8 };

static Stretch ornaments_of(Stretch s) { return until(s, MIN(s.end, s.start + MOST_ORNAMENTS)); }

static bool has_other(Stretch s, Stretch other, unsigned roles) {
    EACH_WORD(at, ornaments_of(s)) {
        const Word *word = s.text->words + at, *others = other.text->words;
        bool is_new = is_among(word->role, roles);
        for (size_t i = other.start; is_new && i < ornaments_of(other).end; i++)
            is_new = others[i].key != word->key || !is_among(others[i].role, roles);
        if (is_new) return true;
    }
    return false;
}

static bool differ(Difference d, unsigned roles) { return has_other(d.new, d.old, roles) && has_other(d.old, d.new, roles); }

static bool swaps_ornaments(Difference d, bool is_attached) {
    if (differ(d, 1u << EMOJI | 1u << SIGN)) return true;
    bool is_personal = d.new.text->prose < PERSONAL && !d.new.text->is_cut, is_addressed = !d.new.start;
    EACH_WORD(at, d.new) is_addressed &= d.new.text->words[at].is_mention;
    return (is_personal || (is_attached && !is_addressed)) && differ(d, 1u << TAG);
}

static bool splits(Stretch dropped, size_t at) {
    const Reading *text = dropped.text;
    const Word *word = text->words + at;
    if (!count_of(dropped) || !at || at == text->count || word->before) return false;
    if (word[-1].role == NUMBER && word->role == NUMBER) return true;
    return word[-1].is_capital && word->is_capital && !is_in_title(dropped);
}

static bool takes_back(Stretch dropped) { return kinds_of(dropped) & (weight_of(dropped) <= PHRASE ? TURNS : DENIAL | HEDGE); }

static bool cuts_turn(Stretch sentence, Stretch clause, unsigned separator) {
    if (separator & QUOTE) return false;
    if (weight_of(clause) <= PHRASE && kinds_of(clause) & TURNS) return true;
    return kinds_of(sentence) & (separator & ENDS_SENTENCE ? DENIAL : DENIAL | HEDGE);
}

static bool changes_body(Difference d) {
    if (says_nothing(d.old) && says_nothing(d.new)) return false;
    if (d.new.text->is_short || swaps_ornaments(d, !((opening(d.new) | closing(d.new)) & SEPARATORS))) return true;
    if (is_aside(d.old) && is_aside(d.new)) return !(is_ornament(d.old) || is_ornament(d.new));
    if (opening(d.old) & ENDS_SENTENCE && closing(d.old) & ENDS_SENTENCE) return !is_aside(d.new) || takes_back(d.old);
    return count_of(d.new) || !d.new.text->is_attributed || takes_back(d.old) || splits(d.old, d.old.start) ||
           splits(d.old, d.old.end);
}

/* What lies beyond the body. */
typedef struct {
    Difference head, tail;
} Ends;

static bool has_name(const Ends *ends) { return part_at_start(ends->head.old) == A_NAME || part_at_end(ends->tail.old) == A_NAME; }

static bool adds(Difference edge, Part (*part_at)(Stretch), const Ends *ends, bool is_attached) {
    if (says_nothing(edge.new)) return false;
    Part new = part_at(edge.new);
    if ((new == A_LABEL || new == A_PUBLISHER) && count_of(edge.old) && is_brief(edge.old) &&
        part_at(edge.old) >= (new == A_LABEL ? A_NAME : CONTENT))
        return true;
    return new == CONTENT || ((new == A_NAME || is_attached) && part_at(edge.old) == CONTENT) ||
           (new == A_NAME && has_name(ends)) || (edge.new.text->is_short && !is_ornament(edge.new)) ||
           swaps_ornaments(edge, is_attached);
}

static bool is_small(const Reading *text, size_t at) {
    Spelling word;
    spell_word(text, at, &word);
    return !text->words[at].is_capital && (!word.length || word.points[0] < CASELESS);
}

static bool changes_start(const Ends *ends) {
    Stretch old = ends->head.old, new = ends->head.new, clause = last_of(old, SEPARATORS | COMMA);
    if (adds(ends->head, part_at_start, ends, !((closing(old) | closing(new)) & SEPARATORS))) return true;
    if (cuts_turn(last_of(old, ENDS_SENTENCE), clause, closing(old))) return true;
    bool is_qualifier = !closing(old) && !new.text->is_attributed && !(weight_of(clause) > PHRASE && is_small(new.text, new.end));
    return (is_qualifier || splits(old, old.end)) && part_at_start(clause) == CONTENT;
}

static bool breaks_off(Stretch cut, Stretch other) {
    const Word *part = cut.text->words + cut.start, *whole = other.text->words + other.start;
    const Glossary *glossary = cut.text->glossary;
    Spelling begun, full;
    spell_word(cut.text, cut.start, &begun), spell_word(other.text, other.start, &full);
    if (part->role == FRAGMENT && !begun.length) return initial_of((Item)part->key) == initial_of((Item)whole->key);
    if (!starts(&begun, &full)) return false;
    if (part->role == FRAGMENT) return whole->role != NUMBER || cut.text->is_attributed || other.text->is_attributed;
    Stretch rest = since(cut, cut.start + 1);
    if (part->role == NUMBER || whole->role == NUMBER || (opening(rest) & (PERIOD | PAUSE)) == PERIOD ||
        part_at_end(rest) > A_PUBLISHER)
        return false;
    if (part->is_capital) return count_of(other) > 2 && !is_known(glossary, hash_of_spelling(&begun), part->accents);
    bool is_torn = full.length - begun.length > LONGEST_ENDING &&
                   !is_common(glossary, digested(spell_from((Digest){0}, &full, begun.length)), 0);
    return count_of(other) > 2 || is_torn || !is_common(glossary, hash_of_spelling(&begun), part->accents);
}

static Stretch without_echo(Stretch tail, size_t body_start) {
    const Word *words = tail.text->words;
    for (size_t start = tail.start; start < MIN(tail.start + BEFORE_ECHO, tail.end); start++) {
        size_t end = start;
        while (end < tail.end && words[end].key == words[body_start + end - start].key) end++;
        if (end - start >= 2 && part_at_end(since(tail, end)) == AN_ORNAMENT) return until(tail, start);
    }
    return tail;
}

static bool goes_on(Stretch rest) {
    return is_brief(rest) && !(rest.text->is_cut && rest.text->is_attributed ? kinds_of(rest) & DENIAL : has_fact(rest));
}

static bool changes_end(const Ends *ends) {
    Stretch old = ends->tail.old, new = ends->tail.new;
    bool is_attached = !((opening(old) | opening(new)) & SEPARATORS);
    if (count_of(old) && count_of(new) && (breaks_off(new, old) || breaks_off(old, new)))
        old.start++, new.start++, is_attached = false;
    else if (is_attached && !is_ornament(old))
        return true;
    new = without_echo(new, ends->head.new.end);
    if (old.text->is_cut && part_at_end(old) == AN_ORNAMENT && goes_on(new)) return false;
    if (adds((Difference){old, new}, part_at_end, ends, is_attached)) return true;
    if (!new.text->is_cut && old.start == ends->tail.old.start && splits(old, old.start) && part_at_end(old) == CONTENT) return true;
    return !(new.text->is_cut && new.text->is_attributed) &&
           cuts_turn(first_of(old, ENDS_SENTENCE), first_of(old, SEPARATORS), opening(old));
}

bool changes_post(Pair *pair, bool needs_whole) {
    Stretch old = all_of(&pair->old), new = all_of(&pair->new);
    Alignment alignment = align((Difference){old, new}, POST_RUN, pair->rooms, &pair->status);
    if (!reserve(pair->rooms + 1, (MIN(old.end, new.end) + 1) * sizeof(Difference))) pair->status = NO_MEMORY;
    if (pair->status != OK) return true;
    Difference *found = pair->rooms[1].data;
    size_t runs = 0, longest = 0;
    for (next_difference(&alignment, found); !alignment.is_over; runs++) {
        next_difference(&alignment, found + runs + 1);
        if (found[runs + 1].new.start - found[runs].new.end > found[longest + 1].new.start - found[longest].new.end)
            longest = runs;
    }
    if (!runs) return true;

    size_t first = longest, last = longest + 1;
    while (first && !changes_body(found[first])) first--;
    while (last < runs && !changes_body(found[last])) last++;
    Ends ends = {{until(old, found[first].old.end), until(new, found[first].new.end)},
                 {since(old, found[last].old.start), since(new, found[last].new.start)}};
    if (first) narrow(&ends.head, false);
    if (last < runs) narrow(&ends.tail, true);
    if (changes_start(&ends) || changes_end(&ends)) return true;
    if (differ((Difference){ends.head.old, ends.tail.new}, 1u << SIGN) || differ((Difference){ends.tail.old, ends.head.new}, 1u << SIGN))
        return true;
    for (size_t n = first + 1; needs_whole && n < last; n++)
        if (!is_aside(found[n].old)) return true;
    return needs_whole && (part_at_start(ends.head.old) == CONTENT || part_at_end(ends.tail.old) == CONTENT);
}
