// Pooled bytes that grow at their end.
#pragma once

#include "base/buffer.h"

// Start it zeroed, and release `room`.
typedef struct eddy_growing_buffer {
    eddy_buffer room;
    size_t size;
} eddy_growing_buffer;

static inline eddy_bytes eddy_growing_bytes(const eddy_growing_buffer *buffer) {
    return (eddy_bytes){buffer->room.data, buffer->size};
}

// Growing moves the bytes.
eddy_status eddy_growing_append(eddy_growing_buffer *buffer, eddy_context *context,
                                const void *bytes, size_t size, eddy_error *err);
