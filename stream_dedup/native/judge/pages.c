#include "pages.h"

#include "decoration.h"
#include "spelling.h"

enum { NEARBY = 256, FEW_SENTENCES = 2, FEW_WORDS = 3 };
enum { PHRASE = 3 * ONE_WORD, BUTTON = 4 * ONE_WORD, LEAD_IN = 8 * ONE_WORD, CREDIT = 10 * ONE_WORD, LONGEST_APPEAL = 20 * ONE_WORD };

static bool is_boilerplate(Stretch line) {
    Stretch credit = last_of(line, PERIOD | BRACKET);
    bool is_apart = opening(credit) & BRACKET || !(closing(line) & PERIOD);
    if (is_apart && weight_of(credit) <= CREDIT && kinds_of(credit) & HINT) return true;
    unsigned kinds = kinds_of(line);
    if (kinds & REPORT) return false;
    if (kinds & BOILERPLATE || (kinds & HINT && weight_of(line) <= (kinds & READER ? LONGEST_APPEAL : BUTTON))) return true;
    EACH_WORD(at, line) {
        const Word *word = line.text->words + at;
        unsigned kind = kind_at(line.text, at);
        bool is_quoted = (word->before & (PAUSE | BRACKET)) == PAUSE;
        if ((kind & HINT && word[1].before & DASH) || (kind & APPEAL && word->before & ENDS_SENTENCE && !is_quoted)) return true;
    }
    return false;
}

static bool has_hint(Stretch line) { return kinds_of(line) & HINT || is_boilerplate(line); }

static bool is_prose(Stretch line) {
    size_t capitals = 0;
    EACH_WORD(at, line) capitals += line.text->words[at].is_capital && !is_all_upper(line.text, at);
    bool has_stop = closing(line) & PERIOD || !(!line.start || line.text->has_lines);
    return has_stop && line.text->words[line.end - 1].weight && weight_of(line) > ONE_WORD && 4 * capitals <= 3 * count_of(line);
}

static bool is_notice(Stretch line) {
    Stretch label = first_of(line, SEPARATORS);
    if (weight_of(label) > PHRASE || !(closing(label) & (DASH | PERIOD))) return false;
    size_t plain = 0;
    EACH_WORD(at, line) plain += line.text->words[at].role == WORD && !line.text->words[at].is_capital;
    return kinds_of(label) & (DENIAL | STATUS) || (kinds_of(label) & LABEL && (plain >= FEW_WORDS || is_prose(line)));
}

static bool is_story(Stretch block, const Reading *original, bool is_first) {
    if (is_notice(first_of(block, LINE)) || is_notice(last_of(block, LINE))) return true;
    Stretch sequel = first_of(block, block.text->has_lines ? LINE : PERIOD);
    if (!is_first && is_prose(sequel) && !has_hint(sequel)) return true;
    size_t prose = 0;
    EACH_PART(line, block, LINE) prose += is_prose(line) ? weight_of(line) : 0;
    if (prose > original->prose) {
        size_t plain = 0;
        EACH_PART(line, block, LINE) plain += is_prose(line) && !has_hint(line) ? weight_of(line) : 0;
        if (plain > original->prose) return true;
    }
    if (2 * prose <= weight_of(block)) return false;
    EACH_PART(line, block, LINE) if (is_boilerplate(line)) return false;
    return true;
}

static bool is_line(Stretch s) { return count_of(s) && first_of(s, LINE).end == s.end; }
static bool is_plain(Stretch line) { return !has_hint(line) && part_at_start(line) > A_COMMENT; }

static bool replaces_line(Difference d) {
    if (!is_line(d.old) || !is_line(d.new)) return false;
    size_t old = count_of(d.old), new = count_of(d.new);
    if (old > 1 && d.old.text->words[d.old.start].key == d.new.text->words[d.new.start].key && !(kind_at(d.old.text, d.old.start) & FILLER))
        return true;
    return MAX(old, new) <= 2 * MIN(old, new) && is_plain(d.old) && is_plain(d.new);
}

static bool is_label(Difference d, bool is_first, bool is_last) {
    if (is_first) return MAX(part_at_start(d.old), part_at_start(d.new)) < (count_of(d.old) ? A_NAME : CONTENT);
    return is_last && part_at_end(d.new) < A_NAME && opening(d.new) & SEPARATORS;
}

static bool runs_in(Stretch s) {
    bool joins_last = s.start && !(opening(s) & ENDS_SENTENCE);
    bool joins_next = s.end < s.text->count && !(closing(s) & (ENDS_SENTENCE | DASH));
    if (!joins_last && !joins_next) return false;
    const Word *words = s.text->words;
    size_t at = joins_last ? s.start : s.end;
    bool is_no_name = false;
    for (size_t other = at; other < MIN(at + NEARBY, s.text->count); other++)
        is_no_name |= words[other].key == words[at].key && !words[other].is_capital;
    bool is_long = !joins_last && weight_of(s) > LEAD_IN && !(closing(s) & COMMA);
    return !(words[at].is_capital && (is_no_name || is_long || is_boilerplate(s)));
}

static bool cuts_turn(Difference d, bool is_first) {
    if (is_first) {
        Stretch cut = last_of(d.old, ENDS_SENTENCE);
        return (!(closing(d.old) & ENDS_SENTENCE) || weight_of(cut) <= PHRASE) && kinds_of(cut) & DENIAL;
    }
    unsigned turns = (opening(d.new) & (PERIOD | PAUSE)) == PERIOD ? DENIAL | HEDGE : DENIAL;
    return !(opening(d.old) & ENDS_SENTENCE) && kinds_of(first_of(d.old, ENDS_SENTENCE)) & turns;
}

static bool breaks_off(Stretch new, Stretch old) {
    if (count_of(old) <= 2 || new.text->words[new.start].role == NUMBER) return false;
    Spelling part, whole;
    spell_word(new.text, new.start, &part), spell_word(old.text, old.start, &whole);
    return starts(&part, &whole);
}

static bool is_change(Difference d) {
    Stretch old = d.old, new = d.new;
    if (is_aside(new) && count_of(new) && is_aside(old)) return false;
    bool is_first = !new.start, is_last = new.end == new.text->count;
    bool opens = is_first || (opening(old) | opening(new)) & ENDS_SENTENCE;
    bool closes = is_last || (closing(old) | closing(new)) & ENDS_SENTENCE;
    if (is_last && count_of(new) == 1 && (new.text->is_cut || breaks_off(new, old))) return false;
    bool is_torn = count_of(old) && !is_first && !is_last && runs_in(old);
    if (!count_of(new)) /* `old` may be long, so it is read last */
        return (is_torn || !(opens && closes) || cuts_turn(d, is_first)) && !is_aside(old);
    if (is_torn || !(opens && closes) || runs_in(new)) return !is_label(d, is_first, is_last);
    return replaces_line(d) || is_story(new, old.text, is_first);
}

static Difference rewound(Difference d, size_t floor) {
    size_t most = MIN(MIN(d.old.start - floor, NEARBY), d.new.start);
    Stretch before = {d.old.text, d.old.start - most, d.old.start};
    size_t back = opening(d.old) & ENDS_SENTENCE ? 0 : count_of(last_of(before, ENDS_SENTENCE));
    for (size_t n = 1; n <= back; n++)
        if (d.old.text->words[d.old.end - n].key != d.new.text->words[d.new.end - n].key) return d;
    d.old.start -= back, d.old.end -= back, d.new.start -= back, d.new.end -= back;
    return d;
}

static bool are_trifles(Pair *pair, Difference d) {
    if (MAX(count_of(d.old), count_of(d.new)) > LONG_RUN) return false;
    for (Alignment finer = align(d, POST_RUN, pair->rooms + 2, &pair->status); next_difference(&finer, &d);)
        if (!is_aside(d.old) || !is_aside(d.new) || !(says_nothing(d.old) || says_nothing(d.new))) return false;
    return true;
}

bool changes_page(Pair *pair) {
    Difference rough = {all_of(&pair->old), all_of(&pair->new)}, each;
    size_t floor = 0;
    for (Alignment outer = align(rough, LONG_RUN, pair->rooms, &pair->status); next_difference(&outer, &rough);)
        for (Alignment inner = align(rough, RUN, pair->rooms + 1, &pair->status); next_difference(&inner, &each);) {
            if (!count_of(each.old) && !count_of(each.new)) continue;
            if (is_change(rewound(each, floor)) && !are_trifles(pair, each)) return true;
            floor = each.old.end;
        }
    return false;
}

/* How many sentences come before it, or after it. All of them if it is not there. */
static size_t beyond(const Reading *text, Item sentence, bool is_before) {
    size_t count = text->sentence_count, n = 0;
    while (n < count && text->sentences[is_before ? n : count - 1 - n] != sentence) n++;
    return n;
}

static bool changes_end(const Item *added, size_t count, size_t lost) {
    for (size_t i = 0; i < count; i++)
        if (role_of(added[i]) == NOTICE) return true;
    return count && !(count == 1 && lost > 1) && (lost || count <= FEW_SENTENCES);
}

bool changes_prints(const Reading *new, const Reading *old) {
    const Item *all = new->sentences;
    size_t first = 0, last = 0, shared = 0;
    for (size_t at = 0; at < new->sentence_count; at++)
        if (beyond(old, all[at], true) < old->sentence_count) first = shared++ ? first : at, last = at;
    return !shared || shared <= last - first || changes_end(all, first, beyond(old, all[first], true)) ||
           changes_end(all + last + 1, new->sentence_count - last - 1, beyond(old, all[last], false));
}
