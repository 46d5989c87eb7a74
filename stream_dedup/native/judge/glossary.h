/* What the rule knows of words. engine/glossary.py is the definition, and makes the tables. */
#ifndef GLOSSARY_H
#define GLOSSARY_H

#include "../text/digest.h"

enum { FILLER = 1, LABEL = 2, REMARK = 4, PUBLISHER = 8, DENIAL = 16, HEDGE = 32, STATUS = 64, PARTICIPLE = 128,
       BOILERPLATE = 256, HINT = 512, SOURCE = 1024, READER = 2048, APPEAL = 4096, REPORT = 8192, SAME = 16384, TURNS = DENIAL | HEDGE | STATUS };
enum { GLOSSARY_SLOTS = 8191, LONGEST_WORD = 64 };

typedef struct {
    uint64_t key, usual, kind; /* a free slot has zeros */
} Entry;

typedef struct {
    const Entry *slots;
    const uint8_t *common; /* a Bloom filter */
    size_t common_bytes;
} Glossary;

/* A word's letters. One that is too long, or is only a print, has none. */
typedef struct {
    uint32_t points[LONGEST_WORD];
    size_t length;
} Spelling;

/* `digest` with the letters from `first` on. A spelling's hash starts from zeros. */
Digest spell_from(Digest digest, const Spelling *word, size_t first);
static inline uint64_t hash_of_spelling(const Spelling *word) { return digested(spell_from((Digest){0}, word, 0)); }

/* By a spelling's hash, or by a print. */
const Entry *entry_for(const Glossary *glossary, uint64_t key);

/* Its own, or else that of its ending. */
unsigned kind_of_spelling(const Glossary *glossary, const Spelling *word);

bool is_common(const Glossary *glossary, uint64_t hash, uint32_t accents);
bool is_known(const Glossary *glossary, uint64_t hash, uint32_t accents);

#endif
