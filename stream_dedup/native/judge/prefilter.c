#include "prefilter.h"

Status sift(const Rule *rule, const Messages *messages, Slots slots, const Bitmap *bitmaps, size_t count,
            bool *is_needed) {
    for (size_t row = 0; row < messages->ids.rows; row++) {
        Record message;
        if (!read_message(messages, row, &message)) return MALFORMED;
        const uint64_t *keys = messages->keys + row * messages->keys_each;
        Bitmap own = 0; /* few messages need theirs */
        for (size_t place = 0; place < messages->keys_each; place++) {
            uint32_t found[KEY_CAP];
            for (size_t i = keys[place] ? find_rows(slots, key_of(keys[place]), found) : 0; i--;) {
                if (found[i] >= count) return MALFORMED;
                if (is_needed[found[i]]) continue;
                own = own ? own : message_bitmap(rule, &message);
                is_needed[found[i]] =
                    place < FIRST_BAND_KEY || may_match(rule, message.header, own, bitmaps[found[i]]);
            }
        }
    }
    return OK;
}
