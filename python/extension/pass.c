#include "interpreter.h"

#include <pthread.h>
#include <stdatomic.h>

#include "pass.h"

struct eddy_py_pass {
    atomic_int refs;
    pthread_mutex_t lock; // Recursive, since a signal handler may ask for a report during a read.
    unsigned generation;
    bool calls_python;
    eddy_scan *scan; // NULL once closed, when the next two fields stand in for it.
    uint64_t counters[EDDY_PY_MAX_COUNTERS];
    char *explanation;
    eddy_error stream_error;
};

eddy_py_pass *eddy_py_pass_new(eddy_scan *scan, bool calls_python) {
    eddy_py_pass *pass = calloc(1, sizeof *pass);
    if (pass == NULL) {
        eddy_scan_release(scan);
        return NULL;
    }
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&pass->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pass->refs = 1;
    pass->generation = eddy_py_generation();
    pass->calls_python = calls_python;
    pass->scan = scan;
    return pass;
}

bool eddy_py_pass_is_inherited(const eddy_py_pass *pass) {
    return pass->generation != eddy_py_generation();
}

// Whether its threads may be gone without a word, so that waiting for them would never end.
static bool is_stranded(const eddy_py_pass *pass) {
    return eddy_py_pass_is_inherited(pass) || (pass->calls_python && eddy_py_is_exiting());
}

static eddy_py_pause let_go(const eddy_py_pass *pass) {
    return pass->calls_python ? eddy_py_let_go() : (eddy_py_pause){0};
}

void eddy_py_pass_release(eddy_py_pass *pass) {
    if (atomic_fetch_sub(&pass->refs, 1) > 1 || is_stranded(pass))
        return;
    eddy_py_pause pause = let_go(pass);
    eddy_scan_release(pass->scan);
    eddy_py_resume(pause);
    pthread_mutex_destroy(&pass->lock);
    free(pass->explanation);
    free(pass);
}

static void read_counters(uint64_t *out, const eddy_scan *scan) {
    for (eddy_counter i = 0; i < EDDY_PY_MAX_COUNTERS && eddy_counter_name(i) != NULL; i++)
        out[i] = eddy_scan_counter(scan, i);
}

static char *explain(const eddy_scan *scan) {
    char first_try[1024];
    size_t size = eddy_scan_explain(first_try, sizeof first_try, scan);
    if (size < sizeof first_try)
        return strdup(first_try);
    char *whole = malloc(size + 1);
    if (whole != NULL)
        eddy_scan_explain(whole, size + 1, scan);
    return whole;
}

void eddy_py_pass_close(eddy_py_pass *pass) {
    if (is_stranded(pass))
        return;
    pthread_mutex_lock(&pass->lock);
    if (pass->scan != NULL) {
        read_counters(pass->counters, pass->scan);
        pass->explanation = explain(pass->scan);
        eddy_scan_release(pass->scan);
        pass->scan = NULL;
    }
    pthread_mutex_unlock(&pass->lock);
}

static eddy_status lock_for_reading(eddy_py_pass *pass, eddy_error *err) {
    if (eddy_py_pass_is_inherited(pass)) {
        *err = (eddy_error){.status = EDDY_EINVAL,
                            .message = "this pass of the scan began before a fork"};
        return EDDY_EINVAL;
    }
    pthread_mutex_lock(&pass->lock);
    return EDDY_OK;
}

eddy_status eddy_py_pass_next(eddy_array **out, eddy_py_pass *pass, eddy_error *err) {
    *out = NULL;
    eddy_status status = lock_for_reading(pass, err);
    if (status != EDDY_OK)
        return status;
    if (pass->scan != NULL)
        status = eddy_scan_next(out, pass->scan, err);
    pthread_mutex_unlock(&pass->lock);
    return status;
}

eddy_status eddy_py_pass_next_arrow(struct ArrowArray *out, struct ArrowSchema *out_schema,
                                    eddy_py_pass *pass, eddy_error *err) {
    if (out != NULL)
        out->release = NULL;
    eddy_status status = lock_for_reading(pass, err);
    if (status != EDDY_OK)
        return status;
    if (pass->scan != NULL && out_schema != NULL)
        status = eddy_scan_schema(out_schema, pass->scan, err);
    if (pass->scan != NULL && out != NULL && status == EDDY_OK)
        status = eddy_scan_next_arrow(out, pass->scan, err);
    pthread_mutex_unlock(&pass->lock);
    return status;
}

void eddy_py_pass_counters(uint64_t *out, eddy_py_pass *pass) {
    pthread_mutex_lock(&pass->lock);
    if (pass->scan != NULL)
        read_counters(pass->counters, pass->scan);
    memcpy(out, pass->counters, sizeof pass->counters);
    pthread_mutex_unlock(&pass->lock);
}

char *eddy_py_pass_explain(eddy_py_pass *pass) {
    char *text = NULL;
    pthread_mutex_lock(&pass->lock);
    if (pass->scan != NULL)
        text = explain(pass->scan);
    else if (pass->explanation != NULL)
        text = strdup(pass->explanation);
    pthread_mutex_unlock(&pass->lock);
    return text;
}

static int stream_read(struct ArrowArrayStream *stream, struct ArrowArray *out,
                       struct ArrowSchema *out_schema) {
    eddy_py_pass *pass = stream->private_data;
    eddy_py_pause pause = let_go(pass);
    eddy_status status = eddy_py_pass_next_arrow(out, out_schema, pass, &pass->stream_error);
    eddy_py_resume(pause);
    return eddy_status_to_errno(status);
}

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    return stream_read(stream, NULL, out);
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    return stream_read(stream, out, NULL);
}

static const char *stream_error(struct ArrowArrayStream *stream) {
    const eddy_py_pass *pass = stream->private_data;
    return pass->stream_error.message;
}

static void stream_release(struct ArrowArrayStream *stream) {
    eddy_py_pass *pass = stream->private_data;
    // With one reference, nobody is left to ask for a report.
    if (pass->refs > 1 && !is_stranded(pass)) {
        eddy_py_pause pause = let_go(pass);
        eddy_py_pass_close(pass);
        eddy_py_resume(pause);
    }
    eddy_py_pass_release(pass);
    stream->release = NULL;
}

void eddy_py_pass_stream(struct ArrowArrayStream *out, eddy_py_pass *pass) {
    pass->refs++;
    *out = (struct ArrowArrayStream){
        .get_schema = stream_schema,
        .get_next = stream_next,
        .get_last_error = stream_error,
        .release = stream_release,
        .private_data = pass,
    };
}
