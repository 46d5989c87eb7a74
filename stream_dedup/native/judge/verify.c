#include "verify.h"

#include "../vector.h"

/* Above this hash, a sample no longer says what its set holds. */
static uint32_t horizon(const Record *record) {
    size_t length = record->header->sample_length;
    return length && length < record->header->size ? record->sample[length - 1] : UINT32_MAX;
}

static size_t count_up_to(const Record *record, uint32_t limit) {
    size_t count = record->header->sample_length;
    while (count && record->sample[count - 1] > limit) count--;
    return count;
}

enum { FEW = 48, LANES = 8, MOST_DECORATION = 16 };

/* For a post's few hashes, comparing all pairs beats a merge, whose steps wait for each other. */
VECTOR_LOOP count_pairs_loop(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count,
                             size_t *shared) {
    uint32_t pairs[LANES] = {0};
    for (size_t first = 0; first < a_count; first += LANES) {
        size_t start = MIN(first, a_count - LANES); /* the last lanes overlap those before */
        uint32_t equal[LANES] = {0};
        for (size_t i = 0; i < b_count; i++)
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) equal[lane] += a[start + lane] == b[i];
        for (uint32_t lane = 0; lane < LANES; lane++)
            pairs[lane] += lane >= (uint32_t)(first - start) ? equal[lane] : 0;
    }
    for (size_t lane = 0; lane < LANES; lane++) *shared += pairs[lane];
}
DISPATCHED(count_pairs,
           (const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count, size_t *shared),
           (a, a_count, b, b_count, shared))

/* A merge that takes a block at a step, and compares all pairs of two blocks. It stops when either
   has less than a block left. */
VECTOR_LOOP merge_blocks_loop(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count,
                              size_t *a_done, size_t *b_done, size_t *shared) {
    uint32_t pairs[LANES] = {0};
    size_t i = 0, j = 0;
    while (i + LANES <= a_count && j + LANES <= b_count) {
        for (size_t other = 0; other < LANES; other++)
#pragma GCC unroll 1
            for (size_t lane = 0; lane < LANES; lane++) pairs[lane] += a[i + lane] == b[j + other];
        uint32_t x = a[i + LANES - 1], y = b[j + LANES - 1];
        i += LANES * (size_t)(x <= y);
        j += LANES * (size_t)(y <= x);
    }
    for (size_t lane = 0; lane < LANES; lane++) *shared += pairs[lane];
    *a_done = i, *b_done = j;
}
DISPATCHED(merge_blocks,
           (const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count, size_t *a_done, size_t *b_done,
            size_t *shared),
           (a, a_count, b, b_count, a_done, b_done, shared))

static size_t count_shared(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count) {
    size_t shared = 0, i, j;
    if (a_count >= LANES && a_count <= FEW && b_count <= FEW) {
        count_pairs(a, a_count, b, b_count, &shared);
        return shared;
    }
    merge_blocks(a, a_count, b, b_count, &i, &j, &shared);
    while (i < a_count && j < b_count) {
        uint32_t x = a[i], y = b[j];
        shared += x == y;
        i += x <= y;
        j += y <= x;
    }
    return shared;
}

/* Counts of shingles: of the two sets, of the parts that can be compared, and in both parts. */
typedef struct {
    size_t size, original_size, sampled, original_sampled, shared;
    bool is_cut;
} Evidence;

/* The share of one set that the other holds, or 0 if too little of it was sampled. */
static inline double share(const Rule *rule, size_t size, size_t sampled, size_t shared) {
    bool is_sound = sampled == size || sampled >= rule->least_evidence;
    return is_sound && sampled ? (double)shared / (double)sampled : 0;
}

/* More shared shingles never undo a match. */
static inline Match weigh(const Rule *rule, Evidence e) {
    if (!e.shared) return (Match){NEW, 0, false};

    /* Sizes bound the resemblance exactly, however lucky the samples are. */
    double ceiling = (double)MIN(e.size, e.original_size) / (double)MAX(e.size, e.original_size);
    double resemblance = MIN((double)e.shared / (double)(e.sampled + e.original_sampled - e.shared), ceiling);
    /* Samples can never show that two sets are equal, which a threshold of 1 asks. */
    bool is_provable = rule->threshold < 1 || (e.sampled >= e.size && e.original_sampled >= e.original_size);
    if (is_provable && resemblance >= rule->threshold) return (Match){NEAR, resemblance, false};

    double contained = share(rule, e.size, e.sampled, e.shared);
    if (rule->containment > 0 && contained >= rule->containment && (e.is_cut || e.size >= rule->least_shingles))
        return (Match){CONTAINED, contained, false};

    double wrapped = share(rule, e.original_size, e.original_sampled, e.shared);
    if (rule->wrapping > 0 && wrapped >= rule->wrapping && e.original_size >= rule->least_wrapped &&
        (double)e.size <= rule->most_growth * (double)e.original_size)
        return (Match){WRAPPED, wrapped, false};

    size_t fewer = MIN(e.size, e.original_size), more = MAX(e.size, e.original_size);
    if (rule->slack && e.shared >= 2 && e.shared + rule->slack >= fewer && 2 * e.shared >= fewer &&
        more <= e.shared + MOST_DECORATION && e.sampled == e.size && e.original_sampled == e.original_size)
        return (Match){e.size < e.original_size ? CONTAINED : WRAPPED, (double)e.shared / (double)fewer, true};
    return (Match){NEW, resemblance, false};
}

static Match verify_sets(const Rule *rule, const Record *message, const Record *original) {
    uint32_t limit = MIN(horizon(message), horizon(original));
    size_t new = count_up_to(message, limit), old = count_up_to(original, limit);
    size_t shared = count_shared(message->sample, new, original->sample, old);
    return weigh(rule, (Evidence){message->header->size, original->header->size, new, old, shared,
                                  message->header->flags & IS_CUT_SHORT});
}

Bitmap message_bitmap(const Rule *rule, const Record *message) {
    bool needs_all = rule->slot_bits || rule->checks & CHECK_LINKS || rule->against_latest;
    return needs_all ? UNKNOWN_BITMAP : bitmap_of(message);
}

bool may_match(const Rule *rule, const Header *message, Bitmap own, Bitmap original) {
    if (own == UNKNOWN_BITMAP || original == UNKNOWN_BITMAP) return true;
    size_t new = size_in(own), old = size_in(original);
    size_t shared = MIN(most_held(own, original), most_held(original, own));
    return weigh(rule, (Evidence){new, old, new, old, shared, message->flags & IS_CUT_SHORT}).reason != NEW;
}

static Match verify_slots(const Rule *rule, const Record *message, const Record *original) {
    size_t length = message->header->sample_length, differing = 0;
    if (length != original->header->sample_length) return (Match){NEW, 0, false};
    uint32_t lowest_bits = (uint32_t)(UINT32_MAX / ((1ull << rule->slot_bits) - 1));
    for (size_t i = 0; i < length; i++) {
        uint32_t bits = message->sample[i] ^ original->sample[i];
        for (unsigned shift = 1; shift < rule->slot_bits; shift *= 2) bits |= bits >> shift;
        differing += (size_t)__builtin_popcount(bits & lowest_bits);
    }
    if (differing >= rule->estimate_count) return (Match){NEW, 0, false};
    double estimate = rule->estimates[differing];
    return (Match){estimate >= rule->threshold ? NEAR : NEW, MAX(estimate, 0), false};
}

Match match_of(const Rule *rule, const Record *message, const Record *original) {
    Match match = (rule->slot_bits ? verify_slots : verify_sets)(rule, message, original);
    if (rule->checks & CHECK_RECIPE1_FACTS && match.reason != NEW &&
        !is_excerpt(message->facts, 4u * message->header->fact_count, original->facts, 4u * original->header->fact_count))
        match.reason = NEW;
    return match;
}

bool is_copy(const Rule *rule, Reader *reader, Match match, const Record *message, const Record *original) {
    if (differs_in_fields(message, original)) return false;
    if (!(rule->checks & (CHECK_WORDS | CHECK_NUMBERS))) return true;
    const Header *new = message->header, *old = original->header;
    if (match.reason == EXACT &&
        (!(new->flags & old->flags & HAS_TEXT) || new->spelling == old->spelling || is_verbatim(reader, message, original)))
        return true;
    Pair *pair = read_pair(reader, message, original);
    return pair && !is_changed(pair, rule->checks, match.is_loose);
}

bool repeats_links(Reader *reader, Match match, const Record *message, const Record *original) {
    if ((fields_of(message) ^ fields_of(original)) >> 32) return false;
    Pair *pair = read_pair(reader, message, original);
    return pair && pair->new.link_count && has_links(&pair->old, &pair->new, match.similarity <= 0);
}
