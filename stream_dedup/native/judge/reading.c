#include "reading.h"

#include "../text/grammar.h"
#include "../text/post.h"

enum { SHORTEST_SLUG = 5, FEW_WRAPS = 3, LONGEST_PHRASE = 4, CHUNK = BOUND(256, 3) };
enum { ANY_BREAK = DASH | STOP | PERIOD, ARABIC_QUESTION_MARK = 0x61F, LENTICULAR = 0x3010 };

static bool start_reading(Reading *reading, size_t most_words) {
    if (!reserve(&reading->word_room, (most_words + 1) * sizeof(Word)) ||
        !reserve(&reading->figure_room, most_words * sizeof(uint64_t)))
        return false;
    reading->words = reading->word_room.data, reading->figures = reading->figure_room.data;
    reading->count = reading->link_count = reading->figure_count = reading->sentence_count = 0;
    return true;
}

static inline void add_word(Reading *reading, Word word) {
    Word *last = reading->words + reading->count - (reading->count > 0);
    if (reading->count && (1u << last->role | 1u << word.role) == (1u << SIGN | 1u << NUMBER) && last->weight && !word.before)
        last->role = word.role = NUMBER;
    reading->words[reading->count++] = word;
}

static void finish_reading(Reading *reading, unsigned end) {
    uint64_t rolled = 0;
    size_t accented = 0, capitals = 0, prose = 0;
    unsigned breaks = 0;
    for (Word *word = reading->words; word < reading->words + reading->count; word++) {
        word->rolled = rolled, rolled = rolled * GOLDEN + word->key;
        accented += word->accents > 0, capitals += word->is_capital;
        prose += is_among(word->role, ORNAMENTS) ? 0 : word->weight;
        breaks |= word > reading->words ? word->before : 0;
    }
    reading->words[reading->count] = (Word){.rolled = rolled, .before = (uint8_t)end};
    reading->accented = accented, reading->capitals = capitals;
    reading->prose = prose, reading->has_lines = breaks & LINE;
}

static unsigned kind_of_role(unsigned role) { return role == NEGATION ? HEDGE : role == CORRECTION ? STATUS : 0; }

/* 0 outside the range. */
static uint32_t plain_at(Text text, Span range, size_t at) {
    if (at < range.start || at >= range.end) return 0;
    if (text.shapes[at] != (WIDE | PUNCTUATION) || !(text.cells[at] & FLAGGED)) return point_at(text, at);
    return code(text.cells[at]) == ARABIC_QUESTION_MARK ? '?' : '.';
}

static void add_mark(Reading *reading, uint32_t mark, unsigned kind, size_t at) {
    reading->words[reading->count++] = (Word){.key = mark, .start = (uint32_t)at, .end = (uint32_t)at, .role = SIGN, .kind = (uint16_t)kind, .has_kind = true};
}

static void add_marks(Reading *reading, Span between) {
    const Text text = reading->text;
    size_t question = between.end, eyes = 0;
    uint32_t mouth = 0;
    for (size_t at = between.start; at < between.end; at++) {
        uint32_t point = plain_at(text, between, at);
        if (point == '?') {
            uint32_t before = plain_at(text, between, at - 1);
            if (before != '?' && (before != ' ' || plain_at(text, between, at + 1) != '?')) question = MIN(question, at);
        } else if (!mouth && (point == ':' || point == ';' || point == '=')) {
            size_t next = at + 1 + (plain_at(text, between, at + 1) == '\'');
            next += plain_at(text, between, next) == '-';
            uint32_t last = plain_at(text, between, next), after = plain_at(text, between, next + 1);
            if (last == ')' || (last == '(' && (after == ' ' || after == '\n' || after == '(' || next + 1 == text.length)))
                mouth = last, eyes = at;
        }
    }
    if (question < between.end) add_mark(reading, '?', HEDGE, question);
    if (mouth) add_mark(reading, mouth, STATUS, eyes);
}

static unsigned breaks_in(Text text, Span between, bool follows_mention) {
    unsigned found = 0;
    for (size_t at = between.start; at < between.end; at++) {
        uint32_t point = plain_at(text, between, at);
        switch (point) {
        case '\n': found |= LINE; break;
        case ',': found |= COMMA; break;
        case '.': found |= plain_at(text, between, at + 1) == '.' && plain_at(text, between, at + 2) == '.' ? PAUSE | PERIOD : PERIOD; break;
        case '!': case '?': found |= PERIOD; break;
        case '(': case ')': case '[': case ']': case '<': case '>': case LENTICULAR: case LENTICULAR + 1: found |= BRACKET; break;
        case ':': found |= follows_mention ? QUOTE : 0;
        }
        follows_mention &= point == ' ' || point == ')';
    }
    return found;
}

static bool are_upper(Text text, size_t start, size_t end) {
    for (size_t at = start; at < end; at++)
        if (!is_upper(text.shapes[at])) return false;
    return start < end;
}

static bool is_slug(Text text, const Token *last, const Token *token) {
    const Shape *s = text.shapes + last->end;
    return *s == '-' && token->start == last->end + 1 && (s[1] >= WIDE || (is_upper(s[1]) && (unsigned)s[2] - 'a' < 26)) &&
           last->end - last->start >= SHORTEST_SLUG && are_upper(text, last->start, last->end);
}

static bool parts_characters(Text text, Span between, const Token *token) {
    Shape mark = text.shapes[between.start];
    return between.end == between.start + 1 && (mark == '-' || mark == '_') && token->weight < ONE_WORD;
}

static inline Shape or_space(Shape shape) { return shape && shape != '\n' ? shape : ' '; }

static inline bool has_lost_mark(const Shape *s) {
    if (is_digit(*s)) return s[-1] == '/' ? is_digit(s[-2]) : s[-1] == '.' && strchr(" ($", or_space(s[-2]));
    size_t length = 0;
    while (length < 3 && (unsigned)s[length] - 'A' < 4) length++;
    return length && s[length] == '-' && strchr(" .,)", or_space(s[length + 1]));
}

static void add_link(Reading *reading, const Token *token) {
    if (reading->link_count == MOST_LINKS_READ) {
        reading->links[MOST_LINKS_READ - 1].key += token->hash;
        return;
    }
    const Shape *s = reading->text.shapes, *end = s + token->end, *mark = memchr(s + token->start, '#', token->end - token->start);
    Digest anchor = {0};
    for (s = mark ? mark + 1 : end; s < end && (is_ascii_alnum(*s) || *s == '_' || (*s == '-' && s > mark + 1)); s++)
        digest_byte(&anchor, lowered(*s));
    reading->links[reading->link_count++] = (Link){token->hash, s < end && *s == '=' ? 0 : digested(anchor), token->start};
}

static void unwrap(Reading *reading) {
    size_t starts = 0, wraps = 0;
    for (size_t at = 0; at < reading->count; at++) {
        Spelling word;
        starts += (reading->words[at].before & LINE) > 0;
        if ((reading->words[at].before & ~COMMA) != LINE) continue;
        spell_word(reading, at, &word);
        wraps += word.length && word.points[0] > ':' && word.points[0] < CASELESS;
    }
    if (wraps < FEW_WRAPS || 3 * wraps <= starts) return;
    starts = 0;
    for (Word *word = reading->words; word < reading->words + reading->count; word++)
        if (word->before & LINE && starts++ && !(word->before & PERIOD)) word->before &= (uint8_t)~(LINE | STOP);
}

Status read_words(Reading *reading, const Shingling *how, Utf8 source) {
    Status status = fold_source(&reading->folding, how, source, &reading->text);
    if (status != OK) return status;
    const Text text = reading->text;
    Scan scan = begin_scan(text);
    do {
        if (!reserve(&reading->token_room, (scan.count + CHUNK) * sizeof(Token))) return NO_MEMORY;
    } while (scan_tokens(how, &scan, (Token *)reading->token_room.data + scan.count, CHUNK) == CHUNK);
    Post post;
    open_post(&post, &scan, reading->token_room.data);
    /* A token may be followed by two marks, which take a cell each. */
    if (!start_reading(reading, MIN(3 * scan.count, text.length))) return NO_MEMORY;
    reading->has_words = true, reading->is_short = post.is_short, reading->is_cut = post.is_cut;

    bool are_links_words = post.is_short || (how->keep_links && scan.count < SHORTEST_PAGE);
    unsigned waiting = 0, all = 0;
    const Token *last = NULL, *end = post.words + scan.count;
    for (const Token *token = post.words;; last = token++) {
        Span between = {last ? last->end : 0, token < end ? token->start : text.length};
        if (between.end != between.start + 1 || text.shapes[between.start] != ' ') {
            if (last && last->role != URL) add_marks(reading, between);
            bool is_dot = between.end == between.start + 1 && text.shapes[between.start] == '.' && token < end;
            waiting |= is_dot ? 0 : breaks_in(text, between, last && last->is_mention);
            waiting |= last && token < end && (is_slug(text, last, token) || parts_characters(text, between, token)) ? DASH : 0;
        }
        if (token == end) break;
        all |= waiting |= token->gap;
        if (token->role == URL && !token->is_weak && (how->match_links || !how->keep_links)) add_link(reading, token);
        if (token->role == URL ? !are_links_words : token->role == FRAGMENT && token->use == STUB) continue;
        uint64_t key = token->hash ^ has_lost_mark(text.shapes + token->start);
        add_word(reading, (Word){.key = key, .start = token->start, .end = token->role == URL ? token->start : token->end,
                                 .accents = token->accents, .role = token->role, .before = (uint8_t)waiting,
                                 .weight = token->weight, .is_capital = token->is_capital, .is_mention = token->is_mention});
        if (token->is_figure) reading->figures[reading->figure_count++] = key;
        waiting = 0;
    }
    reading->is_attributed = scan.is_attributed || all & QUOTE;
    if (all & LINE) unwrap(reading);
    finish_reading(reading, waiting | STOP);
    return OK;
}

Status read_wording(Reading *reading, const Item *items, size_t count) {
    if (!start_reading(reading, count)) return NO_MEMORY;
    unsigned traits = count && role_of(*items) == HEADING ? *items : 0;
    reading->has_words = traits & HAS_WORDS, reading->is_short = traits & IS_SHORT;
    reading->is_cut = traits & IS_CUT_OFF, reading->is_attributed = traits & IS_ATTRIBUTED;
    bool follows_aside = false;
    for (const Item *item = items; item < items + count; item++) {
        Role role = role_of(*item);
        if (role == URL) reading->links[reading->link_count++] = (Link){*item, 0, 0};
        if (role == FIGURE) reading->figures[reading->figure_count++] = *item;
        if (role == SENTENCE || role == NOTICE) reading->sentences[reading->sentence_count++] = *item;
        if (role >= URL) continue;
        bool is_aside = *item & ASIDE, is_capital = *item & CAPITAL;
        unsigned before = (*item & OPENS ? ANY_BREAK : 0) | (follows_aside && !is_aside && reading->is_attributed ? QUOTE : 0);
        unsigned kind = (unsigned)entry_for(reading->glossary, print_of(*item))->kind | kind_of_role(role);
        if (is_aside && role == SMALL) kind |= PUBLISHER;
        if (is_capital && !before && length_of(*item) <= 2) kind &= ~(unsigned)FILLER;
        if (!(is_aside && role == FRAGMENT))
            add_word(reading, (Word){.key = print_of(*item), .kind = (uint16_t)kind, .role = (uint8_t)role, .before = (uint8_t)before,
                                     .weight = role == CHARACTER ? ONE_IDEOGRAPH : ONE_WORD, .is_capital = is_capital,
                                     .has_kind = true});
        follows_aside = is_aside;
    }
    finish_reading(reading, ANY_BREAK);
    return OK;
}

void free_reading(Reading *reading) {
    free_folding(&reading->folding);
    free(reading->token_room.data);
    free(reading->word_room.data);
    free(reading->figure_room.data);
}

void spell_word(const Reading *text, size_t at, Spelling *out) {
    const Word *word = text->words + at;
    size_t length = 0;
    for (size_t cell = word->start; cell < word->end; cell++) {
        if (!is_ascii_letter(text->text.shapes[cell]) && !is_spelling(text->text, cell)) continue;
        if (length == LONGEST_WORD) {
            length = 0;
            break;
        }
        out->points[length++] = point_at(text->text, cell);
    }
    out->length = length;
}

bool is_all_upper(const Reading *text, size_t at) { return are_upper(text->text, text->words[at].start, text->words[at].end); }

/* Of the phrases that start at `start` and take in `at`. */
static unsigned with_phrases(const Reading *text, size_t start, size_t at, unsigned kind) {
    Digest digest = {0};
    for (size_t last = start, weight = 0; last < MIN(start + LONGEST_PHRASE, text->count); last++) {
        Spelling word;
        if ((last > start && text->words[last].before) || (weight += text->words[last].weight) > 2 * ONE_WORD) break;
        spell_word(text, last, &word);
        if (!word.length) break;
        digest = spell_from(digest, &word, 0);
        if (last == start || last < at) continue;
        unsigned found = (unsigned)entry_for(text->glossary, digested(digest))->kind;
        if (found & ~(unsigned)SAME) kind = found | (text->words[at].weight < ONE_WORD ? kind : 0);
    }
    return kind;
}

unsigned find_kind(const Reading *text, size_t at) {
    Word *word = text->words + at;
    Spelling own;
    spell_word(text, at, &own);
    unsigned kind = kind_of_spelling(text->glossary, &own) | kind_of_role(word->role);
    size_t first = at;
    for (size_t weight = word->weight; first && at - first + 1 < LONGEST_PHRASE && !text->words[first].before &&
                                       (weight += text->words[first - 1].weight) <= 2 * ONE_WORD;)
        first--;
    for (; first <= at; first++) kind = with_phrases(text, first, at, kind);
    if ((own.length == 2 || (own.length == 1 && !word->before)) && is_all_upper(text, at) && !(at && is_all_upper(text, at - 1)))
        kind &= ~(unsigned)FILLER;
    word->has_kind = true;
    return word->kind = (uint16_t)kind;
}

bool says_something(const Reading *text, size_t at) {
    const Word *word = text->words + at;
    if (word->role != FRAGMENT) return !is_among(word->role, ORNAMENTS) && !(kind_at(text, at) & FILLER);
    Spelling own;
    spell_word(text, at, &own);
    return own.length && own.points[0] - '0' < 10;
}
