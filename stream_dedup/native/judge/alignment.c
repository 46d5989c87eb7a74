#include "alignment.h"

enum { A_SLIP = 4, ONE_MORE = 5, ONE_ALIKE = 7, HEADLINE = 6 };

typedef struct {
    size_t start, end;
} Range;

static Items take(const Item **at, const Item *end, unsigned roles) {
    const Item *first = *at;
    while (*at < end && is_among(role_of(**at), roles)) ++*at;
    return (Items){first, (size_t)(*at - first)};
}

Wording read_wording(const Item *at, size_t count) {
    const Item *end = at + count;
    Wording wording = {.traits = count && role_of(*at) == HEADING ? *at++ : 0};
    wording.links = take(&at, end, 1u << URL);
    wording.figures = take(&at, end, 1u << FIGURE);
    wording.words = take(&at, end, (1u << URL) - 1);
    wording.sentences = take(&at, end, 1u << SENTENCE | 1u << NOTICE);
    return wording;
}

static inline bool is_equal(Item a, Item b) { return !print_of(a ^ b); }

static Block longest_block(const Item *a, Range old, const Item *b, Range new) {
    size_t longest = 0;
    Block best = {0};
    for (size_t i = old.start; i + longest < old.end; i++)
        for (size_t j = new.start; j + longest < new.end && i + longest < old.end; j++) {
            if (!is_equal(a[i], b[j]) || !is_equal(a[i + longest], b[j + longest])) continue;
            size_t length = 1;
            while (i + length < old.end && j + length < new.end && is_equal(a[i + length], b[j + length])) length++;
            if (length > longest) best = (Block){(uint8_t)i, (uint8_t)j, (uint8_t)(longest = length)};
        }
    return best;
}

static void find_blocks(Alignment *alignment, Range old, Range new) {
    Block block = longest_block(alignment->original->words.items, old, alignment->message->words.items, new);
    if (!block.length) return;
    find_blocks(alignment, (Range){old.start, block.old}, (Range){new.start, block.new});
    alignment->blocks[alignment->count++] = block;
    find_blocks(alignment, (Range){(size_t)block.old + block.length, old.end},
                (Range){(size_t)block.new + block.length, new.end});
}

static bool any_opens(const Item *words, size_t start, size_t end) {
    while (start < end && !(words[start] & OPENS)) start++;
    return start < end;
}

static bool are_apart(const Alignment *alignment, const Block *pair) {
    return any_opens(alignment->original->words.items, (size_t)pair[0].old + pair[0].length, pair[1].old + 1u) ||
           any_opens(alignment->message->words.items, (size_t)pair[0].new + pair[0].length, pair[1].new + 1u);
}

void align(Alignment *alignment, const Wording *message, const Wording *original) {
    alignment->message = message, alignment->original = original, alignment->count = 0;
    find_blocks(alignment, (Range){0, original->words.count}, (Range){0, message->words.count});
    const Block *blocks = alignment->blocks;
    size_t first = 0, end = alignment->count;
    while (end - first > 1 && blocks[first].length == 1 && are_apart(alignment, blocks + first)) first++;
    while (end - first > 1 && blocks[end - 1].length == 1 && are_apart(alignment, blocks + end - 2)) end--;
    alignment->first = alignment->place = first, alignment->count = end;
}

static bool is_letter_value(uint32_t value) {
    for (size_t i = 0; i < COUNT(LETTER_VALUES); i++)
        if (LETTER_VALUES[i] == value) return true;
    return false;
}

static bool is_same_word(Item a, Item b, bool is_tonal) {
    const unsigned spelled = ROLES(WORD, DIRECTION, CORRECTION) | 1u << TAG | 1u << SMALL;
    if (is_equal(a, b)) return true;
    if (is_tonal || !is_among(role_of(a), spelled) || !is_among(role_of(b), spelled) || initial_of(a) != initial_of(b))
        return false;
    uint32_t apart = (length_of(a) >= length_of(b) ? total_of(a) - total_of(b) : total_of(b) - total_of(a)) % 1024;
    uint32_t length = MAX(length_of(a), length_of(b)), shorter = MIN(length_of(a), length_of(b));
    if (length != shorter)
        return length - shorter == 1 && is_letter_value(apart) &&
               length >= (apart == LETTER_VALUES['s' % 32] ? A_SLIP : ONE_MORE);
    if (!apart) return length >= A_SLIP || (a ^ b) & ACCENTED;
    if ((role_of(a) == SMALL) != (role_of(b) == SMALL)) return length >= A_SLIP;
    return MIN(apart, 1024 - apart) <= ALIKE && length >= ONE_ALIKE && !(b & CAPITAL);
}

static uint32_t letters_of(const Item *words, Range range) {
    uint32_t length = 0, total = 0;
    for (size_t at = range.start; at < range.end; at++) length += length_of(words[at]), total += total_of(words[at]);
    return length << 15 | initial_of(words[range.start]) << 10 | total % 1024;
}

static bool is_respaced(const Item *a, Range old, const Item *b, Range new) {
    size_t old_count = old.end - old.start, new_count = new.end - new.start;
    return MIN(old_count, new_count) == 1 && old_count != new_count && letters_of(a, old) == letters_of(b, new);
}

static bool has_run(Items words, const Item *run, size_t length) {
    for (size_t at = 0; at + length <= words.count; at++)
        if (is_equal(words.items[at], run[0]) && is_equal(words.items[at + length - 1], run[length - 1])) return true;
    return false;
}

static bool is_name(const Wording *text, size_t at) {
    const Item *words = text->words.items;
    if ((words[at] & (CAPITAL | OPENS)) != CAPITAL || text->traits & IS_TITLED) return false;
    size_t start = at, end = at;
    while (start && words[start - 1] & CAPITAL) start--;
    while (end < text->words.count && words[end] & CAPITAL) end++;
    return end - start < HEADLINE;
}

static void describe(Side *side, const Wording *text, Range places, Items other, bool is_edge) {
    const Item *every = text->words.items;
    size_t last_opening = MIN(places.end, text->words.count - 1); /* or else the start */
    if (places.end < text->words.count)
        while (last_opening > places.start && !(every[last_opening] & OPENS)) last_opening--;
    bool joins_left = places.start > 0, ends_pair = false;
    side->count = 0;
    for (size_t at = places.start; at < places.end; at++) {
        Item item = every[at];
        joins_left &= !(item & OPENS);
        bool starts_pair = is_edge && at + 1 < places.end && has_run(other, every + at, 2);
        bool has_moved = starts_pair || ends_pair;
        ends_pair = starts_pair;
        if (has_moved) continue;
        bool joins_right = places.end < text->words.count && at >= last_opening;
        bool is_content = role_of(item) < SIGN || (text->traits & IS_SHORT && role_of(item) != TAG);
        side->words[side->count++] = (Word){
            item, role_of(item), (joins_left || joins_right) && !(item & ASIDE), is_content,
            is_content && !has_run(other, every + at, 1), is_content && is_name(text, at)};
    }
}

bool next_difference(Alignment *alignment, Difference *difference) {
    const Wording *message = alignment->message, *original = alignment->original;
    const Item *a = original->words.items, *b = message->words.items;
    bool is_tonal = message->traits & original->traits & IS_TONAL;
    while (alignment->place <= alignment->count) {
        size_t place = alignment->place++;
        bool is_first = place == alignment->first, is_last = place == alignment->count;
        Block before = is_first ? (Block){0} : alignment->blocks[place - 1];
        Range old = {(size_t)before.old + before.length, is_last ? original->words.count : alignment->blocks[place].old};
        Range new = {(size_t)before.new + before.length, is_last ? message->words.count : alignment->blocks[place].new};
        while (old.start < old.end && new.start < new.end && is_same_word(a[old.start], b[new.start], is_tonal))
            old.start++, new.start++;
        while (old.start < old.end && new.start < new.end && is_same_word(a[old.end - 1], b[new.end - 1], is_tonal))
            old.end--, new.end--;
        if ((old.start == old.end && new.start == new.end) || is_respaced(a, old, b, new)) continue;
        difference->is_last = is_last, difference->is_edge = is_first || is_last;
        describe(&difference->old, original, old, message->words, difference->is_edge);
        describe(&difference->new, message, new, original->words, difference->is_edge);
        return true;
    }
    return false;
}
