// Circuits, direct calls and sieves, which do not step through a program for each block, against
// plain loops. The lengths and offsets cross their edges: a word, a block, and the several blocks
// that a circuit or a sieve takes at once.
#include "engine/plain_columns.h"
#include "engine/run.h"

enum {
    ROWS = 4 * 8192 + 1500,
    POOL = 12,
    UNKNOWN = -1
};

static const size_t STARTS[] = {0, 1, 64, 1031};
static const size_t LENGTHS[] = {0, 1, 63, 1024, 8192, 8193, 4 * 8192 + 77};

// An array of booleans, and each of its rows as 0, 1 or UNKNOWN.
typedef struct modelled {
    eddy_array *array;
    int8_t rows[ROWS];
} modelled;

static eddy_array *sliced(eddy_arena *arena, const eddy_array *array, size_t start, size_t length) {
    eddy_array *slice = NULL;
    return owned(arena, &slice,
                 eddy_array_slice(&slice, array, start, start + length, &test_error));
}

static eddy_array *computed(eddy_arena *arena, const eddy_array *array) {
    eddy_array *plain = NULL;
    return owned(arena, &plain,
                 eddy_array_compute(&plain, array, EDDY_STRINGS_DEFAULT, &test_error));
}

static void draw_leaf(modelled *out, eddy_arena *arena, size_t length, uint64_t *seed) {
    static bool values[ROWS], valid[ROWS];
    bool has_nulls = test_random(seed) % 4 != 0;
    size_t start = STARTS[test_random(seed) % EDDY_COUNT_OF(STARTS)];
    for (size_t i = 0; i < start + length; i++) {
        uint64_t bits = test_random(seed);
        values[i] = bits & 8;
        valid[i] = !has_nulls || bits % 8 != 0;
    }
    for (size_t i = 0; i < length; i++)
        out->rows[i] = (int8_t)(valid[start + i] ? values[start + i] : UNKNOWN);
    eddy_array *validity = has_nulls ? plain_bools(arena, valid, start + length, NULL) : NULL;
    out->array = sliced(arena, plain_bools(arena, values, start + length, validity), start, length);
}

typedef enum gate {
    AND,
    OR,
    NOT,
    IS_NULL,
    MASK,
    GATE_COUNT
} gate;

static int gate_row(gate kind, int left, int right) {
    if (kind == NOT)
        return left == UNKNOWN ? UNKNOWN : !left;
    if (kind == IS_NULL)
        return left == UNKNOWN;
    if (kind == MASK)
        return right == 1 ? left : UNKNOWN;
    int decisive = kind == OR;
    return left == decisive || right == decisive ? decisive : EDDY_MIN(left, right);
}

static eddy_status gate_array(eddy_array **out, gate kind, const eddy_array *left,
                              const eddy_array *right) {
    if (kind == NOT || kind == IS_NULL)
        return (kind == NOT ? eddy_array_not : eddy_array_is_null)(out, left, &test_error);
    if (kind == MASK)
        return eddy_array_mask(out, left, right, &test_error);
    return (kind == AND ? eddy_array_and : eddy_array_or)(out, left, right, &test_error);
}

static void check_bools(eddy_arena *arena, const modelled *given, uint64_t *seed) {
    size_t length = given->array->length;
    const eddy_array *plain = computed(arena, given->array);
    uint64_t nulls = 0, truths = 0, counted = 0;
    for (size_t i = 0; i < length; i++) {
        int64_t value = 0;
        assert_int_equal(plain_row(&value, plain, i) ? value : UNKNOWN, given->rows[i]);
        nulls += given->rows[i] == UNKNOWN;
        truths += given->rows[i] == 1;
    }
    assert_ok(eddy_array_null_count(&counted, given->array, &test_error));
    assert_int_equal(counted, nulls);
    eddy_array *kept = NULL;
    owned(arena, &kept, eddy_array_filter(&kept, plain, given->array, &test_error));
    assert_int_equal(kept->length, truths);
    if (length == 0)
        return;
    size_t row = test_random(seed) % length;
    eddy_scalar *one = NULL;
    assert_ok(eddy_array_get(&one, given->array, row, &test_error));
    assert_int_equal(eddy_scalar_is_null(one) ? UNKNOWN : eddy_scalar_as_bool(one),
                     given->rows[row]);
    eddy_scalar_release(one);
}

// The same rows in two chunks, which only a cursor can read.
static eddy_array *in_chunks(eddy_arena *arena, const eddy_array *array) {
    size_t edge = array->length / 3;
    eddy_array *chunks[] = {sliced(arena, array, 0, edge),
                            sliced(arena, array, edge, array->length - edge)};
    eddy_array *whole = NULL;
    return owned(arena, &whole, eddy_array_concatenate(&whole, chunks, 2, &test_error));
}

static void check_logic(eddy_context *context, bool is_chunked) {
    static modelled pool[POOL];
    uint64_t seed = 3;
    for (size_t round = 0; round < 4 * EDDY_COUNT_OF(LENGTHS); round++) {
        eddy_arena arena = {.context = context};
        size_t length = LENGTHS[round % EDDY_COUNT_OF(LENGTHS)];
        for (size_t made = 0; made < 3; made++) {
            draw_leaf(&pool[made], &arena, length, &seed);
            if (is_chunked)
                pool[made].array = in_chunks(&arena, pool[made].array);
        }
        for (size_t made = 3; made < POOL; made++) {
            const modelled *left = &pool[made - 1 - test_random(&seed) % 2];
            const modelled *right = &pool[test_random(&seed) % made];
            gate kind = (gate)(test_random(&seed) % GATE_COUNT);
            modelled *out = &pool[made];
            owned(&arena, &out->array, gate_array(&out->array, kind, left->array, right->array));
            for (size_t i = 0; i < length; i++)
                out->rows[i] = (int8_t)gate_row(kind, left->rows[i], right->rows[i]);
            check_bools(&arena, out, &seed);
        }
        eddy_arena_reset(&arena);
    }
}

static void logic_on_bitmaps_matches_three_valued_rows(void **state) {
    check_logic(*state, false);
}

static void logic_on_chunks_matches_three_valued_rows(void **state) {
    check_logic(*state, true);
}

// Row `i` is `i`, but at each multiple of `period` it is null, over INT64_MAX.
static eddy_array *numbers_over_garbage(eddy_arena *arena, size_t period) {
    static int64_t values[ROWS];
    static bool valid[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        valid[i] = i % period != 0;
        values[i] = valid[i] ? (int64_t)i : INT64_MAX;
    }
    return plain_integers(arena, values, ROWS, plain_bools(arena, valid, ROWS, NULL));
}

static void one_operation_on_plain_slices_matches_its_rows(void **state) {
    static modelled above;
    eddy_arena arena = {.context = *state};
    uint64_t seed = 5;
    const eddy_array *sevens = numbers_over_garbage(&arena, 7);
    const eddy_array *fives = numbers_over_garbage(&arena, 5);
    for (size_t round = 0; round < EDDY_COUNT_OF(STARTS) * EDDY_COUNT_OF(LENGTHS); round++) {
        size_t start = STARTS[round % EDDY_COUNT_OF(STARTS)];
        size_t length = LENGTHS[round / EDDY_COUNT_OF(STARTS)];
        const eddy_array *left = sliced(&arena, sevens, start, length);
        eddy_array *sum = NULL;
        owned(&arena, &sum,
              eddy_array_arithmetic(&sum, left, EDDY_ADD, sliced(&arena, fives, 3, length),
                                    &test_error));
        sum = computed(&arena, sum);
        for (size_t i = 0; i < length; i++) {
            int64_t value = 0;
            bool is_valid = (start + i) % 7 != 0 && (3 + i) % 5 != 0;
            assert_int_equal(plain_row(&value, sum, i), is_valid);
            assert_true(!is_valid || value == (int64_t)(start + 3 + 2 * i));
        }

        eddy_comparison comparison = round % 3 == 0 ? EDDY_NOT_EQUAL : EDDY_GREATER;
        owned(&arena, &above.array,
              eddy_array_compare(&above.array, left, comparison,
                                 constant_integer(&arena, 1040, length), &test_error));
        for (size_t i = 0; i < length; i++) {
            bool holds = comparison == EDDY_GREATER ? start + i > 1040 : start + i != 1040;
            above.rows[i] = (int8_t)((start + i) % 7 == 0 ? UNKNOWN : holds);
        }
        check_bools(&arena, &above, &seed);
    }
    eddy_arena_reset(&arena);
}

static void a_late_failure_names_its_row(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_array *sum = NULL;
    eddy_array *result = NULL;
    // Row 7,000 would be the first to overflow, but it is null.
    owned(&arena, &sum,
          eddy_array_arithmetic(&sum, numbers_over_garbage(&arena, 7), EDDY_ADD,
                                constant_integer(&arena, INT64_MAX - 6999, ROWS), &test_error));
    assert_fails(eddy_array_compute(&result, sum, EDDY_STRINGS_DEFAULT, &test_error),
                 EDDY_EOVERFLOW, "in row 7001");
    eddy_arena_reset(&arena);
}

static void a_late_zero_divisor_counts_only_where_it_is_valid(void **state) {
    static int64_t dividends[ROWS], divisors[ROWS];
    static bool valid[ROWS];
    eddy_arena arena = {.context = *state};
    for (size_t i = 0; i < ROWS; i++) {
        // One block has a dividend that no double holds.
        dividends[i] = i == 20001 ? INT64_MAX - 1 : ((int64_t)i - 9000) * 1000003;
        valid[i] = i % 9 != 0;
        divisors[i] = valid[i] ? (int64_t)(i % 100) * 2 - 101 : 0;
    }
    divisors[ROWS - 2] = 0;
    valid[ROWS - 2] = true;
    const eddy_array *left = plain_integers(&arena, dividends, ROWS, NULL);
    const eddy_array *right =
        plain_integers(&arena, divisors, ROWS, plain_bools(&arena, valid, ROWS, NULL));
    for (eddy_arithmetic operation = EDDY_DIVIDE; operation <= EDDY_REMAINDER; operation++) {
        eddy_array *lazy = NULL, *none = NULL;
        owned(&arena, &lazy, eddy_array_arithmetic(&lazy, left, operation, right, &test_error));
        assert_fails(eddy_array_compute(&none, lazy, EDDY_STRINGS_DEFAULT, &test_error),
                     EDDY_EDIVISION, "in row 34266");
        const eddy_array *plain = computed(&arena, sliced(&arena, lazy, 5, ROWS - 7));
        for (size_t i = 5; i < ROWS - 2; i++) {
            int64_t value = 0, a = dividends[i], b = divisors[i];
            assert_int_equal(plain_row(&value, plain, i - 5), valid[i]);
            assert_true(!valid[i] || value == (operation == EDDY_DIVIDE ? a / b : a % b));
        }
    }
    eddy_arena_reset(&arena);
}

// The same rows, in a bitmap that starts `start` bits into its buffer.
static eddy_array *at_bit_offset(eddy_arena *arena, const eddy_array *array, size_t start) {
    return computed(arena, sliced(arena, array, start, array->length - start));
}

static void inverting_a_bitmap_shares_its_validity(void **state) {
    static bool values[ROWS], valid[ROWS];
    static modelled inverted;
    eddy_arena arena = {.context = *state};
    uint64_t seed = 7;
    for (size_t i = 0; i < ROWS; i++) {
        values[i] = test_random(&seed) % 2;
        valid[i] = i % 7 != 0;
    }
    for (size_t round = 0; round < 2 * EDDY_COUNT_OF(STARTS); round++) {
        size_t start = STARTS[round / 2], stop = start + 8192 + round % 2 * 13;
        const eddy_array *bitmap = at_bit_offset(
            &arena, plain_bools(&arena, values, stop, plain_bools(&arena, valid, stop, NULL)),
            start);
        owned(&arena, &inverted.array, eddy_array_not(&inverted.array, bitmap, &test_error));
        for (size_t i = start; i < stop; i++)
            inverted.rows[i - start] = (int8_t)(valid[i] ? !values[i] : UNKNOWN);
        check_bools(&arena, &inverted, &seed);
        assert_ptr_equal(computed(&arena, inverted.array)->validity, bitmap->validity);
    }
    eddy_arena_reset(&arena);
}

// A machine keeps a literal from block to block, and starts a CASE with its constant branch.
static void literals_hold_whichever_branches_a_block_takes(void **state) {
    static int64_t values[ROWS];
    static bool picks[ROWS];
    eddy_arena arena = {.context = *state};
    for (size_t i = 0; i < ROWS; i++) {
        values[i] = (int64_t)i;
        picks[i] = i / EDDY_BLOCK % 4 == 1 || (i / EDDY_BLOCK % 4 != 2 && i % 3 == 0);
    }
    eddy_array *sum = NULL, *chosen = NULL;
    owned(&arena, &sum,
          eddy_array_arithmetic(&sum, plain_integers(&arena, values, ROWS, NULL), EDDY_ADD,
                                constant_integer(&arena, 5, ROWS), &test_error));
    owned(&arena, &chosen,
          eddy_array_zip(&chosen, plain_bools(&arena, picks, ROWS, NULL), sum,
                         constant_integer(&arena, -1, ROWS), &test_error));
    chosen = computed(&arena, chosen);
    for (size_t i = 0; i < ROWS; i++) {
        int64_t value = 0;
        assert_true(plain_row(&value, chosen, i));
        assert_int_equal(value, picks[i] ? (int64_t)i + 5 : -1);
    }
    eddy_arena_reset(&arena);
}

// Literals lie outside every branch, so only a read that wants no row skips one.
static void a_literal_outlasts_a_read_that_wants_nothing(void **state) {
    static const int64_t VALUES[] = {10, 20, 30};
    eddy_arena arena = {.context = *state};
    eddy_array *sum = NULL;
    owned(&arena, &sum,
          eddy_array_arithmetic(&sum, plain_integers(&arena, VALUES, 3, NULL), EDDY_ADD,
                                constant_integer(&arena, 5, 3), &test_error));
    eddy_reader reader = eddy_reader_start(*state);
    eddy_binding binding = {.reader = &reader, .arena = {.context = *state}};
    eddy_cursor *cursor = NULL;
    assert_ok(eddy_cursor_open(&cursor, sum, &binding, &test_error));
    for (size_t row = 0; row < 3; row++) {
        eddy_rows one = {.start = row, .count = 1};
        eddy_rows none = {.count = 3, .demand = EDDY_NO_BITS.words};
        eddy_vector read;
        assert_ok(eddy_cursor_read(&read, cursor, &one, &test_error));
        assert_true(eddy_bit_or_all(read.valid, 0));
        assert_int_equal(eddy_integer_at(read.data, read.lane, 0), VALUES[row] + 5);
        assert_ok(eddy_cursor_read(&read, cursor, &none, &test_error));
    }
    eddy_arena_reset(&binding.arena);
    eddy_arena_reset(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(logic_on_bitmaps_matches_three_valued_rows),
        context_test(logic_on_chunks_matches_three_valued_rows),
        context_test(one_operation_on_plain_slices_matches_its_rows),
        context_test(a_late_failure_names_its_row),
        context_test(a_late_zero_divisor_counts_only_where_it_is_valid),
        context_test(inverting_a_bitmap_shares_its_validity),
        context_test(literals_hold_whichever_branches_a_block_takes),
        context_test(a_literal_outlasts_a_read_that_wants_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
