// Two encodings that between them use all that a table offers.
#pragma once

#include "extend/as_user.h"

#define I64 eddy_dtype_primitive(EDDY_I64, false)
#define U32 eddy_dtype_primitive(EDDY_U32, false)

// "test.xor": one buffer of i64, each XORed with the metadata. It has no gather and no mask rule.

static const uint64_t XOR_KEY = 0x5555aaaa5555aaaa;
static const int64_t DECLINED = -12345; // A first value that `encode` does not take.

static struct { atomic_size_t open, reads, tests, releases; } seen;

static eddy_status xor_parse(eddy_children *children, const eddy_encoded *encoded, void *user,
                             eddy_error *err) {
    (void)children;
    if (user != &seen || !eddy_dtype_equal(encoded->dtype, I64) ||
        encoded->metadata.size != sizeof XOR_KEY || encoded->buffer_count != 1 ||
        encoded->buffers[0].size != encoded->length * sizeof(int64_t) ||
        (uintptr_t)encoded->buffers[0].data % sizeof(int64_t) != 0)
        return eddy_error_report(err, EDDY_ECORRUPT, "%zu buffers do not fit",
                                 encoded->buffer_count);
    return EDDY_OK;
}

static eddy_status xor_open(eddy_decoder *decoder, eddy_error *err) {
    seen.open++;
    uint64_t **key = decoder->state;
    *key = eddy_decoder_allocate(decoder, sizeof **key);
    if (*key == NULL)
        return eddy_error_report(err, EDDY_ENOMEM, "out of memory");
    memcpy(*key, decoder->encoded->metadata.data, sizeof **key);
    return EDDY_OK;
}

static void xor_close(eddy_decoder *decoder) {
    (void)decoder;
    seen.open--;
}

static int64_t xor_at(const eddy_decoder *decoder, uint64_t row) {
    const uint64_t *stored = (const uint64_t *)decoder->encoded->buffers[0].data;
    return (int64_t)(stored[row] ^ **(uint64_t **)decoder->state);
}

static eddy_status xor_read(void *out, eddy_decoder *decoder, uint64_t start, size_t count,
                            const uint64_t *wanted, eddy_error *err) {
    (void)err;
    seen.reads++;
    for (size_t i = 0; i < count; i++) {
        if (bit_at(wanted, i))
            ((int64_t *)out)[i] = xor_at(decoder, start + i);
    }
    return EDDY_OK;
}

static eddy_status xor_test(uint64_t *out, eddy_decoder *decoder, const void *low, const void *high,
                            uint64_t start, size_t count, const uint64_t *wanted, eddy_error *err) {
    (void)wanted;
    (void)err;
    seen.tests++;
    for (size_t i = 0; i < count; i++) {
        int64_t value = xor_at(decoder, start + i);
        set_bit(out, i, value >= *(const int64_t *)low && value <= *(const int64_t *)high);
    }
    return EDDY_OK;
}

static eddy_status xor_encode(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                              const void *values, const uint64_t *valid, size_t count, void *user,
                              eddy_error *err) {
    (void)valid;
    (void)user;
    if (!eddy_dtype_equal(dtype, I64) || *(const int64_t *)values == DECLINED)
        return EDDY_OK;
    uint64_t *stored = malloc(count * sizeof *stored);
    if (stored == NULL)
        return EDDY_ENOMEM;
    for (size_t i = 0; i < count; i++)
        stored[i] = ((const uint64_t *)values)[i] ^ XOR_KEY;
    eddy_bytes buffer = {(const uint8_t *)stored, count * sizeof *stored};
    eddy_encoded encoded = {
        sizeof encoded, dtype, count, {(const uint8_t *)&XOR_KEY, sizeof XOR_KEY}, &buffer, 1};
    eddy_status status =
        eddy_array_from_encoded(out, context, "test.xor", &encoded, NULL, 0, NULL, err);
    free(stored);
    return status;
}

static void count_release(void *user) {
    (void)user;
    seen.releases++;
}

static const eddy_encoding_table XOR = {
    .struct_size = sizeof XOR,
    .id = "test.xor",
    .parse = xor_parse,
    .read = xor_read,
    .test_range = xor_test,
    .encode = xor_encode,
    .state_size = sizeof(uint64_t *),
    .open = xor_open,
    .close = xor_close,
    .user = &seen,
    .release = count_release,
};

// "test.lookup": codes into entries of any type. Text has binary entries, which nobody has checked.

typedef struct lookup_metadata {
    uint32_t entry_count;
    uint32_t value_size;
} lookup_metadata;

static eddy_status lookup_parse(eddy_children *children, const eddy_encoded *encoded, void *user,
                                eddy_error *err) {
    (void)user;
    lookup_metadata metadata;
    if (encoded->metadata.size != sizeof metadata)
        return EDDY_ECORRUPT;
    memcpy(&metadata, encoded->metadata.data, sizeof metadata);
    RETURN_IF_FAILED(eddy_children_expect(children, U32, encoded->length, err));
    bool is_text = eddy_dtype_kind(encoded->dtype) == EDDY_KIND_UTF8;
    return eddy_children_expect(children, is_text ? eddy_dtype_binary(false) : encoded->dtype,
                                metadata.entry_count, err);
}

static eddy_status look_up(void *out, eddy_decoder *decoder, const uint32_t *codes, size_t count,
                           const uint64_t *wanted, eddy_error *err) {
    lookup_metadata metadata;
    memcpy(&metadata, decoder->encoded->metadata.data, sizeof metadata);
    uint64_t *rows = eddy_decoder_scratch(decoder, count * sizeof *rows);
    if (rows == NULL)
        return eddy_error_report(err, EDDY_ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++)
        rows[i] = codes[i];
    const void *values = NULL;
    RETURN_IF_FAILED(
        eddy_decoder_gather_child(&values, NULL, decoder, 1, rows, count, wanted, err));
    memcpy(out, values, count * metadata.value_size);
    return EDDY_OK;
}

static eddy_status lookup_read(void *out, eddy_decoder *decoder, uint64_t start, size_t count,
                               const uint64_t *wanted, eddy_error *err) {
    const void *codes = NULL;
    RETURN_IF_FAILED(eddy_decoder_read_child(&codes, NULL, decoder, 0, start, count, wanted, err));
    return look_up(out, decoder, codes, count, wanted, err);
}

static eddy_status lookup_gather(void *out, eddy_decoder *decoder, const uint64_t *rows,
                                 size_t count, const uint64_t *wanted, eddy_error *err) {
    const void *codes = NULL;
    RETURN_IF_FAILED(eddy_decoder_gather_child(&codes, NULL, decoder, 0, rows, count, wanted, err));
    return look_up(out, decoder, codes, count, wanted, err);
}

static const eddy_encoding_table LOOKUP = {
    .struct_size = sizeof LOOKUP,
    .id = "test.lookup",
    .parse = lookup_parse,
    .read = lookup_read,
    .gather = lookup_gather,
    .mask_rule = true,
};

static eddy_status lookup_new(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                              size_t value_size, eddy_array *codes, eddy_array *entries,
                              const eddy_array *validity, eddy_error *err) {
    lookup_metadata metadata = {(uint32_t)eddy_array_length(entries), (uint32_t)value_size};
    eddy_encoded encoded = {
        .struct_size = sizeof encoded,
        .dtype = eddy_dtype_with_nullable(dtype, validity != NULL),
        .length = eddy_array_length(codes),
        .metadata = {(const uint8_t *)&metadata, sizeof metadata},
    };
    eddy_array *children[] = {codes, entries};
    return eddy_array_from_encoded(out, context, LOOKUP.id, &encoded, children, 2, validity, err);
}

static eddy_status register_samples(eddy_context *context) {
    RETURN_IF_FAILED(eddy_encoding_register(context, &XOR, &test_error));
    return eddy_encoding_register(context, &LOOKUP, &test_error);
}
