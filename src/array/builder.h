// Putting one flat vector together from pieces of others.
#pragma once

#include "array/cursor.h"

// It keeps alive whatever its views and spans point into.
typedef struct eddy_builder {
    eddy_context *context;
    eddy_lane lane;
    size_t capacity;
    size_t count;
    eddy_buffer values;
    eddy_buffer valid; // Meaningful only with `has_nulls`.
    bool has_nulls;
    eddy_heap_entry *heap;
    size_t heap_count;
    size_t heap_capacity;
} eddy_builder;

// Release the builder whether or not this succeeds. A zeroed builder may be released too.
eddy_status eddy_builder_init(eddy_builder *out, eddy_context *context, eddy_lane lane,
                              uint64_t capacity, eddy_error *err);
void eddy_builder_release(eddy_builder *builder);

// A builder that is released with `binding`.
eddy_status eddy_builder_new(eddy_builder **out, eddy_binding *binding, eddy_lane lane,
                             uint64_t capacity, eddy_error *err);

// Empties it for another use.
void eddy_builder_clear(eddy_builder *builder);

// Empties it, and then gives it `count` zeroed rows, to be overwritten in any order.
void eddy_builder_blank(eddy_builder *builder, size_t count, bool are_valid);

// Points `rows->target` at the next free row, so that appending what a cursor makes copies nothing.
void eddy_builder_aim(const eddy_builder *builder, eddy_rows *rows);

// Adds the rows of a block, or any number of booleans if all calls or none give a validity. There
// must be room for them.
eddy_status eddy_builder_append(eddy_builder *builder, const eddy_vector *vector, eddy_error *err);

// Overwrites row `to[i]` with row `from[i]` of `vector`, which may be larger than a block. NULL for
// either means row `i`.
eddy_status eddy_builder_scatter(eddy_builder *builder, const uint64_t *to,
                                 const eddy_vector *vector, const uint64_t *from, size_t count,
                                 eddy_error *err);

// In a builder of one block, overwrites the rows that `take` selects with the same rows of
// `vector`. `storage` has room for a block in the builder's lane.
eddy_status eddy_builder_blend(eddy_builder *builder, const eddy_vector *vector,
                               const uint64_t *take, void *storage, eddy_error *err);

// Appends rows `start` up to `start + count` of a cursor.
eddy_status eddy_builder_append_range(eddy_builder *builder, eddy_cursor *cursor, uint64_t start,
                                      uint64_t count, eddy_error *err);

// What it holds, until it next changes.
eddy_vector eddy_builder_vector(const eddy_builder *builder);
