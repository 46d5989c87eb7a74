#include "glossary.h"

enum { LONGEST_ENDING = 12, PROBES = 8, RARE = 1 << 16 };

Digest spell_from(Digest digest, const Spelling *word, size_t first) {
    for (size_t at = first; at < word->length; at++) digest_point(&digest, word->points[at]);
    return digest;
}

const Entry *entry_for(const Glossary *glossary, uint64_t key) {
    size_t at = key % GLOSSARY_SLOTS;
    while (glossary->slots[at].key && glossary->slots[at].key != key) at = (at + 1) % GLOSSARY_SLOTS;
    return glossary->slots + at;
}

static const Entry *ending(const Glossary *glossary, size_t hyphens, const Spelling *word, size_t length) {
    Digest digest = {0};
    while (hyphens--) digest_byte(&digest, '-');
    return entry_for(glossary, digested(spell_from(digest, word, word->length - length)));
}

unsigned kind_of_spelling(const Glossary *glossary, const Spelling *word) {
    const Entry *entry = entry_for(glossary, hash_of_spelling(word));
    if (!entry->key && word->length >= 4 && ending(glossary, 2, word, 2)->key)
        for (size_t length = MIN(word->length - 2, LONGEST_ENDING); length > 1 && !entry->key; length--)
            entry = ending(glossary, 1, word, length);
    return (unsigned)entry->kind;
}

bool is_common(const Glossary *glossary, uint64_t hash, uint32_t accents) {
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        size_t at = mix(hash + accents + (probe << 32)) % (8 * glossary->common_bytes);
        if (!(glossary->common[at / 8] >> at % 8 & 1)) return false;
    }
    return true;
}

bool is_known(const Glossary *glossary, uint64_t hash, uint32_t accents) {
    return is_common(glossary, hash, accents) || is_common(glossary, hash, accents + RARE);
}
