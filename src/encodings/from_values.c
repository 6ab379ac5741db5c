// Plain arrays from a program's own C values.
#include "array/user_values.h"
#include "base/utf8.h"
#include "encodings/finish/parts.h"

typedef struct given_values {
    eddy_context *context;
    const eddy_dtype *dtype;
    const void *values;
    const bool *valid;
    size_t count;
} given_values;

static bool is_valid(const given_values *given, size_t row) {
    return given->valid == NULL || given->valid[row];
}

static eddy_status check_decimals(const given_values *given, eddy_error *err) {
    const eddy_dtype *storage = given->dtype->storage;
    eddy_i256 limit = eddy_i256_power_of_ten(storage->precision);
    for (size_t i = 0; i < given->count; i++) {
        if (!is_valid(given, i))
            continue;
        eddy_i256 value = eddy_i256_load(given->values, storage->lane, i);
        if (eddy_i256_compare(value, limit) >= 0 ||
            eddy_i256_compare(value, eddy_i256_negate(limit)) <= 0)
            return eddy_fail(err, EDDY_EINVAL, "row %zu has more digits than %s allows", i,
                             eddy_dtype_describe(storage).text);
    }
    return EDDY_OK;
}

static eddy_status pack_bits(eddy_buffer *out, const given_values *given, eddy_error *err) {
    const bool *flags = given->values;
    EDDY_TRY(eddy_buffer_new_items(out, given->context, eddy_words_for(given->count),
                                   sizeof(uint64_t), err));
    memset(out->data, 0, out->size);
    for (size_t i = 0; i < given->count; i++)
        eddy_bit_put((uint64_t *)out->data, i, is_valid(given, i) && flags[i]);
    return EDDY_OK;
}

static eddy_status make_fixed(eddy_array **out, const given_values *given,
                              const eddy_array *validity, eddy_error *err) {
    eddy_lane lane = given->dtype->lane;
    if (given->dtype->storage->kind == EDDY_KIND_DECIMAL)
        EDDY_TRY(check_decimals(given, err));
    eddy_buffer values = {0};
    if (lane == EDDY_LANE_BIT) {
        EDDY_TRY(pack_bits(&values, given, err));
    } else {
        EDDY_TRY(eddy_buffer_new_items(&values, given->context, given->count, eddy_lane_size(lane),
                                       err));
        eddy_copy(values.data, given->values, values.size);
    }
    eddy_status status =
        eddy_plain_fixed(out, given->context, given->dtype, given->count, values, validity, err);
    eddy_buffer_release(&values);
    return status;
}

// Checks the strings, and notes where each will end.
static eddy_status fill_offsets(int32_t *offsets, const given_values *given, eddy_error *err) {
    const eddy_bytes *strings = given->values;
    bool is_text = given->dtype->storage->kind == EDDY_KIND_UTF8;
    offsets[0] = 0;
    for (size_t i = 0; i < given->count; i++) {
        eddy_bytes string = is_valid(given, i) ? strings[i] : eddy_bytes_of("");
        if (string.size > (size_t)(INT32_MAX - offsets[i]))
            return eddy_fail(err, EDDY_ELIMIT, "the strings must be smaller than 2 GiB in all");
        if (is_text && !eddy_utf8_is_valid(string))
            return eddy_fail(err, EDDY_EINVAL, "row %zu is not UTF-8", i);
        offsets[i + 1] = offsets[i] + (int32_t)string.size;
    }
    return EDDY_OK;
}

static void copy_strings(uint8_t *out, const int32_t *offsets, const given_values *given) {
    const eddy_bytes *strings = given->values;
    for (size_t i = 0; i < given->count; i++) {
        if (is_valid(given, i))
            eddy_copy(out + offsets[i], strings[i].data, strings[i].size);
    }
}

static eddy_status make_strings(eddy_array **out, const given_values *given,
                                const eddy_array *validity, eddy_error *err) {
    eddy_buffer ends = {0};
    eddy_buffer bytes = {0};
    eddy_array *child = NULL;
    EDDY_TRY(eddy_buffer_new_items(&ends, given->context, given->count + 1, sizeof(int32_t), err));
    int32_t *offsets = (int32_t *)ends.data;
    eddy_status status = fill_offsets(offsets, given, err);
    if (status == EDDY_OK)
        status = eddy_buffer_new(&bytes, given->context, (size_t)offsets[given->count], err);
    if (status == EDDY_OK)
        status = eddy_plain_fixed(&child, given->context, eddy_dtype_primitive(EDDY_I32, false),
                                  given->count + 1, ends, NULL, err);
    if (status == EDDY_OK) {
        copy_strings(bytes.data, offsets, given);
        eddy_array_parts parts = {
            .encoding = &eddy_encoding_varbin,
            .dtype = given->dtype,
            .length = given->count,
            .buffers = &bytes,
            .buffer_count = 1,
            .children = &child,
            .child_count = 1,
            .validity = validity,
            .is_checked = true,
        };
        status = eddy_array_make(out, given->context, &parts, err);
    }
    eddy_array_release(child);
    eddy_buffer_release(&bytes);
    eddy_buffer_release(&ends);
    return status;
}

eddy_status eddy_array_from_values(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                                   const void *values, const bool *valid, size_t count,
                                   eddy_error *err) {
    *out = NULL;
    if (!eddy_dtype_suits_users(dtype))
        return eddy_fail(err, EDDY_ETYPE, "values of %s have no C type",
                         eddy_dtype_describe(dtype).text);
    if (valid != NULL && !dtype->is_nullable)
        return eddy_fail(err, EDDY_EINVAL, "%s is not nullable, so it takes no validity",
                         eddy_dtype_describe(dtype).text);
    eddy_array *validity = NULL;
    if (valid != NULL) {
        given_values flags = {context, eddy_dtype_bool(false), valid, NULL, count};
        EDDY_TRY(make_fixed(&validity, &flags, NULL, err));
    }
    given_values given = {context, dtype, values, valid, count};
    eddy_status status = dtype->lane == EDDY_LANE_VIEW ? make_strings(out, &given, validity, err)
                                                       : make_fixed(out, &given, validity, err);
    eddy_array_release(validity);
    return status;
}
