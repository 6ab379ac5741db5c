#include "file/write/settings.h"

#include "array/edition.h"

enum {
    DEFAULT_ZONE_ROWS = 8192,
    LARGEST_GRANULE = 128 << 10,
    DEFAULT_MEMORY_LIMIT = 256 << 20,
    LEAST_MEMORY_LIMIT = 1 << 20,
    MAX_THREADS = 256,
    // Enough for a chunk of every column of an ordinary table, so that no thread runs out of work.
    QUEUE_BYTES_PER_THREAD = 16 << 20,
    LARGEST_USUAL_CHUNK = 8 << 20,
    LARGEST_CHUNK = 1 << 30,
    LARGEST_ZONE_TABLE = 128 << 10,
    TIGHT_SHARE = 128 << 10,
    LEAST_SHARE = 256
};

static uint64_t choose_granule(uint64_t zone_rows) {
    uint64_t multiple = zone_rows;
    while (multiple % EDDY_BLOCK != 0)
        multiple *= 2;
    return multiple <= LARGEST_GRANULE ? multiple : EDDY_BLOCK;
}

eddy_status eddy_write_settings_init(eddy_write_settings *out, eddy_context *context,
                                     const eddy_writer_options *options, eddy_error *err) {
    *out = (eddy_write_settings){
        .context = context,
        .is_compact = options->compact,
        .keeps_registered = options->keep_registered_encodings,
        .threads = EDDY_MIN(EDDY_MAX(options->threads, 1), MAX_THREADS),
        .chunk_rows = options->chunk_rows,
        .zone_rows = options->zone_rows > 0 ? options->zone_rows : DEFAULT_ZONE_ROWS,
        .memory_limit = options->memory_limit > 0 ? options->memory_limit : DEFAULT_MEMORY_LIMIT,
    };
    if (out->zone_rows > UINT32_MAX)
        return eddy_fail(err, EDDY_EINVAL, "a zone must have fewer than 2^32 rows");
    if (out->memory_limit < LEAST_MEMORY_LIMIT)
        return eddy_fail(err, EDDY_EINVAL,
                         "a writer's memory limit must be at least 1 MiB, not %zu bytes",
                         out->memory_limit);
    out->granule = choose_granule(out->zone_rows);
    return eddy_release_parse(&out->oldest_reader, options->oldest_reader, err);
}

// Compressing takes a few times the working bytes. Not every share is used to the full at once,
// which leaves room for that.
void eddy_write_settings_share(eddy_write_settings *settings, size_t column_count) {
    size_t limit = settings->memory_limit;
    size_t each = limit / EDDY_MAX(column_count, 1);
    size_t largest = settings->chunk_rows > 0 ? LARGEST_CHUNK : LARGEST_USUAL_CHUNK;
    largest = EDDY_MIN(largest, limit / 32);
    settings->queue_bytes = EDDY_MIN(limit / 8, (size_t)settings->threads * QUEUE_BYTES_PER_THREAD);
    settings->working_bytes = limit / 16;
    settings->idle_bytes = limit / 16;
    // In a very wide table, chunks that fill a packed block gain more than dictionaries would.
    settings->carried_bytes = each < TIGHT_SHARE ? each / 16 : each / 4;
    settings->chunk_bytes =
        EDDY_MAX(EDDY_MIN(each / 2 - settings->carried_bytes, largest), LEAST_SHARE);
    settings->zone_bytes = EDDY_MAX(EDDY_MIN(each / 32, LARGEST_ZONE_TABLE), LEAST_SHARE);
}

eddy_status eddy_write_compress_once(eddy_array **out, const eddy_write_settings *settings,
                                     const eddy_vector *values, const eddy_dtype *dtype,
                                     eddy_role role, eddy_error *err) {
    *out = NULL;
    eddy_compressor *compressor = NULL;
    EDDY_TRY(eddy_compressor_new(&compressor, settings->context, dtype,
                                 eddy_write_compression(settings, role), err));
    eddy_status status = eddy_compress_values(out, compressor, values, err);
    eddy_compressor_free(compressor);
    return status;
}
