// Where the bytes of a read are placed.
#include "io/source.h"
#include "support/harness.h"

static void no_read_lands_just_past_its_source(void **state) {
    (void)state;
    static _Alignas(4096) uint8_t page[4096];
    for (size_t start = 0; start < sizeof page; start += 64) {
        for (uint64_t offset = 0; offset < 2 * sizeof page; offset++) {
            size_t shift = eddy_read_shift(page + start, offset);
            assert_true(shift % 64 == 0 && shift <= EDDY_READ_SHIFT);
            size_t distance = (start + shift + 2 * sizeof page - offset) % sizeof page;
            assert_true(distance == 0 || distance >= 32);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_read_lands_just_past_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
