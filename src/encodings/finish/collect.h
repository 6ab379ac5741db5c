// Carrying out a plan of reads.
#pragma once

#include "encodings/bounds.h"
#include "encodings/finish/read_plan.h"

// The plan's sources have `dtype`. Release `out` whether or not this succeeds.
eddy_status eddy_plan_collect(eddy_builder *out, const eddy_read_plan *plan,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err);

// Takes strings or nested values a block at a time, while they are in cache. It is the first member
// of its maker's own struct.
typedef struct eddy_block_sink {
    // The rows have just been appended to `rows`. The sink may change that builder, but must leave
    // room for the next block.
    eddy_status (*add_flat)(struct eddy_block_sink *sink, const eddy_vector *block,
                            eddy_error *err);
    // Only the `selection` comes out, and of those only the `filled` rows are neither null nor
    // blank. NULL means all.
    eddy_status (*add_bounds)(struct eddy_block_sink *sink, const eddy_vector *block,
                              const uint64_t *selection, const uint64_t *filled, eddy_error *err);
    // Optional: may take a block of codes, none of whose rows is blank, before they are looked up.
    eddy_status (*add_codes)(bool *is_taken, struct eddy_block_sink *sink, const eddy_vector *block,
                             eddy_error *err);
    // Unless so, its bounds have no selection, and the rows that are not filled are empty.
    bool skips_unwanted_rows;
    eddy_builder rows;
    eddy_builder valid;         // A boolean for each row so far.
    eddy_bounds_target *target; // Of the next read, in which the sink may offer room.
} eddy_block_sink;

// Sets up the sink's builders, with room for `capacity` rows, and feeds it. Release the sink
// whether or not this succeeds.
eddy_status eddy_plan_feed(eddy_block_sink *sink, uint64_t capacity, const eddy_read_plan *plan,
                           const eddy_dtype *dtype, const eddy_binding *binding, eddy_error *err);
void eddy_block_sink_release(eddy_block_sink *sink);

// Appends a block's validity, where NULL means all valid, to a builder of booleans.
eddy_status eddy_append_validity(eddy_builder *out, const uint64_t *valid, size_t count,
                                 eddy_error *err);
