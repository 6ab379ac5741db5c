#include "compress/survey.h"

#include "kernels/compare.h"
#include "kernels/reduce.h"

enum {
    SMALLEST_SAMPLE = 256,
    ROWS_PER_SAMPLE = 16
};

void eddy_mark_changes(uint64_t *marks, const uint64_t *bits, size_t count) {
    uint64_t before = ~bits[0] & 1;
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        marks[i] |= bits[i] ^ (bits[i] << 1 | before);
        before = bits[i] >> 63;
    }
}

// Each block is still in the cache for its second and third look.
static void survey_block(eddy_survey *self, size_t first, eddy_isa isa) {
    eddy_lane lane = self->values.lane;
    size_t size = eddy_lane_size(lane);
    size_t count = EDDY_MIN(EDDY_BLOCK, self->values.count - first);
    const uint8_t *block = (const uint8_t *)self->values.data + first * size;

    // Floats are compared by their bits. The chunk's last row has no next one.
    eddy_block_bits equals_next = {0};
    size_t pairs = EDDY_MIN(count, self->values.count - first - 1);
    eddy_compare_kernels_for(isa)->equal[eddy_lane_log2(lane)](equals_next.words, block,
                                                               block + size, pairs);
    uint64_t before = first > 0 && memcmp(block - size, block, size) == 0;
    for (size_t i = 0; i < eddy_words_for(count); i++) {
        self->run_starts[first / 64 + i] = ~(equals_next.words[i] << 1 | before);
        before = equals_next.words[i] >> 63;
    }
    if (eddy_lane_is_float(lane))
        return;

    const eddy_reduce_kernels *reduce = eddy_reduce_kernels_for(isa);
    eddy_bounds bounds = {eddy_lane_wrap(lane, reduce->extreme(block, lane, count, false)),
                          eddy_lane_wrap(lane, reduce->extreme(block, lane, count, true))};
    self->block_bounds[first / EDDY_BLOCK] = bounds;
    self->bounds.low = first == 0 ? bounds.low : EDDY_MIN(self->bounds.low, bounds.low);
    self->bounds.high = first == 0 ? bounds.high : EDDY_MAX(self->bounds.high, bounds.high);
}

// One row from each of some equal stretches, at a varying place so that no period hides anything.
static eddy_status take_sample(eddy_survey *self, eddy_encoder *encoder, eddy_error *err) {
    size_t total = self->values.count;
    self->sample = eddy_vector_flat(self->values.lane, self->values.data, total);
    if (total <= 2 * (size_t)SMALLEST_SAMPLE)
        return EDDY_OK;
    size_t count = EDDY_MIN(EDDY_MAX(total / ROWS_PER_SAMPLE, SMALLEST_SAMPLE), EDDY_BLOCK);
    uint32_t *rows = eddy_encode_scratch(encoder, count, sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(err);
    uint64_t stretch = ((uint64_t)total << 16) / count;
    uint32_t fraction = 0;
    for (size_t i = 0; i < count; i++) {
        fraction = fraction * 1664525 + 1013904223;
        rows[i] = (uint32_t)((i * stretch + (stretch * (fraction >> 16) >> 16)) >> 16);
    }
    return eddy_encode_pick(&self->sample, encoder, &self->sample, rows, count, err);
}

eddy_status eddy_survey_take(eddy_survey *out, eddy_chooser *chooser, const eddy_vector *values,
                             eddy_error *err) {
    eddy_encoder *encoder = &chooser->encoder;
    size_t count = values->count;
    *out = (eddy_survey){
        .run_starts = eddy_encode_bitmap(encoder, count),
        .block_bounds =
            eddy_encode_scratch(encoder, eddy_divide_up(count, EDDY_BLOCK), sizeof(eddy_bounds)),
    };
    if (out->run_starts == NULL || out->block_bounds == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_encode_fill_nulls(&out->values, encoder, values, err));
    for (size_t first = 0; first < count; first += EDDY_BLOCK)
        survey_block(out, first, encoder->context->isa);
    out->run_count = eddy_encode_count(encoder, out->run_starts, count);
    out->filled_run_count = out->run_count;

    const uint64_t *valid = out->values.valid;
    if (valid != NULL) {
        eddy_mark_changes(out->run_starts, valid, count);
        out->run_count = eddy_encode_count(encoder, out->run_starts, count);
        out->null_count = count - eddy_encode_count(encoder, valid, count);
        eddy_vector bits = eddy_vector_flat(EDDY_LANE_BIT, valid, count);
        EDDY_TRY(eddy_estimate_booleans(&out->validity_cost, chooser, &bits, err));
    }
    return take_sample(out, encoder, err);
}
