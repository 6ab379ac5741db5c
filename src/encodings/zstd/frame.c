#include "encodings/zstd/frame.h"

#include <inttypes.h>

// For a decoder in memory of ours. The shared library exports the two functions that this needs.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

// A block takes at least four bytes.
enum {
    BEST_RATIO = ZSTD_BLOCKSIZE_MAX / 4
};

eddy_status eddy_zstd_expect_size(size_t stored_size, uint64_t size, eddy_error *err) {
    if (size / BEST_RATIO > stored_size) {
        return eddy_fail_corrupt(err, "a zstd frame of %zu bytes cannot hold %" PRIu64, stored_size,
                                 size);
    }
    return EDDY_OK;
}

static eddy_status prepare(eddy_zstd_decoder *decoder, eddy_error *err) {
    if (decoder->state != NULL)
        return EDDY_OK;
    size_t size = ZSTD_estimateDCtxSize();
    void *memory = eddy_arena_allocate(decoder->arena, size);
    decoder->state = memory != NULL ? ZSTD_initStaticDCtx(memory, size) : NULL;
    return decoder->state != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static eddy_status fail_size(uint64_t actual, uint64_t expected, eddy_error *err) {
    return eddy_fail_corrupt(err, "a zstd frame holds %" PRIu64 " bytes, not %" PRIu64, actual,
                             expected);
}

eddy_status eddy_zstd_decompress(eddy_buffer *out, eddy_zstd_decoder *decoder, eddy_buffer frame,
                                 eddy_buffer dictionary, uint64_t size, eddy_error *err) {
    *out = (eddy_buffer){0};
    EDDY_TRY(eddy_zstd_expect_size(frame.size, size, err));
    EDDY_TRY(eddy_buffer_load_all(frame, err));
    EDDY_TRY(eddy_buffer_load_all(dictionary, err));
    uint64_t declared = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (declared == ZSTD_CONTENTSIZE_ERROR)
        return eddy_fail_corrupt(err, "a zstd frame has a damaged header");
    if (declared != ZSTD_CONTENTSIZE_UNKNOWN && declared != size)
        return fail_size(declared, size, err);
    EDDY_TRY(prepare(decoder, err));
    EDDY_TRY(eddy_allowance_spend(decoder->allowance, size, "a zstd frame", err));
    EDDY_TRY(eddy_buffer_new(out, decoder->arena->context, size, err));
    size_t result = ZSTD_decompress_usingDict(decoder->state, out->data, size, frame.data,
                                              frame.size, dictionary.data, dictionary.size);
    if (result == size)
        return EDDY_OK;
    eddy_allowance_release(decoder->allowance, out);
    if (ZSTD_isError(result))
        return eddy_fail_corrupt(err, "a zstd frame is damaged: %s", ZSTD_getErrorName(result));
    return fail_size(result, size, err);
}
