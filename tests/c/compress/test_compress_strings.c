#include <stdio.h>
#include <stdlib.h>

#include "compress/compress.h"
#include "compress/string_dictionary.h"
#include "encodings/zstd/encode.h"
#include "file/serialized.h"
#include "file/write/segment_writer.h"
#include "support/token_rules.h"

enum {
    MOST_ROWS = 5000,
    HEAP_SIZE = 1 << 20
};

typedef enum shape {
    WORDS,
    BINARY_WORDS, // Of all byte values, and many zeros.
    NOISE,
    DIGITS,
    FEW,
    SAME,
    EMPTY,
    RUNS,
    RARE,
    LONG,
    SHAPE_COUNT
} shape;

typedef struct column {
    eddy_view views[MOST_ROWS];
    uint64_t valid[MOST_ROWS / 64 + 1];
    uint8_t bytes[HEAP_SIZE];
    eddy_heap_entry heap;
    eddy_vector values;
} column;

static size_t write_words(uint8_t *out, size_t count, bool is_binary, uint64_t *seed) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 1 + test_random(seed) % 90;
        for (size_t left = 2 + word % 9; left > 0; left--) {
            uint64_t letter = test_random(&word);
            out[size++] =
                (uint8_t)(is_binary ? (letter >> 8) * (letter % 3 != 0) : 'a' + letter % 26);
        }
        out[size++] = is_binary ? (uint8_t)(test_random(seed) * (i == 0)) : ' ';
    }
    return size;
}

static size_t write_row(uint8_t *out, shape kind, size_t row, uint64_t *seed) {
    uint64_t key = 1 + (kind == FEW ? test_random(seed) % 7 : kind == RUNS ? row / 25 : 0);
    size_t size = test_random(seed) % 30;
    switch (kind) {
    case WORDS:
    case BINARY_WORDS:
        return write_words(out, size % 8, kind == BINARY_WORDS, seed);
    case NOISE:
        test_random_bytes(out, size, seed);
        return size;
    case DIGITS:
        return (size_t)snprintf((char *)out, 32, "%llu", (unsigned long long)test_random(seed));
    case EMPTY:
        return 0;
    case RARE:
        return size == 0 ? write_words(out, 4, false, seed) : 0;
    case LONG:
        return write_words(out, row == 0 ? 12000 : 1, false, seed);
    default:
        return write_words(out, 1 + key % 3 + 2 * (kind == RUNS), false, &key);
    }
}

// What lies under a null cannot be followed, and differs with `garbage`.
static column *column_new(shape kind, size_t count, unsigned null_percent, uint64_t seed,
                          uint64_t garbage) {
    column *self = calloc(1, sizeof *self);
    size_t used = 0;
    for (size_t row = 0; row < count; row++) {
        eddy_bytes text = {self->bytes + used, write_row(self->bytes + used, kind, row, &seed)};
        self->views[row] = eddy_view_of(text, 0, (uint32_t)used);
        used += text.size;
        bool is_valid = test_random(&seed) % 100 >= null_percent;
        eddy_bit_put(self->valid, row, is_valid);
        if (!is_valid)
            test_random_bytes(&self->views[row], sizeof(eddy_view), &garbage);
    }
    self->heap.bytes = (eddy_buffer){self->bytes, used, NULL};
    self->values = eddy_vector_flat(EDDY_LANE_VIEW, self->views, count);
    self->values.valid = null_percent > 0 ? self->valid : NULL;
    self->values.heap = &self->heap;
    self->values.heap_count = 1;
    return self;
}

static void expect_values(const eddy_array *array, const eddy_vector *values) {
    eddy_array *plain = NULL;
    assert_int_equal(array->length, values->count);
    assert_ok(eddy_array_compute(&plain, array, EDDY_STRINGS_VIEW, &test_error));
    for (size_t row = 0; row < values->count; row++) {
        eddy_scalar *value = NULL;
        assert_ok(eddy_array_get(&value, plain, row, &test_error));
        assert_int_equal(value->is_null, !eddy_bit_or_all(values->valid, row));
        const eddy_view *view = (const eddy_view *)values->data + row;
        assert_true(value->is_null ||
                    eddy_bytes_equal(value->bytes, eddy_view_bytes(view, values->heap)));
        eddy_scalar_release(value);
    }
    eddy_array_release(plain);
}

static bool is_encoded_as(const eddy_array *array, const char *id) {
    return strcmp(array->encoding->id, id) == 0;
}

static eddy_segment store(const eddy_array *array, unsigned reader, eddy_encodings_used *used) {
    eddy_segment segment;
    assert_ok(eddy_segment_serialize(&segment, array, reader, &test_error));
    eddy_segment_number(&segment, used);
    return segment;
}

// Checks the array as it comes back from its stored form.
static void expect_stored(const eddy_array *array, unsigned reader, const eddy_vector *values) {
    eddy_encodings_used used = {0};
    eddy_segment segment = store(array, reader, &used);
    eddy_bytes names[EDDY_COUNT_OF(used.items)];
    _Atomic(const eddy_encoding *) found[EDDY_COUNT_OF(used.items)];
    memset((void *)found, 0, sizeof found);
    for (size_t i = 0; i < used.count; i++) {
        names[i] = eddy_bytes_of(used.items[i]->id);
        assert_true(eddy_release_reads(reader, used.items[i]->id));
    }
    eddy_encoding_ids ids = {names, found, used.count};
    eddy_array *parsed = NULL;
    assert_ok(eddy_serialized_parse(&parsed, array->context, segment.bytes, &ids, array->dtype,
                                    array->length, NULL, &test_error));
    expect_values(parsed, values);
    if (is_encoded_as(array, "vortex.fsst") || is_encoded_as(array, "vortex.onpair")) {
        assert_ptr_equal(parsed->encoding, array->encoding);
        test_expect_token_rules(parsed, values);
    }
    eddy_array_release(parsed);
    eddy_segment_release(&segment);
}

static eddy_compressor *compressor_new(eddy_context *context, unsigned reader, bool is_compact) {
    eddy_compress_settings settings = {.is_compact = is_compact, .oldest_reader = reader};
    eddy_compressor *compressor = NULL;
    assert_ok(
        eddy_compressor_new(&compressor, context, eddy_dtype_binary(true), settings, &test_error));
    return compressor;
}

static eddy_array *compress_next(eddy_compressor *compressor, const column *rows) {
    eddy_array *array = NULL;
    assert_ok(eddy_compress_values(&array, compressor, &rows->values, &test_error));
    return array;
}

static eddy_array *compress(eddy_context *context, const column *rows, unsigned reader,
                            bool is_compact) {
    eddy_compressor *compressor = compressor_new(context, reader, is_compact);
    eddy_array *array = compress_next(compressor, rows);
    eddy_compressor_free(compressor);
    return array;
}

static void every_shape_comes_back(void **state) {
    static const size_t COUNTS[] = {0, 1, 2, 70, 1500};
    static const unsigned NULL_PERCENTS[] = {0, 20, 97, 100};
    static const unsigned READERS[] = {36, 52, 59, 95};
    size_t turn = 0;
    for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(COUNTS) * EDDY_COUNT_OF(NULL_PERCENTS); i++) {
            column *rows = column_new(kind, COUNTS[i / 4], NULL_PERCENTS[i % 4], 1 + i, 1);
            for (size_t j = 0; j < EDDY_COUNT_OF(READERS); j++) {
                eddy_array *array = compress(*state, rows, READERS[j], turn++ % 3 == 0);
                expect_stored(array, READERS[j], &rows->values);
                eddy_array_release(array);
            }
            free(rows);
        }
    }
}

static void each_shape_gets_its_encoding(void **state) {
    static const struct {
        shape kind;
        size_t count;
        unsigned null_percent;
        unsigned reader;
        bool is_compact;
        const char *id;
    } CASES[] = {
        {WORDS, 5000, 10, 95, false, "vortex.onpair"},
        {BINARY_WORDS, 5000, 0, 95, false, "vortex.onpair"},
        {WORDS, 5000, 10, 83, false, "vortex.fsst"},
        {BINARY_WORDS, 5000, 10, 36, false, "vortex.fsst"},
        {WORDS, 400, 0, 95, false, "vortex.fsst"},
        {WORDS, 5, 0, 95, false, "vortex.varbin"},
        {NOISE, 5000, 0, 95, false, "vortex.varbin"},
        {FEW, 5000, 10, 95, false, "vortex.dict"},
        {SAME, 5000, 0, 95, false, "vortex.constant"},
        {RUNS, 5000, 0, 95, false, "vortex.runend"},
        {RUNS, 5000, 0, 61, false, "vortex.dict"},
        {RARE, 5000, 0, 95, false, "vortex.sparse"},
        {WORDS, 5000, 97, 95, false, "vortex.sparse"},
        {WORDS, 200, 0, 95, true, "vortex.zstd"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        column *rows = column_new(CASES[i].kind, CASES[i].count, CASES[i].null_percent, 7, 1);
        eddy_array *array = compress(*state, rows, CASES[i].reader, CASES[i].is_compact);
        assert_string_equal(array->encoding->id, CASES[i].id);
        expect_stored(array, CASES[i].reader, &rows->values);
        eddy_array_release(array);
        free(rows);
    }
}

static void tokens_are_kept_while_they_fit(void **state) {
    static const shape CHUNKS[] = {WORDS, WORDS, DIGITS, DIGITS, BINARY_WORDS};
    for (unsigned reader = 80; reader <= 90; reader += 10) {
        eddy_compressor *compressor = compressor_new(*state, reader, false);
        eddy_array *last = NULL;
        for (size_t i = 0; i < EDDY_COUNT_OF(CHUNKS); i++) {
            column *rows = column_new(CHUNKS[i], MOST_ROWS, 0, 1 + i, 1);
            eddy_array *array = compress_next(compressor, rows);
            expect_stored(array, reader, &rows->values);
            if (last != NULL) {
                bool is_kept =
                    eddy_bytes_equal(eddy_array_buffer(array, 0), eddy_array_buffer(last, 0));
                assert_int_equal(is_kept, CHUNKS[i] == CHUNKS[i - 1]);
            }
            eddy_array_release(last);
            last = array;
            free(rows);
        }
        eddy_array_release(last);
        eddy_compressor_free(compressor);
    }
}

static void bytes_depend_on_neither_garbage_nor_instruction_set(void **state) {
    eddy_context_options options = {.struct_size = sizeof options, .max_isa = "baseline"};
    eddy_context *contexts[2] = {*state};
    assert_ok(eddy_context_new(&contexts[1], &options, &test_error));
    for (size_t i = 0; i < 3 * SHAPE_COUNT; i++) {
        unsigned reader = i % 3 == 0 ? 36 : 95;
        eddy_segment segments[2];
        for (size_t side = 0; side < 2; side++) {
            column *rows = column_new((shape)(i / 3), 2000, 5, 3, 1 + side);
            eddy_array *array = compress(contexts[side], rows, reader, i % 3 == 2);
            segments[side] = store(array, reader, &(eddy_encodings_used){0});
            eddy_array_release(array);
            free(rows);
        }
        assert_true(eddy_bytes_equal(eddy_buffer_bytes(segments[0].bytes),
                                     eddy_buffer_bytes(segments[1].bytes)));
        eddy_segment_release(&segments[0]);
        eddy_segment_release(&segments[1]);
    }
    eddy_context_release(contexts[1]);
}

// Overlapping views make much text from little memory.
static column *overlapping_column(size_t count, size_t size) {
    column *rows = column_new(EMPTY, count, 5, 1, 1);
    test_random_bytes(rows->bytes, HEAP_SIZE, &(uint64_t){1});
    rows->heap.bytes.size = HEAP_SIZE;
    for (uint32_t row = 0; row < count; row++)
        rows->views[row] = eddy_view_of((eddy_bytes){rows->bytes + row, size}, 0, row);
    return rows;
}

static void much_text_is_split(void **state) {
    column *rows = overlapping_column(80, 1000000);
    eddy_array *array = compress(*state, rows, 95, false);
    assert_string_equal(array->encoding->id, "vortex.chunked");
    expect_values(array, &rows->values);
    eddy_array_release(array);
    free(rows);
}

static void zstd_makes_several_frames(void **state) {
    column *rows = overlapping_column(3000, 500);
    eddy_array *array = compress(*state, rows, 95, true);
    assert_string_equal(array->encoding->id, "vortex.zstd");
    assert_int_equal(array->buffer_count, 3);
    expect_stored(array, 95, &rows->values);
    eddy_array_release(array);

    eddy_arena arena = {.context = *state};
    eddy_encoder encoder = {.context = *state, .arena = &arena};
    eddy_vector numbers = eddy_vector_flat(EDDY_LANE_U32, rows->bytes, HEAP_SIZE / 4 - 1);
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)EDDY_LANE_U32, false);
    eddy_array *plain = NULL;
    assert_ok(eddy_zstd_encode(&array, &encoder, &numbers, dtype, &test_error));
    assert_int_equal(array->buffer_count, 2);
    assert_ok(eddy_array_compute(&plain, array, EDDY_STRINGS_DEFAULT, &test_error));
    assert_memory_equal(plain->buffers[0].data, rows->bytes, 4 * numbers.count);
    eddy_array_release(plain);
    eddy_arena_reset(&arena);
    free(rows);
}

typedef struct rationed {
    size_t left;
    size_t held;
} rationed;

static void *allocate_rationed(void *user, size_t size, size_t alignment) {
    rationed *ration = user;
    if (ration->left == 0)
        return NULL;
    ration->left--;
    ration->held += size;
    return aligned_alloc(alignment, eddy_align_up(size, alignment));
}

static void release_rationed(void *user, void *memory, size_t size) {
    ((rationed *)user)->held -= size;
    free(memory);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (size_t i = 0; i < 4; i++) {
        column *rows = column_new(i < 2 ? WORDS : RUNS, 1000, 10, 1, 1);
        eddy_status status = EDDY_ENOMEM;
        for (size_t allowed = 0; status == EDDY_ENOMEM; allowed++) {
            rationed ration = {.left = SIZE_MAX};
            eddy_allocator allocator = {allocate_rationed, release_rationed, &ration};
            eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
            eddy_context *context = NULL;
            assert_ok(eddy_context_new(&context, &options, &test_error));
            eddy_compressor *compressor = compressor_new(context, 95, i % 2);
            ration.left = allowed;
            eddy_array *array = NULL;
            status = eddy_compress_values(&array, compressor, &rows->values, &test_error);
            eddy_array_release(array);
            eddy_compressor_free(compressor);
            eddy_context_release(context);
            assert_int_equal(ration.held, 0);
        }
        assert_ok(status);
        free(rows);
    }
}

static void expect_codes(const eddy_string_dictionary *dictionary, const uint16_t *codes,
                         const column *rows, size_t count) {
    eddy_vector entries = eddy_string_dictionary_entries(dictionary);
    const eddy_view *views = entries.data;
    for (size_t row = 0; row < count; row++) {
        if (!eddy_bit_or_all(rows->values.valid, row))
            continue;
        eddy_bytes text = eddy_view_bytes(&rows->views[row], &rows->heap);
        size_t first = 0;
        while (first < entries.count &&
               !eddy_bytes_equal(text, eddy_view_bytes(&views[first], entries.heap)))
            first++;
        assert_in_range(first, 0, entries.count - 1);
        assert_int_equal(codes[row], first);
    }
}

static void a_dictionary_grows_up_to_its_limits(void **state) {
    column *rows = column_new(BINARY_WORDS, 1500, 10, 1, 1);
    uint16_t codes[1500];
    size_t done = 0;
    eddy_string_dictionary dictionary = {.context = *state, .limit = 200, .byte_limit = 1000};
    assert_ok(eddy_string_dictionary_encode(&done, &dictionary, codes, &rows->values, &test_error));
    assert_in_range(dictionary.byte_count, 1001 - rows->views[done].size, 1000);
    expect_codes(&dictionary, codes, rows, done);

    dictionary.byte_limit = HEAP_SIZE;
    assert_ok(eddy_string_dictionary_encode(&done, &dictionary, codes, &rows->values, &test_error));
    assert_int_equal(dictionary.count, 200);
    expect_codes(&dictionary, codes, rows, done);

    eddy_string_dictionary_truncate(&dictionary, 50);
    dictionary.limit = 65535;
    assert_ok(eddy_string_dictionary_encode(&done, &dictionary, codes, &rows->values, &test_error));
    assert_int_equal(done, 1500);
    expect_codes(&dictionary, codes, rows, done);
    eddy_string_dictionary_release(&dictionary);
    free(rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_shape_comes_back),
        context_test(each_shape_gets_its_encoding),
        context_test(tokens_are_kept_while_they_fit),
        context_test(bytes_depend_on_neither_garbage_nor_instruction_set),
        context_test(much_text_is_split),
        context_test(zstd_makes_several_frames),
        cmocka_unit_test(any_allocation_may_fail),
        context_test(a_dictionary_grows_up_to_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
