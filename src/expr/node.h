// The inside of an expression.
#pragma once

#include "array/array.h"
#include "eddy/expr.h"

typedef struct eddy_operator eddy_operator;

typedef enum eddy_expr_kind {
    EDDY_EXPR_PATH, // A column and then fields, or with an argument, fields of that.
    EDDY_EXPR_LITERAL,
    EDDY_EXPR_ARRAY,
    EDDY_EXPR_CALL,
} eddy_expr_kind;

#define EDDY_UNKNOWN_LENGTH UINT64_MAX

// Names in a row, as in `a.b.c`.
typedef struct eddy_path {
    eddy_bytes joined;  // With a dot between each two.
    const size_t *ends; // Where each name ends in `joined`.
    size_t count;
    bool is_exact; // Case matters.
    bool is_bare;  // One unquoted word.
} eddy_path;

// What a node is made from. All of it is borrowed: the node copies or retains what it needs.
typedef struct eddy_expr_parts {
    eddy_expr_kind kind;
    eddy_path path;
    const eddy_scalar *value;
    bool is_typed; // The literal's type was spelt out, so it does not take that of what it meets.
    const eddy_array *array;
    const eddy_operator *callee;
    const eddy_dtype *target; // Of a cast.
    eddy_expr *const *arguments;
    size_t argument_count;
    const eddy_scalar *source; // The SQL text, if it came from any, and its place in that.
    size_t offset;
} eddy_expr_parts;

struct eddy_expr {
    eddy_refs refs;
    eddy_context *context;
    size_t size;
    uint64_t length; // Of the first array in it, or EDDY_UNKNOWN_LENGTH.
    size_t depth;
    eddy_expr *next_dead;
    eddy_expr_parts parts;
};

eddy_status eddy_expr_make(eddy_expr **out, eddy_context *context, const eddy_expr_parts *parts,
                           eddy_error *err);

// Hands the caller's reference to `arena`, on failure too.
eddy_status eddy_expr_tie(eddy_arena *arena, eddy_expr *expr, eddy_error *err);

// Shows the expression's place under the message, if it came from text.
void eddy_expr_point(const eddy_expr *expr, eddy_error *err);
