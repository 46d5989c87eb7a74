/* Python's entry to the loops over JSON documents. _native.pyi documents the arguments. */
#include "arguments.h"
#include "../json/lines.h"
#include "../json/screen.h"

static PyObject *call_screen(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *documents, *brackets_out, *is_utf8_out;
    if (!PyArg_ParseTuple(args, "O!OO", &PyList_Type, &documents, &brackets_out, &is_utf8_out))
        return NULL;
    OPEN_LOANS(loans);
    size_t count = (size_t)PyList_Size(documents);
    Array brackets = borrow_writable(&loans, brackets_out, sizeof(uint64_t));
    Array is_utf8 = borrow_writable(&loans, is_utf8_out, sizeof(bool));
    require(&loans, brackets.count == count && is_utf8.count == count, "a result for each document");
    for (size_t i = 0; i < count && !loans.failed; i++) {
        char *bytes;
        Py_ssize_t length;
        loans.failed = PyBytes_AsStringAndSize(PyList_GetItem(documents, (Py_ssize_t)i), &bytes, &length) < 0;
        if (loans.failed) break;
        Screening found = screen((const uint8_t *)bytes, (size_t)length);
        ((uint64_t *)brackets.data)[i] = found.brackets;
        ((bool *)is_utf8.data)[i] = found.is_utf8;
    }
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_find_objects(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *block_in, *lines_out;
    Py_ssize_t most_brackets;
    if (!PyArg_ParseTuple(args, "SnO", &block_in, &most_brackets, &lines_out)) return NULL;
    OPEN_LOANS(loans);
    Array block = borrow(&loans, block_in, 1), lines = borrow_writable(&loans, lines_out, sizeof(Line));
    size_t count = 0;
    if (!loans.failed)
        WITHOUT_GIL(count = find_objects(block.data, block.count, (size_t)most_brackets, lines.data,
                                         lines.count));
    return finish(&loans, PyLong_FromSize_t(count));
}

/* Returns the size of the result, and writes it unless `out` is NULL. */
static size_t replace_endings(Loans *loans, Array block, Array lines, PyObject *endings, char *out) {
    size_t size = 0;
    for (size_t i = 0; i < lines.count && !loans->failed; i++) {
        Line line = ((const Line *)lines.data)[i];
        char *ending;
        Py_ssize_t length;
        loans->failed = PyBytes_AsStringAndSize(PyList_GetItem(endings, (Py_ssize_t)i), &ending, &length) < 0;
        bool is_inside = line.start >= 0 && line.start < line.end && line.end <= (int64_t)block.count;
        if (!require(loans, is_inside, "lines within the block") || !length) continue;
        size_t body = (size_t)(line.end - line.start - 1);
        if (out) {
            memcpy(out + size, (const char *)block.data + line.start, body);
            memcpy(out + size + body, ending, (size_t)length);
        }
        size += body + (size_t)length;
    }
    return size;
}

static PyObject *call_replace_endings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *block_in, *lines_in, *endings;
    if (!PyArg_ParseTuple(args, "SOO!", &block_in, &lines_in, &PyList_Type, &endings)) return NULL;
    OPEN_LOANS(loans);
    Array block = borrow(&loans, block_in, 1), lines = borrow(&loans, lines_in, sizeof(Line));
    require(&loans, lines.count == (size_t)PyList_Size(endings), "an ending for each line");
    size_t size = replace_endings(&loans, block, lines, endings, NULL);
    PyObject *joined = loans.failed ? NULL : PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (joined) replace_endings(&loans, block, lines, endings, PyBytes_AsString(joined));
    return finish(&loans, joined);
}

PyMethodDef json_functions[] = {
    {"find_objects", call_find_objects, METH_VARARGS, NULL},
    {"replace_endings", call_replace_endings, METH_VARARGS, NULL},
    {"screen", call_screen, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
