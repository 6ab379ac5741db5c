// Lists made of one row of each of several arrays.
#include "array/constant.h"
#include "encodings/nested/block.h"
#include "functions/nested/nested.h"

typedef struct value_cursor {
    eddy_cursor base;
    eddy_cursor **items;
    eddy_binding *block;
    eddy_heap_entry elements;
    uint64_t *places;
} value_cursor;

static eddy_status value_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    value_cursor *cursor = (value_cursor *)base;
    eddy_arena_reset(&cursor->block->arena);
    const eddy_dtype *element = base->dtype->element;
    size_t size = base->array->child_count;
    eddy_builder *builder = NULL;
    EDDY_TRY(eddy_builder_new(&builder, cursor->block, element->lane, rows->count * size, err));
    eddy_builder_blank(builder, rows->count * size, true);
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    for (size_t i = 0; i < size; i++) {
        eddy_vector item;
        eddy_block_bits wanted;
        EDDY_TRY(eddy_cursor_read(&item, cursor->items[i], &untargeted, err));
        item.valid = eddy_block_and(wanted.words, item.valid, rows->demand);
        for (size_t row = 0; row < rows->count; row++)
            cursor->places[row] = row * size + i;
        EDDY_TRY(eddy_builder_scatter(builder, cursor->places, &item, NULL, rows->count, err));
    }
    eddy_array *elements = NULL;
    EDDY_TRY(eddy_plain_from_builder(&elements, builder, element, EDDY_STRINGS_VIEW, cursor->block,
                                     err));
    EDDY_TRY(eddy_array_tie(&cursor->block->arena, elements, err));
    cursor->elements.array = elements;
    *out = eddy_block_spans(eddy_cursor_output(base, rows, EDDY_LANE_SPAN), rows->count,
                            (uint32_t)size, &cursor->elements);
    return EDDY_OK;
}

static eddy_status value_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    value_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = value_read;
    cursor->items = (eddy_cursor **)eddy_arena_zeroed(&binding->arena, array->child_count,
                                                      sizeof(eddy_cursor *));
    cursor->places = eddy_arena_allocate(&binding->arena, EDDY_BLOCK * sizeof *cursor->places);
    if (cursor->items == NULL || cursor->places == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < array->child_count; i++)
        EDDY_TRY(eddy_cursor_open(&cursor->items[i], array->children[i], binding, err));
    *out = &cursor->base;
    return eddy_block_binding_new(&cursor->block, binding, err);
}

// An encoding and not a function, since a strict function never sees a null.
static const eddy_encoding LIST_VALUE = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.list.value",
    .open = value_open,
};

// As a constant, the list can become a set.
static eddy_status fold_constants(eddy_array **out, const eddy_array_parts *parts,
                                  eddy_arena *arena, eddy_error *err) {
    eddy_scalar **items =
        (eddy_scalar **)eddy_arena_zeroed(arena, parts->child_count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < parts->child_count; i++)
        items[i] = parts->children[i]->scalar;
    eddy_scalar *list = NULL;
    EDDY_TRY(
        eddy_scalar_nested(&list, arena->context, parts->dtype, items, parts->child_count, err));
    EDDY_TRY(eddy_scalar_tie(arena, list, err));
    return eddy_array_constant(out, list, parts->length, err);
}

eddy_status eddy_array_list_value(eddy_array **out, eddy_array *const *items, size_t count,
                                  eddy_error *err) {
    *out = NULL;
    if (count == 0 || count > UINT32_MAX)
        return eddy_fail(err, EDDY_EINVAL, "cannot make lists of %zu arrays", count);
    const eddy_dtype *element = items[0]->dtype;
    bool are_constants = true;
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(eddy_arrays_expect_same_length(items[0], items[i], err));
        if (!eddy_dtype_same_type(element, items[i]->dtype))
            return eddy_fail(err, EDDY_ETYPE, "the items of a list differ in type: %s and %s",
                             eddy_dtype_describe(element).text,
                             eddy_dtype_describe(items[i]->dtype).text);
        element = items[i]->dtype->is_nullable ? items[i]->dtype : element;
        are_constants &= eddy_array_as_constant(items[i]) != NULL;
    }
    eddy_arena arena = {.context = items[0]->context};
    eddy_array_parts parts = {.encoding = &LIST_VALUE,
                              .length = items[0]->length,
                              .children = items,
                              .child_count = count};
    EDDY_TRY(eddy_dtype_list(&parts.dtype, arena.context, element, false, err));
    eddy_status status = are_constants ? fold_constants(out, &parts, &arena, err)
                                       : eddy_array_make(out, arena.context, &parts, err);
    eddy_dtype_release(parts.dtype);
    eddy_arena_reset(&arena);
    return status;
}
