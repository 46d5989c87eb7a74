#define _GNU_SOURCE /* for memmem */

#include "reader.h"

enum { OPENING_BYTES = 32 };

/* As the sketch saw it. */
static Status text_of(Reader *reader, Record record, Utf8 *text) {
    Status status = fetch_text(reader->files, &record);
    if (status != OK) return status;
    size_t own = record.lengths[TEXT], other = record.lengths[READING];
    *text = other ? (Utf8){record.parts[READING], other} : (Utf8){record.parts[TEXT], own};
    if (!other || *text->bytes != APPENDIX) return OK;
    if (!reserve(&reader->joined, own + other)) return NO_MEMORY;
    memcpy(reader->joined.data, record.parts[TEXT], own);
    memcpy((uint8_t *)reader->joined.data + own, record.parts[READING] + 1, other - 1);
    *text = (Utf8){reader->joined.data, own + other - 1};
    return OK;
}

static Status read_one(Reader *reader, const Record *record, Reading *reading) {
    if (!reader->language) return MALFORMED;
    reading->glossary = &reader->language->glossary;
    if (!(record->header->flags & HAS_TEXT)) return read_wording(reading, record->facts, record->header->fact_count);
    Utf8 text;
    Status status = text_of(reader, *record, &text);
    if (status != OK) return status;
    if (!reader->is_by_prints) return read_words(reading, &reader->language->newest, text);
    if (!reader->work && !(reader->work = new_workspace(&reader->language->own))) return NO_MEMORY;
    Item items[MOST_ITEMS];
    size_t count;
    return (status = word_text(reader->work, text, items, &count)) == OK ? read_wording(reading, items, count) : status;
}

Pair *read_pair(Reader *reader, const Record *message, const Record *original) {
    Pair *pair = &reader->pair;
    bool is_by_prints = !(message->header->flags & original->header->flags & HAS_TEXT);
    if (pair->status == OK && (reader->message != message->header || reader->is_by_prints != is_by_prints)) {
        reader->message = message->header, reader->is_by_prints = is_by_prints;
        pair->status = read_one(reader, message, &pair->new);
    }
    if (pair->status == OK) pair->status = read_one(reader, original, &pair->old);
    return pair->status == OK ? pair : NULL;
}

bool is_verbatim(Reader *reader, const Record *message, const Record *original) {
    Utf8 whole = {message->parts[TEXT], message->lengths[TEXT]}, part;
    if (message->lengths[READING] || original->lengths[READING] || original->lengths[TEXT] >= whole.length) return false;
    if (text_of(reader, *original, &part) != OK || !part.length) return false; /* the reading reports it */
    /* Only where its opening first stands, as memmem is slow to set up for a long text. */
    size_t opening = MIN(part.length, OPENING_BYTES);
    const uint8_t *start = memmem(whole.bytes, whole.length - part.length + opening, part.bytes, opening), *end = whole.bytes + whole.length;
    if (!start || (start > whole.bytes && start[-1] != ' ') || memcmp(start, part.bytes, part.length)) return false;
    for (const uint8_t *at = start + part.length; at < end; at++)
        if (at == start + part.length ? *at != ' ' : *at >= ASCII || strchr("?()&", *at)) return false;
    return true;
}

void free_reader(Reader *reader) {
    free_reading(&reader->pair.new), free_reading(&reader->pair.old);
    for (size_t i = 0; i < COUNT(reader->pair.rooms); i++) free(reader->pair.rooms[i].data);
    free_workspace(reader->work);
    free(reader->joined.data);
}
