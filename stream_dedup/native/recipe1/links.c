#include "links.h"

enum { LONGEST_HOST = 64 }; /* bounds the look-ahead, which keeps scanning linear */

static const char *const TRACKING[] = {"utm_", "fbclid=", "gclid=", "dclid=", "msclkid=", "yclid=",
    "igshid=", "igsh=", "mc_cid=", "mc_eid=", "ref_src=", "ref_url=", "si="};

size_t scheme_length(const Cell *cells) {
    return starts_with(cells, "http://") + starts_with(cells, "https://");
}

static bool is_lower_case(Cell cell) { return code(cell) - 'a' < 26 && !(cell & UPPER); }

/* Such as "bit.ly/x", but not "Node.js/React". */
static bool has_host_and_path(const Cell *cells) {
    size_t end = 0, letters = 0;
    while (end < LONGEST_HOST &&
           (is_ascii_alnum(cells[end]) || code(cells[end]) == '.' || code(cells[end]) == '-'))
        end++;
    if (code(cells[end]) != '/' || !is_ascii_alnum(cells[end + 1])) return false;
    while (letters < end && is_lower_case(cells[end - 1 - letters])) letters++;
    return letters >= 2 && letters <= 6 && letters < end && code(cells[end - 1 - letters]) == '.' &&
           !starts_with(cells + end - letters, "js/");
}

static bool is_in_link(Cell cell) {
    uint32_t point = code(cell);
    if (point < 128) return point > ' ' && point != '"' && point != '<' && point != '>';
    return kind(cell) == LETTER || kind(cell) == MARK;
}

size_t link_length(const Cell *cells) {
    if (!is_ascii_alnum(cells[0])) return 0;
    if (!scheme_length(cells) && !starts_with(cells, "www.") && !has_host_and_path(cells)) return 0;
    size_t length = 0;
    while (is_in_link(cells[length])) length++;
    return length;
}

static size_t find(const Cell *cells, size_t at, size_t end, const char *characters) {
    while (at < end && !is_one_of(cells[at], characters)) at++;
    return at;
}

static bool is_tracking(const Cell *parameter, size_t length) {
    for (size_t i = 0; i < COUNT(TRACKING); i++)
        if (strlen(TRACKING[i]) <= length && starts_with(parameter, TRACKING[i])) return true;
    return false;
}

static size_t copy_with_case(Cell *cells, size_t to, size_t from, size_t end) {
    for (; from < end; from++) cells[to++] = cells[from] - (cells[from] & UPPER ? 'a' - 'A' : 0);
    return to;
}

void tidy_link(Cell *cells, uint32_t *first, uint32_t *after) {
    size_t start = *first + scheme_length(cells + *first), end = *after;
    start += starts_with(cells + start, "www.");
    while (end > start && is_one_of(cells[end - 1], ".,;:!?)]}'")) end--;

    size_t fragment = find(cells, start, end, "#"), query = find(cells, start, fragment, "?");
    size_t path = find(cells, start, query, "/"), path_end = query;
    while (path_end > path && code(cells[path_end - 1]) == '/') path_end--;
    size_t to = copy_with_case(cells, path, path, path_end);

    Cell separator = '?';
    for (size_t at = query + 1; at < fragment;) {
        size_t next = find(cells, at, fragment, "&");
        if (next > at && !is_tracking(cells + at, next - at)) {
            cells[to++] = separator;
            separator = '&';
            to = copy_with_case(cells, to, at, next);
        }
        at = next + 1;
    }
    *first = (uint32_t)start;
    *after = (uint32_t)copy_with_case(cells, to, fragment, end);
}
