// Checking an encoding that only moves rows about, for several dtypes, against a list of numbers.
#pragma once

#include "array/predicate.h"
#include "support/fake_node.h"

// A row is a number that stands for a value of any of these, or TEST_NULL.
typedef enum test_shape {
    TEST_I64,    // The number itself.
    TEST_U8,     // Its low byte.
    TEST_BOOL,   // Its low bit.
    TEST_STRING, // Its digits, and for odd numbers enough more text to need the heap.
    TEST_LIST,   // A list of one to three copies of it.
    TEST_SHAPES
} test_shape;

#define TEST_NULL UINT64_MAX

// A plain nullable array.
eddy_array *test_shaped(eddy_context *context, test_shape shape, const uint64_t *rows,
                        size_t count);

// The ScalarValue message of one row.
test_message test_shaped_scalar(test_shape shape, uint64_t row);

// Plain nullable integers, with `garbage` stored under each TEST_NULL.
eddy_array *test_with_garbage(eddy_context *context, eddy_ptype ptype, const uint64_t *rows,
                              size_t count, uint64_t garbage);

// Reads values, validity and tests at every instruction set: in order, in random ranges, by
// random indices and by sifting, with and without demand and target, and with too little memory.
// Releases `array`.
void test_expect_rows(eddy_array *array, test_shape shape, const uint64_t *rows);

// One cursor, with all that it needs. It must not move once it is open.
typedef struct test_probe {
    eddy_reader reader;
    eddy_binding binding;
    eddy_cursor *cursor;
    eddy_vector vector; // From the last read.
} test_probe;

// `predicate` may be NULL. Close the probe on failure too.
eddy_status test_probe_open(test_probe *out, const eddy_array *array,
                            const eddy_predicate *predicate);
eddy_status test_probe_read(test_probe *probe, eddy_rows rows);
void test_probe_close(test_probe *probe);

// Reads all rows in order, up to the first failure. Releases `array`.
eddy_status test_read_in_order(eddy_array *array);

// Passes the integers from `low` to `high`.
eddy_predicate test_between(int64_t low, int64_t high);
