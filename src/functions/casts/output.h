// Room for the strings or UUIDs that a cast makes.
#pragma once

#include "array/function.h"
#include "types/clock.h"

// It is a call's state.
typedef struct eddy_cast_output {
    eddy_heap_entry heap; // Its bytes are as long as was asked for.
    size_t used;
    eddy_clock *clock; // Of the argument's zone, if it has one other than UTC.
} eddy_cast_output;

// Each block gets a buffer of its own, since whoever takes the result may keep it.
eddy_status eddy_cast_output_begin(eddy_cast_output **out, eddy_call *call, size_t size,
                                   eddy_error *err);

// Where the next string goes.
static inline uint8_t *eddy_cast_output_next(const eddy_cast_output *output) {
    return output->heap.bytes.data + output->used;
}

// The view of the `size` bytes that were written there.
static inline eddy_view eddy_cast_output_take(eddy_cast_output *output, size_t size) {
    eddy_view view =
        eddy_view_of((eddy_bytes){eddy_cast_output_next(output), size}, 0, (uint32_t)output->used);
    output->used += size > EDDY_INLINE_SIZE ? size : 0;
    return view;
}

// The call's result, whose views or spans are in its storage.
eddy_vector eddy_cast_output_end(eddy_cast_output *output, const eddy_call *call);
