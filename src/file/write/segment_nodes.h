// Choosing the stored form of each node of an array: a segment's flatbuffer, and where its buffers
// go.
#pragma once

#include "file/write/segment_writer.h"
#include "wire/flatbuffer_builder.h"

// The format's struct Buffer.
typedef struct eddy_buffer_spec {
    uint16_t padding;
    uint8_t alignment_exponent;
    uint8_t compression;
    uint32_t size;
} eddy_buffer_spec;

typedef struct eddy_segment_nodes {
    eddy_arena arena;
    eddy_flat_builder builder;
    eddy_segment_form form;
    eddy_bytes metadata; // The finished flatbuffer.
    size_t data_size;
    size_t alignment; // The greatest that a buffer needs.
    EDDY_LIST(eddy_buffer_spec) specs;
    EDDY_LIST(const uint8_t *) sources;
    EDDY_LIST(eddy_encoding_use) uses; // Their positions count from the flatbuffer's end.
} eddy_segment_nodes;

// The result borrows the array's buffers. Release it after a failure too.
eddy_status eddy_segment_nodes_make(eddy_segment_nodes *out, const eddy_array *array,
                                    eddy_segment_form form, eddy_error *err);
void eddy_segment_nodes_release(eddy_segment_nodes *nodes);
