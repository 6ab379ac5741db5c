// Compressing fixed-width values, storing them, and reading them back.
#pragma once

#include "array/edition.h"
#include "compress/compress.h"
#include "encodings/finish/parts.h"
#include "engine/run.h"
#include "file/serialized.h"
#include "file/write/segment_writer.h"
#include "support/harness.h"

enum {
    MOST_ROWS = 40000
};

typedef struct column {
    const eddy_dtype *dtype;
    size_t count;
    _Alignas(64) uint8_t data[MOST_ROWS * EDDY_WIDEST_LANE]; // In the dtype's lane.
    uint64_t valid[MOST_ROWS / 64 + 1];
} column;

static inline void start_column(column *out, const eddy_dtype *dtype, size_t count) {
    out->dtype = dtype;
    out->count = count;
    memset(out->valid, 0xff, sizeof out->valid);
}

// An integer is cut or extended to the lane. A float takes `value` as its bits.
static inline void put_bits(column *self, size_t row, uint64_t value) {
    if (self->dtype->lane == EDDY_LANE_BIT) {
        eddy_bit_put((uint64_t *)self->data, row, value % 2 != 0);
        return;
    }
    size_t size = eddy_lane_size(self->dtype->lane);
    memset(self->data + row * size, (int64_t)value < 0 ? 0xff : 0, size);
    memcpy(self->data + row * size, &value, EDDY_MIN(size, sizeof value));
}

static inline void put_float(column *self, size_t row, double value) {
    float single = (float)value;
    bool is_single = self->dtype->lane == EDDY_LANE_F32;
    put_bits(self, row, is_single ? eddy_load_u32(&single) : eddy_load_u64(&value));
}

static inline void scramble_nulls(column *self, uint64_t *seed) {
    size_t size = eddy_lane_size(self->dtype->lane);
    for (size_t row = 0; row < self->count; row++) {
        if (eddy_bit_get(self->valid, row))
            continue;
        if (self->dtype->lane == EDDY_LANE_BIT)
            put_bits(self, row, test_random(seed) >> 20);
        else
            test_random_bytes(self->data + row * size, size, seed);
    }
}

static inline eddy_vector column_vector(const column *self) {
    eddy_vector values = eddy_vector_flat(self->dtype->lane, self->data, self->count);
    values.valid = self->dtype->is_nullable ? self->valid : NULL;
    return values;
}

static inline void expect_column(const eddy_array *array, const column *expected) {
    assert_true(eddy_dtype_equal(array->dtype, expected->dtype));
    assert_int_equal(array->length, expected->count);
    eddy_reader reader = eddy_reader_start(array->context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = array->context}};
    eddy_lane lane = array->dtype->lane;
    size_t size = eddy_lane_size(lane);
    eddy_vector read;
    assert_ok(eddy_array_read_all(&read, array, NULL, lane, &binding, &test_error));
    for (size_t row = 0; row < expected->count; row++) {
        bool is_valid = eddy_bit_get(expected->valid, row);
        bool is_same = lane == EDDY_LANE_BIT
                           ? eddy_bit_get(read.data, row) == eddy_bit_get(expected->data, row)
                           : memcmp((const uint8_t *)read.data + row * size,
                                    expected->data + row * size, size) == 0;
        if (eddy_bit_or_all(read.valid, row) != is_valid || (is_valid && !is_same)) {
            static char tree[4000];
            eddy_array_format_tree(tree, sizeof tree, array);
            fail_msg("row %zu differs in\n%s", row, tree);
        }
    }
    eddy_arena_reset(&binding.arena);
    eddy_reader_finish(&reader);
}

// Prints the encodings as in "for(bitpacked[bool])", with a validity in brackets.
static inline void print_shape(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, "%s", strrchr(array->encoding->id, '.') + 1);
    for (size_t i = 0; i < array->child_count + (array->validity != NULL); i++) {
        bool is_validity = i == array->child_count;
        eddy_print(printer, "%s", is_validity ? "[" : (i == 0 ? "(" : ","));
        print_shape(printer, is_validity ? array->validity : array->children[i]);
        eddy_print(printer, "%s", is_validity ? "]" : (i + 1 == array->child_count ? ")" : ""));
    }
}

typedef struct outcome {
    char shape[2000];
    size_t size;
    uint64_t checksum;
} outcome;

// Stores `array`, and gives what parsing that makes of it. No node may have been stored another
// way.
static inline eddy_array *store_and_parse(outcome *out, const eddy_array *array,
                                          unsigned oldest_reader) {
    eddy_segment segment;
    eddy_encodings_used used = {0};
    assert_ok(eddy_segment_serialize(&segment, array, oldest_reader, &test_error));
    eddy_segment_number(&segment, &used);
    eddy_bytes ids[EDDY_COUNT_OF(used.items)];
    _Atomic(const eddy_encoding *) found[EDDY_COUNT_OF(used.items)];
    for (size_t i = 0; i < used.count; i++) {
        assert_true(eddy_release_reads(oldest_reader, used.items[i]->id));
        atomic_init(&found[i], NULL);
        ids[i] = eddy_bytes_of(used.items[i]->id);
    }
    eddy_array *parsed = NULL;
    assert_ok(eddy_serialized_parse(&parsed, array->context, segment.bytes,
                                    &(eddy_encoding_ids){ids, found, used.count}, array->dtype,
                                    array->length, NULL, &test_error));
    *out = (outcome){.size = segment.bytes.size,
                     .checksum = eddy_segment_checksum(&segment, array->context->isa)};
    eddy_segment_release(&segment);

    char made[sizeof out->shape];
    eddy_printer printer = eddy_printer_into(made, sizeof made);
    print_shape(&printer, array);
    printer = eddy_printer_into(out->shape, sizeof out->shape);
    print_shape(&printer, parsed);
    assert_string_equal(out->shape, made);
    return parsed;
}

static inline outcome round_trip_next(eddy_compressor *compressor, const column *input,
                                      unsigned oldest_reader) {
    eddy_vector values = column_vector(input);
    eddy_array *array = NULL;
    assert_ok(eddy_compress_values(&array, compressor, &values, &test_error));
    expect_column(array, input);
    outcome result;
    eddy_array *parsed = store_and_parse(&result, array, oldest_reader);
    expect_column(parsed, input);
    eddy_array_release(parsed);
    eddy_array_release(array);
    return result;
}

static inline outcome round_trip_with(eddy_context *context, const column *input,
                                      eddy_compress_settings settings) {
    eddy_compressor *compressor = NULL;
    assert_ok(eddy_compressor_new(&compressor, context, input->dtype, settings, &test_error));
    outcome result = round_trip_next(compressor, input, settings.oldest_reader);
    eddy_compressor_free(compressor);
    return result;
}
