// One Vortex file on a source: its footer, and where its segments lie.
#pragma once

#include "base/allowance.h"
#include "file/cache.h"
#include "io/source.h"
#include "types/dtype.h"
#include "wire/flatbuffer.h"

typedef struct eddy_encoding eddy_encoding;

// The encodings that serialized arrays refer to by number.
typedef struct eddy_encoding_ids {
    const eddy_bytes *ids;
    _Atomic(const eddy_encoding *) *found; // Each is looked up when a node first uses it.
    size_t count;
} eddy_encoding_ids;

typedef struct eddy_segment_place {
    uint64_t offset;
    size_t size;
} eddy_segment_place;

enum {
    EDDY_MAX_METADATA_ENTRIES = 16
};

typedef struct eddy_metadata_entry {
    eddy_bytes key;
    eddy_segment_place value;
} eddy_metadata_entry;

// Constant once open, but for its caches, so threads can share it.
typedef struct eddy_container {
    eddy_refs refs;
    eddy_context *context;
    eddy_arena arena;
    eddy_source *source;
    eddy_buffer tail; // The end of the file, from `tail_offset`. The bytes below point into it.
    uint64_t tail_offset;
    const eddy_dtype *dtype;
    uint64_t row_count;
    eddy_bytes layout;
    eddy_bytes statistics; // Empty if there are none.
    eddy_bytes segment_specs;
    size_t segment_count;
    eddy_encoding_ids encodings;
    const eddy_bytes *layout_ids;
    size_t layout_id_count;
    eddy_metadata_entry metadata[EDDY_MAX_METADATA_ENTRIES]; // The user metadata, Eddy's included.
    size_t metadata_count;
    const uint8_t *checksums; // Eight bytes for each segment, or NULL.
    uint64_t expansion_base;  // The option as it was given.
    eddy_cache cache;
} eddy_container;

// Takes over `source`, on failure too.
eddy_status eddy_container_open(eddy_container **out, eddy_source *source, size_t cache_limit,
                                uint64_t expansion_base, eddy_error *err);
eddy_container *eddy_container_retain(eddy_container *container);
void eddy_container_release(eddy_container *container);

static inline eddy_allowance eddy_container_allowance(const eddy_container *container) {
    return (eddy_allowance){
        .limit = eddy_expansion_limit(container->expansion_base, container->source->size)};
}

// Checks that the segment exists, lies within the file, and is neither compressed nor encrypted.
eddy_status eddy_container_locate(eddy_segment_place *out, const eddy_container *container,
                                  uint32_t segment, eddy_error *err);

// The value of the user metadata under `key`, which the caller releases. If there is no such entry,
// `out->memory` is NULL. For a file that Eddy wrote this reads nothing.
eddy_status eddy_container_metadata(eddy_buffer *out, const eddy_container *container,
                                    eddy_bytes key, eddy_error *err);
