#include "encodings/encode_numbers.h"
#include "encodings/plain.h"

eddy_status eddy_plain_encode(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                              const eddy_dtype *dtype, eddy_error *err) {
    bool is_bool = values->lane == EDDY_LANE_BIT;
    size_t count = values->count;
    size_t size = is_bool ? eddy_divide_up(count, 8) : count * eddy_lane_size(values->lane);
    eddy_buffer buffer;
    EDDY_TRY(eddy_encode_buffer(&buffer, encoder, size, err));
    eddy_copy(buffer.data, values->data, size);
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_encode_validity(&validity, encoder, values, err));

    eddy_bool_state bits = {.offset = 0};
    eddy_decimal_state decimal = {.lane = values->lane};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_primitive,
        .dtype = dtype,
        .length = count,
        .buffers = &buffer,
        .buffer_count = 1,
        .validity = validity,
        .is_checked = true,
    };
    if (is_bool) {
        if (count % 8 != 0)
            buffer.data[size - 1] &= (uint8_t)eddy_low_bits(count % 8);
        parts.encoding = &eddy_encoding_bool;
        parts.state = &bits;
        parts.state_size = sizeof bits;
    } else if (dtype->kind == EDDY_KIND_DECIMAL) {
        parts.encoding = &eddy_encoding_decimal;
        parts.state = &decimal;
        parts.state_size = sizeof decimal;
    }
    return eddy_encode_finish(out, encoder, parts, err);
}
