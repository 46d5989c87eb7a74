#include "grammar.h"

/* These bound the look-ahead, which keeps scanning linear. */
enum { LONGEST_NAME = 64, LONGEST_HOST = 64, LONGEST_GAP = 3, LONGEST_EMOTICON = 4 };

static bool is_alnum(Shape shape) { return is_ascii_alnum(shape) || shape == (WIDE | LETTER); }
static bool is_in_word(Shape shape) { return is_alnum(shape) || shape == (WIDE | MARK); }
static bool is_in_name(Shape shape) { return is_letter_or_digit(shape) || shape == '_'; }
static bool is_symbol(Shape shape) { return shape == (WIDE | SYMBOL) || shape == '$' || shape == '%'; }

static size_t spaces(const Shape *s) {
    size_t length = 0;
    while (length < LONGEST_GAP && is_space(s[length])) length++;
    return length;
}

/* A name stops where a link is glued on. */
static bool goes_on(const Shape *s, unsigned below) { return is_in_name(*s) && *s < below && !scheme_at(s); }

/* "@name", "@name.bsky.social" or "@name@host", of shapes below `below`. */
static size_t mention(const Shape *s, unsigned below) {
    size_t end = 1;
    if (s[0] != '@' || !goes_on(s + 1, below)) return 0;
    while (goes_on(s + end, below) || ((s[end] == '.' || s[end] == '@') && goes_on(s + end + 1, WIDE))) end++;
    return end;
}

static bool is_at_amount(const Shape *s) {
    size_t end = 1;
    while (is_digit(s[end]) || s[end] == '.') end++;
    end += opens_with(s + end, "am") + opens_with(s + end, "pm");
    return is_digit(s[1]) && !is_in_name(s[end]);
}

static size_t long_hashtag(const Shape *s) {
    size_t end = 1;
    bool would_split = false;
    for (; goes_on(s + end, 2 * WIDE); end++) would_split |= !is_in_word(s[end]);
    return would_split && (!is_in_name(s[-1]) || s[end] == '#') ? end : 0;
}

static size_t byline(const Shape *s) {
    if (s[0] != '@') return 0;
    size_t end = 1;
    while (end <= LONGEST_NAME && (is_in_name(s[end]) || s[end] == '-' || s[end] == '.' || s[end] == '@')) end++;
    size_t colon = end + is_space(s[end]);
    return end > 1 && s[colon] == ':' && !opens_with(s + colon, "://") ? colon + 1 : 0;
}

static size_t marker(const Shape *s) {
    Shape first = s[0] | 32;
    size_t at = (s[1] | 32) == 't' && (first == 'r' || first == 'm' || first == 'q' || first == 'h')
                    ? 2 : opens_with(s, "h/t") + opens_with(s, "via");
    if (!at) return 0;
    at += s[at] == ':';
    at += spaces(s + at);
    size_t name = byline(s + at);
    if (!name) name = mention(s + at, WIDE);
    return name ? at + name : 0;
}

static size_t weibo_repost(Text text, size_t at) {
    static const uint32_t WORDS[][4] = {{0x8F6C, 0x53D1, 0x5FAE, 0x535A}, {0x8F49, 0x767C, 0x5FAE, 0x535A}};
    size_t script = point_at(text, at) == WORDS[1][0], same = 0;
    while (same < 4 && point_at(text, at + same) == WORDS[script][same]) same++;
    return same == 4 ? 4 : 0;
}

static size_t quote(Text text, size_t start) {
    size_t at = start + opens_with(text.shapes + start, "//") + (text.shapes[start] == '"');
    if (at == start) return 0;
    at += spaces(text.shapes + at);
    size_t name = byline(text.shapes + at);
    return name ? at + name + weibo_repost(text, at + name) - start : 0;
}

size_t opening_of(Text text) {
    size_t at = spaces(text.shapes), words = weibo_repost(text, at);
    const Shape *s = text.shapes + at;
    if (opens_with(s, "rt") && (is_space(s[2]) || s[2] == ':') && !marker(s)) return at + 2;
    return words ? at + words : 0;
}

static bool has_host_and_path(const Shape *s) {
    size_t end = 0, letters = 0;
    while (end < LONGEST_HOST && (is_ascii_alnum(s[end]) || s[end] == '.' || s[end] == '-')) end++;
    if (s[end] != '/' || !is_ascii_alnum(s[end + 1])) return false;
    while (letters < end && (unsigned)s[end - 1 - letters] - 'a' < 26) letters++;
    const Shape *domain = s + end - letters;
    return letters >= 2 && letters <= 6 && letters < end && domain[-1] == '.' && !opens_with(domain, "js/");
}

static size_t link(const Shape *s) {
    if (!scheme_at(s) && !opens_with(s, "www.") && !has_host_and_path(s)) return 0;
    size_t end = 0;
    while (s[end] < WIDE ? s[end] > ' ' && s[end] != '"' && s[end] != '<' && s[end] != '>' : is_in_word(s[end]))
        end++;
    return end;
}

static Lexeme number(const Shape *s) {
    uint32_t end = 1u + (s[0] == '-');
    while (is_digit(s[end]) || ((s[end] == '.' || s[end] == ',') && is_digit(s[end + 1]))) end++;
    const Shape *after = s + end;
    bool is_ordinal = opens_with(after, "st") || opens_with(after, "nd") || opens_with(after, "rd") ||
                      opens_with(after, "th");
    return (Lexeme){NUMBER_FORM, end, is_ordinal && !is_in_word(after[2]) ? 2 : 0};
}

static size_t word(const Shape *s) {
    size_t end = 1;
    while (is_in_word(s[end]) ? !scheme_at(s + end)
           : s[end] == '\''   ? is_alnum(s[end + 1])
                              : (s[end] == '.' || s[end] == ',') && is_digit(s[end - 1]) && is_digit(s[end + 1]))
        end++;
    size_t signs = s[end] == '+' ? 1u + (s[end + 1] == '+') : s[end] == '#';
    return is_letter_or_digit(s[end + signs]) ? end : end + signs;
}

static size_t run_of(const Shape *s, size_t from, Shape shape) {
    while (s[from] == shape) from++;
    return from;
}

static size_t emoji(const Shape *s) {
    size_t end = run_of(s, 1, WIDE | MODIFIER);
    while (s[end] == (WIDE | JOINER) && is_symbol(s[end + 1])) end = run_of(s, end + 2, WIDE | MODIFIER);
    return end;
}

static size_t emoticon(const Shape *s) {
    size_t end = 1;
    while (end <= LONGEST_EMOTICON && s[end] == (WIDE | IDEOGRAPH)) end++;
    return end > 1 && s[end] == ']' ? end + 1 : 0;
}

static bool is_heart(const Shape *three) {
    const Shape *unit = three + 1 + is_space(three[1]);
    return three[0] == '3' && !is_digit(three[1 + (three[1] == '.' || three[1] == ',')]) &&
           (unsigned)*unit - 'a' >= 26 && *unit != '%';
}

static size_t comparison(const Shape *s) {
    if (s[-1] == '-' || s[-1] == '=' || s[-1] == '<' || s[-1] == '>' || (s[0] == '!' && s[1] != '=')) return 0;
    size_t end = 1u + (s[1] == '=');
    const Shape *amount = s + end + is_space(s[end]);
    if (is_digit(amount[*amount == '-' || *amount == '$']) && !is_heart(s + end)) return end;
    return end == 1 && is_space(s[-1]) && is_space(s[1]);
}

static Lexeme found(Form form, size_t length) {
    return length ? (Lexeme){form, (uint32_t)length, 0} : (Lexeme){OTHER_FORM, 1, 0};
}

Lexeme lexeme_at(Text text, size_t at) {
    const Shape *s = text.shapes + at;
    if (is_ascii_alnum(*s)) {
        size_t length = is_digit(*s) ? 0 : marker(s);
        if (length) return found(MARKER_FORM, length);
        if ((length = link(s))) return found(LINK_FORM, length);
        return is_digit(*s) ? number(s) : found(WORD_FORM, word(s));
    }
    switch (*s) {
    case WIDE | LETTER: return found(WORD_FORM, word(s));
    case WIDE | IDEOGRAPH: return found(IDEOGRAPH_FORM, run_of(s, 1, WIDE | MARK));
    case WIDE | SYLLABLE: return found(SYLLABLE_FORM, run_of(s, 1, WIDE | MARK));
    case WIDE | FLAG_HALF: return found(EMOJI_FORM, 1u + (s[1] == *s));
    case WIDE | SYMBOL: case '$': case '%': return found(EMOJI_FORM, emoji(s));
    case '[': return found(EMOJI_FORM, emoticon(s));
    case '@': return found(TAG_FORM, is_at_amount(s) ? 0 : mention(s, 2 * WIDE));
    case '#': return found(TAG_FORM, long_hashtag(s));
    case '/': case '"': return found(QUOTE_FORM, quote(text, at));
    case '<': case '>': case '!': return found(COMPARISON_FORM, comparison(s));
    case '.': return found(ELLIPSIS_FORM, s[1] == '.' && s[2] == '.' ? run_of(s, 3, '.') : 0);
    case '-': return is_digit(s[1]) && (!s[-1] || is_space(s[-1]) || s[-1] == '(') ? number(s) : found(OTHER_FORM, 1);
    default: return found(OTHER_FORM, 1);
    }
}
