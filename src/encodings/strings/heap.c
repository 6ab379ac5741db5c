#include "encodings/strings/heap.h"

// Both leave room for a buffer's header and slack within one of the pool's sizes.
enum {
    SMALL_BUFFER = 1024 - 256,
    LARGE_BUFFER = 256 * 1024 - 256
};

static void release_heap(void *object) {
    eddy_string_heap *heap = object;
    eddy_string_heap_restart(heap);
    eddy_allowance_release(heap->allowance, &heap->buffer);
}

eddy_status eddy_string_heap_init(eddy_string_heap *heap, eddy_binding *binding, eddy_error *err) {
    heap->arena = &binding->arena;
    heap->allowance = &binding->reader->allowance;
    return eddy_arena_defer(heap->arena, release_heap, heap, err);
}

void eddy_string_heap_restart(eddy_string_heap *heap) {
    for (size_t i = 0; i < heap->entries.count; i++)
        eddy_allowance_release(heap->allowance, &heap->entries.items[i].bytes);
    heap->entries.count = 0;
    heap->is_listed = false;
    if (heap->buffer.memory != NULL && eddy_refs_is_sole(&heap->buffer.memory->refs))
        heap->used = 0;
}

eddy_status eddy_string_heap_share(uint32_t *source, eddy_string_heap *heap, eddy_buffer buffer,
                                   eddy_error *err) {
    *source = (uint32_t)heap->entries.count;
    EDDY_TRY(eddy_list_push(heap->arena, &heap->entries, err, (eddy_heap_entry){.bytes = buffer}));
    eddy_buffer_retain(buffer);
    return EDDY_OK;
}

static eddy_status take_buffer(eddy_string_heap *heap, size_t needed, eddy_error *err) {
    size_t size = heap->expects_more ? LARGE_BUFFER : EDDY_MIN(2 * heap->buffer.size, LARGE_BUFFER);
    size = EDDY_MAX(EDDY_MAX(size, SMALL_BUFFER), needed);
    eddy_allowance_release(heap->allowance, &heap->buffer);
    heap->used = 0;
    heap->is_listed = false;
    EDDY_TRY(eddy_allowance_spend(heap->allowance, size, "decoded strings", err));
    return eddy_buffer_new(&heap->buffer, heap->arena->context, size, err);
}

eddy_status eddy_string_heap_reserve(eddy_string_room *out, eddy_string_heap *heap, uint64_t size,
                                     eddy_error *err) {
    if (size > EDDY_MAX_STRING_SIZE)
        return eddy_fail(err, EDDY_ELIMIT, "a string is longer than the limit of 2 GiB");
    if (heap->buffer.memory == NULL || size > heap->buffer.size - heap->used)
        EDDY_TRY(take_buffer(heap, size, err));
    if (!heap->is_listed) {
        eddy_buffer used = eddy_buffer_slice(heap->buffer, 0, heap->used);
        EDDY_TRY(eddy_string_heap_share(&heap->source, heap, used, err));
        heap->is_listed = true;
    }
    *out = (eddy_string_room){heap->buffer.data, (uint32_t)heap->used, heap->source};
    return EDDY_OK;
}

eddy_status eddy_string_heap_copy(eddy_view *out, eddy_string_heap *heap, eddy_bytes text,
                                  eddy_error *err) {
    eddy_string_room room = {0};
    if (text.size > EDDY_INLINE_SIZE) {
        EDDY_TRY(eddy_string_heap_reserve(&room, heap, text.size, err));
        memcpy(room.bytes + room.offset, text.data, text.size);
        eddy_string_heap_commit(heap, text.size);
    }
    *out = eddy_view_of(text, room.source, room.offset);
    return EDDY_OK;
}
