#include "base/buffer.h"

#include "base/poison.h"
#include "base/pool.h"

// Sits in the cache line before the bytes.
typedef struct pooled_memory {
    eddy_memory base;
    eddy_loan loan;
} pooled_memory;

enum {
    HEADER_SIZE = 64
};

static void destroy_pooled(eddy_memory *memory) {
    eddy_pool_give(((pooled_memory *)memory)->loan, memory);
}

eddy_status eddy_buffer_new(eddy_buffer *out, eddy_context *context, size_t size, eddy_error *err) {
    *out = (eddy_buffer){0};
    size_t total = HEADER_SIZE + size + EDDY_SLACK;
    eddy_loan loan;
    pooled_memory *pooled = total > size ? eddy_pool_take(&loan, context, total) : NULL;
    if (pooled == NULL)
        return eddy_fail(err, EDDY_ENOMEM, "out of memory for a buffer of %zu bytes", size);
    *pooled = (pooled_memory){.base = {.refs = 1, .destroy = destroy_pooled}, .loan = loan};
    *out = (eddy_buffer){(uint8_t *)pooled + HEADER_SIZE, size, &pooled->base};
    eddy_poison(out->data + size + EDDY_SLACK, loan.size - total);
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
