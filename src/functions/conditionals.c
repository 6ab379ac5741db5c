// Functions that choose between values. Each is a CASE, a mask or an AND, so the engine's rules for
// demand and validity hold for them without more code.
#include "functions/conditionals.h"

#include "array/constant.h"
#include "array/logic.h"

static eddy_status expect_same_type(const eddy_dtype *left, const eddy_dtype *right,
                                    const char *name, eddy_error *err) {
    if (eddy_dtype_same_type(left, right))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s needs values of the same type, not %s and %s", name,
                     eddy_dtype_describe(left).text, eddy_dtype_describe(right).text);
}

eddy_status eddy_array_zip(eddy_array **out, const eddy_array *condition, const eddy_array *if_true,
                           const eddy_array *if_false, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(expect_same_type(if_true->dtype, if_false->dtype, "zip", err));
    return eddy_array_case_when(out, (eddy_array *const *)&condition, (eddy_array *const *)&if_true,
                                1, if_false, err);
}

// Each array but the last is chosen only where it is valid, and so counts as having no nulls. That
// is how the validity of the whole folds when the last has none.
static eddy_status first_valid(eddy_array **out, eddy_array *const *arrays, size_t last,
                               eddy_arena *arena, eddy_error *err) {
    eddy_array **conditions = (eddy_array **)eddy_arena_zeroed(arena, 2 * last + 1, sizeof *arrays);
    if (conditions == NULL)
        return eddy_fail_memory(err);
    eddy_array **values = conditions + last;
    size_t count = 0;
    for (size_t i = 0; i < last; i++) {
        if (arrays[i]->validity_kind == EDDY_ALL_INVALID)
            continue;
        EDDY_TRY(eddy_array_validity(&conditions[count], arrays[i], err));
        EDDY_TRY(eddy_array_tie(arena, conditions[count], err));
        EDDY_TRY(eddy_array_assume_valid(&values[count], arrays[i], err));
        EDDY_TRY(eddy_array_tie(arena, values[count++], err));
    }
    if (count > 0)
        return eddy_array_case_when(out, conditions, values, count, arrays[last], err);
    *out = eddy_array_retain(arrays[last]);
    return EDDY_OK;
}

static eddy_status coalesce(eddy_array **out, eddy_array *const *arrays, size_t count,
                            bool is_nullable, eddy_error *err) {
    size_t last = 0;
    while (last + 1 < count && !eddy_validity_has_no_nulls(arrays[last]->validity_kind))
        last++;
    eddy_arena arena = {.context = arrays[0]->context};
    eddy_array *chosen = NULL;
    eddy_status status = first_valid(&chosen, arrays, last, &arena, err);
    if (status == EDDY_OK)
        status = is_nullable ? eddy_array_make_nullable(out, chosen, err)
                             : eddy_array_assume_valid(out, chosen, err);
    eddy_array_release(chosen);
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_array_coalesce(eddy_array **out, eddy_array *const *arrays, size_t count,
                                eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "coalesce needs at least one array");
    bool is_nullable = true;
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(expect_same_type(arrays[0]->dtype, arrays[i]->dtype, "coalesce", err));
        EDDY_TRY(eddy_arrays_expect_same_length(arrays[0], arrays[i], err));
        is_nullable &= arrays[i]->dtype->is_nullable;
    }
    return coalesce(out, arrays, count, is_nullable, err);
}

eddy_status eddy_array_fill_null(eddy_array **out, const eddy_array *array, const eddy_scalar *fill,
                                 eddy_error *err) {
    *out = NULL;
    if (fill->is_null)
        return eddy_fail(err, EDDY_EINVAL, "cannot fill nulls with a null");
    EDDY_TRY(expect_same_type(array->dtype, fill->dtype, "fill_null", err));
    eddy_array *arrays[] = {(eddy_array *)array, NULL};
    EDDY_TRY(eddy_constant_new(&arrays[1], fill->dtype, fill, array->length, err));
    eddy_status status = coalesce(out, arrays, 2, fill->dtype->is_nullable, err);
    eddy_array_release(arrays[1]);
    return status;
}

eddy_status eddy_array_null_where(eddy_array **out, const eddy_array *array,
                                  const eddy_array *condition, eddy_error *err) {
    *out = NULL;
    eddy_array *holds = NULL, *kept = NULL;
    eddy_status status = eddy_array_is_true(&holds, condition, err);
    if (status == EDDY_OK)
        status = eddy_array_not(&kept, holds, err);
    if (status == EDDY_OK)
        status = eddy_array_mask(out, array, kept, err);
    eddy_array_release(kept);
    eddy_array_release(holds);
    return status;
}

eddy_status eddy_array_null_if(eddy_array **out, const eddy_array *array, const eddy_array *other,
                               eddy_error *err) {
    *out = NULL;
    eddy_array *is_equal = NULL;
    EDDY_TRY(eddy_array_compare(&is_equal, array, EDDY_EQUAL, other, err));
    eddy_status status = eddy_array_null_where(out, array, is_equal, err);
    eddy_array_release(is_equal);
    return status;
}

eddy_status eddy_array_between(eddy_array **out, const eddy_array *array, const eddy_array *low,
                               const eddy_array *high, eddy_open_ends open, eddy_error *err) {
    *out = NULL;
    if ((unsigned)open > EDDY_OPEN_BOTH)
        return eddy_fail(err, EDDY_EINVAL, "%d does not name the open ends of a range", (int)open);
    eddy_comparison to_low = open & EDDY_OPEN_LOW ? EDDY_GREATER : EDDY_GREATER_EQUAL;
    eddy_comparison to_high = open & EDDY_OPEN_HIGH ? EDDY_LESS : EDDY_LESS_EQUAL;
    eddy_array *above = NULL, *below = NULL;
    eddy_status status = eddy_array_compare(&above, array, to_low, low, err);
    if (status == EDDY_OK)
        status = eddy_array_compare(&below, array, to_high, high, err);
    if (status == EDDY_OK)
        status = eddy_array_and(out, above, below, err);
    eddy_array_release(above);
    eddy_array_release(below);
    return status;
}
