// Choosing encodings for a column, one chunk after another.
#pragma once

#include "encodings/encoder.h"

// One chunk, and each array nested in it, has fewer rows than this.
#define EDDY_MAX_CHUNK_ROWS ((uint64_t)1 << 31)

typedef struct eddy_compress_settings {
    bool is_compact;
    unsigned oldest_reader; // From EDDY_FIRST_READER to EDDY_LATEST_READER.
    eddy_role role;         // EDDY_ROLE_CODES and EDDY_ROLE_ENTRIES are for a shared dictionary.
} eddy_compress_settings;

// Carries what it learns from one chunk to the next. Its results depend only on its settings and on
// the values of the chunks that it has seen, in order: not on how those were encoded, what lay
// under their nulls, or the instruction set. It is small until used, and for one thread at a time.
typedef struct eddy_compressor eddy_compressor;

eddy_status eddy_compressor_new(eddy_compressor **out, eddy_context *context,
                                const eddy_dtype *dtype, eddy_compress_settings settings,
                                eddy_error *err);
void eddy_compressor_free(eddy_compressor *compressor);

// Compresses any array of the compressor's dtype, whether plain, compressed or lazy. The caller
// owns `*out`, which shares no memory with the input and has only nodes that the oldest reader
// knows. Fails with EDDY_EINVAL if that reader has no encoding for the dtype.
eddy_status eddy_compress_chunk(eddy_array **out, eddy_compressor *compressor,
                                const eddy_array *chunk, eddy_error *err);

// The same for flat values as encoder.h describes them, such as eddy_builder_vector(). Unless they
// are nested, this saves a copy.
eddy_status eddy_compress_values(eddy_array **out, eddy_compressor *compressor,
                                 const eddy_vector *values, eddy_error *err);

// Roughly eddy_stored_size() of what flat values, not nested, would compress to without a
// dictionary. Far cheaper than compressing them. Give the codes of a dictionary EDDY_ROLE_CODES.
eddy_status eddy_compress_estimate(uint64_t *out, eddy_context *context, const eddy_vector *values,
                                   const eddy_dtype *dtype, eddy_compress_settings settings,
                                   eddy_error *err);
