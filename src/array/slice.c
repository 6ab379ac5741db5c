#include "array/slice.h"

#include <inttypes.h>

#include "array/constant.h"
#include "array/reduce.h"

typedef struct slice_cursor {
    eddy_cursor base;
    eddy_cursor *child;
} slice_cursor;

uint64_t eddy_slice_start(const eddy_array *slice) {
    return *(const uint64_t *)slice->state;
}

static eddy_status slice_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_rows shifted = eddy_rows_shifted(rows, eddy_slice_start(base->array), base->scratch);
    return eddy_cursor_read(out, ((slice_cursor *)base)->child, &shifted, err);
}

static eddy_status slice_reduce(eddy_cursor *base, const eddy_stretch *rows, eddy_reducer *reducer,
                                eddy_error *err) {
    eddy_stretch shifted =
        eddy_stretch_part(rows, rows->start, rows->stop, eddy_slice_start(base->array));
    return eddy_cursor_reduce(((slice_cursor *)base)->child, &shifted, reducer, err);
}

static eddy_status slice_open_test(eddy_cursor **out, const eddy_array *array,
                                   const eddy_predicate *predicate, eddy_binding *binding,
                                   eddy_error *err) {
    slice_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_U64));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = slice_read;
    cursor->base.reduce = slice_reduce;
    *out = &cursor->base;
    return eddy_cursor_open_test(&cursor->child, array->children[0], predicate, binding, err);
}

static eddy_status slice_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    return slice_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind slice_validity_kind(const eddy_array *array) {
    return array->children[0]->validity_kind;
}

static void slice_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " start=%" PRIu64, eddy_slice_start(array));
}

const eddy_encoding eddy_encoding_slice = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.slice",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = slice_open,
    .open_test = slice_open_test,
    .validity_kind = slice_validity_kind,
    .describe = slice_describe,
};

eddy_status eddy_array_slice(eddy_array **out, const eddy_array *array, uint64_t start,
                             uint64_t stop, eddy_error *err) {
    *out = NULL;
    if (start > stop || stop > array->length)
        return eddy_fail(err, EDDY_EINDEX,
                         "rows %" PRIu64 "..%" PRIu64 " are out of range for an array of %" PRIu64
                         " rows",
                         start, stop, array->length);
    uint64_t length = stop - start;
    if (length == array->length) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (eddy_array_as_constant(array) != NULL)
        return eddy_constant_new(out, array->dtype, array->scalar, length, err);

    eddy_array *child = (eddy_array *)array;
    if (array->encoding == &eddy_encoding_slice) {
        start += eddy_slice_start(array);
        child = array->children[0];
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_slice,
        .dtype = array->dtype,
        .length = length,
        .children = &child,
        .child_count = 1,
        .state = &start,
        .state_size = sizeof start,
    };
    return eddy_array_make(out, array->context, &parts, err);
}
