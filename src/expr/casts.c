// Casts and their types, for callers that have no SQL expression to parse.

#include "expr/node.h"
#include "expr/operators.h"
#include "expr/type_names.h"

eddy_status eddy_expr_cast(eddy_expr **out, const eddy_expr *operand, const eddy_dtype *dtype,
                           eddy_error *err) {
    eddy_expr *argument = (eddy_expr *)operand;
    eddy_expr_parts parts = {
        .kind = EDDY_EXPR_CALL,
        .callee = &eddy_operator_cast,
        .target = eddy_dtype_with_nullable(dtype, false),
        .arguments = &argument,
        .argument_count = 1,
    };
    return eddy_expr_make(out, operand->context, &parts, err);
}

eddy_status eddy_dtype_parse(const eddy_dtype **out, eddy_context *context, const char *text,
                             eddy_error *err) {
    eddy_arena arena = {.context = context};
    const eddy_dtype *dtype = NULL;
    eddy_status status = eddy_parse_type_text(&dtype, &arena, text, err);
    *out = status == EDDY_OK ? eddy_dtype_retain(dtype) : NULL;
    eddy_arena_reset(&arena);
    return status;
}
