// The file sink as a public handle.
#include "eddy/output_file.h"

#include "base/options.h"
#include "io/sink.h"

struct eddy_output_file {
    eddy_context *context;
    eddy_sink *sink;
    bool has_ended;
};

eddy_status eddy_output_file_open(eddy_output_file **out, eddy_context *context, const char *path,
                                  const eddy_output_file_options *options, eddy_error *err) {
    *out = NULL;
    eddy_output_file_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_output_file *file = eddy_allocate_zeroed(context, sizeof *file);
    if (file == NULL)
        return eddy_fail_memory(err);
    file->context = eddy_context_retain(context);
    eddy_status status =
        eddy_sink_open_path(&file->sink, context, path, chosen.no_sync, chosen.storage, err);
    if (status == EDDY_OK)
        *out = file;
    else
        eddy_output_file_release(file);
    return status;
}

static eddy_status check_open(const eddy_output_file *file, eddy_error *err) {
    if (file->has_ended)
        return eddy_fail(err, EDDY_EINVAL, "the file is committed, or a write to it has failed");
    return EDDY_OK;
}

eddy_status eddy_output_file_write(eddy_output_file *file, eddy_bytes bytes, eddy_error *err) {
    EDDY_TRY(check_open(file, err));
    eddy_status status = file->sink->write(file->sink, &bytes, 1, err);
    file->has_ended = status != EDDY_OK;
    return status;
}

eddy_status eddy_output_file_finish(eddy_output_file *file, eddy_error *err) {
    EDDY_TRY(check_open(file, err));
    file->has_ended = true;
    return file->sink->commit(file->sink, err);
}

void eddy_output_file_release(eddy_output_file *file) {
    if (file == NULL)
        return;
    if (file->sink != NULL)
        file->sink->close(file->sink);
    eddy_context *context = file->context;
    eddy_free(context, file, sizeof *file);
    eddy_context_release(context);
}
