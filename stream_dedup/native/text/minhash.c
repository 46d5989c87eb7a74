#include "minhash.h"

#include "../vector.h"

enum { LANES = 16 };

bool use_avx2;

/* The features are hashes already, so an XOR and an odd multiplier order them afresh. */
VECTOR_LOOP minima_loop(Ragged sets, const uint32_t *masks, const uint32_t *multipliers,
                        size_t samples, uint32_t *out) {
    for (size_t row = 0; row < sets.rows; row++) {
        const uint32_t *set = row_words(sets, row);
        size_t size = row_length(sets, row);
        for (size_t first = 0; first < samples; first += LANES) {
            uint32_t least[LANES];
            memset(least, 0xFF, sizeof least);
            for (size_t i = 0; i < size; i++)
#pragma GCC unroll 2
                for (size_t lane = 0; lane < LANES; lane++) {
                    uint32_t value = (set[i] ^ masks[first + lane]) * multipliers[first + lane];
                    least[lane] = MIN(least[lane], value);
                }
            memcpy(out + row * samples + first, least, MIN(LANES, samples - first) * sizeof *out);
        }
    }
}
DISPATCHED(minima,
           (Ragged sets, const uint32_t *masks, const uint32_t *multipliers, size_t samples,
            uint32_t *out),
           (sets, masks, multipliers, samples, out))

void minhash(Ragged sets, uint64_t seed, size_t samples, uint32_t *out) {
    uint32_t masks[MOST_SAMPLES + LANES], multipliers[MOST_SAMPLES + LANES];
    for (size_t i = 0; i < samples + LANES; i++) {
        uint64_t bits = mix(absorb(seed, i));
        masks[i] = (uint32_t)(bits >> 32);
        multipliers[i] = (uint32_t)bits | 1;
    }
    minima(sets, masks, multipliers, samples, out);
}

static inline size_t bin_of(uint64_t hash, size_t bins) { return (size_t)((hash >> 32) * bins >> 32); }

void one_permutation(Ragged sets, uint64_t seed, size_t samples, uint32_t *out) {
    for (size_t row = 0; row < sets.rows; row++, out += samples) {
        const uint32_t *set = row_words(sets, row);
        size_t size = row_length(sets, row);
        bool filled[MOST_SAMPLES];
        memset(filled, false, samples);
        memset(out, 0xFF, samples * sizeof *out);
        for (size_t i = 0; i < size; i++) {
            uint64_t hash = mix(seed ^ set[i]);
            size_t bin = bin_of(hash, samples);
            out[bin] = MIN(out[bin], (uint32_t)hash);
            filled[bin] = true;
        }
        /* Each empty bin tries others in an order of its own, the same for every set. */
        for (size_t bin = 0; size && bin < samples; bin++) {
            size_t donor = bin;
            for (uint64_t attempt = 0; !filled[donor]; attempt++)
                donor = bin_of(mix(absorb(seed, attempt * MOST_SAMPLES + bin)), samples);
            out[bin] = out[donor];
        }
    }
}

void hash_groups(const uint32_t *values, size_t rows, size_t width, const uint32_t *columns,
                 size_t groups, size_t size, uint64_t *out) {
    for (size_t row = 0; row < rows; row++, values += width)
        for (size_t group = 0; group < groups; group++) {
            uint64_t state = (group + 1) * GOLDEN;
            for (size_t i = 0; i < size; i++) state = absorb(state, values[columns[group * size + i]]);
            *out++ = mix(state);
        }
}
