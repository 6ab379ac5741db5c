/// Lazy functions of dates, times and timestamps. The rules of compute.h apply.
///
/// The calendar is the Gregorian one for all years, and the year before 1 is 0. A timestamp with a
/// zone is an instant, and is read on the clocks of that zone; one without is a clock's reading. A
/// zone is "UTC", an offset such as "+05:30", or an IANA name that the system knows; any other
/// gives EDDY_EINVAL at once. Computing fails with EDDY_EOVERFLOW on a result that its type cannot
/// hold.
#ifndef EDDY_COMPUTE_TIME_H
#define EDDY_COMPUTE_TIME_H

#include "eddy/compute.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A part of a date or time. Those up to EDDY_TIME_ISO_YEAR are also periods to truncate to.
typedef enum eddy_time_part {
    EDDY_TIME_NANOSECOND = 0, ///< These three count from the start of the minute.
    EDDY_TIME_MICROSECOND = 1,
    EDDY_TIME_MILLISECOND = 2,
    EDDY_TIME_SECOND = 3,
    EDDY_TIME_MINUTE = 4,
    EDDY_TIME_HOUR = 5,
    EDDY_TIME_DAY = 6,  ///< Of the month, from 1.
    EDDY_TIME_WEEK = 7, ///< ISO 8601's: it starts on Monday, and week 1 holds January 4.
    EDDY_TIME_MONTH = 8,
    EDDY_TIME_QUARTER = 9,
    EDDY_TIME_YEAR = 10,
    EDDY_TIME_DECADE = 11,
    EDDY_TIME_CENTURY = 12, ///< The 21st starts in 2001, but truncating to it gives 2000.
    EDDY_TIME_MILLENNIUM = 13,
    EDDY_TIME_ISO_YEAR = 14,        ///< The year that the ISO week belongs to.
    EDDY_TIME_DAY_OF_WEEK = 15,     ///< From 0 for Sunday.
    EDDY_TIME_ISO_DAY_OF_WEEK = 16, ///< From 1 for Monday.
    EDDY_TIME_DAY_OF_YEAR = 17,     ///< From 1.
    EDDY_TIME_YEAR_WEEK = 18,       ///< The ISO year and week, as in 202409.
    EDDY_TIME_ERA = 19,             ///< 1 from the year 1 on, and 0 before.
    EDDY_TIME_UTC_OFFSET = 20,      ///< Seconds east of UTC.
    EDDY_TIME_EPOCH = 21,           ///< Seconds since 1970, or since midnight, with their fraction.
} eddy_time_part;

/// What becomes of the rest when a count goes to a coarser unit.
typedef enum eddy_time_rounding {
    EDDY_TIME_EXACT = 0, ///< Computing fails unless it is zero.
    EDDY_TIME_TOWARD_ZERO = 1,
    EDDY_TIME_FLOOR = 2,
    EDDY_TIME_NEAREST = 3, ///< Halves go away from zero.
} eddy_time_rounding;

/// What to make of a reading that a zone's clocks show twice, or skip.
typedef enum eddy_clock_policy {
    EDDY_CLOCK_RAISE = 0, ///< Computing fails with EDDY_EINVAL.
    /// For a skipped time, these two move it back or forward by the length of the gap.
    EDDY_CLOCK_EARLIEST = 1,
    EDDY_CLOCK_LATEST = 2,
    EDDY_CLOCK_NULL = 3,
} eddy_clock_policy;

/// A part of each date, time, timestamp or duration, as i64; EDDY_TIME_EPOCH is f64. A date's time
/// is midnight. A time has only the parts up to an hour and the epoch, and a duration those and its
/// whole days (EDDY_ETYPE).
EDDY_API EDDY_NODISCARD eddy_status eddy_array_date_part(eddy_array **out, const eddy_array *array,
                                                         eddy_time_part part, eddy_error *err);

/// The start of the period that holds each date or timestamp, in the same type.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_date_trunc(eddy_array **out, const eddy_array *array,
                                                          eddy_time_part period, eddy_error *err);

/// Moves each date or timestamp by an integer number of months, or of days, and keeps its type and
/// its time of day. A day that the new month lacks becomes that month's last. A time that the
/// zone's clocks skip moves forward, and one that they show twice keeps the offset from UTC that it
/// had.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_add_months(eddy_array **out, const eddy_array *array,
                                                          const eddy_array *months,
                                                          eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_add_days(eddy_array **out, const eddy_array *array,
                                                        const eddy_array *days, eddy_error *err);

/// Adds or subtracts elapsed time. Both sides have the same unit.
///
/// - A timestamp, time or duration, plus or minus a duration, keeps its type. A time wraps around
///   midnight.
/// - A timestamp or time minus another of the same type is a duration.
/// - A date minus another of the same type is a number of days, as i64.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_time_arithmetic(eddy_array **out,
                                                               const eddy_array *left,
                                                               eddy_arithmetic operation,
                                                               const eddy_array *right,
                                                               eddy_error *err);

/// The same dates, times, timestamps or durations, counted in `unit`.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_change_time_unit(eddy_array **out,
                                                                const eddy_array *array,
                                                                eddy_time_unit unit,
                                                                eddy_time_rounding rounding,
                                                                eddy_error *err);

/// The local date of each timestamp, in days, or its local time, in its own unit.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_timestamp_to_date(eddy_array **out,
                                                                 const eddy_array *array,
                                                                 eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_timestamp_to_time(eddy_array **out,
                                                                 const eddy_array *array,
                                                                 eddy_error *err);

/// The same instants in another zone, which costs nothing. A timestamp without a zone is in UTC.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_convert_time_zone(eddy_array **out,
                                                                 const eddy_array *array,
                                                                 const char *zone, eddy_error *err);

/// The same clock readings in another zone, or in none if `zone` is NULL or "". The result is
/// nullable if the timestamps are, or if a policy is EDDY_CLOCK_NULL.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_replace_time_zone(
    eddy_array **out, const eddy_array *array, const char *zone, eddy_clock_policy repeated,
    eddy_clock_policy skipped, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
