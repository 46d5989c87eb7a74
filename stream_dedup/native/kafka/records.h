/* Moves records between columns and the client. kafka/input/consuming.py and kafka/output/producing.py do the same in Python. */
#ifndef KAFKA_RECORDS_H
#define KAFKA_RECORDS_H

#include "client.h"

enum { VALUE_PART, KEY_PART, HEADERS_PART, RECORD_PARTS };

typedef struct {
    int64_t offset, time_ms, header_count;
} Figures;

/* A record's headers lie end to end: each is this, its name and its value. */
typedef struct {
    int32_t name_length, value_length; /* -1 for a null */
} HeaderStart;

/* Takes the first off `packed`. False at their end. */
bool next_header(Utf8 *packed, Utf8 *name, Utf8 *value);

/* Adds the bytes of the values and of the keys to `sizes`. Returns how many of the messages are records, and not events. */
size_t measure_messages(KafkaMessage *const *messages, size_t count, size_t *sizes);

/* Skips the events, and destroys all. Headers with a name that is not UTF-8 become a null.
   The client allocates for each header that it parses, so they are parsed one record at a time, and their
   size is not known before. Their data is allocated here, and the caller frees it. */
Status take_messages(const Kafka *kafka, KafkaMessage *const *messages, size_t count, Writing *parts, Figures *figures);

typedef struct {
    const char *topic;
    Column parts[RECORD_PARTS];
    const int64_t *partitions, *times_ms;
} Outgoing;

/* Goes on from `*row`, and leaves it at the record that is refused. Returns that one's error code, or 0. */
int produce_records(const Kafka *kafka, void *producer, const Outgoing *records, size_t *row);

#endif
