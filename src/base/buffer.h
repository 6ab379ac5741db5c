// Reference-counted memory, and ranges of it.
#pragma once

#include "base/context.h"

// A buffer from eddy_buffer_new() may be read and written this far past its end.
enum {
    EDDY_SLACK = 128
};

// Whatever keeps some bytes alive: pooled memory, an Arrow array, a segment of a file.
typedef struct eddy_memory {
    eddy_refs refs;
    void (*destroy)(struct eddy_memory *memory);
    // Set while only some of the bytes are there. Such memory stays on the thread that made it.
    eddy_status (*load)(struct eddy_memory *memory, const uint8_t *from, size_t size,
                        eddy_error *err);
} eddy_memory;

// A range of memory, passed by value. Whether it holds a reference is up to its holder.
typedef struct eddy_buffer {
    uint8_t *data;
    size_t size;
    eddy_memory *memory; // NULL for static bytes, and for no buffer at all.
} eddy_buffer;

// Uninitialised pooled bytes, aligned to 64.
eddy_status eddy_buffer_new(eddy_buffer *out, eddy_context *context, size_t size, eddy_error *err);

// Room for `count` items, where the product may overflow.
eddy_status eddy_buffer_new_items(eddy_buffer *out, eddy_context *context, uint64_t count,
                                  size_t item_size, eddy_error *err);

eddy_status eddy_buffer_new_copy(eddy_buffer *out, eddy_context *context, const void *bytes,
                                 size_t size, eddy_error *err);

static inline eddy_buffer eddy_buffer_retain(eddy_buffer buffer) {
    if (buffer.memory != NULL)
        eddy_refs_add(&buffer.memory->refs);
    return buffer;
}

// Also empties `*buffer`.
static inline void eddy_buffer_release(eddy_buffer *buffer) {
    if (buffer->memory != NULL && eddy_refs_drop(&buffer->memory->refs))
        buffer->memory->destroy(buffer->memory);
    *buffer = (eddy_buffer){0};
}

// Takes no reference of its own.
static inline eddy_buffer eddy_buffer_slice(eddy_buffer buffer, size_t offset, size_t size) {
    return (eddy_buffer){offset > 0 ? buffer.data + offset : buffer.data, size, buffer.memory};
}

static inline eddy_bytes eddy_buffer_bytes(eddy_buffer buffer) {
    return (eddy_bytes){buffer.data, buffer.size};
}

static inline bool eddy_buffer_is_partial(eddy_buffer buffer) {
    return buffer.memory != NULL && buffer.memory->load != NULL;
}

// Makes sure that a range, which must lie within the buffer, can be read.
static inline eddy_status eddy_buffer_load(eddy_buffer buffer, size_t offset, size_t size,
                                           eddy_error *err) {
    if (!eddy_buffer_is_partial(buffer) || size == 0)
        return EDDY_OK;
    return buffer.memory->load(buffer.memory, buffer.data + offset, size, err);
}

static inline eddy_status eddy_buffer_load_all(eddy_buffer buffer, eddy_error *err) {
    return eddy_buffer_load(buffer, 0, buffer.size, err);
}
