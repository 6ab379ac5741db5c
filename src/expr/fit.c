#include "expr/fit.h"

#include <math.h>

#include "expr/coerce.h"
#include "expr/literals.h"
#include "expr/nested_types.h"
#include "types/calendar.h"
#include "types/extension.h"
#include "types/half.h"
#include "types/interval.h"
#include "types/number_text.h"

// A real number, as the greatest integer that is not above it. The ends of the 256-bit range stand
// for all that lies beyond them.
typedef struct floored {
    eddy_i256 value;
    bool is_exact;
} floored;

static floored beyond_range(bool is_negative) {
    return (floored){is_negative ? EDDY_I256_MIN : EDDY_I256_MAX, false};
}

static bool is_zero(eddy_i256 value) {
    return eddy_i256_compare(value, eddy_i256_of(0)) == 0;
}

// For a number whose magnitude is below 1.
static floored near_zero(bool is_negative, bool is_exact) {
    return (floored){eddy_i256_of(is_negative ? -1 : 0), is_exact};
}

static floored divide_down(eddy_i256 dividend, eddy_i256 divisor) {
    eddy_i256 remainder;
    eddy_i256 quotient = eddy_i256_divide(dividend, divisor, &remainder);
    if (eddy_i256_is_negative(remainder))
        eddy_i256_subtract(&quotient, quotient, eddy_i256_of(1));
    return (floored){quotient, is_zero(remainder)};
}

// `value` times ten to the `exponent`.
static floored shift_digits(eddy_i256 value, int exponent) {
    bool is_negative = eddy_i256_is_negative(value);
    if (exponent == 0 || is_zero(value))
        return (floored){value, true};
    if (exponent < -EDDY_MAX_PRECISION)
        return near_zero(is_negative, false);
    if (exponent < 0)
        return divide_down(value, eddy_i256_power_of_ten((unsigned)-exponent));
    if (exponent > EDDY_MAX_PRECISION ||
        eddy_i256_multiply(&value, value, eddy_i256_power_of_ten((unsigned)exponent)))
        return beyond_range(is_negative);
    return (floored){value, true};
}

// A decimal type sees a float as the shortest digits that spell it, so that 0.05 equals 0.05.
static floored floor_float(const eddy_scalar *literal, const eddy_dtype *storage) {
    double value = eddy_scalar_as_float(literal);
    if (!isfinite(value))
        return beyond_range(value < 0);
    if (storage->kind != EDDY_KIND_DECIMAL) {
        if (fabs(value) > 0x1p100)
            return beyond_range(value < 0);
        return (floored){eddy_i256_of((eddy_i128)floor(value)), floor(value) == value};
    }
    char text[EDDY_NUMBER_TEXT_SIZE];
    size_t size = literal->dtype->lane == EDDY_LANE_F64 ? eddy_format_f64(text, value)
                                                        : eddy_format_f32(text, (float)value);
    eddy_decimal_literal digits;
    if (eddy_parse_decimal(&digits, (eddy_bytes){(const uint8_t *)text, size}))
        return shift_digits(digits.unscaled, storage->scale - digits.scale);
    return fabs(value) < 1 ? near_zero(value < 0, false) : beyond_range(value < 0);
}

static floored floor_ticks(const eddy_scalar *literal, eddy_time_unit unit) {
    eddy_i128 scaled = eddy_i256_low(literal->number.integer) * eddy_ticks_per_day(unit);
    return divide_down(eddy_i256_of(scaled),
                       eddy_i256_of(eddy_ticks_per_day(literal->dtype->unit)));
}

// Beside a duration, a month has 30 days and a day 24 hours.
static floored floor_interval(const eddy_scalar *literal, eddy_time_unit unit) {
    eddy_interval interval = eddy_interval_of(literal->number.integer);
    int64_t day = eddy_ticks_per_day(EDDY_NANOSECONDS);
    eddy_i128 length =
        ((eddy_i128)interval.months * 30 + interval.days) * day + interval.nanoseconds;
    return divide_down(eddy_i256_of(length), eddy_i256_of(day / eddy_ticks_per_day(unit)));
}

static eddy_i256 greatest_of(const eddy_dtype *storage) {
    if (storage->kind == EDDY_KIND_BOOL)
        return eddy_i256_of(1);
    if (storage->kind == EDDY_KIND_PRIMITIVE)
        return eddy_i256_of(eddy_lane_max(storage->lane));
    eddy_i256 greatest = eddy_i256_power_of_ten((unsigned)storage->precision);
    eddy_i256_subtract(&greatest, greatest, eddy_i256_of(1));
    return greatest;
}

static eddy_i256 least_of(const eddy_dtype *storage) {
    if (storage->kind == EDDY_KIND_DECIMAL)
        return eddy_i256_negate(greatest_of(storage));
    return eddy_i256_of(storage->kind == EDDY_KIND_BOOL ? 0 : eddy_lane_min(storage->lane));
}

eddy_status eddy_least_value(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype) {
    return eddy_binder_number(out, binder, dtype, (eddy_number){least_of(dtype->storage)});
}

static eddy_status fit_floored(eddy_fit *out, eddy_binder *binder, floored number,
                               const eddy_dtype *dtype) {
    eddy_i256 greatest = greatest_of(dtype->storage);
    out->kind = number.is_exact ? EDDY_FIT_EXACT : EDDY_FIT_ABOVE;
    if (eddy_i256_compare(number.value, greatest) > 0) {
        out->kind = EDDY_FIT_ABOVE;
        number.value = greatest;
    } else if (eddy_i256_compare(number.value, least_of(dtype->storage)) < 0) {
        out->kind = EDDY_FIT_BELOW;
        number.value = least_of(dtype->storage);
    }
    return eddy_binder_number(&out->value, binder, dtype, (eddy_number){number.value});
}

static double nearest_double(const eddy_scalar *literal) {
    if (eddy_dtype_is_float(literal->dtype))
        return eddy_scalar_as_float(literal);
    if (literal->dtype->scale == 0)
        return eddy_i256_to_double(literal->number.integer);
    // Dividing by a power of ten would round twice.
    char text[EDDY_DECIMAL_TEXT_SIZE];
    size_t size = eddy_format_decimal(text, literal->number.integer, literal->dtype->scale);
    double value = 0;
    eddy_parse_f64(&value, (eddy_bytes){(const uint8_t *)text, size});
    return value;
}

static eddy_status fit_float(eddy_fit *out, eddy_binder *binder, const eddy_operand *literal,
                             const eddy_dtype *dtype) {
    double value = nearest_double(literal->literal);
    double rounded = value;
    eddy_number number = {0};
    if (dtype->storage->lane == EDDY_LANE_F16) {
        number.f16 = eddy_half_from_double(value);
        rounded = eddy_half_to_float(number.f16);
    } else if (dtype->storage->lane == EDDY_LANE_F32) {
        number.f32 = (float)value;
        rounded = number.f32;
    } else {
        number.f64 = value;
    }
    bool may_round = literal->is_weak || !eddy_dtype_is_float(literal->dtype);
    if (isfinite(value) && rounded != value && (!may_round || isinf(rounded)))
        return EDDY_OK;
    out->kind = EDDY_FIT_EXACT;
    return eddy_binder_number(&out->value, binder, dtype, number);
}

static eddy_status fit_number(eddy_fit *out, eddy_binder *binder, const eddy_operand *literal,
                              const eddy_dtype *dtype) {
    const eddy_dtype *storage = dtype->storage;
    if (eddy_dtype_is_float(storage))
        return fit_float(out, binder, literal, dtype);
    floored number = eddy_dtype_is_float(literal->dtype)
                         ? floor_float(literal->literal, storage)
                         : shift_digits(literal->literal->number.integer,
                                        storage->scale - literal->dtype->scale);
    return fit_floored(out, binder, number, dtype);
}

// UUID types differ in the version that they promise, which does not matter to a comparison.
static eddy_status fit_uuid(eddy_fit *out, eddy_binder *binder, const eddy_scalar *literal,
                            const eddy_dtype *dtype) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_nested(&value, binder->context, eddy_dtype_with_nullable(dtype, false),
                                literal->items, literal->item_count, binder->err));
    out->kind = EDDY_FIT_EXACT;
    return eddy_binder_keep_literal(&out->value, binder, value);
}

static bool counts_as_number(const eddy_dtype *dtype) {
    return eddy_dtype_is_number(dtype) || dtype->kind == EDDY_KIND_BOOL;
}

eddy_status eddy_fit_literal(eddy_fit *out, eddy_binder *binder, const eddy_operand *literal,
                             const eddy_dtype *dtype) {
    eddy_operand given = *literal;
    if (eddy_operand_is_bare_text(literal) && dtype->kind != EDDY_KIND_UTF8) {
        eddy_scalar *value = NULL;
        eddy_status status = eddy_literal_from_text(&value, binder->arena, literal->literal->bytes,
                                                    dtype, binder->err);
        if (status != EDDY_OK) {
            binder->blamed = literal->expr;
            return status;
        }
        EDDY_TRY(eddy_binder_keep_literal(&given, binder, value));
    }

    *out = (eddy_fit){EDDY_FIT_EXACT, given};
    if (eddy_dtype_same_type(given.dtype, dtype))
        return EDDY_OK;
    out->kind = EDDY_FIT_NONE;
    if (eddy_temporals_mix(given.dtype, dtype))
        return fit_floored(out, binder, floor_ticks(given.literal, dtype->unit), dtype);
    if (eddy_dtype_is_interval(given.dtype) && dtype->temporal == EDDY_TEMPORAL_DURATION)
        return fit_floored(out, binder, floor_interval(given.literal, dtype->unit), dtype);
    if (dtype->temporal == EDDY_TEMPORAL_NONE && !eddy_dtype_is_interval(dtype) &&
        counts_as_number(given.dtype) && counts_as_number(dtype->storage))
        return fit_number(out, binder, &given, dtype);
    if (eddy_dtype_is_uuid(given.dtype) && eddy_dtype_is_uuid(dtype))
        return fit_uuid(out, binder, given.literal, dtype);
    return eddy_fit_nested(out, binder, given.literal, dtype);
}
