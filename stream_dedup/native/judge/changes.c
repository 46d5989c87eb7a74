#define _GNU_SOURCE /* for memmem, whose time is linear */

#include "changes.h"

#include "pages.h"
#include "posts.h"

bool is_excerpt(const void *part, size_t part_size, const void *whole, size_t whole_size) {
    return !part_size || (part_size <= whole_size && memmem(whole, whole_size, part, part_size));
}

bool has_links(const Reading *original, const Reading *message, bool with_anchors) {
    for (const Link *link = message->links; link < message->links + message->link_count; link++) {
        bool is_there = false;
        for (const Link *other = original->links; other < original->links + original->link_count; other++)
            is_there |= other->key == link->key && (!with_anchors || other->anchor == link->anchor);
        if (!is_there) return false;
    }
    return true;
}

bool are_pages(const Pair *pair, unsigned checks) {
    size_t new = pair->new.count, old = pair->old.count;
    return MIN(new, old) >= SHORTEST_PAGE && (checks & CHECK_PAGES || MAX(new, old) > MOST_WORDS);
}

bool is_changed(Pair *pair, unsigned checks, bool needs_whole) {
    const Reading *new = &pair->new, *old = &pair->old;
    if (checks & CHECK_NUMBERS && !is_excerpt(new->figures, 8 * new->figure_count, old->figures, 8 * old->figure_count))
        return true;
    if (!(checks & CHECK_WORDS)) return needs_whole;
    if (!has_links(old, new, false) && !has_links(new, old, false)) return true;
    if (!new->has_words || !old->has_words) return needs_whole || changes_prints(new, old);
    if (are_pages(pair, checks)) return needs_whole || changes_page(pair);
    return changes_post(pair, needs_whole);
}
