#include "index.h"

bool is_forgotten(const Index *index, uint64_t id_hash, int64_t number) {
    for (size_t step = 0; step < index->forgotten_count; step++) {
        size_t at = (id_hash + step) & (index->forgotten_count - 1);
        if (!index->forgotten_before[at]) break;
        if (index->forgotten[at] == id_hash) return number < index->forgotten_before[at];
    }
    return false;
}

int64_t *last_copy_ms(const Index *index, int64_t number) {
    for (size_t first = 0, end = index->timed_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (index->timed[middle] == number) return &index->last_ms[middle];
        if (index->timed[middle] < number) first = middle + 1;
        else end = middle;
    }
    return NULL;
}

void list_originals(const Index *index, const uint64_t *keys, size_t key_count, Listing *listing) {
    for (const uint64_t *key = keys; key < keys + key_count; key++) {
        Candidate newest[KEY_CAP];
        size_t hits = find_newest(index, key_of(*key), newest);
        for (size_t i = 0; i < hits; i++) {
            Record original = read_record(newest[i].bytes);
            listing->numbers[listing->count++] = newest[i].number;
            listing->largest_record = MAX(listing->largest_record, whole_size(&original));
            listing->longest_trailer = MAX(listing->longest_trailer, original.header->trailer_length);
        }
    }
}
