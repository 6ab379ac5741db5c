#include "bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// In nanoseconds. Calls between two clock readings take about GROUP: enough to hide the clock's
// cost, yet few enough that the results waiting to be freed stay in cache.
enum {
    GROUP = 10 * 1000,
    BATCH = 1000 * 1000,
    CASE_PER_ROUND = 50 * 1000 * 1000
};

enum {
    COUNTED_CALLS = 4
};

eddy_error bench_error;

void bench_fail(const char *what, const char *why) {
    fprintf(stderr, "bench_arrays: %s: %s\n", what, why);
    exit(1);
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void release_outcome(outcome *given) {
    for (size_t i = 0; i < MOST_RESULTS; i++)
        eddy_array_release(given->arrays[i]);
    eddy_scalar_release(given->scalar);
}

// bench/instructions.py has callgrind count inside this function alone, and finds it by name.
void bench_counted_calls(outcome *outcomes, const bench_case *work);

__attribute__((noinline)) void bench_counted_calls(outcome *outcomes, const bench_case *work) {
    for (size_t i = 0; i < COUNTED_CALLS; i++) {
        work->call(outcomes, work->inputs);
        release_outcome(outcomes);
    }
}

static uint64_t time_group(const bench_case *work, size_t calls) {
    outcome *outcomes = malloc(calls * sizeof *outcomes);
    EXPECT(outcomes != NULL);
    for (size_t i = 0; i < calls; i++)
        outcomes[i] = (outcome){0};
    uint64_t start = now();
    for (size_t i = 0; i < calls; i++)
        work->call(&outcomes[i], work->inputs);
    uint64_t spent = now() - start;
    for (size_t i = 0; i < calls; i++)
        release_outcome(&outcomes[i]);
    free(outcomes);
    return spent;
}

static double best_batch(const bench_case *work) {
    size_t group = 1;
    while (fmin((double)time_group(work, group), (double)time_group(work, group)) < GROUP / 2.0)
        group *= 2;
    double best = INFINITY;
    for (uint64_t start = now(); now() - start < CASE_PER_ROUND;) {
        uint64_t spent = 0;
        size_t calls = 0;
        for (; spent < BATCH; calls += group)
            spent += time_group(work, group);
        best = fmin(best, (double)spent / (double)calls);
    }
    return best;
}

static bool is_wanted(const bench *self, const char *name) {
    for (size_t i = 0; i < self->filter_count; i++) {
        if (strstr(name, self->filters[i]) != NULL)
            return true;
    }
    return self->filter_count == 0;
}

static timing *find_timing(bench *self, const char *name) {
    for (size_t i = 0; i < self->timing_count; i++) {
        if (strcmp(self->timings[i].name, name) == 0)
            return &self->timings[i];
    }
    return NULL;
}

void bench_run(bench *self, bench_case work, const char *name_format, ...) {
    timing fresh = {.best = INFINITY};
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(fresh.name, sizeof fresh.name, name_format, arguments);
    va_end(arguments);
    if (!is_wanted(self, fresh.name))
        return;
    timing *slot = find_timing(self, fresh.name);
    if (slot == NULL) {
        outcome first = {0};
        work.call(&first, work.inputs);
        work.check(&first, work.inputs);
        release_outcome(&first);
        EXPECT(self->timing_count < MOST_CASES);
        slot = &self->timings[self->timing_count++];
        *slot = fresh;
    }
    if (self->is_counting) {
        outcome counted = {0};
        bench_counted_calls(&counted, &work);
        slot->best = COUNTED_CALLS;
    } else {
        slot->best = fmin(slot->best, best_batch(&work));
    }
}

eddy_array *bench_keep(bench *self, eddy_array *array) {
    EXPECT(self->input_count < MOST_INPUTS);
    self->inputs[self->input_count++] = array;
    return array;
}

void bench_drop_inputs(bench *self) {
    while (self->input_count > 0)
        eddy_array_release(self->inputs[--self->input_count]);
}
