// DuckDB's threads convert batches side by side, and flush them to the writer one at a time.
#include "copy.h"

#include <stdlib.h>

#include "copy_options.h"
#include "export.h"
#include "paths.h"

enum {
    BATCH_ROWS = 1 << 16
};

typedef struct statement {
    copy_options options;
    row_shape shape;
    char *target; // A file, or a folder that DuckDB puts files in.
} statement;

static void statement_release(void *released) {
    statement *self = released;
    copy_options_release(&self->options);
    row_shape_release(&self->shape);
    free(self->target);
    free(self);
}

static void bind(duckdb_v2_copy_to_bind_info_handle info, duckdb_v2_context_handle context,
                 error_slot *err) {
    statement *self = allocate(1, sizeof *self, err);
    if (self == NULL)
        return;
    duckdb_v2_opaque data = {.ptr = self, .destroy = statement_release};
    eddy_context *library = NULL;
    duckdb_v2_str target = {0};
    duckdb_v2_copy_to_bind_set_bind_data(info, &data, NULL);
    duckdb_v2_copy_to_bind_get_user_data(info, (void **)&library, NULL);
    duckdb_v2_copy_to_bind_get_file_path(info, &target, NULL);
    if (copy_options_init(&self->options, info, err) &&
        row_shape_init(&self->shape, library, info, context, err))
        self->target = copy_text(target, err);
}

static void choose_batch_size(duckdb_v2_copy_to_batch_size_info_handle info,
                              duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    duckdb_v2_copy_to_batch_size_set_target(info, BATCH_ROWS, err);
}

// DuckDB writes the files of a folder on several threads already.
static unsigned default_threads(const statement *self, const char *path,
                                duckdb_v2_context_handle context) {
    size_t length = strlen(self->target);
    if (strncmp(path, self->target, length) == 0 && strlen(path) > length)
        return 1;
    int64_t threads = get_number_setting(context, "threads");
    unsigned available = eddy_available_threads();
    return threads < available ? (unsigned)threads : available;
}

static bool create_writer(eddy_writer **out, const statement *self, const char *path,
                          duckdb_v2_context_handle context, error_slot *err) {
    row_batch *empty = row_batch_new(&self->shape, NULL, context, err);
    if (empty == NULL)
        return false;
    eddy_writer_options options = self->options.writer;
    if (options.threads == 0)
        options.threads = default_threads(self, path, context);
    eddy_error failure;
    eddy_status status =
        eddy_writer_open_arrow(out, self->shape.library, path, &empty->schema, &options, &failure);
    row_batch_release(empty);
    return status == EDDY_OK || fail_from_eddy(err, &failure);
}

// A writer that has not finished leaves nothing behind.
static void release_writer(void *writer) {
    eddy_writer_release(writer);
}

static void start_file(duckdb_v2_copy_to_init_info_handle info, duckdb_v2_context_handle context,
                       error_slot *err) {
    statement *self = NULL;
    duckdb_v2_str text = {0};
    duckdb_v2_copy_to_init_get_bind_data(info, (void **)&self, NULL);
    duckdb_v2_copy_to_init_get_file_path(info, &text, NULL);
    char *path = copy_text(text, err);
    eddy_writer *writer = NULL;
    if (path != NULL && check_access(path, context, err) &&
        create_writer(&writer, self, path, context, err)) {
        duckdb_v2_opaque data = {.ptr = writer, .destroy = release_writer};
        duckdb_v2_copy_to_init_set_init_data(info, &data, NULL);
    }
    free(path);
    tidy_error(err);
}

static void prepare_batch(duckdb_v2_copy_to_batch_info_handle info,
                          duckdb_v2_context_handle context, error_slot *err) {
    statement *self = NULL;
    duckdb_v2_column_data_collection_handle rows = NULL;
    duckdb_v2_copy_to_batch_get_bind_data(info, (void **)&self, NULL);
    if (duckdb_v2_copy_to_batch_take_input(info, &rows, err) != DUCKDB_V2_ERROR_NONE)
        return;
    duckdb_v2_opaque data = {.ptr = row_batch_new(&self->shape, rows, context, err),
                             .destroy = row_batch_release};
    if (data.ptr != NULL)
        duckdb_v2_copy_to_batch_set_batch_data(info, &data, NULL);
    duckdb_v2_column_data_collection_destroy(&rows);
    tidy_error(err);
}

static void flush_batch(duckdb_v2_copy_to_flush_info_handle info, duckdb_v2_context_handle context,
                        error_slot *err) {
    (void)context;
    eddy_writer *writer = NULL;
    row_batch *batch = NULL;
    duckdb_v2_copy_to_flush_get_init_data(info, (void **)&writer, NULL);
    duckdb_v2_copy_to_flush_get_batch_data(info, (void **)&batch, NULL);
    eddy_error failure;
    for (size_t i = 0; i < batch->count; i++) {
        if (eddy_writer_append_arrow(writer, NULL, &batch->arrays[i], &failure) != EDDY_OK) {
            fail_from_eddy(err, &failure);
            return;
        }
    }
}

static void finish_file(duckdb_v2_copy_to_finalize_info_handle info,
                        duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    eddy_writer *writer = NULL;
    duckdb_v2_copy_to_finalize_get_init_data(info, (void **)&writer, NULL);
    eddy_error failure;
    if (eddy_writer_finish(writer, &failure) != EDDY_OK)
        fail_from_eddy(err, &failure);
}

static void describe_file(duckdb_v2_copy_to_statistics_info_handle info,
                          duckdb_v2_context_handle context, error_slot *err) {
    (void)context;
    eddy_writer *writer = NULL;
    duckdb_v2_copy_to_statistics_get_init_data(info, (void **)&writer, NULL);
    duckdb_v2_copy_to_statistics_set_row_count(info, eddy_writer_row_count(writer), err);
    duckdb_v2_copy_to_statistics_set_file_size(info, eddy_writer_byte_count(writer), err);
}

static void release_library(void *library) {
    eddy_context_release(library);
}

static bool define_format(duckdb_v2_copy_function_handle function, const char *format,
                          eddy_context *library, error_slot *err) {
    duckdb_v2_opaque data = {.ptr = eddy_context_retain(library), .destroy = release_library};
    duckdb_v2_str name = text_of(format);
    DUCK_TRY(duckdb_v2_copy_function_set_user_data(function, &data, err));
    DUCK_TRY(duckdb_v2_copy_function_set_name(function, &name, err));
    DUCK_TRY(duckdb_v2_copy_function_set_file_extension(function, &name, err));
    duckdb_v2_copy_to_set_bind_callback(function, bind, NULL);
    duckdb_v2_copy_to_set_batch_size_callback(function, choose_batch_size, NULL);
    duckdb_v2_copy_to_set_init_callback(function, start_file, NULL);
    duckdb_v2_copy_to_set_batch_callback(function, prepare_batch, NULL);
    duckdb_v2_copy_to_set_flush_callback(function, flush_batch, NULL);
    duckdb_v2_copy_to_set_finalize_callback(function, finish_file, NULL);
    duckdb_v2_copy_to_set_statistics_callback(function, describe_file, NULL);
    return true;
}

static bool register_format(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                            const char *format, eddy_context *library, error_slot *err) {
    duckdb_v2_copy_function_handle function = NULL;
    DUCK_TRY(duckdb_v2_copy_function_create(factory, &function, err));
    bool ok = define_format(function, format, library, err) &&
              duckdb_v2_extension_register_copy_function(extension, function, err) ==
                  DUCKDB_V2_ERROR_NONE;
    duckdb_v2_copy_function_destroy(&function);
    return ok;
}

// DuckDB takes the format from a file name's ending, and writes CSV if it knows of none.
bool register_copying(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                      eddy_context *library, error_slot *err) {
    return register_format(extension, factory, "vortex", library, err) &&
           register_format(extension, factory, "vx", library, err);
}
