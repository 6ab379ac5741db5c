#include "array/take.h"

#include <inttypes.h>

#include "array/cursor.h"
#include "kernels/move.h"

typedef struct take_cursor {
    eddy_cursor base;
    eddy_cursor *indices;
    eddy_cursor *source;
    bool is_test;
    eddy_block_bits live;
    eddy_block_bits result;
} take_cursor;

// Replaces the garbage in rows that are not live, and refuses a live index that is out of range.
static eddy_status check_indices(eddy_vector *indices, const take_cursor *cursor,
                                 const uint64_t *live, eddy_error *err) {
    const eddy_array *array = cursor->base.array;
    uint64_t length = array->children[1]->length;
    const uint64_t *given = indices->data;
    if (eddy_move_kernels_for(eddy_cursor_isa(&cursor->base))->greatest[3](given, indices->count) <
        length)
        return EDDY_OK;
    uint64_t *checked = cursor->base.scratch;
    for (size_t i = 0; i < indices->count; i++) {
        uint64_t index = given[i];
        if (index >= length && eddy_bit_or_all(live, i)) {
            bool is_negative =
                !eddy_lane_is_unsigned(array->children[0]->dtype->lane) && (int64_t)index < 0;
            return eddy_fail(err, EDDY_EINDEX,
                             "index %s%" PRIu64 " is out of range for an array of %" PRIu64 " rows",
                             is_negative ? "-" : "", is_negative ? 0 - index : index, length);
        }
        checked[i] = index < length ? index : 0;
    }
    indices->data = checked;
    return EDDY_OK;
}

static eddy_status take_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                             eddy_error *err) {
    take_cursor *cursor = (take_cursor *)base;
    eddy_rows asked = eddy_rows_untargeted(rows);
    eddy_vector indices;
    EDDY_TRY(
        eddy_cursor_read_as(&indices, cursor->indices, &asked, EDDY_LANE_U64, base->scratch, err));
    const uint64_t *live = eddy_block_and(cursor->live.words, rows->demand, indices.valid);
    if (live != NULL && !eddy_bits_any(live, rows->count)) {
        *out = cursor->is_test ? eddy_vector_constant_bit(false, rows->count)
                               : eddy_vector_all_null(base->dtype->lane, rows->count);
        return EDDY_OK;
    }
    EDDY_TRY(check_indices(&indices, cursor, live, err));

    asked = (eddy_rows){.indices = indices.data,
                        .count = rows->count,
                        .demand = live,
                        .target = rows->target,
                        .target_lane = rows->target_lane};
    EDDY_TRY(eddy_cursor_read(out, cursor->source, &asked, err));
    if (cursor->is_test)
        *out = eddy_vector_flat(EDDY_LANE_BIT,
                                eddy_block_and(cursor->result.words, out->data, indices.valid),
                                rows->count);
    else
        out->valid = eddy_block_and(cursor->result.words, out->valid, indices.valid);
    return EDDY_OK;
}

static eddy_status take_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err) {
    take_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_U64));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = take_read;
    cursor->is_test = predicate != NULL;
    *out = &cursor->base;
    EDDY_TRY(eddy_cursor_open(&cursor->indices, array->children[0], binding, err));
    return eddy_cursor_open_test(&cursor->source, array->children[1], predicate, binding, err);
}

static eddy_status take_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    return take_open_test(out, array, NULL, binding, err);
}

// Taking from nulls is not called all null, since the indices must still be checked.
static eddy_validity_kind take_validity_kind(const eddy_array *array) {
    eddy_validity_kind source = array->children[1]->validity_kind;
    return eddy_validity_both(array->children[0]->validity_kind,
                              source == EDDY_ALL_INVALID ? EDDY_VALIDITY_ARRAY : source);
}

const eddy_encoding eddy_encoding_take = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.take",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = take_open,
    .open_test = take_open_test,
    .validity_kind = take_validity_kind,
};

eddy_status eddy_array_take(eddy_array **out, const eddy_array *array, const eddy_array *indices,
                            eddy_error *err) {
    *out = NULL;
    if (!eddy_dtype_is_integer(indices->dtype) && indices->dtype->kind != EDDY_KIND_NULL)
        return eddy_fail(err, EDDY_ETYPE, "indices must be integers, not %s",
                         eddy_dtype_describe(indices->dtype).text);
    eddy_array *children[] = {(eddy_array *)indices, (eddy_array *)array};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_take,
        .dtype = eddy_dtype_with_nullable(array->dtype,
                                          array->dtype->is_nullable || indices->dtype->is_nullable),
        .length = indices->length,
        .children = children,
        .child_count = 2,
        .can_fail = true,
    };
    return eddy_array_make(out, array->context, &parts, err);
}
