/* Python's entry to the loops over JSON documents. _native.pyi documents the arguments. */
#include "arguments.h"
#include "../json/lines.h"
#include "../json/members.h"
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
    if (!PyArg_ParseTuple(args, "SO", &block_in, &lines_out)) return NULL;
    OPEN_LOANS(loans);
    Array block = borrow(&loans, block_in, 1), lines = borrow_writable(&loans, lines_out, sizeof(Bounds));
    size_t count = loans.failed ? 0 : find_objects(block.data, block.count, lines.data, lines.count);
    return finish(&loans, PyLong_FromSize_t(count));
}

static PyObject *call_find_members(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *documents_in, *names_in, *values_out, *kinds_out;
    if (!PyArg_ParseTuple(args, "OOOO", &documents_in, &names_in, &values_out, &kinds_out)) return NULL;
    OPEN_LOANS(loans);
    Column documents = borrow_column(&loans, documents_in), names = borrow_column(&loans, names_in);
    Array values = borrow_writable(&loans, values_out, sizeof(Bounds)), kinds = borrow_writable(&loans, kinds_out, 1);
    bool are_usual = false;
    if (require(&loans, kinds.count == names.rows && values.count == names.rows * documents.rows, "results for each name"))
        WITHOUT_GIL_IF(documents.size > LONG_SCAN, are_usual = find_members(documents, names, values.data, kinds.data));
    return finish(&loans, PyBool_FromLong(are_usual));
}

static PyObject *call_unescape_strings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *strings_in, *bounds_out, *data = NULL;
    if (!PyArg_ParseTuple(args, "OO", &strings_in, &bounds_out)) return NULL;
    OPEN_LOANS(loans);
    Column strings = borrow_column(&loans, strings_in);
    Array bounds = borrow_writable(&loans, bounds_out, sizeof(Bounds));
    if (require(&loans, bounds.count == strings.rows, "bounds for each row") &&
        (data = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)strings.size))) {
        Writing out = {(uint8_t *)PyBytes_AsString(data), bounds.data, 0};
        WITHOUT_GIL_IF(strings.size > LONG_COPY, unescape_strings(strings, &out));
        memset(out.data + out.size, 0, strings.size - out.size);
    }
    return finish(&loans, data);
}

PyMethodDef json_functions[] = {
    {"find_objects", call_find_objects, METH_VARARGS, NULL},
    {"find_members", call_find_members, METH_VARARGS, NULL},
    {"unescape_strings", call_unescape_strings, METH_VARARGS, NULL},
    {"screen", call_screen, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
