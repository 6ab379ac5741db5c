// vortex.varbin: strings end to end, with their offsets.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/bounds.h"
#include "encodings/plain.h"
#include "encodings/strings/heap.h"
#include "encodings/strings/rows.h"
#include "kernels/spans.h"

typedef struct varbin_cursor {
    eddy_cursor base;
    eddy_string_heap heap;
    eddy_extents *extents;
    uint32_t *bounds;
} varbin_cursor;

static eddy_status varbin_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_proto_message metadata;
    eddy_array *offsets = NULL;
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_string(node->dtype->storage), err));
    EDDY_TRY(eddy_node_expect(node, 1, 1, 1, err));
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    EDDY_TRY(eddy_node_integer_child(&offsets, node, 0, metadata.field[1].value, false,
                                     node->length + 1, err));
    EDDY_TRY(eddy_node_validity(&validity, node, 1, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbin,
        .buffers = node->buffers,
        .buffer_count = 1,
        .children = &offsets,
        .child_count = 1,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status varbin_serialize(eddy_node_writer *node, const eddy_array *array,
                                    eddy_error *err) {
    if (eddy_offsets_waste_items(array->children[0], array->buffers[0].size))
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, array->children[0]->dtype->storage->lane);
    EDDY_TRY(eddy_node_put_buffer(node, array->buffers[0], 1, err));
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

// Views of strings in a buffer that may have nothing readable after it.
static void make_views(eddy_view *out, eddy_buffer bytes, const uint32_t *bounds, size_t count,
                       uint32_t source, eddy_isa isa) {
    while (count > 0 && (size_t)bounds[count - 1] + EDDY_VIEW_OVERREAD > bytes.size) {
        count--;
        eddy_buffer text =
            eddy_buffer_slice(bytes, bounds[count], bounds[count + 1] - bounds[count]);
        out[count] = eddy_view_of(eddy_buffer_bytes(text), source, bounds[count]);
    }
    eddy_text_kernels_for(isa)->make_views(out, bytes.data, bounds, count, source);
}

// The usual case of read_run(), in which the offsets serve as bounds just as they are.
static eddy_status read_in_place(bool *is_done, varbin_cursor *cursor, const eddy_rows *rows,
                                 eddy_error *err) {
    eddy_buffer bytes = cursor->base.array->buffers[0];
    bool do_fit = false;
    uint32_t source = 0;
    EDDY_TRY(eddy_extents_read_narrow(&do_fit, cursor->bounds, cursor->extents, rows, err));
    *is_done = do_fit && eddy_span_kernels_for(eddy_cursor_isa(&cursor->base))
                             ->are_bounds(cursor->bounds, rows->count, (uint32_t)bytes.size);
    return eddy_string_heap_share(&source, &cursor->heap, bytes, err);
}

// Its case for a buffer that is not all there, or that views cannot reach all of.
static eddy_status read_part(bool *is_done, varbin_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    eddy_buffer bytes = cursor->base.array->buffers[0];
    EDDY_TRY(eddy_extents_read_all(cursor->extents, rows, err));
    const uint64_t *offsets = cursor->extents->all;
    uint64_t first = offsets[0];
    uint64_t size = offsets[rows->count] - first;
    if (first > bytes.size || size > bytes.size - first || size > EDDY_MAX_STRING_SIZE)
        return EDDY_OK;
    bool must_copy = eddy_buffer_is_partial(bytes);
    eddy_string_room room = {0};
    if (must_copy)
        EDDY_TRY(eddy_string_heap_reserve(&room, &cursor->heap, size, err));
    *is_done = eddy_text_kernels_for(eddy_cursor_isa(&cursor->base))
                   ->bounds_from_offsets(cursor->bounds, offsets, rows->count, first - room.offset);
    if (!*is_done)
        return EDDY_OK;
    if (!must_copy)
        return eddy_string_heap_share(&room.source, &cursor->heap,
                                      eddy_buffer_slice(bytes, first, size), err);
    EDDY_TRY(eddy_buffer_load(bytes, first, size, err));
    eddy_copy(room.bytes + room.offset, bytes.data + first, size);
    eddy_string_heap_commit(&cursor->heap, size);
    return EDDY_OK;
}

// Reads all the rows at once, unless something is amiss in any of them, wanted or not. The
// strings are then between the cursor's `bounds` in its one heap entry.
static eddy_status read_run(bool *is_done, varbin_cursor *cursor, const eddy_rows *rows,
                            eddy_error *err) {
    const eddy_array *array = cursor->base.array;
    if (eddy_buffer_is_partial(array->buffers[0]) || array->buffers[0].size > EDDY_MAX_STRING_SIZE)
        EDDY_TRY(read_part(is_done, cursor, rows, err));
    else
        EDDY_TRY(read_in_place(is_done, cursor, rows, err));
    if (*is_done && eddy_array_needs_utf8_check(array))
        *is_done = eddy_strings_are_utf8(cursor->heap.entries.items[0].bytes.data, cursor->bounds,
                                         rows->count, eddy_cursor_isa(&cursor->base));
    return EDDY_OK;
}

static eddy_status read_each(eddy_view *views, varbin_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    const eddy_array *array = cursor->base.array;
    eddy_buffer bytes = array->buffers[0];
    eddy_extents *extents = cursor->extents;
    EDDY_TRY(eddy_extents_read_wanted(extents, rows, bytes.size, err));
    bool must_copy = eddy_buffer_is_partial(bytes) || bytes.size > EDDY_MAX_STRING_SIZE;
    uint32_t source = 0;
    if (!must_copy)
        EDDY_TRY(eddy_string_heap_share(&source, &cursor->heap, bytes, err));
    memset(views, 0, rows->count * sizeof *views);
    for (size_t i = 0; i < extents->count; i++) {
        uint64_t begin = extents->pairs[2 * i];
        uint64_t size = extents->pairs[2 * i + 1] - begin;
        EDDY_TRY(eddy_buffer_load(bytes, begin, size, err));
        eddy_bytes text = eddy_buffer_bytes(eddy_buffer_slice(bytes, begin, size));
        if (eddy_array_needs_utf8_check(array))
            EDDY_TRY(eddy_expect_utf8(text, eddy_cursor_isa(&cursor->base), err));
        eddy_view *view = &views[extents->places[i]];
        if (must_copy)
            EDDY_TRY(eddy_string_heap_copy(view, &cursor->heap, text, err));
        else
            *view = eddy_view_of(text, source, (uint32_t)begin);
    }
    eddy_cursor_count(&cursor->base, EDDY_COUNTER_VALUES_DECODED, extents->count);
    return EDDY_OK;
}

// The same for the sizes alone, which the offsets tell.
static eddy_status read_run_of_sizes(bool *is_done, uint32_t *sizes, varbin_cursor *cursor,
                                     const eddy_rows *rows, eddy_error *err) {
    EDDY_TRY(eddy_extents_read_all(cursor->extents, rows, err));
    const uint64_t *offsets = cursor->extents->all;
    const uint32_t *bounds = cursor->bounds;
    size_t count = rows->count;
    *is_done = offsets[count] <= cursor->base.array->buffers[0].size &&
               offsets[count] - offsets[0] <= EDDY_MAX_STRING_SIZE &&
               eddy_text_kernels_for(eddy_cursor_isa(&cursor->base))
                   ->bounds_from_offsets(cursor->bounds, offsets, count, offsets[0]);
    if (!*is_done)
        return EDDY_OK;
    for (size_t i = 0; i < count; i++)
        sizes[i] = bounds[i + 1] - bounds[i];
    return EDDY_OK;
}

static eddy_status read_sizes(eddy_vector *out, varbin_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    uint32_t *sizes = rows->target;
    *out = eddy_vector_flat(EDDY_SIZES_LANE, sizes, rows->count);
    bool is_done = false;
    if (eddy_rows_are_dense(rows, eddy_cursor_isa(&cursor->base)))
        EDDY_TRY(read_run_of_sizes(&is_done, sizes, cursor, rows, err));
    if (is_done)
        return EDDY_OK;
    eddy_extents *extents = cursor->extents;
    EDDY_TRY(eddy_extents_read_wanted(extents, rows, cursor->base.array->buffers[0].size, err));
    memset(sizes, 0, rows->count * sizeof *sizes);
    for (size_t i = 0; i < extents->count; i++) {
        uint64_t size = extents->pairs[2 * i + 1] - extents->pairs[2 * i];
        if (size > EDDY_MAX_STRING_SIZE)
            return eddy_fail(err, EDDY_ELIMIT, "a string is longer than the limit of 2 GiB");
        sizes[extents->places[i]] = (uint32_t)size;
    }
    return EDDY_OK;
}

static eddy_status varbin_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    varbin_cursor *cursor = (varbin_cursor *)base;
    if (eddy_rows_want_sizes(rows))
        return read_sizes(out, cursor, rows, err);
    eddy_view *views = eddy_cursor_output(base, rows, EDDY_LANE_VIEW);
    bool is_done = false;
    eddy_string_heap_restart(&cursor->heap);
    if (eddy_rows_are_dense(rows, eddy_cursor_isa(base)))
        EDDY_TRY(read_run(&is_done, cursor, rows, err));
    if (is_done) {
        eddy_cursor_count(base, EDDY_COUNTER_VALUES_DECODED, rows->count);
        const eddy_heap_entry *source = cursor->heap.entries.items;
        if (eddy_rows_bounds_target(rows) != NULL &&
            eddy_unwanted_rows_are_empty(rows, cursor->bounds)) {
            *out = eddy_vector_of_bounds(cursor->bounds, rows->count, source);
            return EDDY_OK;
        }
        make_views(views, source->bytes, cursor->bounds, rows->count, 0, eddy_cursor_isa(base));
    } else {
        eddy_string_heap_restart(&cursor->heap);
        EDDY_TRY(read_each(views, cursor, rows, err));
    }
    *out = eddy_string_heap_vector(&cursor->heap, views, rows->count);
    return EDDY_OK;
}

static eddy_status varbin_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    varbin_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_VIEW));
    uint32_t *bounds = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_U32));
    if (cursor == NULL || bounds == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = varbin_read;
    cursor->base.gather = varbin_read;
    cursor->bounds = bounds;
    *out = &cursor->base;
    EDDY_TRY(eddy_string_heap_init(&cursor->heap, binding, err));
    return eddy_extents_open(&cursor->extents, array->children[0], binding, err);
}

const eddy_encoding eddy_encoding_varbin = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.varbin",
    .mask_rule = true,
    .loads_parts = true,
    .deserialize = varbin_deserialize,
    .serialize = varbin_serialize,
    .open = varbin_open,
};
