// A stand-in for the part of cmocka that the kernel tests use. The real one for another
// architecture could be had only by adding that architecture to the system's package manager.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
    int (*setup_func)(void **state);
    int (*teardown_func)(void **state);
    void *initial_state;
};

#define cmocka_unit_test(test)                                                                     \
    { #test, test, NULL, NULL, NULL }
#define cmocka_unit_test_setup_teardown(test, setup, teardown)                                     \
    { #test, test, setup, teardown, NULL }
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    test_run_group(tests, sizeof(tests) / sizeof((tests)[0]), setup, teardown)

#define test_malloc(size) malloc(size)
#define test_calloc(count, size) calloc(count, size)
#define test_free(memory) free(memory)

#define print_message(...) ((void)printf(__VA_ARGS__))
#define print_error(...) ((void)fprintf(stderr, __VA_ARGS__))
#define skip() test_skip()
#define fail() _fail(__FILE__, __LINE__)
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), fail())

#define assert_true(value) ((value) ? (void)0 : fail_msg("%s is false", #value))
#define assert_false(value) assert_true(!(value))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(test_same_memory(a, b, size))
#define assert_int_equal(a, b) assert_true(test_same_integer((uint64_t)(a), (uint64_t)(b)))
#define assert_int_not_equal(a, b) assert_true((uint64_t)(a) != (uint64_t)(b))
#define assert_in_range(value, low, high)                                                          \
    assert_true(test_in_range((uint64_t)(value), (uint64_t)(low), (uint64_t)(high)))

// Each prints the difference when it returns false.
bool test_same_integer(uint64_t left, uint64_t right);
bool test_in_range(uint64_t value, uint64_t low, uint64_t high);
bool test_same_memory(const void *left, const void *right, size_t size);

// These end the running test.
_Noreturn void _fail(const char *file, int line);
_Noreturn void test_skip(void);

// Returns how many tests failed.
int test_run_group(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
                   int (*teardown)(void **state));
