#include "entities.h"

#include "grammar.h"

enum { MOST_ESCAPES = 3, REPLACEMENT = 0xFFFD };

static bool is_invisible(uint32_t point) {
    return point == 0xAD || point - 0x200B < 3 || point - 0x2060 < 4 || point == 0xFEFF;
}

/* Returns the place after its semicolon, or 0 if no name starts here. */
static size_t read_name(Utf8 text, size_t at, char name[LONGEST_NAME + 1]) {
    memset(name, 0, LONGEST_NAME + 1);
    for (size_t count = 0, length = 0; at < text.length && count <= LONGEST_NAME; count++) {
        uint32_t point = next_point(text, &at);
        if (point == ';') return count >= 2 ? at : 0;
        if (point < ASCII && (is_ascii_alnum((Shape)point) || point == '#' || point == '_')) name[length++] = (char)point;
        else if (!is_invisible(point)) return 0;
    }
    return 0;
}

static bool read_number(const char *name, uint32_t *point) {
    bool is_hex = (name[1] | 32) == 'x';
    const char *digits = name + 1 + is_hex;
    if (*name != '#' || !*digits || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")]) return false;
    unsigned long long number = strtoull(digits, NULL, is_hex ? 16 : 10);
    *point = number >= CODE_POINTS || number - 0xD800 < 0x800 ? REPLACEMENT : (uint32_t)number;
    return true;
}

static int by_name(const void *name, const void *entity) { return memcmp(name, entity, LONGEST_NAME); }

static const Entity *named(Entities entities, const char *name) {
    return bsearch(name, entities.items + LISTED_NUMBERS, entities.count - LISTED_NUMBERS, sizeof(Entity), by_name);
}

static uint8_t *append(uint8_t *out, const void *bytes, size_t length) { return (uint8_t *)memcpy(out, bytes, length) + length; }

static uint8_t *append_entity(uint8_t *out, Entities entities, const char *name) {
    uint32_t point;
    const Entity *entity;
    if (!read_number(name, &point)) {
        char lower[LONGEST_NAME];
        for (size_t i = 0; i < LONGEST_NAME; i++) lower[i] = (char)lowered((Shape)name[i]);
        if (!(entity = named(entities, name)) && !(entity = named(entities, lower)))
            return append(append(append(out, "&", 1), name, strlen(name)), ";", 1);
    } else if (point < LISTED_NUMBERS) {
        entity = entities.items + point;
    } else {
        bool is_noncharacter = point - 0xFDD0 < 32 || (point & 0xFFFE) == 0xFFFE;
        return is_noncharacter ? out : out + write_point(point, out);
    }
    return append(out, entity->utf8, MIN(entity->length, sizeof entity->utf8));
}

bool decode_entities(Entities entities, Utf8 *text, Scratch *room) {
    const uint8_t *found = text->length ? memchr(text->bytes, '&', text->length) : NULL;
    if (!found) return true;
    if (!reserve(room, text->length + text->length / 4)) return false; /* "&nGt;" grows the most */
    uint8_t *out = room->data;
    size_t done = 0;
    for (size_t at; found; found = memchr(text->bytes + at, '&', text->length - at)) {
        size_t start = (size_t)(found - text->bytes), escapes = 0, end;
        char name[LONGEST_NAME + 1];
        at = start + 1;
        while (escapes < MOST_ESCAPES && at + 4 * escapes + 4 <= text->length &&
               !memcmp(text->bytes + at + 4 * escapes, "amp;", 4))
            escapes++;
        if (!(end = read_name(*text, at + 4 * escapes, name)) && escapes) end = read_name(*text, at + 4 * escapes - 4, name);
        if (!end) continue;
        out = append_entity(append(out, text->bytes + done, start - done), entities, name);
        at = done = end;
    }
    out = append(out, text->bytes + done, text->length - done);
    *text = (Utf8){room->data, (size_t)(out - (uint8_t *)room->data)};
    return true;
}
