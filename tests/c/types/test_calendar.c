// Dates, times and zones, against the C library's.
#include <stdlib.h>
#include <time.h>

#include "base/zone_file.h"
#include "support/harness.h"
#include "types/calendar.h"
#include "types/time_zone.h"

static char text[EDDY_TEMPORAL_TEXT_SIZE + 1];

static const char *ended(size_t length) {
    text[length] = '\0';
    return text;
}

static void dates_match_gmtime(void **state) {
    (void)state;
    for (int64_t days = -900000; days<900000; days += days> - 30000 && days < 60000 ? 1 : 37) {
        time_t seconds = days * EDDY_SECONDS_PER_DAY;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        eddy_civil_date date = eddy_civil_from_days(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(eddy_day_of_week(days), expected.tm_wday);
        assert_int_equal(eddy_days_from_civil(date), days);
    }
}

static void values_print_in_iso_form(void **state) {
    (void)state;
    assert_string_equal(ended(eddy_format_date(text, -1, EDDY_MILLISECONDS)), "1969-12-31");
    assert_string_equal(ended(eddy_format_date(text, -719529, EDDY_DAYS)), "-0001-12-31");
    assert_string_equal(ended(eddy_format_time(text, 47100250000, EDDY_MICROSECONDS)),
                        "13:05:00.250");
    assert_string_equal(ended(eddy_format_time(text, -90000, EDDY_SECONDS)), "-25:00:00");
    assert_string_equal(ended(eddy_format_duration(text, -90500, EDDY_MILLISECONDS)), "-PT90.500S");
    assert_string_equal(ended(eddy_format_timestamp(text, INT64_MIN, EDDY_NANOSECONDS, 'T', NULL)),
                        "1677-09-21T00:12:43.145224192");
    assert_string_equal(
        ended(eddy_format_timestamp(text, INT64_MAX, EDDY_SECONDS, ' ', &(int32_t){3600})),
        "292277026596-12-04 16:30:07+01:00");
    assert_string_equal(ended(eddy_format_timestamp(text, 0, EDDY_SECONDS, ' ', &(int32_t){-2670})),
                        "1969-12-31 23:15:30-00:44:30");
}

static void timestamps_read_back_in_every_unit(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        eddy_time_unit unit = (eddy_time_unit)(i % 4);
        int64_t ticks =
            i < 8 ? (i < 4 ? INT64_MIN : INT64_MAX) : (int64_t)test_random(&seed) >> i % 61;
        int32_t offset = (int32_t)(test_random(&seed) % 172799) - 86399;
        eddy_moment moment;
        int64_t parsed = 0;
        ended(eddy_format_timestamp(text, ticks, unit, 'T', &offset));
        assert_true(eddy_parse_timestamp(&moment, eddy_bytes_of(text)));
        assert_true(moment.unit >= unit && eddy_moment_to_ticks(&parsed, &moment, unit));
        assert_int_equal(parsed, ticks);
    }
}

static void only_real_moments_parse(void **state) {
    (void)state;
    eddy_moment moment;
    int64_t ticks;
    assert_true(eddy_parse_timestamp(&moment, eddy_bytes_of("2000-2-29 1:00:00.5 +0100")));
    assert_true(moment.has_offset && moment.unit == EDDY_MILLISECONDS);
    assert_true(eddy_moment_to_ticks(&ticks, &moment, EDDY_MILLISECONDS) && ticks == 951782400500);
    assert_true(eddy_parse_date(&moment, eddy_bytes_of("2263-01-01")));
    assert_false(eddy_moment_to_ticks(&ticks, &moment, EDDY_NANOSECONDS));
    assert_true(eddy_parse_time(&moment, eddy_bytes_of("24:00")));
    const char *refused[] = {"",
                             "1900-02-29",
                             "2024-13-01",
                             "2024-00-10",
                             "24-01-01",
                             "2024-01-01 ",
                             "2024-01-01 24:00:01",
                             "2024-01-01 10:60",
                             "2024-01-01 10:00:00.",
                             "2024-01-01 10:00+24",
                             "2024-01-01 10:00+01:",
                             "2024-01-01 10:00 Paris"};
    for (size_t i = 0; i < EDDY_COUNT_OF(refused); i++)
        assert_false(eddy_parse_timestamp(&moment, eddy_bytes_of(refused[i])));
}

static eddy_time_zone *open_or_skip(eddy_context *context, const char *name) {
    eddy_time_zone *zone;
    if (eddy_time_zone_open(&zone, context, eddy_bytes_of(name), &test_error) != EDDY_OK) {
        assert_non_null(strstr(test_error.message, "tzdata"));
        skip();
    }
    return zone;
}

static void offsets_match_localtime(void **state) {
    const char *names[] = {"Europe/Paris",  "America/New_York", "Australia/Lord_Howe",
                           "Europe/Dublin", "Pacific/Apia",     "Asia/Kolkata",
                           "America/Nuuk",  "Asia/Jerusalem",   "Etc/GMT+5"};
    for (size_t i = 0; i < EDDY_COUNT_OF(names); i++) {
        eddy_time_zone *zone = open_or_skip(*state, names[i]);
        setenv("TZ", names[i], 1);
        tzset();
        for (time_t instant = -3000000600; instant < 5000000000; instant += 199 * 1800) {
            struct tm expected;
            localtime_r(&instant, &expected);
            assert_int_equal(eddy_time_zone_offset(zone, instant), expected.tm_gmtoff);
            int64_t instants[2];
            size_t count = eddy_time_zone_instants(zone, instant + expected.tm_gmtoff, instants);
            assert_true(count > 0 && (instants[0] == instant || instants[count - 1] == instant));
        }
        assert_true(abs(eddy_time_zone_offset(zone, INT64_MAX)) < EDDY_SECONDS_PER_DAY);
        eddy_time_zone_free(zone);
    }
}

static void local_times_may_be_skipped_or_repeated(void **state) {
    eddy_time_zone *zone = open_or_skip(*state, "Europe/Paris");
    // The second year is past the changes that any file lists.
    const eddy_civil_date springs[] = {{2024, 3, 31}, {2424, 3, 31}};
    for (size_t i = 0; i < 2; i++) {
        int64_t local = eddy_days_from_civil(springs[i]) * EDDY_SECONDS_PER_DAY + 9000;
        int64_t instants[2];
        assert_int_equal(eddy_time_zone_instants(zone, local, instants), 0);
        assert_int_equal(instants[0], local - 3600);
        local += 210 * EDDY_SECONDS_PER_DAY; // October 27.
        assert_int_equal(eddy_time_zone_instants(zone, local, instants), 2);
        assert_int_equal(instants[0], local - 7200);
        assert_int_equal(instants[1], local - 3600);
    }
    eddy_time_zone_free(zone);
}

static void zone_names_are_checked(void **state) {
    eddy_time_zone *zone;
    assert_ok(eddy_time_zone_open(&zone, *state, eddy_bytes_of("-05:30"), &test_error));
    assert_int_equal(eddy_time_zone_offset(zone, 0), -19800);
    eddy_time_zone_free(zone);
    const char *refused[] = {"", "../zoneinfo/UTC", "/UTC", "Europe/../UTC"};
    for (size_t i = 0; i < EDDY_COUNT_OF(refused); i++)
        assert_fails(eddy_time_zone_open(&zone, *state, eddy_bytes_of(refused[i]), &test_error),
                     EDDY_EINVAL, "not the name");
    assert_fails(eddy_time_zone_open(&zone, *state, eddy_bytes_of("Europe"), &test_error),
                 EDDY_EINVAL, "tzdata");
}

static void cut_zone_files_are_refused(void **state) {
    eddy_buffer file;
    if (eddy_zone_file_read(&file, *state, eddy_bytes_of("Europe/Paris"), NULL) != EDDY_OK)
        skip();
    eddy_time_zone *zone;
    for (size_t size = 0; size < file.size; size++)
        assert_fails(
            eddy_time_zone_parse(&zone, *state, (eddy_bytes){file.data, size}, &test_error),
            EDDY_EINVAL, "TZif");
    eddy_buffer_release(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_match_gmtime),
        cmocka_unit_test(values_print_in_iso_form),
        cmocka_unit_test(timestamps_read_back_in_every_unit),
        cmocka_unit_test(only_real_moments_parse),
        context_test(offsets_match_localtime),
        context_test(local_times_may_be_skipped_or_repeated),
        context_test(zone_names_are_checked),
        context_test(cut_zone_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
