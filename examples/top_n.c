// Prints the greatest values of an integer column. The scan is told the least of the best so far,
// and skips the zones of the file that hold nothing above it.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "eddy/eddy.h"

enum {
    N = 10
};

typedef struct best {
    int64_t values[N]; // Descending.
    size_t count;
} best;

static void offer(best *top, int64_t value) {
    if (top->count == N && value <= top->values[N - 1])
        return;
    size_t place = top->count < N ? top->count++ : N - 1;
    for (; place > 0 && top->values[place - 1] < value; place--)
        top->values[place] = top->values[place - 1];
    top->values[place] = value;
}

static eddy_status offer_batch(best *top, const eddy_array *batch, eddy_error *err) {
    eddy_status status = EDDY_OK;
    for (uint64_t row = 0; row < eddy_array_length(batch) && status == EDDY_OK; row++) {
        eddy_scalar *value = NULL;
        status = eddy_array_get(&value, eddy_array_child(batch, 0), row, err);
        if (status == EDDY_OK && !eddy_scalar_is_null(value))
            offer(top, eddy_scalar_as_int(value));
        eddy_scalar_release(value);
    }
    return status;
}

static eddy_status tighten(eddy_dynamic_bound *bound, eddy_context *context, int64_t least,
                           eddy_error *err) {
    eddy_scalar *value = NULL;
    eddy_status status =
        eddy_scalar_int(&value, context, eddy_dtype_primitive(EDDY_I64, false), least, err);
    if (status == EDDY_OK)
        status = eddy_dynamic_bound_set(bound, value, err);
    eddy_scalar_release(value);
    return status;
}

static eddy_status find_best(best *top, eddy_scan *scan, eddy_dynamic_bound *bound,
                             eddy_context *context, eddy_error *err) {
    for (;;) {
        eddy_array *batch = NULL;
        eddy_status status = eddy_scan_next(&batch, scan, err);
        if (batch == NULL)
            return status;
        status = offer_batch(top, batch, err);
        eddy_array_release(batch);
        if (status == EDDY_OK && top->count == N)
            status = tighten(bound, context, top->values[N - 1], err);
        if (status != EDDY_OK)
            return status;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: top_n FILE COLUMN\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_file *file = NULL;
    eddy_dynamic_bound *bound = NULL;
    eddy_expr *column = NULL;
    eddy_expr *filter = NULL;
    eddy_scan *scan = NULL;
    eddy_bytes name = {(const uint8_t *)argv[2], strlen(argv[2])};
    best top = {0};

    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = eddy_file_open(&file, context, argv[1], NULL, &err);
    if (status == EDDY_OK)
        status =
            eddy_dynamic_bound_new(&bound, context, eddy_dtype_primitive(EDDY_I64, false), &err);
    if (status == EDDY_OK)
        status = eddy_expr_column(&column, context, name, &err);
    if (status == EDDY_OK) // Until there is a bound, every row passes.
        status = eddy_expr_compare_dynamic(&filter, column, EDDY_GREATER, bound, true, &err);
    eddy_named_expr output = {name, column};
    eddy_scan_options options = {.struct_size = sizeof options,
                                 .filter = filter,
                                 .outputs = &output,
                                 .output_count = 1,
                                 .has_outputs = true};
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, &err);
    if (status == EDDY_OK)
        status = find_best(&top, scan, bound, context, &err);
    for (size_t i = 0; i < top.count && status == EDDY_OK; i++)
        printf("%" PRId64 "\n", top.values[i]);
    if (status == EDDY_OK)
        fprintf(stderr, "%" PRIu64 " zones skipped\n",
                eddy_scan_counter(scan, EDDY_COUNTER_ZONES_SKIPPED));
    else
        fprintf(stderr, "%s\n", err.message);

    eddy_scan_release(scan);
    eddy_expr_release(filter);
    eddy_expr_release(column);
    eddy_dynamic_bound_release(bound);
    eddy_file_release(file);
    eddy_context_release(context);
    return status != EDDY_OK;
}
