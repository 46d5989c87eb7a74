#include "items.h"

enum { SOUND_FRAME = 4 * ONE_WORD, LEAST_NOTICE = 6 * ONE_WORD, MAIN_CLAUSE = 12 };

Item *write_listing(Item *out, Role role, const Listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        *out++ = (Item)role << ROLE_SHIFT | (Item)(listing->hashes[i] >> (64 - PRINT_BITS));
    return out;
}

Item *write_words(Item *out, const Post *post) {
    for (size_t at = 0; at < post->count; at++) {
        const Token *word = &post->words[at];
        *out++ = word->role == URL
            ? CHARACTER << ROLE_SHIFT | OPENS | (Item)(word->hash >> (64 - PRINT_BITS))
            : (Item)word->role << ROLE_SHIFT | (word->print & ~31u) | ((word->print + word->accents) & 31) |
              (word->gap ? OPENS : 0) | (word->is_capital ? CAPITAL : 0) | (word->accents ? ACCENTED : 0) |
              (post->is_aside[at] ? ASIDE : 0);
    }
    return out;
}

unsigned traits_of(const Post *post) {
    size_t words = 0, accented = 0, capitals = 0;
    for (const Token *word = post->words; word < post->words + post->count; word++) {
        bool is_word = word->role == WORD;
        words += is_word, accented += is_word & (word->accents > 0), capitals += is_word & word->is_capital;
    }
    return HAS_WORDS | (post->is_short ? IS_SHORT : 0) | (post->is_cut ? IS_CUT_OFF : 0) |
           (2 * accented >= MAX(words, 1) ? IS_TONAL : 0) | (4 * capitals > 3 * words ? IS_TITLED : 0);
}

void start_sentences(Sentences *sentences, uint64_t seed) {
    sentences->count = sentences->corrections = 0;
    sentences->seed = sentences->before = seed;
    sentences->open = (Sentence){0};
}

static Item with_hash(Item item, uint64_t hash, unsigned bits) { return item << bits | (Item)(hash >> (64 - bits)); }

void close_sentence(Sentences *sentences) {
    Sentence sentence = sentences->open;
    if (!sentence.weight) {
        sentences->corrections += sentence.corrections;
    } else if (sentences->count < MOST_ITEMS) {
        uint64_t frame = absorb(mix(sentence.frame), sentence.counted);
        bool is_notice = sentence.opens_with_correction || (sentence.has_cue && sentence.weight >= LEAST_NOTICE);
        Item item = is_notice ? NOTICE : SENTENCE;
        item = with_hash(item, sentence.weight >= SOUND_FRAME ? frame : frame ^ sentences->before, FRAME_BITS);
        item = with_hash(item, sentence.last, TAIL_BITS);
        sentences->items[sentences->count++] = with_hash(item, sentence.said + sentences->corrections, FACT_BITS);
        sentences->before = absorb(sentences->seed, frame), sentences->corrections = 0;
    }
}

/* Masks stand in for branches on a token's role, which cannot be predicted. */
void add_to_sentences(Sentences *sentences, const Token *tokens, size_t count) {
    Sentence open = sentences->open;
    for (const Token *token = tokens; token < tokens + count; token++) {
        unsigned role = token->role;
        if (token->gap & STOP) {
            sentences->open = open;
            close_sentence(sentences);
            open = (Sentence){.frame = sentences->seed, .opens_with_correction = role == CORRECTION,
                              .has_cue = token->use == UPDATE};
        }
        uint64_t is_plain = is_among(role, 1u << WORD | 1u << CHARACTER) & !token->is_capital;
        uint64_t is_counted = is_among(role, ROLES(DIRECTION, NUMBER, SIGN) | (unsigned)token->is_capital << WORD);
        uint64_t is_fact = is_counted | is_among(role, 1u << NEGATION | 1u << CORRECTION);
        open.frame ^= (open.frame ^ absorb(open.frame, token->hash)) & -is_plain;
        open.last ^= (open.last ^ token->hash) & -is_plain;
        open.weight += token->weight & -is_plain;
        open.said += token->hash * (2 * open.facts + 1) & -is_fact;
        open.facts += is_fact, open.counted += is_counted;
        if (role == CORRECTION) open.corrections += token->hash, open.has_cue |= open.length < MAIN_CLAUSE;
        open.length++;
    }
    sentences->open = open;
}
