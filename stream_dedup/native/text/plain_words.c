#include "plain_words.h"

#include "grammar.h"
#include "letters.h"

enum { ENDS = 32, WWW = 0x777777 };

/* The gap that each shape makes between a word and a space. */
static const uint8_t AFTER_WORD[256] = {
    [0] = ENDS, [' '] = ENDS, [','] = ENDS, ['.'] = ENDS | STOP, ['!'] = ENDS | STOP, ['?'] = ENDS | STOP,
    [':'] = ENDS | DASH, [';'] = ENDS | PAUSE, [')'] = ENDS | PAUSE, ['"'] = ENDS | PAUSE};
/* After the space, these may make the word a marker such as "RT @name". */
static const bool MAY_BE_NAME[256] = {['@'] = true, [' '] = true, ['\n'] = true};

/* A word's length and role cannot be predicted, so masks stand in for branches on them. */
static inline uint64_t pick(bool is_first, uint64_t first, uint64_t second) {
    return second ^ ((first ^ second) & -(uint64_t)is_first);
}

VECTOR_LOOP scan_loop(const Shingling *how, Scan *scan, Token **next, const Token *end, bool prints,
                      Letters (*read)(const Shape *)) {
    const Shape *shapes = scan->text.shapes, *word = shapes + scan->at;
    const Lexicon *lexicon = how->lexicon;
    const uint64_t seed = how->seed;
    Token *token = *next;
    unsigned gap = scan->gap;
    size_t tags = 0;
    for (; token < end; token++) {
        bool is_hashtag = __builtin_expect(*word == '#', 0);
        const Shape *first = word;
        if (is_hashtag) first++;
        Letters letters = read(first);
        const Shape *after = first + letters.length, *space = after + (*after != ' ');
        if (!letters.length || !AFTER_WORD[*after] || *space & ~' ' || MAY_BE_NAME[space[1]] ||
            letters.blocks[0] == WWW)
            break;

        uint64_t state = absorb(seed, letters.blocks[0]);
        uint64_t hash = mix(pick(letters.length > 8, absorb(state, letters.blocks[1]), state));
        const Meaning *known = meaning_of(lexicon, hash);
        bool is_known = known != lexicon->meanings, is_capital = !(*first & 32);
        uint32_t print = prints ? make_print(*first, letters.length, letters.total, hash) : 0;
        uint32_t start = (uint32_t)(first - shapes);
        *token = (Token){.meaning = *known, .start = start, .end = start + letters.length, .gap = (uint8_t)gap,
                         .is_capital = is_capital};
        token->hash |= hash & (is_known - 1ull), token->print |= print & (is_known - 1u);
        if (is_hashtag && known->use != CORRECTION) {
            token->meaning = (Meaning){hash, print, TAG, known->use, ONE_WORD, false};
            tags++;
        }
        gap = AFTER_WORD[*after] - ENDS;
        word = space + 1;
    }
    size_t count = (size_t)(token - *next);
    if (count) (*next)->gap = gap_before(scan->gap, (*next)->is_capital);
    if (count > tags) scan->ellipsis = 0;
    scan->at = (size_t)(word - shapes), scan->gap = gap, scan->count += count;
    *next = token;
}

AVX2 static void scan_avx2(const Shingling *how, Scan *scan, bool prints, Token **next, const Token *end) {
    if (prints) scan_loop(how, scan, next, end, true, read_letters_avx2);
    else scan_loop(how, scan, next, end, false, read_letters_avx2);
}

Token *scan_plain_words(const Shingling *how, Scan *scan, bool prints, Token *token, const Token *end) {
    Shape before = (scan->text.shapes + scan->at)[-1];
    if (is_digit(before) || before == '#') return token;
    if (use_avx2) scan_avx2(how, scan, prints, &token, end);
    else scan_loop(how, scan, &token, end, true, read_letters);
    return token;
}
