#include "changes.h"

#include "alignment.h"

enum { STORY = 40, PASSAGE = 4, EDGE = 2, PHRASE = 3, ROOMY = 10, PARTICLE = 3, COMMENT = 8, LABEL = 2 };

#define EACH(word, side) for (const Word *word = (side)->words; word < (side)->words + (side)->count; word++)

/* What the rules ask of one side of a difference. */
typedef struct {
    unsigned roles, attached_roles;
    size_t content, fresh;
    bool attaches_substance, says_something, has_new_name;
} Tally;

static Tally tally_of(const Side *side) {
    Tally tally = {0};
    EACH(word, side) {
        tally.roles |= 1u << word->role;
        tally.attached_roles |= (unsigned)word->is_attached << word->role;
        tally.content += word->is_content, tally.fresh += word->is_new;
        tally.attaches_substance |= word->is_attached && (word->is_content || word->role != SMALL);
        tally.says_something |= (word->is_new || is_among(word->role, ROLES(SIGN, TAG, EMOJI))) && !(word->item & ASIDE);
        tally.has_new_name |= word->is_name && word->is_new;
    }
    return tally;
}

static bool is_replaced(Tally old, Tally new) {
    return (old.attached_roles && new.attached_roles && (old.attaches_substance || new.attaches_substance)) ||
           (old.says_something && new.says_something);
}

static bool is_swapped(const Difference *difference, Tally old, Tally new) {
    unsigned roles = old.roles & new.roles;
    return is_among(NUMBER, roles) || is_among(SIGN, roles) ||
           (is_among(DIRECTION, roles) && MAX(difference->old.count, difference->new.count) <= PHRASE) ||
           (old.has_new_name && new.has_new_name) || MIN(old.fresh, new.fresh) >= PASSAGE;
}

static bool begins(Item part, Item whole) {
    return role_of(part) == FRAGMENT && initial_of(part) == initial_of(whole) &&
           (length_of(part) < length_of(whole) || length_of(whole) == LONGEST);
}

static bool ends_otherwise(const Difference *difference, Tally old, Tally new) {
    const Word *a = difference->old.words, *b = difference->new.words;
    if (!(difference->old.count && difference->new.count && a->is_attached && b->is_attached)) return false;
    if (a->role != FRAGMENT && b->role != FRAGMENT) return is_replaced(old, new);
    return !begins(a->item, b->item) && !begins(b->item, a->item);
}

static bool turns(Tally side) {
    return is_among(NEGATION, side.attached_roles) ||
           is_among(CORRECTION, side.content <= PHRASE ? side.roles : side.attached_roles);
}

static bool adds(const Difference *difference, const Wording *message) {
    size_t content = 0, attached = 0, halves = 0;
    bool attaches_more_than_words = false, has_fact = false, has_particle = false;
    EACH(word, &difference->new) {
        if (!word->is_content) continue;
        content++, attached += word->is_attached;
        attaches_more_than_words |= word->is_attached && word->role != WORD;
        has_particle |= word->is_attached && length_of(word->item) <= PARTICLE;
        has_fact |= (word->is_attached && word->is_name) ||
                    (word->is_new && is_among(word->role, ROLES(NUMBER, NEGATION, CORRECTION)));
        if (word->is_new) halves += word->role == CHARACTER || (word->role == WORD && word->item & CAPITAL) ? 1 : 2;
    }
    if (message->traits & IS_SHORT) return content;
    if (attaches_more_than_words) return true;
    if (difference->is_last && message->traits & IS_CUT_OFF) return false;
    bool is_quoted = message->traits & IS_ATTRIBUTED;
    size_t most_attached = difference->is_edge ? 1u + is_quoted : message->words.count >= ROOMY && !has_particle;
    return has_fact || attached > most_attached || halves > (is_quoted ? COMMENT : LABEL);
}

static bool changes_words(const Wording *message, const Wording *original, unsigned checks) {
    bool is_story = checks & CHECK_REWORDING && MIN(message->words.count, original->words.count) >= STORY;
    size_t added = 0;
    Alignment alignment;
    Difference difference;
    align(&alignment, message, original);
    while (next_difference(&alignment, &difference)) {
        Tally old = tally_of(&difference.old), new = tally_of(&difference.new);
        if (difference.is_last && (message->traits | original->traits) & IS_CUT_OFF) {
            if (ends_otherwise(&difference, old, new) || is_among(CORRECTION, new.roles)) return true;
            if (original->traits & IS_CUT_OFF || !new.content) continue;
        }
        if (is_story ? is_swapped(&difference, old, new) : is_replaced(old, new)) return true;
        if (turns(old) || turns(new) || (!is_story && adds(&difference, message))) return true;
        added += new.fresh;
    }
    return is_story && 4 * added > original->words.count;
}

static bool has(Items items, Item wanted) {
    bool is_there = false;
    for (size_t i = 0; i < items.count; i++) is_there |= items.items[i] == wanted;
    return is_there;
}

/* Writes those of `items` that `others` lacks. */
static Items lacking(Items items, Items others, Item *out) {
    size_t count = 0;
    for (size_t i = 0; i < items.count; i++)
        if (!has(others, items.items[i])) out[count++] = items.items[i];
    return (Items){out, count};
}

static uint32_t frame_of(Item sentence) { return sentence >> FACT_BITS & ((1u << (FRAME_BITS + TAIL_BITS)) - 1); }
static uint32_t tail_of(Item sentence) { return sentence >> FACT_BITS & ((1u << TAIL_BITS) - 1); }

static bool adds_notice(Items message, Items original, Items gone) {
    for (size_t at = 0; at < message.count; at++) {
        Item item = message.items[at];
        bool is_new = role_of(item) == NOTICE && (at < EDGE || at + EDGE >= message.count) && !has(original, item);
        for (size_t i = 0; is_new && i < gone.count; i++)
            is_new = role_of(gone.items[i]) != NOTICE || tail_of(gone.items[i]) != tail_of(item);
        if (is_new) return true;
    }
    return false;
}

static const double EXCERPT = 0.5, EXTENDED = 1.5;

static bool is_opening(Items part, Items whole) { return !memcmp(part.items, whole.items, part.count * sizeof(Item)); }

static bool changes_sentences(Items message, Items original, double growth) {
    Item room[2][MOST_ITEMS];
    Items gone = lacking(original, message, room[0]), fresh = lacking(message, original, room[1]);
    for (size_t i = 0; i < fresh.count; i++)
        for (size_t j = 0; j < gone.count; j++)
            if (frame_of(fresh.items[i]) == frame_of(gone.items[j])) return true;
    if (adds_notice(message, original, gone)) return true;
    if (growth < EXCERPT && fresh.count == message.count) return false;
    if (!is_opening(gone, original) || !is_opening(fresh, message)) return false;
    while (gone.count && fresh.count && tail_of(gone.items[gone.count - 1]) == tail_of(fresh.items[fresh.count - 1]))
        gone.count--, fresh.count--;
    return gone.count && fresh.count;
}

bool is_excerpt(const uint32_t *part, size_t part_count, const uint32_t *whole, size_t whole_count) {
    for (size_t first = 0; first + part_count <= whole_count; first++)
        if (!part_count || !memcmp(part, whole + first, 4 * part_count)) return true;
    return false;
}

static Wording wording_of(Words words) { return read_wording(words.items, words.count); }

static bool has_other_links(const Wording *text, const Wording *other) {
    Item room[MOST_ITEMS];
    return lacking(text->links, other->links, room).count;
}

bool is_changed(Words message, Words original, double growth, unsigned checks) {
    Wording new = wording_of(message), old = wording_of(original);
    if (checks & CHECK_NUMBERS && !is_excerpt(new.figures.items, new.figures.count, old.figures.items, old.figures.count))
        return true;
    if (!(checks & CHECK_WORDS)) return false;
    if (has_other_links(&new, &old) && has_other_links(&old, &new)) return true;
    if (new.traits & old.traits & HAS_WORDS) return changes_words(&new, &old, checks);
    if (old.traits & HAS_WORDS && growth > EXTENDED) return true;
    return changes_sentences(new.sentences, old.sentences, growth);
}

bool repeats_links(Words message, Words original) {
    Wording new = wording_of(message), old = wording_of(original);
    return new.links.count && !has_other_links(&new, &old);
}
