#include "cmocka.h"

#include <inttypes.h>
#include <setjmp.h>

typedef enum outcome {
    PASSED,
    FAILED,
    SKIPPED,
} outcome;

static jmp_buf end_of_test;

bool test_same_integer(uint64_t left, uint64_t right) {
    if (left != right)
        print_error("%#" PRIx64 " != %#" PRIx64 "\n", left, right);
    return left == right;
}

bool test_in_range(uint64_t value, uint64_t low, uint64_t high) {
    if (value >= low && value <= high)
        return true;
    print_error("%" PRIu64 " is not within %" PRIu64 " to %" PRIu64 "\n", value, low, high);
    return false;
}

bool test_same_memory(const void *left, const void *right, size_t size) {
    const uint8_t *left_bytes = left;
    const uint8_t *right_bytes = right;
    for (size_t i = 0; i < size; i++) {
        if (left_bytes[i] != right_bytes[i]) {
            print_error("byte %zu: %#x != %#x\n", i, left_bytes[i], right_bytes[i]);
            return false;
        }
    }
    return true;
}

void _fail(const char *file, int line) {
    print_error("%s:%d: failure\n", file, line);
    longjmp(end_of_test, FAILED);
}

void test_skip(void) {
    longjmp(end_of_test, SKIPPED);
}

static outcome run_test(const struct CMUnitTest *test, void **state) {
    switch (setjmp(end_of_test)) {
    case FAILED:
        return FAILED;
    case SKIPPED:
        return SKIPPED;
    default:
        break;
    }
    if (test->setup_func != NULL && test->setup_func(state) != 0)
        return FAILED;
    test->test_func(state);
    return test->teardown_func != NULL && test->teardown_func(state) != 0 ? FAILED : PASSED;
}

int test_run_group(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
                   int (*teardown)(void **state)) {
    static const char *const WORDS[] = {"passed", "FAILED", "skipped"};
    void *group_state = NULL;
    if (setup != NULL && setup(&group_state) != 0)
        return 1;
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        void *state = group_state != NULL ? group_state : tests[i].initial_state;
        outcome result = run_test(&tests[i], &state);
        print_message("%s %s\n", tests[i].name, WORDS[result]);
        failures += result == FAILED;
    }
    return failures + (teardown != NULL && teardown(&group_state) != 0);
}
