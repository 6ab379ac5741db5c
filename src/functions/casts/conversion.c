// Which casts exist, and what they do to one number.
#include "functions/casts/conversion.h"

#include <math.h>

#include "functions/exact.h"
#include "functions/rows.h"
#include "types/calendar.h"
#include "types/clock.h"
#include "types/interval.h"
#include "types/number_text.h"

static eddy_value_class class_of(const eddy_dtype *dtype) {
    if (eddy_dtype_is_string(dtype))
        return EDDY_VALUE_TEXT;
    return eddy_dtype_is_float(dtype) ? EDDY_VALUE_FLOAT : EDDY_VALUE_EXACT;
}

static eddy_integer_range range_of(const eddy_dtype *dtype) {
    if (dtype->kind == EDDY_KIND_BOOL)
        return (eddy_integer_range){eddy_i256_of(0), eddy_i256_of(1)};
    return eddy_stored_range(dtype);
}

// Whether the stored time is the one that a clock in its zone shows.
static bool is_wall_time(const eddy_dtype *dtype) {
    return eddy_zone_is_utc(dtype->zone);
}

static bool plan_numbers(eddy_conversion *plan, bool is_sql) {
    const eddy_dtype *from = plan->from, *to = plan->to;
    bool to_decimal = to->kind == EDDY_KIND_DECIMAL;
    int shift = to->scale - from->scale;
    unsigned digits = (unsigned)(shift < 0 ? -shift : shift);
    plan->factor = digits > EDDY_MAX_PRECISION ? EDDY_I256_MAX : eddy_i256_power_of_ten(digits);
    plan->divides = shift < 0;
    if (is_sql)
        return true;
    plan->rounding = to_decimal ? EDDY_ROUND_NEVER : EDDY_ROUND_TOWARD_ZERO;
    if (to_decimal)
        return from->kind == EDDY_KIND_DECIMAL || eddy_dtype_is_integer(from);
    if (from->kind == EDDY_KIND_DECIMAL && plan->to_class == EDDY_VALUE_FLOAT)
        return to->lane == EDDY_LANE_F64;
    return to->kind != EDDY_KIND_BOOL;
}

static bool plan_times(eddy_conversion *plan, bool is_sql) {
    const eddy_dtype *from = plan->from, *to = plan->to;
    int64_t from_ticks = eddy_ticks_per_day(from->unit), to_ticks = eddy_ticks_per_day(to->unit);
    plan->divides = from_ticks > to_ticks;
    plan->factor = eddy_i256_of(plan->divides ? from_ticks / to_ticks : to_ticks / from_ticks);
    if (from->temporal != EDDY_TEMPORAL_TIMESTAMP || to->temporal == EDDY_TEMPORAL_TIMESTAMP) {
        if (from->temporal == EDDY_TEMPORAL_DATE)
            plan->rounding = EDDY_ROUND_DOWN;
        if (from->temporal == EDDY_TEMPORAL_DATE && to->temporal == EDDY_TEMPORAL_TIMESTAMP)
            return to->zone.size == 0 || is_sql;
        // To SQL a timestamp without a zone is in UTC, and a zone only labels an instant.
        bool is_same_clock = eddy_bytes_equal(from->zone, to->zone) ||
                             (is_sql && (is_wall_time(from) || to->zone.size > 0));
        return from->temporal == to->temporal && is_same_clock && (is_sql || !plan->divides);
    }
    bool to_time = to->temporal == EDDY_TEMPORAL_TIME;
    bool to_days = to->temporal == EDDY_TEMPORAL_DATE && to->unit == EDDY_DAYS;
    plan->rounding = to_time ? EDDY_ROUND_TIME_OF_DAY : EDDY_ROUND_DOWN;
    return is_sql && is_wall_time(from) && (to_time || to_days);
}

static bool has_text_form(const eddy_dtype *dtype, bool is_read) {
    if (dtype->temporal == EDDY_TEMPORAL_DURATION || eddy_dtype_is_interval(dtype))
        return !is_read;
    if (dtype->temporal != EDDY_TEMPORAL_NONE)
        return true;
    return eddy_dtype_is_number(dtype) || dtype->kind == EDDY_KIND_BOOL;
}

bool eddy_conversion_plan(eddy_conversion *out, const eddy_dtype *from, const eddy_dtype *to,
                          bool is_sql) {
    *out = (eddy_conversion){.from = from,
                             .to = to,
                             .from_class = class_of(from),
                             .to_class = class_of(to),
                             .rounding = EDDY_ROUND_NEAREST,
                             .factor = eddy_i256_of(1)};
    bool exists = false;
    if (from->kind == EDDY_KIND_UTF8 || to->kind == EDDY_KIND_UTF8)
        exists = is_sql && (from->kind == EDDY_KIND_UTF8 ? has_text_form(to, true)
                                                         : has_text_form(from, false));
    else if (from->temporal != EDDY_TEMPORAL_NONE && to->temporal != EDDY_TEMPORAL_NONE)
        exists = plan_times(out, is_sql);
    else if ((eddy_dtype_is_number(from) || from->kind == EDDY_KIND_BOOL) &&
             (eddy_dtype_is_number(to) || to->kind == EDDY_KIND_BOOL))
        exists = plan_numbers(out, is_sql);
    if (exists && out->to_class == EDDY_VALUE_EXACT)
        out->range = range_of(to);
    return exists;
}

bool eddy_conversion_keeps_integers(const eddy_conversion *conversion) {
    return conversion->from_class == EDDY_VALUE_EXACT && conversion->to_class == EDDY_VALUE_EXACT &&
           conversion->from->lane != EDDY_LANE_BIT && conversion->to->lane != EDDY_LANE_BIT &&
           conversion->rounding != EDDY_ROUND_TIME_OF_DAY &&
           eddy_i256_compare(conversion->factor, eddy_i256_of(1)) == 0;
}

bool eddy_conversion_can_fail(const eddy_conversion *conversion) {
    if (conversion->from_class == EDDY_VALUE_TEXT)
        return true;
    if (conversion->to_class == EDDY_VALUE_TEXT || conversion->to->lane == EDDY_LANE_BIT ||
        conversion->rounding == EDDY_ROUND_TIME_OF_DAY)
        return false;
    if (conversion->from_class == EDDY_VALUE_FLOAT) {
        return conversion->to_class == EDDY_VALUE_EXACT ||
               (conversion->rounding == EDDY_ROUND_NEAREST &&
                conversion->to->lane < conversion->from->lane);
    }
    if (conversion->divides && conversion->rounding == EDDY_ROUND_NEVER)
        return true;
    // The rest keep order, so the two ends speak for all values.
    eddy_integer_range ends = range_of(conversion->from);
    eddy_number low = {.integer = ends.low}, high = {.integer = ends.high};
    return eddy_convert_number(&low, conversion, low).status != EDDY_OK ||
           eddy_convert_number(&high, conversion, high).status != EDDY_OK;
}

static eddy_i256 absolute(eddy_i256 value) {
    return eddy_i256_is_negative(value) ? eddy_i256_negate(value) : value;
}

// Returns false if the rounding forbids the division.
static bool divide(eddy_i256 *value, eddy_i256 divisor, eddy_rounding rounding) {
    bool is_negative = eddy_i256_is_negative(*value);
    eddy_i256 remainder, to_next;
    *value = eddy_i256_divide(*value, divisor, &remainder);
    if (eddy_i256_compare(remainder, eddy_i256_of(0)) == 0)
        return true;
    eddy_i256_subtract(&to_next, divisor, absolute(remainder));
    bool goes_outward = rounding == EDDY_ROUND_NEAREST
                            ? eddy_i256_compare(absolute(remainder), to_next) >= 0
                            : rounding == (is_negative ? EDDY_ROUND_DOWN : EDDY_ROUND_UP);
    if (goes_outward)
        eddy_i256_add(value, *value, eddy_i256_of(is_negative ? -1 : 1));
    return rounding != EDDY_ROUND_NEVER;
}

static eddy_refusal exact_to_exact(eddy_i256 *out, const eddy_conversion *conversion,
                                   eddy_i256 value) {
    if (conversion->rounding == EDDY_ROUND_TIME_OF_DAY) {
        int64_t ticks;
        eddy_divide_down((int64_t)value.limbs[0], eddy_ticks_per_day(conversion->from->unit),
                         &ticks);
        value = eddy_i256_of(ticks);
    }
    if (conversion->divides) {
        if (!divide(&value, conversion->factor, conversion->rounding))
            return EDDY_INEXACT;
    } else if (eddy_i256_multiply(&value, value, conversion->factor)) {
        return EDDY_OUT_OF_RANGE;
    }
    *out = value;
    return eddy_range_holds(&conversion->range, value) ? EDDY_CONVERTED : EDDY_OUT_OF_RANGE;
}

static bool fits_64_bits(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_DECIMAL ? dtype->precision <= 18 : dtype->lane <= EDDY_LANE_I64;
}

bool eddy_convert_in_order(eddy_i128 *out, const eddy_conversion *conversion, eddy_i128 value) {
    eddy_rounding rounding = conversion->rounding;
    if (conversion->from_class != EDDY_VALUE_EXACT || conversion->to_class != EDDY_VALUE_EXACT ||
        !fits_64_bits(conversion->from) || conversion->to->lane == EDDY_LANE_BIT ||
        !eddy_i256_fits_lane(conversion->factor, EDDY_LANE_I64) ||
        rounding == EDDY_ROUND_TIME_OF_DAY || (conversion->divides && rounding == EDDY_ROUND_NEVER))
        return false;
    eddy_i256 result = eddy_i256_of(value);
    if (conversion->divides)
        divide(&result, conversion->factor, rounding);
    *out = conversion->divides ? eddy_i256_low(result) : value * eddy_i256_low(conversion->factor);
    return true;
}

// For a whole number below 2^255.
static eddy_i256 whole_to_exact(double value) {
    eddy_i256 result = {{0}};
    double rest = fabs(value);
    if (rest < 0x1p63)
        return eddy_i256_of((int64_t)value);
    for (int limb = 3; limb >= 0; limb--) {
        result.limbs[limb] = (uint64_t)ldexp(rest, -64 * limb);
        rest -= ldexp((double)result.limbs[limb], 64 * limb);
    }
    return value < 0 ? eddy_i256_negate(result) : result;
}

static eddy_refusal float_to_exact(eddy_i256 *out, const eddy_conversion *conversion,
                                   double value) {
    if (conversion->to->kind == EDDY_KIND_DECIMAL) {
        int scale = conversion->to->scale;
        value = round(scale < 0 ? value / pow(10, -scale) : value * pow(10, scale));
    } else {
        value = conversion->rounding == EDDY_ROUND_NEAREST ? nearbyint(value) : trunc(value);
    }
    if (isnan(value) || fabs(value) >= 0x1p255)
        return EDDY_OUT_OF_RANGE;
    *out = whole_to_exact(value);
    return eddy_range_holds(&conversion->range, *out) ? EDDY_CONVERTED : EDDY_OUT_OF_RANGE;
}

// One division rounds correctly while both of its operands are exact. Beyond that, text does.
static double exact_to_double(eddy_i256 value, int scale) {
    double whole = eddy_i256_to_double(value);
    if (scale == 0)
        return whole;
    if (scale > 0 && scale <= 22 && fabs(whole) < 0x1p53)
        return whole / pow(10, scale);
    char text[EDDY_DECIMAL_TEXT_SIZE];
    size_t size = eddy_format_decimal(text, value, scale);
    eddy_parse_f64(&whole, (eddy_bytes){(const uint8_t *)text, size});
    return whole;
}

static eddy_refusal store_float(eddy_number *out, const eddy_conversion *conversion, double value) {
    eddy_lane lane = conversion->to->lane;
    if (lane == EDDY_LANE_F64)
        out->f64 = value;
    else if (lane == EDDY_LANE_F32)
        out->f32 = (float)value;
    else
        out->f16 = eddy_half_from_double(value);
    // SQL refuses to turn a finite number into an infinity.
    bool has_overflowed = isinf(eddy_float_at(out, lane, 0)) && !isinf(value);
    return has_overflowed && conversion->rounding == EDDY_ROUND_NEAREST ? EDDY_OUT_OF_RANGE
                                                                        : EDDY_CONVERTED;
}

eddy_refusal eddy_convert_number(eddy_number *out, const eddy_conversion *conversion,
                                 eddy_number value) {
    const eddy_dtype *from = conversion->from, *to = conversion->to;
    *out = (eddy_number){.integer = {{0}}};
    if (conversion->from_class == EDDY_VALUE_FLOAT) {
        double number = eddy_float_at(&value, from->lane, 0);
        if (conversion->to_class == EDDY_VALUE_FLOAT)
            return store_float(out, conversion, number);
        if (to->lane != EDDY_LANE_BIT)
            return float_to_exact(&out->integer, conversion, number);
        out->integer.limbs[0] = number != 0;
    } else if (to->lane == EDDY_LANE_BIT) {
        out->integer.limbs[0] = eddy_i256_compare(value.integer, eddy_i256_of(0)) != 0;
    } else if (conversion->to_class == EDDY_VALUE_EXACT) {
        return exact_to_exact(&out->integer, conversion, value.integer);
    } else if (to->lane == EDDY_LANE_F32 && eddy_dtype_is_integer(from)) {
        out->f32 = (float)eddy_i256_low(value.integer); // By way of a double it would round twice.
    } else {
        return store_float(out, conversion, exact_to_double(value.integer, from->scale));
    }
    return EDDY_CONVERTED;
}
