#include "links.h"

#include "digest.h"
#include "grammar.h"

/* ".m" is left out of a host at `gap`, unless that is its end. */
typedef struct {
    Span span;
    size_t gap;
} Host;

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

static Digest spelled_host(Text text, Host host, uint64_t seed) {
    Digest digest = {.state = seed};
    spell(&digest, text, (Span){host.span.start, host.gap}, false);
    spell(&digest, text, (Span){host.gap + 2, host.span.end}, false);
    return digest;
}

static uint64_t hash_of_name(const char *name, uint64_t seed) {
    Digest digest = {.state = seed};
    while (*name) digest_byte(&digest, (uint8_t)*name++);
    return digested(digest);
}

static Host without_mobile(Text text, Span span) {
    const Shape *shapes = text.shapes;
    if (span.end - span.start >= 4) span.start += opens_with(shapes + span.start, "www.");
    const Shape *s = shapes + span.start;
    size_t after = span.start + opens_with(s, "m.") + opens_with(s, "mobile.") + opens_with(s, "amp.");
    if (find(text, after, span.end, '.') < span.end) span.start = after;
    for (size_t at = span.start; at + 3 <= span.end; at++)
        if (opens_with(shapes + at, ".m.")) return (Host){span, at};
    return (Host){span, span.end};
}

static bool is_listed(const Shingling *how, Digest digest, Text text, Span name) {
    digest_byte(&digest, '?');
    spell(&digest, text, name, false);
    return meaning_of(how->lexicon, digested(digest))->use == TRACKING;
}

static bool is_tracking(const Shingling *how, Digest host, Text text, Span parameter) {
    Span name = {parameter.start, find(text, parameter.start, parameter.end, '=')};
    Span family = {name.start, MIN(find(text, name.start, name.end, '_') + 1, name.end)};
    Digest none = {.state = how->seed};
    return is_listed(how, none, text, family) || is_listed(how, none, text, name) || is_listed(how, host, text, name);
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
    Span fragment = {find(text, start, end, '#'), end};
    size_t question = find(text, start, fragment.start, '?');
    Span query = {question + 1, fragment.start}, path = {find(text, start, question, '/'), question};
    Host host = without_mobile(text, (Span){start, path.start});
    while (path.end > path.start && shapes[path.end - 1] == '/') path.end--;

    Digest host_digest = spelled_host(text, host, how->seed), rest = {.state = how->seed};
    uint64_t site = digested(host_digest), parameters = 0;
    const Meaning *known = meaning_of(how->lexicon, site);
    *is_weak = known->use == SHORTENER || (path.start == path.end && find(text, start, path.start, '.') == path.start);
    if (known->use == HOST) site = known->hash;

    if (lowered(shapes[host.span.start]) == 'y') {
        uint64_t short_form = hash_of_name("youtu.be", how->seed);
        Span video = site == hash_of_name("youtube.com", how->seed) ? video_of(text, path, query) : (Span){0, 0};
        if (video.start < video.end) site = short_form, path = video, digest_byte(&rest, '/');
        if (site == short_form) query.end = 0;
    }
    spell(&rest, text, path, true);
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
