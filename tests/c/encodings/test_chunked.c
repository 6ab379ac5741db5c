#include "support/cursor_check.h"

// Chunks that hold whole blocks, that end inside one, that are empty, and that share one block.
static const size_t LENGTHS[] = {2 * (size_t)EDDY_BLOCK, 2500, 0, 3, 40, 1100};

static void reads_across_the_edges_of_chunks(void **state) {
    static uint64_t rows[6000];
    uint64_t seed = 1;
    for (size_t i = 0; i < EDDY_COUNT_OF(rows); i++)
        rows[i] = i % 7 == 3 ? TEST_NULL : test_random(&seed) % 200;
    for (test_shape shape = TEST_I64; shape <= TEST_STRING; shape++) {
        eddy_array *chunks[EDDY_COUNT_OF(LENGTHS)];
        size_t start = 0;
        for (size_t i = 0; i < EDDY_COUNT_OF(LENGTHS); i++) {
            chunks[i] = test_shaped(*state, shape, rows + start, LENGTHS[i]);
            start += LENGTHS[i];
        }
        eddy_array *array = NULL;
        assert_ok(eddy_array_concatenate(&array, chunks, EDDY_COUNT_OF(chunks), &test_error));
        for (size_t i = 0; i < EDDY_COUNT_OF(chunks); i++)
            eddy_array_release(chunks[i]);
        test_expect_rows(array, shape, rows);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_across_the_edges_of_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
