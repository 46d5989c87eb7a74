#include "alignment.h"

#include "spelling.h"

enum { LONGEST_COMPOUND = 3 };
#define NOWHERE UINT32_MAX

/* `count` words, after `skipped` others from one end. */
static Stretch from_end(Stretch s, bool is_left, size_t skipped, size_t count) {
    size_t start = is_left ? s.start + skipped : s.end - skipped - count;
    return (Stretch){s.text, start, start + count};
}

static size_t fillers(Stretch s, bool is_left) {
    size_t count = 0;
    while (count < count_of(s) && says_nothing(from_end(s, is_left, count, 1))) count++;
    return count;
}

static bool take(Difference *d, bool is_left, size_t old, size_t new) {
    if (is_left) d->old.start += old, d->new.start += new;
    else d->old.end -= old, d->new.end -= new;
    return true;
}

/* Takes the word that both have at one end, after so many others of each. */
static bool takes_same(Difference *d, bool is_left, size_t a, size_t b) {
    if (a == count_of(d->old) || b == count_of(d->new)) return false;
    size_t old = from_end(d->old, is_left, a, 1).start, new = from_end(d->new, is_left, b, 1).start;
    if (are_same(d->old.text, old, d->new.text, new)) return take(d, is_left, a + 1, b + 1);
    for (size_t count = 2; count <= LONGEST_COMPOUND; count++) {
        if (a + count <= count_of(d->old) && is_joined(d->new.text, new, from_end(d->old, is_left, a, count)))
            return take(d, is_left, a + count, b + 1);
        if (b + count <= count_of(d->new) && is_joined(d->old.text, old, from_end(d->new, is_left, b, count)))
            return take(d, is_left, a + 1, b + count);
    }
    return false;
}

void narrow(Difference *d, bool is_left) {
    while (count_of(d->old) && count_of(d->new)) {
        if (takes_same(d, is_left, 0, 0)) continue;
        size_t a = fillers(d->old, is_left), b = fillers(d->new, is_left);
        if (!(a + b) || !takes_same(d, is_left, a, b)) return;
    }
}

/* The places of one run of the original rise, from `first` through a list of next places. */
typedef struct {
    uint64_t run;
    uint32_t first, is_taken;
} Slot;

static uint64_t run_at(const Alignment *alignment, const Reading *text, size_t at) {
    return text->words[at + alignment->run].rolled - text->words[at].rolled * alignment->power;
}

static Slot *slot_of(const Alignment *alignment, uint64_t run) {
    Slot *slots = alignment->room->data;
    size_t at = (size_t)(run * GOLDEN >> 32) & alignment->mask;
    while (slots[at].is_taken && slots[at].run != run) at = (at + 1) & alignment->mask;
    return slots + at;
}

static uint32_t *next_place(const Alignment *alignment, size_t at) {
    return (uint32_t *)((Slot *)alignment->room->data + alignment->mask + 1) + (at - alignment->whole.old.start);
}

static bool list_runs(Alignment *alignment) {
    Stretch old = alignment->whole.old;
    size_t slots = 2;
    while (slots < 2 * count_of(old)) slots *= 2;
    if (!reserve(alignment->room, slots * sizeof(Slot) + count_of(old) * sizeof(uint32_t))) return false;
    memset(alignment->room->data, 0, slots * sizeof(Slot));
    alignment->mask = slots - 1;
    for (size_t at = old.end - alignment->run + 1; at-- > alignment->a;) {
        uint64_t run = run_at(alignment, old.text, at);
        Slot *slot = slot_of(alignment, run);
        *next_place(alignment, at) = slot->is_taken ? slot->first : NOWHERE;
        *slot = (Slot){run, (uint32_t)at, true};
    }
    return true;
}

/* Moves the ends of `d` to the nearest place where the texts meet again. */
static void end_at_meeting(Alignment *alignment, Difference *d) {
    const Reading *old = d->old.text, *new = d->new.text;
    size_t a = d->old.start, b = d->new.start, run = alignment->run, new_end = d->new.end;
    bool has_runs = count_of(d->old) >= run && count_of(d->new) >= run;
    bool is_post = run <= POST_RUN && count_of(d->old) && count_of(d->new);
    if (((is_post && !a && !b) || (has_runs && run_at(alignment, old, a) == run_at(alignment, new, b))) &&
        are_equal(old, a, new, b)) {
        d->old.end = a, d->new.end = b;
        return;
    }
    if (is_post && d->old.end == old->count && new_end == new->count && are_equal(old, old->count - 1, new, new_end - 1))
        d->old.end--, d->new.end--;
    if (has_runs && !alignment->mask && !list_runs(alignment)) *alignment->status = NO_MEMORY;
    for (size_t at = b; has_runs && alignment->mask && at + run <= new_end && a + at < d->old.end + d->new.end; at++) {
        Slot *slot = slot_of(alignment, run_at(alignment, new, at));
        if (!slot->is_taken) continue;
        while (slot->first < a) slot->first = *next_place(alignment, slot->first);
        if (slot->first != NOWHERE && slot->first + at < d->old.end + d->new.end && are_equal(old, slot->first, new, at))
            d->old.end = slot->first, d->new.end = at;
    }
}

Alignment align(Difference whole, size_t run, Scratch *room, Status *status) {
    uint64_t power = 1;
    for (size_t i = 0; i < run; i++) power *= GOLDEN;
    return (Alignment){whole, run, whole.old.start, whole.new.start, 0, power, room, status, false};
}

bool next_difference(Alignment *alignment, Difference *found) {
    if (alignment->is_over) return false;
    Stretch old = alignment->whole.old, new = alignment->whole.new;
    *found = (Difference){since(old, alignment->a), since(new, alignment->b)};
    end_at_meeting(alignment, found);
    size_t a = found->old.end, b = found->new.end;
    alignment->is_over = a == old.end;
    if (alignment->a) narrow(found, true);
    if (a < old.text->count) narrow(found, false);
    while (a < old.end && b < new.end && are_equal(old.text, a, new.text, b)) a++, b++;
    alignment->a = a, alignment->b = b;
    return true;
}
