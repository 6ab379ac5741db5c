#include "encodings/nested/block.h"

static void reset_arena(void *arena) {
    eddy_arena_reset(arena);
}

eddy_status eddy_block_binding_new(eddy_binding **out, eddy_binding *parent, eddy_error *err) {
    eddy_binding *binding = eddy_arena_allocate(&parent->arena, sizeof *binding);
    if (binding == NULL)
        return eddy_fail_memory(err);
    *binding = (eddy_binding){.reader = parent->reader,
                              .arena = {.context = parent->reader->context},
                              .depth = parent->depth + 1};
    EDDY_TRY(eddy_arena_defer(&parent->arena, reset_arena, &binding->arena, err));
    *out = binding;
    return EDDY_OK;
}

eddy_status eddy_plain_from_vector(eddy_array **out, const eddy_vector *vector,
                                   const eddy_dtype *dtype, const uint64_t *live,
                                   eddy_binding *binding, eddy_error *err) {
    eddy_builder *builder = NULL;
    EDDY_TRY(eddy_builder_new(&builder, binding, dtype->lane, vector->count, err));
    eddy_block_bits kept;
    eddy_vector rows = *vector;
    rows.valid = eddy_block_and(kept.words, vector->valid, live);
    EDDY_TRY(eddy_builder_append(builder, &rows, err));
    EDDY_TRY(eddy_plain_from_builder(out, builder, eddy_dtype_with_nullable(dtype, true),
                                     EDDY_STRINGS_VIEW, binding, err));
    return eddy_array_tie(&binding->arena, *out, err);
}

eddy_vector eddy_block_spans(eddy_span *storage, size_t count, uint32_t size,
                             const eddy_heap_entry *source) {
    for (size_t i = 0; i < count; i++)
        storage[i] = (eddy_span){.offset = i * size, .size = size};
    eddy_vector vector = eddy_vector_flat(EDDY_LANE_SPAN, storage, count);
    vector.heap = source;
    vector.heap_count = 1;
    return vector;
}
