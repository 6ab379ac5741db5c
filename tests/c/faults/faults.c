#include "faults.h"

#include <execinfo.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pool.h"

enum {
    MOST_CALLS = 1 << 17,
    MOST_PROBLEMS = 3,
    STACK_DEPTH = 11, // Up to six of these frames are the allocator's own.
    SEEN_SLOTS = 1 << 18
};

typedef enum fault_kind {
    ALLOCATION,
    TRANSFER,
    KIND_COUNT
} fault_kind;

typedef struct fault {
    fault_kind kind;
    size_t call; // From 1; with 0 none fails, and the stacks are recorded.
    bool lasts;
} fault;

static struct {
    fault fault;
    atomic_size_t calls[KIND_COUNT];
    atomic_size_t live_bytes;
    atomic_int open_sources;
    void *failed_stack[32];
    int failed_depth;
    size_t failures;
    uint64_t result;
    char problem[1400];
} attempt;

static uint64_t stacks[KIND_COUNT][MOST_CALLS];
static _Thread_local bool is_thread_paused;

static uint64_t hash(uint64_t state, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        state = (state ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return state;
}

static bool should_fail(fault_kind kind) {
    if (is_thread_paused)
        return false;
    size_t call = ++attempt.calls[kind];
    if (attempt.fault.call == 0 && call < MOST_CALLS) {
        void *frames[STACK_DEPTH];
        size_t depth = (size_t)backtrace(frames, STACK_DEPTH);
        stacks[kind][call] = hash(1, (void *)frames, depth * sizeof *frames);
    }
    if (attempt.fault.call == 0 || kind != attempt.fault.kind || call < attempt.fault.call)
        return false;
    if (call > attempt.fault.call)
        return attempt.fault.lasts;
    attempt.failed_depth = backtrace(attempt.failed_stack, EDDY_COUNT_OF(attempt.failed_stack));
    return true;
}

void pause_faults(bool is_paused) {
    is_thread_paused = is_paused;
}

static void *faulty_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (should_fail(ALLOCATION) || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    // Cleaning up something half made must not count on zeros.
    memset(memory, 0xa5, EDDY_MIN(size, 4096));
    attempt.live_bytes += size;
    return memory;
}

static void counted_release(void *user, void *memory, size_t size) {
    (void)user;
    attempt.live_bytes -= size;
    free(memory);
}

static eddy_status faulty_read(void *user, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    const eddy_bytes *bytes = user;
    for (size_t i = 0; i < count; i++) {
        if (should_fail(TRANSFER)) {
            err->os_error = FAULTY_ERRNO;
            return EDDY_EIO;
        }
        memcpy(requests[i].into, bytes->data + requests[i].offset, requests[i].size);
    }
    return EDDY_OK;
}

static void close_source(void *user) {
    (void)user;
    attempt.open_sources--;
}

eddy_host_source faulty_source(const eddy_bytes *bytes) {
    attempt.open_sources++;
    return (eddy_host_source){.struct_size = sizeof(eddy_host_source),
                              .read = faulty_read,
                              .release = close_source,
                              .user = (void *)bytes,
                              .size = bytes->size,
                              .name = "faulty",
                              .request_cost = 1};
}

int faulty_stream(void *unread_bytes, void *into, size_t capacity, size_t *size) {
    eddy_bytes *unread = unread_bytes;
    if (should_fail(TRANSFER))
        return FAULTY_ERRNO;
    *size = EDDY_MIN(capacity, unread->size);
    memcpy(into, unread->data, *size);
    *unread = (eddy_bytes){unread->data + *size, unread->size - *size};
    return 0;
}

int faulty_sink(void *unused, const void *bytes, size_t size) {
    (void)unused;
    if (should_fail(TRANSFER))
        return FAULTY_ERRNO;
    note_bytes(bytes, size);
    return 0;
}

void note_bytes(const void *bytes, size_t size) {
    attempt.result = hash(attempt.result, bytes, size);
}

void forget_result(void) {
    attempt.result = 0;
}

static void report(const char *problem, const char *call) {
    if (attempt.problem[0] == '\0')
        (void)snprintf(attempt.problem, sizeof attempt.problem, "%s %.200s: status %d \"%s\"",
                       problem, call, test_error.status, test_error.message);
}

eddy_status judge(eddy_status status, const char *call) {
    if (status == EDDY_OK)
        return status;
    fault_kind kind = attempt.fault.kind;
    bool is_faults_own = kind == ALLOCATION
                             ? status == EDDY_ENOMEM && strstr(test_error.message, "memory") != NULL
                             : status == EDDY_EIO && test_error.os_error == FAULTY_ERRNO;
    // An object that has failed may refuse to be used again.
    bool is_refusal = attempt.failures++ > 0 && status == EDDY_EINVAL;
    if (attempt.fault.call == 0 || attempt.calls[kind] < attempt.fault.call)
        report("a failure without a fault in", call);
    else if (test_error.status != status || test_error.message[0] == '\0')
        report("the error was not filled in by", call);
    else if (!is_faults_own && !is_refusal)
        report("the wrong error from", call);
    test_error = (eddy_error){0};
    return status;
}

eddy_status judge_output(eddy_status status, void *handle, const char *call) {
    static const void *const NONE = NULL;
    if (status != EDDY_OK && memcmp(handle, (const void *)&NONE, sizeof NONE) != 0) {
        report("the output is not NULL after", call);
        memset(handle, 0, sizeof NONE);
    }
    return status;
}

static eddy_status start_and_run(scenario *run, const void *input) {
    // Without a pool or shared blocks, each thing that the library makes is an allocation.
    const eddy_allocator allocator = {faulty_allocate, counted_release, NULL};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
    MAKE(held.context, eddy_context_new(&held.context, &options, &test_error));
    eddy_pool_stop_sharing(held.context);
    return run(input);
}

static unsigned open_descriptors(void) {
    unsigned open = 0;
    for (int descriptor = 3; descriptor < 12; descriptor++)
        open += fcntl(descriptor, F_GETFD) >= 0;
    return open;
}

static eddy_status run_with(fault planned, scenario *run, const void *input) {
    memset(&attempt, 0, sizeof attempt);
    attempt.fault = planned;
    unsigned descriptors = open_descriptors();
    eddy_status status = start_and_run(run, input);
    release_held();
    if (attempt.live_bytes != 0)
        report("a leak of", "memory");
    if (attempt.open_sources != 0 || open_descriptors() != descriptors)
        report("a leak of", "a source or a descriptor");
    return status;
}

static bool survives(fault planned, scenario *run, const void *input, uint64_t expected,
                     const char *name) {
    if (run_with(planned, run, input) == EDDY_OK && attempt.result != expected)
        report("a different", "result");
    if (attempt.problem[0] == '\0')
        return true;
    print_error("%s, failing %s %zu%s: %s\n", name,
                planned.kind == ALLOCATION ? "allocation" : "read or write", planned.call,
                planned.lasts ? " and all later ones" : "", attempt.problem);
    backtrace_symbols_fd(attempt.failed_stack, attempt.failed_depth, STDERR_FILENO);
    return false;
}

static bool is_new(uint64_t stack) {
    static uint64_t seen[SEEN_SLOTS];
    uint64_t *slot = &seen[(stack >> 20) % SEEN_SLOTS];
    bool differs = *slot != stack;
    *slot = stack;
    return differs;
}

// Returns how many of the `count` calls it chose, and puts their numbers in `chosen`.
static size_t choose_calls(size_t *chosen, fault_kind kind, size_t count) {
    const char *setting = getenv("EDDY_FAULTS");
    bool wants_all = setting != NULL && strcmp(setting, "all") == 0;
    size_t found = 0;
    for (size_t call = 1; call <= count; call++) {
        if (wants_all || is_new(stacks[kind][call]))
            chosen[found++] = call;
    }
    size_t most = setting != NULL && !wants_all ? strtoul(setting, NULL, 10) : found;
    for (size_t i = 0; most < found && i < most; i++)
        chosen[i] = chosen[(2 * i + 1) * found / (2 * most)];
    return EDDY_MIN(most, found);
}

void check_faults(scenario *run, const void *input, const char *name_format, ...) {
    char name[200];
    va_list arguments;
    va_start(arguments, name_format);
    (void)vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    eddy_status status = run_with((fault){0}, run, input);
    if (status != EDDY_OK || attempt.problem[0] != '\0')
        fail_msg("%s: %s", name, attempt.problem);
    uint64_t expected = attempt.result;
    const size_t counts[] = {attempt.calls[ALLOCATION], attempt.calls[TRANSFER]};
    size_t problems = 0;
    for (fault_kind kind = ALLOCATION; kind < KIND_COUNT; kind++) {
        static size_t chosen[MOST_CALLS];
        assert_in_range(counts[kind], 0, MOST_CALLS - 1);
        size_t count = choose_calls(chosen, kind, counts[kind]);
        for (size_t i = 0; i < 2 * count && problems < MOST_PROBLEMS; i++) {
            fault planned = {kind, chosen[i / 2], .lasts = i % 2 == 1};
            problems += !survives(planned, run, input, expected, name);
        }
        if (getenv("EDDY_TALLY") != NULL && counts[kind] > 0)
            print_message("%6zu of %6zu %s: %s\n", count, counts[kind],
                          kind == ALLOCATION ? "allocations" : "transfers", name);
    }
    assert_int_equal(problems, 0);
}
