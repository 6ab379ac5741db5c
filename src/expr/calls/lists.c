// Functions of lists, maps and vectors, with DuckDB's types and nulls.
#include "expr/calls/nested.h"
#include "expr/coerce.h"
#include "expr/fit.h"
#include "functions/nested/nested.h"

static eddy_status bind_empty_list(eddy_operand *out, eddy_binder *binder) {
    const eddy_dtype *dtype = NULL;
    eddy_scalar *list = NULL;
    EDDY_TRY(eddy_dtype_list(&dtype, binder->context, eddy_dtype_null(), false, binder->err));
    EDDY_TRY(eddy_dtype_tie(binder->arena, dtype, binder->err));
    EDDY_TRY(eddy_scalar_nested(&list, binder->context, dtype, NULL, 0, binder->err));
    return eddy_binder_keep_literal(out, binder, list);
}

eddy_status eddy_bind_list_value(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    if (call->count == 0)
        return bind_empty_list(out, binder);
    return eddy_apply_unified(out, binder, eddy_array_list_value, call->arguments, call->count,
                              "make one list of");
}

eddy_status eddy_bind_list_length(eddy_operand *out, eddy_binder *binder,
                                  const eddy_bound_call *call) {
    const eddy_dtype *result = eddy_dtype_primitive(EDDY_I64, false);
    if (call->arguments[0].dtype->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, result);
    return eddy_apply_unary(out, binder, eddy_array_list_length_signed, &call->arguments[0]);
}

eddy_status eddy_bind_list_sum(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    if (call->arguments[0].dtype->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, eddy_dtype_null());
    return eddy_apply_unary(out, binder, eddy_array_list_sum_checked, &call->arguments[0]);
}

// Gives the type in which `needle` is compared with values of `element`, and converts it to that.
static eddy_status meet_needle(const eddy_dtype **common, eddy_operand *needle, eddy_binder *binder,
                               const eddy_dtype *element) {
    eddy_fit fit = {.kind = EDDY_FIT_NONE};
    if (needle->literal != NULL && !needle->literal->is_null && element->kind != EDDY_KIND_NULL)
        EDDY_TRY(eddy_fit_literal(&fit, binder, needle, element));
    *common = element;
    if (fit.kind != EDDY_FIT_EXACT) {
        eddy_operand sides[] = {{.dtype = element}, *needle};
        EDDY_TRY(eddy_unify(common, binder, sides, 2, "compare"));
    }
    *common = eddy_dtype_with_nullable(*common, element->is_nullable);
    return eddy_coerce(needle, binder, needle, *common);
}

static eddy_status coerce_to_list(eddy_operand *list, eddy_binder *binder,
                                  const eddy_dtype *element) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_list(&dtype, binder->context, element, false, binder->err));
    EDDY_TRY(eddy_dtype_tie(binder->arena, dtype, binder->err));
    return eddy_coerce(list, binder, list, dtype);
}

// A literal list takes the needle's type if it can, so that it goes down to a column as a set.
static eddy_status fit_list(eddy_operand *list, eddy_binder *binder, const eddy_dtype *needle) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_list(&dtype, binder->context, eddy_dtype_with_nullable(needle, true), false,
                             binder->err));
    EDDY_TRY(eddy_dtype_tie(binder->arena, dtype, binder->err));
    eddy_fit fit;
    EDDY_TRY(eddy_fit_literal(&fit, binder, list, dtype));
    if (fit.kind == EDDY_FIT_EXACT)
        *list = fit.value;
    return EDDY_OK;
}

static eddy_status contains_skipping_nulls(eddy_array **out, const eddy_array *list,
                                           const eddy_array *needle, eddy_error *err) {
    return eddy_array_list_contains(out, list, needle, EDDY_LIST_NULLS_SKIP, err);
}

eddy_status eddy_bind_list_contains(eddy_operand *out, eddy_binder *binder,
                                    const eddy_bound_call *call) {
    eddy_operand list = call->arguments[0];
    eddy_operand needle = call->arguments[1];
    if (list.dtype->kind != EDDY_KIND_NULL)
        EDDY_TRY(eddy_expect_list(list.dtype, "list_contains", binder->err));
    if (eddy_operand_is_null(&list))
        return eddy_binder_null(out, binder, eddy_dtype_bool(true));
    if (list.literal != NULL && needle.literal == NULL)
        EDDY_TRY(fit_list(&list, binder, needle.dtype));
    const eddy_dtype *common = NULL;
    EDDY_TRY(meet_needle(&common, &needle, binder, list.dtype->storage->element));
    if (!eddy_dtype_same_type(common, list.dtype->storage->element))
        EDDY_TRY(coerce_to_list(&list, binder, common));
    return eddy_apply_binary(out, binder, contains_skipping_nulls, &list, &needle);
}

eddy_status eddy_bind_list_extract(eddy_operand *out, eddy_binder *binder,
                                   const eddy_bound_call *call) {
    const eddy_operand *list = &call->arguments[0];
    if (list->dtype->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, list->dtype);
    EDDY_TRY(eddy_expect_list(list->dtype, "list_extract", binder->err));
    if (eddy_operand_is_null(&call->arguments[1]))
        return eddy_binder_null(out, binder, list->dtype->storage->element);
    return eddy_apply_binary(out, binder, eddy_array_list_extract_from_one, list,
                             &call->arguments[1]);
}

eddy_status eddy_bind_map_extract(eddy_operand *out, eddy_binder *binder,
                                  const eddy_bound_call *call) {
    eddy_operand map = call->arguments[0];
    eddy_operand key = call->arguments[1];
    if (map.dtype->storage->kind != EDDY_KIND_MAP)
        return eddy_apply_binary(out, binder, eddy_array_map_extract, &map, &key);
    const eddy_field *entry = map.dtype->storage->element->fields;
    if (eddy_operand_is_null(&key))
        return eddy_binder_null(out, binder, entry[1].dtype);
    const eddy_dtype *common = NULL;
    EDDY_TRY(meet_needle(&common, &key, binder, entry[0].dtype));
    if (!eddy_dtype_same_type(common, entry[0].dtype)) {
        const eddy_dtype *wider = NULL;
        EDDY_TRY(eddy_dtype_map(&wider, binder->context, common, entry[1].dtype, false, false,
                                binder->err));
        EDDY_TRY(eddy_dtype_tie(binder->arena, wider, binder->err));
        EDDY_TRY(eddy_coerce(&map, binder, &map, wider));
    }
    return eddy_apply_binary(out, binder, eddy_array_map_extract, &map, &key);
}

// The size that the operands fix, and the float type that holds the elements of those that are not
// literals.
static eddy_status vector_shape(uint32_t *size, eddy_lane *lane, eddy_binder *binder,
                                const eddy_bound_call *call) {
    bool has_size = false;
    bool has_column = false;
    *lane = EDDY_LANE_F16;
    for (const eddy_operand *vector = call->arguments; vector < call->arguments + call->count;
         vector++) {
        const eddy_dtype *dtype = vector->dtype->storage;
        if (dtype->kind == EDDY_KIND_NULL)
            continue;
        if (dtype->element == NULL || !eddy_dtype_is_number(dtype->element)) {
            binder->blamed = vector->expr;
            return eddy_fail(binder->err, EDDY_ETYPE, "a vector is a list of numbers, not %s",
                             eddy_type_text(dtype).text);
        }
        if (vector->literal == NULL) {
            has_column = true;
            *lane = eddy_dtype_is_float(dtype->element) ? EDDY_MAX(*lane, dtype->element->lane)
                                                        : EDDY_LANE_F64;
        }
        if (dtype->kind == EDDY_KIND_LIST && (vector->literal == NULL || vector->literal->is_null))
            continue;
        uint32_t own = dtype->kind == EDDY_KIND_LIST ? (uint32_t)vector->literal->item_count
                                                     : dtype->list_size;
        if (has_size && own != *size)
            return eddy_fail(binder->err, EDDY_ETYPE, "the vectors differ in size: %u and %u",
                             *size, own);
        has_size = true;
        *size = own;
    }
    *lane = has_column ? *lane : EDDY_LANE_F64;
    if (has_size || !has_column)
        return EDDY_OK;
    return eddy_fail(binder->err, EDDY_ETYPE,
                     "a vector needs a fixed size; cast the list, as in x::FLOAT[3]");
}

eddy_status eddy_bind_vector_measure(eddy_operand *out, eddy_binder *binder,
                                     const eddy_bound_call *call) {
    uint32_t size = 0;
    eddy_lane lane = EDDY_LANE_F64;
    EDDY_TRY(vector_shape(&size, &lane, binder, call));
    eddy_operand vectors[2];
    for (size_t i = 0; i < call->count; i++) {
        vectors[i] = call->arguments[i];
        while (vectors[i].dtype->kind == EDDY_KIND_EXTENSION)
            EDDY_TRY(
                eddy_apply_unary(&vectors[i], binder, eddy_array_extension_storage, &vectors[i]));
        const eddy_dtype *own = vectors[i].dtype->element;
        const eddy_dtype *element =
            eddy_dtype_primitive((eddy_ptype)lane, own != NULL && own->is_nullable);
        const eddy_dtype *dtype = NULL;
        EDDY_TRY(
            eddy_dtype_fixed_size_list(&dtype, binder->context, element, size, false, binder->err));
        EDDY_TRY(eddy_dtype_tie(binder->arena, dtype, binder->err));
        EDDY_TRY(eddy_coerce(&vectors[i], binder, &vectors[i], dtype));
    }
    if (call->count == 1)
        return eddy_apply_unary(out, binder, eddy_array_l2_norm, &vectors[0]);
    bool is_product = call->option == EDDY_MEASURE_INNER_PRODUCT;
    return eddy_apply_binary(out, binder,
                             is_product ? eddy_array_inner_product : eddy_array_cosine_similarity,
                             &vectors[0], &vectors[1]);
}
