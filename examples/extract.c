// Writes some columns and rows of a Vortex file as another, which appears whole or not at all.
#include <stdio.h>

#include "eddy/eddy.h"

static eddy_status write_rows(eddy_context *context, eddy_scan *scan, const char *path,
                              eddy_error *err) {
    const eddy_dtype *dtype = eddy_scan_dtype(scan);
    eddy_writer_options options = {.struct_size = sizeof options, .threads = 4};
    eddy_writer *writer = NULL;
    eddy_status status = eddy_writer_open(&writer, context, path, dtype, &options, err);
    while (status == EDDY_OK) {
        eddy_array *batch = NULL;
        status = eddy_scan_next(&batch, scan, err);
        if (batch == NULL)
            break;
        status = eddy_writer_append(writer, batch, err); // Plain, compressed or lazy.
        eddy_array_release(batch);
    }
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer); // Abandons the file unless it was finished.
    return status;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("Usage: extract FILE COLUMNS CONDITION OUT\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = argv[2], .where = argv[3]};

    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = eddy_file_open(&file, context, argv[1], NULL, &err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, &err);
    if (status == EDDY_OK)
        status = write_rows(context, scan, argv[4], &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);

    eddy_scan_release(scan);
    eddy_file_release(file);
    eddy_context_release(context);
    return status != EDDY_OK;
}
