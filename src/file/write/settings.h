// A writer's options, checked, and the division of its memory limit.
#pragma once

#include "base/watch.h"
#include "compress/compress.h"
#include "eddy/writer.h"

typedef struct eddy_write_settings {
    eddy_context *context;
    eddy_watch *watch; // The writer's.
    bool is_compact;
    bool keeps_registered;
    unsigned oldest_reader;
    unsigned threads;
    uint64_t chunk_rows; // 0 leaves it to the size of the values.
    uint64_t zone_rows;
    uint64_t granule; // Chunks end at multiples of this where they can: whole zones and blocks.
    size_t memory_limit;

    // Bytes for all the chunks that wait in the queue, and for those that are being compressed.
    size_t queue_bytes;
    size_t working_bytes;
    size_t idle_bytes; // For the context's pool, which keeps what the writer lets go of.
    // Bytes for each column. These shape the file, so they must not depend on the threads.
    size_t chunk_bytes;
    size_t carried_bytes; // A shared dictionary, or what compressors have learnt.
    size_t zone_bytes;
} eddy_write_settings;

eddy_status eddy_write_settings_init(eddy_write_settings *out, eddy_context *context,
                                     const eddy_writer_options *options, eddy_error *err);

// Fills in the bytes.
void eddy_write_settings_share(eddy_write_settings *settings, size_t column_count);

static inline eddy_compress_settings eddy_write_compression(const eddy_write_settings *settings,
                                                            eddy_role role) {
    return (eddy_compress_settings){settings->is_compact, settings->oldest_reader, role};
}

// Compresses flat values that have no successors.
eddy_status eddy_write_compress_once(eddy_array **out, const eddy_write_settings *settings,
                                     const eddy_vector *values, const eddy_dtype *dtype,
                                     eddy_role role, eddy_error *err);

// The lane in which a column's values are summarised and compressed.
static inline eddy_lane eddy_working_lane(const eddy_dtype *dtype) {
    bool is_short = dtype->storage->kind == EDDY_KIND_DECIMAL && dtype->storage->precision <= 18;
    return is_short ? EDDY_LANE_I64 : dtype->lane;
}
