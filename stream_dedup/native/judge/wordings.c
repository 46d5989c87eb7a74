#include "wordings.h"

static bool is_ready(Wordings *wordings) {
    if (wordings->work || wordings->status != OK) return wordings->status == OK;
    if (!wordings->how) {
        wordings->status = MALFORMED;
        return false;
    }
    wordings->work = new_workspace(wordings->how);
    wordings->derived = malloc((KEPT_WORDINGS + 1) * sizeof(Derived));
    if (!wordings->work || !wordings->derived) wordings->status = NO_MEMORY;
    return wordings->status == OK;
}

static Words words_of(Wordings *wordings, const Record *record, size_t place) {
    if (record->header->fact_count || !(record->header->flags & HAS_TEXT)) return (Words){record->facts, record->header->fact_count};
    const Words none = {record->facts, 0};
    if (!is_ready(wordings)) return none;
    Derived *derived = &wordings->derived[place];
    if (wordings->of[place] != record->header) {
        Record whole = *record;
        if ((wordings->status = fetch_text(wordings->files, &whole)) != OK) return none;
        size_t part = whole.lengths[READING] ? READING : TEXT;
        Utf8 text = {whole.parts[part], whole.lengths[part]};
        if ((wordings->status = word_text(wordings->work, text, derived->items, &derived->count)) != OK) return none;
        wordings->of[place] = record->header;
    }
    return (Words){derived->items, derived->count};
}

Words words_of_message(Wordings *wordings, const Record *message) { return words_of(wordings, message, KEPT_WORDINGS); }

Words words_of_original(Wordings *wordings, const Record *original) {
    return words_of(wordings, original, (size_t)((uintptr_t)original->header * GOLDEN >> 40) % KEPT_WORDINGS);
}

void free_wordings(Wordings *wordings) {
    free_workspace(wordings->work);
    free(wordings->derived);
}
