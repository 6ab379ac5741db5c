// Moving dates and times: by the calendar, or by elapsed time.
#include "array/constant.h"
#include "functions/exact.h"
#include "functions/time/local.h"
#include "kernels/divide.h"

// Moving further than this leaves every type, so larger amounts are cut to it.
#define FARTHEST ((int64_t)1 << 50)

static int64_t within_reach(int64_t amount) {
    return EDDY_MAX(EDDY_MIN(amount, FARTHEST), -FARTHEST);
}

static int64_t add_months(int64_t day, int64_t months) {
    eddy_civil_date date = eddy_civil_from_days(day);
    int64_t month;
    date.year += eddy_divide_down(date.month - 1 + within_reach(months), 12, &month);
    date.month = (unsigned)month + 1;
    if (date.day > 28)
        date.day = EDDY_MIN(date.day, eddy_days_in_month(date.year, date.month));
    return eddy_days_from_civil(date);
}

static bool shifts_months(const eddy_array *node) {
    return eddy_function_options(node) != 0;
}

// A u64 amount is read as an i64, so the greatest ones look negative.
static int64_t amount_of(const eddy_array *node, int64_t bits) {
    return bits < 0 && node->children[1]->dtype->lane == EDDY_LANE_U64 ? FARTHEST : bits;
}

static eddy_status shift_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    const int64_t *amounts = eddy_call_i64(call, 1);
    bool is_months = shifts_months(call->node);
    for (size_t row = 0; row < call->count; row++) {
        int64_t day = times->days[row];
        int64_t amount = amount_of(call->node, amounts[row]);
        times->days[row] = is_months ? add_months(day, amount) : day + within_reach(amount);
    }
    eddy_clock_policies policies = {EDDY_CLOCK_LATEST, EDDY_CLOCK_LATEST, true};
    *out = eddy_local_times_write(times, call, policies);
    return EDDY_OK;
}

static bool constant_amount(int64_t *out, const eddy_array *node) {
    const eddy_scalar *amount = eddy_array_as_constant(node->children[1]);
    if (amount == NULL || amount->is_null)
        return false;
    *out = amount_of(node, (int64_t)amount->number.integer.limbs[0]);
    return true;
}

// Months do not keep timestamps in order: late on January 30 lands after early on January 31.
static bool shift_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    const eddy_dtype *dtype = node->dtype;
    bool is_date = dtype->temporal == EDDY_TEMPORAL_DATE;
    int64_t amount = 0;
    if (!constant_amount(&amount, node) || !eddy_zone_is_utc(dtype->zone) ||
        (shifts_months(node) && !is_date))
        return false;
    int64_t length = eddy_ticks_per_day(dtype->unit);
    int64_t day = (int64_t)eddy_wide_divide_down(value, length);
    int64_t moved = shifts_months(node) ? add_months(day, amount) : day + within_reach(amount);
    *out = (eddy_i128)moved * length + (is_date ? 0 : value - (eddy_i128)day * length);
    return true;
}

static void shift_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, shifts_months(node) ? " months" : " days");
}

static const eddy_function SHIFT = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.calendar_add",
    .null_class = EDDY_CLASS_STRICT,
    .run = shift_run,
    .apply_in_order = shift_in_order,
    .describe = shift_describe,
};

static eddy_vector wrap_times(eddy_call *call, bool is_sum) {
    int64_t day = eddy_ticks_per_day(call->node->dtype->unit);
    int64_t *rests[2];
    for (size_t i = 0; i < 2; i++) {
        rests[i] = eddy_spare_quarter(call->spare[i], 2);
        eddy_divide_kernels_for(call->isa)->down(eddy_spare_quarter(call->spare[i], 1), rests[i],
                                                 eddy_call_i64(call, i), call->count, day);
    }
    for (size_t row = 0; row < call->count; row++) {
        int64_t ticks = rests[0][row] + (is_sum ? rests[1][row] : day - rests[1][row]);
        rests[0][row] = ticks >= day ? ticks - day : ticks;
    }
    return eddy_call_store(call, rests[0], EDDY_LANE_I64);
}

static eddy_status elapse_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    eddy_arithmetic operation = (eddy_arithmetic)eddy_function_options(call->node);
    if (call->node->dtype->temporal == EDDY_TEMPORAL_TIME)
        *out = wrap_times(call, operation == EDDY_ADD);
    else
        *out = eddy_exact_apply(call, call->arguments, operation, call->spare, EDDY_TIME_OVERFLOW);
    return EDDY_OK;
}

static bool elapse_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    int64_t amount = 0;
    if (!constant_amount(&amount, node) || node->dtype->temporal == EDDY_TEMPORAL_TIME)
        return false;
    *out = eddy_function_options(node) == EDDY_ADD ? value + amount : value - amount;
    return true;
}

static void elapse_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, eddy_function_options(node) == EDDY_ADD ? " +" : " -");
}

// It adds or subtracts the stored integers.
static const eddy_function ELAPSE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.time_arithmetic",
    .null_class = EDDY_CLASS_STRICT,
    .run = elapse_run,
    .apply_in_order = elapse_in_order,
    .describe = elapse_describe,
};

static eddy_status binary_node(eddy_array **out, const eddy_function *function,
                               const eddy_dtype *dtype, const eddy_array *left, uint64_t options,
                               const eddy_array *right, eddy_error *err) {
    eddy_array *arguments[] = {(eddy_array *)left, (eddy_array *)right};
    bool is_wider = eddy_lane_size(dtype->lane) > eddy_lane_size(left->dtype->lane);
    eddy_function_parts parts = {.function = function,
                                 .dtype = eddy_dtype_with_nullable(dtype, false),
                                 .arguments = arguments,
                                 .argument_count = 2,
                                 .options = options,
                                 .can_fail = dtype->temporal != EDDY_TEMPORAL_TIME && !is_wider};
    return eddy_function_node(out, &parts, err);
}

static bool fits_i32(const eddy_array *integers) {
    const eddy_scalar *value = eddy_array_as_constant(integers);
    if (value != NULL)
        return eddy_i256_fits_lane(value->number.integer, EDDY_LANE_I32);
    return eddy_lane_max(integers->dtype->lane) <= INT32_MAX;
}

static eddy_status shift(eddy_array **out, const eddy_array *array, const eddy_array *amounts,
                         bool is_months, eddy_error *err) {
    *out = NULL;
    const char *name = is_months ? "adding months" : "adding days";
    EDDY_TRY(eddy_expect_temporal(array, EDDY_DATES | EDDY_TIMESTAMPS, name,
                                  "a date or a timestamp", err));
    if (!eddy_dtype_is_integer(amounts->dtype))
        return eddy_fail(err, EDDY_ETYPE, "%s needs an integer number of them, not %s", name,
                         eddy_dtype_describe(amounts->dtype).text);
    // A cast of these could fail, and would do so even in a row whose date is null.
    if (amounts->dtype->lane == EDDY_LANE_U64 && !fits_i32(amounts))
        return binary_node(out, &SHIFT, array->dtype, array, is_months, amounts, err);
    bool is_plain_sum = !is_months && array->dtype->unit == EDDY_DAYS && fits_i32(amounts);
    const eddy_dtype *dtype =
        eddy_dtype_primitive(is_plain_sum ? EDDY_I32 : EDDY_I64, amounts->dtype->is_nullable);
    eddy_array *counts = NULL;
    EDDY_TRY(eddy_array_cast(&counts, amounts, dtype, err));
    eddy_status status =
        is_plain_sum ? binary_node(out, &ELAPSE, array->dtype, array, EDDY_ADD, counts, err)
                     : binary_node(out, &SHIFT, array->dtype, array, is_months, counts, err);
    eddy_array_release(counts);
    return status;
}

eddy_status eddy_array_add_months(eddy_array **out, const eddy_array *array,
                                  const eddy_array *months, eddy_error *err) {
    return shift(out, array, months, true, err);
}

eddy_status eddy_array_add_days(eddy_array **out, const eddy_array *array, const eddy_array *days,
                                eddy_error *err) {
    return shift(out, array, days, false, err);
}

static eddy_status days_between_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    int64_t day = eddy_ticks_per_day(call->node->children[0]->dtype->unit);
    int64_t *days[2];
    for (size_t i = 0; i < 2; i++) {
        days[i] = eddy_spare_quarter(call->spare[i], 1);
        eddy_divide_kernels_for(call->isa)->down(days[i], eddy_spare_quarter(call->spare[i], 2),
                                                 eddy_call_i64(call, i), call->count, day);
    }
    for (size_t row = 0; row < call->count; row++)
        days[0][row] -= days[1][row];
    *out = eddy_call_store(call, days[0], EDDY_LANE_I64);
    return EDDY_OK;
}

// For dates in milliseconds, which may lie too far off to be dates in days.
static const eddy_function DAYS_BETWEEN = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.days_between",
    .null_class = EDDY_CLASS_STRICT,
    .run = days_between_run,
};

eddy_status eddy_array_time_arithmetic(eddy_array **out, const eddy_array *left,
                                       eddy_arithmetic operation, const eddy_array *right,
                                       eddy_error *err) {
    *out = NULL;
    if (operation != EDDY_ADD && operation != EDDY_SUBTRACT)
        return eddy_fail(err, EDDY_EINVAL, "times can only be added and subtracted");
    const eddy_dtype *dtype = left->dtype;
    bool is_temporal = dtype->temporal != EDDY_TEMPORAL_NONE;
    bool is_date = dtype->temporal == EDDY_TEMPORAL_DATE;
    if (is_temporal && !is_date && right->dtype->temporal == EDDY_TEMPORAL_DURATION &&
        dtype->unit == right->dtype->unit)
        return binary_node(out, &ELAPSE, dtype, left, operation, right, err);
    if (!is_temporal || operation == EDDY_ADD || !eddy_dtype_same_type(dtype, right->dtype))
        return eddy_fail(err, EDDY_ETYPE, "cannot compute %s %s %s",
                         eddy_dtype_describe(dtype).text, operation == EDDY_ADD ? "+" : "-",
                         eddy_dtype_describe(right->dtype).text);
    if (is_date)
        return binary_node(out, dtype->unit == EDDY_DAYS ? &ELAPSE : &DAYS_BETWEEN,
                           eddy_dtype_primitive(EDDY_I64, false), left, operation, right, err);

    const eddy_dtype *duration = NULL;
    EDDY_TRY(eddy_dtype_temporal(&duration, left->context, EDDY_TEMPORAL_DURATION, dtype->unit,
                                 NULL, false, err));
    eddy_status status = binary_node(out, &ELAPSE, duration, left, operation, right, err);
    eddy_dtype_release(duration);
    return status;
}
