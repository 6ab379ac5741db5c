// Checking an array of numbers or booleans against the values that it should hold.
#pragma once

#include "support/fake_node.h"

// Longer than two blocks, and not a whole number of them.
enum {
    TEST_ROWS = 2500
};

// Integers are extended by their sign, floats are their bits, and booleans are 0 or 1.
typedef struct test_numbers {
    uint64_t values[TEST_ROWS];
    bool valid[TEST_ROWS];
    bool has_nulls;
} test_numbers;

// The low bits of `value` as an integer of `ptype`.
uint64_t test_wrap(uint64_t value, eddy_ptype ptype);

// Chooses the null rows, and gives their validity. With no nulls wanted, it gives NULL.
eddy_array *test_choose_nulls(eddy_context *context, test_numbers *numbers, bool has_nulls,
                              uint64_t *seed);

// Overwrites some of `numbers` with random values of the node's primitive dtype. Adds the children
// that say so from `first_child` on, and the Patches message as metadata `field`. Returns the
// index of the next child.
size_t test_add_patches(test_node *node, eddy_context *context, test_numbers *numbers,
                        uint32_t field, size_t first_child, uint64_t *seed);

// Reads the TEST_ROWS rows of `array` in every way: ranges in and out of phase, gathers, with and
// without a target, and through predicates. Then releases it.
void test_check_numbers(eddy_array *array, const test_numbers *numbers);

// Reads all of `array`, releases it, and gives the status.
eddy_status test_read_through(eddy_array *array);
