// Functions run on the values of dictionaries, runs and sparse arrays, and not on their rows.
#include <stdio.h>

#include "engine/plain_columns.h"

enum {
    ROWS = 100000,
    NULL_VALUE = 21 // Rows whose value would be this are null.
};

typedef struct shape {
    const char *encoding;
    int64_t (*value)(size_t row);
} shape;

static int64_t scattered(size_t i) {
    uint64_t seed = i;
    int64_t entry = (int64_t)(test_random(&seed) % 1500);
    return entry < 30 ? entry : entry * entry * entry * 1000003;
}

static int64_t in_runs(size_t i) {
    return (int64_t)(i / 77 % 30 * (i / 2310 % 2 == 0 ? 1 : i / 77 * 1000003));
}

static int64_t mostly_seven(size_t i) {
    return i % 101 != 0 ? 7 : (int64_t)(i / 101 % 30 * (i % 2 == 0 ? 1 : i * 1000003));
}

static const shape SHAPES[] = {
    {"vortex.dict", scattered}, {"vortex.runend", in_runs}, {"vortex.sparse", mostly_seven}};

// A table whose column "x" is compressed in the way that the shape names.
static eddy_array *table_of(eddy_arena *arena, const shape *of) {
    static int64_t values[ROWS];
    static bool valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        values[i] = of->value(i);
        valid[i] = values[i] != NULL_VALUE;
    }
    eddy_array *plain = plain_integers(arena, values, ROWS, plain_bools(arena, valid, ROWS, NULL));
    eddy_array *column = NULL;
    owned(arena, &column, eddy_array_compress(&column, plain, NULL, &test_error));
    assert_string_equal(eddy_array_encoding(column), of->encoding);
    eddy_bytes name = eddy_bytes_of("x");
    eddy_array *table = NULL;
    return owned(arena, &table,
                 eddy_array_pack(&table, arena->context, &name, &column, 1, ROWS, &test_error));
}

static eddy_status compute(eddy_array **out, eddy_arena *arena, const char *text,
                           const eddy_array *table) {
    eddy_expr *expr = NULL;
    eddy_array *lazy = NULL;
    assert_ok(eddy_expr_parse(&expr, arena->context, text, &test_error));
    owned(arena, &lazy, eddy_expr_apply(&lazy, expr, table, &test_error));
    eddy_expr_release(expr);
    EDDY_TRY(eddy_array_compute(out, lazy, EDDY_STRINGS_DEFAULT, &test_error));
    return eddy_array_tie(arena, *out, &test_error);
}

static uint64_t work(const eddy_context *context) {
    return eddy_context_counter(context, EDDY_COUNTER_VALUES_COMPUTED) +
           eddy_context_counter(context, EDDY_COUNTER_VALUES_TESTED);
}

static void check(eddy_context *context, const char *text, int64_t (*expected)(int64_t),
                  uint64_t most_work) {
    for (size_t k = 0; k < EDDY_COUNT_OF(SHAPES); k++) {
        eddy_arena arena = {.context = context};
        eddy_array *table = table_of(&arena, &SHAPES[k]);
        uint64_t before = work(context);
        eddy_array *result = NULL;
        assert_ok(compute(&result, &arena, text, table));
        assert_in_range(work(context) - before, 1, most_work);
        for (size_t i = 0; i < ROWS; i++) {
            int64_t actual = 0;
            int64_t value = SHAPES[k].value(i);
            assert_int_equal(plain_row(&actual, result, i), value != NULL_VALUE);
            if (value != NULL_VALUE)
                assert_int_equal(actual, expected(value));
        }
        eddy_arena_reset(&arena);
    }
}

static int64_t linear(int64_t x) {
    return x * 3 + 1;
}

static int64_t mixed(int64_t x) {
    return x / 5 - x;
}

static int64_t is_small(int64_t x) {
    return x / 3 < 4;
}

static int64_t guarded(int64_t x) {
    return x != 0 ? 1000 / x : -1;
}

static void functions_run_on_entries(void **state) {
    check(*state, "x * 3 + 1", linear, ROWS / 10);
    check(*state, "x / 5 - x", mixed, ROWS / 10);
    check(*state, "x / 3 < 4", is_small, ROWS / 10);
}

static void an_unwanted_entry_never_fails(void **state) {
    check(*state, "CASE WHEN x <> 0 THEN 1000 / x WHEN x = 0 THEN -1 END", guarded, 4 * ROWS);
}

static void a_wanted_entry_fails_in_its_first_row(void **state) {
    for (size_t k = 0; k < EDDY_COUNT_OF(SHAPES); k++) {
        size_t first = 0;
        while (SHAPES[k].value(first) != 18)
            first++;
        char place[32];
        snprintf(place, sizeof place, "in row %zu", first);
        eddy_arena arena = {.context = *state};
        eddy_array *result = NULL;
        assert_fails(compute(&result, &arena, "1000 / (x - 18)", table_of(&arena, &SHAPES[k])),
                     EDDY_EDIVISION, place);
        eddy_arena_reset(&arena);
    }
}

// Each chunk's dictionary takes the place, and maybe the memory, of the last one's.
static void results_are_not_kept_for_another_dictionary(void **state) {
    enum {
        CHUNKS = 4,
        CHUNK_ROWS = 4096
    };
    eddy_arena arena = {.context = *state};
    static int64_t values[CHUNKS][CHUNK_ROWS];
    eddy_array *chunks[CHUNKS];
    for (size_t k = 0; k < CHUNKS; k++) {
        for (size_t i = 0; i < CHUNK_ROWS; i++)
            values[k][i] = (scattered(i) % 16) * (scattered(i) % 16) * 1000000007 + (int64_t)k;
        eddy_array *plain = plain_integers(&arena, values[k], CHUNK_ROWS, NULL);
        owned(&arena, &chunks[k], eddy_array_compress(&chunks[k], plain, NULL, &test_error));
        assert_string_equal(eddy_array_encoding(chunks[k]), "vortex.dict");
    }
    eddy_array *column = NULL;
    eddy_array *table = NULL;
    eddy_array *result = NULL;
    eddy_bytes name = eddy_bytes_of("x");
    owned(&arena, &column, eddy_array_concatenate(&column, chunks, CHUNKS, &test_error));
    owned(&arena, &table,
          eddy_array_pack(&table, *state, &name, &column, 1, column->length, &test_error));
    assert_ok(compute(&result, &arena, "x * 3 + 1", table));
    for (size_t i = 0; i < column->length; i++) {
        int64_t actual = 0;
        assert_true(plain_row(&actual, result, i));
        assert_int_equal(actual, linear(values[i / CHUNK_ROWS][i % CHUNK_ROWS]));
    }
    eddy_arena_reset(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(functions_run_on_entries),
        context_test(an_unwanted_entry_never_fails),
        context_test(a_wanted_entry_fails_in_its_first_row),
        context_test(results_are_not_kept_for_another_dictionary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
