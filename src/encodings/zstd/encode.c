#include "encodings/zstd/encode.h"

#include "base/watch.h"
#include "encodings/zstd/node.h"

// For a compressor in memory of ours.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum {
    // A frame ends with the value that reaches this size. Reading one row costs a whole frame.
    FRAME_SIZE = 512 << 10,
    // An array of one frame is given more effort, since the time hardly shows.
    SMALL_LEVEL = 6,
    LARGE_LEVEL = 3
};

typedef struct frame_plan {
    size_t stop_row;
    size_t value_count;
    size_t size;
} frame_plan;

static frame_plan plan_frame(const eddy_vector *values, size_t row) {
    frame_plan plan = {0};
    bool is_string = values->lane == EDDY_LANE_VIEW;
    size_t width = is_string ? sizeof(uint32_t) : eddy_lane_size(values->lane);
    for (; row < values->count && plan.size < FRAME_SIZE; row++) {
        if (!eddy_bit_or_all(values->valid, row))
            continue;
        plan.value_count++;
        plan.size += width + (is_string ? ((const eddy_view *)values->data)[row].size : 0);
    }
    plan.stop_row = row;
    return plan;
}

static void lay_out(uint8_t *out, const eddy_vector *values, size_t row, size_t stop_row) {
    size_t width = eddy_lane_size(values->lane);
    if (values->lane != EDDY_LANE_VIEW && values->valid == NULL) {
        memcpy(out, (const uint8_t *)values->data + row * width, (stop_row - row) * width);
        return;
    }
    for (; row < stop_row; row++) {
        if (!eddy_bit_or_all(values->valid, row))
            continue;
        eddy_bytes value = {(const uint8_t *)values->data + row * width, width};
        if (values->lane == EDDY_LANE_VIEW) {
            const eddy_view *view = (const eddy_view *)values->data + row;
            memcpy(out, &view->size, sizeof view->size);
            out += sizeof view->size;
            value = eddy_view_bytes(view, values->heap);
        }
        memcpy(out, value.data, value.size);
        out += value.size;
    }
}

// The working memory is returned at once, so that the next frame gets it back warm.
static eddy_status compress_frame(eddy_buffer *out, eddy_encoder *encoder,
                                  const eddy_vector *values, size_t row, frame_plan plan, int level,
                                  eddy_error *err) {
    EDDY_TRY(eddy_poll_for(encoder->context, plan.size, err));
    size_t state_size = ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(level, plan.size, 0));
    size_t capacity = ZSTD_compressBound(plan.size);
    eddy_buffer work;
    EDDY_TRY(eddy_buffer_new(&work, encoder->context, state_size + plan.size + capacity, err));
    uint8_t *input = work.data + state_size;
    uint8_t *frame = input + plan.size;
    lay_out(input, values, row, plan.stop_row);
    ZSTD_CCtx *state = ZSTD_initStaticCCtx(work.data, state_size);
    size_t size =
        state != NULL ? ZSTD_compressCCtx(state, frame, capacity, input, plan.size, level) : 0;
    // With room for the worst case, zstd can fail only for want of working memory.
    eddy_status status = size == 0 || ZSTD_isError(size)
                             ? eddy_fail_memory(err)
                             : eddy_encode_buffer(out, encoder, size, err);
    if (status == EDDY_OK)
        memcpy(out->data, frame, size);
    eddy_buffer_release(&work);
    return status;
}

eddy_status eddy_zstd_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                             const eddy_dtype *dtype, eddy_error *err) {
    EDDY_LIST(frame_plan) plans = {0};
    for (frame_plan plan = plan_frame(values, 0); plan.value_count > 0;
         plan = plan_frame(values, plan.stop_row))
        EDDY_TRY(eddy_list_push(encoder->arena, &plans, err, plan));

    size_t state_size = eddy_zstd_state_size(plans.count);
    eddy_zstd_state *state = eddy_arena_zeroed(encoder->arena, 1, state_size);
    eddy_buffer *frames = eddy_encode_scratch(encoder, plans.count, sizeof *frames);
    if (state == NULL || frames == NULL)
        return eddy_fail_memory(err);
    state->frame_count = plans.count;
    int level = plans.count == 1 ? SMALL_LEVEL : LARGE_LEVEL;
    for (size_t i = 0, row = 0; i < plans.count; row = plans.items[i++].stop_row) {
        EDDY_TRY(compress_frame(&frames[i], encoder, values, row, plans.items[i], level, err));
        state->table[i + 1] = state->table[i] + plans.items[i].value_count;
        state->table[plans.count + 1 + i] = plans.items[i].size;
    }
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, values, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_zstd,
        .dtype = dtype,
        .length = values->count,
        .buffers = frames,
        .buffer_count = plans.count,
        .validity = validity,
        .state = state,
        .state_size = state_size,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}
