// What every C test needs: cmocka, checked calls, a context that finds leaks, and random numbers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "eddy/eddy.h"

// Pass `&test_error` to the calls inside the two assertions.
extern eddy_error test_error;

#define assert_ok(call) test_check((call), EDDY_OK, "", __FILE__, __LINE__)

// The call must fail with `status` and a message that contains `text`.
#define assert_fails(call, status, text) test_check((call), (status), (text), __FILE__, __LINE__)

void test_check(eddy_status actual, eddy_status expected, const char *text, const char *file,
                int line);

// A test whose `*state` is a fresh eddy_context, and which fails if it leaves memory allocated.
#define context_test(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, test_make_context, test_drop_context)

int test_make_context(void **state);
int test_drop_context(void **state);

// The next of a fixed sequence of random numbers.
uint64_t test_random(uint64_t *seed);
void test_random_bytes(void *out, size_t size, uint64_t *seed);
