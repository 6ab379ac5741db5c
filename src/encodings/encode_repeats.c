#include "encodings/encode_repeats.h"

#include "array/constant.h"
#include "array/edition.h"
#include "encodings/dict.h"
#include "encodings/encode_numbers.h"
#include "encodings/patches.h"
#include "encodings/runend.h"

extern const eddy_encoding eddy_encoding_masked;
extern const eddy_encoding eddy_encoding_sparse;

enum {
    // Release 0.58 reads a zero for the greatest code that a type can hold. This one is known not
    // to.
    FIRST_READER_OF_FULL_CODES = 70
};

static eddy_status scalar_at(eddy_scalar **out, eddy_encoder *encoder, const eddy_vector *values,
                             const eddy_dtype *dtype, size_t row, eddy_error *err) {
    EDDY_TRY(eddy_vector_scalar(out, encoder->context, dtype, values, row, err));
    return eddy_scalar_tie(encoder->arena, *out, err);
}

static eddy_status repeat_row(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, size_t row, size_t length, eddy_error *err) {
    eddy_scalar *value = NULL;
    EDDY_TRY(scalar_at(&value, encoder, values, dtype, row, err));
    EDDY_TRY(eddy_constant_new(out, dtype, value, length, err));
    return eddy_array_tie(encoder->arena, *out, err);
}

static eddy_status make_dict(eddy_array **out, eddy_encoder *encoder, eddy_array *codes,
                             eddy_array *entries, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_dict,
        .dtype = entries->dtype,
        .length = codes->length,
        .children = (eddy_array *[]){codes, entries},
        .child_count = 2,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}

// Codes of no bits carry the validity, and take no room.
static eddy_status constant_as_dict(eddy_array **out, eddy_encoder *encoder,
                                    const eddy_vector *values, const eddy_dtype *dtype, size_t row,
                                    eddy_error *err) {
    eddy_vector zeros = {.lane = EDDY_LANE_U8, .count = values->count, .valid = values->valid};
    eddy_array *codes = NULL;
    eddy_array *entry = NULL;
    EDDY_TRY(eddy_bitpacked_encode(&codes, encoder, &zeros, eddy_dtype_primitive(EDDY_U8, true),
                                   (eddy_bit_cut){0}, err));
    EDDY_TRY(repeat_row(&entry, encoder, values, dtype, row, 1, err));
    return make_dict(out, encoder, codes, entry, err);
}

eddy_status eddy_constant_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 const eddy_dtype *dtype, size_t row, eddy_error *err) {
    size_t count = values->count;
    if (values->valid == NULL || !eddy_bit_get(values->valid, row) ||
        eddy_bits_all(values->valid, count))
        return repeat_row(out, encoder, values, dtype, row, count, err);
    if (!eddy_release_reads(encoder->oldest_reader, eddy_encoding_masked.id))
        return constant_as_dict(out, encoder, values, dtype, row, err);
    eddy_array *child = NULL;
    EDDY_TRY(repeat_row(&child, encoder, values, eddy_dtype_with_nullable(dtype, false), row, count,
                        err));
    return eddy_masked_encode(out, encoder, values, child, err);
}

eddy_status eddy_masked_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               eddy_array *child, eddy_error *err) {
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, values, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_masked,
        .dtype = eddy_dtype_with_nullable(child->dtype, true),
        .length = child->length,
        .children = &child,
        .child_count = 1,
        .validity = validity,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}

static eddy_status encode_picked(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 const eddy_dtype *dtype, eddy_row_list list, eddy_error *err) {
    eddy_vector picked;
    EDDY_TRY(eddy_encode_pick(&picked, encoder, values, list.rows, list.count, err));
    return eddy_encode_child(out, encoder, &picked, dtype, EDDY_ROLE_VALUES, err);
}

eddy_status eddy_sparse_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, size_t fill_row, const uint32_t *rows,
                               size_t count, eddy_error *err) {
    eddy_row_list list = {rows, count};
    eddy_scalar *fill = NULL;
    eddy_array *children[2] = {0};
    EDDY_TRY(scalar_at(&fill, encoder, values, dtype, fill_row, err));
    EDDY_TRY(eddy_encode_row_list(&children[0], encoder, list, err));
    EDDY_TRY(encode_picked(&children[1], encoder, values, dtype, list, err));
    eddy_patches patches = {.count = count, .stored_children = 2};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_sparse,
        .dtype = dtype,
        .length = values->count,
        .children = children,
        .child_count = 2,
        .scalar = fill,
        .state = &patches,
        .state_size = sizeof patches,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}

eddy_status eddy_runend_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, const uint32_t *starts, size_t count,
                               eddy_error *err) {
    uint32_t *ends = eddy_encode_scratch(encoder, count, sizeof *ends);
    if (ends == NULL)
        return eddy_fail_memory(err);
    memcpy(ends, starts + 1, (count - 1) * sizeof *ends);
    ends[count - 1] = (uint32_t)values->count;
    eddy_array *children[2] = {0};
    EDDY_TRY(eddy_encode_row_list(&children[0], encoder, (eddy_row_list){ends, count}, err));
    EDDY_TRY(
        encode_picked(&children[1], encoder, values, dtype, (eddy_row_list){starts, count}, err));
    eddy_runend_state state = {.offset = 0};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_runend,
        .dtype = dtype,
        .length = values->count,
        .children = children,
        .child_count = 2,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_encode_finish(out, encoder, parts, err);
}

// Codes as nullable as the values are the one form that every release reads.
eddy_status eddy_dict_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *codes,
                             eddy_array *entries, eddy_error *err) {
    eddy_array *child = NULL;
    bool is_nullable = entries->dtype->is_nullable;
    bool fills_type = entries->length == UINT8_MAX + 1 || entries->length == UINT16_MAX + 1;
    if (fills_type && encoder->oldest_reader < FIRST_READER_OF_FULL_CODES) {
        eddy_vector wide;
        EDDY_TRY(
            eddy_encode_resize(&wide, encoder, codes, entries->length > UINT16_MAX ? 2 : 1, err));
        const eddy_dtype *dtype = eddy_dtype_primitive((eddy_ptype)wide.lane, is_nullable);
        EDDY_TRY(eddy_encode_child(&child, encoder, &wide, dtype, EDDY_ROLE_CODES, err));
    } else {
        EDDY_TRY(eddy_encode_integers(&child, encoder, codes, is_nullable, EDDY_ROLE_CODES, err));
    }
    return make_dict(out, encoder, child, entries, err);
}
