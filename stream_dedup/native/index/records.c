#include "records.h"

uint32_t hash_spelling(const char *bytes, size_t length) {
    uint64_t state = length, word;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        state = absorb(state, word);
    }
    for (word = 0; length; length--) word = word << 8 | (uint8_t)*bytes++;
    return (uint32_t)mix(absorb(state, word));
}

void write_record(Record record, uint8_t *bytes) {
    const Header *header = record.header;
    memset(bytes + trailer_start(header) - 4, 0, 4);
    if (header->trailer_length)
        memcpy(bytes + trailer_start(header), record.trailer, sizeof(TrailerWord) * header->trailer_length);
    memcpy(bytes, header, sizeof *header);
    bytes += sizeof *header;
    memcpy(bytes, record.sample, 4 * (size_t)header->sample_length);
    bytes += 4 * (size_t)header->sample_length;
    memcpy(bytes, record.facts, 4 * (size_t)header->fact_count);
    memcpy(bytes + 4 * (size_t)header->fact_count, record.id, header->id_length);
}

size_t find_record(const uint8_t *bytes, size_t length, size_t skipped, size_t *start) {
    for (*start = 0; *start + sizeof(Header) <= length; skipped--) {
        size_t size = record_size((const Header *)(bytes + *start));
        if (!skipped) return size <= length - *start ? size : 0;
        *start += size;
    }
    return 0;
}

Status locate_records(const uint8_t *bytes, size_t length, int64_t *starts, size_t count) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        if (at + sizeof(Header) > length) return MALFORMED;
        starts[i] = (int64_t)at;
        at += record_size((const Header *)(bytes + at));
    }
    starts[count] = (int64_t)at;
    return at == length ? OK : MALFORMED;
}
