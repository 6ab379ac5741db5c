// Joining views end to end, which is all of vortex.varbin and the first step of the others.
#include "encodings/plain.h"
#include "encodings/strings/encode.h"

// Most strings are copied by one move of this size, which needs no branch on their own.
enum {
    USUAL_SIZE = 64
};

uint64_t eddy_views_size(const eddy_vector *values) {
    const eddy_view *views = values->data;
    uint64_t size = 0;
    if (values->valid == NULL) {
        for (size_t i = 0; i < values->count; i++)
            size += views[i].size;
    } else {
        for (size_t i = 0; i < values->count; i++)
            size += views[i].size * (uint64_t)eddy_bit_get(values->valid, i);
    }
    return size;
}

eddy_status eddy_join_views(eddy_joined *out, eddy_encoder *encoder, const eddy_vector *values,
                            size_t size, eddy_error *err) {
    const eddy_vector rows = *values;
    uint32_t *bounds = eddy_encode_scratch(encoder, rows.count + 1, sizeof *bounds);
    if (bounds == NULL)
        return eddy_fail_memory(err);
    *out = (eddy_joined){.bounds = bounds, .count = rows.count, .valid = rows.valid};
    EDDY_TRY(eddy_encode_buffer(&out->bytes, encoder, size, err));
    uint8_t *bytes = out->bytes.data;
    uint32_t used = 0;
    for (size_t i = 0; i < rows.count; i++) {
        bounds[i] = used;
        if (!eddy_bit_or_all(rows.valid, i))
            continue;
        const eddy_view *view = (const eddy_view *)rows.data + i;
        if (view->size <= EDDY_INLINE_SIZE) {
            memcpy(bytes + used, eddy_view_bytes(view, NULL).data, EDDY_INLINE_SIZE);
        } else {
            const eddy_buffer *source = &rows.heap[view->source].bytes;
            if (view->size <= USUAL_SIZE && (size_t)view->offset + USUAL_SIZE <= source->size)
                memcpy(bytes + used, source->data + view->offset, USUAL_SIZE);
            else
                memcpy(bytes + used, source->data + view->offset, view->size);
        }
        used += view->size;
    }
    bounds[rows.count] = used;
    memset(bytes + used, 0, EDDY_SLACK);
    return EDDY_OK;
}

eddy_status eddy_encode_offsets(eddy_array **out, eddy_encoder *encoder, const uint32_t *offsets,
                                size_t count, eddy_error *err) {
    eddy_vector values = eddy_vector_flat(EDDY_LANE_U32, offsets, count + 1);
    return eddy_encode_integers(out, encoder, &values, false, EDDY_ROLE_OFFSETS, err);
}

eddy_status eddy_encode_lengths(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                                eddy_error *err) {
    uint32_t *lengths = eddy_encode_scratch(encoder, text->count, sizeof *lengths);
    if (lengths == NULL)
        return eddy_fail_memory(err);
    const uint32_t *bounds = text->bounds;
    for (size_t i = 0, count = text->count; i < count; i++)
        lengths[i] = bounds[i + 1] - bounds[i];
    eddy_vector values = eddy_vector_flat(EDDY_LANE_U32, lengths, text->count);
    return eddy_encode_integers(out, encoder, &values, false, EDDY_ROLE_LENGTHS, err);
}

eddy_status eddy_joined_finish(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                               eddy_array_parts parts, eddy_error *err) {
    eddy_vector rows = {.lane = EDDY_LANE_VIEW, .count = text->count, .valid = text->valid};
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, &rows, err));
    parts.length = text->count;
    parts.validity = validity;
    return eddy_encode_finish(out, encoder, parts, err);
}

eddy_status eddy_varbin_encode(eddy_array **out, eddy_encoder *encoder, const eddy_joined *text,
                               const eddy_dtype *dtype, eddy_error *err) {
    eddy_array *offsets = NULL;
    EDDY_TRY(eddy_encode_offsets(&offsets, encoder, text->bounds, text->count, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbin,
        .dtype = dtype,
        .buffers = &text->bytes,
        .buffer_count = 1,
        .children = &offsets,
        .child_count = 1,
    };
    return eddy_joined_finish(out, encoder, text, parts, err);
}
