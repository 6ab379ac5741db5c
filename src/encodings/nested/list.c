// vortex.list, vortex.listview and vortex.map: rows that are ranges of a child's elements.
#include "encodings/nested/list.h"
#include "array/cursor.h"
#include "array/node.h"
#include "encodings/bounds.h"
#include "encodings/plain.h"
#include "kernels/spans.h"

typedef struct list_cursor {
    eddy_cursor base;
    eddy_heap_entry elements;
    eddy_cursor *offsets;
    eddy_cursor *sizes; // Only in a list view.
    // The offset at which the last range read ended, which the next one usually starts with.
    uint64_t next_row;
    uint64_t next_offset;
    uint64_t *starts;
    uint64_t *integers; // Straight after `starts`.
    uint64_t *next_indices;
} list_cursor;

// Negative integers become huge ones, which no check lets through.
static eddy_status read_integers(const uint64_t **out, eddy_cursor *source, const eddy_rows *rows,
                                 uint64_t *storage, eddy_error *err) {
    eddy_vector vector;
    EDDY_TRY(eddy_cursor_read_as(&vector, source, rows, EDDY_LANE_U64, storage, err));
    *out = vector.data;
    return EDDY_OK;
}

// The slow way, for a block with a bad range: it is an error only in a wanted row.
static eddy_status check_each_span(eddy_span *spans, const list_cursor *cursor,
                                   const eddy_rows *rows, const uint64_t *limits, eddy_error *err) {
    uint64_t length = cursor->elements.array->length;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t start = spans[i].offset;
        uint64_t size = cursor->sizes != NULL ? limits[i] : limits[i] - start;
        bool is_inside = start <= length && size <= length - start;
        if (is_inside && size <= UINT32_MAX)
            continue;
        spans[i] = (eddy_span){0};
        if (!eddy_bit_or_all(rows->demand, i))
            continue;
        if (is_inside)
            return eddy_fail(err, EDDY_ELIMIT, "one list has 2^32 elements or more");
        return eddy_fail_corrupt(
            err, "the list in row %llu, at offset %lld with size %lld, is not within %llu elements",
            (unsigned long long)eddy_row_at(rows, i), (long long)start, (long long)size,
            (unsigned long long)length);
    }
    return EDDY_OK;
}

// `limits` are sizes in a list view, and otherwise ends.
static eddy_status make_spans(eddy_vector *out, list_cursor *cursor, const eddy_rows *rows,
                              const uint64_t *starts, const uint64_t *limits, eddy_error *err) {
    eddy_span *spans = eddy_cursor_output(&cursor->base, rows, EDDY_LANE_SPAN);
    uint64_t length = cursor->elements.array->length;
    const eddy_span_kernels *kernels = eddy_span_kernels_for(eddy_cursor_isa(&cursor->base));
    size_t count = rows->count;
    if (!kernels->from_limits(spans, starts, limits, cursor->sizes != NULL, length, count))
        EDDY_TRY(check_each_span(spans, cursor, rows, limits, err));
    *out = eddy_vector_flat(EDDY_LANE_SPAN, spans, count);
    out->heap = &cursor->elements;
    out->heap_count = 1;
    return EDDY_OK;
}

// Answers with `first` and `ends` as bounds, if those are welcome and nothing is amiss in any row,
// wanted or not.
static bool give_bounds(eddy_vector *out, const list_cursor *cursor, const eddy_rows *rows,
                        uint64_t first, const eddy_vector *ends) {
    eddy_bounds_target *target = eddy_rows_bounds_target(rows);
    uint64_t length = cursor->elements.array->length;
    if (target == NULL || length > INT32_MAX || first > length ||
        eddy_lane_size(eddy_vector_values(ends)->lane) > sizeof(uint32_t))
        return false;
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    uint32_t *bounds = target->bounds;
    bounds[0] = (uint32_t)first;
    eddy_vector_write(bounds + 1, EDDY_LANE_U32, ends, isa);
    *out = eddy_vector_of_bounds(bounds, rows->count, &cursor->elements);
    return (target->skips_unwanted_rows || eddy_unwanted_rows_are_empty(rows, bounds)) &&
           eddy_span_kernels_for(isa)->are_bounds(bounds, rows->count, (uint32_t)length);
}

// The same for a list view, whose rows must also lie end to end.
static bool give_view_bounds(eddy_vector *out, const list_cursor *cursor, const eddy_rows *rows,
                             const eddy_vector *starts, const eddy_vector *sizes) {
    if (eddy_rows_bounds_target(rows) == NULL ||
        eddy_lane_size(eddy_vector_values(starts)->lane) > sizeof(uint32_t) ||
        eddy_lane_size(eddy_vector_values(sizes)->lane) > sizeof(uint32_t))
        return false;
    eddy_isa isa = eddy_cursor_isa(&cursor->base);
    eddy_vector narrow_starts = *starts;
    eddy_vector narrow_sizes = *sizes;
    eddy_vector_flatten(&narrow_starts, EDDY_LANE_U32, cursor->starts, isa);
    eddy_vector_flatten(&narrow_sizes, EDDY_LANE_U32, cursor->integers, isa);
    uint32_t *ends = (uint32_t *)cursor->next_indices;
    return eddy_span_kernels_for(isa)->find_ends(ends, narrow_starts.data, narrow_sizes.data,
                                                 rows->count) &&
           give_bounds(out, cursor, rows, *(const uint32_t *)narrow_starts.data,
                       &eddy_vector_flat(EDDY_LANE_U32, ends, rows->count));
}

static eddy_status list_view_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                  eddy_error *err) {
    list_cursor *cursor = (list_cursor *)base;
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    eddy_vector starts;
    eddy_vector sizes;
    EDDY_TRY(eddy_cursor_read(&starts, cursor->offsets, &untargeted, err));
    EDDY_TRY(eddy_cursor_read(&sizes, cursor->sizes, &untargeted, err));
    if (give_view_bounds(out, cursor, rows, &starts, &sizes))
        return EDDY_OK;
    eddy_vector_flatten(&starts, EDDY_LANE_U64, cursor->starts, eddy_cursor_isa(base));
    eddy_vector_flatten(&sizes, EDDY_LANE_U64, cursor->integers, eddy_cursor_isa(base));
    return make_spans(out, cursor, rows, starts.data, sizes.data, err);
}

static eddy_status list_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                             eddy_error *err) {
    list_cursor *cursor = (list_cursor *)base;
    const uint64_t *offsets = NULL;
    if (rows->start != cursor->next_row) {
        eddy_rows first = {.start = rows->start, .count = 1};
        EDDY_TRY(read_integers(&offsets, cursor->offsets, &first, cursor->integers, err));
        cursor->next_row = rows->start;
        cursor->next_offset = offsets[0];
    }
    eddy_rows following = {.start = rows->start + 1, .count = rows->count};
    eddy_vector ends;
    EDDY_TRY(eddy_cursor_read(&ends, cursor->offsets, &following, err));
    cursor->next_row = rows->start + rows->count;
    if (give_bounds(out, cursor, rows, cursor->next_offset, &ends)) {
        cursor->next_offset = ((const uint32_t *)out->data)[rows->count];
        return EDDY_OK;
    }
    // Each start is the end before it, so they share their memory.
    uint64_t *bounds = cursor->integers - 1;
    bounds[0] = cursor->next_offset;
    eddy_vector_write(bounds + 1, EDDY_LANE_U64, &ends, eddy_cursor_isa(base));
    cursor->next_offset = bounds[rows->count];
    return make_spans(out, cursor, rows, bounds, bounds + 1, err);
}

static eddy_status list_gather(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    list_cursor *cursor = (list_cursor *)base;
    eddy_rows wanted = eddy_rows_untargeted(rows);
    const uint64_t *offsets = NULL;
    EDDY_TRY(read_integers(&offsets, cursor->offsets, &wanted, cursor->starts, err));
    // They may be the child's own, which its next read overwrites.
    if (offsets != cursor->starts)
        memcpy(cursor->starts, offsets, rows->count * sizeof *offsets);
    for (size_t i = 0; i < rows->count; i++)
        cursor->next_indices[i] = rows->indices[i] + 1;
    wanted.indices = cursor->next_indices;
    EDDY_TRY(read_integers(&offsets, cursor->offsets, &wanted, cursor->integers, err));
    return make_spans(out, cursor, rows, cursor->starts, offsets, err);
}

static eddy_status list_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    list_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    size_t words = eddy_block_size(EDDY_LANE_U64) / sizeof(uint64_t);
    uint64_t *room = eddy_arena_allocate(&binding->arena, 3 * words * sizeof *room);
    if (cursor == NULL || room == NULL)
        return eddy_fail_memory(err);
    bool is_view = array->child_count > SIZES;
    cursor->base.read = is_view ? list_view_read : list_read;
    cursor->base.gather = is_view ? list_view_read : list_gather;
    cursor->elements.array = array->children[ELEMENTS];
    cursor->next_row = UINT64_MAX;
    cursor->starts = room;
    cursor->integers = room + words;
    cursor->next_indices = room + 2 * words;
    EDDY_TRY(eddy_cursor_open(&cursor->offsets, array->children[OFFSETS], binding, err));
    if (is_view)
        EDDY_TRY(eddy_cursor_open(&cursor->sizes, array->children[SIZES], binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

static eddy_status deserialize_ranges(eddy_array **out, eddy_node *node,
                                      const eddy_encoding *encoding, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype->storage;
    bool is_view = encoding == &eddy_encoding_listview;
    size_t count = is_view ? 3 : 2;
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->kind == EDDY_KIND_LIST, err));
    EDDY_TRY(eddy_node_expect(node, 0, count, 1, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t element_count = metadata.field[1].value;
    if (element_count > EDDY_MAX_ROWS)
        return eddy_fail_corrupt(err, "the lists have too many elements to count");

    eddy_array *children[3] = {0};
    eddy_array *validity = NULL;
    EDDY_TRY(
        eddy_node_child(&children[ELEMENTS], node, ELEMENTS, dtype->element, element_count, err));
    EDDY_TRY(eddy_node_integer_child(&children[OFFSETS], node, OFFSETS, metadata.field[2].value,
                                     false, node->length + !is_view, err));
    if (is_view) {
        EDDY_TRY(eddy_node_integer_child(&children[SIZES], node, SIZES, metadata.field[3].value,
                                         false, node->length, err));
    }
    EDDY_TRY(eddy_node_validity(&validity, node, count, err));
    eddy_array_parts parts = {
        .encoding = encoding, .children = children, .child_count = count, .validity = validity};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status list_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    return deserialize_ranges(out, node, &eddy_encoding_list, err);
}

static eddy_status list_view_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    return deserialize_ranges(out, node, &eddy_encoding_listview, err);
}

// A stored map wraps a list of entries, whose children it takes over.
static eddy_status map_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->kind == EDDY_KIND_MAP, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 0, err));
    const eddy_dtype *list_dtype = NULL;
    EDDY_TRY(eddy_dtype_list(&list_dtype, node->context, dtype->element, dtype->is_nullable, err));
    eddy_array *list = NULL;
    eddy_status status = eddy_node_child(&list, node, 0, list_dtype, node->length, err);
    eddy_dtype_release(list_dtype);
    if (status != EDDY_OK)
        return status;
    if (list->encoding != &eddy_encoding_listview && list->encoding != &eddy_encoding_list)
        return eddy_fail_corrupt(err, "the entries are a %s, not a list", list->encoding->id);
    eddy_array_parts parts = eddy_array_parts_of(list);
    parts.encoding = &eddy_encoding_map;
    return eddy_node_finish(out, node, parts, err);
}

const eddy_encoding eddy_encoding_list = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.list",
    .mask_rule = true,
    .deserialize = list_deserialize,
    .serialize = eddy_list_serialize,
    .open = list_open,
};

const eddy_encoding eddy_encoding_listview = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.listview",
    .mask_rule = true,
    .deserialize = list_view_deserialize,
    .serialize = eddy_list_serialize,
    .open = list_open,
};

const eddy_encoding eddy_encoding_map = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.map",
    .mask_rule = true,
    .deserialize = map_deserialize,
    .serialize = eddy_map_serialize,
    .open = list_open,
};
