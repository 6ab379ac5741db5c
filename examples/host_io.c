// An engine that keeps Eddy in hand: it supplies the memory, the reads and the threads, schedules
// the splits itself, and can cancel. It counts the rows of a file that pass a filter.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "eddy/eddy.h"

enum {
    THREAD_COUNT = 3,
    MOST_WAITING_JOBS = 64,
    MEMORY_LIMIT = 512 << 20,
    SPLIT_ROWS = 100 * 1000
};

// Memory. Eddy says how large each block was, so accounting needs no headers.

static void *allocate(void *user, size_t size, size_t alignment) {
    void *memory = NULL;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
        return NULL;
    *(atomic_size_t *)user += size;
    return memory;
}

static void release(void *user, void *memory, size_t size) {
    *(atomic_size_t *)user -= size;
    free(memory);
}

// Reads. A client of an object store would send the whole batch before it waits for any of it.

static eddy_status read_ranges(void *user, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    for (const eddy_read_request *request = requests; request < requests + count; request++) {
        for (size_t done = 0; done < request->size;) {
            ssize_t got = pread(*(int *)user, (char *)request->into + done, request->size - done,
                                (off_t)(request->offset + done));
            if (got == 0 || (got < 0 && errno != EINTR)) {
                err->os_error = got == 0 ? ENODATA : errno;
                return EDDY_EIO;
            }
            done += got > 0 ? (size_t)got : 0;
        }
    }
    return EDDY_OK;
}

// Threads. One pool runs the engine's splits, and the jobs that Eddy offers.

typedef struct job {
    void (*run)(void *argument);
    void *argument;
} job;

typedef struct pool {
    pthread_mutex_t mutex;
    pthread_cond_t has_news;
    job waiting[MOST_WAITING_JOBS];
    size_t waiting_count;
    bool is_closing;
} pool;

static bool submit(void *user, void (*run)(void *argument), void *argument) {
    pool *threads = user;
    pthread_mutex_lock(&threads->mutex);
    bool is_accepted = !threads->is_closing && threads->waiting_count < MOST_WAITING_JOBS;
    if (is_accepted)
        threads->waiting[threads->waiting_count++] = (job){run, argument};
    pthread_cond_signal(&threads->has_news);
    pthread_mutex_unlock(&threads->mutex);
    return is_accepted;
}

// Every job that was accepted is run, even while the pool closes.
static void *serve(void *user) {
    pool *threads = user;
    pthread_mutex_lock(&threads->mutex);
    while (threads->waiting_count > 0 || !threads->is_closing) {
        if (threads->waiting_count == 0) {
            pthread_cond_wait(&threads->has_news, &threads->mutex);
            continue;
        }
        job next = threads->waiting[--threads->waiting_count];
        pthread_mutex_unlock(&threads->mutex);
        next.run(next.argument);
        pthread_mutex_lock(&threads->mutex);
    }
    pthread_mutex_unlock(&threads->mutex);
    return NULL;
}

// The query. Ctrl-C cancels it, as do a failure and finding enough rows.

typedef struct query {
    pool *threads;
    eddy_file *file;
    const char *where;
    eddy_cancel *cancel;
    uint64_t enough;
    _Atomic uint64_t row_count;
    atomic_bool has_failed;
} query;

typedef struct split {
    query *owner;
    eddy_row_range rows;
} split;

static void run_split(void *argument) {
    split *part = argument;
    query *owner = part->owner;
    eddy_scan_options options = {
        .struct_size = sizeof options,
        .where = owner->where,
        .rows = &part->rows,
        .row_range_count = 1,
        .has_rows = true,
        .cancel = owner->cancel, // Any number of scans, readers, writers and checks may share it.
        .threads = 2,            // A thread of the pool that has nothing else to do will help.
    };
    eddy_error err;
    eddy_scan *scan = NULL;
    eddy_status status = eddy_scan_new(&scan, owner->file, &options, &err);
    while (status == EDDY_OK) {
        struct ArrowArray batch;
        status = eddy_scan_next_arrow(&batch, scan, &err);
        if (batch.release == NULL)
            break;
        uint64_t length = (uint64_t)batch.length;
        if (atomic_fetch_add(&owner->row_count, length) + length >= owner->enough)
            eddy_cancel_request(owner->cancel); // From any thread, or a signal handler.
        batch.release(&batch);
    }
    if (status != EDDY_OK && status != EDDY_ECANCELED) {
        fprintf(stderr, "%s\n", err.message);
        owner->has_failed = true;
        eddy_cancel_request(owner->cancel);
    }
    eddy_scan_release(scan);
    free(part);
}

static bool schedule_split(void *user, eddy_row_range rows) {
    query *owner = user;
    split *part = malloc(sizeof *part);
    if (part == NULL)
        return false;
    *part = (split){owner, rows};
    if (!submit(owner->threads, run_split, part))
        run_split(part);
    return true;
}

static eddy_status run_query(query *work, eddy_error *err) {
    pthread_t handles[THREAD_COUNT];
    size_t count = 0;
    while (count < THREAD_COUNT && pthread_create(&handles[count], NULL, serve, work->threads) == 0)
        count++;
    eddy_split_options options = {
        .struct_size = sizeof options, .rows = SPLIT_ROWS, .where = work->where};
    eddy_status status = eddy_file_splits(work->file, &options, schedule_split, work, err);

    pthread_mutex_lock(&work->threads->mutex);
    work->threads->is_closing = true;
    pthread_cond_broadcast(&work->threads->has_news);
    pthread_mutex_unlock(&work->threads->mutex);
    serve(work->threads);
    while (count > 0)
        pthread_join(handles[--count], NULL);
    return status;
}

static eddy_cancel *interrupted;

static void on_interrupt(int number) {
    (void)number;
    eddy_cancel_request(interrupted); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe.
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fputs("Usage: host_io FILE CONDITION [ENOUGH_ROWS]\n", stderr);
        return 2;
    }
    int descriptor = open(argv[1], O_RDONLY);
    off_t size = descriptor >= 0 ? lseek(descriptor, 0, SEEK_END) : -1;
    if (size < 0) {
        perror(argv[1]);
        return 1;
    }
    atomic_size_t bytes_held = 0;
    pool threads = {.mutex = PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER};
    eddy_context_options options = {
        .struct_size = sizeof options,
        .allocator = &(eddy_allocator){allocate, release, &bytes_held},
        .memory_limit = MEMORY_LIMIT,
        .executor = &(eddy_executor){submit, &threads},
    };
    eddy_host_source source = {
        .struct_size = sizeof source,
        .read = read_ranges,
        .user = &descriptor,
        .size = (uint64_t)size,
        .name = argv[1],
    };
    query work = {
        .threads = &threads,
        .where = argv[2],
        .enough = argc == 4 ? strtoull(argv[3], NULL, 10) : UINT64_MAX,
    };

    eddy_error err;
    eddy_context *context = NULL;
    eddy_status status = eddy_context_new(&context, &options, &err);
    if (status == EDDY_OK)
        status = eddy_cancel_new(&work.cancel, context, &err);
    if (status == EDDY_OK)
        status = eddy_file_open_source(&work.file, context, &source, NULL, &err);
    if (status == EDDY_OK) {
        interrupted = work.cancel;
        signal(SIGINT, on_interrupt);
        status = run_query(&work, &err);
        signal(SIGINT, SIG_DFL);
    }
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);
    else if (!work.has_failed)
        printf("%" PRIu64 " rows%s\n", atomic_load(&work.row_count),
               eddy_cancel_is_requested(work.cancel) ? " before it was canceled" : "");

    eddy_file_release(work.file);
    eddy_cancel_release(work.cancel);
    eddy_context_release(context);
    close(descriptor);
    printf("%zu bytes still held\n", atomic_load(&bytes_held));
    return status != EDDY_OK || work.has_failed;
}
