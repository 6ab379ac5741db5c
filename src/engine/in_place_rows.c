#include "engine/in_place_rows.h"

#include "engine/in_place.h"
#include "kernels/bits.h"
#include "kernels/match.h"

enum {
    PIECE = 16 * EDDY_BLOCK // The rows of a bitmap that are shifted at once, if they must be.
};

static bool find_valid(uint64_t *out, eddy_term *const *terms, size_t term_count, uint64_t start,
                       size_t count, eddy_isa isa) {
    uint64_t shifted[PIECE / 64];
    size_t words = eddy_padded_words(count);
    const uint64_t *so_far = NULL;
    for (size_t i = 0; i < term_count; i++) {
        const eddy_term *load = terms[i];
        if (!load->is_in_place || load->array->validity == NULL)
            continue;
        const uint64_t *valid =
            eddy_in_place_bits(so_far == NULL ? out : shifted, words, load->array->validity,
                               start + load->offset, count);
        if (so_far != NULL)
            eddy_logic_kernels_for(isa)->combine(out, so_far, valid, 0, words);
        so_far = so_far == NULL ? valid : out;
    }
    if (so_far != NULL && so_far != out)
        memcpy(out, so_far, words * sizeof *out);
    return so_far != NULL;
}

bool eddy_in_place_validity(uint64_t *out, eddy_term *const *terms, size_t term_count,
                            uint64_t start, size_t count, eddy_isa isa) {
    for (size_t done = 0; done < count; done += PIECE) {
        size_t rows = EDDY_MIN(count - done, PIECE);
        if (!find_valid(out + done / 64, terms, term_count, start + done, rows, isa))
            return false;
    }
    return true;
}

void eddy_in_place_test(uint64_t *out, const eddy_term *test, uint64_t start, size_t count,
                        eddy_isa isa) {
    const eddy_match_kernels *match = eddy_match_kernels_for(isa);
    const void *numbers = eddy_in_place_numbers(test->subject, start);
    const eddy_float_range *floats = &test->predicate->floats;
    eddy_lane lane = test->subject->lane;
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (lane == EDDY_LANE_F64)
        match->range_f64(out, numbers, count, floats->low, floats->high, floats->with_nan);
    else if (eddy_integer_range_clamp(&low, &high, &test->predicate->integers, lane))
        match->range[eddy_lane_log2(lane)](out, numbers, count, (uint64_t)low,
                                           (uint64_t)(high - low));
    else
        memset(out, 0, eddy_words_for(count) * sizeof *out);
    if (test->predicate->is_negated)
        eddy_bit_kernels_for(isa)->invert(out, out, count);
}
