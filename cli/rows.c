#include "rows.h"

#include <string.h>

#include "progress.h"
#include "signals.h"
#include "streams.h"

void eddy_cli_rows_close(eddy_cli_rows *rows) {
    eddy_scan_release(rows->scan);
    eddy_metadata_release(rows->metadata);
    eddy_text_reader_release(rows->reader);
    eddy_dtype_release(rows->dtype);
    if (rows->schema.release != NULL)
        rows->schema.release(&rows->schema);
    if (rows->stream.release != NULL)
        rows->stream.release(&rows->stream);
}

static eddy_status check_stream(eddy_cli_rows *rows, int code, eddy_error *err) {
    if (code == 0)
        return EDDY_OK;
    const char *cause = rows->stream.get_last_error(&rows->stream);
    if (cause == NULL)
        cause = strerror(code);
    // Arrow appends a Python traceback as a "detail".
    const char *detail = strstr(cause, ". Detail: ");
    size_t size = detail != NULL ? (size_t)(detail - cause) : strlen(cause);
    return eddy_cli_error(err, EDDY_ECORRUPT, "%s: %.*s", rows->stream_name, (int)size, cause);
}

eddy_status eddy_cli_rows_schema(struct ArrowSchema *out, eddy_cli_rows *rows, eddy_error *err) {
    if (rows->scan != NULL)
        return eddy_scan_schema(out, rows->scan, err);
    if (rows->reader != NULL)
        return eddy_dtype_to_arrow(out, rows->context, eddy_text_reader_dtype(rows->reader),
                                   EDDY_STRINGS_PLAIN, err);
    return check_stream(rows, rows->stream.get_schema(&rows->stream, out), err);
}

eddy_status eddy_cli_rows_dtype(const eddy_dtype **out, eddy_cli_rows *rows, eddy_error *err) {
    eddy_status status = EDDY_OK;
    if (rows->scan != NULL) {
        *out = eddy_scan_dtype(rows->scan);
    } else if (rows->reader != NULL) {
        *out = eddy_text_reader_dtype(rows->reader);
    } else {
        if (rows->schema.release == NULL)
            status = eddy_cli_rows_schema(&rows->schema, rows, err);
        if (status == EDDY_OK && rows->dtype == NULL)
            status = eddy_dtype_from_arrow(&rows->dtype, rows->context, &rows->schema, err);
        *out = rows->dtype;
    }
    return status;
}

// A scan reports its own progress, since it may work for long without giving a row.
static void count_rows(eddy_cli_rows *rows, uint64_t count) {
    rows->row_count += count;
    if (rows->reader != NULL)
        eddy_cli_progress_set(eddy_text_reader_progress(rows->reader));
    else if (rows->stream_rows > 0)
        eddy_cli_progress_set((double)rows->row_count / (double)rows->stream_rows);
    else
        eddy_cli_progress_tick();
}

static eddy_status fail_interrupted(eddy_error *err) {
    return eddy_cli_error(err, EDDY_ECANCELED, "interrupted");
}

eddy_status eddy_cli_rows_next(eddy_array **out, eddy_cli_rows *rows, eddy_error *err) {
    *out = NULL;
    if (eddy_cli_is_interrupted())
        return fail_interrupted(err);
    if (rows->stream.release != NULL) {
        struct ArrowArray batch;
        eddy_status status = eddy_cli_rows_next_arrow(&batch, rows, err);
        if (status != EDDY_OK || batch.release == NULL)
            return status;
        return eddy_array_from_arrow(out, rows->context, &rows->schema, &batch, err);
    }
    eddy_status status = rows->scan != NULL ? eddy_scan_next(out, rows->scan, err)
                                            : eddy_text_reader_next(out, rows->reader, err);
    if (*out != NULL)
        count_rows(rows, eddy_array_length(*out));
    return status;
}

eddy_status eddy_cli_rows_next_arrow(struct ArrowArray *out, eddy_cli_rows *rows, eddy_error *err) {
    out->release = NULL;
    if (eddy_cli_is_interrupted())
        return fail_interrupted(err);
    if (rows->reader != NULL) {
        eddy_array *batch = NULL;
        eddy_status status = eddy_cli_rows_next(&batch, rows, err);
        if (batch != NULL)
            status = eddy_array_to_arrow(out, NULL, batch, EDDY_STRINGS_PLAIN, err);
        eddy_array_release(batch);
        return status;
    }
    eddy_status status = rows->scan != NULL
                             ? eddy_scan_next_arrow(out, rows->scan, err)
                             : check_stream(rows, rows->stream.get_next(&rows->stream, out), err);
    if (status == EDDY_OK && out->release != NULL)
        count_rows(rows, (uint64_t)out->length);
    return status;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    eddy_cli_rows *rows = stream->private_data;
    return eddy_status_to_errno(eddy_cli_rows_schema(out, rows, &rows->failure));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    eddy_cli_rows *rows = stream->private_data;
    return eddy_status_to_errno(eddy_cli_rows_next_arrow(out, rows, &rows->failure));
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const eddy_cli_rows *rows = stream->private_data;
    return rows->failure.message;
}

static void release(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}

struct ArrowArrayStream eddy_cli_rows_stream(eddy_cli_rows *rows) {
    rows->failure = (eddy_error){0};
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, rows};
}
