#include "records.h"

#include "../json/screen.h"

enum { AHEAD = 4, USUAL_HEADER_BYTES = 24 };

bool next_header(Utf8 *packed, Utf8 *name, Utf8 *value) {
    HeaderStart start;
    if (packed->length < sizeof start) return false;
    memcpy(&start, packed->bytes, sizeof start);
    size_t name_length = (uint32_t)start.name_length, value_length = (size_t)MAX(start.value_length, 0);
    size_t size = sizeof start + name_length + value_length;
    if (size > packed->length) return false;
    *name = (Utf8){packed->bytes + sizeof start, name_length};
    *value = (Utf8){start.value_length < 0 ? NULL : name->bytes + name_length, value_length};
    *packed = (Utf8){packed->bytes + size, packed->length - size};
    return true;
}

/* Returns how many there are, or -1 if a name is not UTF-8. */
static int64_t write_headers(const Kafka *kafka, const KafkaMessage *message, Scratch *room, Writing *out, Status *status) {
    void *headers;
    const char *name;
    const void *value;
    size_t count = 0, length;
    if (kafka->message_headers(message, &headers)) return 0;
    for (; !kafka->header_get_all(headers, count, &name, &value, &length); count++) {
        Utf8 named = {(const uint8_t *)name, strlen(name)}, held = {value, value ? length : 0};
        HeaderStart start = {(int32_t)named.length, value ? (int32_t)length : -1};
        if (!reserve(room, out->size + sizeof start + named.length + held.length)) return *status = NO_MEMORY, -1;
        if (!is_utf8(named.bytes, named.length)) return -1;
        out->data = room->data;
        write_bytes(out, (Utf8){(const uint8_t *)&start, sizeof start});
        write_bytes(out, named);
        write_bytes(out, held);
    }
    return (int64_t)count;
}

static Utf8 value_of(const KafkaMessage *message) { return (Utf8){message->value, message->value ? message->value_length : 0}; }
static Utf8 key_of(const KafkaMessage *message) { return (Utf8){message->key, message->key ? message->key_length : 0}; }

size_t measure_messages(KafkaMessage *const *messages, size_t count, size_t *sizes) {
    size_t records = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count) prefetch(messages[i + AHEAD]);
        if (messages[i]->error) continue;
        sizes[VALUE_PART] += value_of(messages[i]).length;
        sizes[KEY_PART] += key_of(messages[i]).length;
        records++;
    }
    return records;
}

Status take_messages(const Kafka *kafka, KafkaMessage *const *messages, size_t count, Writing *parts, Figures *figures) {
    Scratch room = {0};
    Status status = OK;
    for (size_t i = 0; i < count; kafka->message_destroy(messages[i++])) {
        const KafkaMessage *message = messages[i];
        if (i + AHEAD < count) prefetch(messages[i + AHEAD]->value);
        if (message->error) continue;
        write_row(&parts[VALUE_PART], value_of(message));
        write_row(&parts[KEY_PART], key_of(message));
        size_t start = parts[HEADERS_PART].size;
        int64_t header_count = write_headers(kafka, message, &room, &parts[HEADERS_PART], &status);
        parts[HEADERS_PART].data = room.data;
        end_row(&parts[HEADERS_PART], start, header_count < 0);
        *figures++ = (Figures){message->offset, kafka->message_timestamp(message, NULL), MAX(header_count, 0)};
    }
    return status;
}

static int produce_record(const Kafka *kafka, void *producer, void *topic, const Outgoing *records, size_t row) {
    Utf8 value = cell(records->parts[VALUE_PART], row), key = cell(records->parts[KEY_PART], row);
    Utf8 packed = cell(records->parts[HEADERS_PART], row), name, held;
    void *headers = kafka->headers_new(MIN(packed.length / USUAL_HEADER_BYTES, 32));
    while (next_header(&packed, &name, &held))
        kafka->header_add(headers, name.bytes, (ssize_t)name.length, held.bytes, (ssize_t)held.length);
    int error = kafka->producev(producer, TOPIC_ARGUMENT, topic, PARTITION_ARGUMENT, (int32_t)records->partitions[row],
                                VALUE_ARGUMENT, value.bytes, value.length, KEY_ARGUMENT, key.bytes, key.length,
                                FLAGS_ARGUMENT, COPIES_VALUE, TIME_ARGUMENT, records->times_ms[row],
                                HEADERS_ARGUMENT, headers, LAST_ARGUMENT);
    if (error) kafka->headers_destroy(headers); /* else the record has them */
    return error;
}

int produce_records(const Kafka *kafka, void *producer, const Outgoing *records, size_t *row) {
    void *topic = kafka->topic_new(producer, records->topic, NULL);
    if (!topic) return kafka->last_error();
    int error = 0;
    while (*row < records->parts[VALUE_PART].rows && !(error = produce_record(kafka, producer, topic, records, *row))) ++*row;
    kafka->topic_destroy(topic);
    return error;
}
