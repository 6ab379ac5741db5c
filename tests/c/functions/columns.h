// Plain columns for testing functions. Everything made here is freed when the test ends.
#pragma once

#include <math.h>
#include <stdio.h>

#include "array/vector.h"
#include "encodings/plain.h"
#include "support/harness.h"
#include "types/half.h"

enum {
    ROWS = EDDY_BLOCK + 77 // A whole block, and a ragged one.
};

static eddy_arena pool;
static uint64_t seed;

static inline int make_pool(void **state) {
    int status = test_make_context(state);
    pool = (eddy_arena){.context = *state};
    seed = 1;
    return status;
}

static inline int drop_pool(void **state) {
    eddy_arena_reset(&pool);
    return test_drop_context(state);
}

#define column_test(function) cmocka_unit_test_setup_teardown(function, make_pool, drop_pool)

static inline uint64_t pick(uint64_t count) {
    return test_random(&seed) % count;
}

static inline eddy_array *kept(eddy_array *array) {
    assert_ok(eddy_array_tie(&pool, array, &test_error));
    return array;
}

static inline void drop_scalar(void *scalar) {
    eddy_scalar_release(scalar);
}

static inline eddy_scalar *kept_scalar(eddy_scalar *scalar) {
    assert_ok(eddy_arena_defer(&pool, drop_scalar, scalar, &test_error));
    return scalar;
}

static inline void drop_dtype(void *dtype) {
    eddy_dtype_release(dtype);
}

static inline const eddy_dtype *primitive(eddy_ptype ptype) {
    return eddy_dtype_primitive(ptype, true);
}

static inline const eddy_dtype *decimal(int precision, int scale) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, pool.context, precision, scale, true, &test_error));
    assert_ok(eddy_arena_defer(&pool, drop_dtype, (void *)dtype, &test_error));
    return dtype;
}

static inline const eddy_dtype *temporal(eddy_temporal kind, eddy_time_unit unit) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_temporal(&dtype, pool.context, kind, unit, NULL, true, &test_error));
    assert_ok(eddy_arena_defer(&pool, drop_dtype, (void *)dtype, &test_error));
    return dtype;
}

// Makes an array from `parts`, and releases its buffers.
static inline eddy_array *from_parts(eddy_array_parts parts) {
    eddy_array *array = NULL;
    assert_ok(eddy_array_make(&array, pool.context, &parts, &test_error));
    for (size_t i = 0; i < parts.buffer_count; i++)
        eddy_buffer_release((eddy_buffer *)&parts.buffers[i]);
    return kept(array);
}

static inline eddy_buffer zeroed_buffer(size_t size) {
    eddy_buffer buffer;
    assert_ok(eddy_buffer_new(&buffer, pool.context, size + 8, &test_error));
    memset(buffer.data, 0, buffer.size);
    buffer.size = size;
    return buffer;
}

// `valid` is an array, or NULL for a non-nullable column.
static inline eddy_array *booleans(const bool *values, const eddy_array *valid, size_t count) {
    eddy_buffer bits = zeroed_buffer((count + 7) / 8);
    for (size_t i = 0; i < count; i++)
        eddy_bit_put((uint64_t *)bits.data, i, values[i]);
    eddy_bool_state state = {0};
    return from_parts((eddy_array_parts){.encoding = &eddy_encoding_bool,
                                         .dtype = eddy_dtype_bool(valid != NULL),
                                         .length = count,
                                         .buffers = &bits,
                                         .buffer_count = 1,
                                         .validity = valid,
                                         .state = &state,
                                         .state_size = sizeof state});
}

// A nullable column that stores `values` in `lane`, null rows too. Integers in a lane that is not
// their dtype's get there by a widening cast. `valid` may be NULL.
static inline eddy_array *numbers(const eddy_dtype *dtype, eddy_lane lane,
                                  const eddy_number *values, const bool *valid, size_t count) {
    size_t size = eddy_lane_size(lane);
    eddy_buffer buffer = zeroed_buffer(count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(buffer.data + i * size, &values[i], size);
    bool is_decimal = dtype->kind == EDDY_KIND_DECIMAL;
    eddy_decimal_state state = {lane};
    eddy_array *array = from_parts((eddy_array_parts){
        .encoding = is_decimal ? &eddy_encoding_decimal : &eddy_encoding_primitive,
        .dtype = is_decimal || lane == dtype->lane ? dtype : primitive((eddy_ptype)lane),
        .length = count,
        .buffers = &buffer,
        .buffer_count = 1,
        .validity = valid != NULL ? booleans(valid, NULL, count) : NULL,
        .state = is_decimal ? &state : NULL,
        .state_size = is_decimal ? sizeof state : 0});
    assert_ok(eddy_array_cast(&array, array, dtype, &test_error));
    return kept(array);
}

// A NULL string is a null row.
static inline eddy_array *strings(const char *const *values, size_t count) {
    eddy_buffer buffers[] = {zeroed_buffer(count * 100), zeroed_buffer(count * sizeof(eddy_view))};
    bool valid[ROWS];
    for (size_t i = 0; i < count; i++) {
        valid[i] = values[i] != NULL;
        eddy_bytes text = eddy_bytes_of(valid[i] ? values[i] : "");
        memcpy(buffers[0].data + 100 * i, text.data, text.size);
        ((eddy_view *)buffers[1].data)[i] = eddy_view_of(text, 0, (uint32_t)(100 * i));
    }
    return from_parts((eddy_array_parts){.encoding = &eddy_encoding_varbinview,
                                         .dtype = eddy_dtype_utf8(true),
                                         .length = count,
                                         .buffers = buffers,
                                         .buffer_count = 2,
                                         .validity = booleans(valid, NULL, count)});
}

static inline eddy_scalar *row_of(const eddy_array *array, uint64_t row) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_array_get(&value, array, row, &test_error));
    return kept_scalar(value);
}

static inline eddy_array *repeated(const eddy_scalar *value, uint64_t length) {
    eddy_array *array = NULL;
    assert_ok(eddy_array_constant(&array, value, length, &test_error));
    return kept(array);
}

static inline eddy_array *computed(const eddy_array *array) {
    eddy_array *plain = NULL;
    assert_ok(eddy_array_compute(&plain, array, EDDY_STRINGS_VIEW, &test_error));
    return kept(plain);
}

static inline eddy_number integer(eddy_i128 value) {
    return (eddy_number){.integer = eddy_i256_of(value)};
}

static inline eddy_number floating(eddy_lane lane, double value) {
    eddy_number number = integer(0);
    if (lane == EDDY_LANE_F16)
        number.f16 = eddy_half_from_double(value);
    else if (lane == EDDY_LANE_F32)
        number.f32 = (float)value;
    else
        number.f64 = value;
    return number;
}

static inline double as_double(eddy_lane lane, eddy_number number) {
    if (lane == EDDY_LANE_F16)
        return eddy_half_to_float(number.f16);
    return lane == EDDY_LANE_F32 ? number.f32 : number.f64;
}

// Negative, zero or positive, with every NaN equal and greatest.
static inline int order_of(eddy_lane lane, eddy_number left, eddy_number right) {
    if (!eddy_lane_is_float(lane))
        return eddy_i256_compare(left.integer, right.integer);
    double a = as_double(lane, left), b = as_double(lane, right);
    return isnan(a) || isnan(b) ? (isnan(a) != 0) - (isnan(b) != 0) : (a > b) - (a < b);
}

static inline bool dtype_can_hold(const eddy_dtype *dtype, eddy_i256 value) {
    return dtype->kind == EDDY_KIND_DECIMAL
               ? eddy_i256_fits_precision(value, (unsigned)dtype->precision)
               : eddy_i256_fits_lane(value, dtype->lane);
}

// A random column and what it holds.
typedef struct sample {
    eddy_array *array;
    eddy_lane lane;
    eddy_number values[ROWS];
    bool valid[ROWS];
} sample;

static inline eddy_i256 random_integer(unsigned bits) {
    eddy_i256 value = {{0}};
    uint64_t kind = pick(8); // Mostly random bits, but also all ones and none.
    for (unsigned limb = 0; 64 * limb < bits && kind != 0; limb++)
        value.limbs[limb] =
            (kind == 1 ? UINT64_MAX : test_random(&seed)) & eddy_low_bits(bits - 64 * limb);
    if (pick(2) == 0)
        eddy_i256_subtract(&value, eddy_i256_of(-1), value);
    return value;
}

static inline eddy_number random_number(const eddy_dtype *dtype, eddy_lane lane, unsigned bits) {
    static const double EDGES[] = {0.0, -0.0, 1.5, -2.5, INFINITY, -INFINITY, NAN, -NAN};
    if (eddy_lane_is_float(lane))
        return floating(lane, pick(3) == 0 ? EDGES[pick(8)] : ((double)pick(4000) - 2000) / 7);
    for (;; bits -= bits > 0 && pick(4) == 0) {
        eddy_i256 value = random_integer(bits);
        if (eddy_i256_fits_lane(value, lane) && dtype_can_hold(dtype, value))
            return (eddy_number){.integer = value};
    }
}

static inline eddy_lane random_lane(const eddy_dtype *dtype) {
    if (dtype->kind == EDDY_KIND_DECIMAL)
        return eddy_lane_signed((unsigned)pick(eddy_lane_log2(dtype->lane) + 1));
    eddy_lane lane = (eddy_lane)pick(8);
    bool is_narrower = eddy_dtype_is_integer(dtype) &&
                       eddy_lane_min(lane) >= eddy_lane_min(dtype->lane) &&
                       eddy_lane_max(lane) <= eddy_lane_max(dtype->lane);
    return is_narrower ? lane : dtype->lane;
}

// In a random lane and range; constant, or flat with or without nulls that hide garbage.
static inline sample *random_sample(const eddy_dtype *dtype) {
    sample *made = eddy_arena_allocate(&pool, sizeof *made);
    eddy_lane lane = made->lane = random_lane(dtype);
    unsigned width = EDDY_MIN(8 * (unsigned)eddy_lane_size(lane), 255);
    unsigned bits = pick(2) == 0 ? width : (unsigned)pick(width);
    bool is_constant = pick(4) == 0, has_nulls = !is_constant && pick(2) == 0;
    bool has_garbage = pick(2) == 0;
    for (size_t i = 0; i < ROWS; i++) {
        made->values[i] = is_constant && i > 0 ? made->values[0] : random_number(dtype, lane, bits);
        made->valid[i] = !has_nulls || pick(5) != 0;
        if (!made->valid[i] && has_garbage)
            test_random_bytes(&made->values[i], sizeof(eddy_number), &seed);
    }
    made->array = numbers(dtype, lane, made->values, has_nulls ? made->valid : NULL, ROWS);
    if (is_constant)
        made->array = repeated(row_of(made->array, 0), ROWS);
    return made;
}

// Any number type; with `is_exact`, any but a float.
static inline const eddy_dtype *random_dtype(bool is_exact) {
    static const int DECIMALS[][2] = {{2, 1},  {9, 0},  {15, 2},  {18, 4}, {19, -2},
                                      {38, 3}, {39, 5}, {50, 20}, {76, 10}};
    if (pick(2) == 0)
        return primitive((eddy_ptype)pick(is_exact ? EDDY_F16 : EDDY_F64 + 1));
    const int *shape = DECIMALS[pick(EDDY_COUNT_OF(DECIMALS))];
    return decimal(shape[0], shape[1]);
}

// What a function should give in each row. A row that fails has a status other than EDDY_OK.
typedef struct outcome {
    eddy_number values[ROWS];
    bool valid[ROWS];
    eddy_status statuses[ROWS];
} outcome;

static inline outcome *new_outcome(void) {
    return eddy_arena_zeroed(&pool, 1, sizeof(outcome));
}

static inline void assert_rows(const eddy_array *array, const outcome *expected) {
    const eddy_array *plain = computed(array);
    eddy_lane lane = plain->dtype->lane;
    for (size_t row = 0; row < ROWS; row++) {
        const eddy_scalar *value = row_of(plain, row);
        bool is_valid = expected->valid[row] && expected->statuses[row] == EDDY_OK;
        if (value->is_null == is_valid ||
            (is_valid && order_of(lane, value->number, expected->values[row]) != 0)) {
            char tree[1000];
            eddy_array_format_tree(tree, sizeof tree, array);
            fail_msg("row %zu is wrong in\n%s", row, tree);
        }
    }
}

// Failing rows must fail when they are wanted, and not when a CASE leaves them out.
static inline void assert_outcome(eddy_array *array, const outcome *expected) {
    bool succeeds[ROWS];
    size_t failures = 0;
    for (size_t row = ROWS; row-- > 0;) {
        succeeds[row] = !expected->valid[row] || expected->statuses[row] == EDDY_OK;
        if (succeeds[row] || failures++ % 97 != 0)
            continue;
        assert_true(array->can_fail);
        eddy_scalar *value = NULL;
        assert_fails(eddy_array_get(&value, array, row, &test_error), expected->statuses[row], "");
    }
    if (failures > 0) {
        eddy_array *plain = NULL, *guard = booleans(succeeds, NULL, ROWS);
        assert_int_not_equal(eddy_array_compute(&plain, array, EDDY_STRINGS_VIEW, NULL), EDDY_OK);
        eddy_array *value = array;
        assert_ok(eddy_array_case_when(&array, &guard, &value, 1, NULL, &test_error));
        kept(array);
    }
    assert_rows(array, expected);
}

// Compares each row's text, as eddy_scalar_format() writes it, with `expected`, split at "|".
static inline void assert_reads(const eddy_array *array, const char *expected) {
    const eddy_array *plain = computed(array);
    char text[2000];
    eddy_printer printer = eddy_printer_into(text, sizeof text);
    for (uint64_t row = 0; row < plain->length; row++) {
        const eddy_scalar *value = row_of(plain, row);
        char cell[300] = "null";
        if (!value->is_null && value->dtype->lane == EDDY_LANE_VIEW)
            snprintf(cell, sizeof cell, "%.*s", EDDY_BYTES_ARGS(value->bytes));
        else if (!value->is_null)
            eddy_scalar_format(cell, sizeof cell, value);
        eddy_print(&printer, "%s%s", row > 0 ? "|" : "", cell);
    }
    assert_string_equal(text, expected);
}
