/// The context: the memory, the threads and the work counters that other objects share.
#ifndef EDDY_CONTEXT_H
#define EDDY_CONTEXT_H

#include "eddy/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Every object retains the context that it came from. Keep one for the life of the process, so
/// that its buffers stay warm from one file to the next.
typedef struct eddy_context eddy_context;

/// The host's allocator. Both functions may be called from any thread.
typedef struct eddy_allocator {
    /// Returns NULL to refuse. `alignment` is a power of two, at most 64.
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} eddy_allocator;

/// The host's threads. Eddy offers them jobs, and never depends on one being started: the calling
/// thread does whatever work is left.
typedef struct eddy_executor {
    /// Arranges for `run(job)` to be called exactly once, on any thread and however late, and
    /// returns true; or refuses, and returns false. It must not wait for the job. A job keeps the
    /// context alive until it has run, and returns as soon as it finds nothing to do. This
    /// may be called from several threads at once, and from inside a job.
    bool (*submit)(void *user, void (*run)(void *job), void *job);
    void *user;
} eddy_executor;

typedef struct eddy_context_options {
    size_t struct_size;
    const eddy_allocator *allocator; ///< Copied. The default is the C library's.
    /// Most bytes held at once; the default is no limit. A call that needs more fails with
    /// EDDY_ENOMEM, and a message that names the limit.
    size_t memory_limit;
    size_t pool_limit; ///< Most idle bytes kept for reuse; the default is 256 MiB.
    /// The best instruction set to use: "baseline", "avx2", "avx512" or "neon". The default is the
    /// environment variable EDDY_ISA, or else the best that the CPU has other than AVX-512.
    const char *max_isa;
    /// Copied. With one, Eddy starts no thread: a scan or writer with several `threads` gives the
    /// executor up to that many jobs at once, less one.
    const eddy_executor *executor;
    /// Asked during any long call, on the thread that made it and never on a helper. True fails the
    /// call with EDDY_ECANCELED, and should be repeated until it returns. It may be asked every few
    /// microseconds, so it must be quick. No lock is held, but it must return: no longjmp().
    bool (*should_stop)(void *user);
    void *should_stop_user;
    /// Most bytes that all open files together keep between scans. The default is 256 MiB, or a
    /// quarter of `memory_limit` if that is less.
    size_t cache_limit;
    /// Most descriptors that open files hold. Further files are opened anew for each read. The
    /// default is a quarter of what the process may have.
    size_t descriptor_limit;
} eddy_context_options;

/// Kinds of work that a context and a scan count. A count never decreases.
typedef enum eddy_counter EDDY_MAY_GROW {
    EDDY_COUNTER_STEPS_RUN = 0,         ///< Program steps run, each on one block of rows.
    EDDY_COUNTER_VALUES_DECODED = 1,    ///< Values read from any encoding; booleans do not count.
    EDDY_COUNTER_VALUES_TESTED = 2,     ///< Values that a predicate was tested on.
    EDDY_COUNTER_READS = 3,             ///< Byte ranges asked of a source.
    EDDY_COUNTER_BYTES_READ = 4,        ///< Their total size.
    EDDY_COUNTER_SEGMENTS_READ = 5,     ///< Data segments read, whole or in part.
    EDDY_COUNTER_ZONES_CHECKED = 6,     ///< Zones whose statistics were consulted.
    EDDY_COUNTER_ZONES_SKIPPED = 7,     ///< Zones that their statistics ruled out.
    EDDY_COUNTER_BUFFERS_ALLOCATED = 8, ///< Buffers that had to come from the allocator.
    EDDY_COUNTER_BUFFERS_REUSED = 9,    ///< Buffers that came from the pool.
    EDDY_COUNTER_VALUES_COMPUTED = 10,  ///< Values that a function was run on.
} eddy_counter;

/// Makes a context; it starts no thread. Fails with EDDY_EINVAL on an unknown instruction set.
EDDY_API EDDY_NODISCARD eddy_status eddy_context_new(eddy_context **out,
                                                     const eddy_context_options *options,
                                                     eddy_error *err);
EDDY_API eddy_context *eddy_context_retain(eddy_context *context);
EDDY_API void eddy_context_release(eddy_context *context);

/// The name of the instruction set in use.
EDDY_API const char *eddy_context_isa(const eddy_context *context);

/// The bytes that the context and its objects hold from the allocator, idle ones included.
EDDY_API size_t eddy_context_memory_used(const eddy_context *context);

/// Gives the idle bytes of the pool back to the allocator.
EDDY_API void eddy_context_trim(eddy_context *context);

/// For a process that forks while other threads may be using the context, and goes on using it in
/// the child. Call the first just before fork(), and the second just after it in both processes, as
/// pthread_atfork() does. The calling thread must not use the context in between.
EDDY_API void eddy_context_before_fork(eddy_context *context);
EDDY_API void eddy_context_after_fork(eddy_context *context);

/// The work of finished calls so far; 0 for an unknown counter.
EDDY_API uint64_t eddy_context_counter(const eddy_context *context, eddy_counter counter);

/// A counter's name, such as "bytes_read", or NULL past the last one.
EDDY_API const char *eddy_counter_name(eddy_counter counter);

/// How many threads this process can keep busy, given its CPU affinity and container quota.
EDDY_API unsigned eddy_available_threads(void);

#ifdef __cplusplus
}
#endif
#endif
