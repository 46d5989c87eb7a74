/* A first look over a JSON document, for what a decoder that skips members would miss. */
#ifndef SCREEN_H
#define SCREEN_H

#include "../common.h"

typedef struct {
    size_t brackets; /* that open, in strings too */
    bool is_utf8;
} Screening;

Screening screen(const uint8_t *bytes, size_t length);
bool is_utf8(const uint8_t *bytes, size_t length);

/* Of one that is not ASCII. 0 if it is cut short, overlong, a surrogate or past U+10FFFF. */
static inline size_t character_length(const uint8_t *bytes, size_t left) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8 || length > left) return 0;
    uint32_t point = bytes[0] & 0x7Fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (bytes[i] & 0x3Fu);
    }
    return point >= LEAST[length] && point <= 0x10FFFF && point - 0xD800 >= 0x800 ? length : 0;
}

#endif
