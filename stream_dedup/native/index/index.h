/* The originals that a batch can meet, and how a key finds them. */
#ifndef INDEX_H
#define INDEX_H

#include "bitmap.h"
#include "table.h"
#include "texts.h"

enum { MOST_TABLES = 16 };

typedef struct {
    Slots slots;
    uint8_t *arena;
    int64_t *starts; /* of the records in the arena */
    Bitmap *bitmaps;
    size_t taken, rows, arena_capacity, row_capacity;
    /* A row's sequence number is numbers[row], or without `numbers` it is first_number + row. */
    const int64_t *numbers;
    int64_t first_number;
} Table;

typedef struct {
    Table tables[MOST_TABLES]; /* newest first; the first takes the new originals */
    size_t table_count;
    int64_t floor;
    /* The table of engine/index/forgotten.py: an id is forgotten in the originals below its `before`. */
    const uint64_t *forgotten;
    const int64_t *forgotten_before;
    size_t forgotten_count;
    /* From engine/groups/counting.py: rising numbers, and the time of each one's last copy. */
    const int64_t *timed;
    int64_t *last_ms;
    size_t timed_count;
    TextFiles files;
} Index;

typedef struct {
    const uint8_t *bytes;
    int64_t number;
    Bitmap bitmap;
} Candidate;

static inline void sort_descending(uint32_t *rows, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j && rows[j - 1] < rows[j]; j--) {
            uint32_t row = rows[j];
            rows[j] = rows[j - 1];
            rows[j - 1] = row;
        }
}

/* A key yields its KEY_CAP newest originals, however they are spread over the tables. */
static inline size_t find_newest(const Index *index, uint64_t key, Candidate *newest) {
    size_t wanted = key ? KEY_CAP : 0, count = 0;
    for (const Table *table = index->tables; wanted && table < index->tables + index->table_count; table++) {
        uint32_t rows[KEY_CAP];
        size_t hits = find_rows(table->slots, key, rows);
        if (hits > wanted) sort_descending(rows, hits);
        for (size_t i = 0; i < hits && wanted; i++) {
            if (rows[i] >= table->rows) continue; /* a view hides those that are not committed */
            wanted--;
            int64_t number = table->numbers ? table->numbers[rows[i]] : table->first_number + rows[i];
            if (number >= index->floor)
                newest[count++] = (Candidate){table->arena + table->starts[rows[i]], number, table->bitmaps[rows[i]]};
        }
    }
    return count;
}

bool is_forgotten(const Index *index, uint64_t id_hash, int64_t number);

/* NULL if the original is not among those. */
int64_t *last_copy_ms(const Index *index, int64_t number);

typedef struct {
    int64_t *numbers; /* has room for KEY_CAP for each key */
    size_t count, largest_record, longest_trailer;
} Listing;

/* The originals that these keys yield. One may be listed several times. */
void list_originals(const Index *index, const uint64_t *keys, size_t key_count, Listing *listing);

#endif
