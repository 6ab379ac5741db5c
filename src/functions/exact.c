// The lanes that operands arrive in, or a quick look at their values, usually prove that a block
// cannot overflow, and it then runs unchecked in the narrowest lane that holds its results. Blocks
// that need a check get a vector one where there is one, and rows are looked at singly only after
// that has found something.
#include "functions/exact.h"

#include "functions/operands.h"
#include "kernels/wide.h"

// Values lie below 2^bits, and are at least -2^bits if signed or else 0.
typedef struct extent {
    unsigned bits;
    bool is_signed;
} extent;

typedef struct task {
    eddy_call *call;
    const eddy_dtype *dtype; // Of the result's storage.
    const eddy_vector *operands;
    eddy_arithmetic operation;
    void *const *room;
    const char *reason;
} task;

eddy_integer_range eddy_stored_range(const eddy_dtype *dtype) {
    dtype = dtype->storage;
    if (dtype->kind != EDDY_KIND_DECIMAL)
        return (eddy_integer_range){eddy_i256_of(eddy_lane_min(dtype->lane)),
                                    eddy_i256_of(eddy_lane_max(dtype->lane))};
    eddy_i256 high;
    eddy_i256_subtract(&high, eddy_i256_power_of_ten((unsigned)dtype->precision), eddy_i256_of(1));
    return (eddy_integer_range){eddy_i256_negate(high), high};
}

bool eddy_scale_up(eddy_i256 *value, unsigned exponent) {
    if (exponent > EDDY_MAX_PRECISION)
        return eddy_i256_compare(*value, eddy_i256_of(0)) != 0;
    return exponent > 0 && eddy_i256_multiply(value, *value, eddy_i256_power_of_ten(exponent));
}

static extent lane_extent(eddy_lane lane) {
    bool is_signed = !eddy_lane_is_unsigned(lane);
    return (extent){8 * (unsigned)eddy_lane_size(lane) - is_signed, is_signed};
}

static extent measured_extent(const eddy_vector *vector, const eddy_call *call) {
    extent found = {eddy_magnitude_bits(vector, call), lane_extent(vector->lane).is_signed};
    if (eddy_stored_count(vector, call) == 1)
        found.is_signed = eddy_i256_is_negative(eddy_i256_load(vector->data, vector->lane, 0));
    return found;
}

// What is known without a pass over the values.
static extent known_extent(const eddy_vector *vector, const eddy_call *call) {
    return vector->form == EDDY_FORM_CONSTANT ? measured_extent(vector, call)
                                              : lane_extent(vector->lane);
}

static extent combine(extent left, eddy_arithmetic operation, extent right) {
    bool is_signed = left.is_signed || right.is_signed;
    if (operation == EDDY_MULTIPLY)
        return (extent){left.bits + right.bits + (left.is_signed && right.is_signed), is_signed};
    unsigned bits = EDDY_MAX(left.bits, right.bits);
    if (operation == EDDY_SUBTRACT)
        return (extent){bits + is_signed, true};
    return (extent){bits + 1, is_signed};
}

static bool lane_holds(eddy_lane lane, extent values) {
    extent room = lane_extent(lane);
    return values.bits <= room.bits && (room.is_signed || !values.is_signed);
}

static bool dtype_holds(const eddy_dtype *dtype, extent values) {
    if (dtype->kind != EDDY_KIND_DECIMAL)
        return lane_holds(dtype->lane, values);
    return values.bits <= eddy_precision_bits(dtype->precision);
}

// The values must fit 64 bits.
static eddy_lane narrowest_lane(extent values) {
    for (unsigned log2 = 0; log2 < 4; log2++) {
        if (lane_holds(eddy_lane_signed(log2), values))
            return eddy_lane_signed(log2);
        if (lane_holds((eddy_lane)log2, values))
            return (eddy_lane)log2;
    }
    return EDDY_LANE_U64;
}

static eddy_operands operands_in(eddy_lane lane, const task *work) {
    return eddy_operands_in(lane, work->operands, work->room, work->call);
}

static eddy_vector stored_result(const task *work) {
    return eddy_vector_flat(work->dtype->lane, work->call->storage, work->call->count);
}

// Moves results of at most 64 bits from the spare room to their place.
static eddy_vector store(const task *work, const void *results, eddy_lane lane) {
    const eddy_call *call = work->call;
    eddy_move_kernels_for(call->isa)->convert(call->storage, work->dtype->lane, results, lane,
                                              call->count);
    return stored_result(work);
}

static eddy_vector apply_unchecked(const task *work, extent results, bool has_half_factors) {
    const eddy_call *call = work->call;
    eddy_lane lane = narrowest_lane(results);
    if (eddy_lane_size(lane) == eddy_lane_size(work->dtype->lane))
        lane = work->dtype->lane;
    bool must_widen = call->is_final && lane != work->dtype->lane;
    void *out = must_widen ? eddy_second_half(work->room[0]) : call->storage;
    eddy_operands operands = operands_in(lane, work);
    const eddy_arithmetic_kernels *kernels = eddy_arithmetic_kernels_for(call->isa);
    // The checked kernel multiplies factors of 32 bits in one instruction, and this one in three.
    if (has_half_factors && eddy_lane_size(lane) == sizeof(uint64_t))
        kernels->checked[EDDY_MULTIPLY][lane](out, &operands);
    else
        kernels->wrapping[work->operation][eddy_lane_log2(lane)](out, &operands);
    return must_widen ? store(work, out, lane) : eddy_vector_flat(lane, out, call->count);
}

static inline bool overflows_64(uint64_t *out, uint64_t left, eddy_arithmetic operation,
                                uint64_t right, bool is_signed) {
    int64_t a = (int64_t)left, b = (int64_t)right, *result = (int64_t *)out;
    if (operation == EDDY_ADD)
        return is_signed ? __builtin_add_overflow(a, b, result)
                         : __builtin_add_overflow(left, right, out);
    if (operation == EDDY_SUBTRACT)
        return is_signed ? __builtin_sub_overflow(a, b, result)
                         : __builtin_sub_overflow(left, right, out);
    return is_signed ? __builtin_mul_overflow(a, b, result)
                     : __builtin_mul_overflow(left, right, out);
}

// For a primitive dtype. Narrower ones are computed in 64 bits and checked against their range.
static eddy_vector apply_rows_64(const task *work) {
    eddy_call *call = work->call;
    eddy_lane target = work->dtype->lane;
    bool is_signed = !eddy_lane_is_unsigned(target);
    eddy_lane lane = is_signed ? EDDY_LANE_I64 : EDDY_LANE_U64;
    eddy_operands operands = operands_in(lane, work);
    const uint64_t *left = operands.left, *right = operands.right;
    uint64_t *out = lane == target ? call->storage : eddy_second_half(work->room[0]);
    uint64_t low = (uint64_t)eddy_lane_min(target), span = (uint64_t)eddy_lane_max(target) - low;
    eddy_arithmetic operation = work->operation;
    for (size_t row = 0; row < operands.count; row++) {
        uint64_t result;
        bool overflows = overflows_64(&result, left[operands.is_left_constant ? 0 : row], operation,
                                      right[operands.is_right_constant ? 0 : row], is_signed);
        out[row] = result;
        if (EDDY_UNLIKELY(overflows || result - low > span))
            eddy_call_fail(call, row, EDDY_EOVERFLOW, work->reason);
    }
    return lane == target ? stored_result(work) : store(work, out, lane);
}

// For a decimal of 128 bits that holds every product of two operands that fit 64.
static eddy_vector multiply_widening(const task *work) {
    eddy_operands operands = operands_in(EDDY_LANE_I64, work);
    const int64_t *left = operands.left, *right = operands.right;
    size_t left_step = !operands.is_left_constant, right_step = !operands.is_right_constant;
    eddy_i128 *out = work->call->storage;
    for (size_t row = 0; row < operands.count; row++, left += left_step, right += right_step)
        out[row] = (eddy_i128)*left * *right;
    return stored_result(work);
}

// For a decimal of 128 bits, and operands that fit them. Returns whether it holds every result.
static bool sum_128(const task *work) {
    const eddy_wide_kernels *kernels = eddy_wide_kernels_for(work->call->isa);
    eddy_operands operands = operands_in(EDDY_LANE_I128, work);
    unsigned bits = kernels->sum[work->operation](work->call->storage, &operands);
    return dtype_holds(work->dtype, (extent){bits, true});
}

static bool is_flat_128(const eddy_vector *vector) {
    return vector->lane == EDDY_LANE_I128 && vector->form == EDDY_FORM_FLAT;
}

// For a decimal dtype, when operands and results are known to fit 128 bits.
static eddy_vector apply_rows_128(const task *work) {
    eddy_call *call = work->call;
    eddy_i256 greatest = eddy_stored_range(work->dtype).high;
    bool is_bounded = eddy_i256_fits_i128(greatest);
    eddy_i128 high = eddy_i256_low(greatest);
    eddy_operands operands = operands_in(EDDY_LANE_I128, work);
    const eddy_i128 *left = operands.left, *right = operands.right;
    for (size_t row = 0; row < operands.count; row++) {
        eddy_i128 a = left[operands.is_left_constant ? 0 : row];
        eddy_i128 b = right[operands.is_right_constant ? 0 : row];
        eddy_i128 result;
        if (work->operation == EDDY_MULTIPLY)
            result = a * b;
        else
            result = work->operation == EDDY_ADD ? a + b : a - b;
        if (!is_bounded) {
            ((eddy_i256 *)call->storage)[row] = eddy_i256_of(result);
            continue;
        }
        ((eddy_i128 *)call->storage)[row] = result;
        if (EDDY_UNLIKELY(result > high || result < -high))
            eddy_call_fail(call, row, EDDY_EOVERFLOW, work->reason);
    }
    return stored_result(work);
}

static void store_wide(const task *work, size_t row, eddy_i256 value) {
    size_t size = eddy_lane_size(work->dtype->lane);
    memcpy((uint8_t *)work->call->storage + row * size, &value, size);
}

static eddy_vector apply_rows_256(const task *work) {
    static bool (*const OPERATIONS[])(eddy_i256 *, eddy_i256, eddy_i256) = {
        eddy_i256_add, eddy_i256_subtract, eddy_i256_multiply};
    eddy_call *call = work->call;
    eddy_integer_range range = eddy_stored_range(work->dtype);
    for (size_t row = 0; row < call->count; row++) {
        eddy_i256 result;
        bool overflows = OPERATIONS[work->operation](&result, eddy_wide_at(&work->operands[0], row),
                                                     eddy_wide_at(&work->operands[1], row));
        if (overflows || !eddy_range_holds(&range, result))
            eddy_call_fail(call, row, EDDY_EOVERFLOW, work->reason);
        store_wide(work, row, result);
    }
    return stored_result(work);
}

// For a primitive dtype.
static eddy_vector apply_checked(const task *work) {
    const eddy_arithmetic_kernels *kernels = eddy_arithmetic_kernels_for(work->call->isa);
    eddy_lane lane = work->dtype->lane;
    eddy_operands operands = operands_in(lane, work);
    bool is_doubtful = kernels->checked[work->operation][lane](work->call->storage, &operands);
    return is_doubtful ? apply_rows_64(work) : stored_result(work);
}

// Values seldom fill their lane, so a sum or difference is first tried in that of its operands,
// which spares widening both. Returns whether nothing overflowed.
static bool try_own_lane(eddy_vector *out, const task *work) {
    const eddy_call *call = work->call;
    eddy_lane lane = work->operands[0].lane;
    // Small constants can come in a lane of 128 bits, for which there is no kernel.
    if (lane != work->operands[1].lane || eddy_lane_is_unsigned(lane) || lane > EDDY_LANE_I64 ||
        eddy_lane_size(lane) >= eddy_lane_size(work->dtype->lane))
        return false;
    void *results = call->is_final ? eddy_second_half(work->room[0]) : call->storage;
    eddy_operands operands = operands_in(lane, work);
    if (eddy_arithmetic_kernels_for(call->isa)->checked[work->operation][lane](results, &operands))
        return false;
    *out =
        call->is_final ? store(work, results, lane) : eddy_vector_flat(lane, results, call->count);
    return true;
}

eddy_vector eddy_exact_apply(eddy_call *call, const eddy_vector operands[2],
                             eddy_arithmetic operation, void *const room[2], const char *reason) {
    const eddy_dtype *dtype = call->node->dtype->storage;
    task work = {call, dtype, operands, operation, room, reason};
    bool is_decimal = dtype->kind == EDDY_KIND_DECIMAL;
    extent left = known_extent(&operands[0], call), right = known_extent(&operands[1], call);
    extent results = combine(left, operation, right);

    // A product in 64 bits is slow enough that looking for a narrower lane pays.
    bool is_product = operation == EDDY_MULTIPLY;
    if (dtype_holds(dtype, results) && results.bits < (is_product ? 32 : 64)) {
        eddy_vector narrow;
        bool is_done = !is_product && try_own_lane(&narrow, &work);
        return is_done ? narrow : apply_unchecked(&work, results, false);
    }
    bool has_wide_operand = EDDY_MAX(left.bits, right.bits) >= lane_extent(dtype->lane).bits;
    // Nor does a narrow product pay if it is to be widened at once.
    if (!is_decimal &&
        (!is_product || has_wide_operand || (call->is_final && dtype->lane == EDDY_LANE_I64)))
        return apply_checked(&work);
    // Narrowing a sum's operands, only to widen it again at once, would cost more than it saves.
    bool is_sum_128 =
        !is_product && dtype->lane == EDDY_LANE_I128 && EDDY_MAX(left.bits, right.bits) < 128;
    if (is_sum_128 && call->is_final && (is_flat_128(&operands[0]) || is_flat_128(&operands[1])) &&
        sum_128(&work))
        return stored_result(&work);

    left = measured_extent(&operands[0], call);
    right = measured_extent(&operands[1], call);
    results = combine(left, operation, right);
    if (dtype_holds(dtype, results) && results.bits < 64)
        return apply_unchecked(&work, results, is_product && EDDY_MAX(left.bits, right.bits) < 32);
    if (!is_decimal)
        return apply_checked(&work);
    if (dtype->lane == EDDY_LANE_I128 && dtype_holds(dtype, results)) {
        if (!is_product && sum_128(&work))
            return stored_result(&work);
        if (is_product && EDDY_MAX(left.bits, right.bits) <= 63)
            return multiply_widening(&work);
    }
    return results.bits < 128 ? apply_rows_128(&work) : apply_rows_256(&work);
}
