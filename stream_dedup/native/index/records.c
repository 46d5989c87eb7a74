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

static uint8_t *append(uint8_t *to, const void *bytes, size_t length) {
    return (length ? (uint8_t *)memcpy(to, bytes, length) : to) + length;
}

size_t write_record(const Record *record, uint8_t *bytes) {
    const Header *header = record->header;
    size_t size = record_size(record);
    memset(bytes + trailer_start(header) - 4, 0, 4);
    memset(bytes + text_start(header, record->lengths) - 4, 0, 4);
    memset(bytes + size - 4, 0, 4);
    uint8_t *to = append(bytes, header, sizeof *header);
    to = append(to, record->lengths, part_count(header) * sizeof(uint32_t));
    to = append(to, record->sample, 4 * (size_t)header->sample_length);
    to = append(to, record->facts, 4 * (size_t)header->fact_count);
    append(to, record->id, header->id_length);
    to = append(bytes + trailer_start(header), record->trailer, sizeof(TrailerWord) * header->trailer_length);
    if (part_count(header) == PARTS) append(to, record->parts[NOTES], record->lengths[NOTES]);
    to = bytes + text_start(header, record->lengths);
    if (is_apart(header)) append(to, record->parts[TEXT], sizeof(Place));
    else if (header->flags & HAS_TEXT)
        for (size_t part = 0; part < TEXT_PARTS; part++) to = append(to, record->parts[part], record->lengths[part]);
    return size;
}

size_t size_at(const uint8_t *bytes, size_t length, size_t at) {
    const Header *header = (const Header *)(bytes + at);
    if (sizeof *header > length - at || sample_start(header) > length - at) return 0;
    size_t size = size_with(header, (const uint32_t *)(header + 1));
    return size <= length - at ? size : 0;
}

size_t find_record(const uint8_t *bytes, size_t length, size_t skipped, size_t *start) {
    size_t size;
    for (*start = 0; (size = size_at(bytes, length, *start)) && skipped; skipped--) *start += size;
    return size;
}

Status locate_records(const uint8_t *bytes, size_t length, int64_t *starts, size_t count) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = size_at(bytes, length, at);
        if (!size) return MALFORMED;
        starts[i] = (int64_t)at;
        at += size;
    }
    starts[count] = (int64_t)at;
    return at == length ? OK : MALFORMED;
}
