/* A libFuzzer target: any bytes as a stream of texts, and as stored records. See sanitize.sh.
   An input is three bytes of settings, then texts with 0xFF between them. Every buffer has its
   exact size, so that the sanitizer sees one step outside. */
#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#include "index/bloom.h"
#include "judge/changes.h"
#include "judge/differences.h"
#include "judge/judge.h"
#include "json/lines.h"
#include "json/members.h"
#include "kafka/records.h"
#include "logs/templates.h"
#include "text/minhash.h"
#include "recipe1/shingles.h"
#include "json/screen.h"
#include "index/segment.h"
#include "judge/prefilter.h"
#include "judge/story.h"
#include "text/shingles.h"
#include "vector.h"
#include "text/wording.h"

enum { MOST_TEXTS = 12, SAMPLES = 6, KEYS = FIRST_BAND_KEY + SAMPLES, SLOTS = 256, SETTINGS = 3, SEED = 1 };

static UnicodeTable unicode, recipe1_unicode;
static const Lexicon *lexicon;
static Entities entities;
static Glossary glossary;
static const CueEntry *cues;
static UnicodeTable rarities;

static void *copy_of(const void *bytes, size_t length) { return memcpy(malloc(length), bytes, length); }

static Slots new_slots(void) {
    return (Slots){calloc(SLOTS, sizeof(uint64_t)), calloc(SLOTS, 1), SLOTS / BUCKET_SLOTS};
}

static void free_slots(Slots slots) {
    free(slots.data);
    free(slots.tags);
}

static UnicodeTable words_in(const char *name) {
    static uint32_t words[CODE_POINTS];
    FILE *file = fopen(name, "rb");
    assert(file);
    size_t length = fread(words, sizeof *words, COUNT(words), file);
    fclose(file);
    return (UnicodeTable){copy_of(words, length * sizeof *words), length};
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    unicode = words_in("unicode.bin"), recipe1_unicode = words_in("recipe1-unicode.bin");
    rarities = words_in("rarity.bin");
    cues = (const CueEntry *)words_in("cues.bin").words;
    lexicon = (const Lexicon *)words_in("lexicon.bin").words;
    UnicodeTable names = words_in("entities.bin"), common = words_in("common.bin");
    entities = (Entities){(const Entity *)names.words, 4 * names.length / sizeof(Entity)};
    glossary = (Glossary){(const Entry *)words_in("glossary.bin").words, (const uint8_t *)common.words, 4 * common.length};
    return 0;
}

typedef struct {
    uint64_t *summary;
    uint32_t *shingles, *facts, signature[SAMPLES];
    int64_t shingle_offsets[2], fact_offsets[2];
} Sketch;

static Sketch sketch_of(const Shingling *how, bool by_bins, Utf8 text) {
    Sketch sketch = {.summary = malloc(summary_width(how) * sizeof(uint64_t)),
                     .facts = malloc(MOST_ITEMS * sizeof(uint32_t))};
    Shingler *shingle = how->lexicon ? shingle_texts : shingle_recipe1;
    Status status = NO_ROOM;
    for (size_t room = text.length / 2 + 1; status == NO_ROOM; room *= 2) {
        sketch.shingles = realloc(sketch.shingles, room * sizeof(uint32_t));
        status = shingle(how, &text, 1, sketch.summary, (Filling){sketch.shingles, room, sketch.shingle_offsets},
                         (Filling){sketch.facts, MOST_ITEMS, sketch.fact_offsets});
    }
    assert(status == OK);
    for (int64_t i = 1; i < sketch.shingle_offsets[1]; i++)
        assert(sketch.shingles[i - 1] < sketch.shingles[i]);
    (by_bins ? one_permutation : minhash)((Ragged){sketch.shingles, sketch.shingle_offsets, 1},
                                          how->seed, SAMPLES, sketch.signature);
    return sketch;
}

static void release(Sketch sketch) {
    free(sketch.summary);
    free(sketch.shingles);
    free(sketch.facts);
}

static Sketch sketch_both_ways(const Shingling *how, bool by_bins, Utf8 text) {
    use_avx2 = false;
    Sketch portable = sketch_of(how, by_bins, text);
    use_avx2 = HAS_AVX2();
    Sketch vector = sketch_of(how, by_bins, text);
    assert(portable.shingle_offsets[1] == vector.shingle_offsets[1]);
    assert(!memcmp(portable.shingles, vector.shingles, 4 * (size_t)vector.shingle_offsets[1]));
    assert(portable.fact_offsets[1] == vector.fact_offsets[1]);
    assert(!memcmp(portable.facts, vector.facts, 4 * (size_t)vector.fact_offsets[1]));
    assert(!memcmp(portable.summary, vector.summary, 8 * summary_width(how)));
    assert(!memcmp(portable.signature, vector.signature, sizeof vector.signature));
    release(portable);
    return vector;
}

/* Half of the messages have their texts, and then no wording. */
static Reason judge_sketch(Index *index, const Shingling *how, Utf8 text, const Sketch *sketch, uint8_t id,
                           int64_t sample_size, unsigned checks) {
    bool has_text = how->lexicon && (id + sample_size / 8) & 2;
    bool renewal_ms = sample_size & 2, is_against_latest = sample_size & 4;
    const Rule rule = {0.3, 0.9, 0.8, 1000, 8, 16, 3, 8, 4, 0, NULL, 0, checks, renewal_ms, is_against_latest, 0};
    Header header = {.fingerprint = sketch->summary[FINGERPRINT], .id_hash = mix(id + 1u), .id_length = 1,
                     .time_ms = id, .trailer_length = renewal_ms ? FIRST_KEY + KEYS : 0,
                     .size = (uint32_t)sketch->shingle_offsets[1],
                     .sample_length = (uint16_t)MIN(sketch->shingle_offsets[1], sample_size),
                     .fact_count = has_text ? 0 : (uint8_t)sketch->fact_offsets[1],
                     .flags = (uint8_t)(sketch->summary[IS_CUT] | (has_text ? HAS_TEXT : 0))};
    uint64_t keys[KEYS] = {header.fingerprint, header.id_hash};
    hash_groups(sketch->signature, 1, SAMPLES, (uint32_t[]){0, 1, 2, 3, 4, 5}, SAMPLES, 1,
                keys + FIRST_BAND_KEY);
    uint64_t trailer[FIRST_KEY + KEYS] = {[STORED_MS] = id};
    memcpy(trailer + FIRST_KEY, keys, sizeof keys);
    Messages messages = {&header, keys, KEYS, {sketch->shingles, sketch->shingle_offsets, 1},
                         {sketch->facts, sketch->fact_offsets, 1}, {&id, (int64_t[]){0, 1}, 1},
                         {trailer, (int64_t[]){0, COUNT(trailer)}, 1}, {&text}, 0, false, NULL};
    Record message;
    assert(read_message(&messages, 0, &message));
    Table *table = index->tables;
    /* A renewal stores one of the earlier records again. One with a text may get notes, as engine/packing.py expects. */
    size_t notes = has_text ? sizeof(uint32_t) + sizeof(Ruling) : 0;
    table->arena_capacity = (size_t)table->starts[table->rows] * (1u + renewal_ms) + record_size(&message) + notes;
    table->arena = realloc(table->arena, table->arena_capacity);

    bool is_needed[MOST_TEXTS] = {false};
    assert(sift(&rule, &messages, (Sifting){table->slots, table->bitmaps, NULL, NULL, is_needed, table->rows}) == OK);
    for (size_t row = 0; row < table->rows; row++) {
        Record original = read_record(table->arena + table->starts[row]);
        assert(may_match(&rule, &header, message_bitmap(&rule, &message), table->bitmaps[row]) ||
               match_of(&rule, &message, &original).reason == NEW);
    }
    if (has_text) {
        Workspace *work = new_workspace(how);
        Item items[MOST_ITEMS];
        size_t count;
        assert(word_text(work, text, items, &count) == OK);
        assert(count == (size_t)sketch->fact_offsets[1] && !memcmp(items, sketch->facts, 4 * count));
        free_workspace(work);
    }

    uint8_t reason;
    double similarity;
    uint32_t size;
    uint64_t postings[KEYS + 1];
    Origin origin;
    Outcome outcome = {.reasons = &reason, .similarities = &similarity, .sizes = &size, .origins = &origin,
                       .postings = postings, .posting_capacity = COUNT(postings)};
    assert(judge(&rule, &(Language){*how, *how, glossary}, &messages, 0, 1, true, index, &outcome) == OK);
    assert(similarity >= 0 && similarity <= 1 && (reason == EMPTY) == !header.size);
    assert(reason < CHANGED || *(uint8_t *)outcome.originals.room.data < id);
    bool is_kept = is_against_latest ? keys[KEYS - 1] != 0 : reason != EMPTY;
    assert((size > 0) == (reason >= EXACT ? origin.renewed_number > 0 : is_kept));
    free(outcome.originals.room.data);
    free(outcome.displaced.data);
    return reason;
}

static void fuzz_stream(const uint8_t *at, const uint8_t *end) {
    uint8_t options = *at++, sample_size = *at++, newer = *at++;
    Shingling how = {1, recipe1_unicode, entities, SEED, 1u + (options & 7), options & 8, options & 16, options & 32,
                     .lexicon = NULL};
    unsigned checks = CHECK_RECIPE1_FACTS;
    if (!(options & 128)) {
        how.version = 3, how.table = unicode, how.lexicon = lexicon;
        how.wording = !(newer & 1), how.match_links = newer & CHECK_LINKS, how.passages = 9u * (newer >> 5u);
        checks = newer & (CHECK_WORDS | CHECK_PAGES | CHECK_NUMBERS | CHECK_LINKS);
    }
    Index index = {.table_count = 1};
    Table *table = index.tables;
    *table = (Table){.slots = new_slots(), .bitmaps = calloc(MOST_TEXTS, sizeof(Bitmap)),
                     .starts = calloc(MOST_TEXTS + 1, sizeof(int64_t)), .row_capacity = MOST_TEXTS};
    for (uint8_t id = 0; id < MOST_TEXTS && at < end; id += 2) {
        const uint8_t *stop = memchr(at, 0xFF, (size_t)(end - at));
        size_t length = (size_t)((stop ? stop : end) - at);
        uint8_t *text = copy_of(at, length);
        Sketch sketch = sketch_both_ways(&how, options & 64, (Utf8){text, length});
        if (judge_sketch(&index, &how, (Utf8){text, length}, &sketch, id, sample_size + 1, checks) == NEW)
            assert(judge_sketch(&index, &how, (Utf8){text, length}, &sketch, id + 1, sample_size + 1, checks) == EXACT);
        release(sketch);
        free(text);
        at = stop ? stop + 1 : end;
    }
    assert(locate_records(table->arena, (size_t)table->starts[table->rows], table->starts,
                          table->rows) == OK);
    free_slots(table->slots);
    free(table->bitmaps);
    free(table->starts);
    free(table->arena);
}

/* Each text is an original under the keys of its terms alone, with one of a few ids. */
static void fuzz_stories(const uint8_t *at, const uint8_t *end) {
    const Shingling how = {3, unicode, entities, SEED, 1, .lexicon = lexicon};
    const Rule rule = {.threshold = 2, .window_ms = 1, .checks = CHECK_STORIES, .story_threshold = *at++ / 512.0};
    Index index = {.table_count = 1};
    Table *table = index.tables;
    *table = (Table){.slots = new_slots(), .bitmaps = calloc(MOST_TEXTS, sizeof(Bitmap)),
                     .starts = calloc(MOST_TEXTS + 1, sizeof(int64_t)), .row_capacity = MOST_TEXTS};
    for (uint8_t row = 0; row < MOST_TEXTS && at < end; row++) {
        const uint8_t *stop = memchr(at, 0xFF, (size_t)(end - at));
        Utf8 text = {NULL, (size_t)((stop ? stop : end) - at)};
        text.bytes = copy_of(at, text.length), at = stop ? stop + 1 : end;
        uint8_t id = row % 3, reason;
        uint64_t keys[FIRST_BAND_KEY + STORY_KEYS] = {0}, postings[COUNT(keys) + 2];
        Term terms[MOST_TERMS];
        int64_t ends[2], none[2] = {0}, numbers[MOST_TEXTS] = {0};
        assert(find_terms(&how, (Rarities){rarities.words, rarities.length}, &text, 1, (Filling){terms, MOST_TERMS, ends},
                          keys + FIRST_BAND_KEY) == OK);
        Header header = {.fingerprint = row, .id_hash = id, .size = 1, .id_length = 1, .fact_count = (uint8_t)ends[1], .flags = HAS_TEXT};
        Messages messages = {&header, keys, COUNT(keys), {terms, none, 1}, {terms, ends, 1}, {&id, (int64_t[]){0, 1}, 1},
                             {keys, none, 1}, {&text}, 0, true, NULL};
        bool marks[MOST_TEXTS] = {false};
        assert(sift(&rule, &messages, (Sifting){table->slots, table->bitmaps, numbers, marks, marks, table->rows}) == OK);
        table->arena_capacity = (size_t)table->starts[row] + sizeof header + 128 + text.length + LARGEST_STORY;
        table->arena = realloc(table->arena, table->arena_capacity);
        Outcome outcome = {.reasons = &reason, .similarities = &(double){0}, .sizes = &(uint32_t){0}, .lists_hosts = true,
                           .postings = postings, .posting_capacity = COUNT(postings)};
        assert(judge(&rule, NULL, &messages, 0, 1, true, &index, &outcome) == OK && reason == NEW);
        assert(outcome.stories.length > 1 && *(uint8_t *)outcome.stories.room.data <= MIN(row, 2));
        free(outcome.stories.room.data), free(outcome.hosts.room.data), free(outcome.displaced.data), free((void *)text.bytes);
    }
    assert(locate_records(table->arena, (size_t)table->starts[table->rows], table->starts, table->rows) == OK);
    free_slots(table->slots);
    free(table->bitmaps), free(table->starts), free(table->arena);
}

/* Records come from disk and from Kafka. Those that are accepted must be safe to compare. */
static void fuzz_records(const uint8_t *data, size_t size) {
    static const double estimates[] = {1, 0.5};
    uint8_t *bytes = copy_of(data, size);
    int64_t starts[3];
    TextFiles files = {0};
    Shingling how = {3, unicode, entities, SEED, 2, .wording = true, .lexicon = lexicon};
    Reader reader = {.language = &(Language){how, how, glossary}, .files = &files};
    if (locate_records(bytes, size, starts, 2) == OK) {
        Record first = read_record(bytes), second = read_record(bytes + starts[1]);
        for (unsigned bits = 0; bits <= 32; bits = bits ? 2 * bits : 1) {
            const Rule rule = {0.6, 0.9, 0.8, 1000, 8, 16, 3, 8, 4, bits, estimates, COUNT(estimates), data[size - 1], 0, 0, 0};
            is_copy(&rule, &reader, match_of(&rule, &first, &second), &first, &second);
        }
        Scratch listed = {0};
        Pair *pair = read_pair(&reader, &first, &second);
        if (pair) list_differences(pair, data[size - 1], &listed);
        free(listed.data);
        bitmap_of(&first);
        Utf8 story = story_id(&first);
        hash_spelling((const char *)story.bytes, story.length);
    }
    free_reader(&reader);
    Scratch stripped = {0};
    size_t used = 0;
    copy_records(&files, bytes, size, true, &stripped, &used);
    assert(used <= size);
    free(stripped.data);
    close_text_files(&files);
    hash_spelling((const char *)bytes, size);
    free(bytes);
}

/* A table, a sorted list of its postings and a filter of them agree on every key. */
static void fuzz_postings(const uint8_t *data, size_t size) {
    size_t count = MIN(size / sizeof(uint64_t), SLOTS - 1);
    uint64_t *given = copy_of(data, count * sizeof *given), words[2 * BLOCK_WORDS] = {0}, found[KEY_CAP];
    find_postings(given, count, (uint64_t[]){0}, 1, found); /* a damaged page may be in any order */
    Slots slots = new_slots();
    size_t taken = insert_postings(slots, given, count);
    uint64_t *sorted = malloc(taken * sizeof *sorted);
    assert(list_postings(slots, sorted, taken) == taken);
    for (size_t i = 1; i < taken; i++) assert(sorted[i - 1] < sorted[i]);
    bloom_add((Bloom){words, 2}, given, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(given[i]);
        assert(find_postings(sorted, taken, &key, 1, found) == probe_postings(slots, &key, 1, found));
        use_avx2 = i % 2 && HAS_AVX2();
        assert(bloom_select((Bloom){words, 2}, &key, 1, found) == (key != 0));
    }
    free_slots(slots);
    free(sorted);
    free(given);
}

static void fuzz_members(const uint8_t *data, size_t size) {
    Column document = {data, &(Bounds){0, (int64_t)size}, 1, size}, names = {(const uint8_t *)"text", &(Bounds){0, 4}, 1, 4};
    Bounds value, bounds;
    uint8_t kind;
    bool is_found = find_members(document, names, &value, &kind) && kind == STRING_MEMBER;
    Column strings = {data, is_found ? &value : document.bounds, 1, is_found ? (size_t)(value.end - value.start) : size};
    Writing out = {malloc(strings.size), &bounds, 0};
    unescape_strings(strings, &out);
    assert(!is_found || (is_utf8(data, size) && is_utf8(out.data, out.size)));
    free(out.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SETTINGS) return 0;
    fuzz_stream(data, data + size);
    fuzz_stories(data, data + size);
    fuzz_records(data, size);
    fuzz_postings(data, size);
    screen(data, size);
    Scratch template = {0};
    assert(write_templates(cues, data[0] & 1, &(Utf8){data + 1, size - 1}, 1, &template, &(size_t){0}) == OK);
    free(template.data);
    uint8_t *aligned = copy_of(data, size);
    find_record(aligned, size, data[0] % 4, &(size_t){0});
    free(aligned);
    find_objects(data, size, (Bounds[3]){{0}}, 3);
    fuzz_members(data, size);
    for (Utf8 packed = {data, size}, name, value; next_header(&packed, &name, &value);)
        screen(name.bytes, name.length), screen(value.bytes, value.length);
    return 0;
}
