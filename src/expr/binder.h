// Turning expressions into lazy arrays: the walk, and what the bindings of operators share.
#pragma once

#include "expr/bind.h"
#include "expr/memo.h"
#include "expr/node.h"

// A bound expression. All that it points at lives as long as the binder's arena.
typedef struct eddy_operand {
    const eddy_dtype *dtype;
    const eddy_array *array; // Exactly one of these two is set.
    const eddy_scalar *literal;
    const eddy_expr *expr; // Where to point if it does not fit; may be NULL.
    bool is_weak;          // A literal that takes the type of what it meets.
} eddy_operand;

typedef struct eddy_binder {
    eddy_context *context;
    eddy_arena *arena;
    eddy_error *err;
    const eddy_columns *columns; // NULL if there are none.
    uint64_t length;
    const char *aggregate_rule; // Says why no aggregate may stand here.
    const eddy_expr *blamed;    // Set on a failure that is one argument's fault.
    // Shared expressions, fields of arrays, and the name tables of wide structs.
    eddy_memo memo;
    size_t wide_searches;
    EDDY_LIST(struct eddy_visit) visits;
    EDDY_LIST(eddy_operand) operands;
} eddy_binder;

eddy_status eddy_bind(eddy_operand *out, eddy_binder *binder, const eddy_expr *expr);

static inline eddy_operand eddy_operand_of_literal(const eddy_scalar *value, bool is_weak) {
    return (eddy_operand){.dtype = value->dtype, .literal = value, .is_weak = is_weak};
}

static inline eddy_operand eddy_operand_of_array(const eddy_array *array) {
    return (eddy_operand){.dtype = array->dtype, .array = array};
}

// Each takes over the caller's reference, on failure too.
eddy_status eddy_binder_keep_array(eddy_operand *out, eddy_binder *binder, eddy_array *array);
eddy_status eddy_binder_keep_literal(eddy_operand *out, eddy_binder *binder, eddy_scalar *value);

eddy_status eddy_binder_null(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype);
eddy_status eddy_binder_bool(eddy_operand *out, eddy_binder *binder, bool value);
// A literal with these bits, which `dtype` can hold.
eddy_status eddy_binder_number(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype,
                               eddy_number number);

// Lends the operand as an array. A literal becomes a constant.
eddy_status eddy_operand_array(const eddy_array **out, eddy_binder *binder,
                               const eddy_operand *operand);

// Applies a lazy constructor, such as eddy_array_not() or eddy_array_and(). Like all functions on
// operands, these allow `out` to be one of their inputs.
typedef eddy_status eddy_unary(eddy_array **, const eddy_array *, eddy_error *);
typedef eddy_status eddy_binary(eddy_array **, const eddy_array *, const eddy_array *,
                                eddy_error *);

eddy_status eddy_apply_unary(eddy_operand *out, eddy_binder *binder, eddy_unary *make,
                             const eddy_operand *operand);
eddy_status eddy_apply_binary(eddy_operand *out, eddy_binder *binder, eddy_binary *make,
                              const eddy_operand *left, const eddy_operand *right);
