#include "differences.h"

#include "changes.h"
#include "pages.h"

typedef struct {
    Pair *pair;
    Scratch *room;
    size_t count;
} List;

static void add(List *list, Extent old, Extent new) {
    if (!reserve(list->room, 2 * sizeof(Extent) * (list->count + 1))) {
        list->pair->status = NO_MEMORY;
        return;
    }
    Extent *both = (Extent *)list->room->data + 2 * list->count++;
    both[0] = old, both[1] = new;
}

static Extent extent_of(Stretch s) {
    const Word *words = s.text->words;
    return count_of(s) ? (Extent){words[s.start].start + 1, words[s.end - 1].start, words[s.end - 1].end} : (Extent){0};
}

static void add_words(List *list, Difference whole, size_t run) {
    Difference each;
    for (Alignment alignment = align(whole, run, list->pair->rooms + 1, &list->pair->status); next_difference(&alignment, &each);)
        if (count_of(each.old) || count_of(each.new)) add(list, extent_of(each.old), extent_of(each.new));
}

/* The next of its links that the other text lacks. */
static const Link *lacking(const Reading *text, const Link *from, const Reading *other) {
    for (; from < text->links + text->link_count; from++) {
        bool is_there = false;
        for (size_t at = 0; at < other->link_count; at++) is_there |= other->links[at].key == from->key;
        if (!is_there) return from;
    }
    return NULL;
}

static Extent place_of(const Link *link) { return (Extent){link->start + 1, link->start, link->start}; }

size_t list_differences(Pair *pair, unsigned checks, Scratch *out) {
    List list = {pair, out, 0};
    const Reading *old = &pair->old, *new = &pair->new;
    Difference rough = {all_of(old), all_of(new)};
    if (!are_pages(pair, checks)) add_words(&list, rough, POST_RUN);
    else
        for (Alignment outer = align(rough, LONG_RUN, pair->rooms, &pair->status); next_difference(&outer, &rough);)
            add_words(&list, rough, RUN);
    const Link *gone = lacking(old, old->links, new), *fresh = lacking(new, new->links, old);
    for (; gone && fresh; gone = lacking(old, gone + 1, new), fresh = lacking(new, fresh + 1, old))
        add(&list, place_of(gone), place_of(fresh));
    return list.count;
}
