// Bounds as files store them, and as the public API gives them.
#include "file/write/bounds.h"

#include "types/unicode.h"

static bool is_cut(const eddy_bound *bound) {
    return bound->text.size > EDDY_BOUND_BYTES;
}

static void shorten(eddy_bound *bound, size_t size) {
    memset(bound->text.bytes + size, 0, sizeof bound->text.bytes - size);
    bound->text.size = (uint8_t)size;
}

void eddy_bound_cut_below(eddy_bound *bound, bool is_utf8) {
    if (!is_cut(bound))
        return;
    size_t size = EDDY_BOUND_BYTES;
    while (is_utf8 && size > 0 && eddy_utf8_is_continuation(bound->text.bytes[size]))
        size--;
    shorten(bound, size);
}

bool eddy_bound_cut_above(eddy_bound *bound, bool is_utf8) {
    if (!is_cut(bound))
        return true;
    eddy_bound_cut_below(bound, is_utf8);
    shorten(bound, eddy_raise_prefix(bound->text.bytes, bound->text.size, is_utf8));
    return bound->text.size > 0;
}

static eddy_status string_bounds(eddy_statistics *out, eddy_context *context,
                                 const eddy_bounds *bounds, const eddy_dtype *dtype,
                                 eddy_error *err) {
    bool is_utf8 = dtype->storage->kind == EDDY_KIND_UTF8;
    eddy_bound min = bounds->min;
    eddy_bound max = bounds->max;
    out->is_min_exact = !is_cut(&min);
    out->is_max_exact = !is_cut(&max);
    eddy_bound_cut_below(&min, is_utf8);
    if (eddy_bound_cut_above(&max, is_utf8))
        EDDY_TRY(eddy_scalar_bytes(&out->max, context, dtype, eddy_bound_text(&max), err));
    return eddy_scalar_bytes(&out->min, context, dtype, eddy_bound_text(&min), err);
}

static eddy_status both_bounds(eddy_statistics *out, eddy_context *context,
                               const eddy_bounds *bounds, const eddy_dtype *dtype,
                               eddy_error *err) {
    if (!bounds->has_values) {
        EDDY_TRY(eddy_scalar_null(&out->min, context, dtype, err));
        out->max = eddy_scalar_retain(out->min);
        return EDDY_OK;
    }
    if (dtype->lane == EDDY_LANE_VIEW)
        return string_bounds(out, context, bounds, dtype, err);
    out->is_min_exact = out->is_max_exact = true;
    EDDY_TRY(eddy_scalar_from_number(&out->min, context, dtype, bounds->min.number, err));
    return eddy_scalar_from_number(&out->max, context, dtype, bounds->max.number, err);
}

eddy_status eddy_bounds_statistics(eddy_statistics *out, eddy_context *context,
                                   const eddy_bounds *bounds, const eddy_dtype *dtype,
                                   eddy_error *err) {
    *out = (eddy_statistics){
        .null_count = bounds->null_count,
        .nan_count = bounds->nan_count,
        .has_null_count = true,
        .has_nan_count = true,
    };
    if (!eddy_dtype_has_bounds(dtype))
        return EDDY_OK;
    eddy_status status = both_bounds(out, context, bounds, dtype, err);
    if (status != EDDY_OK)
        eddy_statistics_release(out);
    return status;
}
