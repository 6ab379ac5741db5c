// Numbers go through the encoder, `serialize`, `deserialize` and the decoder, at every ISA level.
#include <math.h>
#include <stdlib.h>

#include "array/node_writer.h"
#include "encodings/pco/chunk.h"
#include "encodings/pco/encode.h"
#include "encodings/pco/node.h"
#include "encodings/plain.h"
#include "support/fake_node.h"

enum {
    MOST_ROWS = (1 << 18) + 40000 // Two chunks.
};

static const eddy_lane LANES[] = {EDDY_LANE_U16, EDDY_LANE_U32, EDDY_LANE_U64,
                                  EDDY_LANE_I16, EDDY_LANE_I32, EDDY_LANE_I64,
                                  EDDY_LANE_F16, EDDY_LANE_F32, EDDY_LANE_F64};

static uint64_t seed = 1;
static uint64_t numbers[MOST_ROWS];
static uint64_t valid[MOST_ROWS / 64 + 1];

// What the encoder made of the first chunk, and of the whole.
typedef struct outcome {
    eddy_pco_join join;
    eddy_pco_delta delta;
    size_t state_count;
    size_t largest_page;
    uint64_t size;
    uint64_t estimate;
} outcome;

static uint64_t below(uint64_t limit) {
    return test_random(&seed) % limit;
}

static void put_bits(eddy_lane lane, size_t row, uint64_t bits) {
    memcpy((uint8_t *)numbers + row * eddy_lane_size(lane), &bits, eddy_lane_size(lane));
}

static void put_number(eddy_lane lane, size_t row, double value) {
    float narrow = (float)value;
    if (lane == EDDY_LANE_F16)
        put_bits(lane, row, eddy_half_from_double(value));
    else if (lane == EDDY_LANE_F32)
        put_bits(lane, row, eddy_load_u32(&narrow));
    else
        put_bits(lane, row,
                 lane == EDDY_LANE_F64 ? eddy_load_u64(&value) : (uint64_t)(int64_t)value);
}

static eddy_status store_bits(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, eddy_role role, eddy_error *err) {
    (void)role;
    eddy_buffer bits = {(uint8_t *)values->data, (values->count + 7) / 8, NULL};
    eddy_bool_state state = {0};
    eddy_array_parts parts = {.encoding = &eddy_encoding_bool,
                              .dtype = dtype,
                              .length = values->count,
                              .buffers = &bits,
                              .buffer_count = 1,
                              .state = &state,
                              .state_size = sizeof state};
    return eddy_encode_finish(out, encoder, parts, err);
}

static eddy_status give_child(eddy_array **out, eddy_node *node, size_t index,
                              const eddy_dtype *dtype, uint64_t length, eddy_error *err) {
    (void)dtype, (void)length, (void)err;
    *out = eddy_array_retain(((eddy_node_writer *)node->walker)->children.items[index]);
    return EDDY_OK;
}

static eddy_array *reparse(const eddy_array *array, eddy_arena *arena) {
    eddy_node_writer writer = {.context = array->context,
                               .arena = arena,
                               .oldest_reader = EDDY_PCO_FIRST_READER,
                               .metadata = {.arena = arena}};
    assert_ok(eddy_encoding_pco.serialize(&writer, array, &test_error));
    assert_false(writer.has_declined);
    assert_memory_equal(writer.metadata.data, "\x0a\x01\x03", 3);
    eddy_buffer *buffers = eddy_arena_zeroed(arena, writer.buffers.count, sizeof *buffers);
    for (size_t i = 0; i < writer.buffers.count; i++)
        buffers[i] = writer.buffers.items[i].bytes;
    eddy_node node = {.context = array->context,
                      .arena = arena,
                      .dtype = array->dtype,
                      .length = array->length,
                      .metadata = {writer.metadata.data, writer.metadata.size},
                      .buffers = buffers,
                      .buffer_count = writer.buffers.count,
                      .child_count = writer.children.count,
                      .parse_child = give_child,
                      .walker = &writer};
    eddy_array *parsed = NULL;
    assert_ok(eddy_encoding_pco.deserialize(&parsed, &node, &test_error));
    return parsed;
}

static void check_values(const eddy_array *array, const eddy_vector *expected) {
    eddy_reader reader = {.context = array->context, .isa = array->context->isa};
    eddy_binding binding = {.reader = &reader, .arena = {.context = array->context}};
    eddy_vector found;
    assert_ok(eddy_array_read_all(&found, array, NULL, expected->lane, &binding, &test_error));
    size_t size = eddy_lane_size(expected->lane);
    for (size_t i = 0; i < expected->count; i++) {
        bool is_valid = eddy_bit_or_all(expected->valid, i);
        if (is_valid != eddy_bit_or_all(found.valid, i) ||
            (is_valid && memcmp((const uint8_t *)found.data + i * size,
                                (const uint8_t *)expected->data + i * size, size) != 0))
            fail_msg("row %zu of %zu differs in lane %d", i, expected->count, expected->lane);
    }
    eddy_arena_reset(&binding.arena);
}

static outcome round_trip(eddy_context *context, eddy_lane lane, size_t count, bool has_nulls) {
    eddy_arena arena = {.context = context};
    eddy_encoder encoder = {.context = context, .arena = &arena, .compress = store_bits};
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)lane, has_nulls);
    void *exact = malloc(count * eddy_lane_size(lane)); // So that a sanitizer sees over-reads.
    assert_non_null(exact);
    memcpy(exact, numbers, count * eddy_lane_size(lane));
    eddy_vector values = eddy_vector_flat(lane, exact, count);
    values.valid = has_nulls ? valid : NULL;
    eddy_array *array = NULL;
    assert_ok(eddy_pco_encode(&array, &encoder, &values, dtype, &test_error));

    eddy_isa usual = context->isa;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (isa == usual || !eddy_cpu_has(isa))
            continue;
        context->isa = isa;
        eddy_array *other = NULL;
        assert_ok(eddy_pco_encode(&other, &encoder, &values, dtype, &test_error));
        for (size_t i = 0; i < array->buffer_count; i++)
            assert_true(eddy_bytes_equal(eddy_buffer_bytes(array->buffers[i]),
                                         eddy_buffer_bytes(other->buffers[i])));
    }
    context->isa = usual;

    eddy_array *parsed = reparse(array, &arena);
    assert_memory_equal(parsed->state, array->state, array->state_size);
    check_values(parsed, &values);
    eddy_array_release(parsed);

    eddy_pco_chunk chunk;
    assert_ok(eddy_pco_parse_chunk(&chunk, &arena, eddy_buffer_bytes(array->buffers[0]), 3, lane,
                                   &test_error));
    const eddy_pco_state *state = array->state;
    outcome result = {chunk.join, chunk.delta, chunk.state_count, state->largest_page, 0, 0};
    for (size_t i = 0; i < array->buffer_count; i++)
        result.size += array->buffers[i].size;
    assert_ok(eddy_pco_estimate(&result.estimate, &encoder, &values, &test_error));
    eddy_arena_reset(&arena);
    free(exact);
    return result;
}

// Zeros, extremes, infinities, subnormals, and quiet and signalling NaNs with payloads.
static uint64_t edge_of(eddy_lane lane) {
    uint64_t top = (uint64_t)1 << (8 * eddy_lane_size(lane) - 1);
    unsigned mantissa_bits = eddy_lane_is_float(lane) ? eddy_pco_mantissa_bits(lane) : 1;
    uint64_t infinity = (top - 1) & ~eddy_low_bits(mantissa_bits);
    uint64_t edges[] = {0, 1, top - 1, top - 77, infinity, infinity - 1, infinity + 1};
    return edges[below(EDDY_COUNT_OF(edges))] | (below(2) ? top : 0);
}

enum {
    SHAPE_COUNT = 11
};

static void fill(eddy_lane lane, size_t count, unsigned shape) {
    double walk = 0;
    for (size_t i = 0; i < count; i++) {
        walk += (double)below(7) - 3;
        double row = (double)i;
        double shapes[] = {-7,
                           (double)below(5),
                           walk,
                           row * row + (double)below(2),
                           ((double)below(300) - 100) * 60,
                           ((double)below(90000) - 40000) / 100,
                           (double)(float)((double)below(1 << 30) / 7e3 - 5e4),
                           (double)(i % 37 * 7919 % 1009 * 31) + floor((double)i / 37)};
        if (shape < EDDY_COUNT_OF(shapes))
            put_number(lane, i, shapes[shape]);
        else if (shape == 8)
            put_bits(lane, i, test_random(&seed));
        else
            put_bits(lane, i, shape == 9 ? test_random(&seed) >> below(64) : edge_of(lane));
    }
}

static void every_type_and_shape_comes_back(void **state) {
    static const size_t COUNTS[] = {1, 2, 3, 9, 17, 255, 257, 258, 1000, 3001, 9215, 9216};
    for (size_t i = 0; i < EDDY_COUNT_OF(LANES); i++) {
        for (unsigned shape = 0; shape < SHAPE_COUNT; shape++) {
            for (size_t k = 0; k < EDDY_COUNT_OF(COUNTS); k++) {
                size_t count = COUNTS[k];
                fill(LANES[i], count, shape);
                for (size_t left = below(2) * (1 + count / 50); left > 0; left--)
                    put_bits(LANES[i], below(count), edge_of(LANES[i]));
                test_random_bytes(valid, eddy_words_for(count) * sizeof *valid, &seed);
                eddy_bit_put(valid, below(count), true);
                round_trip(*state, LANES[i], count, below(3) == 0);
            }
        }
    }
}

static void long_arrays_have_chunks_and_short_pages(void **state) {
    fill(EDDY_LANE_I32, MOST_ROWS, 2);
    assert_int_equal(round_trip(*state, EDDY_LANE_I32, MOST_ROWS, false).largest_page, 8192);
    fill(EDDY_LANE_U64, MOST_ROWS, 9);
    assert_int_equal(round_trip(*state, EDDY_LANE_U64, (1 << 18) + 5, false).largest_page, 8197);
}

static void what_lies_under_nulls_costs_nothing(void **state) {
    for (size_t i = 0; i < 5000; i++) {
        eddy_bit_put(valid, i, i % 7 != 3);
        put_bits(EDDY_LANE_I64, i, i % 7 != 3 ? 42 : test_random(&seed));
    }
    assert_in_range(round_trip(*state, EDDY_LANE_I64, 5000, true).size, 1, 13);
}

// The size must be within 3% and 80 bytes of the entropy, and the estimate near the size.
static outcome expect(eddy_context *context, eddy_lane lane, size_t count, eddy_pco_mode mode,
                      eddy_pco_delta delta, double bits_each) {
    outcome found = round_trip(context, lane, count, false);
    assert_int_equal(found.join.mode, mode);
    assert_int_equal(found.delta, delta);
    assert_in_range(found.size, 1, (uint64_t)(1.03 * bits_each * (double)count / 8) + 80);
    assert_in_range(found.estimate, found.size * 8 / 10, found.size * 12 / 10 + 100);
    return found;
}

static void obvious_modes_are_chosen(void **state) {
    const size_t count = 20000;
    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_I32, i, (double)below(1000) - 500);
    expect(*state, EDDY_LANE_I32, count, EDDY_PCO_CLASSIC, EDDY_PCO_NO_DELTA, log2(1000));

    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_I64, i, ((double)below(4096) - 99) * 3600 + (i % 200 == 0));
    outcome found = expect(*state, EDDY_LANE_I64, count, EDDY_PCO_INT_MULT, EDDY_PCO_NO_DELTA, 12);
    assert_int_equal(found.join.parameter, 3600);

    const double base = 0.05;
    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_F64, i, ((double)below(4096) - 2000) * base);
    found = expect(*state, EDDY_LANE_F64, count, EDDY_PCO_FLOAT_MULT, EDDY_PCO_NO_DELTA, 12);
    assert_int_equal(found.join.parameter, eddy_load_u64(&base));

    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_F32, i, (double)below(1024) * 3);
    expect(*state, EDDY_LANE_F32, count, EDDY_PCO_FLOAT_MULT, EDDY_PCO_NO_DELTA, 10);

    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_F64, i, (1 + (double)below(1 << 23) * 0x1p-23) * (below(2) ? 1 : -1));
    found = expect(*state, EDDY_LANE_F64, count, EDDY_PCO_FLOAT_QUANT, EDDY_PCO_NO_DELTA, 24);
    assert_int_equal(found.join.parameter, 52 - 23);
}

static void the_order_of_differences_is_found(void **state) {
    const size_t count = 5000;
    for (size_t i = 0; i < count; i++)
        numbers[i] = below(8) - 3;
    for (size_t order = 1; order <= 5; order++) {
        for (size_t i = 1; i < count; i++)
            numbers[i] += numbers[i - 1];
        outcome found =
            expect(*state, EDDY_LANE_I64, count, EDDY_PCO_CLASSIC, EDDY_PCO_CONSECUTIVE, 3);
        assert_int_equal(found.state_count, order);
    }
}

static void a_base_need_not_be_decimal(void **state) {
    const size_t count = 20000;
    for (size_t i = 0; i < count; i++)
        put_number(EDDY_LANE_F64, i, (double)(9000 + below(16384)) / 365.25);
    outcome found =
        expect(*state, EDDY_LANE_F64, count, EDDY_PCO_FLOAT_MULT, EDDY_PCO_NO_DELTA, 15.3);
    double base;
    memcpy(&base, &found.join.parameter, sizeof base);
    assert_true(fabs(base * 365.25 - 1) < 1e-15);
}

static void interleaved_series_use_lookbacks(void **state) {
    const size_t count = 20000;
    const size_t period = 97;
    for (size_t i = 0; i < EDDY_COUNT_OF(LANES); i++) {
        for (size_t row = 0; row < count; row++) {
            numbers[MOST_ROWS - 1 - row % period] =
                row < period ? test_random(&seed)
                             : numbers[MOST_ROWS - 1 - row % period] + below(2);
            put_bits(LANES[i], row, numbers[MOST_ROWS - 1 - row % period]);
        }
        outcome found = round_trip(*state, LANES[i], count, false);
        assert_int_equal(found.delta, EDDY_PCO_LOOKBACK);
        assert_in_range(found.size, 1, count * 3 / 8);
    }
}

static void skew_and_outliers_cost_their_entropy(void **state) {
    const size_t count = 30000;
    for (size_t i = 0; i < count; i++) // Geometric, with two bits of entropy.
        put_bits(EDDY_LANE_U16, i, (uint64_t)__builtin_ctzll(test_random(&seed) | 1 << 30));
    expect(*state, EDDY_LANE_U16, count, EDDY_PCO_CLASSIC, EDDY_PCO_NO_DELTA, 2);

    for (size_t i = 0; i < count; i++)
        numbers[i] = below(4) == 0 ? (uint64_t)-999999937 : below(1 << 20);
    expect(*state, EDDY_LANE_I64, count, EDDY_PCO_CLASSIC, EDDY_PCO_NO_DELTA, 0.811 + 0.75 * 20);
}

static size_t allocations_left;
static size_t live_count;

static void *allocate_or_refuse(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (allocations_left-- == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    live_count++;
    return memory;
}

static void release_counted(void *user, void *memory, size_t size) {
    (void)user, (void)size;
    live_count--;
    free(memory);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const eddy_allocator allocator = {allocate_or_refuse, release_counted, NULL};
    eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
    fill(EDDY_LANE_I64, 20000, 7);
    eddy_vector values = eddy_vector_flat(EDDY_LANE_I64, numbers, 20000);
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)values.lane, false);
    eddy_status status = EDDY_ENOMEM;
    for (size_t allowed = 0; status != EDDY_OK; allowed++) {
        allocations_left = SIZE_MAX;
        eddy_context *context = NULL;
        assert_ok(eddy_context_new(&context, &options, &test_error));
        allocations_left = allowed;
        eddy_arena arena = {.context = context};
        eddy_encoder encoder = {.context = context, .arena = &arena};
        eddy_array *array = NULL;
        status = eddy_pco_encode(&array, &encoder, &values, dtype, &test_error);
        assert_true(status == EDDY_ENOMEM || (status == EDDY_OK && allowed > 5));
        eddy_arena_reset(&arena);
        eddy_context_release(context);
        assert_int_equal(live_count, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_type_and_shape_comes_back),
        context_test(long_arrays_have_chunks_and_short_pages),
        context_test(what_lies_under_nulls_costs_nothing),
        context_test(obvious_modes_are_chosen),
        context_test(the_order_of_differences_is_found),
        context_test(a_base_need_not_be_decimal),
        context_test(interleaved_series_use_lookbacks),
        context_test(skew_and_outliers_cost_their_entropy),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
