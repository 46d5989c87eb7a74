#include "terms.h"

#include "digest.h"
#include "fold.h"
#include "tokens.h"

enum { RAREST = 15, LEAST_RARITY = 5, LONGEST_STEM = 7, LONGEST_COMPOUND = 6, MOST_TOKENS = 384, MOST_REPEATS = 6 };
enum { LONGEST_PUBLISHER = 4, MOST_LETTERS = 32, FIRST_CASELESS = 0x590, FIRST_ACCENT = 0x300, ACCENT_COUNT = 0x36 };

typedef struct {
    unsigned rarity, stem; /* a stem of 0 is no entry */
    bool is_name;
} Rarity;

typedef struct {
    uint64_t key;
    unsigned rarity, repeats, weight;
    bool is_name, may_be_name, is_kept;
} Stem;

typedef struct {
    uint32_t points[LONGEST_COMPOUND * MOST_LETTERS];
    size_t length;
} Spelt;

typedef struct {
    Rarities rarities;
    Text text;
    Scratch room; /* of stems */
    size_t count;
    bool has_capitals, is_out_of_memory;
} Stems;

static uint64_t hash_of(const Spelt *word, size_t length) {
    Digest digest = {0};
    for (size_t i = 0; i < MIN(length, word->length); i++) digest_point(&digest, word->points[i]);
    return digested(digest);
}

static Rarity entry_at(Rarities table, uint64_t hash) {
    size_t at = (size_t)((hash >> 32) * table.count >> 32);
    for (size_t left = table.count; left && table.slots[at]; left--, at = at + 1 < table.count ? at + 1 : 0) {
        uint32_t slot = table.slots[at];
        if (slot >> 8 == (hash & 0xFFFFFF)) return (Rarity){slot >> 4 & 15, slot >> 1 & 7, slot & 1};
    }
    return (Rarity){0};
}

static uint32_t kind_in(Text text, size_t at) {
    Shape shape = text.shapes[at];
    return shape >= WIDE ? shape - (uint32_t)WIDE : (unsigned)lowered(shape) - 'a' < 26 ? LETTER : (unsigned)shape - '0' < 10 ? DIGIT : PUNCTUATION;
}

static bool was_upper(Text text, size_t at) { return text.shapes[at] < WIDE ? is_upper(text.shapes[at]) : text.cells[at] & UPPER; }

/* Appends the letters, up to a word's most. */
static void spell(Text text, Span cells, Spelt *word) {
    for (size_t at = cells.start, end = word->length + MOST_LETTERS; at < cells.end && word->length < end; at++)
        if (kind_in(text, at) <= SYLLABLE && point_at(text, at) - FIRST_ACCENT >= ACCENT_COUNT)
            word->points[word->length++] = point_at(text, at);
}

static void add_stem(Stems *stems, Stem new) {
    for (Stem *stem = stems->room.data, *end = stem + stems->count; stem < end; stem++)
        if (stem->key == new.key) {
            stem->repeats++, stem->is_name |= new.is_name;
            return;
        }
    if (reserve(&stems->room, (stems->count + 1) * sizeof new)) ((Stem *)stems->room.data)[stems->count++] = new;
    else stems->is_out_of_memory = true;
}

static Rarity usual_entry(const Stems *stems, const Spelt *word) {
    if (word->points[0] - HANGUL >= LEADS * VOWELS * TAILS)
        return (Rarity){RAREST, (unsigned)MIN(word->length - (word->points[word->length - 1] == 's'), LONGEST_STEM), true};
    for (size_t end = MIN(word->length - 1, LONGEST_STEM); end > 1; end--) {
        Rarity entry = entry_at(stems->rarities, hash_of(word, end));
        if (entry.stem) return entry;
    }
    return (Rarity){RAREST, 2, true};
}

/* With `must_be_known`, returns false for a word that the table lacks, and adds nothing. */
static bool add_word(Stems *stems, Span cells, bool is_telling, bool must_be_known) {
    Spelt word;
    word.length = 0;
    spell(stems->text, cells, &word);
    Rarity entry = entry_at(stems->rarities, hash_of(&word, MOST_LETTERS));
    if (!entry.stem && must_be_known) return false;
    if (word.length < 2 || kind_in(stems->text, cells.start) != LETTER) return true;
    if (!entry.stem) entry = usual_entry(stems, &word);
    bool is_capital = was_upper(stems->text, cells.start);
    bool is_name = (entry.is_name && (is_capital || !stems->has_capitals)) || (is_capital && is_telling);
    if (entry.rarity >= LEAST_RARITY)
        add_stem(stems, (Stem){.key = hash_of(&word, entry.stem), .rarity = entry.rarity, .is_name = is_name,
                               .may_be_name = is_capital || word.points[0] >= FIRST_CASELESS});
    return true;
}

static void add_pieces(Stems *stems, const Token *token, bool is_telling) {
    if (token->role != TAG && add_word(stems, (Span){token->start, token->end}, is_telling, true)) return;
    for (size_t start = token->start, at = start; at <= token->end; at++) {
        bool is_between = at == token->end || kind_in(stems->text, at) > SYLLABLE;
        if (!is_between && !(token->role == TAG && at > start && was_upper(stems->text, at) && !was_upper(stems->text, at - 1)))
            continue;
        if (at > start) add_word(stems, (Span){start, at}, is_telling, false);
        start = at + is_between;
    }
}

static uint64_t hash_tokens(Text text, const Token *first, const Token *end) {
    Spelt word;
    word.length = 0;
    for (; first < end; first++) spell(text, (Span){first->start, first->end}, &word);
    return hash_of(&word, word.length);
}

static void add_unspaced(Stems *stems, const Token *tokens, size_t count) {
    for (size_t at = 0, end, loose = 0; at < count; at = end) {
        for (end = at + 1; end < MIN(at + LONGEST_COMPOUND, count) && tokens[end].start == tokens[end - 1].end;) end++;
        uint64_t key;
        Rarity entry;
        while (!(entry = entry_at(stems->rarities, key = hash_tokens(stems->text, tokens + at, tokens + end))).stem && end > at + 1) end--;
        if (end > at + 1 && entry.rarity >= LEAST_RARITY)
            add_stem(stems, (Stem){.key = key, .rarity = entry.rarity, .is_name = entry.rarity == RAREST, .may_be_name = true});
        bool goes_on = at && tokens[at].start == tokens[at - 1].end && tokens[at].weight == tokens[at - 1].weight;
        bool are_ideographs = tokens[at].weight == ONE_IDEOGRAPH;
        loose = end == at + 1 && (!entry.stem || entry.rarity >= LEAST_RARITY) ? loose * goes_on + 1 : 0;
        size_t size = are_ideographs ? 2 : 4;
        if (loose >= size)
            add_stem(stems, (Stem){.key = hash_tokens(stems->text, tokens + end - size, tokens + end),
                                   .rarity = are_ideographs ? 12 : 9, .is_name = are_ideographs, .may_be_name = true});
    }
}

static size_t without_publisher(Text text, Token *tokens, size_t all) {
    size_t count = 0;
    for (size_t at = 0; at < all; at++)
        if (tokens[at].role != URL && tokens[at].role != EMOJI && !tokens[at].is_mention) tokens[count++] = tokens[at];
    for (size_t at = MAX(count, 2 * LONGEST_PUBLISHER) - LONGEST_PUBLISHER; at < count; at++) {
        uint32_t mark = point_at(text, tokens[at].start - 2);
        if ((mark == '-' || mark == '|') && point_at(text, tokens[at].start - 1) == ' ' && tokens[at].is_capital) return at;
    }
    return count;
}

static void add_tokens(Stems *stems, const Token *tokens, size_t count) {
    size_t long_ones = 0, long_capitals = 0;
    stems->count = 0, stems->has_capitals = false;
    for (const Token *token = tokens; token < tokens + count; token++) {
        bool is_long = token->end - token->start > 3;
        long_ones += is_long, long_capitals += is_long && token->is_capital, stems->has_capitals |= token->is_capital;
    }
    bool is_titled = 10 * long_capitals > 7 * long_ones;
    for (size_t at = 0, end; at < count; at = end) {
        for (end = at; end < count && tokens[end].weight != ONE_WORD;) end++;
        if (end > at) add_unspaced(stems, tokens + at, end - at);
        else add_pieces(stems, tokens + end++, !is_titled && !(tokens[at].gap & (STOP | DASH | QUOTE)));
    }
}

static size_t write_terms(Stem *stems, size_t count, Term *terms, uint64_t *keys) {
    Stem *heaviest[MOST_TERMS + 1];
    size_t kept = 0;
    for (Stem *stem = stems; stem < stems + count; stem++) {
        stem->weight = stem->rarity * (2u + stem->is_name) * (2 + MIN(stem->repeats, MOST_REPEATS)) / 2;
        size_t at = kept;
        for (; at && (heaviest[at - 1]->weight != stem->weight ? heaviest[at - 1]->weight < stem->weight : heaviest[at - 1]->key > stem->key); at--)
            heaviest[at] = heaviest[at - 1];
        heaviest[at] = stem, kept = MIN(kept + 1, MOST_TERMS);
    }
    for (size_t i = 0; i < kept; i++) heaviest[i]->is_kept = true;
    for (size_t i = 0; i < TERM_KEYS; i++) keys[i] = i < kept ? heaviest[i]->key : 0;
    for (const Stem *stem = stems; stem < stems + count; stem++)
        if (stem->is_kept)
            *terms++ = (Term)(stem->key >> (32 + STEM_SHIFT)) << STEM_SHIFT | (stem == stems && stem->may_be_name ? IS_OPENING : 0) |
                       (stem->is_name ? IS_NAME : 0) | stem->weight;
    return kept;
}

Status find_terms(const Shingling *how, Rarities rarities, const Utf8 *texts, size_t count, Filling terms, uint64_t *keys) {
    Stems stems = {.rarities = rarities};
    Folding folding = {0};
    Token tokens[MOST_TOKENS];
    Status status = reserve(&stems.room, sizeof(Stem)) ? OK : NO_MEMORY;
    terms.offsets[0] = 0;
    for (size_t row = 0; row < count && status == OK; row++) {
        if ((status = fold_source(&folding, how, texts[row], &stems.text)) != OK) break;
        Scan scan = begin_scan(stems.text);
        add_tokens(&stems, tokens, without_publisher(stems.text, tokens, scan_tokens(how, &scan, tokens, MOST_TOKENS)));
        Term own[MOST_TERMS];
        size_t kept = write_terms(stems.room.data, stems.count, own, keys + row * TERM_KEYS);
        status = stems.is_out_of_memory ? NO_MEMORY : fill_row(terms, row, own, kept);
    }
    free_folding(&folding);
    free(stems.room.data);
    return status;
}
