// Runs a scenario again and again, failing its Nth allocation, read or write: that one alone, and
// then all from it on. The scenario must give its usual result or a clean error, and leak nothing.
//
// By default N is each call whose stack this program has not failed before. EDDY_FAULTS=all tries
// every N, and a number tries at most that many of the default ones in each scenario.
#pragma once

#include <errno.h>

#include "base/basics.h"
#include "support/harness.h"

enum {
    MOST_ARRAYS = 200,
    FAULTY_ERRNO = ENOSPC
};

// What a scenario has made. All of it is released afterwards, wherever the scenario stopped.
extern struct held {
    eddy_context *context;
    eddy_file *files[4];
    eddy_metadata *metadata;
    eddy_column_report *report;
    eddy_statistics statistics;
    eddy_scan *scan;
    eddy_expr *exprs[5];
    eddy_dynamic_bound *bound;
    const eddy_dtype *dtype;
    eddy_scalar *scalar;
    eddy_accumulator *accumulators[2];
    eddy_writer *writer;
    eddy_ipc_reader *ipc_reader;
    eddy_ipc_writer *ipc_writer;
    eddy_text_reader *text_reader;
    eddy_text_writer *text_writer;
    eddy_cell_formatter *formatter;
    struct ArrowSchema schema;
    struct ArrowArray data;
    struct ArrowArrayStream stream;
    eddy_array *arrays[MOST_ARRAYS];
    size_t array_count;
} held;

// It works in `held.context`, passes `&test_error` to each call, and notes what it gets.
typedef eddy_status scenario(const void *input);

__attribute__((format(printf, 3, 4))) void check_faults(scenario *run, const void *input,
                                                        const char *name_format, ...);

// A call that cannot be repeated. If it fails, so does the scenario.
#define ONCE(call)                                                                                 \
    do {                                                                                           \
        eddy_status outcome = judge((call), #call);                                                \
        if (outcome != EDDY_OK)                                                                    \
            return outcome;                                                                        \
    } while (0)

// A call that is made again if it fails. Its objects must then work, or else fail cleanly.
#define STEP(call)                                                                                 \
    do {                                                                                           \
        if (judge((call), #call) != EDDY_OK)                                                       \
            ONCE(call);                                                                            \
    } while (0)

// The same for a call that sets the handle `out`, which a failure must leave NULL.
#define MAKE(out, call) STEP(((out) = (void *)&held, judge_output((call), (void *)&(out), #call)))

// Runs a part of a scenario that has judged its own calls.
#define PART(call)                                                                                 \
    do {                                                                                           \
        eddy_status outcome = (call);                                                              \
        if (outcome != EDDY_OK)                                                                    \
            return outcome;                                                                        \
    } while (0)

eddy_status judge(eddy_status status, const char *call);
eddy_status judge_output(eddy_status status, void *handle, const char *call);

// The next free place in `held.arrays`.
eddy_array **new_array(void);
void release_held(void);

// While paused, this thread's calls neither fail nor count.
void pause_faults(bool is_paused);

// Each adds to the scenario's result.
void note_bytes(const void *bytes, size_t size);
void note_number(uint64_t number);
void note_scalar(const eddy_scalar *scalar);
void note_array(const eddy_array *array);
void forget_result(void);

// Callbacks that fail in their turn. The sinks note what they are given.
eddy_host_source faulty_source(const eddy_bytes *bytes);
int faulty_stream(void *unread_bytes, void *into, size_t capacity, size_t *size);
int faulty_sink(void *unused, const void *bytes, size_t size);
