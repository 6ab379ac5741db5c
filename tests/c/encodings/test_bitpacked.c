// Bit-packing in both versions, its patches, and the encodings that usually sit on top of it.
#include "array/predicate.h"
#include "support/fastlanes.h"
#include "support/number_check.h"

enum {
    MOST_BLOCKS = 4
};

static test_numbers numbers;
static uint64_t seed = 1;
static uint8_t packed[MOST_BLOCKS * 8 * EDDY_BLOCK];

static unsigned bits_of(eddy_ptype ptype) {
    return 8U << eddy_lane_log2((eddy_lane)ptype);
}

// Fills `numbers` and `packed` with random values. Gives where each block starts, and their count.
static size_t pack_random(uint64_t *bounds, eddy_ptype ptype, const unsigned *widths,
                          size_t offset) {
    size_t blocks = eddy_divide_up(offset + TEST_ROWS, EDDY_BLOCK);
    static uint64_t stored[MOST_BLOCKS * EDDY_BLOCK];
    bounds[0] = 0;
    for (size_t block = 0; block < blocks; block++) {
        uint64_t *values = stored + block * EDDY_BLOCK;
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            values[i] = test_wrap(test_random(&seed) & eddy_low_bits(widths[block]), ptype);
        test_pack_block(packed + bounds[block], values, bits_of(ptype), widths[block]);
        bounds[block + 1] = bounds[block] + 128 * (uint64_t)widths[block];
    }
    memcpy(numbers.values, stored + offset, sizeof numbers.values);
    return blocks;
}

typedef struct variant {
    size_t offset;
    bool has_patches;
    bool has_nulls;
} variant;

static variant random_variant(void) {
    uint64_t choice = test_random(&seed);
    return (variant){choice % 2 * (choice / 8 % EDDY_BLOCK), choice & 2, choice & 4};
}

static test_node packed_node(eddy_context *context, eddy_ptype ptype, unsigned width, variant how) {
    uint64_t bounds[MOST_BLOCKS + 1];
    size_t blocks =
        pack_random(bounds, ptype, (unsigned[]){width, width, width, width}, how.offset);
    test_node node = {
        .id = "fastlanes.bitpacked",
        .dtype = eddy_dtype_primitive(ptype, how.has_nulls),
        .length = TEST_ROWS,
        .buffers = {{packed, bounds[blocks]}},
        .buffer_count = 1,
    };
    test_put_varint(&node.metadata, 1, width);
    test_put_varint(&node.metadata, 2, how.offset);
    size_t next = how.has_patches ? test_add_patches(&node, context, &numbers, 3, 0, &seed) : 0;
    node.children[next] = test_choose_nulls(context, &numbers, how.has_nulls, &seed);
    return node;
}

static eddy_array *packed_array(eddy_context *context, eddy_ptype ptype, unsigned width,
                                variant how) {
    test_node node = packed_node(context, ptype, width, how);
    return test_array(context, &node);
}

static eddy_array *with_reference(eddy_context *context, eddy_array *child, uint64_t reference) {
    eddy_ptype ptype = eddy_dtype_ptype(child->dtype);
    for (size_t i = 0; i < TEST_ROWS; i++)
        numbers.values[i] = test_wrap(numbers.values[i] + reference, ptype);
    test_node node = {
        .id = "fastlanes.for",
        .dtype = child->dtype,
        .length = TEST_ROWS,
        .metadata = test_integer_scalar(test_wrap(reference, ptype), ptype >= EDDY_I8),
        .children = {child},
    };
    return test_array(context, &node);
}

static void reads_every_type_and_width(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++) {
        for (unsigned width = 0; width <= bits_of(ptype); width++)
            test_check_numbers(packed_array(*state, ptype, width, random_variant()), &numbers);
    }
}

static void adds_a_reference_that_may_wrap(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++) {
        uint64_t greatest = (uint64_t)eddy_lane_max((eddy_lane)ptype);
        uint64_t references[] = {100, 40000, (uint64_t)-20, greatest - 3, greatest + 1};
        for (size_t i = 0; i < 4 * EDDY_COUNT_OF(references); i++) {
            unsigned width = i % 4 == 0 ? 5 : (unsigned)(test_random(&seed) % (bits_of(ptype) + 1));
            variant how = i % 4 < 2 ? (variant){0} : random_variant();
            eddy_array *child = packed_array(*state, ptype, width, how);
            eddy_array *array = with_reference(*state, child, references[i / 4]);
            if (i % 3 == 0)
                array = with_reference(*state, array, references[i % 5]);
            test_check_numbers(array, &numbers);
        }
    }
}

static void undoes_zigzag_in_any_lane(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_U64; ptype++) {
        for (unsigned width = 0; width <= bits_of(ptype); width += 4) {
            variant how = random_variant();
            test_node node = {
                .id = "vortex.zigzag",
                .dtype = eddy_dtype_primitive(ptype + EDDY_I8, how.has_nulls),
                .length = TEST_ROWS,
                .children = {packed_array(*state, ptype, width, how)},
            };
            for (size_t i = 0; i < TEST_ROWS; i++) {
                uint64_t code = numbers.values[i];
                numbers.values[i] = code % 2 == 0 ? code / 2 : 0 - code / 2 - 1;
            }
            test_check_numbers(test_array(*state, &node), &numbers);
        }
    }
}

static test_node second_version(eddy_context *context, eddy_ptype ptype, variant how,
                                uint64_t damage) {
    uint64_t bounds[MOST_BLOCKS + 1];
    size_t blocks = pack_random(bounds, ptype, (unsigned[]){3, 0, bits_of(ptype), 7}, how.offset);
    test_node node = {
        .id = "fastlanes.bitpacked.v2",
        .dtype = eddy_dtype_primitive(ptype, how.has_nulls),
        .length = TEST_ROWS,
        .buffers = {{packed, bounds[blocks]}},
        .buffer_count = 1,
    };
    test_put_varint(&node.metadata, 1, how.offset);
    test_put_varint(&node.metadata, 2, EDDY_U32);
    size_t next = how.has_patches ? test_add_patches(&node, context, &numbers, 3, 0, &seed) : 0;
    node.children[next] = test_choose_nulls(context, &numbers, how.has_nulls, &seed);
    for (size_t i = 0; i <= blocks; i++)
        bounds[i] += 640 + (i == blocks ? damage : 0);
    node.children[next + how.has_nulls] =
        test_integers(context, EDDY_U32, false, bounds, blocks + 1, NULL);
    return node;
}

static void reads_a_width_for_each_block(void **state) {
    for (size_t i = 0; i < 24; i++) {
        test_node node = second_version(*state, (eddy_ptype)(i % 8), random_variant(), 0);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
    test_node node = second_version(*state, EDDY_U32, (variant){0}, 128);
    assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, "impossible bounds");
}

static void tests_ranges_without_decoding(void **state) {
    eddy_context *context = *state;
    eddy_array *array =
        with_reference(context, packed_array(context, EDDY_I32, 12, (variant){0}), 8000);
    static const struct {
        int low;
        int high;
        uint64_t tested;
    } CASES[] = {{9000, 9100, TEST_ROWS}, {8000, 12095, 0}, {0, 7999, 0}};
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        eddy_reader reader = {.context = context, .isa = context->isa};
        eddy_binding binding = {.reader = &reader, .arena = {.context = context}};
        eddy_predicate range = {
            .kind = EDDY_PREDICATE_INTEGER_RANGE,
            .integers = {eddy_i256_of(CASES[i].low), eddy_i256_of(CASES[i].high)},
        };
        eddy_vector bits;
        assert_ok(eddy_array_read_all(&bits, array, &range, EDDY_LANE_BIT, &binding, &test_error));
        assert_int_equal(reader.counters.of[EDDY_COUNTER_VALUES_DECODED], 0);
        assert_int_equal(reader.counters.of[EDDY_COUNTER_VALUES_TESTED], CASES[i].tested);
        eddy_arena_reset(&binding.arena);
    }
    eddy_array_release(array);
}

// Memory whose bytes are wrong until they are asked for.
typedef struct lazy_memory {
    eddy_memory memory;
    uint8_t bytes[sizeof packed];
    size_t loaded;
} lazy_memory;

static eddy_status load_part(eddy_memory *memory, const uint8_t *from, size_t size,
                             eddy_error *err) {
    (void)err;
    lazy_memory *self = (lazy_memory *)memory;
    size_t offset = (size_t)(from - self->bytes);
    memcpy(self->bytes + offset, packed + offset, size);
    self->loaded += size;
    return EDDY_OK;
}

static void loads_only_what_rows_need(void **state) {
    eddy_context *context = *state;
    static lazy_memory lazy = {.memory = {.refs = 1, .load = load_part}};
    eddy_array *whole = packed_array(context, EDDY_U32, 19, (variant){.offset = 77});
    eddy_array_parts parts = eddy_array_parts_of(whole);
    parts.buffers = &(eddy_buffer){lazy.bytes, whole->buffers[0].size, &lazy.memory};
    eddy_array *array = NULL;
    assert_ok(eddy_array_make(&array, context, &parts, &test_error));
    eddy_array_release(whole);

    eddy_reader reader = {.context = context, .isa = context->isa};
    eddy_binding binding = {.reader = &reader, .arena = {.context = context}};
    eddy_cursor *cursor = NULL;
    assert_ok(eddy_cursor_open(&cursor, array, &binding, &test_error));
    eddy_vector vector;
    for (uint64_t row = 0; row < TEST_ROWS; row++) {
        memset(lazy.bytes, 0, array->buffers[0].size);
        lazy.loaded = 0;
        eddy_rows rows = {.indices = &row, .count = 1};
        assert_ok(eddy_cursor_read(&vector, cursor, &rows, &test_error));
        assert_int_equal(eddy_integer_at(vector.data, vector.lane, 0), numbers.values[row]);
        assert_true(lazy.loaded <= 128 + 4);
    }

    // Each block is loaded as it is unpacked, so this shows that none is unpacked twice.
    lazy.loaded = 0;
    for (uint64_t start = 0; start < TEST_ROWS; start += 500) {
        eddy_rows rows = {.start = start, .count = 500};
        assert_ok(eddy_cursor_read(&vector, cursor, &rows, &test_error));
    }
    assert_int_equal(lazy.loaded, array->buffers[0].size);
    eddy_arena_reset(&binding.arena);
    test_check_numbers(array, &numbers);
}

static void refuses_damaged_metadata(void **state) {
    eddy_array *array = NULL;
    test_node node = packed_node(*state, EDDY_U8, 3, (variant){0});
    test_put_varint(&node.metadata, 1, 9);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "bit width is more");
    test_put_varint(&node.metadata, 1, 4);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "size does not match");
    test_put_varint(&node.metadata, 2, EDDY_BLOCK);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "offset");
    node.dtype = eddy_dtype_primitive(EDDY_F32, false);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "f32");

    node = packed_node(*state, EDDY_U8, 3, (variant){0});
    test_put_bytes(&node.metadata, 3, "\x08\x01", 2);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "patches are missing");
    test_put_bytes(&node.metadata, 3, "\x08\xff\x7f", 3);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "16383 patches");
}

static void refuses_misplaced_patches(void **state) {
    static const struct {
        uint64_t indices[2];
        uint64_t offset;
        const char *message;
    } CASES[] = {
        {{5, 5}, 0, "out of order"},
        {{6, 5}, 0, "out of order"},
        {{5, TEST_ROWS}, 0, "outside"},
        {{5, 9}, 6, "outside"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        test_node node = packed_node(*state, EDDY_U16, 3, (variant){0});
        test_message patches = {0};
        test_put_varint(&patches, 1, 2);
        test_put_varint(&patches, 2, CASES[i].offset);
        test_put_varint(&patches, 3, EDDY_U64);
        test_put_bytes(&node.metadata, 3, patches.bytes, patches.size);
        node.children[0] = test_integers(*state, EDDY_U64, false, CASES[i].indices, 2, NULL);
        node.children[1] = test_integers(*state, EDDY_U16, false, CASES[i].indices, 2, NULL);
        assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, CASES[i].message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_every_type_and_width),    context_test(adds_a_reference_that_may_wrap),
        context_test(undoes_zigzag_in_any_lane),     context_test(reads_a_width_for_each_block),
        context_test(tests_ranges_without_decoding), context_test(loads_only_what_rows_need),
        context_test(refuses_damaged_metadata),      context_test(refuses_misplaced_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
