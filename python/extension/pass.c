#include "pass.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct eddy_py_pass {
    atomic_int refs;
    pthread_mutex_t lock;
    eddy_scan *scan; // NULL once closed, when the next two fields stand in for it.
    uint64_t counters[EDDY_PY_MAX_COUNTERS];
    char *explanation;
    eddy_error stream_error;
};

eddy_py_pass *eddy_py_pass_new(eddy_scan *scan) {
    eddy_py_pass *pass = calloc(1, sizeof *pass);
    if (pass == NULL || pthread_mutex_init(&pass->lock, NULL) != 0) {
        free(pass);
        eddy_scan_release(scan);
        return NULL;
    }
    pass->refs = 1;
    pass->scan = scan;
    return pass;
}

void eddy_py_pass_release(eddy_py_pass *pass) {
    if (atomic_fetch_sub(&pass->refs, 1) > 1)
        return;
    eddy_scan_release(pass->scan);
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
    pthread_mutex_lock(&pass->lock);
    if (pass->scan != NULL) {
        read_counters(pass->counters, pass->scan);
        pass->explanation = explain(pass->scan);
        eddy_scan_release(pass->scan);
        pass->scan = NULL;
    }
    pthread_mutex_unlock(&pass->lock);
}

eddy_status eddy_py_pass_next(eddy_array **out, eddy_py_pass *pass, eddy_error *err) {
    *out = NULL;
    pthread_mutex_lock(&pass->lock);
    eddy_status status = pass->scan != NULL ? eddy_scan_next(out, pass->scan, err) : EDDY_OK;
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

// Consumers choose their exception by this number.
static int arrow_code(eddy_status status) {
    switch (status) {
    case EDDY_OK:
        return 0;
    case EDDY_ENOMEM:
        return ENOMEM;
    case EDDY_EIO:
        return EIO;
    default:
        return EINVAL;
    }
}

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    eddy_py_pass *pass = stream->private_data;
    pthread_mutex_lock(&pass->lock);
    eddy_status status = eddy_scan_schema(out, pass->scan, &pass->stream_error);
    pthread_mutex_unlock(&pass->lock);
    return arrow_code(status);
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    eddy_py_pass *pass = stream->private_data;
    pthread_mutex_lock(&pass->lock);
    eddy_status status = eddy_scan_next_arrow(out, pass->scan, &pass->stream_error);
    pthread_mutex_unlock(&pass->lock);
    return arrow_code(status);
}

static const char *stream_error(struct ArrowArrayStream *stream) {
    const eddy_py_pass *pass = stream->private_data;
    return pass->stream_error.message;
}

static void stream_release(struct ArrowArrayStream *stream) {
    eddy_py_pass *pass = stream->private_data;
    if (pass->refs > 1) // Otherwise nobody is left to ask for a report.
        eddy_py_pass_close(pass);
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
