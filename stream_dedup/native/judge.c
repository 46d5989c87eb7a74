#include "judge.h"

enum { AHEAD = 3, SEEN_SLOTS = 2 * MOST_KEYS * KEY_CAP };

typedef struct {
    const uint8_t *bytes;
    int64_t number;
} Candidate;

typedef struct {
    Candidate items[MOST_KEYS * KEY_CAP];
    size_t count;
    /* A set of the items, to list each once. A slot counts only if it has the current stamp. */
    struct { uint32_t stamp, item; } seen[SEEN_SLOTS];
    uint32_t stamp;
    size_t seen_mask;
} Candidates;

typedef struct {
    Match match;
    Candidate original;
} Finding;

static void add_candidate(Candidates *found, Candidate candidate) {
    size_t at = (size_t)((uint64_t)candidate.number * GOLDEN >> 40) & found->seen_mask;
    for (; found->seen[at].stamp == found->stamp; at = (at + 1) & found->seen_mask)
        if (found->items[found->seen[at].item].number == candidate.number) return;
    found->seen[at].stamp = found->stamp;
    found->seen[at].item = (uint32_t)found->count;
    found->items[found->count++] = candidate;
    __builtin_prefetch(candidate.bytes);
    __builtin_prefetch(candidate.bytes + 64);
}

static void sort_descending(uint32_t *rows, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j && rows[j - 1] < rows[j]; j--) {
            uint32_t row = rows[j];
            rows[j] = rows[j - 1];
            rows[j - 1] = row;
        }
}

/* Each key yields its KEY_CAP newest originals, however they are spread over the tables. */
static void gather(const Index *index, const uint64_t *keys, size_t count, Candidates *found) {
    found->count = 0;
    found->stamp++;
    for (const uint64_t *key = keys; key < keys + count; key++) {
        size_t wanted = key_of(*key) ? KEY_CAP : 0;
        for (const Table *table = index->tables; wanted && table < index->tables + index->table_count; table++) {
            uint32_t rows[KEY_CAP];
            size_t hits = find_rows(table->slots, key_of(*key), rows);
            if (hits > wanted) sort_descending(rows, hits);
            for (size_t i = 0; i < hits && wanted; i++, wanted--) {
                if (rows[i] >= table->rows) continue;
                int64_t number = table->numbers ? table->numbers[rows[i]] : table->first_number + rows[i];
                if (number >= index->floor)
                    add_candidate(found, (Candidate){table->arena + table->starts[rows[i]], number});
            }
        }
    }
}

static bool is_forgotten(const Index *index, uint64_t id_hash, int64_t number) {
    for (size_t step = 0; step < index->forgotten_count; step++) {
        size_t at = (id_hash + step) & (index->forgotten_count - 1);
        if (!index->forgotten_before[at]) break;
        if (index->forgotten[at] == id_hash) return number < index->forgotten_before[at];
    }
    return false;
}

static bool shares_log(const Header *message, const Header *original) {
    return message->source && message->source == original->source;
}

static bool may_match(const Rule *rule, const Index *index, const Header *message, Candidate candidate) {
    const Header *original = (const Header *)candidate.bytes;
    if (message->scope != original->scope) return false;
    /* While a log is read again, the index holds originals that are yet to come. */
    if (shares_log(message, original) && original->offset >= message->offset) return false;
    if (message->time_ms != NO_TIME && original->time_ms != NO_TIME) {
        uint64_t apart = (uint64_t)message->time_ms - (uint64_t)original->time_ms;
        if ((message->time_ms < original->time_ms ? -apart : apart) > (uint64_t)rule->window_ms)
            return false;
    }
    return !is_forgotten(index, original->id_hash, candidate.number);
}

/* Any duplicate's reason comes before CHANGED. */
static unsigned rank(Reason reason) { return reason == CHANGED ? LINK + 1 : reason; }

/* Prefers the stronger reason, then the higher similarity, then the earlier original. */
static void consider(Finding *best, Match match, Candidate candidate) {
    if (match.reason == NEW) return;
    bool is_better = best->match.reason == NEW ? true
        : match.reason != best->match.reason ? rank(match.reason) < rank(best->match.reason)
        : match.similarity != best->match.similarity ? match.similarity > best->match.similarity
        : candidate.number < best->original.number;
    if (is_better) *best = (Finding){match, candidate};
}

/* Replays, edits and exact repeats, which need no verification. Returns false for the rest. */
static bool settle_by_identity(const Rule *rule, const Index *index, const Header *message,
                               const Candidates *found, Finding *best) {
    Finding same_id = {0}, other_id = {0};
    bool is_replay = false, is_edit = false;
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++) {
        const Header *original = (const Header *)candidate->bytes;
        bool has_text = original->fingerprint == message->fingerprint;
        bool has_id = original->id_hash == message->id_hash;
        is_replay |= has_text && shares_log(message, original) && original->offset == message->offset;
        if (!may_match(rule, index, message, *candidate)) continue;
        if (has_id && !(has_text && original->spelling == message->spelling)) is_edit = true;
        else if (has_text) consider(has_id ? &same_id : &other_id, (Match){EXACT, 1}, *candidate);
    }
    if (!is_replay && same_id.match.reason) *best = same_id;
    else if (is_edit) best->match.reason = EDIT;
    else if (!is_replay) *best = other_id;
    return is_replay || best->match.reason != NEW;
}

static Finding judge_one(const Rule *rule, const Index *index, Record message, const uint64_t *keys,
                         size_t key_count, Candidates *found, size_t *checked) {
    Finding best = {0};
    if (!message.header->size) return (Finding){.match.reason = EMPTY};
    gather(index, keys, FIRST_BAND_KEY, found);
    if (settle_by_identity(rule, index, message.header, found, &best)) return best;
    gather(index, keys + FIRST_BAND_KEY, key_count - FIRST_BAND_KEY, found);
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++) {
        Record original = read_record(candidate->bytes);
        if (original.header->id_hash == message.header->id_hash) continue;
        if (!may_match(rule, index, message.header, *candidate)) continue;
        consider(&best, verify(rule, message, original), *candidate);
        ++*checked;
    }
    return best;
}

static Status store_original(Table *table, Record record, const uint64_t *keys, size_t key_count,
                             Outcome *outcome, uint32_t *size) {
    size_t start = (size_t)table->starts[table->rows], end = start + record_size(record.header);
    if (end > table->arena_capacity || table->rows == table->row_capacity || table->rows > ROW_MASK ||
        table->taken + key_count >= table->slots.count)
        return NO_ROOM;
    write_record(record, table->arena + start);
    size_t posted_before = outcome->posting_count;
    for (size_t i = 0; i < key_count; i++) {
        if (!key_of(keys[i])) continue;
        uint64_t posting = key_of(keys[i]) | table->rows;
        outcome->postings[outcome->posting_count++] = posting;
        table->taken += insert_posting(table->slots, posting);
    }
    table->starts[++table->rows] = (int64_t)end;
    *size = (uint32_t)(end - start + POSTING_BYTES * (outcome->posting_count - posted_before));
    return OK;
}

static Status note_original(Outcome *outcome, Record original) {
    size_t length = original.header->id_length;
    if (!reserve(&outcome->originals, outcome->originals_length + length + 1)) return NO_MEMORY;
    uint8_t *to = (uint8_t *)outcome->originals.data + outcome->originals_length;
    memcpy(to, original.id, length);
    to[length] = 0xFF;
    outcome->originals_length += length + 1;
    return OK;
}

static void prefetch_slots(const Index *index, const uint64_t *keys, size_t count) {
    for (const Table *table = index->tables; table < index->tables + index->table_count; table++)
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&table->slots.data[home_of(table->slots, keys[i])]);
}

static bool read_message(const Messages *messages, size_t row, Record *message) {
    const Header *header = &messages->headers[row];
    *message = (Record){header, row_words(messages->samples, row), row_words(messages->facts, row),
                        (const uint8_t *)messages->ids.data + messages->ids.offsets[row]};
    return header->sample_length <= row_length(messages->samples, row) &&
           header->fact_count <= row_length(messages->facts, row) &&
           header->id_length <= row_length(messages->ids, row);
}

Status judge(const Rule *rule, const Messages *messages, size_t first, size_t end, bool store,
             Index *index, Outcome *outcome) {
    size_t key_count = messages->keys_each, seen_slots = 1;
    while (seen_slots < 2 * key_count * KEY_CAP) seen_slots *= 2;
    Candidates *found = malloc(sizeof *found);
    if (!found) return NO_MEMORY;
    memset(found->seen, 0, seen_slots * sizeof found->seen[0]);
    found->stamp = 0;
    found->seen_mask = seen_slots - 1;

    Status status = OK;
    for (size_t row = first; row < end && status == OK; row++) {
        const uint64_t *keys = messages->keys + row * key_count;
        if (row + AHEAD < end) prefetch_slots(index, keys + AHEAD * key_count, key_count);
        Record message;
        if (!read_message(messages, row, &message)) {
            status = MALFORMED;
            break;
        }
        Finding best = judge_one(rule, index, message, keys, key_count, found, &outcome->checked);
        outcome->reasons[row] = (uint8_t)best.match.reason;
        outcome->similarities[row] = best.match.similarity;
        outcome->sizes[row] = 0;
        if (best.match.reason >= CHANGED) status = note_original(outcome, read_record(best.original.bytes));
        if (status == OK && store && best.match.reason != EMPTY && best.match.reason < EXACT)
            status = store_original(&index->tables[0], message, keys, key_count, outcome, outcome->sizes + row);
    }
    free(found);
    return status;
}
