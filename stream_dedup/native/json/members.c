#include "members.h"

#include "screen.h"

enum { DEEPEST = 64, LONGEST_NUMBER = 64, MOST_DIGITS = 19 };

/* Each `past_` function takes the first byte of a thing. It returns what follows, or NULL if the thing is refused. */
typedef const uint8_t *Place;

static inline Place past_space(Place at, Place end) {
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) at++;
    return at;
}

/* Of `\uXXXX`, or -1. */
static int32_t code_unit(Place at, Place end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        unsigned digit = at[i] - (unsigned)'0', letter = (at[i] | 0x20u) - 'a';
        if (digit > 9 && letter > 5) return -1;
        unit = unit << 4 | (int32_t)(digit <= 9 ? digit : letter + 10);
    }
    return unit;
}

static Place past_escape(Place at, Place end, uint32_t *point) {
    static const uint8_t SHORT[256] = {['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    if (end - at >= 2 && (*point = SHORT[at[1]])) return at + 2;
    int32_t unit = code_unit(at, end);
    *point = (uint32_t)unit;
    if (unit < 0xD800 || unit >= 0xE000) return unit < 0 ? NULL : at + 6;
    int32_t low = code_unit(at + 6, end);
    if (unit >= 0xDC00 || low < 0xDC00 || low >= 0xE000) return NULL;
    *point = (uint32_t)(0x10000 + ((unit - 0xD800) << 10) + low - 0xDC00);
    return at + 12;
}

/* Stops at a quote, a backslash, a control character or what is not ASCII, and may stop at the last few bytes. */
static inline Place past_plain_words(Place at, Place end) {
    const uint64_t ONES = 0x0101010101010101;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        /* A borrow can mark only bytes after one that is rightly marked. */
        uint64_t marks = word | (word - 0x20 * ONES) | ((word ^ '"' * ONES) - ONES) | ((word ^ '\\' * ONES) - ONES);
        if ((marks &= 0x80 * ONES)) return at + __builtin_ctzll(marks) / 8;
    }
    return at;
}

static Place past_string(Place at, Place end) {
    uint32_t point;
    for (at++; at && (at = past_plain_words(at, end)) < end;) {
        if (*at == '"') return at + 1;
        if (*at == '\\') at = past_escape(at, end, &point);
        else if (*at < 0x80) at = *at < 0x20 ? NULL : at + 1;
        else
            for (size_t length; at < end && *at >= 0x80; at += length)
                if (!(length = character_length(at, (size_t)(end - at)))) return NULL;
    }
    return NULL;
}

static Place past_digits(Place at, Place end) {
    Place first = at;
    while (at < end && *at >= '0' && *at <= '9') at++;
    return at == first ? NULL : at;
}

static Place past_number(Place at, Place end) {
    Place first = at;
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : past_digits(at, end);
    if (at && at < end && *at == '.') at = past_digits(at + 1, end);
    if (at && at < end && (*at | 0x20) == 'e') at = past_digits(at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-')), end);
    return at && at - first <= LONGEST_NUMBER ? at : NULL;
}

static Place past_word(Place at, Place end, const char *word) {
    return (size_t)(end - at) >= strlen(word) && !memcmp(at, word, strlen(word)) ? at + strlen(word) : NULL;
}

/* What is looked for in one document. */
typedef struct {
    Column names;
    Place data;
    Bounds *values;
    size_t stride;
} Wanted;

static Place past_value(Place at, Place end, size_t depth);

static Place past_member(Place at, Place end, size_t depth, const Wanted *wanted) {
    Place name = at + 1;
    if (*at != '"' || !(at = past_string(at, end))) return NULL;
    size_t length = (size_t)(at - 1 - name);
    if ((at = past_space(at, end)) == end || *at != ':') return NULL;
    Place value = past_space(at + 1, end);
    if (value == end || !(at = past_value(value, end, depth))) return NULL;
    if (!wanted) return at;
    for (size_t i = 0; i < length; i++)
        if (name[i] == '\\') return NULL;
    for (size_t i = 0; i < wanted->names.rows; i++) {
        Utf8 each = cell(wanted->names, i);
        if (each.bytes && each.length == length && !memcmp(each.bytes, name, length))
            wanted->values[i * wanted->stride] = (Bounds){value - wanted->data, at - wanted->data};
    }
    return at;
}

/* An object or an array. */
static Place past_brackets(Place at, Place end, size_t depth, const Wanted *wanted) {
    uint8_t closer = *at == '{' ? '}' : ']';
    if (depth == DEEPEST) return NULL;
    if ((at = past_space(at + 1, end)) < end && *at == closer) return at + 1;
    while (at < end) {
        at = closer == '}' ? past_member(at, end, depth + 1, wanted) : past_value(at, end, depth + 1);
        if (!at || (at = past_space(at, end)) == end) return NULL;
        if (*at != ',') return *at == closer ? at + 1 : NULL;
        at = past_space(at + 1, end);
    }
    return NULL;
}

static Place past_value(Place at, Place end, size_t depth) {
    switch (*at) {
    case '"': return past_string(at, end);
    case '{':
    case '[': return past_brackets(at, end, depth, NULL);
    case 't': return past_word(at, end, "true");
    case 'f': return past_word(at, end, "false");
    case 'n': return past_word(at, end, "null");
    default: return past_number(at, end);
    }
}

static uint8_t kind_of_member(Place data, Bounds value) {
    if (value.start < 0) return ABSENT_MEMBER;
    Place at = data + value.start, end = data + value.end;
    if (*at == '"' || *at == '{') return *at == '"' ? STRING_MEMBER : OBJECT_MEMBER;
    return end - at <= MOST_DIGITS && past_digits(at, end) == end ? WHOLE_MEMBER : OTHER_MEMBER;
}

bool find_members(Column documents, Column names, Bounds *values, uint8_t *kinds) {
    for (size_t i = 0; i < names.rows; i++) kinds[i] = 0;
    for (size_t row = 0; row < documents.rows; row++) {
        Utf8 document = cell(documents, row);
        if (!document.length || *document.bytes != '{') return false;
        for (size_t i = 0; i < names.rows; i++) values[i * documents.rows + row] = NULL_BOUNDS;
        Wanted wanted = {names, documents.data, names.rows ? values + row : NULL, documents.rows};
        Place end = document.bytes + document.length, at = past_brackets(document.bytes, end, 0, &wanted);
        if (!at || past_space(at, end) != end) return false;
        for (size_t i = 0; i < names.rows; i++) kinds[i] |= kind_of_member(documents.data, values[i * documents.rows + row]);
    }
    return true;
}

static void write_point(Writing *out, uint32_t point) {
    size_t following = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out->data[out->size++] = (uint8_t)((following ? 0xFF80u >> following : 0) | point >> 6 * following);
    while (following--) out->data[out->size++] = (uint8_t)(0x80 | (point >> 6 * following & 0x3F));
}

void unescape_strings(Column strings, Writing *out) {
    for (size_t row = 0; row < strings.rows; row++) {
        Utf8 quoted = cell(strings, row);
        size_t start = out->size;
        Place at = quoted.length < 2 ? NULL : quoted.bytes + 1, end = at ? at + quoted.length - 2 : NULL;
        for (uint32_t point; at && at < end;) {
            Place escape = *at == '\\' ? at : memchr(at, '\\', (size_t)(end - at));
            write_bytes(out, (Utf8){at, (size_t)((escape ? escape : end) - at)});
            if ((at = escape ? past_escape(escape, end, &point) : NULL)) write_point(out, point);
        }
        end_row(out, start, false);
    }
}
