#include "encodings/encoder.h"

#include "kernels/move.h"

// The bits that the widest valid value needs, counting a sign if the lane has one.
static unsigned bits_needed(const eddy_vector *values, eddy_isa isa) {
    uint64_t bits = 0;
    bool is_signed = !eddy_lane_is_unsigned(values->lane);
    if (values->valid == NULL && !is_signed) {
        unsigned log2 = eddy_lane_log2(values->lane);
        bits = eddy_move_kernels_for(isa)->greatest[log2](values->data, values->count);
    } else {
        for (size_t i = 0; i < values->count; i++) {
            uint64_t value = eddy_integer_at(values->data, values->lane, i);
            value = is_signed && (int64_t)value < 0 ? ~value : value;
            bits |= eddy_bit_or_all(values->valid, i) ? value : 0;
        }
    }
    return (bits == 0 ? 0 : 64 - (unsigned)__builtin_clzll(bits)) + is_signed;
}

eddy_status eddy_encode_integers(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 bool is_nullable, eddy_role role, eddy_error *err) {
    eddy_isa isa = encoder->context->isa;
    unsigned bits = bits_needed(values, isa);
    unsigned log2 = 0;
    while (8U << log2 < bits)
        log2++;
    eddy_vector narrow = *values;
    narrow.lane = eddy_lane_is_unsigned(values->lane) ? (eddy_lane)log2 : eddy_lane_signed(log2);
    if (narrow.lane != values->lane) {
        void *data = eddy_encode_scratch(encoder, values->count, eddy_lane_size(narrow.lane));
        if (data == NULL)
            return eddy_fail_memory(err);
        eddy_move_kernels_for(isa)->convert(data, narrow.lane, values->data, values->lane,
                                            values->count);
        narrow.data = data;
    }
    const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)narrow.lane, is_nullable);
    return eddy_encode_child(out, encoder, &narrow, dtype, role, err);
}

eddy_status eddy_encode_validity(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 eddy_error *err) {
    *out = NULL;
    if (values->valid == NULL || eddy_bits_all(values->valid, values->count))
        return EDDY_OK;
    eddy_vector bits = eddy_vector_flat(EDDY_LANE_BIT, values->valid, values->count);
    return eddy_encode_child(out, encoder, &bits, eddy_dtype_bool(false), EDDY_ROLE_VALUES, err);
}

static void release_memory(void *memory) {
    eddy_buffer_release(&(eddy_buffer){.memory = memory});
}

eddy_status eddy_encode_buffer(eddy_buffer *out, eddy_encoder *encoder, size_t size,
                               eddy_error *err) {
    EDDY_TRY(eddy_buffer_new(out, encoder->context, size, err));
    return eddy_arena_defer(encoder->arena, release_memory, out->memory, err);
}

eddy_status eddy_encode_finish(eddy_array **out, eddy_encoder *encoder, eddy_array_parts parts,
                               eddy_error *err) {
    EDDY_TRY(eddy_array_make(out, encoder->context, &parts, err));
    return eddy_array_tie(encoder->arena, *out, err);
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
            move->lookup[eddy_lane_log2(values->lane)][2](data, values->data, values->count, rows,
                                                          count);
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
