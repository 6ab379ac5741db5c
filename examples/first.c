// Scans the sample file through a filter. Run it from Eddy's source folder.
#include <eddy/eddy.h>
#include <stdio.h>

int main(void) {
    eddy_scan_options query = {.struct_size = sizeof query, .where = "l_quantity < 24"};
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_error err;
    bool failed = eddy_context_new(&context, NULL, &err) ||
                  eddy_file_open(&file, context, "examples/lineitem.vortex", NULL, &err) ||
                  eddy_scan_new(&scan, file, &query, &err);
    struct ArrowArray batch;
    while (!failed && !(failed = eddy_scan_next_arrow(&batch, scan, &err)) && batch.release) {
        printf("%ld rows\n", (long)batch.length);
        batch.release(&batch);
    }
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    eddy_scan_release(scan);
    eddy_file_release(file);
    eddy_context_release(context);
    return failed;
}
