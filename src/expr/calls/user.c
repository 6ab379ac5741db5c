// Row functions in SQL: registering a name, and choosing among the functions that share one.
#include "base/ascii.h"
#include "base/options.h"
#include "expr/coerce.h"
#include "expr/fit.h"
#include "expr/lexer.h"
#include "expr/operators.h"
#include "functions/user/row_function.h"

// What converting an argument costs. Among exact numbers, the narrower costs less.
enum {
    COST_WIDEN = 1,
    COST_TO_F64 = 200,
    COST_TO_F32 = 201,
    COST_READ_TEXT = 1000,
    IMPOSSIBLE = 1000000
};

static unsigned cost_of_reaching(const eddy_dtype *dtype) {
    if (eddy_dtype_is_float(dtype))
        return dtype->lane == EDDY_LANE_F64 ? COST_TO_F64 : COST_TO_F32;
    return COST_WIDEN + (unsigned)eddy_lane_size(dtype->lane);
}

// Whether SQL converts a number unasked: any exact one to a float, and otherwise without loss.
static eddy_status number_converts(bool *out, eddy_binder *binder, const eddy_operand *operand,
                                   const eddy_dtype *to) {
    const eddy_dtype *from = operand->dtype;
    if (eddy_dtype_is_float(to)) {
        *out = eddy_dtype_is_float(from) && !operand->is_weak ? from->lane <= to->lane
                                                              : to->lane != EDDY_LANE_F16;
        return EDDY_OK;
    }
    if (operand->is_weak && (eddy_dtype_is_integer(from) || from->kind == to->kind)) {
        eddy_fit fit;
        EDDY_TRY(eddy_fit_literal(&fit, binder, operand, to));
        *out = fit.kind == EDDY_FIT_EXACT && !eddy_dtype_is_float(from);
        return EDDY_OK;
    }
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_common_type(&common, binder, to, from));
    *out = common != NULL && eddy_dtype_same_type(common, to);
    return EDDY_OK;
}

static eddy_status conversion_cost(unsigned *out, eddy_binder *binder, const eddy_operand *operand,
                                   const eddy_dtype *to) {
    *out = 0;
    if (eddy_dtype_same_type(eddy_natural_type(operand), to))
        return EDDY_OK;
    *out = COST_READ_TEXT;
    if (eddy_operand_is_bare_text(operand))
        return EDDY_OK;
    bool converts = eddy_operand_is_null(operand);
    if (!converts && eddy_dtype_is_number(operand->dtype) && eddy_dtype_is_number(to)) {
        EDDY_TRY(number_converts(&converts, binder, operand, to));
    } else if (!converts && eddy_temporals_mix(operand->dtype, to)) {
        // Any unit and zone will do, but a timestamp does not become a date.
        converts = to->temporal == operand->dtype->temporal || to->temporal != EDDY_TEMPORAL_DATE;
    }
    *out = converts ? cost_of_reaching(to) : IMPOSSIBLE;
    return EDDY_OK;
}

// The function whose conversions cost least; of equals, the first that was registered.
static eddy_status choose(const eddy_user_function **out, eddy_binder *binder,
                          const eddy_bound_call *call) {
    const eddy_context *context = call->expr->context;
    eddy_bytes name = eddy_bytes_of(call->expr->parts.callee->name);
    unsigned least = IMPOSSIBLE;
    *out = NULL;
    for (const eddy_user_function *function = NULL;
         (function = eddy_user_function_next(context, name, function)) != NULL;) {
        unsigned total = function->kernel.argument_count == call->count ? 0 : IMPOSSIBLE;
        for (size_t i = 0; i < call->count && total < least; i++) {
            unsigned cost = 0;
            EDDY_TRY(
                conversion_cost(&cost, binder, &call->arguments[i], function->given.arguments[i]));
            total += cost;
        }
        if (total < least) {
            least = total;
            *out = function;
        }
    }
    if (*out != NULL)
        return EDDY_OK;
    const eddy_dtype *types[EDDY_ROW_MAX_ARGUMENTS];
    for (size_t i = 0; i < call->count; i++)
        types[i] = eddy_natural_type(&call->arguments[i]);
    eddy_user_function_mismatch(binder->err, context, name, types, call->count);
    return EDDY_ETYPE;
}

static eddy_status bind_user_function(eddy_operand *out, eddy_binder *binder,
                                      const eddy_bound_call *call) {
    const eddy_user_function *function = NULL;
    EDDY_TRY(choose(&function, binder, call));
    const eddy_array *arguments[EDDY_ROW_MAX_ARGUMENTS] = {0};
    for (size_t i = 0; i < call->count; i++) {
        eddy_operand converted;
        binder->blamed = call->arguments[i].expr;
        EDDY_TRY(
            eddy_coerce(&converted, binder, &call->arguments[i], function->given.arguments[i]));
        binder->blamed = NULL;
        EDDY_TRY(eddy_operand_array(&arguments[i], binder, &converted));
        // The call keeps its first argument's context alive, and with that the function.
        if (i == 0 && arguments[i]->context != call->expr->context) {
            return eddy_fail(binder->err, EDDY_EINVAL,
                             "%s() belongs to another context than its rows", function->given.name);
        }
    }
    eddy_array *made = NULL;
    EDDY_TRY(eddy_user_function_call(&made, function, (eddy_array *const *)arguments, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static bool is_taken(eddy_bytes name) {
    // These have a syntax of their own, and so no row in a table.
    static const char *const SPECIAL[] = {"cast", "try_cast", "extract", "interval", "position"};
    for (size_t i = 0; i < EDDY_COUNT_OF(SPECIAL); i++) {
        if (eddy_spells(name, SPECIAL[i]))
            return true;
    }
    eddy_lexer lexer;
    return eddy_lexer_start(&lexer, name, NULL) != EDDY_OK || !eddy_lexer_at_name(&lexer) ||
           eddy_operator_built_in(name) != NULL;
}

static eddy_status publish(eddy_context *context, eddy_user_function *function, eddy_error *err) {
    const char *name = function->given.name;
    if (is_taken(eddy_bytes_of(name)))
        return eddy_fail(err, EDDY_EINVAL, "\"%s\" is a function or keyword of Eddy's own", name);
    eddy_operator *callee = eddy_arena_allocate(&function->arena, sizeof *callee);
    if (callee == NULL)
        return eddy_fail_memory(err);
    *callee = (eddy_operator){.name = name,
                              .least_arguments = 1,
                              .most_arguments = EDDY_ROW_MAX_ARGUMENTS,
                              .bind = bind_user_function};
    function->callee = callee;
    return eddy_user_function_add(context, function, err);
}

eddy_status eddy_row_function_register(eddy_context *context, const eddy_row_function *function,
                                       eddy_error *err) {
    eddy_row_function given;
    eddy_user_function *copy = NULL;
    eddy_status status = eddy_options_copy(&given, sizeof given, function, err);
    if (status == EDDY_OK)
        status = eddy_user_function_new(&copy, context, &given, err);
    if (status == EDDY_OK)
        status = publish(context, copy, err);
    if (status == EDDY_OK)
        return EDDY_OK;
    eddy_user_function_free(copy, context);
    if (given.release != NULL)
        given.release(given.user);
    return status;
}
