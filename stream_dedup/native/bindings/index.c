/* Python's entry to the index loops. _native.pyi documents the arguments. */
#include "arguments.h"
#include "../index/bloom.h"
#include "../index/index.h"
#include "../index/segment.h"

static PyObject *call_list_postings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *slots_in, *postings_out;
    if (!PyArg_ParseTuple(args, "OO", &slots_in, &postings_out)) return NULL;
    OPEN_LOANS(loans);
    Array postings = borrow_writable(&loans, postings_out, sizeof(uint64_t));
    Slots slots = borrow_slots(&loans, slots_in, postings.count);
    size_t count = 0;
    if (!loans.failed) WITHOUT_GIL(count = list_postings(slots, postings.data, postings.count));
    require(&loans, count == postings.count, "a place for each posting");
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_find_postings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *postings_in, *keys_in, *found_out;
    if (!PyArg_ParseTuple(args, "OOO", &postings_in, &keys_in, &found_out)) return NULL;
    OPEN_LOANS(loans);
    Array postings = borrow(&loans, postings_in, sizeof(uint64_t)), keys = borrow(&loans, keys_in, sizeof(uint64_t));
    Array found = borrow_writable(&loans, found_out, sizeof(uint64_t));
    size_t count = 0;
    if (require(&loans, found.count >= KEY_CAP * keys.count, "room for each key's postings"))
        WITHOUT_GIL_IF(keys.count > FEW_KEYS, count = find_postings(postings.data, postings.count, keys.data, keys.count, found.data));
    return finish(&loans, PyLong_FromSize_t(count));
}

static PyObject *call_probe_postings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *slots_in, *keys_in, *found_out;
    Py_ssize_t taken;
    if (!PyArg_ParseTuple(args, "OnOO", &slots_in, &taken, &keys_in, &found_out)) return NULL;
    OPEN_LOANS(loans);
    Slots slots = borrow_slots(&loans, slots_in, (size_t)taken);
    Array keys = borrow(&loans, keys_in, sizeof(uint64_t)), found = borrow_writable(&loans, found_out, sizeof(uint64_t));
    size_t count = 0;
    if (require(&loans, found.count >= KEY_CAP * keys.count, "room for each key's postings"))
        WITHOUT_GIL_IF(keys.count > FEW_KEYS, count = probe_postings(slots, keys.data, keys.count, found.data));
    return finish(&loans, PyLong_FromSize_t(count));
}

static PyObject *call_insert_postings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *slots_in, *postings_in;
    Py_ssize_t taken;
    if (!PyArg_ParseTuple(args, "OnO", &slots_in, &taken, &postings_in)) return NULL;
    OPEN_LOANS(loans);
    Array postings = borrow(&loans, postings_in, sizeof(uint64_t));
    Slots slots = borrow_slots(&loans, slots_in, (size_t)taken + postings.count);
    if (!loans.failed)
        WITHOUT_GIL_IF(postings.count > FEW_KEYS, taken += (Py_ssize_t)insert_postings(slots, postings.data, postings.count));
    return finish(&loans, PyLong_FromSsize_t(taken));
}

static PyObject *call_locate_records(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *records_in, *starts_out, *bitmaps_out;
    if (!PyArg_ParseTuple(args, "OOO", &records_in, &starts_out, &bitmaps_out)) return NULL;
    OPEN_LOANS(loans);
    Array words = borrow(&loans, records_in, sizeof(uint32_t));
    Array starts = borrow_writable(&loans, starts_out, sizeof(int64_t));
    Array bitmaps = borrow_writable(&loans, bitmaps_out, sizeof(Bitmap));
    if (require(&loans, starts.count == bitmaps.count + 1, "a start for each bitmap, and an end"))
        require_ok(&loans, locate_records(words.data, 4 * words.count, starts.data, bitmaps.count));
    for (size_t i = 0; i < bitmaps.count && !loans.failed; i++) {
        Record record = read_record((uint8_t *)words.data + ((int64_t *)starts.data)[i]);
        ((Bitmap *)bitmaps.data)[i] = bitmap_of(&record);
    }
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_copy_records(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *records_in, *files_in, *result = NULL;
    int strips;
    if (!PyArg_ParseTuple(args, "OOp", &records_in, &files_in, &strips)) return NULL;
    OPEN_LOANS(loans);
    Array words = borrow(&loans, records_in, sizeof(uint32_t));
    TextFiles files = borrow_files(&loans, files_in);
    Scratch out = {0};
    size_t used = 0;
    Status status = reserve(&out, 4 * words.count) ? OK : NO_MEMORY;
    if (require_ok(&loans, status))
        WITHOUT_GIL_IF(4 * words.count > FEW_BYTES, status = copy_records(&files, words.data, 4 * words.count, strips, &out, &used));
    if (require_ok(&loans, status))
        result = Py_BuildValue("NK", PyBytes_FromStringAndSize(out.data, (Py_ssize_t)used), (unsigned long long)files.size);
    close_text_files(&files);
    free(out.data);
    return finish(&loans, result);
}

static PyObject *call_pick_records(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *pages, *places_in, *result = NULL;
    if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &pages, &places_in)) return NULL;
    OPEN_LOANS(loans);
    Array places = borrow(&loans, places_in, 2 * sizeof(int64_t));
    Scratch picked = {0};
    size_t used = 0;
    for (size_t i = 0; i < places.count && !loans.failed; i++) {
        const int64_t *place = (const int64_t *)places.data + 2 * i;
        PyObject *page = PyList_GetItem(pages, (Py_ssize_t)place[0]);
        char *bytes;
        Py_ssize_t length;
        if ((loans.failed = !page || PyBytes_AsStringAndSize(page, &bytes, &length) < 0)) break;
        size_t start, size = find_record((uint8_t *)bytes, (size_t)length, (size_t)place[1], &start);
        if (!require_ok(&loans, !size ? MALFORMED : reserve(&picked, used + size) ? OK : NO_MEMORY)) break;
        memcpy((char *)picked.data + used, bytes + start, size);
        used += size;
    }
    if (!loans.failed) result = PyBytes_FromStringAndSize(picked.data, (Py_ssize_t)used);
    free(picked.data);
    return finish(&loans, result);
}

static bool has_surrogate(Utf8 text) {
    for (const uint8_t *at = text.bytes, *end = at + text.length; (at = memchr(at, 0xED, (size_t)(end - at))) && ++at < end;)
        if (*at >= 0xA0) return true;
    return false;
}

static void hash_spellings(Column texts, uint32_t *hashes) {
    for (size_t row = 0; row < texts.rows; row++) {
        Utf8 text = cell(texts, row);
        hashes[row] = !text.bytes || has_surrogate(text) ? 0 : hash_spelling((const char *)text.bytes, text.length);
    }
}

static PyObject *call_hash_spellings(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *texts_in, *hashes_out;
    if (!PyArg_ParseTuple(args, "OO", &texts_in, &hashes_out)) return NULL;
    OPEN_LOANS(loans);
    Column texts = borrow_column(&loans, texts_in);
    Array hashes = borrow_writable(&loans, hashes_out, sizeof(uint32_t));
    if (require(&loans, hashes.count == texts.rows, "a hash for each text"))
        WITHOUT_GIL_IF(texts.size > LONG_COPY, hash_spellings(texts, hashes.data));
    return finish(&loans, Py_NewRef(Py_None));
}

static Bloom borrow_bloom(Loans *loans, PyObject *object) {
    Array words = borrow_writable(loans, object, BLOCK_WORDS * sizeof(uint64_t));
    require(loans, words.count > 0 && words.count <= UINT32_MAX, "a filter of 1 to 2^32 blocks");
    return (Bloom){words.data, words.count};
}

static PyObject *call_bloom_add(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bloom_in, *postings_in;
    if (!PyArg_ParseTuple(args, "OO", &bloom_in, &postings_in)) return NULL;
    OPEN_LOANS(loans);
    Bloom bloom = borrow_bloom(&loans, bloom_in);
    Array postings = borrow(&loans, postings_in, sizeof(uint64_t));
    if (!loans.failed) WITHOUT_GIL(bloom_add(bloom, postings.data, postings.count));
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_bloom_select(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bloom_in, *keys_in, *keys_out;
    if (!PyArg_ParseTuple(args, "OOO", &bloom_in, &keys_in, &keys_out)) return NULL;
    OPEN_LOANS(loans);
    Bloom bloom = borrow_bloom(&loans, bloom_in);
    Array keys = borrow(&loans, keys_in, sizeof(uint64_t));
    Array out = borrow_writable(&loans, keys_out, sizeof(uint64_t));
    size_t selected = 0;
    if (require(&loans, out.count >= keys.count, "room for every key"))
        WITHOUT_GIL_IF(keys.count > FEW_KEYS, selected = bloom_select(bloom, keys.data, keys.count, out.data));
    return finish(&loans, PyLong_FromSize_t(selected));
}

PyMethodDef index_functions[] = {
    {"insert_postings", call_insert_postings, METH_VARARGS, NULL},
    {"list_postings", call_list_postings, METH_VARARGS, NULL},
    {"find_postings", call_find_postings, METH_VARARGS, NULL},
    {"probe_postings", call_probe_postings, METH_VARARGS, NULL},
    {"locate_records", call_locate_records, METH_VARARGS, NULL},
    {"copy_records", call_copy_records, METH_VARARGS, NULL},
    {"pick_records", call_pick_records, METH_VARARGS, NULL},
    {"hash_spellings", call_hash_spellings, METH_VARARGS, NULL},
    {"bloom_add", call_bloom_add, METH_VARARGS, NULL},
    {"bloom_select", call_bloom_select, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
