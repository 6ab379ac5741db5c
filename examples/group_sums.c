// Sums the quantities in files of TPC-H's lineitem by line number. Each file has an accumulator of
// its own, as each thread of an engine would, and those are merged.
#include <inttypes.h>
#include <stdio.h>

#include "eddy/eddy.h"

enum {
    GROUP_COUNT = 8 // Line numbers run from 1 to 7, so they can number the groups as they are.
};

static eddy_status new_sums(eddy_accumulator **out, eddy_context *context, eddy_error *err) {
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I64, true);
    return eddy_accumulator_new(out, context, dtype, EDDY_SUM, NULL, GROUP_COUNT, err);
}

static eddy_status add_batches(eddy_accumulator *sums, eddy_scan *scan, eddy_error *err) {
    eddy_status status = EDDY_OK;
    while (status == EDDY_OK) {
        eddy_array *batch = NULL;
        status = eddy_scan_next(&batch, scan, err);
        if (batch == NULL)
            break;
        const eddy_array *values = eddy_array_child(batch, 0);
        const eddy_array *groups = eddy_array_child(batch, 1);
        status = eddy_accumulator_add(sums, values, groups, err); // For each batch.
        eddy_array_release(batch);
    }
    return status;
}

static eddy_status add_file(eddy_accumulator *all, eddy_context *context, const char *path,
                            eddy_error *err) {
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_accumulator *sums = NULL;
    eddy_scan_options options = {.struct_size = sizeof options,
                                 .select = "CAST(l_quantity AS BIGINT), l_linenumber"};
    eddy_status status = eddy_file_open(&file, context, path, NULL, err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, err);
    if (status == EDDY_OK)
        status = new_sums(&sums, context, err);
    if (status == EDDY_OK)
        status = add_batches(sums, scan, err);
    if (status == EDDY_OK)
        status = eddy_accumulator_merge(all, sums, NULL, err); // For each thread or file.
    eddy_accumulator_release(sums);
    eddy_scan_release(scan);
    eddy_file_release(file);
    return status;
}

static eddy_status print_totals(const eddy_accumulator *all, eddy_error *err) {
    eddy_array *totals = NULL;
    eddy_status status = eddy_accumulator_finish(&totals, all, err); // A row for each group.
    for (uint64_t group = 1; group < GROUP_COUNT && status == EDDY_OK; group++) {
        eddy_scalar *total = NULL;
        status = eddy_array_get(&total, totals, group, err);
        if (status == EDDY_OK && !eddy_scalar_is_null(total))
            printf("%" PRIu64 " %" PRId64 "\n", group, eddy_scalar_as_int(total));
        eddy_scalar_release(total);
    }
    eddy_array_release(totals);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("Usage: group_sums FILE...\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_accumulator *all = NULL;
    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = new_sums(&all, context, &err);
    for (int i = 1; i < argc && status == EDDY_OK; i++)
        status = add_file(all, context, argv[i], &err);
    if (status == EDDY_OK)
        status = print_totals(all, &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);

    eddy_accumulator_release(all);
    eddy_context_release(context);
    return status != EDDY_OK;
}
