// Functions of bit-packed columns with nulls, which stay as narrow as their encodings allow.
#include "array/cursor.h"
#include "engine/plain_columns.h"
#include "engine/run.h"

enum {
    ROWS = 8 * EDDY_BLOCK,
    SPREAD = 500,
    START = 1031 // Of a slice that is out of phase with the packed blocks.
};

typedef struct packed {
    eddy_array *array;
    int64_t values[ROWS];
    bool valid[ROWS];
} packed;

static void pack(packed *out, eddy_arena *arena, int64_t base, uint64_t seed) {
    for (size_t i = 0; i < ROWS; i++) {
        out->values[i] = base + (int64_t)(test_random(&seed) % SPREAD);
        out->valid[i] = test_random(&seed) % 10 != 0;
    }
    const eddy_array *validity = plain_bools(arena, out->valid, ROWS, NULL);
    const eddy_array *plain = plain_integers(arena, out->values, ROWS, validity);
    owned(arena, &out->array, eddy_array_compress(&out->array, plain, NULL, &test_error));
    assert_string_equal(out->array->encoding->id, "fastlanes.for");
}

static eddy_array *rows_from_start(eddy_arena *arena, const eddy_array *array) {
    eddy_array *slice = NULL, *plain = NULL;
    owned(arena, &slice, eddy_array_slice(&slice, array, START, ROWS, &test_error));
    return owned(arena, &plain,
                 eddy_array_compute(&plain, slice, EDDY_STRINGS_DEFAULT, &test_error));
}

static void a_base_is_added_while_unpacking_under_nulls_too(void **state) {
    static packed column;
    eddy_arena arena = {.context = *state};
    pack(&column, &arena, -8000, 1);
    eddy_reader reader = eddy_reader_start(*state);
    eddy_binding binding = {.reader = &reader, .arena = {.context = *state}};
    eddy_cursor *cursor = NULL;
    eddy_vector block;
    assert_ok(eddy_cursor_open(&cursor, column.array, &binding, &test_error));
    eddy_rows rows = {.start = START, .count = EDDY_BLOCK};
    assert_ok(eddy_cursor_read(&block, cursor, &rows, &test_error));
    assert_int_equal(block.lane, EDDY_LANE_I16);
    for (size_t i = 0; i < EDDY_BLOCK; i++) {
        assert_int_equal(eddy_bit_get(block.valid, i), column.valid[START + i]);
        if (column.valid[START + i])
            assert_int_equal(((const int16_t *)block.data)[i], column.values[START + i]);
    }
    eddy_arena_reset(&binding.arena);
    eddy_arena_reset(&arena);
}

static void a_test_takes_its_nulls_from_a_bitmap_in_any_phase(void **state) {
    static const size_t STARTS[] = {0, 8, 64, START};
    static packed column;
    eddy_arena arena = {.context = *state};
    pack(&column, &arena, -8000, 1);
    for (size_t round = 0; round < EDDY_COUNT_OF(STARTS); round++) {
        size_t start = STARTS[round], stop = ROWS - 5;
        eddy_array *slice = NULL, *lazy = NULL, *plain = NULL;
        owned(&arena, &slice, eddy_array_slice(&slice, column.array, start, stop, &test_error));
        const eddy_array *limit = constant_integer(&arena, -7700, stop - start);
        owned(&arena, &lazy, eddy_array_compare(&lazy, slice, EDDY_LESS, limit, &test_error));
        owned(&arena, &plain, eddy_array_compute(&plain, lazy, EDDY_STRINGS_DEFAULT, &test_error));
        for (size_t i = start; i < stop; i++) {
            int64_t passes = 0;
            assert_int_equal(plain_row(&passes, plain, i - start), column.valid[i]);
            assert_true(!column.valid[i] || passes == (column.values[i] < -7700));
        }
    }
    eddy_arena_reset(&arena);
}

static void products_of_narrow_factors_are_exact(void **state) {
    static const int64_t BASES[] = {-8000, INT32_MIN, INT32_MAX - SPREAD, 3000000000};
    static packed left, right;
    for (size_t round = 0; round < EDDY_COUNT_OF(BASES) * EDDY_COUNT_OF(BASES); round++) {
        eddy_arena arena = {.context = *state};
        pack(&left, &arena, BASES[round % EDDY_COUNT_OF(BASES)], 1);
        pack(&right, &arena, BASES[round / EDDY_COUNT_OF(BASES)], 2);
        // The product is first the result, and then an operand.
        eddy_array *results[2] = {0};
        owned(&arena, &results[0],
              eddy_array_arithmetic(&results[0], left.array, EDDY_MULTIPLY, right.array,
                                    &test_error));
        owned(&arena, &results[1],
              eddy_array_arithmetic(&results[1], results[0], EDDY_ADD,
                                    constant_integer(&arena, 1, ROWS), &test_error));
        for (int added = 0; added < 2; added++) {
            const eddy_array *plain = rows_from_start(&arena, results[added]);
            for (size_t i = START; i < ROWS; i++) {
                int64_t value = 0;
                bool is_valid = left.valid[i] && right.valid[i];
                assert_int_equal(plain_row(&value, plain, i - START), is_valid);
                assert_true(!is_valid || value == left.values[i] * right.values[i] + added);
            }
        }
        eddy_arena_reset(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(a_base_is_added_while_unpacking_under_nulls_too),
        context_test(a_test_takes_its_nulls_from_a_bitmap_in_any_phase),
        context_test(products_of_narrow_factors_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
