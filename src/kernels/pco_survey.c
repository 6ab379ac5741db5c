#include "kernels/pco_survey.h"

#include "kernels/simd.h"

static eddy_pco_cell enclose(const uint64_t *latents, size_t count) {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = EDDY_MIN(least, latents[i]);
        greatest = EDDY_MAX(greatest, latents[i]);
    }
    return (eddy_pco_cell){least, greatest, count};
}

// Two runs of equal length can be merged from both ends at once, with no test for either's end.
EDDY_INLINE void merge(uint64_t *restrict out, const uint64_t *restrict in, size_t run) {
    size_t left = 0;
    size_t left_last = run - 1;
    for (size_t i = 0; i < run; i++) {
        uint64_t first = in[left];
        uint64_t second = in[run + i - left];
        out[i] = EDDY_MIN(first, second);
        left += first <= second;

        first = in[left_last];
        second = in[3 * run - 2 - i - left_last];
        out[2 * run - 1 - i] = EDDY_MAX(first, second);
        left_last -= first > second;
    }
}

static uint64_t *sort(uint64_t *latents, uint64_t *spare, size_t count) {
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t first = 0; first < count; first += 2 * run)
            merge(spare + first, latents + first, run);
        uint64_t *merged = spare;
        spare = latents;
        latents = merged;
    }
    return latents;
}

static void count_latents(uint16_t *restrict out, uint32_t *restrict counts, eddy_pco_grid grid,
                          bool is_repetitive, const uint64_t *latents, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (uint16_t)EDDY_MIN((latents[i] >> grid.shift) - grid.first, grid.slot_count - 1);
    // Equal neighbours would each wait for the other's store, so they count in different tables.
    size_t stride = is_repetitive ? grid.slot_count : 0;
    size_t done = 0;
    for (; done + 4 <= count; done += 4)
        for (size_t way = 0; way < 4; way++)
            counts[way * stride + out[done + way]]++;
    for (; done < count; done++)
        counts[out[done]]++;
    for (size_t i = 0; i < stride; i++)
        counts[i] += counts[stride + i] + counts[2 * stride + i] + counts[3 * stride + i];
}

static size_t find_slot(uint32_t *out, const uint16_t *slots, size_t count, uint16_t slot) {
    const size_t lanes = sizeof(eddy_vec_u16) / sizeof *slots;
    size_t found = 0;
    size_t done = 0;
    while (done + 64 <= count) {
        uint64_t word = 0;
        for (size_t i = 0; i < 64; i += lanes) {
            eddy_vec_u8 equal = (eddy_vec_u8)(*(const eddy_vec_u16 *)(slots + done + i) == slot);
            word |= eddy_lanes_to_bits(equal, sizeof *slots) << i;
        }
        for (; word != 0; word &= word - 1)
            out[found++] = (uint32_t)(done + (size_t)__builtin_ctzll(word));
        done += 64;
    }
    for (; done < count; done++)
        if (slots[done] == slot)
            out[found++] = (uint32_t)done;
    return found;
}

// Several searches at once hide the latency of their loads.
EDDY_INLINE void classify_group(uint16_t *out, eddy_pco_cell *cells, const uint64_t *tree,
                                unsigned depth, const uint64_t *latents, size_t count) {
    size_t nodes[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (unsigned level = 0; level < depth; level++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            nodes[i] += nodes[i] + (tree[nodes[i]] < latents[i]);
            __asm__("" : "+r"(nodes[i])); // Vector gathers are slower than this.
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        size_t index = nodes[i] - ((size_t)1 << depth);
        uint64_t latent = latents[i];
        eddy_pco_cell *cell = &cells[index];
        out[i] = (uint16_t)index;
        cell->least = EDDY_MIN(cell->least, latent);
        cell->greatest = EDDY_MAX(cell->greatest, latent);
        cell->count++;
    }
}

static void classify(uint16_t *out, eddy_pco_cell *cells, const uint64_t *tree, unsigned depth,
                     const uint64_t *latents, size_t count) {
    size_t done = 0;
    for (; done + 8 <= count; done += 8)
        classify_group(out + done, cells, tree, depth, latents + done, 8);
    for (; done < count; done++)
        classify_group(out + done, cells, tree, depth, latents + done, 1);
}

typedef union float_bits {
    float value;
    int32_t bits;
} float_bits;

// Of the magnitude. Good to six places, and made only of operations that IEEE 754 defines exactly.
EDDY_INLINE float log2_of(float value) {
    const int32_t root_of_half = 0x3f3504f3;
    float_bits number = {value};
    number.bits &= INT32_MAX;
    int32_t exponent = (number.bits - root_of_half) >> 23;
    number.bits -= exponent * (1 << 23);
    float ratio = (number.value - 1) / (number.value + 1);
    float square = ratio * ratio;
    return (float)exponent + ratio * (2.88539008f + square * (0.96147063f + square * 0.59897390f));
}

// Only AVX-512 counts leading zeros in 64-bit lanes, so read the exponent of a double instead.
EDDY_INLINE int32_t bit_length(uint64_t value) {
    uint64_t high = value >> 32;
    uint64_t is_long = 0 - (uint64_t)(high != 0);
    union {
        uint64_t bits;
        double value;
    } number = {0x4330000000000000 | high | (value & ~is_long)};
    number.value = (number.value - 0x1p52) + 0.5;
    return (int32_t)((number.bits >> 52) - 1022 + (is_long & 32));
}

// Whole groups of starts are tried, so that no scalar loop is left over. Costs are not negative,
// so they sort as their bits do, and integer minima vectorise.
static size_t best_start(const eddy_pco_search *search, size_t stop, uint64_t greatest) {
    int32_t lowest[EDDY_PCO_SEARCH_GROUP];
    int32_t starts[EDDY_PCO_SEARCH_GROUP] = {0};
    for (size_t i = 0; i < EDDY_PCO_SEARCH_GROUP; i++)
        lowest[i] = INT32_MAX;
    float total_log = log2_of(search->total);
    float before_stop = search->before[stop];
    for (int32_t first = 0; first < (int32_t)stop; first += EDDY_PCO_SEARCH_GROUP) {
        const uint64_t *least = search->least + first;
        const float *before = search->before + first;
        const float *cost = search->cost + first;
#pragma GCC unroll 1
        for (int32_t i = 0; i < EDDY_PCO_SEARCH_GROUP; i++) {
            float count = before_stop - before[i];
            float each = (float)bit_length(greatest - least[i]) + (total_log - log2_of(count));
            float_bits option = {cost[i] + count * each};
            int32_t is_better = -((option.bits < lowest[i]) & (first + i < (int32_t)stop));
            lowest[i] = (option.bits & is_better) | (lowest[i] & ~is_better);
            starts[i] = ((first + i) & is_better) | (starts[i] & ~is_better);
        }
    }
    int64_t best = INT64_MAX;
#pragma GCC unroll 1
    for (size_t i = 0; i < EDDY_PCO_SEARCH_GROUP; i++) {
        int64_t option = (int64_t)((uint64_t)(uint32_t)lowest[i] << 32 | (uint32_t)starts[i]);
        best = EDDY_MIN(best, option);
    }
    search->cost[stop] = ((float_bits){.bits = (int32_t)(best >> 32)}).value;
    return (uint32_t)best;
}

const eddy_pco_survey_kernels EDDY_PER_ISA(eddy_pco_survey_kernels) = {
    .enclose = enclose,
    .sort = sort,
    .count = count_latents,
    .find_slot = find_slot,
    .classify = classify,
    .best_start = best_start,
};
