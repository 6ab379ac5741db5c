#include "encodings/finish/parts.h"

eddy_status eddy_plain_fixed(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             uint64_t length, eddy_buffer values, const eddy_array *validity,
                             eddy_error *err) {
    eddy_bool_state bits = {.offset = 0};
    eddy_decimal_state decimal = {.lane = dtype->lane};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_primitive,
        .dtype = dtype,
        .length = length,
        .buffers = &values,
        .buffer_count = 1,
        .validity = validity,
        .is_checked = true,
    };
    values.size = length * eddy_lane_size(dtype->lane);
    if (dtype->storage->kind == EDDY_KIND_NULL) {
        parts.encoding = &eddy_encoding_null;
        parts.buffer_count = 0;
        parts.validity = NULL;
    } else if (dtype->storage->kind == EDDY_KIND_BOOL) {
        values.size = eddy_divide_up(length, 8);
        parts.encoding = &eddy_encoding_bool;
        parts.state = &bits;
        parts.state_size = sizeof bits;
    } else if (dtype->storage->kind == EDDY_KIND_DECIMAL) {
        parts.encoding = &eddy_encoding_decimal;
        parts.state = &decimal;
        parts.state_size = sizeof decimal;
    }
    return eddy_array_make(out, context, &parts, err);
}

// Leaves `*out` NULL if no row is null.
static eddy_status finish_validity(eddy_array **out, const eddy_builder *builder,
                                   const eddy_dtype *dtype, eddy_error *err) {
    if (!builder->has_nulls || !dtype->is_nullable ||
        eddy_bits_all((const uint64_t *)builder->valid.data, builder->count))
        return EDDY_OK;
    return eddy_plain_fixed(out, builder->context, eddy_dtype_bool(false), builder->count,
                            builder->valid, NULL, err);
}

eddy_status eddy_plain_from_builder(eddy_array **out, const eddy_builder *builder,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    eddy_binding *binding, eddy_error *err) {
    *out = NULL;
    eddy_allowance *allowance = &binding->reader->allowance;
    EDDY_TRY(eddy_allowance_spend(allowance, eddy_size_of_values(builder->count, builder->lane),
                                  "the values of a batch", err));
    eddy_array *validity = NULL;
    EDDY_TRY(finish_validity(&validity, builder, dtype, err));
    eddy_array_parts parts = {
        .dtype = dtype, .length = builder->count, .validity = validity, .is_checked = true};
    eddy_status status = EDDY_OK;
    if (dtype->lane == EDDY_LANE_VIEW) {
        status = eddy_finish_strings(out, builder, parts, strings, allowance, err);
    } else if (dtype->lane == EDDY_LANE_SPAN) {
        status = eddy_finish_nested(out, builder, parts, strings, binding, err);
    } else {
        status = eddy_plain_fixed(out, builder->context, dtype, builder->count, builder->values,
                                  validity, err);
    }
    eddy_array_release(validity);
    return status;
}
