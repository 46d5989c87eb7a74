/* A stored original: its header, its sample, its facts, its id and its trailer. Under HAS_TEXT, the
   lengths of three further parts follow the header, and those parts come last, or under IS_APART
   their place in a text file. Under HAS_NOTES too there is a fourth length, and the judge's notes follow
   the trailer. The id, the notes and the whole are padded to 4 bytes. Persisted, and mirrored in
   engine/index/records.py. */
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

enum { IS_CUT_SHORT = 1, HAS_TEXT = 2, HAS_VERSION_KEY = 4, HAS_SCOPE_KEY = 8, IS_UNSHOWN = 16, IS_APART = 32,
       HAS_FIELDS = 64, HAS_NOTES = 128 };

enum { TEXT, DETAILS, READING, TEXT_PARTS, NOTES = TEXT_PARTS, PARTS };
enum { APPENDIX = 0xFF }; /* starts a reading that is the text and then these further bytes */

typedef struct __attribute__((packed, aligned(4))) {
    uint32_t file, checksum;
    uint64_t offset;
} Place;

#define NO_TIME INT64_MIN

/* A trailer has as many of these words as the policy needs, and usually none. Under HAS_FIELDS one more
   ends it, with the hash of the watched values over that of the links. */
enum { AUTHOR, STORED_MS, FIRST_KEY };
typedef uint64_t __attribute__((aligned(4))) TrailerWord;

typedef struct {
    const Header *header;
    const uint32_t *sample, *facts;
    const uint8_t *id;
    const TrailerWord *trailer;
    const uint8_t *parts[PARTS]; /* under IS_APART, the first is its Place */
    uint32_t lengths[PARTS];
} Record;

static inline size_t policy_words(const Header *header) {
    return header->trailer_length - (size_t)(header->flags & HAS_FIELDS && header->trailer_length);
}

static inline uint64_t fields_of(const Record *record) {
    return policy_words(record->header) < record->header->trailer_length ? record->trailer[policy_words(record->header)] : 0;
}

/* Notes are any story, and then this word: why the message is unique, under the number of any original
   that it changes. A record without them is simply new. */
typedef uint64_t __attribute__((aligned(1))) Ruling;
enum { REASON_BITS = 8 };

static inline size_t story_length(const Record *record) { return record->lengths[NOTES] - MIN(record->lengths[NOTES], sizeof(Ruling)); }

static inline Ruling ruling_of(const Record *record) {
    return record->lengths[NOTES] < sizeof(Ruling) ? 0 : *(const Ruling *)(record->parts[NOTES] + story_length(record));
}

static inline size_t padded(size_t length) { return (length + 3) / 4 * 4; }

static inline size_t part_count(const Header *header) {
    return !(header->flags & HAS_TEXT) ? 0 : header->flags & HAS_NOTES ? PARTS : TEXT_PARTS;
}

static inline size_t sample_start(const Header *header) { return sizeof *header + part_count(header) * sizeof(uint32_t); }

static inline size_t trailer_start(const Header *header) {
    return sample_start(header) + 4 * ((size_t)header->sample_length + header->fact_count) + padded(header->id_length);
}

/* A hash, or 0 for none. The header must be a stored one. */
static inline uint64_t author_of(const Header *header) {
    return policy_words(header) ? ((const TrailerWord *)((const uint8_t *)header + trailer_start(header)))[AUTHOR] : 0;
}

static inline size_t notes_start(const Header *header) {
    return trailer_start(header) + sizeof(TrailerWord) * header->trailer_length;
}

static inline size_t text_start(const Header *header, const uint32_t *lengths) {
    return notes_start(header) + (part_count(header) == PARTS ? padded(lengths[NOTES]) : 0);
}

static inline size_t text_size(const uint32_t *lengths) { return (size_t)lengths[TEXT] + lengths[DETAILS] + lengths[READING]; }

static inline size_t size_with(const Header *header, const uint32_t *lengths) {
    if (!(header->flags & HAS_TEXT)) return notes_start(header);
    return text_start(header, lengths) + (header->flags & IS_APART ? sizeof(Place) : padded(text_size(lengths)));
}

static inline size_t record_size(const Record *record) { return size_with(record->header, record->lengths); }

/* With its text, wherever that is. */
static inline size_t whole_size(const Record *record) {
    return text_start(record->header, record->lengths) + padded(text_size(record->lengths));
}

static inline bool is_apart(const Header *header) { return (header->flags & (HAS_TEXT | IS_APART)) == (HAS_TEXT | IS_APART); }

static inline void point_at_parts(Record *record, const uint8_t *bytes) {
    for (size_t part = 0; part < TEXT_PARTS; bytes += record->lengths[part++]) record->parts[part] = bytes;
}

static inline Record read_record(const uint8_t *bytes) {
    const Header *header = (const Header *)bytes;
    const uint32_t *sample = (const uint32_t *)(bytes + sample_start(header)), *facts = sample + header->sample_length;
    Record record = {header, sample, facts, (const uint8_t *)(facts + header->fact_count),
                     (const TrailerWord *)(bytes + trailer_start(header)), {NULL}, {0}};
    if (header->flags & HAS_TEXT) {
        memcpy(record.lengths, header + 1, TEXT_PARTS * sizeof(uint32_t));
        if (header->flags & HAS_NOTES)
            record.lengths[NOTES] = ((const uint32_t *)(header + 1))[NOTES], record.parts[NOTES] = bytes + notes_start(header);
        if (is_apart(header)) record.parts[TEXT] = bytes + text_start(header, record.lengths);
        else point_at_parts(&record, bytes + text_start(header, record.lengths));
    }
    return record;
}

uint32_t hash_spelling(const char *bytes, size_t length);

/* Returns its size. */
size_t write_record(const Record *record, uint8_t *bytes);

/* 0 unless a whole record starts there. */
size_t size_at(const uint8_t *bytes, size_t length, size_t at);

/* The size of the record that comes after `skipped` others, and its start. 0 if there is none. */
size_t find_record(const uint8_t *bytes, size_t length, size_t skipped, size_t *start);

/* Finds where each record starts, and where the last ends. `starts` has `count` + 1 items. */
Status locate_records(const uint8_t *bytes, size_t length, int64_t *starts, size_t count);

#endif
