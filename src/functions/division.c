// A block is divided in the narrowest of 32, 64, 128 and 256 bits that holds its values.
#include "functions/division.h"

#include "functions/exact.h"
#include "functions/operands.h"
#include "kernels/divide.h"
#include "kernels/match.h"

typedef struct division {
    eddy_call *call;
    const eddy_dtype *dtype; // Of the result's storage.
    int exponent;
    bool is_remainder;
} division;

static void fail_zero(eddy_call *call, size_t row) {
    eddy_call_fail(call, row, EDDY_EDIVISION, "division by zero");
}

static void fail_overflow(eddy_call *call, size_t row) {
    eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow in division");
}

static int64_t side_at(const void *values, bool is_constant, eddy_lane lane, size_t row) {
    return (int64_t)eddy_integer_at(values, lane, is_constant ? 0 : row);
}

// For a block in which some divisor is 0 or -1.
static void find_failures(const division *work, const eddy_operands *sides, eddy_lane lane) {
    bool can_overflow = !work->is_remainder && work->dtype->kind != EDDY_KIND_DECIMAL;
    int64_t least = can_overflow ? (int64_t)eddy_lane_min(work->dtype->lane) : 0;
    eddy_block_bits special = EDDY_ALL_BITS;
    // They often lie under every null, so a kernel finds them.
    if (!sides->is_right_constant)
        eddy_match_kernels_for(work->call->isa)
            ->range[eddy_lane_log2(lane)](special.words, sides->right, sides->count, UINT64_MAX, 1);
    const uint64_t *rows = eddy_block_and(special.words, special.words, work->call->live);
    for (size_t row = 0; (row = eddy_bits_next(rows, row, sides->count)) < sides->count; row++) {
        int64_t divisor = side_at(sides->right, sides->is_right_constant, lane, row);
        if (divisor == 0)
            fail_zero(work->call, row);
        else if (divisor == -1 && can_overflow &&
                 side_at(sides->left, sides->is_left_constant, lane, row) == least)
            fail_overflow(work->call, row);
    }
}

// The scaled dividends fit `lane`, and so do the results of the rows that do not fail.
static eddy_vector divide_in(eddy_lane lane, const division *work) {
    eddy_call *call = work->call;
    eddy_operands sides = eddy_operands_in(lane, call->arguments, call->spare, call);
    if (work->exponent > 0) {
        void *scaled = eddy_spare_quarter(call->spare[0], 1);
        eddy_operands factors = {sides.left, &EDDY_POWERS_OF_TEN[work->exponent], false, true,
                                 eddy_stored_count(&call->arguments[0], call)};
        eddy_arithmetic_kernels_for(call->isa)->wrapping[EDDY_MULTIPLY][eddy_lane_log2(lane)](
            scaled, &factors);
        sides.left = scaled;
    }
    size_t size = eddy_lane_size(lane), stored_size = eddy_lane_size(work->dtype->lane);
    bool is_direct = size == stored_size || (size < stored_size && !call->is_final);
    void *out = is_direct ? call->storage : eddy_spare_quarter(call->spare[0], 2);
    const eddy_divide_kernels *kernels = eddy_divide_kernels_for(call->isa);
    if (kernels->truncating[work->is_remainder][lane == EDDY_LANE_I64](out, &sides))
        find_failures(work, &sides, lane);
    if (!is_direct)
        return eddy_call_store(call, out, lane);
    // No result is negative where the dtype is unsigned.
    if (eddy_lane_is_unsigned(work->dtype->lane))
        lane = (eddy_lane)eddy_lane_log2(lane);
    return eddy_vector_flat(lane, out, call->count);
}

static eddy_vector divide_u64(const division *work) {
    eddy_call *call = work->call;
    eddy_operands sides = eddy_operands_in(EDDY_LANE_U64, call->arguments, call->spare, call);
    uint64_t *out = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        uint64_t a = ((const uint64_t *)sides.left)[sides.is_left_constant ? 0 : row];
        uint64_t b = ((const uint64_t *)sides.right)[sides.is_right_constant ? 0 : row];
        if (EDDY_UNLIKELY(b == 0)) {
            fail_zero(call, row);
            b = 1;
        }
        out[row] = work->is_remainder ? a % b : a / b;
    }
    return eddy_vector_flat(EDDY_LANE_U64, out, call->count);
}

// For decimals whose scaled dividends fit both 127 bits and the result's precision.
static eddy_vector divide_128(const division *work) {
    eddy_call *call = work->call;
    eddy_operands sides = eddy_operands_in(EDDY_LANE_I128, call->arguments, call->spare, call);
    eddy_i128 factor = eddy_i256_low(eddy_i256_power_of_ten((unsigned)work->exponent));
    bool is_widest = work->dtype->lane == EDDY_LANE_I256;
    for (size_t row = 0; row < call->count; row++) {
        eddy_i128 a = ((const eddy_i128 *)sides.left)[sides.is_left_constant ? 0 : row] * factor;
        eddy_i128 b = ((const eddy_i128 *)sides.right)[sides.is_right_constant ? 0 : row];
        if (EDDY_UNLIKELY(b == 0)) {
            fail_zero(call, row);
            b = 1;
        }
        eddy_i128 result = work->is_remainder ? a % b : a / b;
        if (is_widest)
            ((eddy_i256 *)call->storage)[row] = eddy_i256_of(result);
        else
            ((eddy_i128 *)call->storage)[row] = result;
    }
    return eddy_vector_flat(work->dtype->lane, call->storage, call->count);
}

static eddy_vector divide_256(const division *work) {
    eddy_call *call = work->call;
    eddy_integer_range range = eddy_stored_range(work->dtype);
    size_t size = eddy_lane_size(work->dtype->lane);
    memset(call->storage, 0, call->count * size);
    for (size_t row = 0; row < call->count; row++) {
        if (!eddy_bit_or_all(call->live, row))
            continue;
        eddy_i256 dividend = eddy_wide_at(&call->arguments[0], row);
        eddy_i256 divisor = eddy_wide_at(&call->arguments[1], row);
        if (eddy_i256_compare(divisor, eddy_i256_of(0)) == 0) {
            fail_zero(call, row);
            continue;
        }
        if (work->exponent < 0 && eddy_scale_up(&divisor, (unsigned)-work->exponent))
            continue; // Beyond any dividend, so the quotient is zero.
        bool overflows = work->exponent > 0 && eddy_scale_up(&dividend, (unsigned)work->exponent);
        eddy_i256 remainder;
        eddy_i256 result = eddy_i256_divide(dividend, divisor, &remainder);
        if (work->is_remainder)
            result = remainder;
        else if (overflows || !eddy_range_holds(&range, result))
            fail_overflow(call, row);
        memcpy((uint8_t *)call->storage + row * size, &result, size);
    }
    return eddy_vector_flat(work->dtype->lane, call->storage, call->count);
}

static eddy_vector divide_decimals(const division *work) {
    const eddy_call *call = work->call;
    if (work->exponent < 0)
        return divide_256(work);
    // 3.322 is just over log2(10).
    unsigned result_bits = eddy_magnitude_bits(&call->arguments[0], call) +
                           ((unsigned)work->exponent * 3322 + 999) / 1000;
    if (!work->is_remainder && result_bits > eddy_precision_bits(work->dtype->precision))
        return divide_256(work);
    // One more bit makes room for the negative of the least value.
    unsigned bits = EDDY_MAX(result_bits + 1, eddy_magnitude_bits(&call->arguments[1], call));
    if (bits <= 63)
        return divide_in(bits <= 31 ? EDDY_LANE_I32 : EDDY_LANE_I64, work);
    return bits <= 127 ? divide_128(work) : divide_256(work);
}

// Lanes that are narrow enough need no look at their values.
static unsigned bits_of(const eddy_vector *vector, const eddy_call *call) {
    return eddy_lane_size(vector->lane) < 4 ? 16 : eddy_magnitude_bits(vector, call);
}

// For i64. Operands that come in 64 bits are seldom that large, and one pass then does it all.
static bool try_moderate(const division *work) {
    eddy_call *call = work->call;
    eddy_operands sides = eddy_operands_in(EDDY_LANE_I64, call->arguments, call->spare, call);
    bool has_zero = false;
    if (!eddy_divide_kernels_for(call->isa)->moderate[work->is_remainder](call->storage, &has_zero,
                                                                          &sides))
        return false;
    if (has_zero)
        find_failures(work, &sides, EDDY_LANE_I64);
    return true;
}

static bool is_flat_64(const eddy_vector *vector) {
    return vector->lane == EDDY_LANE_I64 && vector->form == EDDY_FORM_FLAT;
}

eddy_vector eddy_exact_divide(eddy_call *call, int exponent, bool is_remainder) {
    division work = {call, call->node->dtype->storage, exponent, is_remainder};
    eddy_lane lane = work.dtype->lane;
    if (work.dtype->kind == EDDY_KIND_DECIMAL)
        return divide_decimals(&work);
    if (lane == EDDY_LANE_I32 || eddy_lane_size(lane) < 4)
        return divide_in(EDDY_LANE_I32, &work);
    bool comes_wide = is_flat_64(&call->arguments[0]) || is_flat_64(&call->arguments[1]);
    if (lane == EDDY_LANE_I64 && comes_wide && try_moderate(&work))
        return eddy_vector_flat(lane, call->storage, call->count);
    unsigned bits =
        EDDY_MAX(bits_of(&call->arguments[0], call), bits_of(&call->arguments[1], call));
    if (bits > 63)
        return divide_u64(&work);
    return divide_in(bits < 31 ? EDDY_LANE_I32 : EDDY_LANE_I64, &work);
}
