// The length of a list, and its element at an index. Both work on the spans alone.
#include "array/constant.h"
#include "encodings/bounds.h"
#include "encodings/nested/sources.h"
#include "functions/nested/nested.h"
#include "kernels/spans.h"

// The length of a stored list is a cursor and not a step of a program, so that it can ask for
// bounds.
typedef struct length_cursor {
    eddy_cursor base;
    eddy_cursor *lists;
    eddy_bounds_target *target;
    void *spans; // Room for a block.
} length_cursor;

static void sizes_of_bounds(uint32_t *restrict out, const uint32_t *restrict bounds, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = bounds[i + 1] - bounds[i];
}

static eddy_status length_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    length_cursor *cursor = (length_cursor *)base;
    eddy_rows asked = eddy_rows_untargeted(rows);
    asked.target = cursor->target;
    asked.target_lane = EDDY_BOUNDS_LANE;
    eddy_vector lists;
    EDDY_TRY(eddy_cursor_read(&lists, cursor->lists, &asked, err));
    if (eddy_vector_is_bounds(&lists)) {
        sizes_of_bounds(base->scratch, lists.data, rows->count);
        *out = eddy_vector_flat(EDDY_LANE_U32, base->scratch, rows->count);
    } else {
        void *sizes = eddy_cursor_output(base, rows, base->dtype->lane);
        eddy_vector_flatten(&lists, EDDY_LANE_SPAN, cursor->spans, eddy_cursor_isa(base));
        eddy_span_kernels_for(eddy_cursor_isa(base))->sizes(sizes, lists.data, rows->count);
        *out = eddy_vector_flat(base->dtype->lane, sizes, rows->count);
    }
    out->valid = lists.valid;
    return EDDY_OK;
}

static eddy_status length_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    length_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_U64));
    eddy_bounds_target *target = eddy_bounds_target_new(&binding->arena);
    void *spans = eddy_arena_allocate(&binding->arena, eddy_block_size(EDDY_LANE_SPAN));
    if (cursor == NULL || target == NULL || spans == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = length_read;
    cursor->target = target;
    target->skips_unwanted_rows = true;
    cursor->spans = spans;
    *out = &cursor->base;
    return eddy_cursor_open(&cursor->lists, array->children[0], binding, err);
}

static const eddy_encoding LENGTH = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.list.length",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .needs_only_sizes = true,
    .open = length_open,
};

static eddy_status length_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    eddy_span_kernels_for(call->isa)->sizes(call->storage, call->arguments[0].data, call->count);
    *out = eddy_vector_flat(call->node->dtype->lane, call->storage, call->count);
    return EDDY_OK;
}

// For lists that are constant or computed. This stays in their program.
static const eddy_function LENGTH_OF_CALL = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.length",
    .null_class = EDDY_CLASS_STRICT,
    .needs_only_sizes = true,
    .run = length_run,
};

static eddy_status length_node(eddy_array **out, const eddy_array *list, eddy_ptype ptype,
                               eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_list(list->dtype, "list_length", err));
    if (eddy_array_function(list) == NULL && eddy_array_as_constant(list) == NULL) {
        eddy_array_parts stored = {.encoding = &LENGTH,
                                   .dtype = eddy_dtype_primitive(ptype, list->dtype->is_nullable),
                                   .length = list->length,
                                   .children = (eddy_array *const *)&list,
                                   .child_count = 1};
        return eddy_array_make(out, list->context, &stored, err);
    }
    eddy_function_parts parts = {.function = &LENGTH_OF_CALL,
                                 .dtype = eddy_dtype_primitive(ptype, false),
                                 .arguments = (eddy_array *const *)&list,
                                 .argument_count = 1};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_list_length(eddy_array **out, const eddy_array *list, eddy_error *err) {
    return length_node(out, list, EDDY_U64, err);
}

eddy_status eddy_array_list_length_signed(eddy_array **out, const eddy_array *list,
                                          eddy_error *err) {
    return length_node(out, list, EDDY_I64, err);
}

static eddy_status element_open_test(eddy_cursor **out, const eddy_array *array,
                                     const eddy_predicate *predicate, eddy_binding *binding,
                                     eddy_error *err) {
    return eddy_follow_open(out, array, eddy_whole_source, EDDY_LANE_SPAN, predicate, binding, err);
}

static eddy_status element_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    return element_open_test(out, array, NULL, binding, err);
}

// An encoding and not a function, so that predicates go on down to the elements.
static const eddy_encoding ELEMENT = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.list.element",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = element_open,
    .open_test = element_open_test,
};

eddy_status eddy_array_elements_at(eddy_array **out, const eddy_array *places, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &ELEMENT,
        .dtype = eddy_dtype_with_nullable(places->dtype->storage->element, true),
        .length = places->length,
        .children = (eddy_array *const *)&places,
        .child_count = 1,
    };
    return eddy_array_make(out, places->context, &parts, err);
}

// The options are the index of the first element.
static eddy_status locate_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    const eddy_vector *lists = &call->arguments[0];
    eddy_vector *indices = &call->arguments[1];
    bool is_signed = !eddy_lane_is_unsigned(call->node->children[1]->dtype->lane);
    indices->count = call->count;
    eddy_vector_flatten(indices, EDDY_LANE_U64, call->spare[1], call->isa);
    uint64_t first = eddy_function_options(call->node);
    eddy_span *places = call->spare[0];
    uint64_t *found = memset(call->valid_storage, 0, sizeof(eddy_block_bits));
    for (size_t row = 0; row < call->count; row++) {
        eddy_span list = eddy_span_at(lists, row);
        uint64_t index = ((const uint64_t *)indices->data)[row];
        // What lies before the list wraps, and so lies after it.
        index += is_signed && (int64_t)index < 0 ? list.size : 0 - first;
        bool is_inside = index < list.size;
        places[row] = (eddy_span){list.offset + (is_inside ? index : 0), list.source, is_inside};
        found[row / 64] |= (uint64_t)is_inside << (row % 64);
    }
    *out = eddy_vector_flat(EDDY_LANE_SPAN, places, call->count);
    out->valid = found;
    out->heap = lists->heap;
    out->heap_count = lists->heap_count;
    return eddy_call_keep_spans(out, (eddy_builder **)call->state, call, err);
}

static const eddy_function LOCATE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.list.locate",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = locate_run,
};

static eddy_status extract(eddy_array **out, const eddy_array *list, const eddy_array *index,
                           uint64_t first, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_list(list->dtype, "list_extract", err));
    if (!eddy_dtype_is_integer(index->dtype))
        return eddy_fail(err, EDDY_ETYPE, "an index into a list must be an integer, not %s",
                         eddy_dtype_describe(index->dtype).text);
    eddy_array *arguments[] = {(eddy_array *)list, (eddy_array *)index};
    eddy_function_parts parts = {
        .function = &LOCATE, .arguments = arguments, .argument_count = 2, .options = first};
    EDDY_TRY(
        eddy_dtype_list(&parts.dtype, list->context, list->dtype->storage->element, true, err));
    eddy_array *places = NULL;
    eddy_status status = eddy_function_node(&places, &parts, err);
    if (status == EDDY_OK)
        status = eddy_array_elements_at(out, places, err);
    eddy_array_release(places);
    eddy_dtype_release(parts.dtype);
    return status;
}

eddy_status eddy_array_list_extract(eddy_array **out, const eddy_array *list,
                                    const eddy_array *index, eddy_error *err) {
    return extract(out, list, index, 0, err);
}

eddy_status eddy_array_list_extract_from_one(eddy_array **out, const eddy_array *list,
                                             const eddy_array *index, eddy_error *err) {
    return extract(out, list, index, 1, err);
}
