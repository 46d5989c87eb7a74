/* Cuts a log line into times, addresses, numbers and words. sketch/reference/log_tokens.py is the definition. */
#ifndef LOG_TOKENS_H
#define LOG_TOKENS_H

#include "bytes.h"
#include "cues.h"

/* Those from WHOLE on are numbers. */
typedef enum { OPERATOR, URL, ADDRESS, TIME, PATH, PLAIN_WORD, FOREIGN, WHOLE, DECIMAL, AMOUNT, DURATION } LogKind;

typedef struct {
    LogKind kind;
    unsigned cues;
    Utf8 text, gap, following;
} LogToken;

typedef struct {
    const CueEntry *table;
    const uint8_t *start, *at, *end;
    const uint8_t *number_end; /* of the number that is joined to the last token, if there is one */
} LogScanner;

/* `out` has room for the line. Returns the length. */
size_t unescape_line(Utf8 line, uint8_t *out);

bool next_log_token(LogScanner *scanner, LogToken *token);

/* What the words before a token say. */
unsigned log_key(const CueEntry *table, const LogToken *first, const LogToken *token);

#endif
