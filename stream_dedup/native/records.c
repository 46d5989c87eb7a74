#include "records.h"

void write_record(Record record, uint8_t *bytes) {
    const Header *header = record.header;
    memset(bytes + record_size(header) - 4, 0, 4);
    memcpy(bytes, header, sizeof *header);
    bytes += sizeof *header;
    memcpy(bytes, record.sample, 4 * (size_t)header->sample_length);
    bytes += 4 * (size_t)header->sample_length;
    memcpy(bytes, record.facts, 4 * (size_t)header->fact_count);
    memcpy(bytes + 4 * (size_t)header->fact_count, record.id, header->id_length);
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
