// Plain arrays that live for one block, for code that works on nested values a row at a time.
#pragma once

#include "encodings/finish/parts.h"

// A binding below `parent`, which may be reset for each block. It is also reset with `parent`.
eddy_status eddy_block_binding_new(eddy_binding **out, eddy_binding *parent, eddy_error *err);

// The rows of `vector` as a finished array that belongs to `binding`. Rows outside `live`, which
// may be NULL, are not followed and come out null.
eddy_status eddy_plain_from_vector(eddy_array **out, const eddy_vector *vector,
                                   const eddy_dtype *dtype, const uint64_t *live,
                                   eddy_binding *binding, eddy_error *err);

// A vector in `storage` whose row i is the `size` rows of `source` from i * size.
eddy_vector eddy_block_spans(eddy_span *storage, size_t count, uint32_t size,
                             const eddy_heap_entry *source);
