#include "encodings/encoder.h"

#include "encodings/encode_rows.h"
#include "kernels/move.h"
#include "kernels/reduce.h"

// The bits that the widest valid value needs, counting a sign if the lane has one.
static unsigned bits_needed(const eddy_vector *values, eddy_isa isa) {
    const eddy_reduce_kernels *reduce = eddy_reduce_kernels_for(isa);
    eddy_lane lane = values->lane;
    bool is_signed = !eddy_lane_is_unsigned(lane);
    uint64_t sign = is_signed ? (uint64_t)eddy_lane_max(lane) + 1 : 0;
    uint64_t magnitudes = 0;
    for (size_t first = 0; first < values->count; first += EDDY_BLOCK) {
        size_t count = EDDY_MIN(EDDY_BLOCK, values->count - first);
        const void *block = (const uint8_t *)values->data + first * eddy_lane_size(lane);
        if (values->valid == NULL || eddy_bits_all(values->valid + first / 64, count)) {
            uint64_t greatest = reduce->extreme(block, lane, count, true);
            uint64_t least = is_signed ? reduce->extreme(block, lane, count, false) : 0;
            magnitudes |=
                (greatest & sign ? ~greatest : greatest) | (least & sign ? ~least : least);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            uint64_t value = eddy_integer_at(block, lane, i);
            value = value & sign ? ~value : value;
            magnitudes |= eddy_bit_get(values->valid, first + i) ? value : 0;
        }
    }
    return eddy_bit_width(magnitudes & (uint64_t)eddy_lane_max(lane)) + is_signed;
}

eddy_status eddy_encode_resize(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                               unsigned log2, eddy_error *err) {
    eddy_vector from = *values;
    *out = from;
    out->lane = eddy_lane_is_unsigned(from.lane) ? (eddy_lane)log2 : eddy_lane_signed(log2);
    if (out->lane == from.lane)
        return EDDY_OK;
    void *data = eddy_encode_scratch(encoder, from.count, eddy_lane_size(out->lane));
    if (data == NULL)
        return eddy_fail_memory(err);
    eddy_move_kernels_for(encoder->context->isa)
        ->convert(data, out->lane, from.data, from.lane, from.count);
    out->data = data;
    return EDDY_OK;
}

eddy_status eddy_encode_narrow(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                               eddy_error *err) {
    unsigned bits = bits_needed(values, encoder->context->isa);
    unsigned log2 = 0;
    while (8U << log2 < bits)
        log2++;
    return eddy_encode_resize(out, encoder, values, log2, err);
}

static eddy_status encode_in_lane(eddy_array **out, eddy_encoder *encoder,
                                  const eddy_vector *values, bool is_nullable, eddy_role role,
                                  eddy_error *err) {
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)values->lane, is_nullable);
    return eddy_encode_child(out, encoder, values, dtype, role, err);
}

eddy_status eddy_encode_integers(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 bool is_nullable, eddy_role role, eddy_error *err) {
    eddy_vector narrow;
    EDDY_TRY(eddy_encode_narrow(&narrow, encoder, values, err));
    EDDY_TRY(encode_in_lane(out, encoder, &narrow, is_nullable, role, err));
    if (!encoder->is_compact || eddy_lane_size(narrow.lane) > 1 ||
        eddy_stored_size(*out) < EDDY_SMALL_ARRAY)
        return EDDY_OK;
    // pco takes no bytes, so they may come out smaller from a wider type.
    eddy_array *wider = NULL;
    EDDY_TRY(eddy_encode_resize(&narrow, encoder, &narrow, 1, err));
    EDDY_TRY(encode_in_lane(&wider, encoder, &narrow, is_nullable, role, err));
    *out = eddy_smaller_of(*out, wider);
    return EDDY_OK;
}

eddy_status eddy_encode_validity(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 eddy_error *err) {
    *out = NULL;
    if (values->valid == NULL || eddy_bits_all(values->valid, values->count))
        return EDDY_OK;
    eddy_vector bits = eddy_vector_flat(EDDY_LANE_BIT, values->valid, values->count);
    return eddy_encode_child(out, encoder, &bits, eddy_dtype_bool(false), EDDY_ROLE_VALUES, err);
}

eddy_status eddy_encode_buffer(eddy_buffer *out, eddy_encoder *encoder, size_t size,
                               eddy_error *err) {
    EDDY_TRY(eddy_buffer_new(out, encoder->context, size, err));
    return eddy_buffer_tie(encoder->arena, *out, err);
}

eddy_status eddy_encode_finish(eddy_array **out, eddy_encoder *encoder, eddy_array_parts parts,
                               eddy_error *err) {
    EDDY_TRY(eddy_array_make(out, encoder->context, &parts, err));
    return eddy_array_tie(encoder->arena, *out, err);
}

eddy_status eddy_encode_parent(eddy_array **out, eddy_encoder *encoder,
                               const eddy_encoding *encoding, const eddy_dtype *dtype,
                               eddy_array *child, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = encoding,
        .dtype = dtype,
        .length = child->length,
        .children = &child,
        .child_count = 1,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}

static const uint64_t *pick_bits(eddy_encoder *encoder, const uint64_t *bits, const uint32_t *rows,
                                 size_t count) {
    uint64_t *picked = eddy_encode_scratch(encoder, eddy_words_for(count), sizeof *picked);
    for (size_t first = 0; picked != NULL && first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < EDDY_MIN(64, count - first); i++)
            word |= (uint64_t)eddy_bit_get(bits, rows[first + i]) << i;
        picked[first / 64] = word;
    }
    return picked;
}

eddy_status eddy_encode_pick(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                             const uint32_t *rows, size_t count, eddy_error *err) {
    eddy_vector picked = *values;
    picked.count = count;
    if (values->lane == EDDY_LANE_BIT) {
        picked.data = pick_bits(encoder, values->data, rows, count);
    } else {
        void *data = eddy_encode_scratch(encoder, count, eddy_lane_size(values->lane));
        const eddy_move_kernels *move = eddy_move_kernels_for(encoder->context->isa);
        if (data != NULL && count > 0)
            move->lookup[eddy_lane_log2(values->lane)][2](data, values->data, rows, count);
        picked.data = data;
    }
    if (values->valid != NULL)
        picked.valid = pick_bits(encoder, values->valid, rows, count);
    if (picked.data == NULL || (values->valid != NULL && picked.valid == NULL))
        return eddy_fail_memory(err);
    *out = picked;
    return EDDY_OK;
}

uint64_t eddy_stored_size(const eddy_array *array) {
    uint64_t size = EDDY_NODE_COST;
    if (array->scalar != NULL)
        size += EDDY_BUFFER_COST + array->scalar->bytes.size;
    for (size_t i = 0; i < array->buffer_count; i++)
        size += EDDY_BUFFER_COST + array->buffers[i].size;
    for (size_t i = 0; i < array->child_count; i++)
        size += eddy_stored_size(array->children[i]);
    return array->validity != NULL ? size + eddy_stored_size(array->validity) : size;
}
