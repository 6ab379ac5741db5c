#include "base/threads.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/watch.h"

enum {
    MAX_THREADS = 256,
    SPIN_NANOSECONDS = 100 * 1000
};

// A thread that is inside the executor's `submit`.
typedef struct submitter {
    pthread_t thread;
    struct submitter *next;
} submitter;

struct eddy_threads {
    eddy_context *context;
    eddy_executor executor;
    submitter *submitters;
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    pthread_cond_t task_ended;
    eddy_task *first;
    atomic_size_t submissions; // What idle threads watch before they sleep.
    _Atomic pid_t process;     // Threads do not survive a fork.
    bool is_stopping;
    unsigned count;
    pthread_t handles[MAX_THREADS];
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool eddy_spin_while_equal(const atomic_size_t *word, size_t value) {
    int64_t deadline = now() + SPIN_NANOSECONDS;
    do {
        for (int i = 0; i < 64; i++) {
            if (atomic_load_explicit((atomic_size_t *)word, memory_order_acquire) != value)
                return true;
            eddy_spin_pause();
        }
        sched_yield(); // With more threads than CPUs, the one we wait for needs ours.
    } while (now() < deadline);
    return false;
}

static void start_afresh(eddy_threads *threads) {
    pthread_mutex_init(&threads->mutex, NULL);
    pthread_cond_init(&threads->has_work, NULL);
    pthread_cond_init(&threads->task_ended, NULL);
    threads->first = NULL;
    threads->submitters = NULL;
    threads->count = 0;
}

// A negative process id means that another thread is already recovering.
static void recover_from_fork(eddy_threads *threads) {
    pid_t process = getpid();
    pid_t known = atomic_load(&threads->process);
    if (known == process)
        return;
    if (known != -process && atomic_compare_exchange_strong(&threads->process, &known, -process)) {
        start_afresh(threads);
        atomic_store(&threads->process, process);
    }
    while (atomic_load(&threads->process) != process)
        sched_yield();
}

eddy_threads *eddy_threads_new(eddy_context *context, const eddy_executor *executor) {
    eddy_threads *threads = eddy_allocate_zeroed(context, sizeof *threads);
    if (threads != NULL) {
        threads->context = context;
        if (executor != NULL)
            threads->executor = *executor;
        threads->process = getpid();
        start_afresh(threads);
    }
    return threads;
}

void eddy_threads_free(eddy_threads *threads) {
    if (threads == NULL)
        return;
    recover_from_fork(threads);
    pthread_mutex_lock(&threads->mutex);
    threads->is_stopping = true;
    atomic_fetch_add(&threads->submissions, 1);
    pthread_cond_broadcast(&threads->has_work);
    pthread_mutex_unlock(&threads->mutex);
    for (unsigned i = 0; i < threads->count; i++)
        pthread_join(threads->handles[i], NULL);
    pthread_cond_destroy(&threads->task_ended);
    pthread_cond_destroy(&threads->has_work);
    pthread_mutex_destroy(&threads->mutex);
    eddy_free(threads->context, threads, sizeof *threads);
}

// Called, and returns, with the mutex held.
static void wait_for_work(eddy_threads *threads) {
    size_t seen = atomic_load(&threads->submissions);
    pthread_mutex_unlock(&threads->mutex);
    eddy_spin_while_equal(&threads->submissions, seen);
    pthread_mutex_lock(&threads->mutex);
    while (threads->first == NULL && !threads->is_stopping)
        pthread_cond_wait(&threads->has_work, &threads->mutex);
}

// Called, and returns, with the mutex held.
static void run_first_task(eddy_threads *threads) {
    eddy_task *task = threads->first;
    threads->first = task->next;
    task->is_queued = false;
    task->running++;
    pthread_mutex_unlock(&threads->mutex);
    // An executor may run a job on a thread that is inside some other call.
    eddy_watch *outer = eddy_watch_enter(NULL);
    bool was_helping = eddy_watch_set_helping(true);
    task->run(task);
    eddy_watch_set_helping(was_helping);
    eddy_watch_enter(outer);
    pthread_mutex_lock(&threads->mutex);
    task->running--;
    pthread_cond_broadcast(&threads->task_ended);
}

static void *serve(void *argument) {
    eddy_threads *threads = argument;
    pthread_mutex_lock(&threads->mutex);
    while (!threads->is_stopping) {
        if (threads->first == NULL)
            wait_for_work(threads);
        else
            run_first_task(threads);
    }
    pthread_mutex_unlock(&threads->mutex);
    return NULL;
}

static submitter **link_to_this_thread(eddy_threads *threads) {
    submitter **link = &threads->submitters;
    while (*link != NULL && !pthread_equal((*link)->thread, pthread_self()))
        link = &(*link)->next;
    return link;
}

// A task's owner may submit it with a lock held that the task needs, so an executor that runs its
// jobs on the spot gets no work.
static void run_job(void *job) {
    eddy_threads *threads = job;
    pthread_mutex_lock(&threads->mutex);
    if (threads->first != NULL && *link_to_this_thread(threads) == NULL)
        run_first_task(threads);
    pthread_mutex_unlock(&threads->mutex);
    eddy_context_release(threads->context);
}

// Called, and returns, with the mutex held.
static void offer_job(eddy_threads *threads) {
    submitter self = {pthread_self(), threads->submitters};
    threads->submitters = &self;
    pthread_mutex_unlock(&threads->mutex);
    eddy_context_retain(threads->context);
    if (!threads->executor.submit(threads->executor.user, run_job, threads))
        eddy_context_release(threads->context);
    pthread_mutex_lock(&threads->mutex);
    *link_to_this_thread(threads) = self.next;
}

// A thread that cannot be started is done without. Ours block every signal, so that the host's
// handlers run on the host's threads.
static void start_threads(eddy_threads *threads, unsigned wanted) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (threads->count < wanted &&
           pthread_create(&threads->handles[threads->count], NULL, serve, threads) == 0)
        threads->count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static eddy_task **link_to(eddy_threads *threads, const eddy_task *task) {
    eddy_task **link = &threads->first;
    while (*link != NULL && *link != task)
        link = &(*link)->next;
    return link;
}

void eddy_threads_submit(eddy_threads *threads, eddy_task *task, unsigned wanted) {
    recover_from_fork(threads);
    wanted = EDDY_MIN(wanted, MAX_THREADS);
    pthread_mutex_lock(&threads->mutex);
    bool is_hosted = threads->executor.submit != NULL;
    if (threads->count < wanted && !is_hosted)
        start_threads(threads, wanted);
    task->process = threads->process;
    if (!task->is_queued) {
        task->is_queued = true;
        task->next = NULL;
        *link_to(threads, NULL) = task;
        if (is_hosted)
            offer_job(threads);
    }
    pthread_mutex_unlock(&threads->mutex);
    atomic_fetch_add(&threads->submissions, 1);
    pthread_cond_signal(&threads->has_work);
}

bool eddy_task_is_orphaned(const eddy_task *task) {
    return task->process != 0 && task->process != getpid();
}

void eddy_threads_withdraw(eddy_threads *threads, eddy_task *task) {
    if (task->process == 0 || eddy_task_is_orphaned(task))
        return;
    pthread_mutex_lock(&threads->mutex);
    eddy_task **link = link_to(threads, task);
    if (*link != NULL)
        *link = task->next;
    task->is_queued = false;
    while (task->running > 0)
        pthread_cond_wait(&threads->task_ended, &threads->mutex);
    pthread_mutex_unlock(&threads->mutex);
}
