// Finishing text and binary values as views.
#include "encodings/finish/parts.h"

static const uint64_t *valid_words(const eddy_builder *builder, const eddy_array_parts *parts) {
    return parts->validity != NULL ? (const uint64_t *)builder->valid.data : NULL;
}

// 0 in a null row.
static inline uint32_t size_at(const eddy_view *views, const uint64_t *valid, size_t row) {
    return views[row].size & (0 - (uint32_t)eddy_bit_or_all(valid, row));
}

static uint64_t heap_bytes_used(const eddy_builder *builder, const uint64_t *valid) {
    const eddy_view *views = (const eddy_view *)builder->values.data;
    uint64_t used = 0;
    for (size_t i = 0; i < builder->count; i++) {
        uint32_t size = size_at(views, valid, i);
        used += size > EDDY_INLINE_SIZE ? size : 0;
    }
    return used;
}

static bool needs_own_heap(const eddy_builder *builder, const uint64_t *valid) {
    uint64_t held = 0;
    for (size_t i = 0; i < builder->heap_count; i++) {
        // Arrow's offsets are signed.
        if (builder->heap[i].bytes.size > INT32_MAX)
            return true;
        held += builder->heap[i].bytes.size;
    }
    // A heap that is not much larger than the views themselves is not worth a pass over them.
    return eddy_heap_is_wasteful(held, builder->count * sizeof(eddy_view)) &&
           eddy_heap_is_wasteful(held, heap_bytes_used(builder, valid));
}

typedef EDDY_LIST(eddy_buffer) buffer_list;

static void release_buffers(buffer_list *list) {
    for (size_t i = 0; i < list->count; i++)
        eddy_buffer_release(&list->items[i]);
}

static eddy_status add_buffer(buffer_list *list, eddy_arena *arena, size_t size, eddy_error *err) {
    EDDY_TRY(eddy_list_push(arena, list, err, (eddy_buffer){0}));
    return eddy_buffer_new(&list->items[list->count - 1], arena->context, size, err);
}

// Copies the strings into new buffers of at most 2 GiB, and points `views` at those.
static eddy_status copy_heap(buffer_list *heap, eddy_view *views, eddy_arena *arena,
                             const eddy_builder *builder, const uint64_t *valid, eddy_error *err) {
    const eddy_view *old = (const eddy_view *)builder->values.data;
    uint64_t left = heap_bytes_used(builder, valid);
    size_t room = 0;
    for (size_t i = 0; i < builder->count; i++) {
        views[i] = eddy_bit_or_all(valid, i) ? old[i] : (eddy_view){0};
        size_t size = views[i].size;
        if (size <= EDDY_INLINE_SIZE)
            continue;
        if (size > INT32_MAX)
            return eddy_fail(err, EDDY_ELIMIT, "one string is longer than Arrow's 2 GiB");
        if (size > room) {
            room = EDDY_MIN(left, INT32_MAX);
            EDDY_TRY(add_buffer(heap, arena, room, err));
            heap->items[heap->count - 1].size = 0;
        }
        eddy_buffer *last = &heap->items[heap->count - 1];
        memcpy(last->data + last->size, eddy_view_bytes(&old[i], builder->heap).data, size);
        views[i].source = (uint32_t)(heap->count - 1);
        views[i].offset = (uint32_t)last->size;
        last->size += size;
        room -= size;
        left -= size;
    }
    return EDDY_OK;
}

eddy_status eddy_finish_views(eddy_array **out, const eddy_builder *builder, eddy_array_parts parts,
                              eddy_allowance *allowance, eddy_error *err) {
    const uint64_t *valid = valid_words(builder, &parts);
    eddy_arena arena = {.context = builder->context};
    buffer_list buffers = {0};
    eddy_buffer own_views = {0};
    eddy_buffer views = eddy_buffer_slice(builder->values, 0, builder->count * sizeof(eddy_view));
    bool is_copied = needs_own_heap(builder, valid);
    eddy_status status = EDDY_OK;
    if (is_copied) {
        EDDY_TRY(eddy_allowance_spend(allowance, heap_bytes_used(builder, valid),
                                      "the strings of a batch", err));
        status = eddy_buffer_new(&own_views, builder->context, views.size, err);
        views = own_views;
        if (status == EDDY_OK)
            status = copy_heap(&buffers, (eddy_view *)views.data, &arena, builder, valid, err);
    } else {
        for (size_t i = 0; i < builder->heap_count && status == EDDY_OK; i++)
            status = eddy_list_push(&arena, &buffers, err, builder->heap[i].bytes);
    }
    if (status == EDDY_OK)
        status = eddy_list_push(&arena, &buffers, err, views);
    if (status == EDDY_OK) {
        parts.encoding = &eddy_encoding_varbinview;
        parts.buffers = buffers.items;
        parts.buffer_count = buffers.count--;
        status = eddy_array_make(out, builder->context, &parts, err);
    }
    if (is_copied)
        release_buffers(&buffers);
    eddy_buffer_release(&own_views);
    eddy_arena_reset(&arena);
    return status;
}
