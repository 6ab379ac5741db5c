// Computing an array while sharing the parts of it that are plain already.
#include "array/filter.h"
#include "array/function.h"
#include "array/slice.h"
#include "array/take.h"
#include "encodings/finish/parts.h"
#include "encodings/nested/nested.h"
#include "encodings/plain.h"
#include "engine/in_place.h"
#include "engine/in_place_rows.h"
#include "engine/run.h"
#include "kernels/bits.h"

// Some rows of the node that lies under an array's slices and masks.
typedef struct window {
    const eddy_array *node;
    uint64_t start;
    uint64_t length;
    bool is_masked;
} window;

static window look_through(const eddy_array *array) {
    window view = {.node = array, .length = array->length};
    for (;;) {
        const eddy_function *function = eddy_array_function(view.node);
        if (function != NULL && function->null_class == EDDY_CLASS_MASK)
            view.is_masked = true;
        else if (view.node->encoding == &eddy_encoding_slice)
            view.start += eddy_slice_start(view.node);
        else
            return view;
        view.node = view.node->children[0];
    }
}

static bool has_ranges(const eddy_array *node) {
    return node->encoding == &eddy_encoding_list || node->encoding == &eddy_encoding_listview ||
           node->encoding == &eddy_encoding_map;
}

static bool are_arrow_offsets(const eddy_array *offsets, bool may_be_large) {
    eddy_lane lane = offsets->dtype->lane;
    return offsets->encoding == &eddy_encoding_primitive && offsets->is_checked &&
           (lane == EDDY_LANE_I32 || (lane == EDDY_LANE_I64 && may_be_large));
}

// Whether the node's own buffers and offsets are sound, and in a layout that may be handed out.
static bool can_share(const eddy_array *node, eddy_strings strings) {
    const eddy_encoding *encoding = node->encoding;
    bool keeps_form = strings == EDDY_STRINGS_DEFAULT;
    for (size_t i = 0; i < node->buffer_count; i++) {
        if (eddy_buffer_is_partial(node->buffers[i]))
            return false;
    }
    if (encoding == &eddy_encoding_null || encoding == &eddy_encoding_bool ||
        encoding == &eddy_encoding_primitive || encoding == &eddy_encoding_struct ||
        encoding == &eddy_encoding_fixed_size_list)
        return true;
    if (!node->is_checked)
        return false;
    if (encoding == &eddy_encoding_decimal)
        return ((const eddy_decimal_state *)node->state)->lane == node->dtype->lane;
    if (encoding == &eddy_encoding_varbin)
        return strings != EDDY_STRINGS_VIEW && are_arrow_offsets(node->children[0], keeps_form);
    if (encoding == &eddy_encoding_varbinview)
        return strings != EDDY_STRINGS_PLAIN;
    if (encoding == &eddy_encoding_listview)
        return keeps_form && are_arrow_offsets(node->children[1], true) &&
               are_arrow_offsets(node->children[2], true) &&
               node->children[1]->dtype->lane == node->children[2]->dtype->lane;
    if (has_ranges(node))
        return node->child_count == 2 &&
               are_arrow_offsets(node->children[1], keeps_form && encoding != &eddy_encoding_map);
    if (encoding == &eddy_encoding_parquet_variant)
        return node->child_count == 2;
    return encoding == &eddy_encoding_union;
}

static bool is_computed(const eddy_array *array, eddy_strings strings) {
    if (!can_share(array, strings))
        return false;
    const eddy_array *validity = array->validity;
    if (validity != NULL &&
        (validity->encoding != &eddy_encoding_bool || eddy_buffer_is_partial(validity->buffers[0])))
        return false;
    for (size_t i = 0; i < array->child_count; i++) {
        if (!is_computed(array->children[i], strings))
            return false;
    }
    return true;
}

// A child that is computed on its own is computed in every row. That must neither raise an error
// from a row that no one wants, nor do much more work than was asked for.
static bool can_compute_children(const eddy_array *array, window view, eddy_strings strings) {
    const eddy_array *node = view.node;
    if (has_ranges(node)) {
        const eddy_array *elements = node->children[0];
        return is_computed(elements, strings) ||
               (view.length == node->length && !elements->can_fail);
    }
    if (node->encoding == &eddy_encoding_union && view.is_masked)
        return false;
    if (eddy_validity_has_no_nulls(array->validity_kind) && node->encoding != &eddy_encoding_union)
        return true;
    for (size_t i = 0; i < node->child_count; i++) {
        const eddy_array *child = node->children[i];
        if ((child->can_fail || !node->is_checked) && !is_computed(child, strings))
            return false;
    }
    return true;
}

// `*out` belongs to `arena`.
static eddy_status compute_rows(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                                uint64_t start, uint64_t length, eddy_strings strings,
                                eddy_error *err) {
    eddy_array *slice = NULL;
    EDDY_TRY(eddy_array_slice(&slice, array, start, start + length, err));
    EDDY_TRY(eddy_array_tie(arena, slice, err));
    EDDY_TRY(eddy_array_compute(out, slice, strings, err));
    return eddy_array_tie(arena, *out, err);
}

// Leaves `*out` NULL if the result needs no validity.
static eddy_status compute_validity(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                                    window view, eddy_error *err) {
    if (eddy_validity_has_no_nulls(array->validity_kind) ||
        array->dtype->storage->kind == EDDY_KIND_NULL)
        return EDDY_OK;
    if (!view.is_masked) {
        if (view.node->validity == NULL)
            return EDDY_OK;
        return compute_rows(out, arena, view.node->validity, view.start, view.length,
                            EDDY_STRINGS_DEFAULT, err);
    }
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_array_validity(&validity, array, err));
    EDDY_TRY(eddy_array_tie(arena, validity, err));
    return compute_rows(out, arena, validity, 0, view.length, EDDY_STRINGS_DEFAULT, err);
}

static eddy_status compute_child(eddy_array **out, eddy_arena *arena, window view, size_t index,
                                 eddy_strings strings, eddy_error *err) {
    const eddy_array *node = view.node;
    const eddy_array *child = node->children[index];
    if (has_ranges(node) && index == 0)
        return compute_rows(out, arena, child, 0, child->length, strings, err);
    if (node->encoding == &eddy_encoding_fixed_size_list) {
        uint64_t size = node->dtype->storage->list_size;
        return compute_rows(out, arena, child, view.start * size, view.length * size, strings, err);
    }
    uint64_t closing_offset = child->length - node->length;
    return compute_rows(out, arena, child, view.start, view.length + closing_offset, strings, err);
}

static eddy_status share(eddy_array **out, eddy_arena *arena, const eddy_array *array, window view,
                         eddy_strings strings, eddy_error *err) {
    const eddy_array *node = view.node;
    eddy_buffer *buffers = eddy_arena_zeroed(arena, node->buffer_count, sizeof *buffers);
    eddy_array **children = eddy_arena_zeroed(arena, node->child_count, sizeof(eddy_array *));
    if (buffers == NULL || children == NULL)
        return eddy_fail_memory(err);
    eddy_array *validity = NULL;
    EDDY_TRY(compute_validity(&validity, arena, array, view, err));
    for (size_t i = 0; i < node->child_count; i++)
        EDDY_TRY(compute_child(&children[i], arena, view, i, strings, err));
    eddy_copy(buffers, node->buffers, node->buffer_count * sizeof *buffers);

    eddy_array_parts parts = eddy_array_parts_of(node);
    parts.dtype = array->dtype;
    parts.length = view.length;
    parts.buffers = buffers;
    parts.children = children;
    parts.validity = validity;
    parts.is_checked = true;
    parts.can_fail = false;
    eddy_bool_state bits;
    if (node->encoding == &eddy_encoding_bool) {
        bits.offset = ((const eddy_bool_state *)node->state)->offset + view.start;
        parts.state = &bits;
    } else if (node->buffer_count > 0 && node->encoding != &eddy_encoding_varbin) {
        eddy_buffer *items = &buffers[node->buffer_count - 1];
        size_t size = eddy_lane_size(node->dtype->lane);
        *items = eddy_buffer_slice(*items, view.start * size, view.length * size);
    }
    return eddy_array_make(out, array->context, &parts, err);
}

static bool is_inverted_bitmap(const eddy_array *array) {
    const eddy_function *function = eddy_array_function(array);
    return function != NULL && function->null_class == EDDY_CLASS_NOT &&
           eddy_array_is_in_place(array->children[0]);
}

// The result shares its argument's validity, a copy of which would be half of the work. Other
// functions do not, or a few bits could keep all of an imported column alive.
static eddy_status invert_bitmap(eddy_array **out, const eddy_array *array, eddy_error *err) {
    const eddy_array *bitmap = array->children[0];
    size_t count = array->length, words = eddy_words_for(count);
    EDDY_TRY(eddy_poll_for(array->context, words, err));
    eddy_buffer values;
    EDDY_TRY(eddy_buffer_new_items(&values, array->context, words, sizeof(uint64_t), err));
    uint64_t *bits = (uint64_t *)values.data;
    eddy_bit_kernels_for(array->context->isa)
        ->invert(bits, eddy_in_place_bits(bits, words, bitmap, 0, count), count);
    eddy_trim_last_word(bits, count);
    eddy_status status =
        eddy_plain_fixed(out, array->context, array->dtype, count, values, bitmap->validity, err);
    eddy_buffer_release(&values);
    return status;
}

// Whether the array only picks rows from string views that a caller gave us.
static bool came_as_views(const eddy_array *array) {
    for (;;) {
        array = look_through(array).node;
        if (array->encoding == &eddy_encoding_filter)
            array = array->children[0];
        else if (array->encoding == &eddy_encoding_take)
            array = array->children[1];
        else
            return array->encoding == &eddy_encoding_varbinview && array->is_checked;
    }
}

eddy_status eddy_array_compute(eddy_array **out, const eddy_array *array, eddy_strings strings,
                               eddy_error *err) {
    *out = NULL;
    if ((unsigned)strings > EDDY_STRINGS_VIEW)
        return eddy_fail(err, EDDY_EINVAL, "there is no form of strings number %d", (int)strings);
    if (is_computed(array, strings)) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (array->length > 0 && is_inverted_bitmap(array))
        return invert_bitmap(out, array, err);
    window view = look_through(array);
    if (!can_share(view.node, strings) || !can_compute_children(array, view, strings)) {
        if (strings == EDDY_STRINGS_DEFAULT && came_as_views(array))
            strings = EDDY_STRINGS_VIEW;
        return eddy_array_materialize(out, array, strings, err);
    }
    eddy_arena arena = {.context = array->context};
    eddy_status status = share(out, &arena, array, view, strings, err);
    eddy_arena_reset(&arena);
    return status;
}
