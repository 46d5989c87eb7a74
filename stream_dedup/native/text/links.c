#include "links.h"

#include "digest.h"
#include "grammar.h"

/* A host or a path, and the part of it that is left out. */
typedef struct {
    Span span, hole;
} Holed;

static size_t find(Text text, size_t at, size_t end, Shape wanted) {
    while (at < end && text.shapes[at] != wanted) at++;
    return at;
}

static bool has_prefix(Text text, Span span, const char *prefix) {
    return strlen(prefix) <= span.end - span.start && !memcmp(text.shapes + span.start, prefix, strlen(prefix));
}

static void spell(Digest *digest, Text text, Span span, bool keeps_case) {
    for (size_t at = span.start; at < span.end; at++)
        digest_point(digest, keeps_case && text.shapes[at] < WIDE ? text.shapes[at] : point_at(text, at));
}

static Holed whole(Span span) { return (Holed){span, {span.end, span.end}}; }

static void spell_around(Digest *digest, Text text, Holed part, bool keeps_case) {
    spell(digest, text, (Span){part.span.start, part.hole.start}, keeps_case);
    spell(digest, text, (Span){part.hole.end, part.span.end}, keeps_case);
}

static unsigned use_of(const Shingling *how, Digest digest) { return meaning_of(how->lexicon, digested(digest))->use; }

static uint64_t hash_of_name(const char *name, uint64_t seed) {
    Digest digest = {.state = seed};
    while (*name) digest_byte(&digest, (uint8_t)*name++);
    return digested(digest);
}

static Holed host_of(const Shingling *how, Text text, Span span) {
    const Shape *shapes = text.shapes;
    if (span.end - span.start >= 4) span.start += opens_with(shapes + span.start, "www.");
    const Shape *s = shapes + span.start;
    size_t after = span.start + opens_with(s, "m.") + opens_with(s, "mobile.") + opens_with(s, "amp.");
    if (find(text, after, span.end, '.') < span.end) span.start = after;
    for (size_t at = span.start; at + 3 <= span.end; at++)
        if (opens_with(shapes + at, ".m.")) return (Holed){span, {at, at + 2}};

    Span number = {span.start, 0};
    while (number.start < span.end && is_ascii_letter(shapes[number.start])) number.start++;
    size_t digits = number.end = number.start + (shapes[number.start] == '-');
    while (number.end < span.end && is_digit(shapes[number.end])) number.end++;
    if (number.end == digits || shapes[number.end] != '.' || find(text, number.end + 1, span.end, '.') >= span.end)
        return whole(span);
    Digest name = {.state = how->seed};
    spell(&name, text, (Span){span.start, number.start}, false);
    return use_of(how, name) == SERVER ? (Holed){span, number} : whole(span);
}

/* Where the address starts that a cache of AMP pages holds, or else where this one does. */
static size_t past_amp_cache(Text text, Span link) {
    static const char *const CACHES[] = {"www.google.com/amp/s/", "google.com/amp/s/"};
    static const char *const SHARED[] = {".cdn.ampproject.org/c/s/", ".cdn.ampproject.org/v/s/"};
    size_t slash = find(text, link.start, link.end, '/'), domain = strlen(".cdn.ampproject.org");
    for (size_t i = 0; i < COUNT(CACHES); i++) {
        if (has_prefix(text, link, CACHES[i])) return link.start + strlen(CACHES[i]);
        if (slash - link.start >= domain && has_prefix(text, (Span){slash - domain, link.end}, SHARED[i]))
            return slash - domain + strlen(SHARED[i]);
    }
    return link.start;
}

static Holed without_amp(Text text, Span path) {
    const Shape *s = text.shapes;
    for (size_t at = path.start; at + 4 <= path.end && path.end - path.start > 4; at++)
        if ((s[at] == '/' || s[at] == '.') && !memcmp(s + at + 1, "amp", 3) &&
            (at + 4 == path.end || s[at + 4] == '/' || s[at + 4] == '.'))
            return (Holed){path, {at, at + 4}};
    return whole(path);
}

static Digest followed(Digest digest, uint8_t mark, Text text, Span name) {
    digest_byte(&digest, mark);
    spell(&digest, text, name, false);
    return digest;
}

static bool is_tracking(const Shingling *how, Digest host, Text text, Span parameter) {
    Span name = {parameter.start, find(text, parameter.start, parameter.end, '=')};
    Span family = {name.start, MIN(find(text, name.start, name.end, '_') + 1, name.end)};
    Span value = {name.end + 1, parameter.end};
    Digest none = {.state = how->seed}, named = followed(none, '?', text, name);
    if (use_of(how, named) == REFERRAL) {
        while (value.start < value.end && !is_digit(text.shapes[value.start])) value.start++;
        return value.start >= value.end;
    }
    return use_of(how, named) == TRACKING || use_of(how, followed(none, '?', text, family)) == TRACKING ||
           use_of(how, followed(host, '?', text, name)) == TRACKING ||
           use_of(how, followed(named, ':', text, value)) == TRACKING;
}

/* The id of a video that a path of youtube.com names, or an empty span. */
static Span video_of(Text text, Span path, Span query) {
    static const char *const FOLDERS[] = {"/shorts/", "/embed/", "/live/"};
    for (size_t i = 0; i < COUNT(FOLDERS); i++)
        if (has_prefix(text, path, FOLDERS[i])) return (Span){path.start + strlen(FOLDERS[i]), path.end};
    if (path.end - path.start == 6 && has_prefix(text, path, "/watch"))
        for (Span each = {query.start, 0}; each.start < query.end; each.start = each.end + 1) {
            each.end = find(text, each.start, query.end, '&');
            if (has_prefix(text, each, "v=")) return (Span){each.start + 2, each.end};
        }
    return (Span){0, 0};
}

uint64_t hash_link(const Shingling *how, Text text, Span link, bool *is_weak) {
    const Shape *shapes = text.shapes;
    size_t start = link.start + scheme_at(shapes + link.start), end = link.end;
    while (end > start && strchr(".,;:!?)]}'", shapes[end - 1])) end--;
    if (how->version > 2) start = past_amp_cache(text, (Span){start, end});
    Span fragment = {find(text, start, end, '#'), end};
    size_t question = find(text, start, fragment.start, '?');
    Span query = {question + 1, fragment.start}, path = {find(text, start, question, '/'), question};
    Holed host = host_of(how, text, (Span){start, path.start});
    while (path.end > path.start && shapes[path.end - 1] == '/') path.end--;

    Holed page = how->version > 2 ? without_amp(text, path) : whole(path);
    Digest host_digest = {.state = how->seed}, rest = host_digest;
    spell_around(&host_digest, text, host, false);
    uint64_t site = digested(host_digest), parameters = 0;
    const Meaning *known = meaning_of(how->lexicon, site);
    *is_weak = known->use == SHORTENER || (path.start == path.end && find(text, start, path.start, '.') == path.start);
    if (known->use == HOST) site = known->hash;

    if (lowered(shapes[host.span.start]) == 'y') {
        uint64_t short_form = hash_of_name("youtu.be", how->seed);
        Span video = site == hash_of_name("youtube.com", how->seed) ? video_of(text, path, query) : (Span){0, 0};
        if (video.start < video.end) site = short_form, page = whole(video), digest_byte(&rest, '/');
        if (site == short_form) query.end = 0;
    }
    spell_around(&rest, text, page, true);
    if (has_prefix(text, fragment, "#/") || has_prefix(text, fragment, "#!")) spell(&rest, text, fragment, true);

    for (Span each = {query.start, 0}; each.start < query.end; each.start = each.end + 1) {
        each.end = find(text, each.start, query.end, '&');
        if (each.start == each.end || is_tracking(how, host_digest, text, each)) continue;
        Digest parameter = {.state = how->seed};
        spell(&parameter, text, each, true);
        parameters += digested(parameter);
    }
    return mix(absorb(absorb(site, digested(rest)), parameters));
}
