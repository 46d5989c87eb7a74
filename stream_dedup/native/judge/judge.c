#include "judge.h"

#include <errno.h>

#include "story.h"

enum { AHEAD = 3, MOST_READ = 4, SEEN_SLOTS = 2 * MOST_KEYS * KEY_CAP };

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
    bool has_other_fields;
    bool is_released_twin; /* it was released, and is spelt as the message is */
} Finding;

/* The matches whose words are read, the best first. */
typedef struct {
    Finding items[MOST_READ];
    size_t count;
} Closest;

/* What the originals under a message's exact key and id key say of it. */
typedef struct {
    size_t versions, versions_to_come; /* originals with its id */
    Candidate latest;                  /* of the versions in reach; has no bytes if there is none */
    Candidate first_reading;           /* of this very record, if it is a replay */
} History;

#define NOT_READ INT64_MAX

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

static void gather(const Trial *trial, const uint64_t *keys, size_t count, Bitmap own, Candidates *found) {
    for (const uint64_t *key = keys; key < keys + count; key++) {
        Candidate newest[KEY_CAP];
        size_t hits = find_newest(trial->index, key_of(*key), newest);
        for (size_t i = 0; i < hits; i++)
            if (may_match(trial->rule, trial->message, own, newest[i].bitmap)) add_candidate(found, newest[i]);
    }
}

/* The message's own fields, then the stronger reason, the higher similarity, a released twin and the earlier original. */
static bool is_better(Finding a, Finding b) {
    return a.has_other_fields != b.has_other_fields ? b.has_other_fields
        : a.match.is_loose != b.match.is_loose ? b.match.is_loose
        : a.match.reason != b.match.reason ? a.match.reason < b.match.reason
        : a.match.similarity != b.match.similarity ? a.match.similarity > b.match.similarity
        : a.is_released_twin != b.is_released_twin ? a.is_released_twin
        : a.original.number < b.original.number;
}

static void consider(const Trial *trial, Closest *closest, const Record *message, Match match, Candidate candidate) {
    Record original = read_record(candidate.bytes);
    bool is_twin = original.header->spelling == message->header->spelling && (uint8_t)ruling_of(&original) == RELEASED;
    Finding finding = {match, candidate, differs_in_fields(message, &original), is_twin};
    size_t at = closest->count, same = 0;
    while (at && is_better(finding, closest->items[at - 1])) at--;
    /* Each replay stores an original again, and all its readings take one place. */
    while (same < closest->count && !is_same_record(original.header, (const Header *)closest->items[same].original.bytes)) same++;
    if (at == MOST_READ || same < at || is_replaced(trial, finding.original)) return;
    if (same == closest->count) closest->count = MIN(closest->count + 1, MOST_READ);
    memmove(closest->items + at + 1, closest->items + at, (MIN(same, MOST_READ - 1) - at) * sizeof finding);
    closest->items[at] = finding;
}

/* The first that it copies, or else CHANGED and the first that it surely resembles. A replay copies none. */
static Finding read_closest(const Rule *rule, Reader *reader, const Record *message, const Closest *closest, bool is_replay) {
    Finding changed = {0};
    for (const Finding *each = closest->items; each < closest->items + closest->count; each++) {
        Record original = read_record(each->original.bytes);
        if (is_copy(rule, reader, each->match, message, &original)) {
            if (!is_replay) return *each;
        } else if (changed.match.reason == NEW && !each->match.is_loose) {
            changed = (Finding){{CHANGED, each->match.similarity, false}, each->original, false, false};
        }
    }
    return changed;
}

static History recall(const Trial *trial, const Candidates *found) {
    const Header *message = trial->message;
    History history = {.first_reading.number = NOT_READ};
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++) {
        const Header *original = (const Header *)candidate->bytes;
        if (is_same_record(message, original) && candidate->number < history.first_reading.number) history.first_reading = *candidate;
        if (!has_same_id(message, original)) continue;
        history.versions++;
        history.versions_to_come += is_yet_to_come(message, original);
        if ((!history.latest.bytes || candidate->number > history.latest.number) && is_in_reach(trial, *candidate))
            history.latest = *candidate;
    }
    return history;
}

static bool is_other(const Trial *trial, Candidate candidate) {
    return ((const Header *)candidate.bytes)->id_hash != trial->message->id_hash && is_in_reach(trial, candidate);
}

static Finding find_exact(const Trial *trial, Reader *reader, const Record *message, const Candidates *found) {
    Closest closest;
    closest.count = 0;
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++)
        if (((const Header *)candidate->bytes)->fingerprint == trial->message->fingerprint && is_other(trial, *candidate))
            consider(trial, &closest, message, (Match){EXACT, 1, false}, *candidate);
    return read_closest(trial->rule, reader, message, &closest, false);
}

static Finding find_near(const Trial *trial, Reader *reader, const Record *message, const Candidates *found,
                         int64_t first_reading, size_t *checked) {
    Closest closest;
    closest.count = 0;
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++) {
        Record original = read_record(candidate->bytes);
        /* A replay meets only what came before it. */
        if (!is_other(trial, *candidate) || (candidate->number >= first_reading && !shares_log(message->header, original.header)))
            continue;
        Match match = match_of(trial->rule, message, &original);
        if (match.reason != NEW) consider(trial, &closest, message, match, *candidate);
        ++*checked;
    }
    return read_closest(trial->rule, reader, message, &closest, first_reading != NOT_READ);
}

/* Returns `best` if no candidate has the message's links. */
static Finding find_link(const Trial *trial, Reader *reader, const Record *message, const Candidates *found, Finding best) {
    for (const Candidate *candidate = found->items; candidate < found->items + found->count; candidate++) {
        if (!is_other(trial, *candidate)) continue;
        Record original = read_record(candidate->bytes);
        Finding link = {{LINK, match_of(trial->rule, message, &original).similarity, false}, *candidate, false, false};
        if ((best.match.reason != LINK || is_better(link, best)) && repeats_links(reader, link.match, message, &original) &&
            !is_replaced(trial, *candidate))
            best = link;
        if (reader->message == message->header && !reader->pair.new.link_count) break;
    }
    return best;
}

static Finding judge_one(Trial trial, Reader *reader, const Record *message, const uint64_t *keys, size_t key_count,
                         Candidates *found, size_t *checked, History *recalled) {
    if (!message->header->size) return (Finding){.match.reason = EMPTY};
    const Rule *rule = trial.rule;
    found->count = 0, found->stamp++;
    gather(&trial, keys, FIRST_BAND_KEY, UNKNOWN_BITMAP, found);
    const History history = *recalled = recall(&trial, found);

    const Finding edit = {.match.reason = EDIT};
    bool is_replay = history.first_reading.bytes;
    if (history.latest.bytes) {
        if (!is_replay && has_same_text(rule, message, history.latest))
            return is_replaced(&trial, history.latest) ? edit : (Finding){{EXACT, 1, false}, history.latest, false, false};
        if (is_replay || !(rule->checks & CHECK_EDITS)) return edit;
    } else if (!is_replay && history.versions_to_come >= KEY_CAP) {
        return edit; /* they may hide its first reading */
    }
    Finding best = is_replay ? (Finding){0} : find_exact(&trial, reader, message, found);
    if (best.match.reason == EXACT) return best;

    /* Those of the exact key stay, as their core may be this text. */
    gather(&trial, keys + FIRST_BAND_KEY, key_count - FIRST_BAND_KEY, message_bitmap(rule, message), found);
    best = find_near(&trial, reader, message, found, history.first_reading.number, checked);
    if (best.match.reason < EXACT && rule->checks & CHECK_LINKS && !is_replay) best = find_link(&trial, reader, message, found, best);
    return best.match.reason < EXACT && history.latest.bytes ? edit : best;
}

/* The latest message of a scope is kept even if it is empty, and a late one is not. A known text has no keys. */
static bool is_kept(const Rule *rule, const Header *message, uint64_t last_key, Latest latest) {
    if (message->flags & IS_UNSHOWN) return false;
    if (!rule->against_latest) return message->size;
    return last_key && (message->time_ms == NO_TIME || message->time_ms >= latest.since_ms);
}

static void post(Table *table, uint64_t key, Outcome *outcome) {
    if (!key) return;
    outcome->postings[outcome->posting_count++] = key | table->rows;
    uint64_t displaced = 0;
    table->taken += insert_posting(table->slots, key | table->rows, &displaced);
    if (displaced) ((uint64_t *)outcome->displaced.data)[outcome->displaced_count++] = displaced;
}

static Status store_original(Index *index, Record stored, const TrailerWord *keys, size_t key_count,
                             bool has_versions, Outcome *outcome, uint32_t *size) {
    Table *table = index->tables;
    const Record *record = &stored;
    Status status = place_text(&index->files, &stored);
    if (status != OK) return status;
    size_t start = (size_t)table->starts[table->rows], end = start + record_size(record);
    bool has_name_key = record->header->scope || !record->header->size;
    uint64_t followers = followers_key(record);
    size_t postings = key_count + has_versions + has_name_key + (followers > 0);
    if (end > table->arena_capacity || table->rows == table->row_capacity || table->rows > ROW_MASK ||
        table->taken + postings >= BUCKET_SLOTS * table->slots.buckets ||
        outcome->posting_count + postings > outcome->posting_capacity)
        return NO_ROOM;
    if (!reserve(&outcome->displaced, (outcome->displaced_count + postings) * sizeof(uint64_t))) return NO_MEMORY;
    write_record(record, table->arena + start);
    if (has_versions && record->header->flags & HAS_TEXT) ((Header *)(table->arena + start))->flags |= HAS_VERSION_KEY;
    size_t posted_before = outcome->posting_count;
    for (size_t i = 0; i < key_count; i++) post(table, key_of(keys[i]), outcome);
    post(table, key_of(followers), outcome);
    if (has_versions) post(table, version_key(record->header), outcome);
    if (has_name_key) post(table, name_key(record->header), outcome);
    table->bitmaps[table->rows] = bitmap_of(record);
    table->starts[++table->rows] = (int64_t)end;
    *size = (uint32_t)(whole_size(record) + POSTING_BYTES * (outcome->posting_count - posted_before));
    return OK;
}

/* Notes its time. Originals expire oldest first, so one that is renewed and has aged is stored again. */
static Status note_copy(const Rule *rule, Index *index, Candidate candidate, int64_t now_ms, Outcome *outcome, size_t row) {
    Record original = read_record(candidate.bytes);
    int64_t *copied_ms = last_copy_ms(index, outcome->origins[row].number);
    if (copied_ms) *copied_ms = MAX(*copied_ms, now_ms);
    if (!rule->renewal_ms || !is_renewable(original.header) || is_within(stored_ms(candidate), now_ms, rule->renewal_ms)) return OK;

    Table *table = &index->tables[0];
    size_t at = table->rows, key_count = policy_words(original.header) - FIRST_KEY;
    Status status = store_original(index, original, original.trailer + FIRST_KEY, key_count, true, outcome,
                                   outcome->sizes + row);
    if (status != OK) return status;
    ((TrailerWord *)(table->arena + table->starts[at] + trailer_start(original.header)))[STORED_MS] = (uint64_t)now_ms;
    outcome->origins[row].renewed_number = table->first_number + (int64_t)at;
    return OK;
}

/* A replay stores an original once more. Its tally stays with the first reading, which the same
   keys have found. */
static Origin origin_of(const Trial *trial, const Candidates *found, Candidate candidate) {
    for (const Candidate *other = found->items; other < found->items + found->count; other++)
        if (other->number < candidate.number &&
            is_same_record((const Header *)other->bytes, (const Header *)candidate.bytes) &&
            is_in_reach(trial, *other) && !has_successor(trial, *other))
            candidate = *other;
    const Header *original = (const Header *)candidate.bytes;
    return (Origin){candidate.number, 0, original->time_ms, author_of(original)};
}

/* After any story. The message then has `header` for its own. */
static void add_notes(Record *message, Header *header, Placement *notes, Finding verdict) {
    Ruling ruling = (uint64_t)verdict.original.number << REASON_BITS | verdict.match.reason;
    if (!(message->header->flags & HAS_TEXT) || !(notes->length || ruling)) return;
    *(Ruling *)(notes->bytes + notes->length) = ruling;
    *header = *message->header, header->flags |= HAS_NOTES;
    message->header = header, message->parts[NOTES] = notes->bytes, message->lengths[NOTES] = notes->length + sizeof ruling;
}

static Status note_id(Output *out, Utf8 id) {
    if (!reserve(&out->room, out->length + id.length + 1)) return NO_MEMORY;
    uint8_t *to = (uint8_t *)out->room.data + out->length;
    if (id.length) memcpy(to, id.bytes, id.length);
    to[id.length] = 0xFF;
    out->length += id.length + 1;
    return OK;
}

static Status note_host(Output *out, TextFiles *files, Record host) {
    Status status = host.lengths[DETAILS] ? fetch_text(files, &host) : OK;
    Header header = *host.header;
    header.sample_length = header.trailer_length = header.fact_count = 0;
    header.flags &= HAS_TEXT;
    host.header = &header, host.lengths[TEXT] = host.lengths[READING] = 0;
    if (status != OK || !reserve(&out->room, out->length + record_size(&host))) return status == OK ? NO_MEMORY : status;
    out->length += write_record(&host, (uint8_t *)out->room.data + out->length);
    return OK;
}

static void prefetch_slots(const Index *index, const uint64_t *keys, size_t count) {
    for (const Table *table = index->tables; table < index->tables + index->table_count; table++)
        for (size_t i = 0; i < count; i++) prefetch(table->slots.tags + home_of(table->slots, keys[i]));
    Slots newest = index->tables->slots; /* the message is stored there, or most likely its original */
    for (size_t i = 0; i < count; i++) prefetch(newest.data + BUCKET_SLOTS * home_of(newest, keys[i]));
}

Status judge(const Rule *rule, const Language *language, const Messages *messages, size_t first, size_t end,
             bool store, Index *index, Outcome *outcome) {
    size_t key_count = own_keys(messages), seen_slots = 1;
    bool has_stories = rule->checks & CHECK_STORIES && messages->has_story_keys;
    while (seen_slots < 2 * key_count * KEY_CAP) seen_slots *= 2;
    Candidates *found = malloc(sizeof *found);
    if (!found) return NO_MEMORY;
    memset(found->seen, 0, seen_slots * sizeof found->seen[0]);
    found->stamp = 0;
    found->seen_mask = seen_slots - 1;

    Reader reader = {.language = language, .files = &index->files};
    Status status = OK;
    for (size_t row = first; row < end && status == OK; row++) {
        const uint64_t *keys = messages->keys + row * messages->keys_each;
        if (row + AHEAD < end) prefetch_slots(index, keys + AHEAD * messages->keys_each, messages->keys_each);
        Record message;
        if (!read_message(messages, row, &message)) {
            status = MALFORMED;
            break;
        }
        History history = {0};
        Latest latest = {-1, NO_TIME};
        if (rule->against_latest) latest = find_latest(rule, index, message.header, keys[key_count - 1]);
        Trial trial = {rule, index, message.header, latest.number};
        Finding best = judge_one(trial, &reader, &message, keys, key_count, found, &outcome->checked, &history);
        if ((status = reader.pair.status) != OK) break;
        if (messages->is_released && messages->is_released[row] && message.header->size) best = (Finding){.match.reason = RELEASED};
        outcome->reasons[row] = (uint8_t)best.match.reason;
        outcome->similarities[row] = best.match.similarity;
        outcome->sizes[row] = 0;
        Record original = best.match.reason >= CHANGED ? read_record(best.original.bytes) : (Record){0};
        if (original.header) status = note_id(&outcome->originals, (Utf8){original.id, original.header->id_length});

        bool is_copied = best.match.reason >= EXACT, is_stored = !is_copied && is_kept(rule, message.header, keys[key_count - 1], latest);
        bool is_placed = has_stories && is_stored && message.header->size;
        Candidate host = is_copied ? best.original : (Candidate){0};
        Placement placement;
        Header header;
        placement.length = 0;
        if (is_placed) place_in_story(&trial, &message, keys + key_count, history.first_reading, &placement), host = placement.host;
        if (is_stored) add_notes(&message, &header, &placement, best);
        if (has_stories && status == OK)
            status = note_id(&outcome->stories, is_copied ? story_id(&original) : is_placed ? story_id(&message) : (Utf8){0});
        if (outcome->origins) outcome->origins[row] = host.bytes ? origin_of(&trial, found, host) : (Origin){.number = -1};
        if (host.bytes && outcome->lists_hosts && status == OK) status = note_host(&outcome->hosts, &index->files, read_record(host.bytes));

        if (status != OK || !store) continue;
        if (is_stored)
            status = store_original(index, message, keys, messages->keys_each - messages->has_story_keys, history.versions, outcome,
                                    outcome->sizes + row);
        else if (is_copied && outcome->origins)
            status = note_copy(rule, index, best.original, message.header->time_ms, outcome, row);
    }
    if (status == OK) status = flush_texts(&index->files);
    int cause = errno;
    free_reader(&reader);
    free(found);
    errno = cause;
    return status;
}
