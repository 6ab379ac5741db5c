// Bit-packing, alone or under the frame of reference or zigzag that prepares for it.
#include "encodings/bitpacked.h"
#include "encodings/encode_numbers.h"
#include "kernels/numeric.h"
#include "kernels/pack.h"

extern const eddy_encoding eddy_encoding_for;
extern const eddy_encoding eddy_encoding_zigzag;

static eddy_status encode_outliers(eddy_patches *out, eddy_array *children[2],
                                   eddy_encoder *encoder, const eddy_vector *values,
                                   const eddy_dtype *dtype, eddy_bit_cut cut, eddy_error *err) {
    uint64_t *outside = NULL;
    eddy_row_list list;
    EDDY_TRY(
        eddy_encode_outside(&outside, encoder, values, cut.base, eddy_low_bits(cut.width), err));
    EDDY_TRY(eddy_encode_list(&list, encoder, outside, values->count, err));
    if (list.count == 0)
        return EDDY_OK;
    eddy_vector outliers = eddy_vector_flat(values->lane, values->data, values->count);
    EDDY_TRY(eddy_encode_pick(&outliers, encoder, &outliers, list.rows, list.count, err));
    const eddy_numeric_kernels *numeric = eddy_numeric_kernels_for(encoder->context->isa);
    numeric->add[eddy_lane_log2(values->lane)]((void *)outliers.data, outliers.data, 0 - cut.base,
                                               list.count);
    *out = (eddy_patches){.count = list.count, .stored_children = 2};
    EDDY_TRY(eddy_encode_row_list(&children[0], encoder, list, err));
    return eddy_encode_child(&children[1], encoder, &outliers, dtype, EDDY_ROLE_ENTRIES, err);
}

static eddy_status add_reference(eddy_array **array, eddy_encoder *encoder, uint64_t base,
                                 eddy_error *err) {
    eddy_array *distances = *array;
    const eddy_dtype *dtype = distances->dtype;
    eddy_vector one = eddy_vector_flat(dtype->lane, &base, 1);
    eddy_scalar *reference = NULL;
    EDDY_TRY(eddy_vector_scalar(&reference, encoder->context, dtype, &one, 0, err));
    EDDY_TRY(eddy_scalar_tie(encoder->arena, reference, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_for,
        .dtype = dtype,
        .length = distances->length,
        .children = &distances,
        .child_count = 1,
        .scalar = reference,
    };
    return eddy_encode_finish(array, encoder, parts, err);
}

eddy_status eddy_bitpacked_encode(eddy_array **out, eddy_encoder *encoder,
                                  const eddy_vector *values, const eddy_dtype *dtype,
                                  eddy_bit_cut cut, eddy_error *err) {
    eddy_buffer packed;
    size_t size = eddy_divide_up(values->count, EDDY_BLOCK) * cut.width * EDDY_PACKED_ROW;
    EDDY_TRY(eddy_encode_buffer(&packed, encoder, size, err));
    const eddy_pack_kernels *kernels = eddy_pack_kernels_for(encoder->context->isa);
    if (cut.width > 0)
        kernels->pack[eddy_lane_log2(values->lane)](packed.data, values->data, values->count,
                                                    cut.width, cut.base);

    eddy_bitpacked_state state = {.width = cut.width};
    eddy_array *children[2] = {0};
    if (cut.has_outliers)
        EDDY_TRY(encode_outliers(&state.patches, children, encoder, values, dtype, cut, err));
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, values, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_bitpacked,
        .dtype = dtype,
        .length = values->count,
        .buffers = &packed,
        .buffer_count = 1,
        .children = children,
        .child_count = state.patches.stored_children,
        .validity = validity,
        .state = &state,
        .state_size = sizeof state,
    };
    EDDY_TRY(eddy_encode_finish(out, encoder, parts, err));
    return cut.base != 0 ? add_reference(out, encoder, cut.base, err) : EDDY_OK;
}

eddy_status eddy_zigzag_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_bit_cut cut, eddy_error *err) {
    unsigned log2 = eddy_lane_log2(values->lane);
    void *data = eddy_encode_scratch(encoder, values->count, eddy_lane_size(values->lane));
    if (data == NULL)
        return eddy_fail_memory(err);
    eddy_pack_kernels_for(encoder->context->isa)->zigzag[log2](data, values->data, values->count);
    eddy_vector folded = eddy_vector_flat((eddy_lane)log2, data, values->count);
    folded.valid = values->valid;
    eddy_array *child = NULL;
    EDDY_TRY(eddy_bitpacked_encode(&child, encoder, &folded,
                                   eddy_dtype_primitive((eddy_ptype)log2, dtype->is_nullable), cut,
                                   err));
    return eddy_encode_parent(out, encoder, &eddy_encoding_zigzag, dtype, child, err);
}
