// The mask rule, lazy validity, and graphs too deep for recursion.
#include <pthread.h>

#include "array/constant.h"
#include "base/poison.h"
#include "engine/plain_columns.h"

enum {
    ROWS = 2000,
    SMALL_STACK = 256 << 10
};

// AddressSanitizer makes every frame several times larger.
#if EDDY_HAS_ASAN
enum {
    NESTING_STACK = 8 * SMALL_STACK
};
#else
enum {
    NESTING_STACK = SMALL_STACK
};
#endif

static uint64_t steps_run(const eddy_arena *arena) {
    return eddy_context_counter(arena->context, EDDY_COUNTER_STEPS_RUN);
}

// Row numbers, null at multiples of `period` unless that is 0.
static eddy_array *numbers(eddy_arena *arena, size_t period) {
    int64_t values[ROWS];
    bool valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        values[i] = (int64_t)i;
        valid[i] = period == 0 || i % period != 0;
    }
    return plain_integers(arena, values, ROWS,
                          period > 0 ? plain_bools(arena, valid, ROWS, NULL) : NULL);
}

static eddy_array *below(eddy_arena *arena, const eddy_array *array, int64_t limit) {
    eddy_array *result = NULL;
    return owned(arena, &result,
                 eddy_array_compare(&result, array, EDDY_LESS, constant_integer(arena, limit, ROWS),
                                    &test_error));
}

static uint64_t null_count(const eddy_array *array) {
    uint64_t count = 0;
    assert_ok(eddy_array_null_count(&count, array, &test_error));
    return count;
}

static void a_mask_becomes_the_validity(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_bool_state no_offset = {0};
    eddy_array *integers = numbers(&arena, 0);
    eddy_buffer bytes = eddy_buffer_slice(integers->buffers[0], 0, ROWS);
    extern const eddy_encoding eddy_encoding_bytebool;
    const eddy_array_parts others[] = {
        {.encoding = &eddy_encoding_bytebool,
         .dtype = eddy_dtype_bool(false),
         .length = ROWS,
         .buffers = &bytes,
         .buffer_count = 1},
        {.encoding = &eddy_encoding_bool,
         .dtype = eddy_dtype_bool(true),
         .length = ROWS,
         .buffers = &bytes,
         .buffer_count = 1,
         .state = &no_offset,
         .state_size = sizeof no_offset},
        eddy_array_parts_of(integers),
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(others); i++) {
        eddy_array *array = NULL;
        eddy_array *masked = NULL;
        owned(&arena, &array, eddy_array_make(&array, arena.context, &others[i], &test_error));
        uint64_t before = steps_run(&arena);
        owned(&arena, &masked,
              eddy_array_mask(&masked, array, below(&arena, numbers(&arena, 0), 300), &test_error));
        assert_int_equal(steps_run(&arena), before);
        assert_ptr_equal(masked->encoding, array->encoding);
        assert_ptr_equal(masked->buffers[0].data, array->buffers[0].data);
        assert_true(masked->dtype->is_nullable);
        assert_string_equal(eddy_array_encoding(masked->validity), "vortex.compare");
        assert_int_equal(null_count(masked), ROWS - 300);
    }
    eddy_arena_reset(&arena);
}

static void a_validity_array_keeps_the_mask_lazy(void **state) {
    eddy_arena arena = {.context = *state};
    bool all_true[ROWS];
    memset(all_true, true, sizeof all_true);
    eddy_array *array = plain_integers(&arena, (const int64_t *)numbers(&arena, 0)->buffers[0].data,
                                       ROWS, plain_bools(&arena, all_true, ROWS, NULL));
    eddy_array *masked = NULL;
    owned(&arena, &masked,
          eddy_array_mask(&masked, array, below(&arena, numbers(&arena, 10), 300), &test_error));
    assert_string_equal(eddy_array_encoding(masked), "vortex.mask");
    assert_int_equal(steps_run(&arena), 0);
    assert_int_equal(null_count(masked), ROWS - 270);
    eddy_arena_reset(&arena);
}

static void constant_outcomes_fold(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_array *unknown = below(&arena, numbers(&arena, 3), 5);
    eddy_array *never = NULL;
    eddy_array *nulls = NULL;
    eddy_array *result = NULL;
    owned(&arena, &never, eddy_constant_bool(&never, arena.context, false, ROWS, &test_error));
    owned(&arena, &nulls,
          eddy_constant_null(&nulls, arena.context, eddy_dtype_primitive(EDDY_I64, true), ROWS,
                             &test_error));
    assert_int_equal(unknown->validity_kind, EDDY_VALIDITY_ARRAY);
    assert_int_equal(below(&arena, numbers(&arena, 0), 5)->validity_kind, EDDY_ALL_VALID);
    assert_int_equal(below(&arena, nulls, 5)->validity_kind, EDDY_ALL_INVALID);
    assert_int_equal(
        owned(&arena, &result, eddy_array_and(&result, unknown, never, &test_error))->validity_kind,
        EDDY_ALL_VALID);
    assert_int_equal(owned(&arena, &result, eddy_array_mask(&result, unknown, never, &test_error))
                         ->validity_kind,
                     EDDY_ALL_INVALID);
    assert_int_equal(
        owned(&arena, &result, eddy_array_is_null(&result, unknown, &test_error))->validity_kind,
        EDDY_NON_NULLABLE);
    eddy_arena_reset(&arena);
}

static void validity_needs_no_values(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_array *result = NULL;
    owned(&arena, &result,
          eddy_array_arithmetic(&result, numbers(&arena, 2), EDDY_MULTIPLY, numbers(&arena, 5),
                                &test_error));
    owned(&arena, &result,
          eddy_array_arithmetic(&result, result, EDDY_DIVIDE, constant_integer(&arena, 0, ROWS),
                                &test_error));
    assert_int_equal(null_count(result), ROWS / 2 + ROWS / 5 - ROWS / 10);
    assert_int_equal(eddy_context_counter(arena.context, EDDY_COUNTER_VALUES_DECODED), 0);
    eddy_array *plain = NULL;
    assert_fails(eddy_array_compute(&plain, result, EDDY_STRINGS_DEFAULT, &test_error),
                 EDDY_EDIVISION, "in row 1");
    eddy_arena_reset(&arena);
}

typedef struct chain_run {
    eddy_context *context;
    size_t depth;
    uint64_t steps;
} chain_run;

// -1 is null.
static int chain_operand(size_t step, size_t row) {
    uint64_t seed = step % 7 * ROWS + row;
    uint64_t bits = test_random(&seed);
    return bits % 8 == 0 ? -1 : (int)(bits >> 8) & 1;
}

static int chain_model(size_t depth, size_t row) {
    int left = chain_operand(0, row);
    for (size_t step = 1; step <= depth; step++) {
        int right = chain_operand(step, row);
        int decisive = step % 2 == 0;
        left = left == decisive || right == decisive ? decisive : EDDY_MIN(left, right);
    }
    return left;
}

static void *run_chain(void *argument) {
    chain_run *run = argument;
    eddy_arena arena = {.context = run->context};
    eddy_array *columns[7];
    for (size_t k = 0; k < 7; k++) {
        bool values[ROWS];
        bool valid[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            values[i] = chain_operand(k, i) != 0;
            valid[i] = chain_operand(k, i) >= 0;
        }
        columns[k] = plain_bools(&arena, values, ROWS, plain_bools(&arena, valid, ROWS, NULL));
    }
    uint64_t before = steps_run(&arena);
    eddy_array *chain = eddy_array_retain(columns[0]);
    for (size_t step = 1; step <= run->depth; step++) {
        eddy_array *left = chain;
        assert_ok((step % 2 == 0 ? eddy_array_or : eddy_array_and)(&chain, left, columns[step % 7],
                                                                   &test_error));
        eddy_array_release(left);
    }
    eddy_array *validity = NULL;
    eddy_array *values = NULL;
    owned(&arena, &validity, eddy_array_validity(&validity, chain, &test_error));
    assert_int_equal(steps_run(&arena), before);
    owned(&arena, &validity,
          eddy_array_compute(&validity, validity, EDDY_STRINGS_DEFAULT, &test_error));
    owned(&arena, &values, eddy_array_compute(&values, chain, EDDY_STRINGS_DEFAULT, &test_error));
    for (size_t row = 0; row < ROWS; row += 97) {
        int64_t value = 0;
        int expected = chain_model(run->depth, row);
        assert_int_equal(plain_row(&value, values, row) ? value : -1, expected);
        plain_row(&value, validity, row);
        assert_int_equal(value, expected >= 0);
    }
    run->steps = steps_run(&arena) - before;
    eddy_arena_reset(&arena);
    eddy_array_release(chain);
    return NULL;
}

static void on_a_stack(size_t size, void *(*function)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, function, argument), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

static void a_deep_chain_takes_linear_work(void **state) {
    chain_run shallow = {*state, 1000, 0};
    chain_run deep = {*state, 100000, 0};
    on_a_stack(SMALL_STACK, run_chain, &shallow);
    on_a_stack(SMALL_STACK, run_chain, &deep);
    assert_in_range(deep.steps, 90 * shallow.steps, 101 * shallow.steps);
}

// Each level uses the one below in both branches, so a copy for each use would never end.
static void shared_nodes_are_not_copied_for_each_use(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_array *rows = numbers(&arena, 0);
    eddy_array *one = constant_integer(&arena, 1, ROWS);
    eddy_array *level = rows;
    for (int64_t depth = 1; depth <= 200; depth++) {
        eddy_array *up = NULL;
        eddy_array *down = NULL;
        eddy_array *condition = below(&arena, rows, depth);
        owned(&arena, &up, eddy_array_arithmetic(&up, level, EDDY_ADD, one, &test_error));
        owned(&arena, &down, eddy_array_arithmetic(&down, level, EDDY_SUBTRACT, one, &test_error));
        owned(&arena, &level, eddy_array_case_when(&level, &condition, &up, 1, down, &test_error));
    }
    eddy_scalar *value = NULL;
    assert_ok(eddy_array_get(&value, level, 50, &test_error));
    assert_int_equal(eddy_scalar_as_int(value), 50 + 150 - 50);
    assert_true(steps_run(&arena) < 30 * (uint64_t)200);
    eddy_scalar_release(value);
    eddy_arena_reset(&arena);
}

static void *run_nested_takes(void *context) {
    eddy_arena arena = {.context = context};
    eddy_array *rows = numbers(&arena, 0);
    eddy_array *one = constant_integer(&arena, 1, ROWS);
    eddy_array *array = rows;
    eddy_scalar *value = NULL;
    for (int64_t depth = 1; depth <= 1000; depth++) {
        owned(&arena, &array, eddy_array_take(&array, array, rows, &test_error));
        owned(&arena, &array, eddy_array_arithmetic(&array, array, EDDY_ADD, one, &test_error));
        if (depth != 60)
            continue;
        assert_ok(eddy_array_get(&value, array, 5, &test_error));
        assert_int_equal(eddy_scalar_as_int(value), 65);
        eddy_scalar_release(value);
    }
    assert_fails(eddy_array_get(&value, array, 5, &test_error), EDDY_ELIMIT, "limit of 200");
    eddy_arena_reset(&arena);
    return NULL;
}

static void nesting_past_the_limit_is_refused(void **state) {
    on_a_stack(NESTING_STACK, run_nested_takes, *state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(a_mask_becomes_the_validity),
        context_test(a_validity_array_keeps_the_mask_lazy),
        context_test(constant_outcomes_fold),
        context_test(validity_needs_no_values),
        context_test(a_deep_chain_takes_linear_work),
        context_test(shared_nodes_are_not_copied_for_each_use),
        context_test(nesting_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
