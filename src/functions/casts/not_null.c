// This is an encoding and not a function, since a strict function never sees a null.
#include "functions/casts/not_null.h"

#include "array/logic.h"

typedef struct not_null_cursor {
    eddy_cursor base;
    eddy_cursor *values;   // Or the outcome of a test of them.
    eddy_cursor *validity; // For a test.
} not_null_cursor;

static eddy_status check_rows(const eddy_cursor *cursor, const uint64_t *valid,
                              const eddy_rows *rows, eddy_error *err) {
    for (size_t i = 0; valid != NULL && i < eddy_words_for(rows->count); i++) {
        uint64_t wanted = rows->demand != NULL ? rows->demand[i] : UINT64_MAX;
        if ((wanted & ~valid[i] & eddy_low_bits(rows->count - 64 * i)) != 0)
            return eddy_fail(err, EDDY_EINVAL, "cannot cast a null to the non-nullable type %s",
                             eddy_dtype_describe(cursor->array->dtype).text);
    }
    return EDDY_OK;
}

static eddy_status not_null_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                 eddy_error *err) {
    EDDY_TRY(eddy_cursor_read(out, ((not_null_cursor *)cursor)->values, rows, err));
    EDDY_TRY(check_rows(cursor, out->valid, rows, err));
    out->valid = NULL;
    return EDDY_OK;
}

static eddy_status not_null_test(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                 eddy_error *err) {
    not_null_cursor *cursor = (not_null_cursor *)base;
    eddy_rows plain = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, cursor->validity, &plain, err));
    EDDY_TRY(check_rows(base, out->data, rows, err));
    return eddy_cursor_read(out, cursor->values, rows, err);
}

static eddy_status not_null_open_test(eddy_cursor **out, const eddy_array *array,
                                      const eddy_predicate *predicate, eddy_binding *binding,
                                      eddy_error *err) {
    not_null_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = not_null_test;
    cursor->base.dtype = eddy_dtype_bool(false);
    *out = &cursor->base;
    const eddy_array *child = array->children[0];
    EDDY_TRY(eddy_cursor_open_test(&cursor->validity, child, &EDDY_IS_VALID, binding, err));
    return eddy_cursor_open_test(&cursor->values, child, predicate, binding, err);
}

static eddy_status not_null_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                 eddy_error *err) {
    not_null_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = not_null_read;
    *out = &cursor->base;
    return eddy_cursor_open(&cursor->values, array->children[0], binding, err);
}

static const eddy_encoding NOT_NULL = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.cast",
    .nulls = EDDY_NULLS_OWN,
    .open = not_null_open,
    .open_test = not_null_open_test,
};

eddy_status eddy_array_require_valid(eddy_array **out, const eddy_array *array, eddy_error *err) {
    if (eddy_validity_has_no_nulls(array->validity_kind))
        return eddy_array_assume_valid(out, array, err);
    eddy_array *child = (eddy_array *)array;
    eddy_array_parts parts = {.encoding = &NOT_NULL,
                              .dtype = eddy_dtype_with_nullable(array->dtype, false),
                              .length = array->length,
                              .children = &child,
                              .child_count = 1,
                              .can_fail = true};
    return eddy_array_make(out, array->context, &parts, err);
}
