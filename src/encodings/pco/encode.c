#include "encodings/pco/encode.h"

#include "base/watch.h"
#include "encodings/pco/chunk_writer.h"
#include "encodings/pco/node.h"
#include "kernels/move.h"

enum {
    PAGE_COST = EDDY_BUFFER_COST + 10, // With its tANS states and its entry in the metadata.
    CHUNK_COST = EDDY_BUFFER_COST + 7
};

// The valid rows alone.
static eddy_status drop_nulls(eddy_vector *out, eddy_arena *arena, const eddy_vector *values,
                              eddy_error *err) {
    *out = eddy_vector_flat(values->lane, values->data, values->count);
    if (values->valid == NULL || eddy_bits_all(values->valid, values->count))
        return EDDY_OK;
    unsigned log2 = eddy_lane_log2(values->lane);
    void *kept = eddy_arena_allocate(arena, (values->count << log2) + EDDY_SLACK);
    if (kept == NULL)
        return eddy_fail_memory(err);
    const eddy_move_kernels *move = eddy_move_kernels_for(arena->context->isa);
    out->count = move->compress[log2](kept, values->data, values->valid, values->count);
    out->data = kept;
    return EDDY_OK;
}

static size_t count_chunks(size_t count) {
    return count == 0 ? 0 : eddy_pco_piece_count(count, EDDY_PCO_CHUNK_VALUES);
}

static eddy_vector chunk_of(const eddy_vector *numbers, size_t chunk) {
    size_t skipped = chunk * EDDY_PCO_CHUNK_VALUES * eddy_lane_size(numbers->lane);
    return eddy_vector_flat(numbers->lane, (const uint8_t *)numbers->data + skipped,
                            eddy_pco_piece_size(chunk, numbers->count, EDDY_PCO_CHUNK_VALUES));
}

static eddy_status write_chunks(eddy_array_parts *parts, eddy_encoder *encoder,
                                const eddy_vector *numbers, eddy_error *err) {
    size_t count = numbers->count;
    size_t chunk_count = count_chunks(count);
    // Chunks but the last hold whole pages, so pages are cut as if there were no chunks.
    size_t page_count = count == 0 ? 0 : eddy_pco_piece_count(count, EDDY_PCO_PAGE_VALUES);
    parts->state_size = eddy_pco_state_size(page_count);
    parts->buffer_count = chunk_count + page_count;
    eddy_pco_state *state = eddy_arena_zeroed(encoder->arena, 1, parts->state_size);
    eddy_buffer *buffers = eddy_encode_scratch(encoder, parts->buffer_count, sizeof *buffers);
    if (state == NULL || buffers == NULL)
        return eddy_fail_memory(err);
    parts->state = state;
    parts->buffers = buffers;
    state->major = EDDY_PCO_WRITTEN_MAJOR;
    state->chunk_count = chunk_count;
    state->page_count = page_count;

    const size_t chunk_pages = EDDY_PCO_CHUNK_VALUES / EDDY_PCO_PAGE_VALUES;
    for (size_t page = 0; page < page_count; page++) {
        size_t size = eddy_pco_piece_size(page, count, EDDY_PCO_PAGE_VALUES);
        state->largest_page = EDDY_MAX(state->largest_page, size);
        state->page_starts[page + 1] = state->page_starts[page] + size;
        state->page_starts[page_count + 1 + page] = EDDY_MIN(page / chunk_pages, chunk_count - 1);
    }
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < chunk_count && status == EDDY_OK; i++) {
        eddy_arena arena = {.context = encoder->context};
        eddy_vector chunk = chunk_of(numbers, i);
        EDDY_TRY(eddy_poll_for(encoder->context, chunk.count, err));
        status = eddy_pco_write_chunk(&buffers[i], &buffers[chunk_count + i * chunk_pages], encoder,
                                      &arena, chunk.data, chunk.count, chunk.lane, err);
        eddy_arena_reset(&arena);
    }
    return status;
}

eddy_status eddy_pco_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_error *err) {
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, values, err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_pco,
                              .dtype = dtype,
                              .length = values->count,
                              .validity = validity};
    eddy_arena arena = {.context = encoder->context};
    eddy_vector numbers;
    eddy_status status = drop_nulls(&numbers, &arena, values, err);
    if (status == EDDY_OK)
        status = write_chunks(&parts, encoder, &numbers, err);
    eddy_arena_reset(&arena);
    return status == EDDY_OK ? eddy_encode_finish(out, encoder, parts, err) : status;
}

static eddy_status estimate_chunk(uint64_t *total, eddy_context *context, eddy_vector chunk,
                                  eddy_error *err) {
    eddy_arena arena = {.context = context};
    eddy_pco_binner *binner = eddy_pco_binner_new(&arena, chunk.count);
    eddy_pco_recipe recipe = {0};
    eddy_status status = binner == NULL ? eddy_fail_memory(err)
                                        : eddy_pco_choose(&recipe, &arena, binner, chunk.data,
                                                          chunk.count, chunk.lane, err);
    eddy_arena_reset(&arena);
    *total += (uint64_t)(recipe.bits / 8) + CHUNK_COST +
              PAGE_COST * eddy_pco_piece_count(chunk.count, EDDY_PCO_PAGE_VALUES);
    return status;
}

eddy_status eddy_pco_estimate(uint64_t *out, eddy_encoder *encoder, const eddy_vector *values,
                              eddy_error *err) {
    *out = 0;
    eddy_arena arena = {.context = encoder->context};
    eddy_vector numbers;
    eddy_status status = drop_nulls(&numbers, &arena, values, err);
    for (size_t i = 0; status == EDDY_OK && i < count_chunks(numbers.count); i++)
        status = estimate_chunk(out, encoder->context, chunk_of(&numbers, i), err);
    eddy_arena_reset(&arena);
    return status;
}
