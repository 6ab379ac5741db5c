#include "functions/casts/output.h"

static void release_heap(void *state) {
    eddy_cast_output *output = state;
    eddy_buffer_release(&output->heap.bytes);
    eddy_array_release((eddy_array *)output->heap.array);
    output->heap.array = NULL;
    output->used = 0;
}

static eddy_status open_state(eddy_call *call, eddy_error *err) {
    eddy_arena *arena = &call->binding->arena;
    eddy_cast_output *output = eddy_arena_zeroed(arena, 1, sizeof *output);
    if (output == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_arena_defer(arena, release_heap, output, err));
    EDDY_TRY(eddy_clock_open(&output->clock, arena, call->node->children[0]->dtype->zone, err));
    *call->state = output;
    return EDDY_OK;
}

eddy_status eddy_cast_output_begin(eddy_cast_output **out, eddy_call *call, size_t size,
                                   eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(open_state(call, err));
    *out = *call->state;
    release_heap(*out);
    if (size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "a cast of %d rows would make over 2 GiB of strings",
                         EDDY_BLOCK);
    EDDY_TRY(eddy_allowance_check(&call->binding->reader->allowance, size, "cast strings", err));
    return eddy_buffer_new(&(*out)->heap.bytes, call->node->context, size, err);
}

eddy_vector eddy_cast_output_end(eddy_cast_output *output, const eddy_call *call) {
    output->heap.bytes.size = output->used;
    eddy_vector result = eddy_vector_flat(call->node->dtype->lane, call->storage, call->count);
    result.heap = &output->heap;
    result.heap_count = 1;
    return result;
}
