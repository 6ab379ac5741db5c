// The inside of a container writer, which container_writer.c and footer_writer.c share.
#pragma once

#include "base/growing_buffer.h"
#include "file/container.h"
#include "file/write/container_writer.h"
#include "wire/flatbuffer_builder.h"

// The format's struct SegmentSpec.
typedef struct eddy_segment_spec {
    uint64_t offset;
    uint32_t size;
    uint8_t alignment_exponent;
    uint8_t reserved[3];
} eddy_segment_spec;

struct eddy_container_writer {
    eddy_context *context;
    eddy_sink *sink;
    const eddy_dtype *dtype;
    unsigned oldest_reader;
    bool omits_checksums;
    uint64_t size;
    eddy_growing_buffer waiting; // Small pieces, which go to the sink together.

    eddy_growing_buffer segment_specs;
    eddy_growing_buffer checksums;
    eddy_encodings_used encodings;

    eddy_flat_builder layouts;
    size_t layout_count;
    eddy_stored_layout layout_kinds[EDDY_STORED_LAYOUT_COUNT]; // In order of first use.
    size_t layout_kind_count;

    eddy_flat_builder statistics;
    eddy_growing_buffer statistics_entries;

    eddy_arena arena;
    eddy_bytes keys[EDDY_MAX_METADATA_ENTRIES];
    eddy_bytes values[EDDY_MAX_METADATA_ENTRIES];
    size_t entry_count;
};

// Adds bytes to the file. They may wait until eddy_container_flush().
eddy_status eddy_container_emit(eddy_container_writer *writer, eddy_bytes bytes, eddy_error *err);
eddy_status eddy_container_flush(eddy_container_writer *writer, eddy_error *err);
