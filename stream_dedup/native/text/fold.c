#include "fold.h"

#include "look_alikes.h"

/* The high bit of the first byte that is not its own shape, and perhaps of later ones. */
static inline uint64_t irregular(uint64_t word) {
    uint64_t backticks = (word ^ EACH_BYTE('`')) - EACH_BYTE(1);
    return ((word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) | word | backticks) & EACH_BYTE(0x80);
}

static inline Shape shape_of(Cell cell) {
    if (kind(cell) == SPACE) return code(cell) == '\n' ? '\n' : ' ';
    if (code(cell) >= ASCII) return (Shape)(WIDE | kind(cell));
    return (Shape)(cell & UPPER ? code(cell) - 32 : code(cell));
}

static inline size_t append(Text text, size_t end, Cell cell) {
    if (code(cell) / BLOCK == LEAD / BLOCK && (text.shapes + end)[-1] == (WIDE | LETTER) &&
        compose_hangul(&text.cells[end - 1], code(cell)))
        return end;
    if ((text.shapes[end] = shape_of(cell)) >= WIDE) text.cells[end] = cell;
    return end + 1;
}

static inline bool ends_emoji(Shape shape) {
    return shape == (WIDE | SYMBOL) || shape == (WIDE | MODIFIER) || shape == '$' || shape == '%';
}

static void fold_text(UnicodeTable table, Utf8 source, Text *out) {
    Text text = *out;
    size_t end = 0;
    memset(text.shapes - SHAPES_BEFORE, 0, SHAPES_BEFORE);
    Cell flags = 0;
    for (size_t at = 0; at < source.length;) {
        if (source.length >= 8 && source.bytes[at] < ASCII) {
            size_t from = MIN(at, source.length - 8); /* the last few are shifted down */
            uint64_t word = eight_at(source.bytes + from) >> 8 * (at - from), stops = irregular(word);
            memcpy(text.shapes + end, &word, 8);
            if (!stops) {
                at += 8, end += 8;
                continue;
            }
            size_t regular = (size_t)__builtin_ctzll(stops) / 8;
            at += regular, end += regular;
            if (at == source.length) break;
        }
        uint32_t point = next_point(source, &at), entry = entry_of(table, point);
        if (kind(entry) < MODIFIER) {
            flags |= entry;
            end = append(text, end, entry ^ point);
        } else if (kind(entry) == EXPANDED && code(entry) + LONGEST_EXPANSION <= table.length) {
            const Cell *cells = table.words + code(entry);
            flags |= cells[0];
            for (int c = 0; c < LONGEST_EXPANSION && cells[c]; c++) end = append(text, end, cells[c]);
        } else if (kind(entry) < DROPPED && ends_emoji((text.shapes + end)[-1])) {
            end = append(text, end, entry ^ point); /* part of an emoji here, invisible anywhere else */
        }
    }
    memset(text.shapes + end, 0, SHAPES_AFTER);
    out->length = end;
    if (flags & LOOK_ALIKE) unmask(*out);
}

Status fold_source(Folding *room, const Shingling *how, Utf8 source, Text *text) {
    if (source.length > LONGEST_TEXT) return MALFORMED;
    if (!decode_entities(how->entities, &source, &room->decoded)) return NO_MEMORY;
    size_t most_cells = LONGEST_EXPANSION * source.length;
    if (!reserve(&room->shapes, SHAPES_BEFORE + most_cells + SHAPES_AFTER) ||
        !reserve(&room->cells, most_cells * sizeof(Cell)))
        return NO_MEMORY;
    *text = (Text){(Shape *)room->shapes.data + SHAPES_BEFORE, room->cells.data, 0};
    fold_text(how->table, source, text);
    return OK;
}

void free_folding(Folding *room) {
    free(room->decoded.data);
    free(room->shapes.data);
    free(room->cells.data);
}
