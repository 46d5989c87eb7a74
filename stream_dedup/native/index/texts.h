/* Long texts lie apart from their records, in files that are only appended to. Copying them through
   the tables, the journal and the seals would halve the speed. See store/text_files.py. */
#ifndef TEXTS_H
#define TEXTS_H

#include "records.h"

enum { SHORTEST_APART = 512 };

/* Start it with the first three members alone, and end it with `close_text_files`. */
typedef struct {
    const char *folder; /* NULL if there are none */
    uint32_t file;      /* that takes long texts; with 0 they stay in their records */
    uint64_t size;      /* of that file, with the `waiting` bytes that are yet to be written */
    struct { uint32_t file; int descriptor; } reading, writing; /* open unless their file is 0 */
    Scratch text, buffer;
    size_t waiting;
    Header header;
    Place place;
} TextFiles;

/* Each of these two changes a record, which then holds until the next call of either. */
Status fetch_text(TextFiles *files, Record *record);
Status place_text(TextFiles *files, Record *record); /* where new ones go, from wherever it is */

/* Appends whole records to `out`, each with its text where new ones go. With `strips`, those that
   have a text lose all that can be derived from it. */
Status copy_records(TextFiles *files, const uint8_t *bytes, size_t length, bool strips, Scratch *out, size_t *used);

/* Writes what is waiting. */
Status flush_texts(TextFiles *files);

/* Keeps errno. */
void close_text_files(TextFiles *files);

#endif
