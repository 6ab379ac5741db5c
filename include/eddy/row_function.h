/// Functions of your own, written for one row.
///
///     static inline int64_t times(int64_t a, int32_t b, eddy_row *row) {
///         int64_t product;
///         eddy_row_fail_if(row, __builtin_mul_overflow(a, b, &product));
///         return product;
///     }
///     EDDY_ROW_KERNEL_2(times_kernel, times, int64_t, int64_t, int32_t);
///
/// Register the kernel under a name, and call that from C or from SQL text. The result is null
/// exactly where an argument is. A call fails if and only if a row fails that is valid and wanted.
///
/// The body must give the same result for the same arguments, and may run on several threads at
/// once. Its C types are those of eddy_array_from_values().
#ifndef EDDY_ROW_FUNCTION_H
#define EDDY_ROW_FUNCTION_H

#include "eddy/compute.h"
#include "eddy/row_loop.h"

/// Each defines `static const eddy_row_kernel name`, whose loops have `body` inlined. `Result` and
/// `A` to `D` are its C types, and it takes an `eddy_row *` after those. The loops are compiled for
/// every instruction set, so no -march flag is needed; -O2 vectorises them where `body` allows.
#define EDDY_ROW_KERNEL_1(name, body, Result, A)                                                   \
    EDDY_ROW_KERNEL(name, 1, Result, A, A, A, A, body(EDDY_ROW_ARGUMENT(A, 0), row))
#define EDDY_ROW_KERNEL_2(name, body, Result, A, B)                                                \
    EDDY_ROW_KERNEL(name, 2, Result, A, B, A, A,                                                   \
                    body(EDDY_ROW_ARGUMENT(A, 0), EDDY_ROW_ARGUMENT(B, 1), row))
#define EDDY_ROW_KERNEL_3(name, body, Result, A, B, C)                                             \
    EDDY_ROW_KERNEL(                                                                               \
        name, 3, Result, A, B, C, A,                                                               \
        body(EDDY_ROW_ARGUMENT(A, 0), EDDY_ROW_ARGUMENT(B, 1), EDDY_ROW_ARGUMENT(C, 2), row))
#define EDDY_ROW_KERNEL_4(name, body, Result, A, B, C, D)                                          \
    EDDY_ROW_KERNEL(name, 4, Result, A, B, C, D,                                                   \
                    body(EDDY_ROW_ARGUMENT(A, 0), EDDY_ROW_ARGUMENT(B, 1),                         \
                         EDDY_ROW_ARGUMENT(C, 2), EDDY_ROW_ARGUMENT(D, 3), row))

#ifdef __cplusplus
extern "C" {
#endif

/// Marks the row as failed, without a branch. What the body then returns is ignored.
static inline void eddy_row_fail_if(eddy_row *row, bool condition) {
    row->failed |= condition;
}

/// The `user` pointer that the function was registered with.
static inline void *eddy_row_user(const eddy_row *row) {
    return row->user;
}

/// Room to build a text or binary result in. A result may also point into an argument, or at bytes
/// that last as long as the function. On NULL, return any empty result: the call then fails with
/// EDDY_ENOMEM.
static inline uint8_t *eddy_row_allocate(eddy_row *row, size_t size) {
    return row->block->allocate(row->block, size);
}

typedef struct eddy_row_function {
    size_t struct_size;
    /// ASCII letters, digits and "_", not starting with a digit. Case is ignored.
    const char *name;
    const eddy_row_kernel *kernel;
    const eddy_dtype *result; ///< Nullability is ignored, here and in the arguments.
    const eddy_dtype *arguments[EDDY_ROW_MAX_ARGUMENTS]; ///< As many as the kernel takes.

    const char *failure_message; ///< Eddy adds the row's number. The default names the function.
    eddy_status failure_status;  ///< The default is EDDY_EINVAL.
    /// A promise that lets Eddy run the function ahead of the conditions that guard it.
    bool never_fails;
    /// Without this, the body may also run on values that no wanted row has: whatever lies under a
    /// null, or a dictionary's entries in place of its rows. That is faster, and such strings are
    /// safe to read, though they may not be UTF-8. Set it if a value could trap, as a divisor can.
    bool valid_rows_only;

    /// It must not own an object of the same context, or neither would ever be freed.
    void *user;
    /// Optional: called when the context is freed, or if registering fails.
    void (*release)(void *user);
} eddy_row_function;

/// Adds a function to the context for the rest of its life, copying `function` and what it points
/// at. Other threads may be using the context. A name may be registered again with other argument
/// types. Fails with EDDY_EINVAL if the name is Eddy's own or is taken for these types, and with
/// EDDY_ETYPE if a dtype does not match its C type.
EDDY_API EDDY_NODISCARD eddy_status eddy_row_function_register(eddy_context *context,
                                                               const eddy_row_function *function,
                                                               eddy_error *err);

/// Calls a function of the first argument's context, lazily. Fails with EDDY_ETYPE unless it was
/// registered for exactly these types. SQL text and eddy_expr_call() convert the arguments instead.
EDDY_API EDDY_NODISCARD eddy_status eddy_row_function_call(eddy_array **out, const char *name,
                                                           eddy_array *const *arguments,
                                                           size_t count, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
