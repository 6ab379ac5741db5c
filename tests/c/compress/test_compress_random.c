// Random columns of many shapes, which must come back whatever is chosen for them.
#include "compress/round_trip.h"
#include "support/budget.h"

static column input;

static uint64_t below(uint64_t *seed, uint64_t limit) {
    return (test_random(seed) >> 8) % limit;
}

static const eddy_dtype *random_dtype(eddy_context *context, uint64_t *seed) {
    static const int PRECISIONS[] = {38, 76};
    bool nullable = below(seed, 2) == 0;
    uint64_t choice = below(seed, 18);
    const eddy_dtype *dtype = NULL;
    if (choice <= EDDY_F64)
        return eddy_dtype_primitive((eddy_ptype)choice, nullable);
    if (choice <= 12)
        return eddy_dtype_primitive(EDDY_F64, nullable);
    if (choice == 13)
        return eddy_dtype_bool(nullable);
    if (choice <= 15)
        assert_ok(
            eddy_dtype_decimal(&dtype, context, PRECISIONS[choice - 14], 2, nullable, &test_error));
    else
        assert_ok(eddy_dtype_temporal(&dtype, context, EDDY_TEMPORAL_TIMESTAMP,
                                      (eddy_time_unit)below(seed, 4), NULL, nullable, &test_error));
    return dtype;
}

static void put_number(size_t row, uint64_t value, double scale) {
    eddy_lane lane = input.dtype->lane;
    if (scale != 0 && (lane == EDDY_LANE_F32 || lane == EDDY_LANE_F64))
        put_float(&input, row, (double)(int64_t)value / scale);
    else
        put_bits(&input, row, value);
}

// Each of these traits is there or not at random: drift, a stride, runs, a fill and outliers.
static void fill_values(uint64_t *seed) {
    static const uint64_t BASES[] = {
        0, 0, 1000, (uint64_t)-20, (uint64_t)INT64_MIN, UINT64_MAX - 70, 120};
    static const uint64_t STEPS[] = {1, 1, 1, 6, 100, 3600000000, 0x9e3779b97f4a7c15};
    static const uint64_t EDGES[] = {
        0, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN, 0x7ff8000000000001, 0x80000000, 127, 128};
    static const double SCALES[] = {0, 1, 100, 100000, 3};
    static const uint64_t RARITIES[] = {1, 1, 2, 20, 3000};
    uint64_t base = BASES[below(seed, EDDY_COUNT_OF(BASES))];
    uint64_t step = STEPS[below(seed, EDDY_COUNT_OF(STEPS))];
    double scale = SCALES[below(seed, EDDY_COUNT_OF(SCALES))];
    uint64_t noise = eddy_low_bits(below(seed, below(seed, 2) == 0 ? 10 : 65));
    uint64_t drift = below(seed, 2) == 0 ? 0 : below(seed, 7) - 2;
    uint64_t run = RARITIES[below(seed, EDDY_COUNT_OF(RARITIES))];
    uint64_t unfilled = below(seed, 3) == 0 ? RARITIES[below(seed, EDDY_COUNT_OF(RARITIES))] : 1;
    uint64_t outliers = below(seed, 3) == 0 ? 20 + below(seed, 2000) : 0;
    uint64_t value = base;
    for (size_t row = 0; row < input.count; row++) {
        if (below(seed, run) == 0)
            value = base + step * ((test_random(seed) & noise) + row * drift);
        put_number(row, below(seed, unfilled) == 0 ? value : base, scale);
        if (outliers == 0 || below(seed, outliers) > 0)
            continue;
        put_bits(&input, row, EDGES[below(seed, EDDY_COUNT_OF(EDGES))] >> (outliers % 3 * 20));
        if (input.dtype->storage->kind == EDDY_KIND_DECIMAL && outliers % 2 == 0)
            input.data[row * eddy_lane_size(input.dtype->lane) + 9] ^= 1;
    }
}

static void fill_nulls(uint64_t *seed) {
    static const uint64_t PER_THOUSAND[] = {0, 1, 100, 500, 990, 1000};
    uint64_t share = PER_THOUSAND[below(seed, EDDY_COUNT_OF(PER_THOUSAND))];
    uint64_t run = below(seed, 2) == 0 ? 1 : 300;
    bool is_valid = true;
    for (size_t row = 0; row < input.count && input.dtype->is_nullable; row++) {
        is_valid = below(seed, run) == 0 ? below(seed, 1000) >= share : is_valid;
        eddy_bit_put(input.valid, row, is_valid);
    }
}

static void fill_column(const eddy_dtype *dtype, uint64_t *seed) {
    static const size_t COUNTS[] = {0,   1,    2,    3,    63,   100,  256,
                                    500, 1024, 1025, 3000, 4096, 9001, 20000};
    start_column(&input, dtype, COUNTS[below(seed, EDDY_COUNT_OF(COUNTS))]);
    fill_values(seed);
    fill_nulls(seed);
}

static eddy_compress_settings random_settings(uint64_t *seed) {
    static const unsigned READERS[] = {36, 45, 54, 95, 95, 95};
    return (eddy_compress_settings){.is_compact = below(seed, 6) == 0,
                                    .oldest_reader = READERS[below(seed, EDDY_COUNT_OF(READERS))]};
}

static void chunks_come_back_and_every_encoding_gets_used(void **state) {
    static const char *const WANTED[] = {"constant",
                                         "masked",
                                         "sequence",
                                         "bitpacked(",
                                         "for(",
                                         "zigzag",
                                         "chunked",
                                         "dict",
                                         "runend",
                                         "sparse",
                                         "alp(",
                                         "alprd",
                                         "datetimeparts",
                                         "decimal_byte_parts",
                                         "pco"};
    bool is_seen[EDDY_COUNT_OF(WANTED)] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 900; round++) {
        const eddy_dtype *dtype = random_dtype(*state, &seed);
        eddy_compress_settings settings = random_settings(&seed);
        eddy_compressor *compressor = NULL;
        assert_ok(eddy_compressor_new(&compressor, *state, dtype, settings, &test_error));
        // What one chunk taught the compressor is wrong for the next.
        for (int chunk = 0; chunk < 3; chunk++) {
            fill_column(dtype, &seed);
            outcome result = round_trip_next(compressor, &input, settings.oldest_reader);
            for (size_t i = 0; i < EDDY_COUNT_OF(WANTED); i++)
                is_seen[i] |= strstr(result.shape, WANTED[i]) != NULL;
            size_t plain = input.count * eddy_lane_size(dtype->lane) + input.count / 4;
            if (result.size > plain + plain / 4 + 600)
                fail_msg("%zu bytes became %zu as %s", plain, result.size, result.shape);
        }
        eddy_compressor_free(compressor);
        eddy_dtype_release(dtype);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(WANTED); i++) {
        if (!is_seen[i])
            fail_msg("nothing was stored as %s", WANTED[i]);
    }
}

static void bytes_depend_on_neither_garbage_nor_instruction_set(void **state) {
    static const char *const LEVELS[] = {"baseline", "avx2", "avx512", "neon"};
    eddy_context *contexts[EDDY_COUNT_OF(LEVELS)] = {0};
    for (size_t i = 0; i < EDDY_COUNT_OF(LEVELS); i++) {
        eddy_context_options options = {.struct_size = sizeof options, .max_isa = LEVELS[i]};
        assert_ok(eddy_context_new(&contexts[i], &options, &test_error));
    }
    uint64_t seed = 2;
    for (int round = 0; round < 500; round++) {
        const eddy_dtype *dtype = random_dtype(*state, &seed);
        eddy_compress_settings settings = random_settings(&seed);
        fill_column(dtype, &seed);
        outcome first = round_trip_with(*state, &input, settings);
        for (size_t i = 0; i < EDDY_COUNT_OF(LEVELS); i++) {
            scramble_nulls(&input, &seed);
            outcome again = round_trip_with(contexts[i], &input, settings);
            assert_string_equal(again.shape, first.shape);
            assert_int_equal(again.checksum, first.checksum);
        }
        eddy_dtype_release(dtype);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(LEVELS); i++)
        eddy_context_release(contexts[i]);
}

static eddy_status compress_rationed(size_t allocations, eddy_compress_settings settings) {
    test_budget ration = {.calls_left = SIZE_MAX};
    eddy_allocator allocator = test_budget_allocator(&ration);
    eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    ration.calls_left = allocations;
    eddy_compressor *compressor = NULL;
    eddy_array *array = NULL;
    eddy_vector values = column_vector(&input);
    eddy_status status = eddy_compressor_new(&compressor, context, input.dtype, settings, NULL);
    if (status == EDDY_OK)
        status = eddy_compress_values(&array, compressor, &values, NULL);
    assert_int_equal(array != NULL, status == EDDY_OK);
    eddy_array_release(array);
    eddy_compressor_free(compressor);
    eddy_context_release(context);
    assert_int_equal(ration.live, 0);
    return status;
}

static void any_allocation_may_fail(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        const eddy_dtype *dtype = random_dtype(*state, &seed);
        eddy_compress_settings settings = random_settings(&seed);
        fill_column(dtype, &seed);
        eddy_status status = EDDY_ENOMEM;
        for (size_t allocations = 0; status == EDDY_ENOMEM; allocations++)
            status = compress_rationed(allocations, settings);
        assert_int_equal(status, EDDY_OK);
        eddy_dtype_release(dtype);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(chunks_come_back_and_every_encoding_gets_used),
        context_test(bytes_depend_on_neither_garbage_nor_instruction_set),
        context_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
