#include "encodings/finish/span_sink.h"

#include "kernels/move.h"
#include "kernels/spans.h"
#include "kernels/text.h"

enum {
    BOUNDS_ROOM = EDDY_BLOCK + EDDY_SLACK / sizeof(uint32_t)
};

// Inlined, so that a constant NULL for `valid` leaves no test in the loop.
static inline __attribute__((always_inline)) void add_up_sizes(uint32_t *restrict offsets,
                                                               const eddy_span *spans,
                                                               const uint64_t *valid,
                                                               size_t count) {
    uint32_t end = offsets[0];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        end += spans[i].size & (0 - (uint32_t)eddy_bit_or_all(valid, i));
        offsets[i + 1] = end;
    }
}

void eddy_offsets_from_spans(uint32_t *offsets, const eddy_vector *lists) {
    if (lists->valid != NULL)
        add_up_sizes(offsets, lists->data, lists->valid, lists->count);
    else
        add_up_sizes(offsets, lists->data, NULL, lists->count);
}

static eddy_status add_flat(eddy_block_sink *base, const eddy_vector *block, eddy_error *err) {
    (void)err;
    eddy_span_sink *self = (eddy_span_sink *)base;
    if (self->last_offset != NULL) {
        eddy_offsets_from_spans(self->last_offset, block);
        self->last_offset += block->count;
    }
    return EDDY_OK;
}

// Appends a span for each of `count` pairs of bounds from `block`.
static eddy_status append_runs(eddy_span_sink *self, const eddy_vector *block,
                               const uint32_t *pairs, size_t count, eddy_error *err) {
    eddy_builder *rows = &self->base.rows;
    eddy_span *spans = (eddy_span *)rows->values.data + rows->count;
    for (size_t i = 0; i < count; i++)
        spans[i] = (eddy_span){.offset = pairs[2 * i], .size = pairs[2 * i + 1] - pairs[2 * i]};
    eddy_vector runs = eddy_vector_flat(EDDY_LANE_SPAN, spans, count);
    runs.heap = block->heap;
    runs.heap_count = 1;
    return count > 0 ? eddy_builder_append(rows, &runs, err) : EDDY_OK;
}

// Of the `selection`, only the `filled` rows have their elements.
static void add_selected_offsets(eddy_span_sink *self, const eddy_vector *block,
                                 const uint64_t *selection, const uint64_t *filled) {
    eddy_isa isa = self->base.rows.context->isa;
    const uint32_t *bounds = block->data;
    size_t count = block->count;
    uint32_t sizes[BOUNDS_ROOM];
    for (size_t i = 0; i < count; i++)
        sizes[i] = bounds[i + 1] - bounds[i];
    for (size_t word = 0; word < eddy_words_for(count); word++) {
        uint64_t emptied = (selection != NULL ? selection[word] : UINT64_MAX) & ~filled[word];
        for (; emptied != 0; emptied &= emptied - 1)
            sizes[64 * word + (size_t)__builtin_ctzll(emptied)] = 0;
    }
    uint32_t packed[BOUNDS_ROOM];
    if (selection != NULL)
        count = eddy_move_kernels_for(isa)->compress[2](packed, sizes, selection, count);
    eddy_text_kernels_for(isa)->bounds_from_sizes(
        self->last_offset, selection != NULL ? packed : sizes, count, *self->last_offset);
    self->last_offset += count;
}

static eddy_status add_filled_runs(eddy_span_sink *self, const eddy_vector *block,
                                   const uint64_t *filled, eddy_error *err) {
    eddy_block_bits edges; // The rows before which a run begins or ends.
    uint64_t before = 0;
    for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++) {
        edges.words[word] = filled[word] ^ (filled[word] << 1 | before);
        before = filled[word] >> 63;
    }
    const uint32_t *bounds = block->data;
    uint32_t pairs[BOUNDS_ROOM];
    size_t count = eddy_move_kernels_for(self->base.rows.context->isa)
                       ->compress[2](pairs, bounds, edges.words, block->count);
    pairs[count] = bounds[block->count]; // For a run that is still open.
    return append_runs(self, block, pairs, (count + 1) / 2, err);
}

static eddy_status add_bounds(eddy_block_sink *base, const eddy_vector *block,
                              const uint64_t *selection, const uint64_t *filled, eddy_error *err) {
    eddy_span_sink *self = (eddy_span_sink *)base;
    const uint32_t *bounds = block->data;
    size_t count = block->count;
    if (selection != NULL ||
        !eddy_unwanted_rows_are_empty(&(eddy_rows){.count = count, .demand = filled}, bounds)) {
        add_selected_offsets(self, block, selection, filled);
        return add_filled_runs(self, block, filled, err);
    }
    if (self->last_offset != NULL) {
        eddy_span_kernels_for(base->rows.context->isa)
            ->continue_offsets(self->last_offset, bounds, count);
        self->last_offset += count;
    }
    return append_runs(self, block, (const uint32_t[]){bounds[0], bounds[count]}, 1, err);
}

eddy_span_sink eddy_span_sink_start(uint32_t *offsets) {
    return (eddy_span_sink){
        .base = {.add_flat = add_flat,
                 .add_bounds = add_bounds,
                 .skips_unwanted_rows = offsets != NULL},
        .last_offset = offsets,
    };
}
