#include "encodings/pco/code_table.h"

#include "encodings/pco/chunk.h"

enum {
    USUAL_LOG = 10 // A reader builds the table before its first value, and wants it in cache.
};

// A larger table follows the counts more closely. That matters with many bins, and with rare ones.
static unsigned choose_log(const eddy_pco_binning *binning, size_t count) {
    if (binning->bin_count == 1)
        return 0;
    uint64_t commonest = 0;
    for (size_t i = 0; i < binning->bin_count; i++)
        commonest = EDDY_MAX(commonest, binning->bins[i].count);
    unsigned needed = eddy_pco_bit_length(binning->bin_count - 1);
    unsigned wanted = count - commonest < count / 64 ? EDDY_PCO_MAX_WRITTEN_LOG : USUAL_LOG;
    unsigned affordable = eddy_pco_bit_length(count / 8);
    unsigned log = EDDY_MAX(EDDY_MIN(EDDY_MAX(wanted, needed + 3), affordable), needed + 1);
    return EDDY_MIN(log, EDDY_PCO_MAX_WRITTEN_LOG);
}

// The bin that gains most from one more state, if `step` is 1, or loses least from one fewer, if it
// is -1. Either is close to `count / (weight + step / 2)`.
static size_t bin_to_adjust(const uint32_t *weights, const eddy_pco_binning *binning, int step) {
    size_t best = 0;
    int64_t best_count = step > 0 ? 0 : 1;
    int64_t best_halves = step > 0 ? 1 : 0;
    for (size_t i = 0; i < binning->bin_count; i++) {
        int64_t count = (int64_t)binning->bins[i].count;
        int64_t halves = 2 * (int64_t)weights[i] + step;
        if (halves > 1 && step * (count * best_halves - best_count * halves) > 0) {
            best = i;
            best_count = count;
            best_halves = halves;
        }
    }
    return best;
}

static void share_states(uint32_t *weights, const eddy_pco_binning *binning, size_t count,
                         size_t size) {
    size_t total = 0;
    for (size_t i = 0; i < binning->bin_count; i++) {
        size_t nearest = (binning->bins[i].count * size + count / 2) / count;
        weights[i] = (uint32_t)EDDY_MAX(nearest, 1);
        total += weights[i];
    }
    for (; total < size; total++)
        weights[bin_to_adjust(weights, binning, 1)]++;
    for (; total > size; total--)
        weights[bin_to_adjust(weights, binning, -1)]--;
}

eddy_status eddy_pco_code_table_make(eddy_pco_code_table *out, eddy_arena *arena,
                                     const eddy_pco_binning *binning, size_t count,
                                     eddy_error *err) {
    unsigned log = choose_log(binning, count);
    uint32_t size = (uint32_t)1 << log;
    size_t bin_count = binning->bin_count;
    uint32_t *weights = eddy_arena_allocate(arena, 2 * bin_count * sizeof *weights);
    eddy_pco_code *codes = eddy_arena_allocate(arena, bin_count * sizeof *codes);
    uint16_t *next_states = eddy_arena_allocate(arena, 2 * size * sizeof *next_states);
    if (weights == NULL || codes == NULL || next_states == NULL)
        return eddy_fail_memory(err);
    *out = (eddy_pco_code_table){log, weights, {codes, next_states, 0}};
    share_states(weights, binning, count, size);

    uint32_t *next_free = weights + bin_count;
    uint16_t *owners = next_states + size;
    uint32_t stride = eddy_pco_stride(size);
    uint32_t first = 0;
    for (size_t i = 0; i < bin_count; i++) {
        const eddy_pco_cell *bin = &binning->bins[i];
        // A state sheds bits until it is below twice the weight: this many, or one fewer.
        unsigned most_bits = log + 1 - eddy_pco_bit_length(weights[i]);
        codes[i] = (eddy_pco_code){
            .lower = bin->least,
            .state_bits = (most_bits << 16) - (weights[i] << most_bits),
            .first_state = (int16_t)((int32_t)first - (int32_t)weights[i]),
            .offset_bits = (uint16_t)eddy_pco_bit_length(bin->greatest - bin->least),
        };
        out->codes.max_offset_bits = EDDY_MAX(out->codes.max_offset_bits, codes[i].offset_bits);
        next_free[i] = first;
        for (uint32_t stop = first + weights[i]; first < stop; first++)
            owners[first * stride & (size - 1)] = (uint16_t)i;
    }
    for (uint32_t state = 0; state < size; state++)
        next_states[next_free[owners[state]]++] = (uint16_t)(size + state);
    return EDDY_OK;
}
