#define _POSIX_C_SOURCE 200809L

#include "texts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_PATH = 4200, MOST_TEXT = 1 << 24, BUFFER = BOUND(1 << 19, 1000) };

static Status failure(int cause) {
    errno = cause;
    return SYSTEM_ERROR;
}

static int open_file(const TextFiles *files, uint32_t file, int flags) {
    char path[LONGEST_PATH];
    if (snprintf(path, sizeof path, "%s/%06u.texts", files->folder, file) >= LONGEST_PATH) return failure(ENAMETOOLONG);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0666);
}

/* In four lanes, which do not wait for each other. Persisted. */
static uint32_t checksum_of(const Record *record) {
    uint64_t lanes[4] = {0}, words[4], sum = 0;
    for (size_t part = 0; part < TEXT_PARTS; part++) {
        const uint8_t *bytes = record->parts[part];
        size_t left = record->lengths[part];
        for (; left >= sizeof words; bytes += sizeof words, left -= sizeof words) {
            memcpy(words, bytes, sizeof words);
            for (size_t lane = 0; lane < COUNT(lanes); lane++) lanes[lane] = absorb(lanes[lane], words[lane]);
        }
        sum = absorb(sum, hash_spelling((const char *)bytes, left));
    }
    for (size_t lane = 0; lane < COUNT(lanes); lane++) sum = absorb(sum, lanes[lane]);
    return (uint32_t)mix(sum);
}

static void set_flags(TextFiles *files, Record *record, unsigned flags) {
    files->header = *record->header;
    files->header.flags = (uint8_t)flags;
    record->header = &files->header;
}

Status flush_texts(TextFiles *files) {
    if (files->waiting && !files->writing.file) {
        if ((files->writing.descriptor = open_file(files, files->file, O_WRONLY | O_CREAT)) < 0) return SYSTEM_ERROR;
        files->writing.file = files->file;
    }
    for (const uint8_t *bytes = files->buffer.data; files->waiting;) {
        ssize_t written = pwrite(files->writing.descriptor, bytes, files->waiting, (off_t)(files->size - files->waiting));
        if (written < 0 && errno != EINTR) return SYSTEM_ERROR;
        if (written > 0) bytes += written, files->waiting -= (size_t)written;
    }
    return OK;
}

Status fetch_text(TextFiles *files, Record *record) {
    if (!is_apart(record->header)) return OK;
    Place place = *(const Place *)record->parts[TEXT];
    size_t size = text_size(record->lengths);
    if (!files->folder || !place.file || size > MOST_TEXT || place.offset > INT64_MAX - MOST_TEXT) return MALFORMED;
    if (!reserve(&files->text, size)) return NO_MEMORY;
    if (place.file == files->file && place.offset + size > files->size - files->waiting && flush_texts(files) != OK)
        return SYSTEM_ERROR;
    if (files->reading.file != place.file) {
        if (files->reading.file) close(files->reading.descriptor);
        files->reading.descriptor = open_file(files, place.file, O_RDONLY);
        files->reading.file = files->reading.descriptor < 0 ? 0 : place.file;
        if (!files->reading.file) return SYSTEM_ERROR;
    }
    for (size_t done = 0; done < size;) {
        ssize_t read = pread(files->reading.descriptor, (char *)files->text.data + done, size - done, (off_t)(place.offset + done));
        if (read > 0) done += (size_t)read;
        else if (!read || errno != EINTR) return failure(read ? errno : EBADMSG);
    }
    point_at_parts(record, files->text.data);
    set_flags(files, record, record->header->flags & ~(unsigned)IS_APART);
    return checksum_of(record) == place.checksum ? OK : failure(EBADMSG);
}

Status place_text(TextFiles *files, Record *record) {
    Status status = fetch_text(files, record);
    size_t size = text_size(record->lengths);
    if (status != OK || !files->file || size < SHORTEST_APART) return status;
    if (files->waiting + size > BUFFER && (status = flush_texts(files)) != OK) return status;
    if (!reserve(&files->buffer, MAX(size, BUFFER))) return NO_MEMORY;
    files->place = (Place){files->file, checksum_of(record), files->size};
    for (size_t part = 0; part < TEXT_PARTS; files->waiting += record->lengths[part++])
        if (record->lengths[part]) memcpy((char *)files->buffer.data + files->waiting, record->parts[part], record->lengths[part]);
    files->size += size;
    record->parts[TEXT] = (const uint8_t *)&files->place;
    set_flags(files, record, record->header->flags | IS_APART);
    return OK;
}

Status copy_records(TextFiles *files, const uint8_t *bytes, size_t length, bool strips, Scratch *out, size_t *used) {
    for (size_t at = 0, size; at < length; at += size) {
        if (!(size = size_at(bytes, length, at))) return MALFORMED;
        Record record = read_record(bytes + at);
        if (record.header->flags & IS_UNSHOWN) { /* its text has been purged, or is about to be */
            memset(record.lengths, 0, TEXT_PARTS * sizeof *record.lengths);
            set_flags(files, &record, record.header->flags & ~(unsigned)IS_APART);
        }
        Status status = place_text(files, &record);
        if (status != OK) return status;
        Header header = *record.header;
        if (strips && header.flags & HAS_TEXT) {
            header.fingerprint = header.size = header.sample_length = header.fact_count = 0;
            header.trailer_length = (uint16_t)MIN(policy_words(&header), FIRST_KEY);
            header.flags &= (uint8_t)~(IS_CUT_SHORT | HAS_FIELDS);
            record.header = &header, record.lengths[READING] = 0;
        }
        if (!reserve(out, *used + record_size(&record))) return NO_MEMORY;
        *used += write_record(&record, (uint8_t *)out->data + *used);
    }
    return flush_texts(files);
}

void close_text_files(TextFiles *files) {
    int cause = errno;
    if (files->reading.file) close(files->reading.descriptor);
    if (files->writing.file) close(files->writing.descriptor);
    free(files->text.data);
    free(files->buffer.data);
    errno = cause;
}
