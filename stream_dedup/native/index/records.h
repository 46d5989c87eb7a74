/* A stored original: this header, its sample, its facts, its id padded to 4 bytes, and its trailer.
   Persisted, and mirrored in engine/index/records.py. */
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
    uint8_t fact_count, is_cut;
} Header;

#define NO_TIME INT64_MIN

/* A trailer has as many of these words as the policy needs, and usually none. */
enum { AUTHOR, STORED_MS, FIRST_KEY };
typedef uint64_t __attribute__((aligned(4))) TrailerWord;

typedef struct {
    const Header *header;
    const uint32_t *sample, *facts;
    const uint8_t *id;
    const TrailerWord *trailer;
} Record;

static inline size_t trailer_start(const Header *header) {
    size_t words = (size_t)header->sample_length + header->fact_count;
    return sizeof *header + 4 * (words + ((size_t)header->id_length + 3) / 4);
}

static inline size_t record_size(const Header *header) {
    return trailer_start(header) + sizeof(TrailerWord) * header->trailer_length;
}

static inline Record read_record(const uint8_t *bytes) {
    const Header *header = (const Header *)bytes;
    const uint32_t *sample = (const uint32_t *)(header + 1), *facts = sample + header->sample_length;
    return (Record){header, sample, facts, (const uint8_t *)(facts + header->fact_count),
                    (const TrailerWord *)(bytes + trailer_start(header))};
}

uint32_t hash_spelling(const char *bytes, size_t length);

void write_record(Record record, uint8_t *bytes);

/* The size of the record that comes after `skipped` others, and its start. 0 if there is none. */
size_t find_record(const uint8_t *bytes, size_t length, size_t skipped, size_t *start);

/* Finds where each record starts, and where the last ends. `starts` has `count` + 1 items. */
Status locate_records(const uint8_t *bytes, size_t length, int64_t *starts, size_t count);

#endif
