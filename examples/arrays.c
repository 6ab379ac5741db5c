// Makes columns of C values, computes with them lazily, and writes the result as a Vortex file.
#include <stdio.h>

#include "eddy/eddy.h"

enum {
    ROWS = 4
};

static eddy_status make_trips(eddy_array **out, eddy_context *context, eddy_error *err) {
    const eddy_bytes names[] = {eddy_bytes_of("city"), eddy_bytes_of("fare")};
    const eddy_bytes cities[ROWS] = {eddy_bytes_of("Lima"), eddy_bytes_of("Oslo"),
                                     eddy_bytes_of("Quito"), eddy_bytes_of("Seoul")};
    const double fares[ROWS] = {12.5, 31.75, 0, 8};
    const bool has_fare[ROWS] = {true, true, false, true};
    eddy_array *columns[2] = {NULL, NULL};
    eddy_status status = eddy_array_from_values(&columns[0], context, eddy_dtype_utf8(false),
                                                cities, NULL, ROWS, err);
    if (status == EDDY_OK)
        status = eddy_array_from_values(&columns[1], context, eddy_dtype_primitive(EDDY_F64, true),
                                        fares, has_fare, ROWS, err);
    if (status == EDDY_OK)
        status = eddy_array_pack(out, context, names, columns, 2, ROWS, err);
    eddy_array_release(columns[0]); // The table has its own references.
    eddy_array_release(columns[1]);
    return status;
}

static eddy_status keep_where(eddy_array **out, eddy_context *context, const eddy_array *table,
                              const char *condition, eddy_error *err) {
    eddy_expr *expr = NULL;
    eddy_array *mask = NULL;
    eddy_status status = eddy_expr_parse(&expr, context, condition, err);
    if (status == EDDY_OK)
        status = eddy_expr_apply(&mask, expr, table, err);
    if (status == EDDY_OK)
        status = eddy_array_filter(out, table, mask, err);
    eddy_array_release(mask);
    eddy_expr_release(expr);
    return status;
}

static eddy_status print_total(const eddy_array *table, eddy_error *err) {
    eddy_array *fares = NULL;
    eddy_scalar *total = NULL;
    eddy_status status = eddy_array_field_by_name(&fares, table, eddy_bytes_of("fare"), err);
    if (status == EDDY_OK)
        status = eddy_array_aggregate(&total, fares, EDDY_SUM, NULL, err);
    if (status == EDDY_OK)
        printf("%g\n", eddy_scalar_as_float(total));
    eddy_scalar_release(total);
    eddy_array_release(fares);
    return status;
}

static eddy_status save(eddy_context *context, const eddy_array *table, const char *path,
                        eddy_error *err) {
    eddy_writer *writer = NULL;
    eddy_status status =
        eddy_writer_open(&writer, context, path, eddy_array_dtype(table), NULL, err);
    if (status == EDDY_OK)
        status = eddy_writer_append(writer, table, err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: arrays CONDITION FILE\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_array *trips = NULL;
    eddy_array *kept = NULL;
    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = make_trips(&trips, context, &err);
    if (status == EDDY_OK)
        status = keep_where(&kept, context, trips, argv[1], &err);
    if (status == EDDY_OK)
        status = print_total(kept, &err);
    if (status == EDDY_OK)
        status = save(context, kept, argv[2], &err);
    if (status != EDDY_OK)
        fprintf(stderr, "arrays: %s\n", err.message);
    eddy_array_release(kept);
    eddy_array_release(trips);
    eddy_context_release(context);
    return status != EDDY_OK;
}
