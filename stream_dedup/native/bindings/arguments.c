#include "arguments.h"

bool require(Loans *loans, bool condition, const char *expectation) {
    if (!condition && !loans->failed) {
        PyErr_Format(PyExc_ValueError, "expected %s", expectation);
        loans->failed = true;
    }
    return !loans->failed;
}

bool require_ok(Loans *loans, Status status) {
    if ((status == NO_MEMORY || status == SYSTEM_ERROR) && !loans->failed) {
        if (status == NO_MEMORY) PyErr_NoMemory();
        else PyErr_SetFromErrno(PyExc_OSError);
        loans->failed = true;
    }
    require(loans, status != NO_ROOM, "room for the results");
    return require(loans, status != MALFORMED, "lengths that fit the data");
}

static Array borrow_with(Loans *loans, PyObject *object, size_t item_size, int flags) {
    if (!require(loans, loans->count < MOST_BUFFERS, "fewer buffers")) return (Array){0};
    Py_buffer *buffer = &loans->buffers[loans->count];
    if (PyObject_GetBuffer(object, buffer, flags) < 0) {
        loans->failed = true;
        return (Array){0};
    }
    loans->count++;
    size_t alignment = MIN(item_size & -item_size, 8), length = (size_t)buffer->len;
    require(loans, length % item_size == 0 && (!length || (uintptr_t)buffer->buf % alignment == 0),
            "an aligned buffer of whole items");
    return (Array){buffer->buf, length / item_size};
}

Array borrow(Loans *loans, PyObject *object, size_t item_size) {
    return borrow_with(loans, object, item_size, PyBUF_SIMPLE);
}

Array borrow_writable(Loans *loans, PyObject *object, size_t item_size) {
    return borrow_with(loans, object, item_size, PyBUF_WRITABLE);
}

Ragged borrow_ragged(Loans *loans, PyObject *pair, size_t item_size) {
    if (!require(loans, PyTuple_Check(pair) && PyTuple_Size(pair) == 2, "data and offsets"))
        return (Ragged){0};
    Array data = borrow(loans, PyTuple_GetItem(pair, 0), item_size);
    Array bounds = borrow(loans, PyTuple_GetItem(pair, 1), sizeof(int64_t));
    if (!require(loans, bounds.count > 0, "an offset")) return (Ragged){0};
    const int64_t *offsets = bounds.data;
    bool fits = offsets[0] >= 0 && (uint64_t)offsets[bounds.count - 1] <= data.count;
    for (size_t i = 1; i < bounds.count; i++) fits &= offsets[i - 1] <= offsets[i];
    require(loans, fits, "rising offsets within the data");
    return (Ragged){data.data, offsets, bounds.count - 1};
}

Column borrow_column(Loans *loans, PyObject *pair) {
    if (!require(loans, PyTuple_Check(pair) && PyTuple_Size(pair) == 2, "data and bounds")) return (Column){0};
    Array data = borrow(loans, PyTuple_GetItem(pair, 0), 1), bounds = borrow(loans, PyTuple_GetItem(pair, 1), sizeof(Bounds));
    if (loans->failed) return (Column){0};
    Column column = {data.data, bounds.data, bounds.count, 0};
    bool fits = true;
    for (const Bounds *row = column.bounds; row < column.bounds + column.rows; row++) {
        fits &= (row->start >= 0 || row->start == row->end) & (row->start <= row->end) & (row->end <= (int64_t)data.count);
        column.size += (size_t)row->end - (size_t)row->start;
    }
    return require(loans, fits, "bounds within the data") ? column : (Column){0};
}

Utf8 *borrow_texts(Loans *loans, PyObject *pair, size_t first, size_t count) {
    Column column = borrow_column(loans, pair);
    if (!require(loans, first + count <= column.rows, "a text for each row")) return NULL;
    Utf8 *texts = malloc((count + 1) * sizeof *texts);
    require_ok(loans, texts ? OK : NO_MEMORY);
    for (size_t i = 0; i < count && !loans->failed; i++) require(loans, (texts[i] = cell(column, first + i)).bytes, "no null");
    return texts;
}

PyObject *bytes_or_none(Utf8 row) {
    return row.bytes ? PyBytes_FromStringAndSize((const char *)row.bytes, (Py_ssize_t)row.length) : Py_NewRef(Py_None);
}

PyObject *finish(Loans *loans, PyObject *result) {
    while (loans->count) PyBuffer_Release(&loans->buffers[--loans->count]);
    if (!loans->failed) return result;
    Py_XDECREF(result);
    return NULL;
}

Slots borrow_slots(Loans *loans, PyObject *object, size_t needed) {
    Array buckets = borrow_writable(loans, object, (BUCKET_SLOTS + 1) * sizeof(uint64_t));
    bool fits = require(loans, needed < BUCKET_SLOTS * buckets.count && buckets.count <= UINT32_MAX, "a slot to spare");
    return (Slots){buckets.data, fits ? (uint64_t *)buckets.data + BUCKET_SLOTS * buckets.count : NULL, buckets.count};
}

TextFiles borrow_files(Loans *loans, PyObject *object) {
    TextFiles files = {0};
    unsigned long long size = 0;
    PyObject *folder;
    if (parse(loans, object, "OIK", &folder, &files.file, &size) && folder != Py_None)
        loans->failed = !(files.folder = PyBytes_AsString(folder));
    require(loans, files.folder || !files.file, "a folder for the file");
    files.size = size;
    return files;
}

bool parse(Loans *loans, PyObject *tuple, const char *format, ...) {
    if (!require(loans, PyTuple_Check(tuple), "a tuple")) return false;
    va_list targets;
    va_start(targets, format);
    loans->failed = !PyArg_VaParse(tuple, format, targets);
    va_end(targets);
    return !loans->failed;
}
