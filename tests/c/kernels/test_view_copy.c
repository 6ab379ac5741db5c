#include "kernels/view_copy.h"

#include "base/bitmap.h"
#include "support/harness.h"

enum {
    ROWS = 300,
    LONGEST = 100,
    SLACK = 64
};

// The second is shorter than a reach, and the sanitizers notice a read past either.
static uint8_t large[LONGEST + 20];
static uint8_t small[20];
static const eddy_bytes HEAP[] = {{large, sizeof large}, {small, sizeof small}};

static eddy_view views[ROWS + SLACK / sizeof(eddy_view)];
static uint8_t expected[ROWS * LONGEST];
static int32_t expected_offsets[ROWS + 1];

static eddy_view_sizes draw_views(uint32_t longest, const uint64_t *valid, uint64_t *seed) {
    eddy_view_sizes sizes = {0};
    for (size_t i = 0; i < ROWS; i++) {
        uint32_t size = (uint32_t)(test_random(seed) % (longest + 1));
        uint32_t source = size <= sizeof small && test_random(seed) % 2 == 0;
        uint32_t offset = (uint32_t)(test_random(seed) % (HEAP[source].size - size + 1));
        const uint8_t *text = HEAP[source].data + offset;
        views[i] = (eddy_view){.size = size, .source = source, .offset = offset};
        memcpy((uint8_t *)&views[i] + sizeof size, text, size <= EDDY_INLINE_SIZE ? size : 4);
        if (eddy_bit_or_all(valid, i)) {
            memcpy(expected + sizes.total, text, size);
            sizes.total += size;
            sizes.longest = EDDY_MAX(sizes.longest, size);
        }
        expected_offsets[i + 1] = (int32_t)sizes.total;
    }
    return sizes;
}

static void check(const eddy_view_copy_kernels *kernels, uint32_t reach, const uint64_t *valid,
                  uint64_t *seed) {
    static uint8_t bytes[sizeof expected + SLACK + 1];
    int32_t offsets[ROWS + 1] = {0};
    eddy_view_sizes sizes = draw_views(reach == EDDY_INLINE_SIZE ? reach : LONGEST, valid, seed);
    eddy_view_sizes measured = kernels->measure(views, valid, ROWS);
    assert_int_equal(measured.total, sizes.total);
    assert_int_equal(measured.longest, sizes.longest);

    bytes[sizes.total + SLACK] = 0x5a;
    kernels->copy(bytes, offsets, &(eddy_view_rows){views, valid, HEAP, 0, 77}, reach);
    kernels->copy(bytes, offsets, &(eddy_view_rows){views, valid, HEAP, 77, ROWS}, reach);
    assert_memory_equal(offsets, expected_offsets, sizeof offsets);
    assert_memory_equal(bytes, expected, sizes.total);
    assert_int_equal(bytes[sizes.total + SLACK], 0x5a);
}

static void strings_come_out_end_to_end(void **state) {
    (void)state;
    const uint32_t reaches[] = {0, EDDY_INLINE_SIZE, 32, 64};
    uint64_t seed = 1;
    eddy_block_bits valid;
    test_random_bytes(&valid, sizeof valid, &seed);
    test_random_bytes(large, sizeof large, &seed);
    test_random_bytes(small, sizeof small, &seed);
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; eddy_cpu_has(isa) && i < EDDY_COUNT_OF(reaches); i++) {
            check(eddy_view_copy_kernels_for(isa), reaches[i], NULL, &seed);
            check(eddy_view_copy_kernels_for(isa), reaches[i], valid.words, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(strings_come_out_end_to_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
