// Converting a block: the common casts in bulk, and the others a row at a time.
#include "functions/casts/conversion.h"

#include <math.h>

#include "functions/casts/output.h"
#include "functions/exact.h"
#include "functions/operands.h"
#include "kernels/divide.h"
#include "kernels/floats.h"
#include "kernels/match.h"
#include "types/calendar.h"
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

static size_t format_row(eddy_cast_output *output, const eddy_dtype *from, eddy_number value) {
    char *text = (char *)eddy_cast_output_next(output);
    if (output->clock == NULL)
        return eddy_convert_to_text(text, from, value);
    int64_t ticks = (int64_t)value.integer.limbs[0], fraction;
    int64_t seconds = eddy_divide_down(ticks, eddy_ticks_per_second(from->unit), &fraction);
    return eddy_convert_instant_to_text(text, ticks, from->unit,
                                        eddy_clock_offset(output->clock, seconds));
}

static eddy_status format_rows(eddy_vector *out, const eddy_conversion *conversion, eddy_call *call,
                               eddy_error *err) {
    const eddy_dtype *from = conversion->from;
    bool is_long = from->storage->kind == EDDY_KIND_DECIMAL;
    size_t longest = is_long ? 80 + (size_t)EDDY_MAX(-from->scale, 0) : 48;
    eddy_cast_output *output = NULL;
    EDDY_TRY(
        eddy_cast_output_begin(&output, call, call->count * longest + EDDY_DECIMAL_TEXT_SIZE, err));
    eddy_view *views = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        bool is_live = eddy_bit_or_all(call->live, row);
        size_t size = is_live ? format_row(output, from, number_in_row(call->arguments, row)) : 0;
        views[row] = eddy_cast_output_take(output, size);
    }
    *out = eddy_cast_output_end(output, call);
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

// Makes the call's integers their quotients by the factor, rounded, if 64 bits hold both.
static bool divide_integers(const eddy_conversion *conversion, eddy_call *call) {
    eddy_vector *input = &call->arguments[0];
    if (!eddy_i256_fits_lane(conversion->factor, EDDY_LANE_I64) ||
        (input->lane != EDDY_LANE_I64 && eddy_magnitude_bits(input, call) > 63))
        return false;
    int64_t divisor = (int64_t)conversion->factor.limbs[0];
    int64_t *quotients = eddy_spare_quarter(call->spare[0], 1);
    int64_t *rests = eddy_spare_quarter(call->spare[0], 2);
    eddy_divide_kernels_for(call->isa)->down(quotients, rests, eddy_call_i64(call, 0), call->count,
                                             divisor);
    if (conversion->rounding == EDDY_ROUND_NEVER) {
        for (size_t row = 0; row < call->count; row++) {
            if (rests[row] != 0)
                eddy_call_fail(call, row, EDDY_INEXACT.status, EDDY_INEXACT.reason);
        }
    } else if (conversion->rounding != EDDY_ROUND_DOWN) {
        // The greatest rests that still round down, for values from zero up and for negative ones.
        int64_t above = 0, below = 0;
        if (conversion->rounding == EDDY_ROUND_NEAREST) {
            above = (divisor - 1) / 2;
            below = divisor / 2;
        } else if (conversion->rounding == EDDY_ROUND_TOWARD_ZERO) {
            above = divisor;
        }
        for (size_t row = 0; row < call->count; row++)
            quotients[row] += rests[row] > (quotients[row] < 0 ? below : above);
    }
    *input = eddy_vector_flat(EDDY_LANE_I64, quotients, call->count);
    return true;
}

// Makes the call's booleans bytes.
static void expand_bits(eddy_call *call) {
    uint8_t *bytes = eddy_spare_quarter(call->spare[0], 3);
    for (size_t row = 0; row < call->count; row++)
        bytes[row] = eddy_bit_get(call->arguments[0].data, row);
    call->arguments[0] = eddy_vector_flat(EDDY_LANE_U8, bytes, call->count);
}

// Returns false where the row-by-row way is needed to round correctly or to find failures.
static bool convert_to_floats(const eddy_conversion *conversion, eddy_call *call) {
    eddy_vector input = call->arguments[0];
    eddy_lane lane = conversion->to->lane;
    int scale = conversion->from->scale;
    // From f64 to f16 by way of f32 would round twice. Integers that f32 rounds are beyond f16.
    bool is_half = lane == EDDY_LANE_F16;
    if ((is_half && input.lane == EDDY_LANE_F64) ||
        ((is_half || conversion->from_class == EDDY_VALUE_FLOAT) &&
         eddy_conversion_can_fail(conversion)))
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
    eddy_widen_halves(&input, call->spare[0], call);
    void *whole = scale == 0 && !is_half ? call->storage : eddy_spare_quarter(call->spare[0], 2);
    eddy_float_kernels_for(call->isa)->from[input.lane][lane == EDDY_LANE_F64](whole, input.data,
                                                                               call->count);
    if (is_half)
        eddy_unary_kernels_for(call->isa)->round_to_halves(call->storage, whole, call->count);
    if (scale != 0) {
        double divisor = pow(10, scale);
        eddy_operands operands = {whole, &divisor, false, true, call->count};
        arithmetic->floating[EDDY_DIVIDE][true](call->storage, &operands);
    }
    return true;
}

// Makes the call's floats 64-bit integers, which may still need narrowing, if all are in range.
static bool round_floats(const eddy_conversion *conversion, eddy_call *call) {
    eddy_vector input = call->arguments[0];
    if (!eddy_dtype_is_integer(conversion->to))
        return false;
    eddy_widen_halves(&input, eddy_spare_quarter(call->spare[0], 2), call);
    bool is_nearest = conversion->rounding == EDDY_ROUND_NEAREST;
    if (!eddy_float_kernels_for(call->isa)->to_integers(call->spare[0], input.data, input.lane,
                                                        call->count, is_nearest))
        return false;
    call->arguments[0] = eddy_vector_flat(EDDY_LANE_I64, call->spare[0], call->count);
    return true;
}

eddy_status eddy_convert_block(eddy_vector *out, const eddy_conversion *conversion, eddy_call *call,
                               eddy_error *err) {
    eddy_vector *input = &call->arguments[0];
    input->count = call->count;
    if (conversion->to_class == EDDY_VALUE_TEXT)
        return format_rows(out, conversion, call, err);
    bool is_bulk = input->form == EDDY_FORM_FLAT && conversion->from_class != EDDY_VALUE_TEXT &&
                   conversion->to->lane != EDDY_LANE_BIT &&
                   conversion->rounding != EDDY_ROUND_TIME_OF_DAY;
    if (is_bulk && input->lane == EDDY_LANE_BIT) {
        is_bulk = conversion->to->kind == EDDY_KIND_PRIMITIVE;
        expand_bits(call);
    }
    bool keeps_values = eddy_i256_compare(conversion->factor, eddy_i256_of(1)) == 0;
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
    } else if (is_bulk && keeps_values && input->lane <= EDDY_LANE_I64) {
        *out = narrow_integers(conversion, call);
        return EDDY_OK;
    } else if (is_bulk && conversion->divides) {
        if (divide_integers(conversion, call)) {
            *out = narrow_integers(conversion, call);
            return EDDY_OK;
        }
    } else if (is_bulk) {
        bool holds_operands = conversion->to->kind == EDDY_KIND_DECIMAL ||
                              conversion->to->temporal != EDDY_TEMPORAL_NONE;
        if (holds_operands)
            return scale_integers(out, conversion, call, err);
    }
    *out = convert_rows(conversion, call);
    return EDDY_OK;
}
