// Functions of dates, times, timestamps and durations.
#include <float.h>
#include <math.h>

#include "model/calendar.h"
#include "model/graph.h"

static bool is_temporal(type dtype) {
    return eddy_dtype_temporal_kind(dtype) != EDDY_TEMPORAL_NONE;
}

static bool is_date(type dtype) {
    return eddy_dtype_temporal_kind(dtype) == EDDY_TEMPORAL_DATE;
}

static bool has_date(type dtype) {
    return is_date(dtype) || is_timestamp(dtype);
}

static const char *zone_of(type dtype) {
    eddy_bytes zone = eddy_dtype_time_zone(dtype);
    return zone.size > 0 ? (const char *)zone.data : "";
}

static nanos unit_of(type dtype) {
    return unit_nanoseconds(eddy_dtype_time_unit(dtype));
}

static nanos instant_of(cell row, type dtype) {
    return int_of(row) * unit_of(dtype);
}

static nanos reading_of(cell row, type dtype) {
    return instant_of(row, dtype) + offset_at(zone_of(dtype), instant_of(row, dtype));
}

static cell count_cell(nanos count, type dtype) {
    big number = big_load(&count, sizeof count, true);
    return fits(number, storage_of(dtype)) ? big_cell(number) : failed_cell(EDDY_EOVERFLOW);
}

static cell instant_cell(nanos instant, type dtype) {
    return count_cell(divide_down(instant, unit_of(dtype)), dtype);
}

// A row function of a clock's reading, which `compute_local` finds and passes on.
typedef cell local_function(nanos reading, const cell *arguments, const strict_call *call);

static cell compute_local(const cell *arguments, const strict_call *call) {
    type dtype = call->arguments[0]->rows.dtype;
    if (!is_offset_known(zone_of(dtype), instant_of(arguments[0], dtype)))
        return open_cell();
    return (*(local_function *const *)call->extra)(reading_of(arguments[0], dtype), arguments,
                                                   call);
}

static const node *add_local(strict_call call, local_function *function) {
    call.compute = compute_local;
    call.extra = (const void *)&function;
    return add_strict(call);
}

// A week belongs to the year of its Thursday.
static int64_t iso_year_of(int64_t day) {
    return date_of_day(day - weekday_of(day) + 3).year;
}

static int64_t iso_year_start(int64_t year) {
    int64_t fourth = day_of_date((date){year, 1, 4});
    return fourth - weekday_of(fourth);
}

static int64_t ordinal_of(int64_t year, int64_t years) {
    return year > 0 ? (year - 1) / years + 1 : year / years - 1;
}

static int64_t date_part(int64_t day, eddy_time_part part) {
    date when = date_of_day(day);
    int64_t iso_year = iso_year_of(day);
    int64_t week = (day - iso_year_start(iso_year)) / 7 + 1;
    int64_t parts[] = {
        [EDDY_TIME_DAY] = when.day,
        [EDDY_TIME_WEEK] = week,
        [EDDY_TIME_MONTH] = when.month,
        [EDDY_TIME_QUARTER] = (when.month + 2) / 3,
        [EDDY_TIME_YEAR] = when.year,
        [EDDY_TIME_DECADE] = when.year / 10,
        [EDDY_TIME_CENTURY] = ordinal_of(when.year, 100),
        [EDDY_TIME_MILLENNIUM] = ordinal_of(when.year, 1000),
        [EDDY_TIME_ISO_YEAR] = iso_year,
        [EDDY_TIME_DAY_OF_WEEK] = (weekday_of(day) + 1) % 7,
        [EDDY_TIME_ISO_DAY_OF_WEEK] = weekday_of(day) + 1,
        [EDDY_TIME_DAY_OF_YEAR] = day - day_of_date((date){when.year, 1, 1}) + 1,
        [EDDY_TIME_YEAR_WEEK] = 100 * iso_year + (iso_year > 0 ? week : -week),
        [EDDY_TIME_ERA] = when.year > 0,
    };
    return parts[part];
}

// The periods up to a day, by their eddy_time_part.
static const nanos PERIODS[] = {1, 1000, 1000000, SECOND, 60 * SECOND, 3600 * SECOND, DAY};

static cell extract(nanos reading, const cell *arguments, const strict_call *call) {
    type dtype = call->arguments[0]->rows.dtype;
    eddy_time_part part = call->options[0];
    nanos instant = instant_of(arguments[0], dtype);
    if (part == EDDY_TIME_UTC_OFFSET)
        return int_cell((int64_t)((reading - instant) / SECOND));
    if (part == EDDY_TIME_EPOCH) {
        cell seconds = float_cell((long double)instant / 1e9L, call->dtype);
        ((datum *)seconds.value)->tolerance = 2 * DBL_EPSILON * fabs(seconds.value->real);
        return seconds;
    }
    nanos day = has_date(dtype) ? divide_down(reading, DAY) : reading / DAY;
    if (part >= EDDY_TIME_DAY)
        return int_cell(has_date(dtype) ? date_part((int64_t)day, part) : (int64_t)day);
    nanos larger = PERIODS[part <= EDDY_TIME_SECOND ? EDDY_TIME_MINUTE : part + 1];
    return int_cell((int64_t)((reading - day * DAY) % larger / PERIODS[part]));
}

static const node *apply_extract(const node *first) {
    eddy_time_part part = (eddy_time_part)draw(EDDY_TIME_EPOCH + 1);
    if (!has_date(first->rows.dtype) && part != EDDY_TIME_EPOCH) {
        bool has_days = eddy_dtype_temporal_kind(first->rows.dtype) == EDDY_TEMPORAL_DURATION;
        part = (eddy_time_part)draw(EDDY_TIME_DAY + has_days);
    }
    bool is_epoch = part == EDDY_TIME_EPOCH;
    return add_local(
        (strict_call){.array = MAKE(eddy_array_date_part, first->array, part),
                      .dtype = eddy_dtype_primitive(is_epoch ? EDDY_F64 : EDDY_I64, false),
                      .arguments = {first},
                      .options = {part},
                      .is_final = is_epoch},
        extract);
}

static int64_t first_day_of(int64_t day, eddy_time_part period) {
    static const int64_t YEARS[] = {1, 10, 100, 1000};
    date when = date_of_day(day);
    if (period == EDDY_TIME_WEEK)
        return day - weekday_of(day);
    if (period == EDDY_TIME_ISO_YEAR)
        return iso_year_start(iso_year_of(day));
    if (period < EDDY_TIME_YEAR) {
        int month = period == EDDY_TIME_MONTH ? when.month : (when.month - 1) / 3 * 3 + 1;
        return day_of_date((date){when.year, month, 1});
    }
    int64_t years = YEARS[period - EDDY_TIME_YEAR];
    return day_of_date((date){(int64_t)divide_down(when.year, years) * years, 1, 1});
}

static cell truncate_reading(nanos reading, const cell *arguments, const strict_call *call) {
    eddy_time_part period = call->options[0];
    nanos start = period <= EDDY_TIME_DAY
                      ? divide_down(reading, PERIODS[period]) * PERIODS[period]
                      : first_day_of((int64_t)divide_down(reading, DAY), period) * DAY;
    instants found = instants_of(zone_of(call->dtype), start);
    bool is_past = found.latest <= instant_of(arguments[0], call->dtype);
    return instant_cell(is_past || found.is_skipped ? found.latest : found.earliest, call->dtype);
}

static const node *apply_date_trunc(const node *first) {
    eddy_time_part period = (eddy_time_part)draw(EDDY_TIME_ISO_YEAR + 1);
    return add_local((strict_call){.array = MAKE(eddy_array_date_trunc, first->array, period),
                                   .dtype = first->rows.dtype,
                                   .arguments = {first},
                                   .options = {period}},
                     truncate_reading);
}

static cell move_reading(nanos reading, const cell *arguments, const strict_call *call) {
    if (big_width(arguments[1].value->integer) > 50)
        return failed_cell(EDDY_EOVERFLOW);
    int64_t day = (int64_t)divide_down(reading, DAY);
    int64_t moved = day + int_of(arguments[1]);
    if (call->options[0]) {
        date when = date_of_day(day);
        int64_t months = 12 * when.year + when.month - 1 + int_of(arguments[1]);
        when.year = (int64_t)divide_down(months, 12);
        when.month = (int)(months - 12 * when.year) + 1;
        when.day = (int)smaller(when.day, month_length(when.year, when.month));
        moved = day_of_date(when);
    }
    reading += (moved - day) * DAY;
    nanos at_old_offset = instant_of(arguments[0], call->dtype) + (moved - day) * DAY;
    if (!is_offset_known(zone_of(call->dtype), reading))
        return open_cell();
    instants found = instants_of(zone_of(call->dtype), reading);
    bool keeps_offset = !found.is_skipped && found.earliest == at_old_offset;
    return instant_cell(keeps_offset ? found.earliest : found.latest, call->dtype);
}

static const node *add_move(const node *first, bool by_months) {
    const node *steps = draw_integers(-30, 30, first->rows.length);
    return add_local(
        (strict_call){.array = by_months ? MAKE(eddy_array_add_months, first->array, steps->array)
                                         : MAKE(eddy_array_add_days, first->array, steps->array),
                      .dtype = first->rows.dtype,
                      .arguments = {first, steps},
                      .options = {by_months}},
        move_reading);
}

static const node *apply_add_months(const node *first) {
    return add_move(first, true);
}

static const node *apply_add_days(const node *first) {
    return add_move(first, false);
}

static cell elapse(const cell *arguments, const strict_call *call) {
    type dtype = call->arguments[0]->rows.dtype;
    nanos right = int_of(arguments[1]);
    nanos count = int_of(arguments[0]) + (call->options[0] == EDDY_ADD ? right : -right);
    nanos per_day = DAY / unit_of(dtype);
    if (is_date(dtype))
        count /= per_day;
    if (eddy_dtype_temporal_kind(call->dtype) == EDDY_TEMPORAL_TIME)
        count -= divide_down(count, per_day) * per_day;
    return count_cell(count, call->dtype);
}

static const node *apply_time_arithmetic(const node *first) {
    type dtype = first->rows.dtype;
    bool is_difference = is_date(dtype) || one_in(3);
    type duration = is_date(dtype) ? integer_type(true, 8, false)
                                   : temporal_type(EDDY_TEMPORAL_DURATION,
                                                   eddy_dtype_time_unit(dtype), NULL, false);
    const node *other =
        operand_near(is_difference ? first->rows : draw_column(duration, first->rows.length));
    eddy_arithmetic sign = is_difference || one_in(2) ? EDDY_SUBTRACT : EDDY_ADD;
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_time_arithmetic, first->array, sign, other->array),
                      .dtype = is_difference ? duration : dtype,
                      .arguments = {first, other},
                      .compute = elapse,
                      .options = {sign}});
}

static cell change_unit(const cell *arguments, const strict_call *call) {
    nanos instant = instant_of(arguments[0], call->arguments[0]->rows.dtype);
    nanos unit = unit_of(call->dtype);
    if (call->options[0] == EDDY_TIME_EXACT && instant % unit != 0)
        return failed_cell(EDDY_EOVERFLOW);
    if (call->options[0] == EDDY_TIME_NEAREST)
        instant += (instant < 0 ? -unit : unit) / 2;
    nanos count = call->options[0] == EDDY_TIME_FLOOR ? divide_down(instant, unit) : instant / unit;
    // No rule says what becomes of a time that rounds up to midnight.
    if (eddy_dtype_temporal_kind(call->dtype) == EDDY_TEMPORAL_TIME && count * unit == DAY)
        return open_cell();
    return count_cell(count, call->dtype);
}

static const node *apply_change_time_unit(const node *first) {
    type dtype = first->rows.dtype;
    eddy_time_unit unit = (eddy_time_unit)draw(4);
    if (is_date(dtype))
        unit = one_in(2) ? EDDY_DAYS : EDDY_MILLISECONDS;
    eddy_time_rounding rounding = (eddy_time_rounding)draw(4);
    return add_strict((strict_call){
        .array = MAKE(eddy_array_change_time_unit, first->array, unit, rounding),
        .dtype = temporal_type(eddy_dtype_temporal_kind(dtype), unit, zone_of(dtype), false),
        .arguments = {first},
        .compute = change_unit,
        .options = {rounding}});
}

static cell date_or_time(nanos reading, const cell *arguments, const strict_call *call) {
    (void)arguments;
    if (!is_date(call->dtype))
        reading -= divide_down(reading, DAY) * DAY;
    return instant_cell(reading, call->dtype);
}

static const node *apply_timestamp_to_date(const node *first) {
    return add_local(
        (strict_call){.array = MAKE(eddy_array_timestamp_to_date, first->array),
                      .dtype = temporal_type(EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, false),
                      .arguments = {first}},
        date_or_time);
}

static const node *apply_timestamp_to_time(const node *first) {
    eddy_time_unit unit = eddy_dtype_time_unit(first->rows.dtype);
    return add_local((strict_call){.array = MAKE(eddy_array_timestamp_to_time, first->array),
                                   .dtype = temporal_type(EDDY_TEMPORAL_TIME, unit, NULL, false),
                                   .arguments = {first}},
                     date_or_time);
}

static type in_zone(type dtype, const char *zone, bool nullable) {
    return temporal_type(EDDY_TEMPORAL_TIMESTAMP, eddy_dtype_time_unit(dtype), zone, nullable);
}

static const node *apply_convert_time_zone(const node *first) {
    const char *zone = draw_zone();
    zone = zone != NULL ? zone : "UTC";
    return add_strict((strict_call){.array = MAKE(eddy_array_convert_time_zone, first->array, zone),
                                    .dtype = in_zone(first->rows.dtype, zone, false),
                                    .arguments = {first},
                                    .compute = change_unit});
}

static cell place_reading(nanos reading, const cell *arguments, const strict_call *call) {
    (void)arguments;
    if (!is_offset_known(zone_of(call->dtype), reading))
        return open_cell();
    instants found = instants_of(zone_of(call->dtype), reading);
    eddy_clock_policy policy =
        found.earliest == found.latest ? EDDY_CLOCK_LATEST : call->options[found.is_skipped];
    if (policy == EDDY_CLOCK_RAISE || policy == EDDY_CLOCK_NULL)
        return policy == EDDY_CLOCK_NULL ? NULL_CELL : failed_cell(EDDY_EINVAL);
    return instant_cell(policy == EDDY_CLOCK_LATEST ? found.latest : found.earliest, call->dtype);
}

static const node *apply_replace_time_zone(const node *first) {
    const char *zone = draw_zone();
    eddy_clock_policy repeated = (eddy_clock_policy)draw(4);
    eddy_clock_policy skipped = (eddy_clock_policy)draw(4);
    bool allows_nulls = repeated == EDDY_CLOCK_NULL || skipped == EDDY_CLOCK_NULL;
    return add_local((strict_call){.array = MAKE(eddy_array_replace_time_zone, first->array, zone,
                                                 repeated, skipped),
                                   .dtype = in_zone(first->rows.dtype, zone, allows_nulls),
                                   .arguments = {first},
                                   .options = {repeated, skipped},
                                   .adds_nulls = allows_nulls && zone != NULL && has_rules(zone),
                                   .may_run = allows_nulls},
                     place_reading);
}

const operation TIME_OPERATIONS[] = {
    {"extract", is_temporal, apply_extract, 6},
    {"date_trunc", has_date, apply_date_trunc, 4},
    {"add_months", has_date, apply_add_months, 2},
    {"add_days", has_date, apply_add_days, 2},
    {"time_arithmetic", is_temporal, apply_time_arithmetic, 3},
    {"change_time_unit", is_temporal, apply_change_time_unit, 3},
    {"timestamp_to_date", is_timestamp, apply_timestamp_to_date, 1},
    {"timestamp_to_time", is_timestamp, apply_timestamp_to_time, 1},
    {"convert_time_zone", is_timestamp, apply_convert_time_zone, 1},
    {"replace_time_zone", is_timestamp, apply_replace_time_zone, 3},
    {0},
};
