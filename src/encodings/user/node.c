// Making the nodes of a user's encoding, from a file or from the user's own parts.
#include "array/node.h"

#include <inttypes.h>

#include "array/node_writer.h"
#include "array/user_values.h"
#include "base/options.h"
#include "encodings/user/user.h"

enum {
    BUFFER_ALIGNMENT = 8
};

typedef struct child_shape {
    const eddy_dtype *dtype;
    uint64_t length;
} child_shape;

struct eddy_children {
    eddy_arena *arena;
    EDDY_LIST(child_shape) shapes;
};

eddy_status eddy_user_expect_dtype(const eddy_dtype *dtype, eddy_error *err) {
    if (dtype == NULL)
        return eddy_fail(err, EDDY_EINVAL, "a dtype is missing");
    if (eddy_dtype_suits_users(dtype))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "a registered encoding cannot work on values of type %s",
                     eddy_dtype_describe(dtype).text);
}

eddy_status eddy_children_expect(eddy_children *children, const eddy_dtype *dtype, uint64_t length,
                                 eddy_error *err) {
    EDDY_TRY(eddy_user_expect_dtype(dtype, err));
    EDDY_TRY(eddy_dtype_tie(children->arena, eddy_dtype_retain(dtype), err));
    return eddy_list_push(children->arena, &children->shapes, err, (child_shape){dtype, length});
}

eddy_status eddy_user_describe(eddy_encoded *out, const eddy_array_parts *parts, eddy_arena *arena,
                               eddy_error *err) {
    eddy_bytes *buffers = eddy_arena_zeroed(arena, parts->buffer_count, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < parts->buffer_count; i++)
        buffers[i] = eddy_buffer_bytes(parts->buffers[i]);
    *out = (eddy_encoded){
        .struct_size = sizeof *out,
        .dtype = eddy_dtype_with_nullable(parts->dtype->storage, false),
        .length = parts->length,
        .metadata = {parts->state, parts->state_size},
        .buffers = buffers,
        .buffer_count = parts->buffer_count,
    };
    return EDDY_OK;
}

static eddy_status parse(eddy_children *children, const eddy_array_parts *parts, eddy_error *err) {
    const eddy_encoding_table *table = &eddy_encoding_as_user(parts->encoding)->table;
    eddy_encoded encoded;
    EDDY_TRY(eddy_user_describe(&encoded, parts, children->arena, err));
    eddy_error own;
    eddy_status status = table->parse(children, &encoded, table->user, eddy_user_error_start(&own));
    return eddy_user_error_finish(status, &own, err);
}

static eddy_status copy_buffer(eddy_buffer *out, eddy_arena *arena, eddy_bytes bytes,
                               eddy_error *err) {
    EDDY_TRY(eddy_buffer_new_copy(out, arena->context, bytes.data, bytes.size, err));
    return eddy_buffer_tie(arena, *out, err);
}

// The user's `parse` gets pointers, so all that they point at must be there.
static eddy_status load_buffers(eddy_array_parts *parts, const eddy_node *node, eddy_error *err) {
    eddy_buffer *buffers = eddy_arena_zeroed(node->arena, node->buffer_count, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < node->buffer_count; i++) {
        buffers[i] = node->buffers[i];
        EDDY_TRY(eddy_buffer_load_all(buffers[i], err));
        if ((uintptr_t)buffers[i].data % BUFFER_ALIGNMENT != 0)
            EDDY_TRY(copy_buffer(&buffers[i], node->arena, eddy_buffer_bytes(buffers[i]), err));
    }
    parts->buffers = buffers;
    parts->buffer_count = node->buffer_count;
    return EDDY_OK;
}

eddy_status eddy_user_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_suits_users(node->dtype), err));
    eddy_array_parts parts = {
        .encoding = node->encoding,
        .dtype = node->dtype,
        .length = node->length,
        .state = node->metadata.data,
        .state_size = node->metadata.size,
    };
    EDDY_TRY(load_buffers(&parts, node, err));
    eddy_children expected = {.arena = node->arena};
    EDDY_TRY(parse(&expected, &parts, err));

    size_t count = expected.shapes.count;
    EDDY_TRY(eddy_node_expect(node, node->buffer_count, count, 1, err));
    eddy_array **children = eddy_arena_zeroed(node->arena, count, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        child_shape shape = expected.shapes.items[i];
        EDDY_TRY(eddy_node_child(&children[i], node, i, shape.dtype, shape.length, err));
    }
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, count, err));
    parts.children = children;
    parts.child_count = count;
    parts.validity = validity;
    return eddy_node_finish(out, node, parts, err);
}

eddy_status eddy_user_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    if (array->state_size > 0)
        eddy_proto_put_raw(&node->metadata, (eddy_bytes){array->state, array->state_size});
    for (size_t i = 0; i < array->buffer_count; i++)
        EDDY_TRY(eddy_node_put_buffer(node, array->buffers[i], BUFFER_ALIGNMENT, err));
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

static eddy_status expect_shape(const eddy_array *array, child_shape shape, eddy_error *err) {
    if (array->length == shape.length && eddy_dtype_equal(array->dtype, shape.dtype))
        return EDDY_OK;
    return eddy_fail(err, array->length == shape.length ? EDDY_ETYPE : EDDY_EINVAL,
                     "it has %" PRIu64 " rows of %s, not %" PRIu64 " of %s", array->length,
                     eddy_dtype_describe(array->dtype).text, shape.length,
                     eddy_dtype_describe(shape.dtype).text);
}

static eddy_status check_children(const eddy_array_parts *parts, const eddy_children *expected,
                                  eddy_error *err) {
    if (parts->child_count != expected->shapes.count) {
        return eddy_fail(err, EDDY_EINVAL, "it has %zu children, not %zu", parts->child_count,
                         expected->shapes.count);
    }
    for (size_t i = 0; i < parts->child_count; i++) {
        eddy_status status = expect_shape(parts->children[i], expected->shapes.items[i], err);
        if (status != EDDY_OK) {
            eddy_error_context(err, "child %zu", i);
            return status;
        }
    }
    if (parts->validity == NULL)
        return EDDY_OK;
    if (!parts->dtype->is_nullable)
        return eddy_fail(err, EDDY_EINVAL, "it has a validity, and its dtype is not nullable");
    child_shape shape = {eddy_dtype_bool(false), parts->length};
    eddy_status status = expect_shape(parts->validity, shape, err);
    if (status != EDDY_OK)
        eddy_error_context(err, "the validity");
    return status;
}

static eddy_status make_checked(eddy_array **out, eddy_array_parts parts, const eddy_bytes *given,
                                eddy_arena *arena, eddy_error *err) {
    EDDY_TRY(eddy_user_expect_dtype(parts.dtype, err));
    eddy_buffer *buffers = eddy_arena_zeroed(arena, parts.buffer_count, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < parts.buffer_count; i++)
        EDDY_TRY(copy_buffer(&buffers[i], arena, given[i], err));
    parts.buffers = buffers;
    eddy_children expected = {.arena = arena};
    EDDY_TRY(parse(&expected, &parts, err));
    EDDY_TRY(check_children(&parts, &expected, err));
    return eddy_array_make(out, arena->context, &parts, err);
}

eddy_status eddy_array_from_encoded(eddy_array **out, eddy_context *context, const char *id,
                                    const eddy_encoded *encoded, eddy_array *const *children,
                                    size_t child_count, const eddy_array *validity,
                                    eddy_error *err) {
    *out = NULL;
    const eddy_user_encoding *encoding = NULL;
    EDDY_TRY(eddy_user_encoding_named(&encoding, context, id, err));
    eddy_encoded given;
    EDDY_TRY(eddy_options_copy(&given, sizeof given, encoded, err));
    eddy_array_parts parts = {
        .encoding = &encoding->encoding,
        .dtype = given.dtype,
        .length = given.length,
        .buffer_count = given.buffer_count,
        .children = children,
        .child_count = child_count,
        .validity = validity,
        .state = given.metadata.data,
        .state_size = given.metadata.size,
    };
    eddy_arena arena = {.context = context};
    eddy_status status = make_checked(out, parts, given.buffers, &arena, err);
    eddy_arena_reset(&arena);
    if (status != EDDY_OK)
        eddy_error_context(err, "%s", id);
    return status;
}
