#include "compress/text.h"

#include "encodings/strings/encode.h"
#include "encodings/zstd/encode.h"

uint64_t eddy_text_guess(size_t count, uint64_t size) {
    uint64_t offsets = (uint64_t)count * eddy_bits_up_to(size) / 8;
    return 2 * EDDY_NODE_COST + 2 * EDDY_BUFFER_COST + offsets + size;
}

static bool may_use_zstd(const eddy_encoder *encoder, const eddy_vector *values) {
    bool has_nulls = values->valid != NULL && !eddy_bits_all(values->valid, values->count);
    unsigned first_reader =
        has_nulls ? EDDY_ZSTD_NULL_STRINGS_FIRST_READER : EDDY_ZSTD_STRINGS_FIRST_READER;
    return encoder->is_compact && encoder->oldest_reader >= first_reader &&
           eddy_views_size(values) <= EDDY_ZSTD_LONGEST_STRING;
}

eddy_status eddy_text_try_zstd(eddy_array **best, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_error *err) {
    if (!may_use_zstd(encoder, values))
        return EDDY_OK;
    eddy_array *trial = NULL;
    EDDY_TRY(eddy_zstd_encode(&trial, encoder, values, dtype, err));
    if (eddy_stored_size(trial) < eddy_stored_size(*best))
        *best = trial;
    return EDDY_OK;
}

eddy_status eddy_text_compress(eddy_array **out, eddy_encoder *encoder, eddy_text_history *history,
                               const eddy_vector *values, const eddy_dtype *dtype,
                               eddy_error *err) {
    (void)history;
    uint64_t size = eddy_views_size(values);
    if (size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "a chunk of strings passes the limit of 2 GiB");
    eddy_joined text;
    EDDY_TRY(eddy_join_views(&text, encoder, values, size, err));
    EDDY_TRY(eddy_varbin_encode(out, encoder, &text, dtype, err));
    return eddy_text_try_zstd(out, encoder, values, dtype, err);
}
