// Prints one aggregate of the rows of a Vortex file that pass a filter.
#include <stdio.h>

#include "eddy/eddy.h"

static eddy_status print_first_value(const eddy_array *batch, eddy_error *err) {
    eddy_scalar *value = NULL;
    eddy_status status = eddy_array_get(&value, eddy_array_child(batch, 0), 0, err);
    if (status == EDDY_OK) {
        char text[200];
        eddy_scalar_format(text, sizeof text, value);
        puts(text);
    }
    eddy_scalar_release(value);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("Usage: query FILE AGGREGATE CONDITION\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_array *batch = NULL;
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = argv[2], .where = argv[3]};

    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = eddy_file_open(&file, context, argv[1], NULL, &err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, &err);
    if (status == EDDY_OK)
        status = eddy_scan_next(&batch, scan, &err); // Or eddy_scan_into_stream(), for Arrow.
    if (status == EDDY_OK && batch != NULL)
        status = print_first_value(batch, &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);

    eddy_array_release(batch);
    eddy_scan_release(scan);
    eddy_file_release(file);
    eddy_context_release(context);
    return status != EDDY_OK;
}
