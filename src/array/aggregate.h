// Aggregates, as the engine sees them.
#pragma once

#include "array/vector.h"
#include "eddy/aggregate.h"

// A state is `state_size` bytes aligned to 16, and starts zeroed. Every call gets the input's
// dtype.
typedef struct eddy_aggregate {
    size_t struct_size;
    const char *id; // As SQL spells it.
    size_t state_size;
    // If set, `update` gets the input's validity, as booleans, in place of its values.
    bool needs_only_validity;
    // The type rule: fails with EDDY_ETYPE where the aggregate does not apply.
    eddy_status (*result_dtype)(const eddy_dtype **out, eddy_context *context,
                                const eddy_dtype *input, eddy_error *err);
    // Adds the valid rows of a vector in any form. `spare` has room for a block in the widest lane.
    eddy_status (*update)(void *state, eddy_context *context, const eddy_dtype *input,
                          const eddy_vector *vector, void *spare, eddy_error *err);
    // Adds the rows behind `later`, which stays the caller's to release.
    eddy_status (*merge)(void *state, eddy_context *context, const eddy_dtype *input,
                         const void *later, eddy_error *err);
    eddy_status (*finish)(eddy_scalar **out, eddy_context *context, const eddy_dtype *input,
                          const void *state, eddy_error *err);
    // Optional: frees what a state owns.
    void (*release)(void *state, eddy_context *context);
} eddy_aggregate;
