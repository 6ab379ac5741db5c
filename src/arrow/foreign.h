// Buffers that belong to an imported Arrow array.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "eddy/arrow_abi.h"

typedef struct eddy_foreign eddy_foreign;

// Moves from `array`, on failure too. It is released once `arena` is reset and no buffer is left.
eddy_status eddy_foreign_new(eddy_foreign **out, eddy_arena *arena, struct ArrowArray *array,
                             eddy_error *err);

// The `size` bytes at `offset` in one of its buffers. `arena` holds the reference.
eddy_status eddy_foreign_buffer(eddy_buffer *out, eddy_arena *arena, eddy_foreign *owner,
                                const void *start, size_t offset, size_t size, eddy_error *err);

// How far into an Arrow buffer `buffer` starts, or 0 if it is not part of one.
size_t eddy_foreign_offset(eddy_buffer buffer);
