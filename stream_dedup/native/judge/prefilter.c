#include "prefilter.h"

#include "story.h"

/* All that `place_in_story` may list, whichever of them later originals displace. */
static Status sift_stories(const uint64_t *keys, Sifting found) {
    struct { int64_t mark; uint32_t first; } seen[2 * TERM_KEYS * KEY_CAP];
    bool is_cleared = false;
    for (size_t place = 0; place < STORY_KEYS; place++) {
        uint32_t rows[KEY_CAP];
        for (size_t i = keys[place] ? find_rows(found.slots, key_of(keys[place]), rows) : 0; i--;) {
            uint32_t row = rows[i];
            if (row >= found.count) return MALFORMED;
            found.is_needed[row] |= place == FOLLOWERS_KEY || (place < PROBED_ALONE && found.is_newest[row]);
            if (place == FOLLOWERS_KEY) continue;
            if (!is_cleared) memset(seen, 0, sizeof seen), is_cleared = true;
            int64_t mark = found.numbers[row] + 1;
            size_t at = (size_t)((uint64_t)mark * GOLDEN >> 40) % COUNT(seen);
            while (seen[at].mark && seen[at].mark != mark) at = (at + 1) % COUNT(seen);
            if (seen[at].mark) found.is_needed[row] = found.is_needed[seen[at].first] = true;
            else seen[at].mark = mark, seen[at].first = row;
        }
    }
    return OK;
}

Status sift(const Rule *rule, const Messages *messages, Sifting found) {
    for (size_t row = 0; row < messages->ids.rows; row++) {
        Record message;
        if (!read_message(messages, row, &message)) return MALFORMED;
        const uint64_t *keys = messages->keys + row * messages->keys_each;
        Bitmap own = 0; /* few messages need theirs */
        for (size_t place = 0; place < own_keys(messages); place++) {
            uint32_t rows[KEY_CAP];
            for (size_t i = keys[place] ? find_rows(found.slots, key_of(keys[place]), rows) : 0; i--;) {
                if (rows[i] >= found.count) return MALFORMED;
                if (found.is_needed[rows[i]]) continue;
                own = own ? own : message_bitmap(rule, &message);
                found.is_needed[rows[i]] =
                    place < FIRST_BAND_KEY || may_match(rule, message.header, own, found.bitmaps[rows[i]]);
            }
        }
        if (messages->has_story_keys && sift_stories(keys + own_keys(messages), found) != OK) return MALFORMED;
    }
    return OK;
}
