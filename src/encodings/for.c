// fastlanes.for: integers as their distance from a frame of reference, wrapping at their width.
#include "array/cursor_open.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "array/predicate.h"
#include "encodings/bitpacked.h"
#include "encodings/integers.h"
#include "kernels/numeric.h"

extern const eddy_encoding eddy_encoding_for;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(node->dtype->storage, node->dtype->is_nullable);
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(dtype), err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 0, err));
    eddy_scalar *reference = NULL;
    EDDY_TRY(eddy_node_scalar(&reference, node, dtype, node->metadata, err));
    if (reference->is_null)
        return eddy_fail_corrupt(err, "its reference is null");
    // Before Vortex 0.45 the child was unsigned, but its bits are the same.
    eddy_array *distances = NULL;
    EDDY_TRY(eddy_node_child(&distances, node, 0, dtype, node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_for,
        .children = &distances,
        .child_count = 1,
        .scalar = reference,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    eddy_node_put_scalar(node, 0, array->scalar);
    return eddy_node_put_children(node, array, err);
}

static eddy_i128 reference_of(const eddy_array *array) {
    return eddy_i256_low(array->scalar->number.integer);
}

typedef struct for_cursor {
    eddy_cursor cursor;
    eddy_cursor *distances;
} for_cursor;

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    eddy_lane lane = cursor->array->dtype->storage->lane;
    void *values = eddy_cursor_output(cursor, rows, lane);
    EDDY_TRY(eddy_read_integers(out, ((for_cursor *)cursor)->distances, rows, lane, values, err));
    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(eddy_cursor_isa(cursor));
    uint64_t reference = (uint64_t)reference_of(cursor->array);
    kernels->add[eddy_lane_log2(lane)](values, out->data, reference, rows->count);
    out->data = values;
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    eddy_lane lane = array->dtype->storage->lane;
    EDDY_TRY(eddy_cursor_open(out, array->children[0], binding, err));
    if (eddy_bitpacked_absorb(eddy_cursor_beneath_validity(*out), lane, reference_of(array)))
        return EDDY_OK;
    for_cursor *self = eddy_cursor_new(binding, array, sizeof *self, eddy_block_size(lane));
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_values;
    self->distances = *out;
    *out = &self->cursor;
    return EDDY_OK;
}

static eddy_integer_range range_of(eddy_i128 low, eddy_i128 high) {
    return (eddy_integer_range){eddy_i256_of(low), eddy_i256_of(high)};
}

static void restate_range(eddy_predicate *predicate, eddy_lane lane, eddy_i128 reference) {
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (!eddy_integer_range_clamp(&low, &high, &predicate->integers, lane)) {
        predicate->integers = range_of(1, 0);
        return;
    }
    low = eddy_lane_wrap(lane, low - reference);
    high = eddy_lane_wrap(lane, high - reference);
    // A range that wraps is all but the gap between its ends.
    predicate->integers = low <= high ? range_of(low, high) : range_of(high + 1, low - 1);
    predicate->is_negated ^= low > high;
}

// Leaves `*is_restated` false for a set whose members would wrap apart.
static eddy_status restate_set(bool *is_restated, eddy_integer_set *set, eddy_lane lane,
                               eddy_i128 reference, eddy_arena *arena, eddy_error *err) {
    *is_restated = false;
    if (!eddy_i256_fits_lane(set->bounds.low, lane) || !eddy_i256_fits_lane(set->bounds.high, lane))
        return EDDY_OK;
    eddy_bounds moved = {eddy_i256_low(set->bounds.low) - reference,
                         eddy_i256_low(set->bounds.high) - reference};
    if (!eddy_lane_holds(lane, moved))
        return EDDY_OK;
    set->bounds = range_of(moved.low, moved.high);
    if (set->table != NULL) {
        set->members = NULL;
        set->count = 0;
    } else if (set->count > 0) {
        eddy_i256 *members = eddy_arena_allocate(arena, set->count * sizeof *members);
        if (members == NULL)
            return eddy_fail_memory(err);
        for (size_t i = 0; i < set->count; i++)
            members[i] = eddy_i256_of(eddy_i256_low(set->members[i]) - reference);
        set->members = members;
    }
    *is_restated = true;
    return EDDY_OK;
}

static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    *out = NULL;
    eddy_predicate *restated = eddy_arena_allocate(&binding->arena, sizeof *restated);
    if (restated == NULL)
        return eddy_fail_memory(err);
    *restated = *predicate;
    eddy_lane lane = array->dtype->storage->lane;
    bool is_restated = predicate->kind == EDDY_PREDICATE_INTEGER_RANGE;
    if (is_restated)
        restate_range(restated, lane, reference_of(array));
    else if (predicate->kind == EDDY_PREDICATE_INTEGER_SET)
        EDDY_TRY(restate_set(&is_restated, &restated->integer_set, lane, reference_of(array),
                             &binding->arena, err));
    if (!is_restated)
        return EDDY_OK;
    return eddy_cursor_open_test(out, array->children[0], restated, binding, err);
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    char text[24];
    eddy_scalar_format(text, sizeof text, array->scalar);
    eddy_print(printer, " reference=%s", text);
}

const eddy_encoding eddy_encoding_for = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.for",
    .ignores_demand = true,
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .open_test = open_test,
    .describe = describe,
};
