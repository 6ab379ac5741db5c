// Columns for which the best encoding, and its size, are plain to see.
#include <math.h>

#include "compress/dictionary.h"
#include "compress/round_trip.h"
#include "encodings/plain.h"
#include "encodings/sequence.h"

enum {
    ROWS = 32768,
    OVERHEAD = 400 // More than the nodes of a small tree take.
};

static const eddy_compress_settings LATEST = {.oldest_reader = EDDY_NEWEST_RELEASE};
static const eddy_compress_settings OLDEST = {.oldest_reader = EDDY_OLDEST_RELEASE};

static column input;
static uint64_t seed = 1;

static uint64_t below(uint64_t limit) {
    return (test_random(&seed) >> 8) % limit;
}

static void start(eddy_ptype ptype, size_t count) {
    start_column(&input, eddy_dtype_primitive(ptype, true), count);
}

// The shape must begin with `shape`, and the rows take at most `bits` each.
static void expect_with(eddy_context *context, eddy_compress_settings settings, const char *shape,
                        double bits) {
    outcome result = round_trip_with(context, &input, settings);
    if (strncmp(result.shape, shape, strlen(shape)) != 0 ||
        (double)result.size > bits * (double)input.count / 8 + OVERHEAD)
        fail_msg("expected %s in %g bits a row, but got %s in %zu bytes", shape, bits, result.shape,
                 result.size);
}

static void expect(void **state, const char *shape, double bits) {
    expect_with(*state, LATEST, shape, bits);
}

static void one_value_takes_no_room(void **state) {
    start(EDDY_F64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_float(&input, row, -0.0);
    expect(state, "constant", 0);
    eddy_bits_fill(input.valid, 100, 20000, false);
    expect(state, "masked(constant)[runend", 0);
    expect_with(*state, OLDEST, "dict(bitpacked[bool],constant)", 1);
    eddy_bits_fill(input.valid, 0, ROWS, false);
    expect(state, "constant", 0);
}

static void progressions_are_sequences_where_every_reader_takes_them(void **state) {
    start(EDDY_I32, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, 1000 - 7 * row);
    expect(state, "sequence", 0);
    expect_with(*state, OLDEST, "chunked(", 16);
    // The number of steps, 199, does not fit the type.
    start(EDDY_I8, 200);
    for (size_t row = 0; row < 200; row++)
        put_bits(&input, row, row - 100);
    expect(state, "primitive", 8);
}

static void integers_are_packed_from_their_least(void **state) {
    start(EDDY_I64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, below(4096));
    expect(state, "bitpacked", 12);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, below(4096) - 5000000000);
    expect(state, "for(bitpacked)", 12);
}

static void outliers_become_patches(void **state) {
    start(EDDY_I64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, 70000 + (row % 1000 == 7 ? below(1ULL << 50) : below(1024)));
    expect(state, "for(bitpacked(sequence,primitive))", 10.1);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, row % 1000 == 7 ? test_random(&seed) : below(1024) - 512);
    expect(state, "zigzag(bitpacked(sequence,primitive))", 10.1);
}

static void drifting_values_get_a_base_for_each_piece(void **state) {
    start(EDDY_U64, ROWS);
    for (size_t row = 0, offset = 0; row < ROWS; row++, offset += 1 + below(28))
        put_bits(&input, row, offset);
    expect(state, "chunked(bitpacked,for(bitpacked),", 16.1); // One base would need 19.
}

static void evenly_spaced_values_need_no_entries(void **state) {
    start(EDDY_I32, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, 100 + 100 * below(50));
    expect(state, "dict(bitpacked,sequence)", 6);
    // A padded block would take 1,920 bytes, and plain values 2,400.
    start(EDDY_I64, 300);
    for (size_t row = 0; row < 300; row++)
        put_bits(&input, row, row % 2 == 0 ? row : 4000 + below(200));
    expect(state, "dict(primitive,sequence)", 16);
}

static void few_values_get_a_dictionary(void **state) {
    uint64_t entries[64];
    test_random_bytes(entries, sizeof entries, &seed);
    start(EDDY_U64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, entries[below(7)]);
    expect(state, "dict(bitpacked,primitive)", 3);
    // Null takes the eighth code.
    for (size_t row = 0; row < ROWS; row++)
        eddy_bit_put(input.valid, row, below(8) > 0);
    expect(state, "dict(bitpacked,primitive[bool])", 3);
    // The four common values get the short codes, though they come last.
    start(EDDY_U64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, entries[row < 64 ? row : 60 + below(4)]);
    expect(state, "dict(bitpacked(", 2.2);
}

static void a_short_tail_is_not_padded(void **state) {
    start(EDDY_U64, 2 * EDDY_BLOCK + 10);
    for (size_t row = 0; row < input.count; row++)
        put_bits(&input, row, below(1ULL << 40));
    expect(state, "chunked(bitpacked,primitive)", 40.2);
}

static void scattered_nulls_do_not_cut_runs(void **state) {
    start(EDDY_U64, ROWS);
    uint64_t value = 0;
    for (size_t row = 0; row < ROWS; row++) {
        put_bits(&input, row, value = row % 512 == 0 ? test_random(&seed) : value);
        eddy_bit_put(input.valid, row, below(4) > 0);
    }
    expect(state, "masked(runend(primitive,primitive))[bool]", 1 + 80.0 / 512);
}

static void repeats_are_left_out(void **state) {
    start(EDDY_U64, ROWS);
    uint64_t value = 0;
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, value = row % 512 == 0 ? test_random(&seed) : value);
    expect(state, "runend(sequence,primitive)", 64.0 / 512);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, value = row % 4 != 3 ? test_random(&seed) : value);
    expect(state, "rle(", 48 + 10.1);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, row % 512 == 5 ? test_random(&seed) : 42);
    expect(state, "sparse(sequence,primitive)", 64.0 / 512);
    for (size_t row = 0; row < ROWS; row++)
        eddy_bit_put(input.valid, row, row % 512 == 5);
    expect(state, "sparse(sequence,primitive)", 64.0 / 512);
}

static void floats_keep_their_digits_or_their_low_bits(void **state) {
    static const double ODD[] = {NAN, -0.0, INFINITY, 1e300, 5e-324};
    start(EDDY_F64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_float(&input, row, (double)below(1 << 20) / 100);
    for (size_t i = 0; i < EDDY_COUNT_OF(ODD); i++)
        put_float(&input, 1000 * i, ODD[i]);
    expect(state, "alp(bitpacked,", 20.3);
    for (size_t row = 0; row < ROWS; row++)
        put_float(&input, row, 1e-9 * (1 + (double)below(1ULL << 52) / 0x1p52));
    expect(state, "alprd(bitpacked,bitpacked", 53);
}

static void decimals_are_integers_where_they_fit(void **state) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, *state, 60, 2, false, &test_error));
    start_column(&input, dtype, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, below(1 << 20) - 100000);
    expect(state, "decimal_byte_parts(for(bitpacked))", 20);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, test_random(&seed));
    input.data[10] ^= 1;
    expect(state, "decimal", 128);
    eddy_dtype_release(dtype);
}

static void round_times_are_split(void **state) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_temporal(&dtype, *state, EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS, NULL,
                                  false, &test_error));
    start_column(&input, dtype, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, (0 - below(1000ULL * 86400)) * 1000000000);
    expect(state, "datetimeparts(for(bitpacked),for(bitpacked),constant)", 10 + 17);
    expect_with(*state, OLDEST, "ext(for(bitpacked))", 57);
    eddy_dtype_release(dtype);
}

static void booleans_are_listed_only_when_few_change(void **state) {
    start_column(&input, eddy_dtype_bool(false), ROWS);
    test_random_bytes(input.data, ROWS / 8, &seed);
    expect(state, "bool", 1);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, row * row / 50000000);
    expect(state, "runend(primitive,bool)", 0);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, below(1000) > 0);
    expect(state, "sparse(primitive,constant)", 0);
}

static void only_compact_uses_pco(void **state) {
    start(EDDY_I64, ROWS);
    for (size_t row = 0, time = 0; row < ROWS; row++, time += 1000 + below(4))
        put_bits(&input, row, time);
    expect(state, "chunked", 22.1);
    expect_with(*state, (eddy_compress_settings){.is_compact = true, .oldest_reader = 56}, "pco",
                2.3);
    expect_with(*state, (eddy_compress_settings){.is_compact = true, .oldest_reader = 36},
                "chunked", 22.1);
}

static void estimates_are_close(void **state) {
    start(EDDY_I64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_bits(&input, row, 1000000 + below(1 << 20));
    eddy_vector values = column_vector(&input);
    uint64_t size = 0;
    assert_ok(eddy_compress_estimate(&size, *state, &values, input.dtype, LATEST, &test_error));
    assert_in_range(size, ROWS * 20 / 8, ROWS * 20 / 8 + OVERHEAD);
}

static void a_dictionary_grows_to_its_limit_and_shrinks(void **state) {
    static uint16_t codes[ROWS];
    start(EDDY_F64, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        put_float(&input, row, (double)(row >> 1));
    eddy_vector values = column_vector(&input);
    eddy_dictionary dictionary = {.context = *state, .lane = EDDY_LANE_F64, .limit = 10000};
    size_t done = 0;
    assert_ok(eddy_dictionary_encode(&done, &dictionary, codes, &values, &test_error));
    assert_int_equal(done, 20000);
    for (size_t row = 0; row < done; row++)
        assert_int_equal(codes[row], row / 2);

    eddy_dictionary_truncate(&dictionary, 3);
    static const double NEXT[] = {2, 7, 99, -0.0, 7};
    values = eddy_vector_flat(EDDY_LANE_F64, NEXT, EDDY_COUNT_OF(NEXT));
    values.valid = (const uint64_t[]){0x1b};
    assert_ok(eddy_dictionary_encode(&done, &dictionary, codes, &values, &test_error));
    assert_memory_equal(codes, ((uint16_t[]){2, 3, 3, 4, 3}), 5 * sizeof *codes);
    assert_int_equal(dictionary.count, 5);
    eddy_dictionary_release(&dictionary);
}

// Row i is null if i % 3 is 1, and otherwise 4 copies of i / 100. Under nulls lies `hidden`.
static eddy_array *make_lists(eddy_context *context, uint32_t hidden) {
    enum {
        LISTS = 3000
    };
    eddy_buffer items;
    eddy_buffer bits;
    assert_ok(eddy_buffer_new_items(&items, context, LISTS, 4 * sizeof(uint32_t), &test_error));
    assert_ok(eddy_buffer_new(&bits, context, LISTS / 8, &test_error));
    for (uint32_t i = 0; i < 4 * LISTS; i++) {
        ((uint32_t *)items.data)[i] = i / 4 % 3 == 1 ? hidden : i / 400;
        eddy_bit_put((uint64_t *)bits.data, i / 4, i / 4 % 3 != 1);
    }
    eddy_array *elements = NULL;
    eddy_array *validity = NULL;
    eddy_array *lists = NULL;
    const eddy_dtype *element = eddy_dtype_primitive(EDDY_U32, false);
    eddy_array_parts parts = {.encoding = &eddy_encoding_fixed_size_list,
                              .length = LISTS,
                              .children = &elements,
                              .child_count = 1};
    assert_ok(
        eddy_plain_fixed(&elements, context, element, 4ULL * LISTS, items, NULL, &test_error));
    assert_ok(eddy_plain_fixed(&validity, context, eddy_dtype_bool(false), LISTS, bits, NULL,
                               &test_error));
    assert_ok(eddy_dtype_fixed_size_list(&parts.dtype, context, element, 4, true, &test_error));
    parts.validity = validity;
    assert_ok(eddy_array_make(&lists, context, &parts, &test_error));
    eddy_dtype_release(parts.dtype);
    eddy_array_release(elements);
    eddy_array_release(validity);
    eddy_buffer_release(&items);
    eddy_buffer_release(&bits);
    return lists;
}

static void nested_arrays_compress_their_children(void **state) {
    outcome results[2];
    for (uint32_t hidden = 0; hidden < 2; hidden++) {
        eddy_array *lists = make_lists(*state, hidden << 30);
        eddy_array *compressed = NULL;
        eddy_compress_options old = {.struct_size = sizeof old, .oldest_reader = "0.53"};
        assert_fails(eddy_array_compress(&compressed, lists, &old, &test_error), EDDY_EINVAL,
                     "Vortex 0.53 cannot read");
        assert_ok(eddy_array_compress(&compressed, lists, NULL, &test_error));
        eddy_array *parsed = store_and_parse(&results[hidden], compressed, EDDY_DEFAULT_READER);
        for (uint64_t row = 0; row < lists->length; row += 37) {
            eddy_scalar *expected = NULL;
            eddy_scalar *actual = NULL;
            assert_ok(eddy_array_get(&expected, lists, row, &test_error));
            assert_ok(eddy_array_get(&actual, parsed, row, &test_error));
            assert_true(eddy_scalar_identical(actual, expected));
            eddy_scalar_release(expected);
            eddy_scalar_release(actual);
        }
        eddy_array_release(parsed);
        eddy_array_release(compressed);
        eddy_array_release(lists);
    }
    assert_in_range(results[0].size, 0, (12000 * 5 + 3000) / 8 + OVERHEAD);
    assert_int_equal(results[0].checksum, results[1].checksum);
}

static void a_long_array_is_compressed_in_chunks(void **state) {
    eddy_array *numbers = NULL;
    eddy_array *compressed = NULL;
    eddy_scalar *last = NULL;
    assert_ok(eddy_row_numbers_new(&numbers, *state, (1 << 20) + 5000, &test_error));
    assert_ok(eddy_array_compress(&compressed, numbers, NULL, &test_error));
    outcome result;
    eddy_array *parsed = store_and_parse(&result, compressed, EDDY_DEFAULT_READER);
    assert_string_equal(result.shape, "chunked(sequence,sequence)");
    assert_ok(eddy_array_get(&last, parsed, (1 << 20) + 4999, &test_error));
    assert_int_equal(last->number.integer.limbs[0], (1 << 20) + 4999);
    eddy_scalar_release(last);
    eddy_array_release(parsed);
    eddy_array_release(compressed);
    eddy_array_release(numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(one_value_takes_no_room),
        context_test(progressions_are_sequences_where_every_reader_takes_them),
        context_test(integers_are_packed_from_their_least),
        context_test(outliers_become_patches),
        context_test(drifting_values_get_a_base_for_each_piece),
        context_test(evenly_spaced_values_need_no_entries),
        context_test(few_values_get_a_dictionary),
        context_test(a_short_tail_is_not_padded),
        context_test(scattered_nulls_do_not_cut_runs),
        context_test(repeats_are_left_out),
        context_test(floats_keep_their_digits_or_their_low_bits),
        context_test(decimals_are_integers_where_they_fit),
        context_test(round_times_are_split),
        context_test(booleans_are_listed_only_when_few_change),
        context_test(only_compact_uses_pco),
        context_test(estimates_are_close),
        context_test(a_dictionary_grows_to_its_limit_and_shrinks),
        context_test(nested_arrays_compress_their_children),
        context_test(a_long_array_is_compressed_in_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
