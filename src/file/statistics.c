#include "eddy/statistics.h"

#include "array/function.h"
#include "file/file.h"
#include "file/summary.h"

void eddy_statistics_release(eddy_statistics *statistics) {
    if (statistics == NULL)
        return;
    eddy_scalar_release(statistics->min);
    eddy_scalar_release(statistics->max);
    *statistics = (eddy_statistics){0};
}

static eddy_status check_path(const eddy_dtype *dtype, const size_t *path, size_t depth,
                              eddy_error *err) {
    if (depth == 0)
        return eddy_fail(err, EDDY_EINDEX, "the path names no column");
    for (size_t i = 0; i < depth; i++) {
        const eddy_dtype *parent = dtype->storage;
        if (parent->kind != EDDY_KIND_STRUCT || path[i] >= parent->field_count)
            return eddy_fail(err, EDDY_EINDEX, "there is no field %zu in %s", path[i],
                             eddy_dtype_describe(dtype).text);
        dtype = parent->fields[path[i]].dtype;
    }
    return EDDY_OK;
}

// The field of a nullable struct is a mask over what is stored, or a cast of it.
static const eddy_array *stored_under(const eddy_array *array, bool *is_masked) {
    for (;; array = array->children[0]) {
        const eddy_function *function = eddy_array_function(array);
        if (function == NULL)
            return array;
        if (function->null_class == EDDY_CLASS_MASK)
            *is_masked = true;
        else if (function->is_identity == NULL || !function->is_identity(array))
            return array;
    }
}

// Takes what `known` lacks from `other`, which is about the same rows.
static void complete(eddy_summary *known, const eddy_summary *other) {
    known->min = known->min.value != NULL ? known->min : other->min;
    known->max = known->max.value != NULL ? known->max : other->max;
    known->null_count = known->has_null_count ? known->null_count : other->null_count;
    known->nan_count = known->has_nan_count ? known->nan_count : other->nan_count;
    known->has_null_count |= other->has_null_count;
    known->has_nan_count |= other->has_nan_count;
}

static eddy_status summarize_part(eddy_summary *out, const eddy_array *array, eddy_arena *arena,
                                  eddy_error *err) {
    bool is_masked = false;
    array = stored_under(array, &is_masked);
    EDDY_TRY(eddy_summarize(out, array, arena, err));
    bool lacks_bounds =
        (out->min.value == NULL || out->max.value == NULL) && array->dtype->lane != EDDY_LANE_SPAN;
    if (lacks_bounds || !out->has_null_count || !out->has_nan_count) {
        eddy_summary zones;
        EDDY_TRY(eddy_summarize_zone_maps(&zones, array, arena, err));
        complete(out, &zones);
    }
    // The statistics count values that a null parent hides.
    if (is_masked) {
        out->min.is_exact &= out->min.value != NULL && out->min.value->is_null;
        out->max.is_exact &= out->max.value != NULL && out->max.value->is_null;
        out->has_null_count &= out->null_count == array->length;
        out->has_nan_count &= out->nan_count == 0;
    }
    return EDDY_OK;
}

static void merge_bound(eddy_bound *bound, eddy_bound other, bool is_max) {
    if (bound->value == NULL || (other.value != NULL && other.value->is_null))
        return;
    if (other.value == NULL || bound->value->is_null ||
        (is_max ? eddy_bound_is_less(bound->value, other.value)
                : eddy_bound_is_less(other.value, bound->value)))
        *bound = other;
}

static void merge(eddy_summary *total, const eddy_summary *part) {
    merge_bound(&total->min, part->min, false);
    merge_bound(&total->max, part->max, true);
    total->null_count += part->null_count;
    total->nan_count += part->nan_count;
    total->has_null_count &= part->has_null_count;
    total->has_nan_count &= part->has_nan_count;
}

// Each file is taken alone, since a field cannot be picked out from above them without reading.
static eddy_status summarize_path(eddy_summary *out, const eddy_file *file, const size_t *path,
                                  size_t depth, eddy_arena *arena, eddy_error *err) {
    const eddy_array *column = NULL;
    EDDY_TRY(eddy_file_column(&column, file, path[0], err));
    for (size_t i = 0; i < file->container_count; i++) {
        EDDY_TRY(eddy_poll(file->context, err));
        const eddy_array *array = file->container_count > 1 ? column->children[i] : column;
        for (size_t level = 1; level < depth; level++) {
            bool is_masked = false;
            const eddy_array *parent = stored_under(array, &is_masked);
            eddy_array *field = NULL;
            EDDY_TRY(eddy_array_field(&field, is_masked ? array : parent, path[level], err));
            EDDY_TRY(eddy_array_tie(arena, field, err));
            array = field;
        }
        eddy_summary part;
        EDDY_TRY(summarize_part(i == 0 ? out : &part, array, arena, err));
        if (i > 0)
            merge(out, &part);
    }
    return EDDY_OK;
}

eddy_status eddy_file_statistics(eddy_statistics *out, const eddy_file *file, const size_t *path,
                                 size_t depth, eddy_error *err) {
    *out = (eddy_statistics){0};
    EDDY_TRY(check_path(file->dtype, path, depth, err));
    eddy_arena arena = {.context = file->context};
    eddy_summary found = {0};
    eddy_status status = summarize_path(&found, file, path, depth, &arena, err);
    status = eddy_file_vouch(file, 0, UINT64_MAX, status, err);
    if (status == EDDY_OK)
        *out = (eddy_statistics){
            .min = found.min.value != NULL ? eddy_scalar_retain(found.min.value) : NULL,
            .max = found.max.value != NULL ? eddy_scalar_retain(found.max.value) : NULL,
            .null_count = found.has_null_count ? found.null_count : 0,
            .nan_count = found.has_nan_count ? found.nan_count : 0,
            .is_min_exact = found.min.is_exact,
            .is_max_exact = found.max.is_exact,
            .has_null_count = found.has_null_count,
            .has_nan_count = found.has_nan_count,
        };
    eddy_arena_reset(&arena);
    return status;
}
