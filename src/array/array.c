#include "array/array.h"

#include "array/constant.h"
#include "base/pool.h"

// A node, its buffers, its children and its state are one allocation, in that order.
static size_t state_offset(size_t buffer_count, size_t child_count) {
    size_t size = sizeof(eddy_array) + buffer_count * sizeof(eddy_buffer) +
                  child_count * sizeof(eddy_array *);
    return eddy_align_up(size, 16);
}

eddy_validity_kind eddy_validity_both(eddy_validity_kind left, eddy_validity_kind right) {
    if (left == EDDY_ALL_INVALID || right == EDDY_ALL_INVALID)
        return EDDY_ALL_INVALID;
    return EDDY_MAX(left, right);
}

eddy_validity_kind eddy_validity_either(eddy_validity_kind left, eddy_validity_kind right) {
    if (left == right || (eddy_validity_has_no_nulls(left) && eddy_validity_has_no_nulls(right)))
        return EDDY_MAX(left, right);
    return EDDY_VALIDITY_ARRAY;
}

static eddy_validity_kind find_validity_kind(const eddy_array *array) {
    if (!array->dtype->is_nullable)
        return EDDY_NON_NULLABLE;
    if (array->dtype->storage->kind == EDDY_KIND_NULL)
        return EDDY_ALL_INVALID;
    eddy_validity_kind kind = EDDY_ALL_VALID;
    if (array->validity != NULL)
        kind = eddy_array_as_constant(array->validity) ? EDDY_ALL_INVALID : EDDY_VALIDITY_ARRAY;

    const eddy_encoding *encoding = array->encoding;
    if (encoding->nulls == EDDY_NULLS_FIRST_CHILD)
        return eddy_validity_both(kind, array->children[0]->validity_kind);
    if (encoding->nulls == EDDY_NULLS_CUSTOM)
        return eddy_validity_both(kind, encoding->validity_kind ? encoding->validity_kind(array)
                                                                : EDDY_VALIDITY_ARRAY);
    return kind;
}

eddy_status eddy_array_make(eddy_array **out, eddy_context *context, const eddy_array_parts *parts,
                            eddy_error *err) {
    *out = NULL;
    if (parts->length > EDDY_MAX_ROWS)
        return eddy_fail(err, EDDY_ELIMIT, "an array is longer than the limit of 2^62 rows");
    size_t offset = state_offset(parts->buffer_count, parts->child_count);
    eddy_array *array = eddy_pool_new_object(context, offset + parts->state_size);
    if (array == NULL)
        return eddy_fail_memory(err);

    eddy_buffer *buffers = (eddy_buffer *)(array + 1);
    *array = (eddy_array){
        .refs = 1,
        .context = context,
        .encoding = parts->encoding,
        .dtype = eddy_dtype_retain(parts->dtype),
        .length = parts->length,
        .buffers = buffers,
        .buffer_count = parts->buffer_count,
        .children = (eddy_array **)(buffers + parts->buffer_count),
        .child_count = parts->child_count,
        .scalar = parts->scalar ? eddy_scalar_retain(parts->scalar) : NULL,
        .state = (uint8_t *)array + offset,
        .state_size = parts->state_size,
        .is_checked = parts->is_checked,
        .can_fail = parts->can_fail,
        .ignores_demand = parts->encoding->ignores_demand,
    };
    eddy_copy((uint8_t *)array + offset, parts->state, parts->state_size);
    for (size_t i = 0; i < parts->buffer_count; i++)
        buffers[i] = eddy_buffer_retain(parts->buffers[i]);
    for (size_t i = 0; i < parts->child_count; i++) {
        array->children[i] = eddy_array_retain(parts->children[i]);
        array->can_fail |= parts->children[i]->can_fail;
        array->ignores_demand &= parts->children[i]->ignores_demand;
    }
    if (parts->validity != NULL && !eddy_array_is_always(parts->validity, true)) {
        array->validity = eddy_array_retain(parts->validity);
        array->can_fail |= parts->validity->can_fail;
        array->ignores_demand &= parts->validity->ignores_demand;
    }
    array->validity_kind = find_validity_kind(array);
    *out = array;
    return EDDY_OK;
}

eddy_array_parts eddy_array_parts_of(const eddy_array *array) {
    return (eddy_array_parts){
        .encoding = array->encoding,
        .dtype = array->dtype,
        .length = array->length,
        .buffers = array->buffers,
        .buffer_count = array->buffer_count,
        .children = array->children,
        .child_count = array->child_count,
        .validity = array->validity,
        .scalar = array->scalar,
        .state = array->state,
        .state_size = array->state_size,
        .is_checked = array->is_checked,
        .can_fail = array->can_fail,
    };
}

eddy_array *eddy_array_retain(const eddy_array *array) {
    eddy_refs_add(&array->refs);
    return (eddy_array *)array;
}

static void drop(eddy_array **dead, eddy_array *array) {
    if (array != NULL && eddy_refs_drop(&array->refs)) {
        array->next_dead = *dead;
        *dead = array;
    }
}

void eddy_array_release(eddy_array *array) {
    eddy_array *dead = NULL;
    drop(&dead, array);
    while (dead != NULL) {
        eddy_array *node = dead;
        dead = node->next_dead;
        for (size_t i = 0; i < node->child_count; i++)
            drop(&dead, node->children[i]);
        drop(&dead, node->validity);
        for (size_t i = 0; i < node->buffer_count; i++)
            eddy_buffer_release(&node->buffers[i]);
        eddy_scalar_release(node->scalar);
        eddy_dtype_release(node->dtype);
        eddy_pool_free_object(node);
    }
}

static void release_tied(void *array) {
    eddy_array_release(array);
}

eddy_status eddy_array_tie(eddy_arena *arena, eddy_array *array, eddy_error *err) {
    return eddy_arena_defer(arena, release_tied, array, err);
}

static void release_tied_scalar(void *scalar) {
    eddy_scalar_release(scalar);
}

eddy_status eddy_scalar_tie(eddy_arena *arena, eddy_scalar *scalar, eddy_error *err) {
    return eddy_arena_defer(arena, release_tied_scalar, scalar, err);
}

static void release_tied_dtype(void *dtype) {
    eddy_dtype_release(dtype);
}

eddy_status eddy_dtype_tie(eddy_arena *arena, const eddy_dtype *dtype, eddy_error *err) {
    return eddy_arena_defer(arena, release_tied_dtype, (void *)dtype, err);
}

const eddy_dtype *eddy_array_dtype(const eddy_array *array) {
    return array->dtype;
}

uint64_t eddy_array_length(const eddy_array *array) {
    return array->length;
}

size_t eddy_array_child_count(const eddy_array *array) {
    return array->child_count;
}

const eddy_array *eddy_array_child(const eddy_array *array, size_t index) {
    return index < array->child_count ? array->children[index] : NULL;
}

size_t eddy_array_buffer_count(const eddy_array *array) {
    return array->buffer_count;
}

eddy_bytes eddy_array_buffer(const eddy_array *array, size_t index) {
    return index < array->buffer_count ? eddy_buffer_bytes(array->buffers[index]) : (eddy_bytes){0};
}

eddy_validity_kind eddy_array_validity_kind(const eddy_array *array) {
    return array->validity_kind;
}
