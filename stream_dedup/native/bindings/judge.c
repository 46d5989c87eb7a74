/* Python's entry to the judge. _native.pyi documents the arguments. */
#include "arguments.h"
#include "../judge/differences.h"
#include "../judge/judge.h"
#include "../judge/prefilter.h"

/* Also gives the way to read texts, or None. */
static Rule borrow_rule(Loans *loans, PyObject *object, PyObject **language) {
    Rule rule = {0};
    PyObject *estimates_in, *recipe;
    long long window_ms, renewal_ms;
    unsigned least_shingles, least_evidence, least_wrapped, slack;
    if (!parse(loans, object, "(dddLIIdIIILpd)IOOO", &rule.threshold, &rule.containment, &rule.wrapping,
               &window_ms, &least_shingles, &least_evidence, &rule.most_growth, &least_wrapped, &slack,
               &rule.checks, &renewal_ms, &rule.against_latest, &rule.story_threshold, &rule.slot_bits, &estimates_in,
               &recipe, language))
        return rule;
    Array estimates = borrow(loans, estimates_in, sizeof(double));
    require(loans, !rule.slot_bits || 32 % rule.slot_bits == 0, "slots that divide 32 bits");
    rule.window_ms = window_ms;
    rule.renewal_ms = renewal_ms;
    rule.least_shingles = least_shingles;
    rule.least_evidence = least_evidence;
    rule.least_wrapped = least_wrapped;
    rule.slack = slack;
    rule.estimates = estimates.data;
    rule.estimate_count = estimates.count;
    return rule;
}

static Language borrow_language(Loans *loans, PyObject *object) {
    PyObject *own, *newest, *slots_in, *common_in;
    if (object == Py_None || !parse(loans, object, "OOOO", &own, &newest, &slots_in, &common_in)) return (Language){0};
    Array slots = borrow(loans, slots_in, sizeof(Entry)), common = borrow(loans, common_in, 1);
    require(loans, slots.count == GLOSSARY_SLOTS && common.count, "the glossary and the common words");
    Language language = {borrow_shingling(loans, own), borrow_shingling(loans, newest), {slots.data, common.data, common.count}};
    language.newest.skips_wording = true;
    return language;
}

static Messages borrow_messages(Loans *loans, PyObject *object) {
    PyObject *headers_in, *keys_in, *samples, *facts, *ids, *trailers, *released_in;
    int has_story_keys;
    if (!parse(loans, object, "OOOOOOpO", &headers_in, &keys_in, &samples, &facts, &ids, &trailers, &has_story_keys, &released_in))
        return (Messages){0};
    Array headers = borrow(loans, headers_in, sizeof(Header));
    Array keys = borrow(loans, keys_in, sizeof(uint64_t));
    Array released = borrow(loans, released_in, sizeof(bool));
    size_t rows = headers.count;
    Messages messages = {headers.data, keys.data, rows ? keys.count / rows : FIRST_BAND_KEY,
                         borrow_ragged(loans, samples, sizeof(uint32_t)),
                         borrow_ragged(loans, facts, sizeof(uint32_t)), borrow_ragged(loans, ids, 1),
                         borrow_ragged(loans, trailers, sizeof(uint64_t)), {NULL}, 0, has_story_keys && rows,
                         released.count == rows ? released.data : NULL};
    require(loans, messages.keys_each >= FIRST_BAND_KEY + (size_t)STORY_KEYS * messages.has_story_keys && messages.keys_each <= MOST_KEYS,
            "from 2 to 512 keys a message");
    require(loans, messages.samples.rows == rows && messages.facts.rows == rows &&
                   messages.ids.rows == rows && messages.trailers.rows == rows, "columns of one length");
    return messages;
}

/* Of the rows from `first` up to `end`. None stands for a part that none has. */
static void borrow_parts(Loans *loans, PyObject *object, size_t first, size_t end, Messages *messages) {
    PyObject *parts[PARTS];
    if (!parse(loans, object, "OOOO", &parts[TEXT], &parts[DETAILS], &parts[READING], &parts[NOTES])) return;
    messages->first_part = first;
    for (size_t part = 0; part < PARTS; part++)
        if (parts[part] != Py_None) messages->parts[part] = borrow_texts(loans, parts[part], first, end - first);
}

static void free_parts(Messages *messages) {
    for (size_t part = 0; part < PARTS; part++) free(messages->parts[part]);
}

static PyObject *call_write_records(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *messages_in, *parts_in, *records_out;
    if (!PyArg_ParseTuple(args, "OOO", &messages_in, &parts_in, &records_out)) return NULL;
    OPEN_LOANS(loans);
    Messages messages = borrow_messages(&loans, messages_in);
    borrow_parts(&loans, parts_in, 0, messages.ids.rows, &messages);
    Array out = borrow_writable(&loans, records_out, sizeof(uint32_t));
    size_t written = 0;
    for (size_t row = 0; row < messages.ids.rows && !loans.failed; row++) {
        Record record;
        if (require_ok(&loans, !read_message(&messages, row, &record) ? MALFORMED
                               : record_size(&record) > 4 * out.count - written ? NO_ROOM : OK))
            written += write_record(&record, (uint8_t *)out.data + written);
    }
    free_parts(&messages);
    return finish(&loans, PyLong_FromSize_t(written));
}

/* Trusts `starts`, which only locate_records and judge write. */
static Table borrow_table(Loans *loans, PyObject *object) {
    PyObject *slots, *arena_in, *starts_in, *bitmaps_in, *numbers_in;
    Py_ssize_t taken, rows;
    long long first_number;
    if (!parse(loans, object, "OnOOOnLO", &slots, &taken, &arena_in, &starts_in, &bitmaps_in, &rows,
               &first_number, &numbers_in))
        return (Table){0};
    Array arena = borrow_writable(loans, arena_in, 1);
    Array starts = borrow_writable(loans, starts_in, sizeof(int64_t));
    Array bitmaps = borrow_writable(loans, bitmaps_in, sizeof(Bitmap));
    Array numbers = borrow(loans, numbers_in, sizeof(int64_t));
    require(loans, (size_t)rows < starts.count && (size_t)rows <= bitmaps.count &&
                   (!numbers.count || numbers.count == (size_t)rows), "a start, a bitmap and a number for each row");
    return (Table){borrow_slots(loans, slots, (size_t)taken), arena.data, starts.data, bitmaps.data,
                   (size_t)taken, (size_t)rows, arena.count, MIN(starts.count - 1, bitmaps.count),
                   numbers.count ? numbers.data : NULL, first_number};
}

static void borrow_index(Loans *loans, PyObject *object, Index *index) {
    PyObject *tables, *hashes_in, *before_in, *timed_in, *last_in;
    long long floor;
    if (!parse(loans, object, "O!L(OO)(OO)", &PyList_Type, &tables, &floor, &hashes_in, &before_in,
               &timed_in, &last_in))
        return;
    Array hashes = borrow(loans, hashes_in, sizeof(uint64_t));
    Array before = borrow(loans, before_in, sizeof(int64_t));
    Array timed = borrow(loans, timed_in, sizeof(int64_t));
    Array last = borrow_writable(loans, last_in, sizeof(int64_t));
    *index = (Index){.table_count = (size_t)PyList_Size(tables), .floor = floor,
                     .forgotten = hashes.data, .forgotten_before = before.data,
                     .forgotten_count = MIN(hashes.count, before.count),
                     .timed = timed.data, .last_ms = last.data,
                     .timed_count = MIN(timed.count, last.count)};
    require(loans, index->table_count > 0 && index->table_count <= MOST_TABLES, "1 to 16 tables");
    for (size_t i = 0; i < index->table_count && !loans->failed; i++)
        index->tables[i] = borrow_table(loans, PyList_GetItem(tables, (Py_ssize_t)i));
}

static PyObject *call_list_originals(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *index_in, *keys_in, *numbers_out;
    if (!PyArg_ParseTuple(args, "OOO", &index_in, &keys_in, &numbers_out)) return NULL;
    OPEN_LOANS(loans);
    Index index;
    borrow_index(&loans, index_in, &index);
    Array keys = borrow(&loans, keys_in, sizeof(uint64_t));
    Array numbers = borrow_writable(&loans, numbers_out, sizeof(int64_t));
    Listing listing = {.numbers = numbers.data};
    if (require(&loans, numbers.count >= KEY_CAP * keys.count, "room for each key's originals"))
        WITHOUT_GIL_IF(keys.count > FEW_KEYS, list_originals(&index, keys.data, keys.count, &listing));
    return finish(&loans, Py_BuildValue("nnn", (Py_ssize_t)listing.count, (Py_ssize_t)listing.largest_record,
                                        (Py_ssize_t)listing.longest_trailer));
}

static PyObject *call_sift(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *rule_in, *messages_in, *slots_in, *bitmaps_in, *numbers_in, *is_newest_in, *is_needed_out, *language_in;
    if (!PyArg_ParseTuple(args, "OOOOOOO", &rule_in, &messages_in, &slots_in, &bitmaps_in, &numbers_in, &is_newest_in, &is_needed_out))
        return NULL;
    OPEN_LOANS(loans);
    Rule rule = borrow_rule(&loans, rule_in, &language_in);
    Messages messages = borrow_messages(&loans, messages_in);
    Array bitmaps = borrow(&loans, bitmaps_in, sizeof(Bitmap));
    Array is_needed = borrow_writable(&loans, is_needed_out, sizeof(bool));
    Array numbers = borrow(&loans, numbers_in, sizeof(int64_t)), is_newest = borrow(&loans, is_newest_in, sizeof(bool));
    Sifting found = {borrow_slots(&loans, slots_in, bitmaps.count), bitmaps.data, numbers.data, is_newest.data, is_needed.data,
                     bitmaps.count};
    Status status = OK;
    if (require(&loans, is_needed.count == found.count && numbers.count == found.count && is_newest.count == found.count,
                "columns of one length"))
        WITHOUT_GIL(status = sift(&rule, &messages, found));
    require_ok(&loans, status);
    return finish(&loans, Py_NewRef(Py_None));
}

static PyObject *bytes_of(Output out) { return PyBytes_FromStringAndSize(out.room.data, (Py_ssize_t)out.length); }

static PyObject *call_judge(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *rule_in, *messages_in, *index_in, *reasons_out, *similarities_out, *sizes_out, *postings_out;
    PyObject *parts_in, *files_in, *origins_out, *language_in = Py_None, *result = NULL;
    Py_ssize_t first, end;
    int store, lists_hosts;
    if (!PyArg_ParseTuple(args, "OOOnnppOOOOOOO", &rule_in, &messages_in, &parts_in, &first, &end, &store, &lists_hosts,
                          &index_in, &files_in, &reasons_out, &similarities_out, &sizes_out, &origins_out, &postings_out))
        return NULL;
    OPEN_LOANS(loans);
    Index index;
    Rule rule = borrow_rule(&loans, rule_in, &language_in);
    Messages messages = borrow_messages(&loans, messages_in);
    Language language = borrow_language(&loans, language_in);
    borrow_index(&loans, index_in, &index);
    index.files = borrow_files(&loans, files_in);
    Array reasons = borrow_writable(&loans, reasons_out, 1);
    Array similarities = borrow_writable(&loans, similarities_out, sizeof(double));
    Array sizes = borrow_writable(&loans, sizes_out, sizeof(uint32_t));
    Array origins = borrow_writable(&loans, origins_out, sizeof(Origin));
    Array postings = borrow_writable(&loans, postings_out, sizeof(uint64_t));
    Outcome outcome = {.reasons = reasons.data, .similarities = similarities.data, .sizes = sizes.data,
                       .origins = origins.count ? origins.data : NULL, .postings = postings.data,
                       .posting_capacity = postings.count, .lists_hosts = lists_hosts};
    size_t rows = MIN(MIN(messages.ids.rows, sizes.count), MIN(reasons.count, similarities.count));
    Status status = OK;
    require(&loans, !origins.count || origins.count >= rows, "an origin for each row, or none");
    if (require(&loans, first >= 0 && first <= end && (size_t)end <= rows, "rows within the batch"))
        borrow_parts(&loans, parts_in, (size_t)first, (size_t)end, &messages);
    if (!loans.failed)
        WITHOUT_GIL(status = judge(&rule, language_in == Py_None ? NULL : &language, &messages, (size_t)first, (size_t)end,
                                   store, &index, &outcome));
    if (require_ok(&loans, status))
        result = Py_BuildValue("NNNNnnnnK", bytes_of(outcome.originals), bytes_of(outcome.stories), bytes_of(outcome.hosts),
            PyBytes_FromStringAndSize(outcome.displaced.data, (Py_ssize_t)(outcome.displaced_count * sizeof(uint64_t))),
            (Py_ssize_t)outcome.checked, (Py_ssize_t)outcome.posting_count,
            (Py_ssize_t)index.tables[0].rows, (Py_ssize_t)index.tables[0].taken, (unsigned long long)index.files.size);
    close_text_files(&index.files);
    free_parts(&messages);
    free(outcome.originals.room.data), free(outcome.stories.room.data), free(outcome.hosts.room.data);
    free(outcome.displaced.data);
    return finish(&loans, result);
}

static Status compare_texts(const Language *language, const Utf8 *texts, unsigned checks, Output *out) {
    Reader reader = {.pair = {.new.glossary = &language->glossary, .old.glossary = &language->glossary}};
    Pair *pair = &reader.pair;
    if ((pair->status = read_words(&pair->old, &language->newest, texts[0])) == OK &&
        (pair->status = read_words(&pair->new, &language->newest, texts[1])) == OK)
        out->length = 2 * sizeof(Extent) * list_differences(pair, checks, &out->room);
    free_reader(&reader);
    return pair->status;
}

static PyObject *call_list_differences(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *language_in, *texts_in, *result = NULL;
    unsigned checks;
    if (!PyArg_ParseTuple(args, "O!OI", &PyTuple_Type, &language_in, &texts_in, &checks)) return NULL;
    OPEN_LOANS(loans);
    Language language = borrow_language(&loans, language_in);
    Utf8 *texts = borrow_texts(&loans, texts_in, 0, 2);
    Output out = {0};
    Status status = OK;
    if (!loans.failed) WITHOUT_GIL_IF(texts[0].length + texts[1].length > FEW_BYTES, status = compare_texts(&language, texts, checks, &out));
    if (require_ok(&loans, status)) result = bytes_of(out);
    free(texts), free(out.room.data);
    return finish(&loans, result);
}

PyMethodDef judge_functions[] = {
    {"list_differences", call_list_differences, METH_VARARGS, NULL},
    {"write_records", call_write_records, METH_VARARGS, NULL},
    {"list_originals", call_list_originals, METH_VARARGS, NULL},
    {"sift", call_sift, METH_VARARGS, NULL},
    {"judge", call_judge, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
