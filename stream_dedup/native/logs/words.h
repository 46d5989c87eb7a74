/* What is left of a word or an address in a log line. sketch/reference/log_words.py is the definition. */
#ifndef LOG_WORDS_H
#define LOG_WORDS_H

#include "tokens.h"

/* A template as it grows, with a space after each part. Whoever writes has made room. */
typedef struct {
    uint8_t *at;
    bool ends_masked, has_words;
} Template;

static inline void keep_part(Template *out, const char *prefix, Utf8 part) {
    while (*prefix) *out->at++ = (uint8_t)*prefix++;
    memcpy(out->at, part.bytes, part.length);
    out->at += part.length;
    *out->at++ = ' ';
    out->ends_masked = false, out->has_words = true;
}

static inline void mask_part(Template *out) {
    if (!out->ends_masked) *out->at++ = '0', *out->at++ = ' ';
    out->ends_masked = true;
}

void keep_without_names(const CueEntry *table, const LogToken *first, const LogToken *token, Template *out);
void keep_with_names(const CueEntry *table, const LogToken *token, unsigned key, Template *out);

#endif
