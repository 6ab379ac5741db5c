// The kernels behind division, halves and dates at every instruction set, and the functions of time
// at the ends of their types. The tests of SQL compare ordinary dates with DuckDB's.
#include "array/logic.h"
#include "functions/columns.h"
#include "kernels/civil.h"
#include "kernels/divide.h"
#include "kernels/unary.h"
#include "types/calendar.h"
#include "types/clock.h"

enum {
    COUNT = 203
};

static int64_t random_signed(unsigned width) {
    unsigned bits = pick(2) == 0 ? width - 1 : (unsigned)pick(width);
    return (int64_t)random_integer(bits).limbs[0];
}

static void check_division(const eddy_divide_kernels *kernels, bool is_wide, bool is_constant) {
    int64_t wide[3][COUNT];
    int32_t narrow[3][COUNT];
    bool has_special = false;
    for (size_t i = 0; i < COUNT; i++) {
        wide[0][i] = random_signed(is_wide ? 64 : 32);
        wide[1][i] = is_constant && i > 0 ? wide[1][0] : random_signed(is_wide ? 64 : 32);
        narrow[0][i] = (int32_t)wide[0][i];
        narrow[1][i] = (int32_t)wide[1][i];
        has_special |= wide[1][i] == 0 || wide[1][i] == -1;
    }
    eddy_operands operands = {is_wide ? (void *)wide[0] : narrow[0],
                              is_wide ? (void *)wide[1] : narrow[1], false, is_constant, COUNT};
    for (int is_remainder = 0; is_remainder < 2; is_remainder++) {
        void *out = is_wide ? (void *)wide[2] : narrow[2];
        assert_int_equal(kernels->truncating[is_remainder][is_wide](out, &operands), has_special);
        for (size_t i = 0; i < COUNT; i++) {
            eddy_i128 a = wide[0][i], b = wide[1][i];
            if (b == 0)
                continue;
            eddy_i128 expected = is_remainder ? a % b : a / b;
            assert_int_equal(is_wide ? wide[2][i] : narrow[2][i],
                             is_wide ? (int64_t)expected : (int32_t)expected);
        }
    }
    int64_t divisor = wide[1][0];
    if (divisor <= 0)
        return;
    kernels->down(wide[1], wide[2], wide[0], COUNT, divisor);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(wide[2][i] >= 0 && wide[2][i] < divisor);
        assert_true((eddy_i128)wide[1][i] * divisor + wide[2][i] == wide[0][i]);
    }
}

static void division_matches_the_hardware(void **state) {
    (void)state;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (int round = 0; round < 1200 && eddy_cpu_has(isa); round++)
            check_division(eddy_divide_kernels_for(isa), round % 2, round % 3 != 0);
    }
}

static void halves_match_the_scalar_conversions(void **state) {
    (void)state;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (uint32_t first = 0; first <= UINT16_MAX && eddy_cpu_has(isa); first += COUNT) {
            uint16_t halves[COUNT];
            float floats[COUNT];
            for (size_t i = 0; i < COUNT; i++)
                halves[i] = (uint16_t)(first + i);
            eddy_unary_kernels_for(isa)->widen_halves(floats, halves, COUNT);
            for (size_t i = 0; i < COUNT; i++) {
                float expected = eddy_half_to_float(halves[i]);
                assert_true(floats[i] == expected || (isnan(floats[i]) && isnan(expected)));
                floats[i] = isnan(expected) ? 1 : expected * 1.5f; // Every other one is a tie.
            }
            eddy_unary_kernels_for(isa)->round_to_halves(halves, floats, COUNT);
            for (size_t i = 0; i < COUNT; i++)
                assert_int_equal(halves[i], eddy_half_from_double(floats[i]));
        }
    }
}

static int64_t first_of(int64_t year, unsigned month) {
    return eddy_days_from_civil((eddy_civil_date){year, month, 1});
}

static int64_t field_of(int64_t day, eddy_civil_field field) {
    eddy_civil_date date = eddy_civil_from_days(day);
    int64_t weekday = (eddy_day_of_week(day) + 6) % 7;
    int64_t iso_year = eddy_civil_from_days(day - weekday + 3).year;
    int64_t fourth = first_of(iso_year, 1) + 3;
    int64_t in_iso_year = day - (fourth - (eddy_day_of_week(fourth) + 6) % 7);
    int64_t fields[] = {date.year,
                        iso_year,
                        (date.month + 2) / 3,
                        date.month,
                        in_iso_year / 7 + 1,
                        eddy_day_of_week(day),
                        weekday + 1,
                        date.day,
                        day - first_of(date.year, (date.month - 1) / 3 * 3 + 1) + 1,
                        day - first_of(date.year, 1) + 1,
                        in_iso_year + 1};
    return fields[field];
}

static void civil_fields_match_the_calendar(void **state) {
    (void)state;
    const int32_t limit = 1 << EDDY_CIVIL_DAY_BITS;
    // A whole era, and both ends of the range.
    for (int32_t first = -70000; first < 80000; first += EDDY_BLOCK) {
        int32_t days[EDDY_BLOCK], expected[EDDY_BLOCK], actual[EDDY_BLOCK];
        for (int32_t i = 0; i < EDDY_BLOCK; i++)
            days[i] = first + i;
        days[0] = first < 0 ? -limit + (first + 70000) : limit - 1 - first;
        for (eddy_civil_field field = 0; field < EDDY_CIVIL_FIELD_COUNT; field++) {
            for (size_t i = 0; i < EDDY_BLOCK; i++)
                expected[i] = (int32_t)field_of(days[i], field);
            for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
                if (!eddy_cpu_has(isa))
                    continue;
                eddy_civil_kernels_for(isa)->field[field](actual, days, EDDY_BLOCK);
                assert_int_equal(memcmp(actual, expected, sizeof actual), 0);
            }
        }
    }
}

static void a_clock_agrees_with_its_zone(void **state) {
    // Morocco's clocks change twice within some spans.
    static const char *const ZONES[] = {"Africa/Casablanca", "America/Sao_Paulo", "Europe/Dublin"};
    for (size_t i = 0; i < EDDY_COUNT_OF(ZONES); i++) {
        eddy_clock *clock = NULL;
        if (eddy_zone_check(*state, eddy_bytes_of(ZONES[i]), NULL) != EDDY_OK)
            skip();
        assert_ok(eddy_clock_open(&clock, &pool, eddy_bytes_of(ZONES[i]), &test_error));
        for (int round = 0; round < 30000; round++) {
            int64_t instant = round % 50 == 0 ? random_signed(64) : (int64_t)pick(1ull << 32);
            int64_t change = eddy_time_zone_next_change(clock->zone, instant);
            assert_true(change > instant || change == INT64_MAX);
            if (round % 3 == 0)
                instant = change - (int64_t)pick(2);
            assert_int_equal(eddy_clock_offset(clock, instant),
                             eddy_time_zone_offset(clock->zone, instant));
        }
    }
}

static sample *random_moments(eddy_temporal kind, eddy_time_unit unit) {
    return random_sample(temporal(kind, unit));
}

static void expect(outcome *expected, size_t row, bool is_valid, eddy_i128 value,
                   const eddy_array *result) {
    expected->valid[row] = is_valid;
    expected->values[row] = integer(value);
    if (!eddy_i256_fits_lane(eddy_i256_of(value), result->dtype->lane))
        expected->statuses[row] = EDDY_EOVERFLOW;
}

// Also as a test against one of its own values, which may be restated on the argument.
static void check(eddy_array *result, const outcome *expected) {
    assert_outcome(kept(result), expected);
    size_t chosen = pick(ROWS);
    if (!expected->valid[chosen] || expected->statuses[chosen] != EDDY_OK)
        return;
    outcome *tested = new_outcome();
    bool is_less = pick(2) == 0;
    for (size_t row = 0; row < ROWS; row++) {
        int order =
            eddy_i256_compare(expected->values[row].integer, expected->values[chosen].integer);
        bool is_valid = expected->valid[row];
        tested->valid[row] = true;
        tested->values[row] = integer(is_valid && (is_less ? order < 0 : order != 0));
        tested->statuses[row] = is_valid ? expected->statuses[row] : EDDY_OK;
    }
    eddy_array *test = NULL, *truth = NULL;
    assert_ok(eddy_array_compare(&test, result, is_less ? EDDY_LESS : EDDY_NOT_EQUAL,
                                 repeated(row_of(result, chosen), ROWS), &test_error));
    assert_ok(eddy_array_is_true(&truth, kept(test), &test_error));
    assert_outcome(kept(truth), tested);
}

static void any_stored_value_gives_its_result_or_fails(void **state) {
    (void)state;
    for (int round = 0; round < 60; round++) {
        eddy_time_unit unit = (eddy_time_unit)(round % 5);
        sample *moments =
            random_moments(unit == EDDY_DAYS ? EDDY_TEMPORAL_DATE : EDDY_TEMPORAL_TIMESTAMP, unit);
        sample *amounts = random_sample(primitive(round % 2 == 0 ? EDDY_I64 : EDDY_I16));
        eddy_array *years = NULL, *months = NULL, *moved = NULL;
        assert_ok(eddy_array_date_part(&years, moments->array, EDDY_TIME_YEAR, &test_error));
        assert_ok(eddy_array_date_trunc(&months, moments->array, EDDY_TIME_MONTH, &test_error));
        assert_ok(eddy_array_add_days(&moved, moments->array, amounts->array, &test_error));
        outcome *expected[] = {new_outcome(), new_outcome(), new_outcome()};
        eddy_i128 day = eddy_ticks_per_day(unit);
        for (size_t row = 0; row < ROWS; row++) {
            int64_t value = (int64_t)moments->values[row].integer.limbs[0], rest;
            int64_t amount = (int64_t)amounts->values[row].integer.limbs[0];
            bool is_valid = moments->valid[row];
            eddy_civil_date date =
                eddy_civil_from_days(eddy_divide_down(is_valid ? value : 0, (int64_t)day, &rest));
            expect(expected[0], row, is_valid, date.year, years);
            expect(expected[1], row, is_valid, first_of(date.year, date.month) * day, months);
            expect(expected[2], row, is_valid && amounts->valid[row], value + amount * day, moved);
        }
        check(years, expected[0]);
        check(months, expected[1]);
        check(moved, expected[2]);
        eddy_arena_reset(&pool);
    }
}

static void adding_nothing_in_a_zone_changes_no_instant(void **state) {
    if (eddy_zone_check(*state, eddy_bytes_of("Europe/Paris"), NULL) != EDDY_OK)
        skip();
    for (int round = 0; round < 16; round++) {
        sample *instants = random_moments(EDDY_TEMPORAL_TIMESTAMP, (eddy_time_unit)(round % 4));
        eddy_array *zoned = NULL, *same = NULL, *none = NULL;
        eddy_scalar *zero = NULL;
        assert_ok(eddy_scalar_int(&zero, *state, primitive(EDDY_I32), 0, &test_error));
        none = repeated(kept_scalar(zero), ROWS);
        assert_ok(
            eddy_array_convert_time_zone(&zoned, instants->array, "Europe/Paris", &test_error));
        assert_ok(eddy_array_add_months(&same, kept(zoned), none, &test_error));
        outcome *expected = new_outcome();
        memcpy(expected->values, instants->values, sizeof expected->values);
        memcpy(expected->valid, instants->valid, sizeof expected->valid);
        assert_outcome(kept(same), expected);
        eddy_arena_reset(&pool);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(division_matches_the_hardware),
        column_test(halves_match_the_scalar_conversions),
        column_test(civil_fields_match_the_calendar),
        column_test(a_clock_agrees_with_its_zone),
        column_test(any_stored_value_gives_its_result_or_fails),
        column_test(adding_nothing_in_a_zone_changes_no_instant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
