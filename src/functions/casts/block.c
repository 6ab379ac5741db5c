// Converting a block: the common casts in bulk, and the others a row at a time.
#include "functions/casts/conversion.h"

#include <math.h>

#include "functions/exact.h"
#include "functions/rows.h"
#include "kernels/arithmetic.h"
#include "kernels/floats.h"
#include "kernels/match.h"
#include "kernels/move.h"
#include "types/number_text.h"

static eddy_number number_in_row(const eddy_vector *vector, size_t row) {
    if (vector->lane == EDDY_LANE_BIT)
        return (eddy_number){.integer = eddy_i256_of(eddy_bit_get(vector->data, row))};
    return eddy_number_at(vector->data, vector->lane, eddy_vector_slot(vector, row));
}

static eddy_vector convert_rows(const eddy_conversion *conversion, eddy_call *call) {
    const eddy_vector *input = &call->arguments[0];
    eddy_lane lane = conversion->to->lane;
    size_t size = eddy_lane_size(lane);
    memset(call->storage, 0, lane == EDDY_LANE_BIT ? sizeof(eddy_block_bits) : call->count * size);
    for (size_t row = 0; row < call->count; row++) {
        if (!eddy_bit_or_all(call->live, row))
            continue;
        eddy_number result;
        eddy_refusal refusal =
            conversion->from_class == EDDY_VALUE_TEXT
                ? eddy_convert_from_text(&result, conversion, eddy_text_at(input, row))
                : eddy_convert_number(&result, conversion, number_in_row(input, row));
        if (refusal.status != EDDY_OK)
            eddy_call_fail(call, row, refusal.status, refusal.reason);
        else if (lane == EDDY_LANE_BIT)
            eddy_bit_put(call->storage, row, result.integer.limbs[0] != 0);
        else
            memcpy((uint8_t *)call->storage + row * size, &result, size);
    }
    return eddy_vector_flat(lane, call->storage, call->count);
}

static void release_heap(void *heap) {
    eddy_buffer_release(&((eddy_heap_entry *)heap)->bytes);
}

// Each block gets a buffer of its own, since whoever takes the views may keep it.
static eddy_status format_rows(eddy_vector *out, const eddy_conversion *conversion, eddy_call *call,
                               eddy_error *err) {
    eddy_heap_entry *heap = *call->state;
    if (heap == NULL) {
        heap = eddy_arena_zeroed(&call->binding->arena, 1, sizeof *heap);
        if (heap == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_arena_defer(&call->binding->arena, release_heap, heap, err));
        *call->state = heap;
    }
    const eddy_dtype *from = conversion->from;
    size_t longest = from->kind == EDDY_KIND_DECIMAL ? 80 + (size_t)EDDY_MAX(-from->scale, 0) : 48;
    release_heap(heap);
    EDDY_TRY(eddy_buffer_new(&heap->bytes, call->node->context,
                             call->count * longest + EDDY_DECIMAL_TEXT_SIZE, err));
    eddy_view *views = call->storage;
    size_t used = 0;
    for (size_t row = 0; row < call->count; row++) {
        uint8_t *text = heap->bytes.data + used;
        size_t size = 0;
        if (eddy_bit_or_all(call->live, row))
            size = eddy_convert_to_text((char *)text, from, number_in_row(call->arguments, row));
        views[row] = eddy_view_of((eddy_bytes){text, size}, 0, (uint32_t)used);
        used += size > EDDY_INLINE_SIZE ? size : 0;
    }
    heap->bytes.size = used;
    *out = eddy_vector_flat(EDDY_LANE_VIEW, views, call->count);
    out->heap = heap;
    out->heap_count = 1;
    return EDDY_OK;
}

// For flat integers of at most 64 bits that stay the same.
static eddy_vector narrow_integers(const eddy_conversion *conversion, eddy_call *call) {
    const eddy_vector *input = &call->arguments[0];
    eddy_i128 low = 0, high = 0;
    eddy_integer_range_clamp(&low, &high, &conversion->range, input->lane); // Both hold zero.
    eddy_block_bits fits;
    eddy_match_kernels_for(call->isa)->range[eddy_lane_log2(input->lane)](
        fits.words, input->data, call->count, (uint64_t)low, (uint64_t)(high - low));
    if (!eddy_bits_all(fits.words, call->count)) {
        for (size_t row = 0; row < call->count; row++) {
            if (!eddy_bit_get(fits.words, row))
                eddy_call_fail(call, row, EDDY_EOVERFLOW, EDDY_OUT_OF_RANGE.reason);
        }
    }
    eddy_lane lane = conversion->to->lane;
    if (!call->is_final && eddy_lane_size(input->lane) < eddy_lane_size(lane))
        lane = input->lane;
    eddy_vector_write(call->storage, lane, input, call->isa);
    return eddy_vector_flat(lane, call->storage, call->count);
}

static eddy_status scale_integers(eddy_vector *out, const eddy_conversion *conversion,
                                  eddy_call *call, eddy_error *err) {
    if (*call->state == NULL)
        *call->state = eddy_arena_allocate(&call->binding->arena, EDDY_WIDEST_LANE + EDDY_SLACK);
    if (*call->state == NULL)
        return eddy_fail_memory(err);
    eddy_vector operands[] = {
        call->arguments[0],
        {.form = EDDY_FORM_CONSTANT, .lane = EDDY_LANE_I256, .data = &conversion->factor},
    };
    void *room[] = {call->spare[0], *call->state};
    *out = eddy_exact_apply(call, operands, EDDY_MULTIPLY, room, EDDY_OUT_OF_RANGE.reason);
    return EDDY_OK;
}

// Returns false where the row-by-row way is needed to round correctly or to find failures.
static bool convert_to_floats(const eddy_conversion *conversion, eddy_call *call) {
    eddy_vector input = call->arguments[0];
    eddy_lane lane = conversion->to->lane;
    int scale = conversion->from->scale;
    if (lane == EDDY_LANE_F16 || input.lane == EDDY_LANE_F16 || input.lane == EDDY_LANE_BIT)
        return false;
    if (conversion->from_class == EDDY_VALUE_FLOAT && eddy_conversion_can_fail(conversion))
        return false;
    const eddy_arithmetic_kernels *arithmetic = eddy_arithmetic_kernels_for(call->isa);
    if (conversion->from->kind == EDDY_KIND_DECIMAL) {
        if (lane != EDDY_LANE_F64 || scale < 0 || scale > 22)
            return false;
        if (eddy_lane_size(input.lane) > 4 &&
            arithmetic->magnitude(input.data, input.lane, call->count) > 53)
            return false;
    }
    if (input.lane > EDDY_LANE_F64)
        eddy_vector_flatten(&input, EDDY_LANE_I64, call->spare[0], call->isa);
    void *whole = scale == 0 ? call->storage : eddy_second_half(call->spare[0]);
    eddy_float_kernels_for(call->isa)->from[input.lane][lane == EDDY_LANE_F64](whole, input.data,
                                                                               call->count);
    if (scale != 0) {
        double divisor = pow(10, scale);
        eddy_operands operands = {whole, &divisor, false, true, call->count};
        arithmetic->floating[EDDY_DIVIDE][true](call->storage, &operands);
    }
    return true;
}

// Makes the call's floats 64-bit integers, which may still need narrowing, if all are in range.
static bool round_floats(const eddy_conversion *conversion, eddy_call *call) {
    eddy_vector *input = &call->arguments[0];
    if (input->lane == EDDY_LANE_F16 || !eddy_dtype_is_integer(conversion->to))
        return false;
    bool is_nearest = conversion->rounding == EDDY_ROUND_NEAREST;
    if (!eddy_float_kernels_for(call->isa)->to_integers(call->spare[0], input->data, input->lane,
                                                        call->count, is_nearest))
        return false;
    *input = eddy_vector_flat(EDDY_LANE_I64, call->spare[0], call->count);
    return true;
}

eddy_status eddy_convert_block(eddy_vector *out, const eddy_conversion *conversion, eddy_call *call,
                               eddy_error *err) {
    eddy_vector *input = &call->arguments[0];
    input->count = call->count;
    if (conversion->to_class == EDDY_VALUE_TEXT)
        return format_rows(out, conversion, call, err);
    bool is_bulk = input->form == EDDY_FORM_FLAT && conversion->from_class != EDDY_VALUE_TEXT &&
                   input->lane != EDDY_LANE_BIT && conversion->to->lane != EDDY_LANE_BIT;
    if (is_bulk && conversion->to_class == EDDY_VALUE_FLOAT) {
        if (convert_to_floats(conversion, call)) {
            *out = eddy_vector_flat(conversion->to->lane, call->storage, call->count);
            return EDDY_OK;
        }
    } else if (is_bulk && conversion->from_class == EDDY_VALUE_FLOAT) {
        if (round_floats(conversion, call)) {
            *out = narrow_integers(conversion, call);
            return EDDY_OK;
        }
    } else if (is_bulk && eddy_conversion_keeps_integers(conversion) &&
               input->lane <= EDDY_LANE_I64) {
        *out = narrow_integers(conversion, call);
        return EDDY_OK;
    } else if (is_bulk && !conversion->divides && conversion->rounding != EDDY_ROUND_TIME_OF_DAY) {
        bool holds_operands = conversion->to->kind == EDDY_KIND_DECIMAL ||
                              conversion->to->temporal != EDDY_TEMPORAL_NONE;
        if (holds_operands)
            return scale_integers(out, conversion, call, err);
    }
    *out = convert_rows(conversion, call);
    return EDDY_OK;
}
