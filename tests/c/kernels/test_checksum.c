// Every build of XXH3 against the portable form of the same library, and its published value.
#include "kernels/checksum.h"
#include "support/harness.h"

#define XXH_INLINE_ALL
#define XXH_VECTOR 0
#include <xxhash.h>

static void check_size(const eddy_checksum_kernels *kernels, const uint8_t *bytes, size_t size,
                       uint64_t *seed) {
    uint64_t expected = XXH3_64bits(bytes, size);
    assert_int_equal(kernels->of((eddy_bytes){bytes, size}), expected);
    eddy_hash_state state;
    kernels->start(&state);
    for (size_t done = 0; done < size;) {
        size_t piece = test_random(seed) % (size - done + 1);
        kernels->add(&state, (eddy_bytes){bytes + done, piece});
        done += piece;
    }
    assert_int_equal(kernels->finish(&state), expected);
}

static void hashes_agree_whole_and_in_pieces(void **state) {
    (void)state;
    static uint8_t bytes[70001];
    uint64_t seed = 1;
    test_random_bytes(bytes, sizeof bytes, &seed);
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (!eddy_cpu_has(isa))
            continue;
        const eddy_checksum_kernels *kernels = eddy_checksum_kernels_for(isa);
        assert_int_equal(kernels->of((eddy_bytes){bytes, 0}), 0x2D06800538D394C2);
        for (size_t size = 0; size < 2200; size++)
            check_size(kernels, bytes + 1, size, &seed);
        check_size(kernels, bytes, sizeof bytes, &seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hashes_agree_whole_and_in_pieces)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
