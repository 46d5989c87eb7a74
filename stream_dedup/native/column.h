/* Strings side by side in one buffer, as sketch/columns.py holds them. */
#ifndef COLUMN_H
#define COLUMN_H

#include "common.h"

typedef struct {
    int64_t start, end;
} Bounds;

#define NULL_BOUNDS ((Bounds){-1, -1})

typedef struct {
    const uint8_t *data;
    const Bounds *bounds;
    size_t rows, size; /* the bytes of its rows */
} Column;

/* Its bytes are NULL if the row is. */
static inline Utf8 cell(Column column, size_t row) {
    Bounds at = column.bounds[row];
    return at.start < 0 ? (Utf8){0} : (Utf8){column.data + at.start, (size_t)(at.end - at.start)};
}

/* A column that is being filled. Its owner has made room. */
typedef struct {
    uint8_t *data;
    Bounds *next;
    size_t size;
} Writing;

static inline void write_bytes(Writing *out, Utf8 part) {
    if (part.length) memcpy(out->data + out->size, part.bytes, part.length);
    out->size += part.length;
}

static inline void end_row(Writing *out, size_t start, bool is_null) {
    *out->next++ = is_null ? NULL_BOUNDS : (Bounds){(int64_t)start, (int64_t)out->size};
}

static inline void write_row(Writing *out, Utf8 row) {
    write_bytes(out, row);
    end_row(out, out->size - row.length, !row.bytes);
}

#endif
