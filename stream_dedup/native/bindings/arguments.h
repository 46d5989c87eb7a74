/* Borrows Python buffers for the length of one call, and checks their shapes. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <Python.h>

#include "../column.h"
#include "../index/table.h"
#include "../index/texts.h"
#include "../text/shingling.h"

enum { MOST_BUFFERS = 120 };

/* After a failure the borrowing functions do nothing, so a caller checks `failed` once. */
typedef struct {
    Py_buffer buffers[MOST_BUFFERS];
    size_t count;
    bool failed;
} Loans;

typedef struct {
    void *data;
    size_t count;
} Array;

Array borrow(Loans *loans, PyObject *object, size_t item_size);
Array borrow_writable(Loans *loans, PyObject *object, size_t item_size);
/* From a tuple of data and offsets. */
Ragged borrow_ragged(Loans *loans, PyObject *pair, size_t item_size);

/* From a tuple of data and bounds. */
Column borrow_column(Loans *loans, PyObject *pair);
/* The rows of a column, from `first` on. The caller frees the list. */
Utf8 *borrow_texts(Loans *loans, PyObject *pair, size_t first, size_t count);
PyObject *bytes_or_none(Utf8 row);

/* From the tuple of sketch/features/text.py. */
Shingling borrow_shingling(Loans *loans, PyObject *object);

/* Of a table of postings, with room for `needed`. */
Slots borrow_slots(Loans *loans, PyObject *object, size_t needed);
/* From a folder or None, a file and its size. */
TextFiles borrow_files(Loans *loans, PyObject *object);

/* Reads a tuple as PyArg_ParseTuple does. */
bool parse(Loans *loans, PyObject *tuple, const char *format, ...);

/* Raises ValueError unless the condition holds. Returns whether all is well so far. */
bool require(Loans *loans, bool condition, const char *expectation);
bool require_ok(Loans *loans, Status status);

/* Gives the buffers back. Returns `result`, or NULL after a failure. */
PyObject *finish(Loans *loans, PyObject *result);

#define OPEN_LOANS(name) \
    Loans name;          \
    name.count = 0;      \
    name.failed = false

#define WITHOUT_GIL(statement) \
    do {                       \
        Py_BEGIN_ALLOW_THREADS statement; \
        Py_END_ALLOW_THREADS   \
    } while (0)

/* For a loop that may be far shorter than the wait to have the GIL again. */
#define WITHOUT_GIL_IF(is_long, statement) \
    do {                                   \
        if (is_long) WITHOUT_GIL(statement); \
        else statement;                    \
    } while (0)

enum { FEW_KEYS = 64, FEW_RECORDS = 128, FEW_BYTES = 4096, LONG_SCAN = 1 << 16, LONG_COPY = 1 << 18 };

extern PyMethodDef column_functions[], json_functions[], kafka_functions[], sketch_functions[], index_functions[], judge_functions[];

#endif
