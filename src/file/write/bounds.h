// The least and greatest of some rows, and their counts of nulls and NaN.
#pragma once

#include "array/vector.h"
#include "eddy/statistics.h"

// Stored bounds of strings have at most this many bytes.
enum {
    EDDY_BOUND_BYTES = 64
};

// All bytes past the value are zero.
typedef union eddy_bound {
    eddy_number number;
    struct {
        uint8_t size;
        uint8_t bytes[EDDY_BOUND_BYTES + 1]; // One more than is stored shows that it was cut.
    } text;
} eddy_bound;

// Start it zeroed.
typedef struct eddy_bounds {
    uint64_t row_count;
    uint64_t null_count;
    uint64_t nan_count;
    bool has_values; // Some row is neither null nor NaN, and is not nested.
    eddy_bound min;
    eddy_bound max;
} eddy_bounds;

static inline bool eddy_dtype_has_bounds(const eddy_dtype *dtype) {
    return dtype->lane != EDDY_LANE_SPAN && dtype->storage->kind != EDDY_KIND_NULL;
}

// Adds `count` rows of flat `values` from `start`. `scratch` has eddy_block_size() of their lane.
void eddy_bounds_add(eddy_bounds *bounds, const eddy_vector *values, size_t start, size_t count,
                     void *scratch, eddy_isa isa);

// The same for rows that `codes` picks from strings with no nulls, of which there are at most a
// block. It is faster where most rows tie with a bound.
void eddy_bounds_add_coded(eddy_bounds *bounds, const eddy_vector *entries,
                           const eddy_vector *codes, size_t start, size_t count);

void eddy_bounds_merge(eddy_bounds *into, const eddy_bounds *other, eddy_lane lane);

// These shorten a string to what can be stored. The second returns false if nothing that short is
// as great.
void eddy_bound_cut_below(eddy_bound *bound, bool is_utf8);
bool eddy_bound_cut_above(eddy_bound *bound, bool is_utf8);

static inline eddy_bytes eddy_bound_text(const eddy_bound *bound) {
    return (eddy_bytes){bound->text.bytes, bound->text.size};
}

// The caller releases `*out`.
eddy_status eddy_bounds_statistics(eddy_statistics *out, eddy_context *context,
                                   const eddy_bounds *bounds, const eddy_dtype *dtype,
                                   eddy_error *err);
