// Single rows of plain arrays.
#include "encodings/finish/parts.h"
#include "encodings/variant/variant.h"

bool eddy_plain_bit(const eddy_array *plain, uint64_t row) {
    const eddy_bool_state *state = plain->state;
    return eddy_bit_get(plain->buffers[0].data, state->offset + row);
}

bool eddy_plain_is_valid(const eddy_array *plain, uint64_t row) {
    if (plain->validity_kind != EDDY_VALIDITY_ARRAY)
        return plain->validity_kind != EDDY_ALL_INVALID;
    if (plain->dtype->storage->kind == EDDY_KIND_UNION)
        plain = plain->children[0];
    return plain->validity == NULL || eddy_plain_bit(plain->validity, row);
}

eddy_number eddy_plain_number(const eddy_array *plain, uint64_t row) {
    eddy_lane lane = plain->dtype->lane;
    eddy_number number = {0};
    if (lane == EDDY_LANE_BIT)
        number.integer = eddy_i256_of(eddy_plain_bit(plain, row));
    else if (eddy_lane_is_float(lane))
        memcpy(&number, plain->buffers[0].data + row * eddy_lane_size(lane), eddy_lane_size(lane));
    else
        number.integer = eddy_i256_load(plain->buffers[0].data, lane, row);
    return number;
}

static eddy_span between_offsets(const eddy_array *offsets, uint64_t row) {
    const int32_t *values = (const int32_t *)offsets->buffers[0].data;
    return (eddy_span){.offset = (uint64_t)values[row],
                       .size = (uint32_t)(values[row + 1] - values[row])};
}

eddy_bytes eddy_plain_bytes(const eddy_array *plain, uint64_t row) {
    if (plain->encoding == &eddy_encoding_varbin) {
        eddy_span span = between_offsets(plain->children[0], row);
        return eddy_buffer_bytes(eddy_buffer_slice(plain->buffers[0], span.offset, span.size));
    }
    const eddy_view *view = (const eddy_view *)plain->buffers[plain->buffer_count - 1].data + row;
    if (view->size <= EDDY_INLINE_SIZE)
        return eddy_view_bytes(view, NULL);
    return (eddy_bytes){plain->buffers[view->source].data + view->offset, view->size};
}

eddy_span eddy_plain_elements(const eddy_array *plain, uint64_t row) {
    if (plain->encoding != &eddy_encoding_fixed_size_list)
        return between_offsets(plain->children[1], row);
    uint32_t size = plain->dtype->storage->list_size;
    return (eddy_span){.offset = row * size, .size = size};
}

// A struct, either list, or a map.
static eddy_status items_at(eddy_scalar **out, const eddy_array *plain, uint64_t row,
                            eddy_error *err) {
    bool is_struct = plain->encoding == &eddy_encoding_struct;
    eddy_span span = is_struct ? (eddy_span){0} : eddy_plain_elements(plain, row);
    size_t count = is_struct ? plain->child_count : span.size;
    eddy_arena arena = {.context = plain->context};
    eddy_scalar **items = eddy_arena_zeroed(&arena, count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        status = is_struct
                     ? eddy_plain_scalar_at(&items[i], plain->children[i], row, err)
                     : eddy_plain_scalar_at(&items[i], plain->children[0], span.offset + i, err);
    }
    if (status == EDDY_OK)
        status = eddy_scalar_nested(out, plain->context, plain->dtype, items, count, err);
    for (size_t i = 0; i < count; i++)
        eddy_scalar_release(items[i]);
    eddy_arena_reset(&arena);
    return status;
}

static eddy_status union_at(eddy_scalar **out, const eddy_array *plain, uint64_t row,
                            eddy_error *err) {
    const eddy_dtype *dtype = plain->dtype->storage;
    uint8_t tag = plain->children[0]->buffers[0].data[row];
    size_t index = 0;
    while (index < dtype->field_count && dtype->type_ids[index] != tag)
        index++;
    if (index == dtype->field_count)
        return eddy_fail_corrupt(err, "a union has no alternative with the tag %d", tag);
    eddy_scalar *item = NULL;
    EDDY_TRY(eddy_plain_scalar_at(&item, plain->children[1 + index], row, err));
    eddy_status status = eddy_scalar_nested(out, plain->context, plain->dtype, &item, 1, err);
    eddy_scalar_release(item);
    // Alternatives may share a dtype, so the item alone does not settle the tag.
    if (status == EDDY_OK)
        (*out)->number.integer = eddy_i256_of(tag);
    return status;
}

eddy_status eddy_plain_scalar_at(eddy_scalar **out, const eddy_array *plain, uint64_t row,
                                 eddy_error *err) {
    *out = NULL;
    eddy_context *context = plain->context;
    const eddy_dtype *dtype = plain->dtype;
    if (dtype->storage->kind == EDDY_KIND_NULL || !eddy_plain_is_valid(plain, row))
        return eddy_scalar_null(out, context, dtype, err);
    if (dtype->lane == EDDY_LANE_VIEW)
        return eddy_scalar_bytes(out, context, dtype, eddy_plain_bytes(plain, row), err);
    if (dtype->lane != EDDY_LANE_SPAN)
        return eddy_scalar_from_number(out, context, dtype, eddy_plain_number(plain, row), err);
    if (dtype->storage->kind == EDDY_KIND_UNION)
        return union_at(out, plain, row, err);
    if (dtype->storage->kind == EDDY_KIND_VARIANT)
        return eddy_variant_to_scalar(out, context, dtype, eddy_variant_at(plain, row), err);
    return items_at(out, plain, row, err);
}
