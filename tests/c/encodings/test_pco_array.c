// The vortex.pco node: pages, chunks and nulls. test_pco_format.c covers the bits inside them.
#include "support/bit_writer.h"
#include "support/cursor_check.h"

enum {
    CHUNKS = 2,
    PAGES = 5,
    VALUES = 6000,
    MOST_ROWS = 3 * VALUES
};

static const size_t PAGE_SIZES[PAGES] = {2500, 1, 700, 2048, 751};
static const size_t FIRST_PAGES[CHUNKS + 1] = {0, 3, PAGES};
static const uint64_t LOWERS[CHUNKS] = {0, 50};

static test_bits buffers[CHUNKS + PAGES];
static uint64_t stored[VALUES];
static uint64_t expected[MOST_ROWS];

// Signed 64-bit numbers, each a byte above its chunk's lower bound.
static test_node pco_node(uint64_t length, eddy_array *validity) {
    test_node node = {.id = "vortex.pco",
                      .dtype = eddy_dtype_primitive(EDDY_I64, true),
                      .length = length,
                      .buffer_count = CHUNKS + PAGES,
                      .children = {validity}};
    test_put_bytes(&node.metadata, 1, "\x04\x01", 2);
    memset(buffers, 0, sizeof buffers);
    uint64_t seed = 1;
    uint64_t *next = stored;
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        test_put_bits(&buffers[chunk], 0, 8);
        test_put_pco_bin(&buffers[chunk], 64, LOWERS[chunk] | (uint64_t)1 << 63, 8);
        test_message pages = {0};
        for (size_t page = FIRST_PAGES[chunk]; page < FIRST_PAGES[chunk + 1]; page++) {
            test_message size = {0};
            test_put_varint(&size, 1, PAGE_SIZES[page]);
            test_put_bytes(&pages, 1, size.bytes, size.size);
            for (size_t i = 0; i < PAGE_SIZES[page]; i++) {
                uint8_t offset = (uint8_t)test_random(&seed);
                test_put_bits(&buffers[CHUNKS + page], offset, 8);
                *next++ = LOWERS[chunk] + offset;
            }
        }
        test_put_bytes(&node.metadata, 2, pages.bytes, pages.size);
    }
    for (size_t i = 0; i < node.buffer_count; i++)
        node.buffers[i] = test_bits_bytes(&buffers[i]);
    return node;
}

static void reads_across_pages_and_chunks(void **state) {
    test_node node = pco_node(VALUES, NULL);
    test_expect_rows(test_array(*state, &node), TEST_I64, stored);
}

static void spreads_values_over_valid_rows(void **state) {
    static bool valid[MOST_ROWS];
    uint64_t seed = 2;
    size_t length = 0;
    for (size_t count = 0; count < VALUES; count += valid[length++]) {
        size_t stretch = (length + 3) / 2100 % 3; // Scattered nulls, only nulls, no nulls.
        valid[length] = stretch == 0 ? test_random(&seed) % 3 > 0 : stretch == 2;
    }
    test_node node = pco_node(length, test_bools(*state, valid, length));
    for (size_t i = 0, rank = 0; i < length; i++)
        expected[i] = valid[i] ? stored[rank++] : TEST_NULL;
    test_expect_rows(test_array(*state, &node), TEST_I64, expected);

    valid[3000] = true;
    node = pco_node(length, test_bools(*state, valid, length));
    assert_fails(test_read_in_order(test_array(*state, &node)), EDDY_ECORRUPT,
                 "6000 values for 6001 valid rows");
}

static void decodes_only_what_is_wanted(void **state) {
    test_node node = pco_node(VALUES, NULL);
    node.buffers[CHUNKS + 2].size = 0; // No row of this page is asked for.
    eddy_array *array = test_array(*state, &node);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    const uint64_t indices[] = {300, 3300, 10, 3201, 511};
    assert_ok(test_probe_read(&probe, (eddy_rows){.indices = indices, .count = 5}));
    assert_ok(test_probe_read(&probe, (eddy_rows){.start = 3210, .count = 50}));
    assert_int_equal(probe.reader.counters.of[EDDY_COUNTER_VALUES_DECODED], 512 + 256);

    const eddy_block_bits first = {{1}};
    assert_ok(
        test_probe_read(&probe, (eddy_rows){.start = 2500, .count = 600, .demand = first.words}));
    test_probe_close(&probe);
    assert_fails(test_read_in_order(array), EDDY_ECORRUPT, "cut short");
}

static void stops_decoding_the_same_pages_again(void **state) {
    test_node node = pco_node(VALUES, NULL);
    eddy_array *array = test_array(*state, &node);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    for (int i = 0; i < 100; i++)
        assert_ok(
            test_probe_read(&probe, (eddy_rows){.indices = (uint64_t[]){2400, 5000}, .count = 2}));
    assert_true(probe.reader.counters.of[EDDY_COUNTER_VALUES_DECODED] <= 4 * VALUES);
    test_probe_close(&probe);
    eddy_array_release(array);
}

static void refuses_counts_that_disagree(void **state) {
    eddy_array *array = NULL;
    test_node node = pco_node(VALUES + 1, NULL);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "6000 values for 6001 rows");
    node = pco_node(VALUES, NULL);
    node.buffer_count--;
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "more pages than buffers");
    node.buffer_count += 2;
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "more buffers");
    node.buffer_count = 1;
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "more chunks");
    node = pco_node(VALUES, NULL);
    node.dtype = eddy_dtype_primitive(EDDY_U8, false);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "u8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_across_pages_and_chunks),
        context_test(spreads_values_over_valid_rows),
        context_test(decodes_only_what_is_wanted),
        context_test(stops_decoding_the_same_pages_again),
        context_test(refuses_counts_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
