#include "model/trial.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE_SIZE = 1 << 20,
    MAX_FAILURES = 5,
    MAX_TALLIES = 512
};

typedef struct owned {
    struct owned *earlier;
    void *object;
    void (*release)(void *);
} owned;

eddy_context *trial_context;

static struct {
    uint64_t seed;
    uint64_t random;
    jmp_buf escape;
    void (*explain)(void);
    owned *latest;
    uint8_t *next;
    size_t left;
} trial;

static struct {
    const char *name;
    uint64_t count;
} tallies[MAX_TALLIES];

static size_t live_bytes;

uint64_t draw_bits(void) {
    return test_random(&trial.random);
}

size_t draw(size_t bound) {
    return (size_t)((unsigned __int128)draw_bits() * bound >> 64);
}

int64_t draw_between(int64_t least, int64_t greatest) {
    return least + (int64_t)draw((size_t)(greatest - least) + 1);
}

bool one_in(size_t count) {
    return draw(count) == 0;
}

// The first page is kept from one trial to the next, so that most never call malloc().
static void start_memory(void) {
    static _Alignas(16) uint8_t first_page[8 * PAGE_SIZE];
    trial.next = first_page;
    trial.left = sizeof first_page;
}

void *trial_allocate(size_t size) {
    size = (size + 15) / 16 * 16;
    if (size + sizeof(owned) > trial.left) {
        trial.left = size + PAGE_SIZE;
        trial.next = malloc(trial.left);
        assert_non_null(trial.next);
        trial_own(trial.next, free);
    }
    void *memory = memset(trial.next, 0, size);
    trial.next += size;
    trial.left -= size;
    return memory;
}

void trial_own(void *object, void (*release)(void *)) {
    owned *entry = NEW(owned, 1);
    *entry = (owned){trial.latest, object, release};
    trial.latest = entry;
}

static void release_array(void *array) {
    eddy_array_release(array);
}

static void release_scalar(void *scalar) {
    eddy_scalar_release(scalar);
}

static void release_dtype(void *dtype) {
    eddy_dtype_release(dtype);
}

eddy_array *own_array(eddy_array *array) {
    trial_own(array, release_array);
    return array;
}

eddy_scalar *own_scalar(eddy_scalar *scalar) {
    trial_own(scalar, release_scalar);
    return scalar;
}

const eddy_dtype *own_dtype(const eddy_dtype *dtype) {
    trial_own((void *)dtype, release_dtype);
    return dtype;
}

void trial_on_failure(void (*explain)(void)) {
    trial.explain = explain;
}

// After a crash this is a last effort, so it may call what a signal handler should not.
// NOLINTBEGIN(bugprone-signal-handler)
static void print_seed(void) {
    if (trial_context != NULL)
        fprintf(stderr,
                "\nThe trial that fails is EDDY_FIRST_SEED=%" PRIu64 " EDDY_TRIALS=1, on %s.\n",
                trial.seed, eddy_context_isa(trial_context));
}

// NOLINTEND(bugprone-signal-handler)

static void report_crash(int number) {
    print_seed();
    if (trial.explain != NULL)
        trial.explain();
    signal(number, SIG_DFL);
    raise(number);
}

void trial_fail(const char *format, ...) {
    print_seed();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    if (trial.explain != NULL)
        trial.explain();
    longjmp(trial.escape, 1);
}

void trial_expect_ok(eddy_status status, const char *call) {
    if (status != EDDY_OK)
        trial_fail("%s failed with status %d: %s", call, status, test_error.message);
}

static size_t find_tally(const char *name) {
    size_t slot = 0;
    for (const char *letter = name; *letter != '\0'; letter++)
        slot = (31 * slot + (uint8_t)*letter) % MAX_TALLIES;
    while (tallies[slot].name != NULL && strcmp(tallies[slot].name, name) != 0)
        slot = (slot + 1) % MAX_TALLIES;
    return slot;
}

void tally(const char *name) {
    size_t slot = find_tally(name);
    tallies[slot].name = name;
    tallies[slot].count++;
}

void expect_tallied(const char *name) {
    if (tallies[find_tally(name)].count == 0)
        fail_msg("no trial exercised \"%s\"", name);
}

static void print_tallies(void) {
    for (const char *last = "";;) {
        size_t next = MAX_TALLIES;
        for (size_t i = 0; i < MAX_TALLIES; i++) {
            if (tallies[i].name != NULL && strcmp(tallies[i].name, last) > 0 &&
                (next == MAX_TALLIES || strcmp(tallies[i].name, tallies[next].name) < 0))
                next = i;
        }
        if (next == MAX_TALLIES)
            return;
        last = tallies[next].name;
        printf("%10" PRIu64 "  %s\n", tallies[next].count, last);
    }
}

// Fresh memory is never zero, so that reading it by mistake shows.
static void *allocate_dirty(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment < 16 ? 16 : alignment, size) != 0)
        return NULL;
    live_bytes += size;
    return memset(memory, 0xa5, size);
}

static void release_counted(void *user, void *memory, size_t size) {
    (void)user;
    live_bytes -= size;
    free(memory);
}

// A level that the CPU lacks gives the best one below it.
static eddy_context *context_at(const char *isa) {
    static const eddy_allocator allocator = {allocate_dirty, release_counted, NULL};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .max_isa = isa};
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    return context;
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

static bool passes(void (*body)(uint64_t seed)) {
    if (setjmp(trial.escape) != 0)
        return false;
    body(trial.seed);
    return true;
}

static void end_trial(void) {
    while (trial.latest != NULL) {
        owned entry = *trial.latest;
        trial.latest = entry.earlier;
        entry.release(entry.object);
    }
    trial.explain = NULL;
    trial_context = NULL;
}

bool run_trials(void (*body)(uint64_t seed), uint64_t usual_count) {
#if defined(__aarch64__)
    eddy_context *contexts[] = {context_at("baseline"), context_at("neon")};
#else
    eddy_context *contexts[] = {context_at("baseline"), context_at("avx2"), context_at("avx512")};
#endif
    static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(CRASHES); i++)
        signal(CRASHES[i], report_crash);
    memset(tallies, 0, sizeof tallies);
    uint64_t first = setting("EDDY_FIRST_SEED", 0);
    uint64_t count = setting("EDDY_TRIALS", usual_count);
    size_t failures = 0;
    for (uint64_t i = 0; i < count && failures < MAX_FAILURES; i++) {
        trial.seed = trial.random = first + i;
        trial.random = draw_bits();
        trial_context = contexts[trial.seed % COUNT_OF(contexts)];
        tally(eddy_context_isa(trial_context));
        start_memory();
        failures += !passes(body);
        end_trial();
    }
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        eddy_context_release(contexts[i]);
    if (getenv("EDDY_TALLY") != NULL)
        print_tallies();
    assert_int_equal(failures, 0);
    assert_int_equal(live_bytes, 0);
    return count >= usual_count;
}
