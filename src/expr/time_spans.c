// to_days(), to_hours() and the like, which INTERVAL literals become.
#include "expr/arithmetic.h"
#include "expr/coerce.h"
#include "expr/time_arithmetic.h"
#include "functions/time/intervals.h"
#include "functions/time/parts.h"

// The call's argument times `factor`, as i64. A fraction is dropped first unless `keeps_fraction`.
static eddy_status scaled_count(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call,
                                int64_t factor, bool keeps_fraction) {
    const eddy_dtype *i64 = eddy_dtype_primitive(EDDY_I64, false);
    *out = call->arguments[0];
    if (eddy_operand_is_bare_text(out))
        EDDY_TRY(eddy_coerce(out, binder, out, eddy_dtype_primitive(EDDY_F64, false)));
    EDDY_TRY(eddy_expect_number(binder, call, out));
    if (out->dtype->kind == EDDY_KIND_NULL || eddy_dtype_is_integer(out->dtype)) {
        EDDY_TRY(eddy_coerce(out, binder, out, i64));
    } else if (!keeps_fraction) {
        const eddy_array *array = NULL;
        eddy_array *made = NULL;
        EDDY_TRY(eddy_operand_array(&array, binder, out));
        EDDY_TRY(eddy_array_cast(
            &made, array, eddy_dtype_with_nullable(i64, array->dtype->is_nullable), binder->err));
        EDDY_TRY(eddy_binder_keep_array(out, binder, made));
    }
    if (factor != 1) {
        eddy_operand times;
        EDDY_TRY(eddy_binder_number(&times, binder, i64, (eddy_number){eddy_i256_of(factor)}));
        EDDY_TRY(eddy_combine_numbers(out, binder, out, EDDY_MULTIPLY, &times));
    }
    return eddy_coerce(out, binder, out, i64);
}

static eddy_status count_of_part(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call, eddy_interval_part part) {
    eddy_operand parts[EDDY_INTERVAL_PART_COUNT];
    const eddy_dtype *i64 = eddy_dtype_primitive(EDDY_I64, false);
    EDDY_TRY(eddy_binder_number(&parts[0], binder, i64, (eddy_number){0}));
    parts[1] = parts[2] = parts[0];
    EDDY_TRY(scaled_count(&parts[part], binder, call, call->option, false));
    return eddy_operand_interval(out, binder, parts);
}

eddy_status eddy_bind_months(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return count_of_part(out, binder, call, EDDY_INTERVAL_MONTHS);
}

eddy_status eddy_bind_days(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return count_of_part(out, binder, call, EDDY_INTERVAL_DAYS);
}

eddy_status eddy_bind_elapsed(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    eddy_time_part unit = (eddy_time_part)call->option;
    const eddy_dtype *duration = NULL;
    EDDY_TRY(eddy_binder_temporal(&duration, binder, EDDY_TEMPORAL_DURATION, EDDY_MICROSECONDS,
                                  (eddy_bytes){0}));
    EDDY_TRY(scaled_count(out, binder, call, eddy_nanoseconds_in(unit) / 1000,
                          unit == EDDY_TIME_SECOND || unit == EDDY_TIME_MILLISECOND));
    return eddy_operand_relabel(out, binder, out, duration);
}
