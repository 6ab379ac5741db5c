#include "types/interval.h"

#include "base/status.h"
#include "types/calendar.h"
#include "types/number_text.h"

eddy_status eddy_interval_dtype(const eddy_dtype **out, eddy_context *context, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *storage = NULL;
    EDDY_TRY(eddy_dtype_decimal(&storage, context, 38, 0, false, err));
    eddy_status status = eddy_dtype_extension(out, context, eddy_bytes_of(EDDY_INTERVAL_ID),
                                              storage, (eddy_bytes){0}, err);
    eddy_dtype_release(storage);
    return status;
}

// Writes nothing for a count of zero, and otherwise ends with a space.
static char *put_count(char *at, int64_t count, const char *noun) {
    if (count == 0)
        return at;
    char digits[EDDY_NUMBER_TEXT_SIZE];
    size_t size = eddy_format_i64(digits, count);
    memcpy(at, digits, size);
    at[size] = ' ';
    at = stpcpy(at + size + 1, noun);
    if (count != 1 && count != -1)
        *at++ = 's';
    *at++ = ' ';
    return at;
}

static size_t format_parts(char *out, int32_t months, int64_t days, int64_t ticks,
                           eddy_time_unit unit) {
    char *at = put_count(out, months / 12, "year");
    at = put_count(at, months % 12, "month");
    at = put_count(at, days, "day");
    if (ticks == 0 && at > out)
        return (size_t)(at - 1 - out);
    at += eddy_format_time(at, ticks, unit);
    while (ticks % eddy_ticks_per_second(unit) != 0 && at[-1] == '0')
        at--;
    return (size_t)(at - out);
}

size_t eddy_format_interval(char *out, eddy_interval interval) {
    return format_parts(out, interval.months, interval.days, interval.nanoseconds,
                        EDDY_NANOSECONDS);
}

size_t eddy_format_duration_as_interval(char *out, int64_t ticks, eddy_time_unit unit) {
    int64_t day = eddy_ticks_per_day(unit);
    return format_parts(out, 0, ticks / day, ticks % day, unit);
}
