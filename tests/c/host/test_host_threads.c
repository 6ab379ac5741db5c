// Scans and writers on Eddy's threads and on the host's, canceled and released at random moments,
// and a process that forks among them. EDDY_ROUNDS asks for a longer run.
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>

#include "base/pool.h"
#include "file/file.h"
#include "host_table.h"

enum {
    ROWS = 3000,
    COPIES = 12, // Of the file, as one table. Each is a split of its own.
    WRITTEN_ROWS = 20 * 1000,
    USER_COUNT = 3,
    POOL_SIZE = 2,
    MOST_JOBS = 1 << 16
};

typedef enum manner {
    OWN_THREADS,
    POOLED,
    REFUSED,
    INLINE,
    BELATED // Jobs run only after everything has been released.
} manner;

typedef struct executor {
    manner kind;
    pthread_mutex_t mutex;
    pthread_cond_t has_news;
    struct {
        void (*run)(void *job);
        void *job;
    } jobs[MOST_JOBS];
    size_t job_count;
    atomic_size_t offers;
    bool is_closing;
} executor;

static bool submit(void *user, void (*run)(void *job), void *job) {
    executor *self = user;
    self->offers++;
    if (self->kind == INLINE)
        run(job);
    if (self->kind == INLINE || self->kind == REFUSED)
        return self->kind == INLINE;
    pthread_mutex_lock(&self->mutex);
    bool has_room = self->job_count < MOST_JOBS;
    if (has_room) {
        self->jobs[self->job_count].run = run;
        self->jobs[self->job_count++].job = job;
    }
    pthread_cond_signal(&self->has_news);
    pthread_mutex_unlock(&self->mutex);
    return has_room;
}

static _Thread_local bool is_caller;

static void *serve(void *user) {
    executor *self = user;
    pthread_mutex_lock(&self->mutex);
    while (self->job_count > 0 || !self->is_closing) {
        if (self->job_count == 0) {
            pthread_cond_wait(&self->has_news, &self->mutex);
            continue;
        }
        void (*run)(void *job) = self->jobs[--self->job_count].run;
        void *job = self->jobs[self->job_count].job;
        pthread_mutex_unlock(&self->mutex);
        run(job);
        pthread_mutex_lock(&self->mutex);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static written stored;
static uint64_t rounds = 10;

typedef struct fixture {
    watcher watch;
    eddy_context *context;
    eddy_file *table;
    eddy_array *rows;
    uint64_t digest;           // Of those, written on one thread.
    eddy_dynamic_bound *bound; // It moves about below zero, so every row passes.
    eddy_expr *above_bound;
    pthread_mutex_t mutex;
    eddy_cancel *flags[USER_COUNT]; // Guarded by the mutex.
    atomic_uint users_left;
    atomic_uint mistakes;
    atomic_uint cancellations;
    atomic_bool is_ending;
} fixture;

static _Thread_local int polls_left; // Until this thread is told to stop; 0 for never.

static bool should_stop(void *user) {
    ((fixture *)user)->mistakes += !is_caller;
    return polls_left > 0 && --polls_left == 0;
}

static void note_progress(void *user, const eddy_progress *progress) {
    (void)progress;
    ((fixture *)user)->mistakes += !is_caller;
}

static void start(fixture *made, const eddy_executor *host) {
    *made = (fixture){.mutex = PTHREAD_MUTEX_INITIALIZER};
    eddy_allocator allocator = {watched_allocate, watched_release, &made->watch};
    eddy_context_options options = {.struct_size = sizeof options,
                                    .allocator = &allocator,
                                    .executor = host,
                                    .should_stop = should_stop,
                                    .should_stop_user = made,
                                    .cache_limit = 4096};
    assert_ok(eddy_context_new(&made->context, &options, &test_error));
    eddy_file *files[COPIES];
    assert_ok(open_in_place(&files[0], made->context, stored, &test_error));
    for (size_t i = 1; i < COPIES; i++)
        files[i] = files[0];
    assert_ok(eddy_file_concatenate(&made->table, files, COPIES, &test_error));
    eddy_file_release(files[0]);
    made->rows = host_table(made->context, WRITTEN_ROWS, 0);
    assert_ok(write_digest(&made->digest, made->rows, (eddy_writer_options){.chunk_rows = 8192},
                           &test_error));
    eddy_expr *column = NULL;
    assert_ok(eddy_expr_parse(&column, made->context, "c0", &test_error));
    assert_ok(eddy_dynamic_bound_new(&made->bound, made->context,
                                     eddy_dtype_primitive(EDDY_I64, false), &test_error));
    assert_ok(eddy_expr_compare_dynamic(&made->above_bound, column, EDDY_GREATER, made->bound, true,
                                        &test_error));
    eddy_expr_release(column);
}

static void finish(fixture *made) {
    eddy_expr_release(made->above_bound);
    eddy_dynamic_bound_release(made->bound);
    eddy_array_release(made->rows);
    eddy_file_release(made->table);
    eddy_context_release(made->context);
}

static eddy_status move_bound(fixture *made, uint64_t by) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_int(&value, made->context, eddy_dtype_primitive(EDDY_I64, false),
                             -1 - (int64_t)(by % 100), NULL));
    eddy_status status = eddy_dynamic_bound_set(made->bound, value, NULL);
    eddy_scalar_release(value);
    return status;
}

// These give EDDY_ECORRUPT for a wrong result.
static eddy_status scan_all(fixture *made, const eddy_cancel *cancel, uint64_t choice) {
    eddy_scan_options options = {.select = choice & 1 ? "sum(c1)" : NULL,
                                 .filter = choice & 2 ? made->above_bound : NULL,
                                 .threads = 3,
                                 .cancel = cancel,
                                 .progress = note_progress,
                                 .progress_user = made};
    uint64_t total = 0;
    EDDY_TRY(scan_total(&total, made->table, options, NULL));
    return total == COPIES * noise_total(ROWS, 0) ? EDDY_OK : EDDY_ECORRUPT;
}

static eddy_status write_all(fixture *made, const eddy_cancel *cancel) {
    eddy_writer_options options = {.threads = 3,
                                   .chunk_rows = 8192,
                                   .cancel = cancel,
                                   .progress = note_progress,
                                   .progress_user = made};
    uint64_t digest = 0;
    EDDY_TRY(write_digest(&digest, made->rows, options, NULL));
    return digest == made->digest ? EDDY_OK : EDDY_ECORRUPT;
}

static eddy_status abandon_scan(eddy_array **kept, fixture *made, uint64_t choice) {
    eddy_scan_options options = {.struct_size = sizeof options, .select = "c1, c2", .threads = 4};
    eddy_scan *scan = NULL;
    eddy_status status = eddy_scan_new(&scan, made->table, &options, NULL);
    for (uint64_t i = 0; i <= choice % 4 && status == EDDY_OK; i++) {
        eddy_array_release(*kept);
        status = eddy_scan_next(kept, scan, NULL);
    }
    eddy_scan_release(scan);
    return status;
}

static eddy_status abandon_writer(fixture *made) {
    eddy_writer_options options = {.struct_size = sizeof options, .threads = 3, .chunk_rows = 4096};
    eddy_writer *writer = NULL;
    uint64_t digest = 0;
    EDDY_TRY(eddy_writer_open_sink(&writer, made->context, add_to_digest, &digest,
                                   made->rows->dtype, &options, NULL));
    eddy_status status = eddy_writer_append(writer, made->rows, NULL);
    eddy_writer_release(writer);
    return status;
}

typedef struct user {
    pthread_t thread;
    fixture *made;
    unsigned number;
    eddy_array *kept;
} user;

static void publish_flag(user *self, eddy_cancel *cancel) {
    pthread_mutex_lock(&self->made->mutex);
    self->made->flags[self->number] = cancel;
    pthread_mutex_unlock(&self->made->mutex);
}

// A third of the rounds are left in peace, a third have a flag, and a third stop at some poll.
static void *use(void *argument) {
    user *self = argument;
    fixture *made = self->made;
    uint64_t seed = self->number;
    is_caller = true;
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t choice = test_random(&seed) >> 8;
        uint64_t threat = (round + self->number) % 3;
        eddy_cancel *cancel = NULL;
        made->mistakes += threat == 1 && eddy_cancel_new(&cancel, made->context, NULL) != EDDY_OK;
        polls_left = threat == 2 ? (int)(1 + choice % 11) : 0;
        publish_flag(self, cancel);
        eddy_status status = EDDY_OK;
        if (round % 5 < 2)
            status = scan_all(made, cancel, choice);
        else if (round % 5 == 2)
            status = write_all(made, cancel);
        else
            status =
                round % 5 == 3 ? abandon_scan(&self->kept, made, choice) : abandon_writer(made);
        publish_flag(self, NULL);
        eddy_cancel_release(cancel);
        made->cancellations += status == EDDY_ECANCELED;
        made->mistakes += status != EDDY_OK && (status != EDDY_ECANCELED || threat == 0);
    }
    made->users_left--;
    return NULL;
}

static void interfere(fixture *made) {
    for (uint64_t seed = 0; made->users_left > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(test_random(&seed) % 2000000)}, NULL);
        pthread_mutex_lock(&made->mutex);
        eddy_cancel *cancel = made->flags[test_random(&seed) % USER_COUNT];
        if (cancel != NULL)
            eddy_cancel_request(cancel);
        pthread_mutex_unlock(&made->mutex);
        made->mistakes += move_bound(made, test_random(&seed)) != EDDY_OK;
        eddy_context_trim(made->context);
    }
}

static void run_with(manner kind) {
    static executor host;
    static fixture made;
    host = (executor){kind, .mutex = PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_t pool[POOL_SIZE];
    for (size_t i = 0; i < POOL_SIZE && kind == POOLED; i++)
        assert_int_equal(pthread_create(&pool[i], NULL, serve, &host), 0);
    start(&made, kind != OWN_THREADS ? &(eddy_executor){submit, &host} : NULL);
    made.users_left = USER_COUNT;
    user users[USER_COUNT];
    for (unsigned i = 0; i < USER_COUNT; i++) {
        users[i] = (user){.made = &made, .number = i};
        assert_int_equal(pthread_create(&users[i].thread, NULL, use, &users[i]), 0);
    }
    interfere(&made);
    for (unsigned i = 0; i < USER_COUNT; i++)
        assert_int_equal(pthread_join(users[i].thread, NULL), 0);
    eddy_array *last = NULL;
    assert_ok(abandon_scan(&last, &made, 0));
    finish(&made);

    // A batch has outlived its scan, its file and the host's hold on the context.
    uint64_t total = 0;
    assert_ok(add_batch(&total, last, &test_error));
    assert_int_equal(total, noise_total(ROWS, 0));
    eddy_array_release(last);
    for (unsigned i = 0; i < USER_COUNT; i++)
        eddy_array_release(users[i].kept);

    pthread_mutex_lock(&host.mutex);
    host.is_closing = true;
    pthread_cond_broadcast(&host.has_news);
    pthread_mutex_unlock(&host.mutex);
    for (size_t i = 0; i < POOL_SIZE && kind == POOLED; i++)
        assert_int_equal(pthread_join(pool[i], NULL), 0);
    serve(&host);
    assert_int_equal(made.mistakes, 0);
    assert_true(made.cancellations > 0);
    assert_int_equal(host.offers > 0, kind != OWN_THREADS);
    assert_int_equal(made.watch.live_bytes, 0);
}

static void work_ends_cleanly_on_any_threads(void **state) {
    run_with(*(manner *)*state);
}

// Holds each kind of lock in turn, for long enough that a fork would often find it held.
static void *hold_locks(void *argument) {
    fixture *made = argument;
    for (size_t i = 0; !made->is_ending; i++) {
        eddy_lock *lock =
            i % 2 == 0 ? eddy_pool_lock(made->context, 0) : made->table->containers[0]->cache.lock;
        eddy_lock_acquire(lock);
        nanosleep(&(struct timespec){.tv_nsec = 300L * 1000}, NULL);
        eddy_lock_release(lock);
        made->mistakes += move_bound(made, i) != EDDY_OK;
        nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
    }
    return NULL;
}

// The child keeps to one thread, since ThreadSanitizer allows it no more.
static void a_child_finds_no_lock_held(void **state) {
    (void)state;
    static fixture made;
    start(&made, NULL);
    assert_ok(scan_all(&made, NULL, 2));
    pthread_t holder;
    assert_int_equal(pthread_create(&holder, NULL, hold_locks, &made), 0);
    for (int i = 0; i < 8; i++) {
        eddy_context_before_fork(made.context);
        pid_t child = fork();
        eddy_context_after_fork(made.context);
        if (child == 0) {
            alarm(60);
            uint64_t total = 0;
            eddy_scan_options options = {.select = "c1", .filter = made.above_bound};
            eddy_status status = scan_total(&total, made.table, options, NULL);
            _exit(status != EDDY_OK || total != COPIES * noise_total(ROWS, 0));
        }
        int outcome = -1;
        assert_int_equal(waitpid(child, &outcome, 0), child);
        assert_int_equal(outcome, 0);
    }
    made.is_ending = true;
    assert_int_equal(pthread_join(holder, NULL), 0);
    finish(&made);
    assert_int_equal(made.mistakes + made.watch.live_bytes, 0);
}

#define manner_test(kind)                                                                          \
    {                                                                                              \
#kind, work_ends_cleanly_on_any_threads, NULL, NULL, &(manner) {                           \
            kind                                                                                   \
        }                                                                                          \
    }

int main(void) {
    const char *asked = getenv("EDDY_ROUNDS");
    rounds = asked != NULL ? strtoull(asked, NULL, 10) : rounds;
    is_caller = true;
    stored = host_file(ROWS, 0, 1024);
    const struct CMUnitTest tests[] = {
        manner_test(OWN_THREADS), manner_test(POOLED),
        manner_test(REFUSED),     manner_test(INLINE),
        manner_test(BELATED),     cmocka_unit_test(a_child_finds_no_lock_held),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(stored.data);
    return failures;
}
