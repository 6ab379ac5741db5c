#include "file/summary.h"

#include <math.h>

#include "encodings/chunked.h"
#include "engine/run.h"
#include "file/query.h"
#include "file/zones.h"
#include "functions/aggregates.h"

static bool is_less(const eddy_scalar *left, const eddy_scalar *right) {
    if (left->dtype->lane == EDDY_LANE_VIEW)
        return eddy_bytes_compare(left->bytes, right->bytes) < 0;
    if (eddy_lane_is_float(left->dtype->lane))
        return eddy_scalar_as_float(left) < eddy_scalar_as_float(right);
    return eddy_i256_compare(left->number.integer, right->number.integer) < 0;
}

static eddy_status merge_bound(eddy_bound *bound, const eddy_vector *stored, bool is_exact,
                               bool is_max, eddy_arena *arena, eddy_error *err) {
    if (bound->value == NULL || !eddy_zone_has(stored, 0)) {
        *bound = (eddy_bound){0};
        return EDDY_OK;
    }
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_vector_scalar(&value, arena->context, bound->value->dtype, stored, 0, err));
    EDDY_TRY(eddy_scalar_tie(arena, value, err));
    if (isnan(eddy_scalar_as_float(value)))
        *bound = (eddy_bound){0};
    else if (bound->value->is_null ||
             (is_max ? is_less(bound->value, value) : is_less(value, bound->value)))
        *bound = (eddy_bound){value, is_exact};
    return EDDY_OK;
}

static void merge_count(uint64_t *total, bool *is_known, const eddy_vector *stored,
                        uint64_t row_count) {
    *is_known &= eddy_zone_has(stored, 0) && *(const uint64_t *)stored->data <= row_count;
    *total = *is_known ? *total + *(const uint64_t *)stored->data : 0;
}

static eddy_status merge_file(eddy_summary *summary, const eddy_array *array, eddy_binding *binding,
                              eddy_arena *arena, eddy_error *err) {
    eddy_zones zones = {0};
    if (array->encoding == &eddy_encoding_zoned &&
        ((const eddy_zoned_state *)array->state)->source == EDDY_ZONES_FILE)
        EDDY_TRY(eddy_zones_read(&zones, array, binding, err));
    uint64_t null_count = array->validity_kind == EDDY_ALL_INVALID ? array->length : 0;
    if (array->validity_kind != EDDY_VALIDITY_ARRAY || array->length == 0)
        zones.null_count = eddy_vector_flat(EDDY_LANE_U64, &null_count, 1);
    merge_count(&summary->null_count, &summary->has_null_count, &zones.null_count, array->length);
    if (eddy_zone_count_is(&zones.null_count, 0, array->length))
        return EDDY_OK;
    if (eddy_lane_is_float(array->dtype->lane))
        merge_count(&summary->nan_count, &summary->has_nan_count, &zones.nan_count, array->length);
    EDDY_TRY(merge_bound(&summary->min, &zones.min, zones.is_min_exact, false, arena, err));
    return merge_bound(&summary->max, &zones.max, zones.is_max_exact, true, arena, err);
}

eddy_status eddy_summarize(eddy_summary *out, const eddy_array *column, eddy_arena *arena,
                           eddy_error *err) {
    eddy_scalar *nothing = NULL;
    EDDY_TRY(eddy_scalar_null(&nothing, column->context, column->dtype, err));
    EDDY_TRY(eddy_scalar_tie(arena, nothing, err));
    *out = (eddy_summary){.min = {nothing, true},
                          .max = {nothing, true},
                          .has_null_count = true,
                          .has_nan_count = true};

    eddy_reader reader = eddy_reader_start(column->context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = column->context}};
    bool has_parts = column->encoding == &eddy_encoding_chunked;
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < (has_parts ? column->child_count : 1) && status == EDDY_OK; i++) {
        status = merge_file(out, has_parts ? column->children[i] : column, &binding, arena, err);
        eddy_arena_reset(&binding.arena);
    }
    return status;
}

// Stored sums are never used: writers leave out batches that overflow.
eddy_status eddy_output_answer(eddy_output *output, eddy_arena *arena, eddy_error *err) {
    const eddy_select_item *item = &output->item;
    bool is_count = item->aggregate == eddy_aggregate_for(EDDY_COUNT);
    bool is_min = item->aggregate == eddy_aggregate_for(EDDY_MIN);
    if (!is_count && !is_min && item->aggregate != eddy_aggregate_for(EDDY_MAX))
        return EDDY_OK;
    eddy_summary summary;
    EDDY_TRY(eddy_summarize(&summary, item->array, arena, err));
    if (is_count && summary.has_null_count) {
        EDDY_TRY(eddy_scalar_int(&output->answer, arena->context, item->dtype,
                                 (int64_t)(item->array->length - summary.null_count), err));
        return eddy_scalar_tie(arena, output->answer, err);
    }
    // NaN is the greatest value, and statistics leave it out.
    if (is_min && summary.min.is_exact)
        output->answer = summary.min.value;
    else if (!is_min && !is_count && summary.max.is_exact && summary.has_nan_count &&
             summary.nan_count == 0)
        output->answer = summary.max.value;
    return EDDY_OK;
}
