// Comparisons and IN.
#include "kernels/compare.h"
#include "array/constant.h"
#include "array/string_order.h"
#include "functions/nested/order.h"
#include "functions/rows.h"
#include "kernels/bits.h"
#include "kernels/wide.h"

// The narrowest lane that holds the values of both, given that `widest` does.
static eddy_lane common_lane(eddy_lane left, eddy_lane right, eddy_lane widest) {
    if (left == right)
        return left;
    unsigned left_log2 = eddy_lane_log2(left), right_log2 = eddy_lane_log2(right);
    if (eddy_lane_is_unsigned(left) == eddy_lane_is_unsigned(right))
        return left_log2 > right_log2 ? left : right;
    unsigned log2 = EDDY_MAX(left_log2 + eddy_lane_is_unsigned(left),
                             right_log2 + eddy_lane_is_unsigned(right));
    return log2 < eddy_lane_log2(widest) ? eddy_lane_signed(log2) : widest;
}

static bool wide_row_passes(const eddy_vector *left, const eddy_vector *right, size_t row,
                            bool is_less) {
    int order = eddy_i256_compare(((const eddy_i256 *)left->data)[row],
                                  ((const eddy_i256 *)right->data)[row]);
    return is_less ? order < 0 : order == 0;
}

// Every comparison is `=` or `<`, with its sides swapped or its outcome inverted.
typedef struct basic_form {
    bool is_less;
    bool is_swapped;
    bool is_inverted;
} basic_form;

static basic_form basic_form_of(const eddy_array *node) {
    eddy_comparison comparison = (eddy_comparison)eddy_function_options(node);
    return (basic_form){
        .is_less = comparison != EDDY_EQUAL && comparison != EDDY_NOT_EQUAL,
        .is_swapped = comparison == EDDY_GREATER || comparison == EDDY_LESS_EQUAL,
        .is_inverted = comparison == EDDY_NOT_EQUAL || comparison == EDDY_LESS_EQUAL ||
                       comparison == EDDY_GREATER_EQUAL,
    };
}

static void run_kernel(uint64_t *out, const eddy_operands *sides, eddy_lane lane, bool is_less,
                       eddy_isa isa) {
    if (lane == EDDY_LANE_I128) {
        const eddy_wide_kernels *kernels = eddy_wide_kernels_for(isa);
        (is_less ? kernels->less : kernels->equal)(out, sides);
        return;
    }
    const eddy_compare_kernels *kernels = eddy_compare_kernels_for(isa);
    (is_less ? kernels->less : kernels->equal)[lane](out, sides->left, sides->right, sides->count);
}

static void compare_flat(uint64_t *out, const eddy_array *node, const void *left, const void *right,
                         size_t count, eddy_isa isa) {
    basic_form form = basic_form_of(node);
    eddy_operands sides = {.left = form.is_swapped ? right : left,
                           .right = form.is_swapped ? left : right,
                           .count = count};
    run_kernel(out, &sides, node->children[0]->dtype->lane, form.is_less, isa);
    if (form.is_inverted)
        eddy_bit_kernels_for(isa)->invert(out, out, count);
}

static void compare_numbers(uint64_t *out, eddy_vector *left, eddy_vector *right, bool is_less,
                            const eddy_call *call) {
    eddy_vector_widen_halves(left, eddy_second_half(call->spare[0]));
    eddy_vector_widen_halves(right, eddy_second_half(call->spare[1]));
    eddy_lane lane = common_lane(left->lane, right->lane, call->node->children[0]->dtype->lane);
    eddy_vector_flatten(left, lane, call->spare[0], call->isa);
    eddy_vector_flatten(right, lane, call->spare[1], call->isa);
    if (eddy_lane_has_kernels(lane)) {
        eddy_operands sides = {.left = left->data, .right = right->data, .count = call->count};
        run_kernel(out, &sides, lane, is_less, call->isa);
        return;
    }
    for (size_t row = 0; row < call->count; row++)
        eddy_bit_put(out, row, wide_row_passes(left, right, row, is_less));
}

static void compare_booleans(uint64_t *out, const uint64_t *left, const uint64_t *right,
                             bool is_less) {
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        out[i] = is_less ? ~left[i] & right[i] : ~(left[i] ^ right[i]);
}

static eddy_status compare_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    basic_form form = basic_form_of(call->node);
    eddy_vector *left = &call->arguments[form.is_swapped],
                *right = &call->arguments[!form.is_swapped];
    left->count = right->count = call->count;

    uint64_t *words = call->storage;
    if (left->lane == EDDY_LANE_BIT) {
        compare_booleans(words, left->data, right->data, form.is_less);
    } else if (left->lane == EDDY_LANE_VIEW) {
        memset(words, 0, sizeof(eddy_block_bits));
        eddy_strings_compare(words, left, right, form.is_less, call->count, call->live, call->isa);
    } else if (left->lane == EDDY_LANE_SPAN) {
        memset(words, 0, sizeof(eddy_block_bits));
        EDDY_TRY(eddy_compare_nested(words, call, form.is_less, form.is_swapped, err));
    } else {
        compare_numbers(words, left, right, form.is_less, call);
    }
    if (form.is_inverted)
        eddy_bit_kernels_for(call->isa)->invert(words, words, call->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, call->count);
    return EDDY_OK;
}

static eddy_status compare_as_predicate(eddy_predicate *out, size_t *argument,
                                        const eddy_array *node, eddy_arena *arena,
                                        eddy_error *err) {
    static const eddy_comparison MIRRORED[] = {EDDY_EQUAL,         EDDY_NOT_EQUAL, EDDY_GREATER,
                                               EDDY_GREATER_EQUAL, EDDY_LESS,      EDDY_LESS_EQUAL};
    eddy_comparison comparison = (eddy_comparison)eddy_function_options(node);
    for (size_t tested = 0; tested < 2; tested++) {
        const eddy_scalar *value = eddy_array_as_constant(node->children[1 - tested]);
        if (value == NULL || value->is_null || value->dtype->lane == EDDY_LANE_SPAN)
            continue;
        *argument = tested;
        return eddy_predicate_compare(out, arena, tested == 0 ? comparison : MIRRORED[comparison],
                                      value, err);
    }
    return EDDY_OK;
}

static void compare_describe(eddy_printer *printer, const eddy_array *node) {
    static const char *const SIGNS[] = {"=", "!=", "<", "<=", ">", ">="};
    eddy_print(printer, " %s", SIGNS[eddy_function_options(node)]);
}

static const eddy_function COMPARE = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.compare",
    .null_class = EDDY_CLASS_STRICT,
    .run = compare_run,
    .run_flat = compare_flat,
    .as_predicate = compare_as_predicate,
    .describe = compare_describe,
};

eddy_status eddy_array_compare(eddy_array **out, const eddy_array *left, eddy_comparison comparison,
                               const eddy_array *right, eddy_error *err) {
    *out = NULL;
    if ((unsigned)comparison > EDDY_GREATER_EQUAL)
        return eddy_fail(err, EDDY_EINVAL, "unknown comparison %d", (int)comparison);
    EDDY_TRY(eddy_check_comparable(left->dtype, right->dtype, err));
    eddy_array *arguments[] = {(eddy_array *)left, (eddy_array *)right};
    eddy_function_parts parts = {.function = &COMPARE,
                                 .dtype = eddy_dtype_bool(false),
                                 .arguments = arguments,
                                 .argument_count = 2,
                                 .options = comparison};
    return eddy_function_node(out, &parts, err);
}

static eddy_status in_set_as_predicate(eddy_predicate *out, size_t *argument,
                                       const eddy_array *node, eddy_arena *arena, eddy_error *err) {
    *argument = 0;
    return eddy_predicate_in_list(out, arena, node->children[0]->dtype, node->scalar->items,
                                  node->scalar->item_count, err);
}

static void in_set_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, " items=%zu", node->scalar->item_count);
}

// Whether a value is among the items of the node's scalar, a list. Null items match nothing.
static const eddy_function IN_SET = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.contains",
    .null_class = EDDY_CLASS_STRICT,
    .as_predicate = in_set_as_predicate,
    .describe = in_set_describe,
};

static const eddy_function IN_NESTED_SET = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.contains",
    .null_class = EDDY_CLASS_STRICT,
    .run = eddy_in_nested_set_run,
    .describe = in_set_describe,
};

static eddy_status in_set_new(eddy_array **out, const eddy_array *array, eddy_scalar *const *items,
                              size_t count, eddy_error *err) {
    const eddy_dtype *element = eddy_dtype_with_nullable(array->dtype, true);
    const eddy_dtype *list_dtype = NULL;
    eddy_scalar *list = NULL;
    eddy_status status = eddy_dtype_list(&list_dtype, array->context, element, false, err);
    if (status == EDDY_OK)
        status = eddy_scalar_nested(&list, array->context, list_dtype, items, count, err);
    if (status == EDDY_OK) {
        eddy_array *argument = (eddy_array *)array;
        eddy_function_parts parts = {.function =
                                         element->lane == EDDY_LANE_SPAN ? &IN_NESTED_SET : &IN_SET,
                                     .dtype = eddy_dtype_bool(false),
                                     .arguments = &argument,
                                     .argument_count = 1,
                                     .scalar = list};
        status = eddy_function_node(out, &parts, err);
    }
    eddy_scalar_release(list);
    eddy_dtype_release(list_dtype);
    return status;
}

eddy_status eddy_array_in_list(eddy_array **out, const eddy_array *array, eddy_scalar *const *items,
                               size_t count, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_check_comparable(array->dtype, array->dtype, err));
    bool has_null = false;
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(eddy_check_comparable(array->dtype, items[i]->dtype, err));
        has_null |= items[i]->is_null;
    }
    const eddy_dtype *nullable_bool = eddy_dtype_bool(true);
    if (array->dtype->storage->kind == EDDY_KIND_NULL)
        return eddy_constant_null(out, array->context, nullable_bool, array->length, err);
    if (!has_null)
        return in_set_new(out, array, items, count, err);

    eddy_array *found = NULL, *unknown = NULL;
    eddy_status status = in_set_new(&found, array, items, count, err);
    if (status == EDDY_OK)
        status = eddy_constant_null(&unknown, array->context, nullable_bool, array->length, err);
    if (status == EDDY_OK)
        status = eddy_array_or(out, found, unknown, err);
    eddy_array_release(found);
    eddy_array_release(unknown);
    return status;
}
