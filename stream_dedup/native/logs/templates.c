#include "templates.h"

#include "words.h"

enum { MOST_TOKENS = 512, MARGIN = 2, FIRST_EPHEMERAL_PORT = 32768, MOST_GROWTH = 3 /* of "0" to "n0 " */ };
enum { NO_STATUS = CUE_QUANTITY | CUE_NAME | CUE_ID | CUE_LEVEL | ANY_UNIT };

typedef enum { NO_NUMBER, A_TIME, A_MEASURE, FAILURES, A_NAME, A_PRIORITY, A_LEVEL, A_STATUS, A_CODE } Sense;

/* Tokens that are read together. Empty ones lie on either side, so that each has neighbours. */
typedef struct {
    const CueEntry *table;
    LogToken *first, *end, room[MOST_TOKENS + 2 * MARGIN];
    Sense senses[MOST_TOKENS + 2 * MARGIN];
} Line;

static const uint8_t none[1];
static const LogToken nothing = {OPERATOR, 0, {none, 0}, {none, 0}, {none, 0}};

static Sense *sense_at(Line *line, const LogToken *token) { return line->senses + (token - line->room); }

static bool has_among(Utf8 text, const char *bytes) {
    for (size_t i = 0; i < text.length; i++)
        if (is_among(text.bytes[i], bytes)) return true;
    return false;
}

static bool is_spaces(Utf8 text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ') return false;
    return true;
}

/* Of a few digits. */
static unsigned value_of(Utf8 digits) {
    unsigned value = 0;
    for (size_t i = 0; i < digits.length; i++) value = 10 * value + digits.bytes[i] - '0';
    return value;
}

static bool is_month(const LogToken *token) { return token->cues & CUE_CALENDAR && is_of(*token->text.bytes, UPPER); }

static bool is_status(const LogToken *token) {
    unsigned code = token->text.length == 3 && is_all(token->text, DIGIT) ? value_of(token->text) : 0;
    return code - 100 < 4 || code - 200 < 27 || code - 300 < 9 || (code - 400 < 200 && code != 443);
}

static bool is_request(const LogToken *token) {
    return (token->cues & CUE_METHOD && is_all(token->text, UPPER)) || token->kind == URL ||
           spells(token->text, "request") || equals(start_of(token->text, 5), "HTTP/");
}

static bool is_plural(Utf8 word) {
    return word.length > 3 && from_end(word, 1) == 's' && !is_among(from_end(word, 2), "isu") &&
           is_all(start_of(word, word.length - 2), LOWER);
}

static const LogToken *noun_of(const LogToken *token) {
    const LogToken *word = token + 1;
    return is_spaces(word->gap) && byte_at(word->following, 0) != '=' && !equals(word->following, ": ") ? word : &nothing;
}

static bool has_unit(const LogToken *token) {
    return noun_of(token)->cues & ANY_UNIT || byte_at(token->following, 0) == '%' || equals(token->following, " %");
}

static bool counts(const LogToken *token) { return has_unit(token) || is_plural(noun_of(token)->text); }

static Sense grade_of(const LogToken *token, unsigned key) {
    Utf8 text = token->text, noun = noun_of(token)->text;
    if ((token->kind != WHOLE && token->kind != DECIMAL) || byte_at(token->following, 0) == '%') return NO_NUMBER;
    if (from_end(token->gap, 1) == '<' && byte_at(token->following, 0) == '>' && text.length <= 3)
        return is_all(text, DIGIT) ? A_PRIORITY : NO_NUMBER;
    if (key & CUE_LEVEL && text.length <= 4) return A_LEVEL;
    if (token->kind == DECIMAL) return NO_NUMBER;
    bool is_answer = key & CUE_ANSWER && !(key & CUE_QUANTITY && !equals(token->gap, " ")) && !counts(token);
    if (is_status(token) && (key & CUE_CODE || is_answer || spells(noun, "error") || spells(noun, "response") || spells(noun, "status")))
        return A_STATUS;
    return key & CUE_CODE || (is_answer && !(key & CUE_FAILURE)) ? A_CODE : NO_NUMBER;
}

static Sense sense_of(Line *line, const LogToken *token, unsigned key) {
    const LogToken *before = token - 1, *noun = noun_of(token);
    Utf8 text = token->text, gap = token->gap;
    if (token->kind == DURATION || noun->cues & CUE_DURATION) return A_TIME;
    bool is_terse = token->kind == AMOUNT && text.length <= 3 && run_of(text, DIGIT) == text.length - 1;
    if (is_terse && !(key & (CUE_QUANTITY | CUE_LEAD))) return A_NAME;
    if (token->kind == AMOUNT || has_unit(token)) return A_MEASURE;
    if (gap.length == 1 && has_among(gap, "/:,") && is_of(from_end(before->text, 1), DIGIT) && before->kind != TIME) {
        bool is_passing = *gap.bytes == ':' && text.length == 5 && is_all(text, DIGIT) && value_of(text) >= FIRST_EPHEMERAL_PORT &&
                          equals(token[-2].text, "from");
        Sense first = *sense_at(line, before);
        return (first == NO_NUMBER || first == A_NAME) && !is_passing ? A_NAME : A_TIME;
    }
    bool is_year = text.length == 4 && (before->kind == TIME || is_month(token - 2));
    if (is_year || is_month(before) || is_month(noun) || key & CUE_ID) return A_TIME;
    if (key & CUE_NAME || from_end(gap, 1) == '#' || (token->kind == WHOLE && noun->cues & CUE_VERB)) return A_NAME;
    if (token->kind == WHOLE && (text.length >= 10 || (equals(gap, "[") && equals(token->following, "]:")))) return A_TIME;
    bool is_alone = before->kind != PLAIN_WORD || !is_spaces(gap);
    if (key & CUE_FAILURE || (noun->cues & CUE_FAILURE && (is_alone || key & CUE_LEAD))) return FAILURES;
    if (noun->cues & CUE_QUANTITY && is_plural(noun->text)) return noun->cues & CUE_FAILURE ? FAILURES : A_MEASURE;
    if (key & CUE_DURATION) return A_TIME;
    bool opens = token == line->first || has_among(gap, ",;($");
    bool is_count = (byte_at(token->following, 0) == '/' && is_alone) || equals(noun->text, "of") ||
                    (opens && (noun->kind == PLAIN_WORD || from_end(gap, 1) == '$'));
    return key & (CUE_QUANTITY | CUE_LEAD | CUE_UNIT) || is_count || token->kind != WHOLE ? A_MEASURE : A_NAME;
}

static void place_statuses(Line *line) {
    const LogToken *early = NULL;
    bool is_due = false, is_found = false;
    for (const LogToken *token = line->first; token < line->end; token++) {
        if (!is_due && memchr(token->gap.bytes, '\n', token->gap.length)) early = NULL, is_found = false;
        is_due |= !is_found && is_request(token);
        unsigned key;
        bool follows_path = token[-1].kind == PATH;
        if (is_status(token) && !(is_due && follows_path ? has_unit : counts)(token) &&
            !((key = log_key(line->table, line->first, token)) & NO_STATUS)) {
            bool is_keyed = has_among(token->gap, "=:");
            if (is_due || (follows_path && !is_found)) {
                *sense_at(line, token) = A_STATUS;
                if (is_keyed && !(key & (CUE_CODE | CUE_ANSWER))) continue;
            } else if ((!early || equals(token->gap, "/")) && !is_keyed && !equals(token->gap, "[")) {
                early = token;
            }
        }
        if (*sense_at(line, token) == A_STATUS) is_due = false, is_found = true;
    }
    if (is_due && early) *sense_at(line, early) = A_STATUS;
}

static void place_code(Line *line) {
    const LogToken *last = line->end - 1;
    if (last->kind != WHOLE || has_unit(last) || log_key(line->table, line->first, last) & NO_STATUS) return;
    unsigned cues = 0;
    for (const LogToken *token = line->first; token < line->end; cues |= token++->cues)
        if (*sense_at(line, token) >= A_LEVEL) return;
    if (cues & CUE_CODE) *sense_at(line, last) = is_status(last) ? A_STATUS : A_CODE;
}

static bool is_zero(Utf8 number) {
    bool is_hexadecimal = false;
    for (size_t i = 0; i < number.length; i++) {
        uint8_t c = number.bytes[i];
        if (c != '0' && is_of(c, is_hexadecimal ? HEX : DIGIT)) return false;
        is_hexadecimal |= (c | 32) == 'x' && byte_at(number, i - 1) == '0';
    }
    return true;
}

static void keep_number(const LogToken *token, Sense sense, bool keeps_names, Template *out) {
    Utf8 text = token->text;
    if (sense == A_LEVEL && from_end(rest_of(token->gap, 1), 1) == '-') keep_part(out, "m", text);
    else if (sense == A_PRIORITY) keep_part(out, "n", (Utf8){(uint8_t[]){(uint8_t)('0' + value_of(text) % 8)}, 1});
    else if (sense == A_LEVEL || (keeps_names && (sense == A_NAME || sense == A_STATUS || sense == A_CODE))) keep_part(out, "n", text);
    else if (sense == A_STATUS) keep_part(out, "n", (Utf8){(uint8_t[]){*text.bytes, 'x', 'x'}, 3});
    else if ((sense == A_CODE || sense == FAILURES || (keeps_names && sense == A_MEASURE)) && is_zero(text)) keep_part(out, "n0", nothing.text);
    else mask_part(out);
}

static bool is_timed(const LogToken *token) { return token->kind == WHOLE || token->kind == TIME || is_month(token); }

static bool is_unit(Line *line, const LogToken *token) {
    Sense sense = *sense_at(line, token - 1);
    return token->cues & ANY_UNIT && (sense == A_TIME || sense == A_MEASURE || token[-1].kind == TIME) && noun_of(token - 1) == token;
}

static bool is_klog(const LogToken *token) {
    return (token->text.length == 5 || token->text.length == 9) &&
           is_among(*token->text.bytes, "DIWEF") && is_all(rest_of(token->text, 1), DIGIT);
}

static const char *operator_name(Utf8 text) {
    return *text.bytes == '=' ? "eq" : *text.bytes == '!' ? "ne"
         : *text.bytes == '<' ? (text.length > 1 ? "le" : "lt") : text.length > 1 ? "ge" : "gt";
}

static unsigned key_of_name(const Line *line, const LogToken *token) {
    bool is_subject = (token == line->first && !token->gap.length) || noun_of(token)->cues & CUE_VERB;
    return log_key(line->table, line->first, token) | (is_subject ? CUE_NAME : 0);
}

static void keep_line(Line *line, bool keeps_names, Template *out) {
    for (const LogToken *token = line->first; token < line->end; token++) {
        unsigned key = token->kind >= WHOLE ? log_key(line->table, line->first, token) : 0;
        Sense grade = grade_of(token, key);
        *sense_at(line, token) = grade || token->kind < WHOLE ? grade : sense_of(line, token, key);
    }
    place_statuses(line);
    place_code(line);
    for (const LogToken *token = line->first; token < line->end; token++) {
        Utf8 text = token->text;
        if (token->kind >= WHOLE) keep_number(token, *sense_at(line, token), keeps_names, out);
        else if (token->kind == OPERATOR) keep_part(out, operator_name(text), nothing.text);
        else if (token->kind == TIME || (is_month(token) && (is_timed(token - 1) || is_timed(token + 1))) || is_unit(line, token)) mask_part(out);
        else if (token->kind == FOREIGN) keep_part(out, "", text);
        else if (is_klog(token) && (token[1].kind == TIME || !keeps_names)) keep_part(out, "", start_of(text, 1));
        else if (keeps_names) keep_with_names(line->table, token, key_of_name(line, token), out);
        else if (text.length == 2 && *sense_at(line, token - 1) && is_all(text, LOWER) && is_all(text, HEX)) mask_part(out);
        else keep_without_names(line->table, line->first, token, out);
    }
}

static size_t without_numbers(Utf8 text, uint8_t *out) {
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        if (!is_of(text.bytes[i], DIGIT)) out[length++] = text.bytes[i];
        else if (!is_of(byte_at(text, i - 1), DIGIT)) out[length++] = '0';
    return length;
}

static Status write_template(Line *line, bool keeps_names, Utf8 text, Scratch *written, size_t *length) {
    LogScanner scanner = {line->table, text.bytes, text.bytes, text.bytes + text.length, NULL};
    Template out = {0};
    size_t start = *length;
    for (bool goes_on = true; goes_on;) {
        const uint8_t *from = scanner.at;
        for (line->end = line->first; line->end < line->first + MOST_TOKENS && (goes_on = next_log_token(&scanner, line->end));) line->end++;
        *line->end = nothing;
        if (!reserve(written, *length + MOST_GROWTH * (size_t)(scanner.at - from))) return NO_MEMORY;
        out.at = (uint8_t *)written->data + *length;
        keep_line(line, keeps_names, &out);
        *length = (size_t)(out.at - (uint8_t *)written->data);
    }
    if (!out.has_words && !reserve(written, start + text.length)) return NO_MEMORY;
    *length = out.has_words ? *length - 1 : start + without_numbers(text, (uint8_t *)written->data + start);
    return OK;
}

Status write_templates(const CueEntry *table, bool keeps_names, const Utf8 *lines, size_t count, Scratch *out, size_t *ends) {
    Line *line = malloc(sizeof *line);
    if (!line) return NO_MEMORY;
    line->table = table, line->first = line->room + MARGIN;
    for (size_t i = 0; i < MARGIN; i++) line->room[i] = nothing, line->senses[i] = NO_NUMBER;
    Scratch plain = {0};
    Status status = OK;
    for (size_t row = 0, length = 0; row < count && status == OK; ends[row++] = length) {
        Utf8 text = lines[row];
        if (memchr(text.bytes, '\\', text.length) || memchr(text.bytes, 0x1b, text.length)) {
            if (reserve(&plain, text.length)) text = (Utf8){plain.data, unescape_line(text, plain.data)};
            else status = NO_MEMORY;
        }
        if (status == OK) status = write_template(line, keeps_names, text, out, &length);
    }
    free(plain.data), free(line);
    return status;
}
