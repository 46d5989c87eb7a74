/* Python's entry to the sketching loops. _native.pyi documents the arguments. */
#include "arguments.h"
#include "../logs/templates.h"
#include "../text/minhash.h"
#include "../recipe1/shingles.h"
#include "../text/shingles.h"
#include "../text/terms.h"

static Filling borrow_filling(Loans *loans, PyObject *data, PyObject *offsets, size_t rows) {
    Array values = borrow_writable(loans, data, sizeof(uint32_t));
    Array bounds = borrow_writable(loans, offsets, sizeof(int64_t));
    require(loans, bounds.count == rows + 1, "an offset for each text, and one more");
    return (Filling){values.data, values.count, bounds.data};
}

Shingling borrow_shingling(Loans *loans, PyObject *object) {
    PyObject *table_in, *entities_in, *lexicon_in;
    unsigned long long seed;
    unsigned version, size, passages;
    int flags[5];
    if (!parse(loans, object, "IOOKIpppppIO", &version, &table_in, &entities_in, &seed, &size, &flags[0], &flags[1],
               &flags[2], &flags[3], &flags[4], &passages, &lexicon_in))
        return (Shingling){0};
    Array table = borrow(loans, table_in, sizeof(uint32_t));
    Array entities = borrow(loans, entities_in, sizeof(Entity));
    Array lexicon = borrow(loans, lexicon_in, sizeof(Lexicon));
    require(loans, table.count >= CODE_POINTS / BLOCK && *(uint32_t *)table.data <= table.count - BLOCK,
            "the Unicode table");
    require(loans, entities.count > LISTED_NUMBERS, "the entities");
    require(loans, lexicon.count == 1, "the lexicon");
    require(loans, size > 0 && size <= LONGEST_SHINGLE, "a size from 1 to 64");
    require(loans, passages <= MOST_PASSAGES, "at most 64 passages");
    return (Shingling){version, {table.data, table.count}, {entities.data, entities.count}, seed, size, flags[0],
                       flags[1], flags[2], flags[3], flags[4], passages, lexicon.data, false};
}

static PyObject *call_shingle(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *texts_in, *how_in, *summaries_out, *hashes, *hash_offsets, *facts_out, *fact_offsets;
    int skips_wording;
    if (!PyArg_ParseTuple(args, "OOpO(OO)(OO)", &texts_in, &how_in, &skips_wording,
                          &summaries_out, &hashes, &hash_offsets, &facts_out, &fact_offsets))
        return NULL;
    OPEN_LOANS(loans);
    size_t count = borrow_column(&loans, texts_in).rows;
    Utf8 *texts = borrow_texts(&loans, texts_in, 0, count);
    Shingling how = borrow_shingling(&loans, how_in);
    how.skips_wording = skips_wording;
    Array summaries = borrow_writable(&loans, summaries_out, sizeof(uint64_t));
    Filling shingles = borrow_filling(&loans, hashes, hash_offsets, count);
    Filling facts = borrow_filling(&loans, facts_out, fact_offsets, count);
    Shingler *shingle = how.version == 1 ? shingle_recipe1 : shingle_texts;
    Status status = OK;
    if (require(&loans, summaries.count == count * summary_width(&how), "a summary a text"))
        WITHOUT_GIL(status = shingle(&how, texts, count, summaries.data, shingles, facts));
    free(texts);
    if (status != NO_ROOM) require_ok(&loans, status);
    return finish(&loans, PyBool_FromLong(status == OK));
}

static PyObject *call_find_terms(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *texts_in, *how_in, *rarities_in, *terms_out, *term_offsets, *keys_out;
    if (!PyArg_ParseTuple(args, "OOO(OO)O", &texts_in, &how_in, &rarities_in, &terms_out, &term_offsets, &keys_out))
        return NULL;
    OPEN_LOANS(loans);
    size_t count = borrow_column(&loans, texts_in).rows;
    Utf8 *texts = borrow_texts(&loans, texts_in, 0, count);
    Shingling how = borrow_shingling(&loans, how_in);
    Array rarities = borrow(&loans, rarities_in, sizeof(uint32_t));
    Array keys = borrow_writable(&loans, keys_out, TERM_KEYS * sizeof(uint64_t));
    Filling terms = borrow_filling(&loans, terms_out, term_offsets, count);
    Status status = OK;
    if (require(&loans, keys.count == count && how.version > 2, "keys for each text, and a recipe with terms"))
        WITHOUT_GIL(status = find_terms(&how, (Rarities){rarities.data, rarities.count}, texts, count, terms, keys.data));
    free(texts);
    require_ok(&loans, status);
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_templates(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *lines_in, *table_in, *ends_out;
    int keeps_names;
    if (!PyArg_ParseTuple(args, "OOpO", &lines_in, &table_in, &keeps_names, &ends_out)) return NULL;
    OPEN_LOANS(loans);
    Array table = borrow(&loans, table_in, sizeof(CueEntry)), ends = borrow_writable(&loans, ends_out, sizeof(size_t));
    Utf8 *lines = borrow_texts(&loans, lines_in, 0, ends.count);
    Scratch out = {0};
    Status status = OK;
    if (require(&loans, table.count == CUE_SLOTS, "the cues"))
        WITHOUT_GIL(status = write_templates(table.data, keeps_names, lines, ends.count, &out, ends.data));
    PyObject *templates = NULL;
    if (require_ok(&loans, status))
        templates = PyBytes_FromStringAndSize(out.data, ends.count ? (Py_ssize_t)((size_t *)ends.data)[ends.count - 1] : 0);
    free(lines), free(out.data);
    return finish(&loans, templates);
}

static PyObject *sample(PyObject *args, void (*sampler)(Ragged, uint64_t, size_t, uint32_t *)) {
    PyObject *sets_in, *signatures;
    unsigned long long seed;
    int samples;
    if (!PyArg_ParseTuple(args, "OKiO", &sets_in, &seed, &samples, &signatures)) return NULL;
    OPEN_LOANS(loans);
    Ragged sets = borrow_ragged(&loans, sets_in, sizeof(uint32_t));
    Array out = borrow_writable(&loans, signatures, sizeof(uint32_t));
    require(&loans, samples > 0 && samples <= MOST_SAMPLES, "from 1 to 1024 samples");
    if (require(&loans, out.count == sets.rows * (size_t)samples, "a signature for each set"))
        WITHOUT_GIL(sampler(sets, seed, (size_t)samples, out.data));
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *call_minhash(PyObject *Py_UNUSED(module), PyObject *args) {
    return sample(args, minhash);
}

static PyObject *call_one_permutation(PyObject *Py_UNUSED(module), PyObject *args) {
    return sample(args, one_permutation);
}

static PyObject *call_hash_groups(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *values_in, *columns_in, *hashes;
    int width, size;
    if (!PyArg_ParseTuple(args, "OiOiO", &values_in, &width, &columns_in, &size, &hashes)) return NULL;
    OPEN_LOANS(loans);
    if (!require(&loans, width > 0 && size > 0, "a width and a size")) return NULL;
    Array values = borrow(&loans, values_in, sizeof(uint32_t));
    Array columns = borrow(&loans, columns_in, sizeof(uint32_t));
    Array out = borrow_writable(&loans, hashes, sizeof(uint64_t));
    for (size_t i = 0; i < columns.count && !loans.failed; i++)
        require(&loans, ((uint32_t *)columns.data)[i] < (uint32_t)width, "columns within the width");
    size_t rows = values.count / (size_t)width, groups = columns.count / (size_t)size;
    if (require(&loans, out.count == rows * groups, "a hash for each row and group"))
        WITHOUT_GIL(hash_groups(values.data, rows, (size_t)width, columns.data, groups, (size_t)size,
                                out.data));
    return finish(&loans, Py_NewRef(Py_None));
}

PyMethodDef sketch_functions[] = {
    {"shingle", call_shingle, METH_VARARGS, NULL},
    {"find_terms", call_find_terms, METH_VARARGS, NULL},
    {"templates", call_templates, METH_VARARGS, NULL},
    {"minhash", call_minhash, METH_VARARGS, NULL},
    {"one_permutation", call_one_permutation, METH_VARARGS, NULL},
    {"hash_groups", call_hash_groups, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
