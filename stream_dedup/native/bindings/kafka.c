/* Python's entry to the loops over Kafka records. _native.pyi documents the arguments.

   It knows two private things of confluent-kafka, which kafka/cluster/bulk.py vouches for by version: a client
   starts with librdkafka's handle, and a call that may run callbacks lies between CallState_begin and CallState_end. */
#include "arguments.h"

#include <dlfcn.h>

#include "../kafka/records.h"

typedef struct {
    PyObject_HEAD
    void *handle;
} Client;

typedef struct {
    void *room[32]; /* it has three words */
} CallState;

static Kafka kafka;
static void (*begin_call)(PyObject *client, CallState *); /* releases the GIL */
static int (*end_call)(PyObject *client, CallState *);    /* 0 if an exception is set */
static bool is_linked;

static bool look_up(void *library, const char *name, void *place) {
    void *address = dlsym(library, name);
    memcpy(place, &address, sizeof address);
    return address;
}

static PyObject *call_link_client(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path)) return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
#define AS_LOOK_UP(result, name, parameters) &&look_up(library, "rd_kafka_" #name, &kafka.name)
    is_linked = library && look_up(library, "CallState_begin", &begin_call) &&
                look_up(library, "CallState_end", &end_call) KAFKA_CALLS(AS_LOOK_UP);
    return PyBool_FromLong(is_linked);
}

static void *handle_of(Loans *loans, PyObject *client) {
    void *handle = require(loans, is_linked, "a linked client") ? ((Client *)client)->handle : NULL;
    require(loans, handle, "a client that is open");
    return handle;
}

static void append(Loans *loans, PyObject *list, PyObject *item) {
    loans->failed |= !item || PyList_Append(list, item) < 0;
    Py_XDECREF(item);
}

/* A run is a partition's records that came one after another. */
static void list_runs_and_events(Loans *loans, KafkaMessage *const *messages, size_t count, PyObject *runs, PyObject *events) {
    for (size_t first = 0, end; first < count && !loans->failed; first = end) {
        const KafkaMessage *own = messages[first];
        const char *topic = own->topic ? kafka.topic_name(own->topic) : "";
        end = first + 1;
        if (own->error) {
            append(loans, events, Py_BuildValue("iy(si)L", own->error, kafka.message_errstr(own), topic, own->partition,
                                                (long long)own->offset));
            continue;
        }
        while (end < count && !messages[end]->error && messages[end]->topic == own->topic &&
               messages[end]->partition == own->partition)
            end++;
        append(loans, runs, Py_BuildValue("(si)n", topic, own->partition, (Py_ssize_t)(end - first)));
    }
}

static PyObject *call_consume(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *consumer, *bounds_out, *figures_out, *runs, *events, *data[RECORD_PARTS] = {NULL};
    int wait_ms;
    if (!PyArg_ParseTuple(args, "OiOOO!O!", &consumer, &wait_ms, &bounds_out, &figures_out, &PyList_Type, &runs, &PyList_Type, &events))
        return NULL;
    OPEN_LOANS(loans);
    void *handle = handle_of(&loans, consumer);
    Array bounds = borrow_writable(&loans, bounds_out, RECORD_PARTS * sizeof(Bounds));
    Array figures = borrow_writable(&loans, figures_out, sizeof(Figures));
    require(&loans, bounds.count == figures.count, "bounds and figures for each record");
    KafkaMessage **messages = malloc((figures.count + 1) * sizeof *messages);
    void *queue = require_ok(&loans, messages ? OK : NO_MEMORY) ? kafka.queue_get_consumer(handle) : NULL;
    if (!require(&loans, queue, "a consumer")) return free(messages), finish(&loans, NULL);

    CallState state;
    size_t sizes[RECORD_PARTS] = {0};
    begin_call(consumer, &state);
    ssize_t received = kafka.consume_batch_queue(queue, wait_ms, messages, figures.count);
    size_t count = (size_t)MAX(received, 0), rows = measure_messages(messages, count, sizes);
    kafka.queue_destroy(queue);
    loans.failed = !end_call(consumer, &state);
    require(&loans, received >= 0, "a queue that can be read");

    list_runs_and_events(&loans, messages, count, runs, events);
    Writing parts[RECORD_PARTS] = {[HEADERS_PART].next = (Bounds *)bounds.data + HEADERS_PART * bounds.count};
    for (size_t i = 0; i < HEADERS_PART && !loans.failed; i++)
        if (!(loans.failed = !(data[i] = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)sizes[i]))))
            parts[i] = (Writing){(uint8_t *)PyBytes_AsString(data[i]), (Bounds *)bounds.data + i * bounds.count, 0};
    Status status = OK;
    if (loans.failed)
        while (count) kafka.message_destroy(messages[--count]);
    else WITHOUT_GIL_IF(count > FEW_RECORDS, status = take_messages(&kafka, messages, count, parts, figures.data));
    if (require_ok(&loans, status))
        loans.failed = !(data[HEADERS_PART] = PyBytes_FromStringAndSize((char *)parts[HEADERS_PART].data, (Py_ssize_t)parts[HEADERS_PART].size));
    free(messages), free(parts[HEADERS_PART].data);
    PyObject *result = loans.failed ? NULL : Py_BuildValue("n(OOO)", (Py_ssize_t)rows, data[VALUE_PART], data[KEY_PART], data[HEADERS_PART]);
    for (size_t i = 0; i < RECORD_PARTS; i++) Py_XDECREF(data[i]);
    return finish(&loans, result);
}

static PyObject *call_produce(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *producer, *parts_in[RECORD_PARTS], *partitions_in, *times_in;
    Outgoing records;
    Py_ssize_t first;
    if (!PyArg_ParseTuple(args, "OsOOOOOn", &producer, &records.topic, &parts_in[VALUE_PART], &parts_in[KEY_PART], &parts_in[HEADERS_PART],
                          &partitions_in, &times_in, &first))
        return NULL;
    OPEN_LOANS(loans);
    Array partitions = borrow(&loans, partitions_in, sizeof(int64_t)), times = borrow(&loans, times_in, sizeof(int64_t));
    records.partitions = partitions.data, records.times_ms = times.data;
    for (size_t i = 0; i < RECORD_PARTS; i++) {
        records.parts[i] = borrow_column(&loans, parts_in[i]);
        require(&loans, records.parts[i].rows == partitions.count && times.count == partitions.count, "columns of one length");
    }
    void *handle = handle_of(&loans, producer);
    size_t row = (size_t)first;
    int error = 0;
    if (!loans.failed) WITHOUT_GIL_IF(times.count > FEW_RECORDS, error = produce_records(&kafka, handle, &records, &row));
    return finish(&loans, loans.failed ? NULL : Py_BuildValue("ni", (Py_ssize_t)row, error));
}

static PyObject *call_unpack_headers(PyObject *Py_UNUSED(module), PyObject *packed_in) {
    OPEN_LOANS(loans);
    Array bytes = borrow(&loans, packed_in, 1);
    Utf8 packed = {bytes.data, bytes.count}, name, value;
    PyObject *headers = loans.failed ? NULL : PyList_New(0);
    while (headers && !loans.failed && next_header(&packed, &name, &value))
        append(&loans, headers, Py_BuildValue("NN", PyUnicode_FromStringAndSize((const char *)name.bytes, (Py_ssize_t)name.length),
                                              bytes_or_none(value)));
    require(&loans, !packed.length, "whole headers");
    return finish(&loans, headers);
}

PyMethodDef kafka_functions[] = {
    {"link_client", call_link_client, METH_VARARGS, NULL},
    {"consume", call_consume, METH_VARARGS, NULL},
    {"produce", call_produce, METH_VARARGS, NULL},
    {"unpack_headers", call_unpack_headers, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
