#include "array/constant.h"

#include "array/builder.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "array/predicate.h"

eddy_status eddy_constant_new(eddy_array **out, const eddy_dtype *dtype, const eddy_scalar *value,
                              uint64_t length, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_constant, .dtype = dtype, .length = length, .scalar = value};
    return eddy_array_make(out, value->context, &parts, err);
}

eddy_status eddy_array_constant(eddy_array **out, const eddy_scalar *value, uint64_t length,
                                eddy_error *err) {
    return eddy_constant_new(out, value->dtype, value, length, err);
}

eddy_status eddy_constant_bool(eddy_array **out, eddy_context *context, bool value, uint64_t length,
                               eddy_error *err) {
    *out = NULL;
    eddy_scalar *scalar = NULL;
    EDDY_TRY(eddy_scalar_bool(&scalar, context, eddy_dtype_bool(false), value, err));
    eddy_status status = eddy_array_constant(out, scalar, length, err);
    eddy_scalar_release(scalar);
    return status;
}

eddy_status eddy_constant_null(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                               uint64_t length, eddy_error *err) {
    *out = NULL;
    eddy_scalar *scalar = NULL;
    EDDY_TRY(eddy_scalar_null(&scalar, context, dtype, err));
    eddy_status status = eddy_array_constant(out, scalar, length, err);
    eddy_scalar_release(scalar);
    return status;
}

static eddy_status constant_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 1, 0, 0, err));
    EDDY_TRY(eddy_buffer_load_all(node->buffers[0], err));
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_node_scalar(&value, node, node->dtype, eddy_buffer_bytes(node->buffers[0]), err));
    return eddy_node_finish(
        out, node, (eddy_array_parts){.encoding = &eddy_encoding_constant, .scalar = value}, err);
}

// The view points into a copy, since a result may outlive the scalar.
static eddy_status string_vector(eddy_vector *out, eddy_bytes bytes, eddy_binding *binding,
                                 eddy_error *err) {
    if (bytes.size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "a string is longer than the limit of 2 GiB");
    eddy_builder *builder = NULL;
    EDDY_TRY(eddy_builder_new(&builder, binding, EDDY_LANE_VIEW, 1, err));
    eddy_view view = eddy_view_of(bytes, 0, 0);
    eddy_vector one = eddy_vector_flat(EDDY_LANE_VIEW, &view, 1);
    eddy_heap_entry entry = {0};
    if (bytes.size > EDDY_INLINE_SIZE) {
        EDDY_TRY(eddy_buffer_new_copy(&entry.bytes, binding->reader->context, bytes.data,
                                      bytes.size, err));
        one.heap = &entry;
        one.heap_count = 1;
    }
    eddy_status status = eddy_builder_append(builder, &one, err);
    eddy_buffer_release(&entry.bytes);
    *out = eddy_builder_vector(builder);
    return status;
}

static eddy_status nested_vector(eddy_vector *out, const eddy_scalar *value, eddy_binding *binding,
                                 eddy_error *err) {
    eddy_array *row = NULL;
    EDDY_TRY(binding->reader->expand_scalar(&row, value, err));
    EDDY_TRY(eddy_array_tie(&binding->arena, row, err));
    return eddy_array_read_all(out, row, NULL, EDDY_LANE_SPAN, binding, err);
}

// An integer comes in the narrowest lane that holds it, so that it does not widen what it meets.
static eddy_lane narrowest_lane(const eddy_scalar *value, eddy_lane lane) {
    if (!eddy_lane_is_integer(lane))
        return lane;
    for (unsigned log2 = 0; log2 < eddy_lane_log2(lane); log2++) {
        eddy_lane narrower = eddy_lane_is_unsigned(lane) ? (eddy_lane)log2 : eddy_lane_signed(log2);
        if (eddy_i256_fits_lane(value->number.integer, narrower))
            return narrower;
    }
    return lane;
}

static eddy_status constant_vector(eddy_vector *out, const eddy_array *array, eddy_binding *binding,
                                   eddy_error *err) {
    const eddy_scalar *value = array->scalar;
    eddy_lane lane = array->dtype->lane;
    if (lane == EDDY_LANE_BIT)
        *out = eddy_vector_constant_bit(eddy_array_is_always(array, true), 1);
    else if (lane == EDDY_LANE_VIEW)
        EDDY_TRY(string_vector(out, value->bytes, binding, err));
    else if (lane == EDDY_LANE_SPAN)
        EDDY_TRY(nested_vector(out, value, binding, err));
    else
        *out = eddy_vector_flat(narrowest_lane(value, lane), &value->number, 1);
    out->form = EDDY_FORM_CONSTANT;
    out->valid = NULL;
    return EDDY_OK;
}

static eddy_status constant_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                 eddy_error *err) {
    eddy_vector vector;
    EDDY_TRY(constant_vector(&vector, array, binding, err));
    return eddy_cursor_open_constant(out, array, vector, binding, err);
}

static eddy_status constant_open_test(eddy_cursor **out, const eddy_array *array,
                                      const eddy_predicate *predicate, eddy_binding *binding,
                                      eddy_error *err) {
    eddy_vector vector;
    EDDY_TRY(constant_vector(&vector, array, binding, err));
    eddy_block_bits passes;
    eddy_predicate_test(&passes, predicate, &vector, NULL, binding->reader->isa);
    return eddy_cursor_open_constant(out, array, eddy_vector_constant_bit(passes.words[0] & 1, 0),
                                     binding, err);
}

static eddy_validity_kind constant_validity_kind(const eddy_array *array) {
    return array->scalar->is_null ? EDDY_ALL_INVALID : EDDY_ALL_VALID;
}

static void constant_describe(eddy_printer *printer, const eddy_array *array) {
    char text[80];
    size_t length = eddy_scalar_format(text, sizeof text, array->scalar);
    eddy_print(printer, " value=%s%s", text, length < sizeof text ? "" : "...");
}

static eddy_status constant_serialize(eddy_node_writer *node, const eddy_array *array,
                                      eddy_error *err) {
    // Vortex 0.36 aborts on expanding a null struct.
    if (node->oldest_reader == EDDY_OLDEST_RELEASE &&
        array->dtype->storage->kind == EDDY_KIND_STRUCT)
        return eddy_node_decline(node);
    return eddy_node_put_scalar_buffer(node, array->scalar, err);
}

const eddy_encoding eddy_encoding_constant = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.constant",
    .ignores_demand = true,
    .takes_extension = true,
    .nulls = EDDY_NULLS_CUSTOM,
    .is_free_to_read = true,
    .deserialize = constant_deserialize,
    .serialize = constant_serialize,
    .open = constant_open,
    .open_test = constant_open_test,
    .validity_kind = constant_validity_kind,
    .describe = constant_describe,
};
