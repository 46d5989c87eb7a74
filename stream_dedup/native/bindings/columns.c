/* The loops of sketch/columns.py. _native.pyi documents the arguments. */
#include "arguments.h"

/* There may be more than one set of loans can hold, so only the list keeps them alive. */
static Column *columns_in(Loans *loans, PyObject *list, size_t *size) {
    size_t count = (size_t)PyList_Size(list);
    Column *columns = malloc((count + 1) * sizeof *columns);
    require_ok(loans, columns ? OK : NO_MEMORY);
    for (size_t i = 0; i < count && !loans->failed; i++) {
        OPEN_LOANS(own);
        columns[i] = borrow_column(&own, PyList_GetItem(list, (Py_ssize_t)i));
        *size += columns[i].size;
        loans->failed = own.failed;
        finish(&own, NULL);
    }
    return columns;
}

static void zip(const Column *columns, size_t count, Writing *out) {
    for (size_t row = 0; row < columns[0].rows; row++) {
        size_t start = out->size;
        bool is_null = true;
        for (size_t i = 0; i < count; i++) {
            Utf8 part = cell(columns[i], row);
            write_bytes(out, part);
            is_null &= !part.bytes;
        }
        end_row(out, start, is_null);
    }
}

static void stack(const Column *columns, size_t count, Writing *out) {
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < columns[i].rows; row++) write_row(out, cell(columns[i], row));
}

static PyObject *combine(PyObject *args, void (*loop)(const Column *, size_t, Writing *)) {
    PyObject *list, *bounds_out, *data = NULL;
    if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &list, &bounds_out)) return NULL;
    OPEN_LOANS(loans);
    size_t count = (size_t)PyList_Size(list), size = 0, rows = 0;
    Column *columns = columns_in(&loans, list, &size);
    Array bounds = borrow_writable(&loans, bounds_out, sizeof(Bounds));
    for (size_t i = 0; i < count && !loans.failed; i++) {
        rows = loop == zip ? columns[i].rows : rows + columns[i].rows;
        require(&loans, loop != zip || rows == bounds.count, "columns of one length");
    }
    if (require(&loans, rows == bounds.count && (count || loop != zip), "bounds for each row") &&
        (data = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size))) {
        Writing out = {(uint8_t *)PyBytes_AsString(data), bounds.data, 0};
        WITHOUT_GIL_IF(size > LONG_COPY, loop(columns, count, &out));
    }
    free(columns);
    return finish(&loans, data);
}

static PyObject *call_zip_columns(PyObject *Py_UNUSED(module), PyObject *args) { return combine(args, zip); }
static PyObject *call_stack_columns(PyObject *Py_UNUSED(module), PyObject *args) { return combine(args, stack); }

static PyObject *call_split_column(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *column_in;
    int as_text;
    if (!PyArg_ParseTuple(args, "Op", &column_in, &as_text)) return NULL;
    OPEN_LOANS(loans);
    Column column = borrow_column(&loans, column_in);
    PyObject *rows = loans.failed ? NULL : PyList_New((Py_ssize_t)column.rows);
    for (size_t row = 0; rows && row < column.rows; row++) {
        Utf8 own = cell(column, row);
        PyObject *each = as_text && own.bytes ? PyUnicode_DecodeUTF8((const char *)own.bytes, (Py_ssize_t)own.length, "surrogatepass")
                                              : bytes_or_none(own);
        if (!each || PyList_SetItem(rows, (Py_ssize_t)row, each) < 0) Py_CLEAR(rows);
    }
    return finish(&loans, rows);
}

PyMethodDef column_functions[] = {
    {"zip_columns", call_zip_columns, METH_VARARGS, NULL},
    {"stack_columns", call_stack_columns, METH_VARARGS, NULL},
    {"split_column", call_split_column, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
