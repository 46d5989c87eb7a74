/* A batch that is sketched. Mirrors `Prepared` in engine/packing.py. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "../index/records.h"
#include "../text/terms.h"

/* A message's first two keys come from its fingerprint and its id. Under `against_latest`, the
   last of its own comes from its scope. Any story keys follow those: its terms', and then one that it
   only probes, under which the members of a story with its id would be. */
enum { EXACT_KEY, ID_KEY, FIRST_BAND_KEY, MOST_KEYS = 512 };
enum { FOLLOWERS_KEY = TERM_KEYS, STORY_KEYS };

typedef struct {
    const Header *headers;
    const uint64_t *keys;
    size_t keys_each;
    Ragged samples, facts, ids, trailers;
    Utf8 *parts[PARTS]; /* of the rows from `first_part` on; NULL where none has any */
    size_t first_part;
    bool has_story_keys;
    const bool *is_released; /* for each row, or NULL: it becomes an original, whatever it copies */
} Messages;

static inline size_t own_keys(const Messages *messages) { return messages->keys_each - STORY_KEYS * messages->has_story_keys; }

/* Returns whether the row has all that its header says. */
static inline bool read_message(const Messages *messages, size_t row, Record *message) {
    const Header *header = &messages->headers[row];
    *message = (Record){header, row_words(messages->samples, row), row_words(messages->facts, row),
                        (const uint8_t *)messages->ids.data + messages->ids.offsets[row],
                        (const TrailerWord *)messages->trailers.data + messages->trailers.offsets[row], {NULL}, {0}};
    for (size_t part = 0; part < part_count(header); part++) {
        Utf8 text = messages->parts[part] ? messages->parts[part][row - messages->first_part] : (Utf8){0};
        message->parts[part] = text.bytes, message->lengths[part] = (uint32_t)text.length;
    }
    return !is_apart(header) && header->sample_length <= row_length(messages->samples, row) &&
           header->fact_count <= row_length(messages->facts, row) &&
           header->id_length <= row_length(messages->ids, row) &&
           header->trailer_length <= row_length(messages->trailers, row);
}

#endif
