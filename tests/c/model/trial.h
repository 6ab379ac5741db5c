// One seeded trial: its random numbers, what it owns, and how it fails. One runs at a time.
//
// EDDY_TRIALS sets how many trials a test runs and EDDY_FIRST_SEED where they start. With
// EDDY_TALLY set, a test prints how often it met each function and encoding.
#pragma once

#include <string.h>

#include "support/harness.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The context of the trial that is running. Seeds take turns at the CPU's instruction sets.
extern eddy_context *trial_context;

// Runs `body` for each seed, and fails the test if any trial fails or leaks. Returns whether it ran
// at least `usual_count`, enough for each tally to be expected.
bool run_trials(void (*body)(uint64_t seed), uint64_t usual_count);

// Sets what a failure prints after its message.
void trial_on_failure(void (*explain)(void));

__attribute__((format(printf, 1, 2))) _Noreturn void trial_fail(const char *format, ...);

// For calls that take `&test_error`.
#define expect_ok(call) trial_expect_ok((call), #call)
void trial_expect_ok(eddy_status status, const char *call);

uint64_t draw_bits(void);
// From 0 up to `bound`, which is left out.
size_t draw(size_t bound);
// Both ends are included.
int64_t draw_between(int64_t least, int64_t greatest);
bool one_in(size_t count);
#define DRAW_FROM(array) ((array)[draw(COUNT_OF(array))])

// Zeroed memory that lasts as long as the trial.
void *trial_allocate(size_t size);
#define NEW(type, count) ((type *)trial_allocate((count) * sizeof(type)))

// Hands the trial an object to release when it ends.
void trial_own(void *object, void (*release)(void *));
eddy_array *own_array(eddy_array *array);
eddy_scalar *own_scalar(eddy_scalar *scalar);
const eddy_dtype *own_dtype(const eddy_dtype *dtype);

// Calls a function that makes an array and must succeed, and gives the array to the trial.
#define MAKE(function, ...)                                                                        \
    __extension__({                                                                                \
        eddy_array *made_array = NULL;                                                             \
        trial_expect_ok(function(&made_array, __VA_ARGS__, &test_error), #function);               \
        own_array(made_array);                                                                     \
    })

// Counts an event. The name must be static text.
void tally(const char *name);
// Fails the test unless the event has happened.
void expect_tallied(const char *name);

static inline eddy_bytes bytes_of(const char *text) {
    return (eddy_bytes){(const uint8_t *)text, strlen(text)};
}

static inline size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}
