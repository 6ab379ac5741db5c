// The stopwatch, which works as the peer's does: see peer/src/bench.rs.
#pragma once

#include "eddy/eddy.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Pass `&bench_error` to the call inside MUST().
extern eddy_error bench_error;

// Both end the program on failure.
#define MUST(call) ((call) == EDDY_OK ? (void)0 : bench_fail(#call, bench_error.message))
#define EXPECT(condition) ((condition) ? (void)0 : bench_fail(#condition, "it does not hold"))

_Noreturn void bench_fail(const char *what, const char *why);

enum {
    MOST_RESULTS = 8,
    MOST_CASES = 64,
    MOST_INPUTS = 64,
    NAME_SIZE = 80
};

// What one call gives. The stopwatch releases it, and that is not timed.
typedef struct outcome {
    eddy_array *arrays[MOST_RESULTS];
    eddy_scalar *scalar;
    uint64_t number;
} outcome;

typedef struct bench_case {
    void (*call)(outcome *out, void *inputs);
    // Compares one outcome with a plain loop, and ends the program if they differ.
    void (*check)(const outcome *given, void *inputs);
    void *inputs;
} bench_case;

typedef struct timing {
    char name[NAME_SIZE];
    double best; // Nanoseconds per call.
} timing;

typedef struct bench {
    eddy_context *context;
    char *const *filters; // A case runs if its name contains one of these, or if there are none.
    size_t filter_count;
    bool is_counting; // For callgrind: each case makes a fixed number of calls, and is not timed.
    timing timings[MOST_CASES];
    size_t timing_count;
    eddy_array *inputs[MOST_INPUTS];
    size_t input_count;
} bench;

// Times a case in batches and keeps the best, after checking one outcome if the name is new.
__attribute__((format(printf, 3, 4))) void bench_run(bench *self, bench_case work,
                                                     const char *name_format, ...);

// Takes over the reference to `array` until bench_drop_inputs(), and gives it back.
eddy_array *bench_keep(bench *self, eddy_array *array);
void bench_drop_inputs(bench *self);

// Once, for bench_row_functions().
void bench_register_functions(eddy_context *context);

// The families.
void bench_row_functions(bench *self);
void bench_multiply(bench *self);
void bench_take(bench *self);
void bench_zip(bench *self);
void bench_decode(bench *self);
void bench_bitwise_not(bench *self);
void bench_mask_rule(bench *self);
void bench_null_count(bench *self);
void bench_chains(bench *self);
void bench_scan(bench *self);
