#include "verify.h"

#include "changes.h"
#include "vector.h"

/* Above this hash, a sample no longer says what its set holds. */
static uint32_t horizon(Record record) {
    size_t length = record.header->sample_length;
    return length && length < record.header->size ? record.sample[length - 1] : UINT32_MAX;
}

static size_t count_up_to(Record record, uint32_t limit) {
    size_t count = record.header->sample_length;
    while (count && record.sample[count - 1] > limit) count--;
    return count;
}

enum { FEW = 48, LANES = 8 };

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

static size_t count_shared(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count) {
    size_t shared = 0;
    if (a_count >= LANES && a_count <= FEW && b_count <= FEW) {
        count_pairs(a, a_count, b, b_count, &shared);
        return shared;
    }
    for (size_t i = 0, j = 0; i < a_count && j < b_count;) {
        uint32_t x = a[i], y = b[j];
        shared += x == y;
        i += x <= y;
        j += y <= x;
    }
    return shared;
}

/* The share of a record's set that the other holds, or 0 if too little of it was sampled. */
static double share(const Rule *rule, Record record, size_t sampled, size_t shared) {
    bool is_sound = sampled == record.header->size || sampled >= rule->least_evidence;
    return is_sound && sampled ? (double)shared / (double)sampled : 0;
}

static Match verify_sets(const Rule *rule, Record message, Record original) {
    uint32_t limit = MIN(horizon(message), horizon(original));
    size_t new = count_up_to(message, limit), old = count_up_to(original, limit);
    size_t shared = count_shared(message.sample, new, original.sample, old);
    if (!shared) return (Match){NEW, 0};

    /* Sizes bound the resemblance exactly, however lucky the samples are. */
    double size = message.header->size, original_size = original.header->size;
    double ceiling = MIN(size, original_size) / (size > original_size ? size : original_size);
    double resemblance = MIN((double)shared / (double)(new + old - shared), ceiling);
    /* Samples can never show that two sets are equal, which a threshold of 1 asks. */
    bool is_provable = rule->threshold < 1 || limit == UINT32_MAX;
    if (is_provable && resemblance >= rule->threshold) return (Match){NEAR, resemblance};

    double contained = share(rule, message, new, shared);
    if (rule->containment > 0 && contained >= rule->containment &&
        (message.header->is_cut || message.header->size >= rule->least_shingles))
        return (Match){CONTAINED, contained};

    double wrapped = share(rule, original, old, shared);
    if (rule->wrapping > 0 && wrapped >= rule->wrapping &&
        original.header->size >= rule->least_shingles && size <= rule->most_growth * original_size)
        return (Match){WRAPPED, wrapped};
    return (Match){NEW, resemblance};
}

static Match verify_slots(const Rule *rule, Record message, Record original) {
    size_t length = message.header->sample_length, differing = 0;
    if (length != original.header->sample_length) return (Match){NEW, 0};
    uint32_t lowest_bits = (uint32_t)(UINT32_MAX / ((1ull << rule->slot_bits) - 1));
    for (size_t i = 0; i < length; i++) {
        uint32_t bits = message.sample[i] ^ original.sample[i];
        for (unsigned shift = 1; shift < rule->slot_bits; shift *= 2) bits |= bits >> shift;
        differing += (size_t)__builtin_popcount(bits & lowest_bits);
    }
    if (differing >= rule->estimate_count) return (Match){NEW, 0};
    double estimate = rule->estimates[differing];
    return (Match){estimate >= rule->threshold ? NEAR : NEW, MAX(estimate, 0)};
}

Match verify(const Rule *rule, Record message, Record original) {
    Match match = (rule->slot_bits ? verify_slots : verify_sets)(rule, message, original);
    if (match.reason != NEW && rule->checks & CHECK_RECIPE1_FACTS) {
        if (!is_excerpt(message.facts, message.header->fact_count, original.facts, original.header->fact_count))
            match.reason = NEW;
    } else if (match.reason != NEW && is_changed(message, original, rule->checks)) {
        match.reason = CHANGED;
    }
    if (match.reason < EXACT && rule->checks & CHECK_LINKS && repeats_links(message, original)) match.reason = LINK;
    return match;
}
