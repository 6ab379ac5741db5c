// Row functions on plain arrays that are long enough for their loops to take many blocks at once.
#include "extend/as_user.h"

enum {
    LONG_ROWS = 35 * EDDY_BLOCK_ROWS + 77,
    SHIFT = 13 // Of the left argument, whose validity is then out of phase.
};

static size_t calls;

static inline bool less(int64_t left, int64_t right, eddy_row *row) {
    eddy_row_fail_if(row, left == INT64_MAX);
    return left < right;
}
EDDY_ROW_KERNEL_2(less_kernel, less, bool, int64_t, int64_t);

static inline int64_t minus(int64_t left, int64_t right, eddy_row *row) {
    ++*(size_t *)eddy_row_user(row);
    eddy_row_fail_if(row, left == INT64_MAX);
    return left - right;
}
EDDY_ROW_KERNEL_2(minus_kernel, minus, int64_t, int64_t, int64_t);

static struct {
    int64_t a[SHIFT + LONG_ROWS], b[LONG_ROWS];
    int32_t narrow[LONG_ROWS];
    uint8_t a_valid[(SHIFT + LONG_ROWS) / 8 + 1], b_valid[LONG_ROWS / 8 + 1];
} data;

static void add_functions(eddy_context *context) {
    const eddy_dtype *i64 = eddy_dtype_primitive(EDDY_I64, false);
    eddy_row_function function = {.struct_size = sizeof function,
                                  .name = "less",
                                  .kernel = &less_kernel,
                                  .result = eddy_dtype_bool(false),
                                  .arguments = {i64, i64},
                                  .user = &calls};
    assert_ok(eddy_row_function_register(context, &function, &test_error));
    function.name = "minus";
    function.kernel = &minus_kernel;
    function.result = i64;
    assert_ok(eddy_row_function_register(context, &function, &test_error));
}

// Column a would fail under its nulls, b has nulls of its own, and c is b's values as i32.
static eddy_array *make_table(eddy_context *context, uint64_t valid_of_100) {
    uint64_t seed = 1;
    for (size_t i = 0; i < LONG_ROWS; i++) {
        bool is_valid = test_random(&seed) % 100 < valid_of_100;
        set_bit(data.a_valid, SHIFT + i, is_valid);
        set_bit(data.b_valid, i, i % 11 != 0);
        data.a[SHIFT + i] = is_valid ? (int64_t)(test_random(&seed) % 1000) : INT64_MAX;
        data.b[i] = data.narrow[i] = (int32_t)(test_random(&seed) % 1000);
    }
    eddy_array *whole = MADE(wrap, context, "l", SHIFT + LONG_ROWS, data.a_valid, data.a, NULL);
    eddy_array *columns[3] = {MADE(eddy_array_slice, whole, SHIFT, SHIFT + LONG_ROWS)};
    columns[1] = MADE(wrap, context, "l", LONG_ROWS, data.b_valid, data.b, NULL);
    columns[2] = MADE(wrap, context, "i", LONG_ROWS, NULL, data.narrow, NULL);
    return table_of(context, columns, COUNT_OF(columns));
}

static void values_agree_with_plain_loops(void **state) {
    static int64_t differences[LONG_ROWS];
    static uint8_t own[LONG_ROWS / 8 + 1], both[sizeof own], below[2][sizeof own];
    eddy_context *context = *state;
    add_functions(context);
    eddy_array *table = make_table(context, 90);
    for (size_t i = 0; i < LONG_ROWS; i++) {
        set_bit(own, i, bit_at(data.a_valid, SHIFT + i));
        set_bit(both, i, bit_at(own, i) && bit_at(data.b_valid, i));
        set_bit(below[0], i, data.a[SHIFT + i] < data.b[i]);
        set_bit(below[1], i, 500 < data.b[i]);
        differences[i] = data.a[SHIFT + i] - data.b[i];
    }
    assert_rows(MADE(evaluate, context, table, "less(a, b)"), LONG_ROWS, both, below[0], NULL);
    assert_rows(MADE(evaluate, context, table, "less(a, c)"), LONG_ROWS, own, below[0], NULL);
    assert_rows(MADE(evaluate, context, table, "less(500, b)"), LONG_ROWS, data.b_valid, below[1],
                NULL);
    calls = 0;
    assert_rows(MADE(evaluate, context, table, "minus(a, b)"), LONG_ROWS, both, differences, NULL);
    assert_int_equal(calls, LONG_ROWS); // The failures under nulls took no second run.

    table = make_table(context, 1);
    calls = 0;
    MADE(evaluate, context, table, "minus(a, b)");
    assert_in_range(calls, 1, LONG_ROWS / 50); // Few valid rows are still visited singly.
    release_held();
}

static void a_failure_names_its_row(void **state) {
    static const size_t FAILING[] = {1, 16383, 16384, 33000, LONG_ROWS - 1};
    eddy_context *context = *state;
    add_functions(context);
    for (size_t i = 0; i < COUNT_OF(FAILING); i++) {
        eddy_array *table = make_table(context, 90);
        set_bit(data.a_valid, SHIFT + FAILING[i], true);
        set_bit(data.b_valid, FAILING[i], true);
        data.a[SHIFT + FAILING[i]] = INT64_MAX;
        char text[40];
        (void)snprintf(text, sizeof text, "in row %zu", FAILING[i]);
        assert_fails(evaluate(hold(), context, table, "less(a, b)", &test_error), EDDY_EINVAL,
                     text);
        assert_fails(evaluate(hold(), context, table, "minus(a, 1)", &test_error), EDDY_EINVAL,
                     text);
    }
    release_held();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(values_agree_with_plain_loops),
        context_test(a_failure_names_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
