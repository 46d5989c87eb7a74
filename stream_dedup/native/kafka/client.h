/* The calls of librdkafka that move records. They are looked up in the copy that confluent-kafka has loaded,
   so nothing here is built against it. All of this is in its stable ABI. */
#ifndef CLIENT_H
#define CLIENT_H

#include <sys/types.h>

#include "../column.h"

typedef struct {
    int error;
    void *topic;
    int32_t partition;
    const uint8_t *value;
    size_t value_length;
    const uint8_t *key;
    size_t key_length;
    int64_t offset;
} KafkaMessage;

/* What each argument of `producev` is. */
enum { LAST_ARGUMENT = 0, TOPIC_ARGUMENT = 2, PARTITION_ARGUMENT = 3, VALUE_ARGUMENT = 4, KEY_ARGUMENT = 5,
       FLAGS_ARGUMENT = 7, TIME_ARGUMENT = 8, HEADERS_ARGUMENT = 10 };
enum { COPIES_VALUE = 2 };

/* Each is named rd_kafka_ and this. */
#define KAFKA_CALLS(X)                                                                                \
    X(int, last_error, (void))                                                                        \
    X(void *, queue_get_consumer, (void *client))                                                     \
    X(void, queue_destroy, (void *queue))                                                             \
    X(ssize_t, consume_batch_queue, (void *queue, int wait_ms, KafkaMessage **out, size_t most))      \
    X(int64_t, message_timestamp, (const KafkaMessage *, int *kind))                                  \
    X(int, message_headers, (const KafkaMessage *, void **headers))                                   \
    X(const char *, message_errstr, (const KafkaMessage *))                                           \
    X(void, message_destroy, (KafkaMessage *))                                                        \
    X(void *, topic_new, (void *client, const char *name, void *settings))                            \
    X(const char *, topic_name, (const void *topic))                                                  \
    X(void, topic_destroy, (void *topic))                                                             \
    X(void *, headers_new, (size_t room))                                                             \
    X(int, header_get_all, (const void *headers, size_t at, const char **name, const void **value, size_t *length)) \
    X(int, header_add, (void *headers, const void *name, ssize_t, const void *value, ssize_t))        \
    X(void, headers_destroy, (void *headers))                                                         \
    X(int, producev, (void *client, ...))

#define AS_MEMBER(result, name, parameters) result (*name) parameters;
typedef struct {
    KAFKA_CALLS(AS_MEMBER)
} Kafka;

#endif
