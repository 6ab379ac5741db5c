// Functions of dates and times, as SQL spells them.
#include "base/ascii.h"
#include "expr/coerce.h"
#include "expr/message.h"
#include "expr/time_arithmetic.h"
#include "functions/time/parts.h"

// A word that an argument may be. Each table ends with a row that has no name.
typedef struct word {
    const char *name;
    int value;
} word;

// Besides each part's own name, and the plurals of all.
static const word OTHER_PART_NAMES[] = {
    {"ns", EDDY_TIME_NANOSECOND},
    {"us", EDDY_TIME_MICROSECOND},
    {"usec", EDDY_TIME_MICROSECOND},
    {"ms", EDDY_TIME_MILLISECOND},
    {"msec", EDDY_TIME_MILLISECOND},
    {"s", EDDY_TIME_SECOND},
    {"sec", EDDY_TIME_SECOND},
    {"m", EDDY_TIME_MINUTE},
    {"min", EDDY_TIME_MINUTE},
    {"h", EDDY_TIME_HOUR},
    {"hr", EDDY_TIME_HOUR},
    {"d", EDDY_TIME_DAY},
    {"dayofmonth", EDDY_TIME_DAY},
    {"w", EDDY_TIME_WEEK},
    {"weekofyear", EDDY_TIME_WEEK},
    {"mon", EDDY_TIME_MONTH},
    {"y", EDDY_TIME_YEAR},
    {"yr", EDDY_TIME_YEAR},
    {"centuries", EDDY_TIME_CENTURY},
    {"millennia", EDDY_TIME_MILLENNIUM},
    {"dow", EDDY_TIME_DAY_OF_WEEK},
    {"weekday", EDDY_TIME_DAY_OF_WEEK},
    {"doy", EDDY_TIME_DAY_OF_YEAR},
    {0},
};

static const word UNITS[] = {{"ns", EDDY_NANOSECONDS},  {"us", EDDY_MICROSECONDS},
                             {"ms", EDDY_MILLISECONDS}, {"s", EDDY_SECONDS},
                             {"days", EDDY_DAYS},       {0}};

static const word ROUNDINGS[] = {{"exact", EDDY_TIME_EXACT},
                                 {"truncate", EDDY_TIME_TOWARD_ZERO},
                                 {"floor", EDDY_TIME_FLOOR},
                                 {"nearest", EDDY_TIME_NEAREST},
                                 {0}};

static const word POLICIES[] = {{"raise", EDDY_CLOCK_RAISE},
                                {"earliest", EDDY_CLOCK_EARLIEST},
                                {"latest", EDDY_CLOCK_LATEST},
                                {"null", EDDY_CLOCK_NULL},
                                {0}};

static eddy_status text_at(eddy_bytes *out, eddy_binder *binder, const eddy_bound_call *call,
                           size_t index, const char *role) {
    const eddy_operand *argument = &call->arguments[index];
    if (argument->literal != NULL && !argument->literal->is_null &&
        argument->dtype->kind == EDDY_KIND_UTF8) {
        *out = argument->literal->bytes;
        return EDDY_OK;
    }
    binder->blamed = argument->expr;
    return eddy_fail(binder->err, EDDY_ETYPE, "\"%s\" needs its %s as a text literal",
                     call->expr->parts.callee->name, role);
}

// Leaves `*out` alone if the call has no such argument.
static eddy_status word_at(int *out, eddy_binder *binder, const eddy_bound_call *call, size_t index,
                           const word *words, const char *role) {
    if (index >= call->count)
        return EDDY_OK;
    eddy_bytes text;
    EDDY_TRY(text_at(&text, binder, call, index, role));
    for (const word *row = words; row->name != NULL; row++) {
        *out = row->value;
        if (eddy_spells(text, row->name))
            return EDDY_OK;
    }
    binder->blamed = call->arguments[index].expr;
    eddy_error_set(binder->err, EDDY_EINVAL, "the %s '%.*s' is not one of", role,
                   EDDY_BYTES_ARGS(text));
    for (const word *row = words; row->name != NULL; row++)
        eddy_error_append(binder->err, "%s '%s'", row > words ? "," : "", row->name);
    return EDDY_EINVAL;
}

static bool find_part(eddy_time_part *out, eddy_bytes name) {
    for (*out = 0; *out <= EDDY_TIME_EPOCH; ++*out) {
        if (eddy_spells(name, eddy_time_part_name(*out)))
            return true;
    }
    for (const word *row = OTHER_PART_NAMES; row->name != NULL; row++) {
        *out = (eddy_time_part)row->value;
        if (eddy_spells(name, row->name))
            return true;
    }
    return false;
}

// The first argument.
static eddy_status named_part(eddy_time_part *out, eddy_binder *binder,
                              const eddy_bound_call *call) {
    eddy_bytes name;
    EDDY_TRY(text_at(&name, binder, call, 0, "part"));
    bool is_plural = name.size > 2 && eddy_lower_case(name.data[name.size - 1]) == 's';
    if (find_part(out, name) ||
        (is_plural && find_part(out, (eddy_bytes){name.data, name.size - 1})))
        return EDDY_OK;
    eddy_nearest nearest = {.misspelt = name};
    for (eddy_time_part part = 0; part <= EDDY_TIME_EPOCH; part++)
        eddy_nearest_consider(&nearest, eddy_bytes_of(eddy_time_part_name(part)));
    binder->blamed = call->arguments[0].expr;
    eddy_error_set(binder->err, EDDY_EINVAL, "'%.*s' is not a part of a date or time",
                   EDDY_BYTES_ARGS(name));
    eddy_error_suggest(binder->err, &nearest);
    return EDDY_EINVAL;
}

// A name that ends in a NUL.
static eddy_status zone_at(const char **out, eddy_binder *binder, const eddy_bound_call *call,
                           size_t index) {
    eddy_bytes name;
    EDDY_TRY(text_at(&name, binder, call, index, "zone"));
    char *copy = eddy_arena_zeroed(binder->arena, name.size + 1, 1);
    if (copy == NULL)
        return eddy_fail_memory(binder->err);
    eddy_copy(copy, name.data, name.size);
    *out = copy;
    if (strlen(copy) != name.size)
        return eddy_fail(binder->err, EDDY_EINVAL, "the name of a zone cannot hold a NUL");
    return EDDY_OK;
}

static eddy_status as_timestamp(eddy_operand *out, eddy_binder *binder,
                                const eddy_operand *operand) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_binder_temporal(&dtype, binder, EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS,
                                  (eddy_bytes){0}));
    return eddy_coerce(out, binder, operand, dtype);
}

// Lends an argument as an array. An untyped null and a text literal are taken as timestamps.
static eddy_status moment_at(const eddy_array **out, eddy_binder *binder,
                             const eddy_bound_call *call, size_t index) {
    eddy_operand moment = call->arguments[index];
    if (moment.dtype->kind == EDDY_KIND_NULL || eddy_operand_is_bare_text(&moment))
        EDDY_TRY(as_timestamp(&moment, binder, &moment));
    return eddy_operand_array(out, binder, &moment);
}

// The same, with a date taken as its midnight.
static eddy_status timestamp_at(const eddy_array **out, eddy_binder *binder,
                                const eddy_bound_call *call, size_t index) {
    if (call->arguments[index].dtype->temporal != EDDY_TEMPORAL_DATE)
        return moment_at(out, binder, call, index);
    eddy_operand moment;
    EDDY_TRY(as_timestamp(&moment, binder, &call->arguments[index]));
    return eddy_operand_array(out, binder, &moment);
}

static eddy_status extract(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call,
                           eddy_time_part part) {
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(moment_at(&array, binder, call, call->count - 1));
    EDDY_TRY(eddy_array_date_part(&made, array, part, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_part(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return extract(out, binder, call, (eddy_time_part)call->option);
}

static eddy_status bind_date_part(eddy_operand *out, eddy_binder *binder,
                                  const eddy_bound_call *call) {
    eddy_time_part part;
    EDDY_TRY(named_part(&part, binder, call));
    return extract(out, binder, call, part);
}

// As in DuckDB, a date gives a timestamp.
static eddy_status bind_date_trunc(eddy_operand *out, eddy_binder *binder,
                                   const eddy_bound_call *call) {
    eddy_time_part period;
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(named_part(&period, binder, call));
    EDDY_TRY(moment_at(&array, binder, call, 1));
    EDDY_TRY(eddy_array_date_trunc(&made, array, period, binder->err));
    EDDY_TRY(eddy_binder_keep_array(out, binder, made));
    return out->dtype->temporal == EDDY_TEMPORAL_DATE ? as_timestamp(out, binder, out) : EDDY_OK;
}

// An instant becomes what the zone's clocks show, and what they show becomes an instant in UTC.
static eddy_status bind_at_time_zone(eddy_operand *out, eddy_binder *binder,
                                     const eddy_bound_call *call) {
    if (call->count == 1)
        return extract(out, binder, call, EDDY_TIME_UTC_OFFSET);
    const char *zone = NULL;
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(zone_at(&zone, binder, call, 0));
    EDDY_TRY(timestamp_at(&array, binder, call, 1));
    if (array->dtype->temporal != EDDY_TEMPORAL_TIMESTAMP)
        return eddy_fail(binder->err, EDDY_ETYPE, "AT TIME ZONE needs a timestamp, not %s",
                         eddy_type_text(array->dtype).text);
    if (zone[0] == '\0')
        return eddy_fail(binder->err, EDDY_EINVAL, "AT TIME ZONE needs the name of a zone");
    if (array->dtype->zone.size > 0) {
        EDDY_TRY(eddy_array_convert_time_zone(&made, array, zone, binder->err));
        EDDY_TRY(eddy_binder_keep_array(out, binder, made));
        array = made;
        zone = NULL;
    }
    EDDY_TRY(eddy_array_replace_time_zone(&made, array, zone, EDDY_CLOCK_LATEST, EDDY_CLOCK_LATEST,
                                          binder->err));
    EDDY_TRY(eddy_binder_keep_array(out, binder, made));
    if (zone == NULL)
        return EDDY_OK;
    EDDY_TRY(eddy_array_convert_time_zone(&made, out->array, "UTC", binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_replace_zone(eddy_operand *out, eddy_binder *binder,
                                     const eddy_bound_call *call) {
    const char *zone = NULL;
    int repeated = EDDY_CLOCK_RAISE, skipped = EDDY_CLOCK_RAISE;
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(timestamp_at(&array, binder, call, 0));
    if (!eddy_operand_is_null(&call->arguments[1]))
        EDDY_TRY(zone_at(&zone, binder, call, 1));
    EDDY_TRY(word_at(&repeated, binder, call, 2, POLICIES, "policy"));
    EDDY_TRY(word_at(&skipped, binder, call, 3, POLICIES, "policy"));
    EDDY_TRY(eddy_array_replace_time_zone(&made, array, zone, (eddy_clock_policy)repeated,
                                          (eddy_clock_policy)skipped, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_convert_zone(eddy_operand *out, eddy_binder *binder,
                                     const eddy_bound_call *call) {
    const char *zone = NULL;
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(timestamp_at(&array, binder, call, 0));
    EDDY_TRY(zone_at(&zone, binder, call, 1));
    EDDY_TRY(eddy_array_convert_time_zone(&made, array, zone, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_change_unit(eddy_operand *out, eddy_binder *binder,
                                    const eddy_bound_call *call) {
    int unit = EDDY_MICROSECONDS, rounding = EDDY_TIME_EXACT;
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(moment_at(&array, binder, call, 0));
    EDDY_TRY(word_at(&unit, binder, call, 1, UNITS, "unit"));
    EDDY_TRY(word_at(&rounding, binder, call, 2, ROUNDINGS, "rounding"));
    EDDY_TRY(eddy_array_change_time_unit(&made, array, (eddy_time_unit)unit,
                                         (eddy_time_rounding)rounding, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_local(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_array *array = NULL;
    EDDY_TRY(moment_at(&array, binder, call, 0));
    *out = eddy_operand_of_array(array);
    bool is_date = call->option == EDDY_TEMPORAL_DATE;
    return eddy_apply_unary(
        out, binder, is_date ? eddy_array_timestamp_to_date : eddy_array_timestamp_to_time, out);
}

const eddy_operator eddy_time_operators[] = {
    {"date_part", 2, 2, bind_date_part, 0, false},
    {"datepart", 2, 2, bind_date_part, 0, false},
    {"date_trunc", 2, 2, bind_date_trunc, 0, false},
    {"datetrunc", 2, 2, bind_date_trunc, 0, false},

    {"nanosecond", 1, 1, bind_part, EDDY_TIME_NANOSECOND, false},
    {"microsecond", 1, 1, bind_part, EDDY_TIME_MICROSECOND, false},
    {"millisecond", 1, 1, bind_part, EDDY_TIME_MILLISECOND, false},
    {"second", 1, 1, bind_part, EDDY_TIME_SECOND, false},
    {"minute", 1, 1, bind_part, EDDY_TIME_MINUTE, false},
    {"hour", 1, 1, bind_part, EDDY_TIME_HOUR, false},
    {"day", 1, 1, bind_part, EDDY_TIME_DAY, false},
    {"dayofmonth", 1, 1, bind_part, EDDY_TIME_DAY, false},
    {"week", 1, 1, bind_part, EDDY_TIME_WEEK, false},
    {"weekofyear", 1, 1, bind_part, EDDY_TIME_WEEK, false},
    {"month", 1, 1, bind_part, EDDY_TIME_MONTH, false},
    {"quarter", 1, 1, bind_part, EDDY_TIME_QUARTER, false},
    {"year", 1, 1, bind_part, EDDY_TIME_YEAR, false},
    {"decade", 1, 1, bind_part, EDDY_TIME_DECADE, false},
    {"century", 1, 1, bind_part, EDDY_TIME_CENTURY, false},
    {"millennium", 1, 1, bind_part, EDDY_TIME_MILLENNIUM, false},
    {"isoyear", 1, 1, bind_part, EDDY_TIME_ISO_YEAR, false},
    {"dayofweek", 1, 1, bind_part, EDDY_TIME_DAY_OF_WEEK, false},
    {"weekday", 1, 1, bind_part, EDDY_TIME_DAY_OF_WEEK, false},
    {"isodow", 1, 1, bind_part, EDDY_TIME_ISO_DAY_OF_WEEK, false},
    {"dayofyear", 1, 1, bind_part, EDDY_TIME_DAY_OF_YEAR, false},
    {"yearweek", 1, 1, bind_part, EDDY_TIME_YEAR_WEEK, false},
    {"era", 1, 1, bind_part, EDDY_TIME_ERA, false},
    {"epoch", 1, 1, bind_part, EDDY_TIME_EPOCH, false},

    {"timezone", 1, 2, bind_at_time_zone, 0, false},
    {"replace_time_zone", 2, 4, bind_replace_zone, 0, false},
    {"convert_time_zone", 2, 2, bind_convert_zone, 0, false},
    {"change_time_unit", 2, 3, bind_change_unit, 0, false},
    {"timestamp_to_date", 1, 1, bind_local, EDDY_TEMPORAL_DATE, false},
    {"timestamp_to_time", 1, 1, bind_local, EDDY_TEMPORAL_TIME, false},

    {"to_millennia", 1, 1, eddy_bind_months, 12000, false},
    {"to_centuries", 1, 1, eddy_bind_months, 1200, false},
    {"to_decades", 1, 1, eddy_bind_months, 120, false},
    {"to_years", 1, 1, eddy_bind_months, 12, false},
    {"to_quarters", 1, 1, eddy_bind_months, 3, false},
    {"to_months", 1, 1, eddy_bind_months, 1, false},
    {"to_weeks", 1, 1, eddy_bind_days, 7, false},
    {"to_days", 1, 1, eddy_bind_days, 1, false},
    {"to_hours", 1, 1, eddy_bind_elapsed, EDDY_TIME_HOUR, false},
    {"to_minutes", 1, 1, eddy_bind_elapsed, EDDY_TIME_MINUTE, false},
    {"to_seconds", 1, 1, eddy_bind_elapsed, EDDY_TIME_SECOND, false},
    {"to_milliseconds", 1, 1, eddy_bind_elapsed, EDDY_TIME_MILLISECOND, false},
    {"to_microseconds", 1, 1, eddy_bind_elapsed, EDDY_TIME_MICROSECOND, false},
    {0},
};
