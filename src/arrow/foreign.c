#include "arrow/foreign.h"

struct eddy_foreign {
    eddy_refs refs;
    eddy_context *context;
    struct ArrowArray array;
};

typedef struct foreign_memory {
    eddy_memory base;
    eddy_foreign *owner;
    const uint8_t *start;
} foreign_memory;

static void release_owner(void *object) {
    eddy_foreign *owner = object;
    if (!eddy_refs_drop(&owner->refs))
        return;
    eddy_context *context = owner->context;
    owner->array.release(&owner->array);
    eddy_free(context, owner, sizeof *owner);
    eddy_context_release(context);
}

eddy_status eddy_foreign_new(eddy_foreign **out, eddy_arena *arena, struct ArrowArray *array,
                             eddy_error *err) {
    eddy_foreign *owner = eddy_allocate(arena->context, sizeof *owner);
    if (owner == NULL) {
        array->release(array);
        return eddy_fail_memory(err);
    }
    *owner =
        (eddy_foreign){.refs = 1, .context = eddy_context_retain(arena->context), .array = *array};
    array->release = NULL;
    *out = owner;
    return eddy_arena_defer(arena, release_owner, owner, err);
}

static void destroy_memory(eddy_memory *memory) {
    eddy_foreign *owner = ((foreign_memory *)memory)->owner;
    eddy_free(owner->context, memory, sizeof(foreign_memory));
    release_owner(owner);
}

eddy_status eddy_foreign_buffer(eddy_buffer *out, eddy_arena *arena, eddy_foreign *owner,
                                const void *start, size_t offset, size_t size, eddy_error *err) {
    foreign_memory *memory = eddy_allocate(owner->context, sizeof *memory);
    if (memory == NULL)
        return eddy_fail_memory(err);
    eddy_refs_add(&owner->refs);
    *memory = (foreign_memory){{.refs = 1, .destroy = destroy_memory}, owner, start};
    *out = (eddy_buffer){(uint8_t *)start + offset, size, &memory->base};
    return eddy_buffer_tie(arena, *out, err);
}

size_t eddy_foreign_offset(eddy_buffer buffer) {
    if (buffer.memory == NULL || buffer.memory->destroy != destroy_memory)
        return 0;
    return (size_t)(buffer.data - ((foreign_memory *)buffer.memory)->start);
}
