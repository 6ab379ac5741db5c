// A user's row function, as its context keeps it.
#pragma once

#include "array/function.h"
#include "eddy/row_function.h"

typedef struct eddy_user_function {
    eddy_entry entry;
    eddy_function function;  // Its id is the name.
    eddy_row_function given; // With the defaults filled in, and pointing at copies.
    eddy_row_kernel kernel;
    void (*loop)(const eddy_row_block *block); // For the context's instruction set.
    bool skips_rows;                           // Those that are null or unwanted.
    const struct eddy_operator *callee;        // How SQL reaches it.
    // A dtype retains its context, so those that `given` names belong to this other one.
    eddy_context *dtype_context;
    eddy_arena arena; // Holds the strings, the dtypes and the callee.
} eddy_user_function;

// Checks and copies a definition. The result must then go to eddy_user_function_add() or
// eddy_user_function_free().
eddy_status eddy_user_function_new(eddy_user_function **out, eddy_context *context,
                                   const eddy_row_function *definition, eddy_error *err);
eddy_status eddy_user_function_add(eddy_context *context, eddy_user_function *function,
                                   eddy_error *err);
// Does not release the user's pointer.
void eddy_user_function_free(eddy_user_function *function, eddy_context *context);

// The next function called `name` in any case, or the first if `after` is NULL.
const eddy_user_function *eddy_user_function_next(const eddy_context *context, eddy_bytes name,
                                                  const eddy_user_function *after);

// A lazy call on arguments of the function's own types.
eddy_status eddy_user_function_call(eddy_array **out, const eddy_user_function *function,
                                    eddy_array *const *arguments, eddy_error *err);

// Says that no function called `name` takes these types, and which they do take.
__attribute__((cold)) void eddy_user_function_mismatch(eddy_error *err, const eddy_context *context,
                                                       eddy_bytes name,
                                                       const eddy_dtype *const *types,
                                                       size_t count);

// row_driver.c
eddy_status eddy_user_function_run(eddy_vector *out, eddy_call *call, eddy_error *err);

enum {
    EDDY_STRETCH = 16 * EDDY_BLOCK
};

// The same for whole blocks, up to EDDY_STRETCH rows, whose results go flat into the storage. No
// argument is boolean. It declines a call that needs more than the loop, or in which a live row
// fails, and that is then to run block by block.
eddy_status eddy_user_function_run_stretch(bool *is_done, eddy_call *call, eddy_error *err);
