// Compressing a whole array in memory.
#include "array/edition.h"
#include "base/options.h"
#include "compress/compress.h"
#include "eddy/compress.h"
#include "encodings/chunked.h"

// This bounds the scratch memory that a long array needs.
enum {
    CHUNK_ROWS = 1 << 20
};

static eddy_status compress_chunks(eddy_array **out, eddy_arena *arena, eddy_compressor *compressor,
                                   const eddy_array *array, eddy_error *err) {
    if (array->length <= CHUNK_ROWS)
        return eddy_compress_chunk(out, compressor, array, err);
    EDDY_LIST(eddy_array *) chunks = {0};
    for (uint64_t start = 0; start < array->length; start += CHUNK_ROWS) {
        eddy_array *slice = NULL;
        eddy_array *chunk = NULL;
        EDDY_TRY(eddy_array_slice(&slice, array, start, EDDY_MIN(start + CHUNK_ROWS, array->length),
                                  err));
        eddy_status status = eddy_compress_chunk(&chunk, compressor, slice, err);
        eddy_array_release(slice);
        EDDY_TRY(status);
        EDDY_TRY(eddy_array_tie(arena, chunk, err));
        EDDY_TRY(eddy_list_push(arena, &chunks, err, chunk));
    }
    return eddy_chunked_new(out, array->context, array->dtype, chunks.items, chunks.count, err);
}

eddy_status eddy_array_compress(eddy_array **out, const eddy_array *array,
                                const eddy_compress_options *options, eddy_error *err) {
    *out = NULL;
    eddy_compress_options asked;
    EDDY_TRY(eddy_options_copy(&asked, sizeof asked, options, err));
    eddy_compress_settings settings = {.is_compact = asked.compact};
    EDDY_TRY(eddy_release_parse(&settings.oldest_reader, asked.oldest_reader, err));
    eddy_compressor *compressor = NULL;
    EDDY_TRY(eddy_compressor_new(&compressor, array->context, array->dtype, settings, err));
    eddy_arena arena = {.context = array->context};
    eddy_status status = compress_chunks(out, &arena, compressor, array, err);
    eddy_arena_reset(&arena);
    eddy_compressor_free(compressor);
    return status;
}
