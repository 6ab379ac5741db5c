#include "encodings/alp.h"
#include "encodings/encode_numbers.h"
#include "kernels/reduce.h"

enum {
    FIRST_SAMPLE = 64, // Enough to tell the number of digits, give or take one.
    PATCH_ROW_BITS = 20
};

// Room to encode a sample in, and the best exponents so far.
typedef struct contest {
    eddy_encoder *encoder;
    eddy_vector sample;
    void *integers;
    eddy_block_bits missed;
    eddy_alp_plan best;
    size_t best_size; // In bits, for the whole sample.
} contest;

static eddy_lane integer_lane(eddy_lane float_lane) {
    return eddy_lane_signed(eddy_lane_log2(float_lane));
}

static void invert(uint64_t *bits, size_t count) {
    for (size_t i = 0; i < eddy_words_for(count); i++)
        bits[i] = ~bits[i];
}

// Returns whether every value was encoded.
static bool try_exponents(contest *self, unsigned e, unsigned f) {
    eddy_isa isa = self->encoder->context->isa;
    eddy_lane lane = self->sample.lane;
    size_t count = self->sample.count;
    eddy_alp_factors factors = eddy_alp_factors_of(lane, e, f);
    eddy_pack_kernels_for(isa)->alp[eddy_lane_log2(lane)](self->integers, self->missed.words,
                                                          self->sample.data, count, &factors);
    size_t misses = eddy_encode_count(self->encoder, self->missed.words, count);
    size_t size = misses * (8 * eddy_lane_size(lane) + PATCH_ROW_BITS);
    if (size < self->best_size && misses < count) {
        invert(self->missed.words, count);
        eddy_fill_gaps(self->integers, eddy_lane_size(lane), self->missed.words, count);
        const eddy_reduce_kernels *reduce = eddy_reduce_kernels_for(isa);
        uint64_t range = reduce->extreme(self->integers, integer_lane(lane), count, true) -
                         reduce->extreme(self->integers, integer_lane(lane), count, false);
        size += count * eddy_bit_width(range & eddy_low_bits(8 * eddy_lane_size(lane)));
    }
    if (size < self->best_size) {
        self->best_size = size;
        self->best = (eddy_alp_plan){e, f, (unsigned)eddy_divide_up(size, count)};
    }
    return misses == 0;
}

// Tries every way to keep from `least` to `most` digits after the point. Once nothing is missed,
// more digits would only add bits.
static void try_digits(contest *self, unsigned least, unsigned most) {
    unsigned max_exponent = eddy_alp_max_exponent(self->sample.lane);
    self->best_size = SIZE_MAX;
    for (unsigned digits = least; digits <= most; digits++) {
        for (unsigned e = digits; e <= max_exponent; e++) {
            if (try_exponents(self, e, e - digits))
                return;
        }
    }
}

static eddy_status start_contest(contest *out, eddy_encoder *encoder, const eddy_vector *sample,
                                 eddy_error *err) {
    *out = (contest){.encoder = encoder, .sample = *sample, .best_size = SIZE_MAX};
    out->integers = eddy_encode_scratch(encoder, sample->count, eddy_lane_size(sample->lane));
    return out->integers != NULL ? EDDY_OK : eddy_fail_memory(err);
}

eddy_status eddy_alp_search(eddy_alp_plan *out, eddy_encoder *encoder, const eddy_vector *sample,
                            eddy_error *err) {
    contest search;
    EDDY_TRY(start_contest(&search, encoder, sample, err));
    bool is_large = sample->count > FIRST_SAMPLE;
    if (is_large) {
        uint32_t rows[FIRST_SAMPLE];
        for (size_t i = 0; i < FIRST_SAMPLE; i++)
            rows[i] = (uint32_t)(i * sample->count / FIRST_SAMPLE);
        EDDY_TRY(eddy_encode_pick(&search.sample, encoder, sample, rows, FIRST_SAMPLE, err));
    }
    try_digits(&search, 0, eddy_alp_max_exponent(sample->lane));
    if (is_large) {
        unsigned digits = search.best.e - search.best.f;
        search.sample = *sample;
        try_digits(&search, EDDY_MAX(digits, 1) - 1, digits + 1);
    }
    *out = search.best;
    return EDDY_OK;
}

eddy_status eddy_alp_measure(eddy_alp_plan *plan, eddy_encoder *encoder, const eddy_vector *sample,
                             eddy_error *err) {
    contest only;
    EDDY_TRY(start_contest(&only, encoder, sample, err));
    try_exponents(&only, plan->e, plan->f);
    *plan = only.best;
    return EDDY_OK;
}

// Lists the valid rows that were missed, and gives every missed row a neighbour's integer.
static eddy_status settle_misses(eddy_row_list *out, eddy_encoder *encoder, void *integers,
                                 uint64_t *missed, const eddy_vector *values, eddy_error *err) {
    size_t count = values->count;
    invert(missed, count);
    if (eddy_bits_any(missed, count))
        eddy_fill_gaps(integers, eddy_lane_size(values->lane), missed, count);
    for (size_t i = 0; i < eddy_words_for(count); i++)
        missed[i] = ~missed[i] & (values->valid != NULL ? values->valid[i] : UINT64_MAX);
    return eddy_encode_list(out, encoder, missed, count, err);
}

eddy_status eddy_alp_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_alp_plan plan, eddy_error *err) {
    eddy_lane lane = values->lane;
    size_t count = values->count;
    void *integers = eddy_encode_scratch(encoder, count, eddy_lane_size(lane));
    uint64_t *missed = eddy_encode_bitmap(encoder, count);
    if (integers == NULL || missed == NULL)
        return eddy_fail_memory(err);
    eddy_alp_factors factors = eddy_alp_factors_of(lane, plan.e, plan.f);
    const eddy_pack_kernels *kernels = eddy_pack_kernels_for(encoder->context->isa);
    kernels->alp[eddy_lane_log2(lane)](integers, missed, values->data, count, &factors);
    eddy_row_list misses;
    EDDY_TRY(settle_misses(&misses, encoder, integers, missed, values, err));

    eddy_alp_state state = {.e = plan.e, .f = plan.f};
    eddy_array *children[3] = {0};
    eddy_vector child = eddy_vector_flat(integer_lane(lane), integers, count);
    child.valid = values->valid;
    EDDY_TRY(eddy_encode_child(&children[0], encoder, &child,
                               eddy_dtype_primitive((eddy_ptype)child.lane, dtype->is_nullable),
                               EDDY_ROLE_VALUES, err));
    if (misses.count > 0) {
        state.patches = (eddy_patches){.count = misses.count, .stored_children = 2};
        EDDY_TRY(eddy_encode_row_list(&children[1], encoder, misses, err));
        EDDY_TRY(eddy_encode_pick(&child, encoder, values, misses.rows, misses.count, err));
        EDDY_TRY(eddy_encode_child(&children[2], encoder, &child, dtype, EDDY_ROLE_VALUES, err));
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_alp,
        .dtype = dtype,
        .length = count,
        .children = children,
        .child_count = 1 + state.patches.stored_children,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}
