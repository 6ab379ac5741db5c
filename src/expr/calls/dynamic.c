// The comparison with a dynamic bound, as an expression. It has no SQL text.
#include "functions/dynamic.h"

#include "array/constant.h"
#include "expr/coerce.h"
#include "expr/operators.h"

// The expression's `array` is the same comparison on no rows, which holds the bound and the rest.
static eddy_status bind_dynamic(eddy_operand *out, eddy_binder *binder,
                                const eddy_bound_call *call) {
    const eddy_dynamic *dynamic = eddy_array_as_dynamic(call->expr->parts.array);
    const eddy_dtype *dtype = eddy_dynamic_bound_dtype(dynamic->bound);
    eddy_operand operand = call->arguments[0];
    // The binder would fold it, with the value that the bound has now.
    if (operand.literal != NULL)
        return eddy_fail(binder->err, EDDY_EINVAL,
                         "a dynamic bound cannot be compared with a literal");
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_common_type(&common, binder, dtype, operand.dtype));
    if (common == NULL || !eddy_dtype_same_type(common, dtype))
        return eddy_fail(binder->err, EDDY_ETYPE, "cannot compare %s with a dynamic bound of %s",
                         eddy_type_text(operand.dtype).text, eddy_type_text(dtype).text);
    EDDY_TRY(eddy_coerce(&operand, binder, &operand, dtype));
    const eddy_array *array = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, &operand));
    eddy_array *compared = NULL;
    EDDY_TRY(eddy_array_compare_dynamic(&compared, array, dynamic->comparison, dynamic->bound,
                                        dynamic->otherwise, binder->err));
    return eddy_binder_keep_array(out, binder, compared);
}

static const eddy_operator DYNAMIC = {"dynamic", 1, 1, bind_dynamic, 0, false};

eddy_status eddy_expr_compare_dynamic(eddy_expr **out, const eddy_expr *operand,
                                      eddy_comparison comparison, const eddy_dynamic_bound *bound,
                                      bool otherwise, eddy_error *err) {
    *out = NULL;
    eddy_array *no_rows = NULL;
    eddy_array *model = NULL;
    eddy_status status =
        eddy_constant_null(&no_rows, operand->context, eddy_dynamic_bound_dtype(bound), 0, err);
    if (status == EDDY_OK)
        status = eddy_array_compare_dynamic(&model, no_rows, comparison, bound, otherwise, err);
    eddy_expr_parts parts = {.kind = EDDY_EXPR_CALL,
                             .callee = &DYNAMIC,
                             .array = model,
                             .arguments = (eddy_expr *const *)&operand,
                             .argument_count = 1};
    if (status == EDDY_OK)
        status = eddy_expr_make(out, operand->context, &parts, err);
    if (status == EDDY_OK)
        (*out)->length = operand->length;
    eddy_array_release(model);
    eddy_array_release(no_rows);
    return status;
}
