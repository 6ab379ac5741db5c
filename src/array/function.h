// Scalar functions, as the engine sees them.
#pragma once

#include "array/cursor.h"
#include "array/predicate.h"

// How a function treats nulls and demand. Its validity is derived from this.
typedef enum eddy_null_class {
    // Null exactly where an argument is. It supplies `run`; the engine itself does the classes
    // below.
    EDDY_CLASS_STRICT,
    EDDY_CLASS_AND,
    EDDY_CLASS_OR,
    EDDY_CLASS_NOT,
    EDDY_CLASS_VALIDITY, // Whether its argument is valid.
    EDDY_CLASS_MASK,     // The first argument where the second is true.
    EDDY_CLASS_CASE,     // Conditions and values in turn, and then the else.
    // Like a strict function, but `run` may add nulls of its own, so the result is always nullable
    // and its validity costs its values. `as_predicate` and `is_identity` are not used.
    EDDY_CLASS_ADDS_NULLS,
} eddy_null_class;

enum {
    EDDY_MAX_STRICT_ARGUMENTS = 4
};

// The lanes of numbers that vector kernels compare as they are.
static inline bool eddy_lane_has_kernels(eddy_lane lane) {
    return (lane <= EDDY_LANE_F64 && lane != EDDY_LANE_F16) || lane == EDDY_LANE_I128;
}

// One block's work for a strict function.
typedef struct eddy_call {
    const eddy_array *node; // Gives the dtypes, and the options through eddy_function_options().
    // Flat or constant, never coded or all null. The kernel may change these copies. If all are
    // constant the count is 1.
    eddy_vector arguments[EDDY_MAX_STRICT_ARGUMENTS];
    size_t count;
    const uint64_t *live; // The rows that are valid and wanted, or NULL for all.
    eddy_isa isa;
    // Room for a block in the result dtype's lane. It is the caller's final place if `is_final`,
    // and then a narrower lane saves nothing.
    void *storage;
    bool is_final;
    // For each argument, free room for a block in the widest lane.
    void *spare[EDDY_MAX_STRICT_ARGUMENTS];
    eddy_binding *binding; // Owns whatever the kernel keeps in `*state` from block to block.
    void **state;
    // Free room for a block of bits. With EDDY_CLASS_ADDS_NULLS the kernel leaves in `out->valid`
    // the rows that it has a value for: these bits, others, or NULL for all.
    uint64_t *valid_storage;

    // A kernel that finds failures sets the first two, and a bit in `failed` for each failing row
    // and for no other. It need not care whether they are live.
    eddy_status failure;
    const char *reason; // Static text, such as "overflow in multiplication".
    eddy_block_bits failed;
} eddy_call;

typedef struct eddy_function {
    size_t struct_size;
    const char *id;
    eddy_null_class null_class;
    // It must not run on a dictionary in place of the rows, because it is unsafe on values that no
    // wanted row has, or because its results change over time.
    bool must_see_rows;
    // It looks only at the sizes of lists, so a scan need not fetch their elements.
    bool needs_only_sizes;
    // Gives values that do not point into the arguments' data; the engine adds the validity. It
    // returns an error only for trouble such as lack of memory, never for a row.
    eddy_status (*run)(eddy_vector *out, eddy_call *call, eddy_error *err);
    // Optional, for a strict function of two arguments that gives booleans and never fails: does
    // any number of rows, null or not, of flat values in a lane that eddy_lane_has_kernels().
    void (*run_flat)(uint64_t *out, const eddy_array *node, const void *left, const void *right,
                     size_t count, eddy_isa isa);
    // Optional: if the node tests one argument against constants, sets `*argument` to its index and
    // describes the test, using `arena`. Otherwise leaves `*argument` alone. With this, `run` is
    // needed only for the other cases.
    eddy_status (*as_predicate)(eddy_predicate *out, size_t *argument, const eddy_array *node,
                                eddy_arena *arena, eddy_error *err);
    // Optional: whether the node gives its one argument's stored values unchanged, as a cast from
    // i32 to i64 does. It then costs nothing, and predicates pass through it.
    bool (*is_identity)(const eddy_array *node);
    // Optional: if the other arguments are constants, and a greater stored integer in the first
    // never gives a lesser result, gives the result for `value` and returns true. The row fails if
    // and only if the dtype cannot store that. Tests of the result then become tests of the
    // argument.
    bool (*apply_in_order)(eddy_i128 *out, const eddy_array *node, eddy_i128 value);
    void (*describe)(eddy_printer *printer, const eddy_array *node);
} eddy_function;

// A lazy call. Whoever makes one has applied the function's type rule.
typedef struct eddy_function_parts {
    const eddy_function *function;
    const eddy_dtype *dtype;      // A strict function's is made as nullable as its arguments.
    eddy_array *const *arguments; // At least one. They become the node's children.
    size_t argument_count;
    uint64_t options;          // Calls are equal if their function, dtype, arguments, options and
    const eddy_scalar *scalar; // scalar, which is optional, are.
    bool can_fail;
} eddy_function_parts;

eddy_status eddy_arrays_expect_same_length(const eddy_array *left, const eddy_array *right,
                                           eddy_error *err);

// Fails with EDDY_EINVAL unless the arguments are equally long.
eddy_status eddy_function_node(eddy_array **out, const eddy_function_parts *parts, eddy_error *err);

// NULL unless the array is a lazy call.
const eddy_function *eddy_array_function(const eddy_array *array);
uint64_t eddy_function_options(const eddy_array *node);
