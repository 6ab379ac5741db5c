// Opening cursors, and what is wrapped around an encoding's own: its validity, and a default test.
#include "array/cursor_open.h"

#include "array/predicate.h"
#include "array/reduce.h"

void *eddy_cursor_new(eddy_binding *binding, const eddy_array *array, size_t size,
                      size_t scratch_size) {
    eddy_cursor *cursor = eddy_arena_zeroed(&binding->arena, 1, size);
    void *scratch = scratch_size > 0 ? eddy_arena_allocate(&binding->arena, scratch_size) : NULL;
    if (cursor == NULL || (scratch == NULL && scratch_size > 0))
        return NULL;
    cursor->array = array;
    cursor->binding = binding;
    cursor->dtype = array->dtype;
    cursor->scratch = scratch;
    cursor->depth = binding->depth;
    return cursor;
}

typedef struct fixed_cursor {
    eddy_cursor base;
    eddy_vector vector;
} fixed_cursor;

static eddy_status read_fixed(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    (void)err;
    *out = ((fixed_cursor *)cursor)->vector;
    out->count = rows->count;
    return EDDY_OK;
}

static eddy_status reduce_fixed(eddy_cursor *cursor, const eddy_stretch *rows,
                                eddy_reducer *reducer, eddy_error *err) {
    eddy_vector value = ((fixed_cursor *)cursor)->vector;
    value.count = 1;
    uint64_t repeats = eddy_stretch_wanted(rows, eddy_cursor_isa(cursor));
    return reducer->add(reducer, &value, &repeats, err);
}

eddy_status eddy_cursor_open_constant(eddy_cursor **out, const eddy_array *array,
                                      eddy_vector vector, eddy_binding *binding, eddy_error *err) {
    fixed_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = read_fixed;
    cursor->base.reduce = reduce_fixed;
    cursor->vector = vector;
    *out = &cursor->base;
    return EDDY_OK;
}

typedef struct validity_cursor {
    eddy_cursor base;
    eddy_cursor *validity;
    eddy_cursor *inner;
    bool is_test;
    eddy_block_bits live;
    eddy_block_bits result;
} validity_cursor;

// The validity comes first and narrows the demand, so no encoding ever follows a null row.
static eddy_status read_with_validity(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                      eddy_error *err) {
    validity_cursor *cursor = (validity_cursor *)base;
    eddy_rows asked = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, cursor->validity, &asked, err));
    const uint64_t *valid = out->data;
    if (valid == EDDY_ALL_BITS.words || eddy_bits_all(valid, rows->count))
        return eddy_cursor_read(out, cursor->inner, rows, err);

    asked = *rows;
    asked.demand = eddy_block_and(cursor->live.words, rows->demand, valid);
    if (!eddy_bits_any(asked.demand, rows->count)) {
        *out = cursor->is_test ? eddy_vector_constant_bit(false, rows->count)
                               : eddy_vector_all_null(base->dtype->lane, rows->count);
        return EDDY_OK;
    }
    EDDY_TRY(eddy_cursor_read(out, cursor->inner, &asked, err));
    if (cursor->is_test)
        *out = eddy_vector_flat(
            EDDY_LANE_BIT, eddy_block_and(cursor->result.words, out->data, valid), rows->count);
    else
        out->valid = eddy_block_and(cursor->result.words, out->valid, valid);
    return EDDY_OK;
}

static eddy_status sift_with_validity(uint64_t *wanted, eddy_cursor *base, uint64_t start,
                                      uint64_t count, eddy_error *err) {
    const validity_cursor *cursor = (validity_cursor *)base;
    EDDY_TRY(eddy_cursor_sift(wanted, cursor->validity, start, count, err));
    return eddy_cursor_sift(wanted, cursor->inner, start, count, err);
}

eddy_cursor *eddy_cursor_beneath_validity(eddy_cursor *cursor) {
    return cursor->read == read_with_validity ? ((validity_cursor *)cursor)->inner : cursor;
}

// Puts the array's own validity, if it has one, around `*inner`.
static eddy_status add_validity(eddy_cursor **inner, const eddy_array *array, bool is_test,
                                eddy_binding *binding, eddy_error *err) {
    if (array->validity == NULL)
        return EDDY_OK;
    validity_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = read_with_validity;
    cursor->base.sift = sift_with_validity;
    cursor->inner = *inner;
    cursor->is_test = is_test;
    if (is_test)
        cursor->inner->dtype = eddy_dtype_bool(false);
    *inner = &cursor->base;
    return eddy_cursor_open(&cursor->validity, array->validity, binding, err);
}

typedef struct test_cursor {
    eddy_cursor base;
    eddy_cursor *values;
    const eddy_predicate *predicate;
    eddy_block_bits result;
} test_cursor;

static eddy_status read_and_test(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                 eddy_error *err) {
    test_cursor *cursor = (test_cursor *)base;
    eddy_rows asked = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, cursor->values, &asked, err));
    eddy_predicate_test(&cursor->result, cursor->predicate, out, rows->demand,
                        eddy_cursor_isa(base));
    eddy_cursor_count(base, EDDY_COUNTER_VALUES_TESTED, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, cursor->result.words, rows->count);
    return EDDY_OK;
}

static eddy_status load_buffers(const eddy_array *array, eddy_error *err) {
    for (size_t i = 0; i < array->buffer_count && !array->encoding->loads_parts; i++)
        EDDY_TRY(eddy_buffer_load_all(array->buffers[i], err));
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    if (array->validity_kind == EDDY_ALL_INVALID)
        return eddy_cursor_open_constant(out, array, eddy_vector_all_null(array->dtype->lane, 0),
                                         binding, err);
    EDDY_TRY(load_buffers(array, err));
    EDDY_TRY(array->encoding->open(out, array, binding, err));
    return add_validity(out, array, false, binding, err);
}

static eddy_status open_default_test(eddy_cursor **out, const eddy_array *array,
                                     const eddy_predicate *predicate, eddy_binding *binding,
                                     eddy_error *err) {
    test_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = read_and_test;
    cursor->predicate = predicate;
    *out = &cursor->base;
    return open_values(&cursor->values, array, binding, err);
}

static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    const eddy_encoding *encoding = array->encoding;
    bool only_validity = predicate->kind == EDDY_PREDICATE_VALID;
    if (array->validity_kind == EDDY_ALL_INVALID)
        return eddy_cursor_open_constant(out, array, eddy_vector_constant_bit(false, 0), binding,
                                         err);
    if (only_validity && eddy_validity_has_no_nulls(array->validity_kind))
        return eddy_cursor_open_constant(out, array, eddy_vector_constant_bit(true, 0), binding,
                                         err);
    if (only_validity && eddy_array_has_only_own_nulls(array))
        return eddy_cursor_open(out, array->validity, binding, err);

    if (only_validity && encoding->nulls == EDDY_NULLS_FIRST_CHILD) {
        EDDY_TRY(eddy_cursor_open_test(out, array->children[0], predicate, binding, err));
    } else if (encoding->open_test != NULL) {
        EDDY_TRY(load_buffers(array, err));
        EDDY_TRY(encoding->open_test(out, array, predicate, binding, err));
    }
    if (*out == NULL)
        return open_default_test(out, array, predicate, binding, err);
    return add_validity(out, array, true, binding, err);
}

eddy_status eddy_cursor_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err) {
    *out = NULL;
    if (binding->depth >= EDDY_MAX_CURSOR_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT,
                         "encodings, filters and takes are nested deeper than the limit of %d; "
                         "compute the array part of the way",
                         EDDY_MAX_CURSOR_DEPTH);
    eddy_cursor *cursor = NULL;
    binding->depth++;
    eddy_status status = predicate != NULL ? open_test(&cursor, array, predicate, binding, err)
                                           : open_values(&cursor, array, binding, err);
    binding->depth--;
    if (status != EDDY_OK)
        return status;
    if (predicate != NULL)
        cursor->dtype = eddy_dtype_bool(false);
    *out = cursor;
    return EDDY_OK;
}

eddy_status eddy_cursor_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    return eddy_cursor_open_test(out, array, NULL, binding, err);
}
