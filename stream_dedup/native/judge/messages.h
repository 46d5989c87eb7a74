/* A batch that is sketched. Mirrors `Prepared` in engine/packing.py. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "../index/records.h"

/* A message's first two keys come from its fingerprint and its id. Under `against_latest`, the
   last one comes from its scope. */
enum { EXACT_KEY, ID_KEY, FIRST_BAND_KEY, MOST_KEYS = 512 };

typedef struct {
    const Header *headers;
    const uint64_t *keys;
    size_t keys_each;
    Ragged samples, facts, ids, trailers, parts[TEXT_PARTS];
} Messages;

/* Returns whether the row has all that its header says. */
static inline bool read_message(const Messages *messages, size_t row, Record *message) {
    const Header *header = &messages->headers[row];
    *message = (Record){header, row_words(messages->samples, row), row_words(messages->facts, row),
                        (const uint8_t *)messages->ids.data + messages->ids.offsets[row],
                        (const TrailerWord *)messages->trailers.data + messages->trailers.offsets[row], {NULL}, {0}};
    for (size_t part = 0; header->flags & HAS_TEXT && part < TEXT_PARTS; part++) {
        message->parts[part] = (const uint8_t *)messages->parts[part].data + messages->parts[part].offsets[row];
        message->lengths[part] = (uint32_t)row_length(messages->parts[part], row);
    }
    return header->sample_length <= row_length(messages->samples, row) &&
           header->fact_count <= row_length(messages->facts, row) &&
           header->id_length <= row_length(messages->ids, row) &&
           header->trailer_length <= row_length(messages->trailers, row);
}

#endif
