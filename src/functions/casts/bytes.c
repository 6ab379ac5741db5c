#include "functions/casts/bytes.h"

#include "encodings/plain.h"
#include "functions/casts/output.h"
#include "functions/operands.h"
#include "functions/uuid.h"
#include "types/byte_text.h"
#include "types/extension.h"

static eddy_status convert_strings(eddy_vector *out, eddy_call *call, eddy_error *err) {
    const eddy_vector *input = &call->arguments[0];
    bool to_text = call->node->dtype->kind == EDDY_KIND_UTF8;
    size_t room = 0;
    for (size_t row = 0; row < call->count; row++) {
        if (eddy_bit_or_all(call->live, row))
            room += to_text ? eddy_escape_bytes(NULL, eddy_text_at(input, row))
                            : eddy_text_at(input, row).size;
    }
    eddy_cast_output *output = NULL;
    EDDY_TRY(eddy_cast_output_begin(&output, call, room, err));
    eddy_view *views = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        size_t size = 0;
        if (eddy_bit_or_all(call->live, row))
            size = (to_text ? eddy_escape_bytes : eddy_unescape_bytes)(
                eddy_cast_output_next(output), eddy_text_at(input, row));
        if (size == SIZE_MAX) {
            eddy_call_fail(call, row, EDDY_EINVAL,
                           "cannot cast text in which a backslash starts no byte such as \\x5C");
            size = 0;
        }
        views[row] = eddy_cast_output_take(output, size);
    }
    *out = eddy_cast_output_end(output, call);
    return EDDY_OK;
}

// The argument is what eddy_array_uuid_key() gives.
static eddy_status spell_uuids(eddy_vector *out, eddy_call *call, eddy_error *err) {
    bool to_text = call->node->dtype->kind == EDDY_KIND_UTF8;
    size_t size = to_text ? EDDY_UUID_TEXT_SIZE : EDDY_UUID_SIZE;
    eddy_cast_output *output = NULL;
    EDDY_TRY(eddy_cast_output_begin(&output, call, call->count * size, err));
    const eddy_vector *keys = &call->arguments[0];
    eddy_view *views = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        eddy_i256 key = eddy_i256_load(keys->data, keys->lane, row);
        uint64_t halves[] = {__builtin_bswap64(key.limbs[1] ^ (uint64_t)1 << 63),
                             __builtin_bswap64(key.limbs[0])};
        if (to_text)
            eddy_format_uuid(eddy_cast_output_next(output), (const uint8_t *)halves);
        else
            memcpy(eddy_cast_output_next(output), halves, sizeof halves);
        views[row] = eddy_cast_output_take(output, size);
    }
    *out = eddy_cast_output_end(output, call);
    return EDDY_OK;
}

static bool read_uuid(uint8_t *out, eddy_bytes string, bool is_text) {
    if (is_text)
        return eddy_parse_uuid(out, string);
    if (string.size == EDDY_UUID_SIZE)
        memcpy(out, string.data, EDDY_UUID_SIZE);
    return string.size == EDDY_UUID_SIZE;
}

static eddy_status read_uuids(eddy_vector *out, eddy_call *call, eddy_error *err) {
    bool is_text = call->node->children[0]->dtype->kind == EDDY_KIND_UTF8;
    size_t size = call->count * EDDY_UUID_SIZE;
    eddy_cast_output *output = NULL;
    EDDY_TRY(eddy_cast_output_begin(&output, call, size, err));
    uint8_t *bytes = memset(output->heap.bytes.data, 0, size);
    eddy_span *spans = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        spans[row] = (eddy_span){.offset = row * EDDY_UUID_SIZE, .size = EDDY_UUID_SIZE};
        if (eddy_bit_or_all(call->live, row) &&
            !read_uuid(bytes + spans[row].offset, eddy_text_at(call->arguments, row), is_text))
            eddy_call_fail(call, row, EDDY_EINVAL,
                           is_text ? "cannot cast text that is not a UUID"
                                   : "cannot cast binary that is not 16 bytes long");
    }
    eddy_array_parts elements = {.encoding = &eddy_encoding_primitive,
                                 .dtype = eddy_dtype_primitive(EDDY_U8, false),
                                 .length = size,
                                 .buffers = &output->heap.bytes,
                                 .buffer_count = 1};
    EDDY_TRY(
        eddy_array_make((eddy_array **)&output->heap.array, call->node->context, &elements, err));
    eddy_buffer_release(&output->heap.bytes);
    *out = eddy_cast_output_end(output, call);
    return EDDY_OK;
}

static eddy_status bytes_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    if (eddy_dtype_is_uuid(call->node->dtype))
        return read_uuids(out, call, err);
    return call->arguments[0].lane == EDDY_LANE_VIEW ? convert_strings(out, call, err)
                                                     : spell_uuids(out, call, err);
}

static const eddy_function BYTES_CAST = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.cast",
    .null_class = EDDY_CLASS_STRICT,
    .run = bytes_run,
};

bool eddy_is_bytes_cast(const eddy_dtype *from, const eddy_dtype *to) {
    if (eddy_dtype_is_string(from))
        return eddy_dtype_is_string(to) || eddy_dtype_is_uuid(to);
    return eddy_dtype_is_uuid(from) && eddy_dtype_is_string(to);
}

eddy_status eddy_cast_bytes(eddy_array **out, const eddy_array *array, const eddy_dtype *to,
                            eddy_error *err) {
    eddy_array *keys = NULL;
    if (eddy_dtype_is_uuid(array->dtype))
        EDDY_TRY(eddy_array_uuid_key(&keys, array, err));
    eddy_array *argument = keys != NULL ? keys : (eddy_array *)array;
    eddy_function_parts parts = {.function = &BYTES_CAST,
                                 .dtype = to,
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .can_fail = keys == NULL && to->kind != EDDY_KIND_UTF8};
    eddy_status status = eddy_function_node(out, &parts, err);
    eddy_array_release(keys);
    return status;
}
