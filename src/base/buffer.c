#include "base/buffer.h"

#include "base/poison.h"
#include "base/pool.h"

// Sits in the cache line before the bytes.
typedef struct pooled_memory {
    eddy_memory base;
    eddy_context *context;
    size_t size;
} pooled_memory;

enum {
    HEADER_SIZE = 64
};

static void destroy_pooled(eddy_memory *memory) {
    pooled_memory *pooled = (pooled_memory *)memory;
    eddy_context *context = pooled->context;
    eddy_pool_give(context, pooled, pooled->size);
    eddy_context_release(context);
}

eddy_status eddy_buffer_new(eddy_buffer *out, eddy_context *context, size_t size, eddy_error *err) {
    *out = (eddy_buffer){0};
    size_t total = HEADER_SIZE + size + EDDY_SLACK;
    pooled_memory *pooled = total > size ? eddy_pool_take(context, &total) : NULL;
    if (pooled == NULL)
        return eddy_fail(err, EDDY_ENOMEM, "out of memory for a buffer of %zu bytes", size);
    *pooled = (pooled_memory){
        .base = {.refs = 1, .destroy = destroy_pooled},
        .context = eddy_context_retain(context),
        .size = total,
    };
    *out = (eddy_buffer){(uint8_t *)pooled + HEADER_SIZE, size, &pooled->base};
    eddy_poison(out->data + size + EDDY_SLACK, total - HEADER_SIZE - size - EDDY_SLACK);
    return EDDY_OK;
}

eddy_status eddy_buffer_new_items(eddy_buffer *out, eddy_context *context, uint64_t count,
                                  size_t item_size, eddy_error *err) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size))
        size = SIZE_MAX;
    return eddy_buffer_new(out, context, size, err);
}

eddy_status eddy_buffer_new_copy(eddy_buffer *out, eddy_context *context, const void *bytes,
                                 size_t size, eddy_error *err) {
    EDDY_TRY(eddy_buffer_new(out, context, size, err));
    eddy_copy(out->data, bytes, size);
    return EDDY_OK;
}
