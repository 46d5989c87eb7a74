#include "segment.h"

enum { AT_ONCE = 32, GUESSES = 3 };

/* Where the key would be if the postings were spread evenly, going by the one at `at`. */
static size_t next_guess(const uint64_t *postings, size_t count, size_t at, uint64_t key) {
    double guess = (double)at + ((double)(key >> 1) - (double)(postings[at] >> 1)) * 0x1p-63 * (double)count;
    return guess <= 0 ? 0 : MIN((size_t)guess, count - 1);
}

/* Gallops from the guess, so that even a poor one costs few steps. */
static size_t first_from(const uint64_t *postings, size_t count, size_t guess, uint64_t key) {
    size_t first = guess, end = guess;
    for (size_t step = 1; first && postings[first - 1] >= key; step *= 2) end = first - 1, first -= MIN(step, first);
    for (size_t step = 1; end < count && postings[end] < key; step *= 2) first = end + 1, end = MIN(end + step, count);
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (postings[middle] < key) first = middle + 1;
        else end = middle;
    }
    return first;
}

/* Keys are hashes, so a few guesses come close. Several keys take turns, and wait for memory together. */
size_t find_postings(const uint64_t *postings, size_t count, const uint64_t *keys, size_t key_count, uint64_t *found) {
    size_t written = 0;
    for (size_t first = 0; count && first < key_count; first += AT_ONCE) {
        size_t guesses[AT_ONCE] = {0}, some = MIN(AT_ONCE, key_count - first);
        for (int round = 0; round < GUESSES; round++)
            for (size_t i = 0; i < some; i++) {
                guesses[i] = next_guess(postings, count, guesses[i], keys[first + i]);
                prefetch(postings + guesses[i]);
            }
        for (size_t i = 0; i < some; i++) {
            size_t at = first_from(postings, count, guesses[i], keys[first + i]), end = MIN(at + KEY_CAP, count);
            while (at < end && key_of(postings[at]) == keys[first + i]) found[written++] = postings[at++];
        }
    }
    return written;
}
