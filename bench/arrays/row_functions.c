// Functions written for one row: the cases of peer/src/row_fns.rs, but for `decode`.
#include "columns.h"

enum {
    ROWS = 16384,
    NULL_PERIOD = 8
};

static inline bool checked_less(int64_t left, int64_t right, eddy_row *row) {
    eddy_row_fail_if(row, left == INT64_MAX);
    eddy_row_fail_if(row, right == INT64_MAX);
    return left < right;
}
EDDY_ROW_KERNEL_2(checked_less_kernel, checked_less, bool, int64_t, int64_t);

static inline int64_t increment(int64_t x, eddy_row *row) {
    (void)row;
    return (int64_t)((uint64_t)x + 1);
}
EDDY_ROW_KERNEL_1(increment_kernel, increment, int64_t, int64_t);

void bench_register_functions(eddy_context *context) {
    const eddy_dtype *i64 = eddy_dtype_primitive(EDDY_I64, false);
    eddy_row_function less = {.struct_size = sizeof less,
                              .name = "checked_less",
                              .kernel = &checked_less_kernel,
                              .result = eddy_dtype_bool(false),
                              .arguments = {i64, i64},
                              .failure_message = "an operand is INT64_MAX"};
    MUST(eddy_row_function_register(context, &less, &bench_error));
    eddy_row_function add_one = {.struct_size = sizeof add_one,
                                 .name = "dense_increment",
                                 .kernel = &increment_kernel,
                                 .result = i64,
                                 .arguments = {i64},
                                 .never_fails = true};
    MUST(eddy_row_function_register(context, &add_one, &bench_error));
    add_one.name = "filtered_increment";
    add_one.valid_rows_only = true;
    MUST(eddy_row_function_register(context, &add_one, &bench_error));
}

static eddy_array *compute_call(const char *name, eddy_array *const *arguments, size_t count) {
    eddy_array *lazy = NULL;
    MUST(eddy_row_function_call(&lazy, name, arguments, count, &bench_error));
    return compute_and_release(lazy, EDDY_STRINGS_DEFAULT);
}

typedef struct comparing {
    eddy_array *arguments[2];
    bool is_left_constant;
} comparing;

// One timed call is eight runs.
static void call_less(outcome *out, void *inputs) {
    for (size_t i = 0; i < MOST_RESULTS; i++)
        out->arrays[i] = compute_call("checked_less", ((comparing *)inputs)->arguments, 2);
}

static void check_less(const outcome *given, void *inputs) {
    const comparing *work = inputs;
    struct ArrowArray result = export_computed(given->arrays[0], ROWS, EDDY_STRINGS_DEFAULT);
    for (size_t i = 0; i < ROWS; i++) {
        bool is_less = work->is_left_constant ? 512 < i % 1024 : i % 1024 < i % 512 + 1;
        EXPECT(is_valid_at(&result, i) == (i % NULL_PERIOD != 0));
        EXPECT(!is_valid_at(&result, i) || bit_at(result.buffers[1], i) == is_less);
    }
    result.release(&result);
}

static void deferred_bool(bench *self, bool is_poisoned) {
    int64_t *values = ramp(ROWS, 0, 1024, 0);
    for (size_t i = 0; is_poisoned && i < ROWS; i += NULL_PERIOD)
        values[i] = INT64_MAX;
    eddy_array *a = column(self, "l", ROWS, values, null_every(NULL_PERIOD, ROWS));
    eddy_array *b = column(self, "l", ROWS, ramp(ROWS, 0, 512, 1), NULL);
    comparing shapes[] = {{{constant_i64(self, ROWS, 512, false), a}, true}, {{a, b}, false}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        bench_run(self, (bench_case){call_less, check_less, &shapes[i]},
                  "deferred_bool[%d, (%s, %s)] x8", ROWS,
                  shapes[i].is_left_constant ? "ConstantLhs" : "Columns",
                  is_poisoned ? "NullOnlyFailure" : "PartialAccepted");
}

typedef struct incrementing {
    const char *function;
    eddy_array *x;
} incrementing;

static void call_increment(outcome *out, void *inputs) {
    const incrementing *work = inputs;
    out->arrays[0] = compute_call(work->function, &work->x, 1);
}

static void check_increment(const outcome *given, void *inputs) {
    (void)inputs;
    struct ArrowArray result = export_computed(given->arrays[0], ROWS, EDDY_STRINGS_DEFAULT);
    for (size_t i = 0; i < ROWS; i++) {
        EXPECT(is_valid_at(&result, i) == (i % NULL_PERIOD != 0));
        EXPECT(!is_valid_at(&result, i) || ((const uint64_t *)result.buffers[1])[i] == i + 1);
    }
    result.release(&result);
}

void bench_row_functions(bench *self) {
    deferred_bool(self, false);
    deferred_bool(self, true);
    incrementing work = {"filtered_increment", column(self, "l", ROWS, ramp(ROWS, 0, ROWS, 0),
                                                      null_every(NULL_PERIOD, ROWS))};
    bench_case increments = {call_increment, check_increment, &work};
    bench_run(self, increments, "filtered_owned_i64[OneNullInEight]");
    work.function = "dense_increment";
    bench_run(self, increments, "dense_owned_i64[OneNullInEight]");
}
