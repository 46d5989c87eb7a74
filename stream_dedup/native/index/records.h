/* A stored original: its header, its sample, its facts, its id and its trailer. Under HAS_TEXT, the
   lengths of three further parts follow the header, and those parts come last. The id and the whole
   are padded to 4 bytes. Persisted, and mirrored in engine/index/records.py. */
#ifndef RECORDS_H
#define RECORDS_H

#include "../common.h"

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t fingerprint, id_hash;
    int64_t time_ms, offset;
    uint32_t source, scope, size;
    uint16_t id_length, trailer_length;
    uint32_t spelling;
    uint16_t sample_length;
    uint8_t fact_count, flags;
} Header;

enum { IS_CUT_SHORT = 1, HAS_TEXT = 2, HAS_VERSION_KEY = 4, HAS_SCOPE_KEY = 8, IS_UNSHOWN = 16 };

enum { TEXT, DETAILS, READING, TEXT_PARTS };

#define NO_TIME INT64_MIN

/* A trailer has as many of these words as the policy needs, and usually none. */
enum { AUTHOR, STORED_MS, FIRST_KEY };
typedef uint64_t __attribute__((aligned(4))) TrailerWord;

typedef struct {
    const Header *header;
    const uint32_t *sample, *facts;
    const uint8_t *id;
    const TrailerWord *trailer;
    const uint8_t *parts[TEXT_PARTS];
    uint32_t lengths[TEXT_PARTS];
} Record;

static inline size_t padded(size_t length) { return (length + 3) / 4 * 4; }

static inline size_t sample_start(const Header *header) {
    return sizeof *header + (header->flags & HAS_TEXT ? TEXT_PARTS * sizeof(uint32_t) : 0);
}

static inline size_t trailer_start(const Header *header) {
    return sample_start(header) + 4 * ((size_t)header->sample_length + header->fact_count) + padded(header->id_length);
}

static inline size_t text_start(const Header *header) {
    return trailer_start(header) + sizeof(TrailerWord) * header->trailer_length;
}

static inline size_t size_with(const Header *header, const uint32_t *lengths) {
    size_t more = header->flags & HAS_TEXT ? (size_t)lengths[TEXT] + lengths[DETAILS] + lengths[READING] : 0;
    return text_start(header) + padded(more);
}

static inline size_t record_size(const Record *record) { return size_with(record->header, record->lengths); }

static inline Record read_record(const uint8_t *bytes) {
    const Header *header = (const Header *)bytes;
    const uint32_t *sample = (const uint32_t *)(bytes + sample_start(header)), *facts = sample + header->sample_length;
    Record record = {header, sample, facts, (const uint8_t *)(facts + header->fact_count),
                     (const TrailerWord *)(bytes + trailer_start(header)), {NULL}, {0}};
    if (header->flags & HAS_TEXT) {
        memcpy(record.lengths, header + 1, sizeof record.lengths);
        record.parts[TEXT] = bytes + text_start(header);
        record.parts[DETAILS] = record.parts[TEXT] + record.lengths[TEXT];
        record.parts[READING] = record.parts[DETAILS] + record.lengths[DETAILS];
    }
    return record;
}

uint32_t hash_spelling(const char *bytes, size_t length);

/* Returns its size. */
size_t write_record(const Record *record, uint8_t *bytes);

/* Copies whole records, but of those that have a text only what cannot be derived from it. Returns
   the bytes written, which are no more than `length`. */
size_t strip_records(const uint8_t *bytes, size_t length, uint8_t *out);

/* The size of the record that comes after `skipped` others, and its start. 0 if there is none. */
size_t find_record(const uint8_t *bytes, size_t length, size_t skipped, size_t *start);

/* Finds where each record starts, and where the last ends. `starts` has `count` + 1 items. */
Status locate_records(const uint8_t *bytes, size_t length, int64_t *starts, size_t count);

#endif
