#include "file/summary.h"

#include <math.h>

#include "encodings/chunked.h"
#include "file/scan/fetch.h"
#include "file/zones.h"

// Chunks that nest deeper than this are taken to have no statistics.
enum {
    MAX_DEPTH = 8
};

bool eddy_bound_is_less(const eddy_scalar *left, const eddy_scalar *right) {
    if (left->dtype->lane == EDDY_LANE_VIEW)
        return eddy_bytes_compare(left->bytes, right->bytes) < 0;
    if (eddy_lane_is_float(left->dtype->lane))
        return eddy_scalar_as_float(left) < eddy_scalar_as_float(right);
    return eddy_i256_compare(left->number.integer, right->number.integer) < 0;
}

typedef struct merger {
    eddy_summary *summary;
    eddy_arena *arena;
    eddy_binding binding;
    bool uses_zone_maps; // In place of the footer's statistics.
    eddy_error *err;
    eddy_scalar *best[2]; // Owns the bounds so far. Those that they have beaten are not kept.
} merger;

static eddy_status merge_bound(merger *state, const eddy_zones *zones, size_t zone, bool is_max) {
    eddy_bound *bound = is_max ? &state->summary->max : &state->summary->min;
    const eddy_vector *stored = is_max ? &zones->max : &zones->min;
    if (bound->value == NULL || !eddy_zone_has(stored, zone)) {
        *bound = (eddy_bound){0};
        return EDDY_OK;
    }
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_vector_scalar(&value, state->arena->context, bound->value->dtype, stored, zone,
                                state->err));
    if (isnan(eddy_scalar_as_float(value))) {
        *bound = (eddy_bound){0};
    } else if (bound->value->is_null || (is_max ? eddy_bound_is_less(bound->value, value)
                                                : eddy_bound_is_less(value, bound->value))) {
        *bound = (eddy_bound){value, is_max ? zones->is_max_exact : zones->is_min_exact};
        value = state->best[is_max];
        state->best[is_max] = bound->value;
    }
    eddy_scalar_release(value);
    return EDDY_OK;
}

// UINT64_MAX if it is not known.
static uint64_t stored_count(const eddy_vector *stored, size_t zone) {
    return eddy_zone_has(stored, zone) ? ((const uint64_t *)stored->data)[zone] : UINT64_MAX;
}

static void merge_count(uint64_t *total, bool *is_known, uint64_t count, uint64_t row_count) {
    *is_known &= count <= row_count;
    *total = *is_known ? *total + count : 0;
}

static eddy_status merge_zone(merger *state, const eddy_array *array, const eddy_zones *zones,
                              size_t zone, uint64_t row_count) {
    eddy_summary *summary = state->summary;
    uint64_t nulls = stored_count(&zones->null_count, zone);
    if (array->validity_kind != EDDY_VALIDITY_ARRAY || row_count == 0)
        nulls = array->validity_kind == EDDY_ALL_INVALID ? row_count : 0;
    merge_count(&summary->null_count, &summary->has_null_count, nulls, row_count);
    if (nulls == row_count)
        return EDDY_OK;
    if (eddy_lane_is_float(array->dtype->lane)) {
        uint64_t nans = stored_count(&zones->nan_count, zone);
        merge_count(&summary->nan_count, &summary->has_nan_count, nans, row_count);
        if (nulls < row_count && nans == row_count - nulls)
            return EDDY_OK;
    }
    EDDY_TRY(merge_bound(state, zones, zone, false));
    return merge_bound(state, zones, zone, true);
}

static eddy_status merge_zones(merger *state, const eddy_array *array, bool has_zones) {
    eddy_zones zones = {0};
    if (has_zones) {
        const eddy_zoned_state *zoned = array->state;
        state->binding.reader->allowance = eddy_container_allowance(zoned->container);
        EDDY_TRY(eddy_zones_read(&zones, array, &state->binding, state->err));
    }
    if (zones.count == 0)
        return merge_zone(state, array, &(eddy_zones){0}, 0, array->length);
    for (size_t i = 0; i < zones.count; i++)
        EDDY_TRY(merge_zone(state, array, &zones, i,
                            EDDY_MIN(zones.length, array->length - i * zones.length)));
    return EDDY_OK;
}

static eddy_status merge_array(merger *state, const eddy_array *array, unsigned depth) {
    bool is_zoned = array->encoding == &eddy_encoding_zoned;
    bool is_footer =
        is_zoned && ((const eddy_zoned_state *)array->state)->source == EDDY_ZONES_FILE;
    if (is_footer && state->uses_zone_maps)
        return merge_array(state, array->children[0], depth + 1);
    if (array->encoding == &eddy_encoding_chunked && depth < MAX_DEPTH) {
        for (size_t i = 0; i < array->child_count; i++)
            EDDY_TRY(merge_array(state, array->children[i], depth + 1));
        return EDDY_OK;
    }
    eddy_status status =
        merge_zones(state, array, is_footer || (is_zoned && state->uses_zone_maps));
    eddy_arena_reset(&state->binding.arena);
    return status;
}

static eddy_status summarize(eddy_summary *out, const eddy_array *column, bool uses_zone_maps,
                             eddy_arena *arena, eddy_error *err) {
    eddy_scalar *nothing = NULL;
    EDDY_TRY(eddy_scalar_null(&nothing, column->context, column->dtype, err));
    EDDY_TRY(eddy_scalar_tie(arena, nothing, err));
    *out = (eddy_summary){.min = {nothing, true},
                          .max = {nothing, true},
                          .has_null_count = true,
                          .has_nan_count = true};

    eddy_fetcher fetcher;
    eddy_fetcher_init(&fetcher, column->context, (eddy_allowance){0}, NULL);
    merger state = {out,
                    arena,
                    {.reader = &fetcher.reader, .arena = {.context = column->context}},
                    uses_zone_maps,
                    err,
                    {NULL, NULL}};
    eddy_status status = merge_array(&state, column, 0);
    for (size_t i = 0; i < EDDY_COUNT_OF(state.best); i++) {
        if (status == EDDY_OK && state.best[i] != NULL)
            status = eddy_scalar_tie(arena, state.best[i], err);
        else
            eddy_scalar_release(state.best[i]);
    }
    // Statistics are not the values that a query is said to have decoded.
    fetcher.reader.counters.of[EDDY_COUNTER_VALUES_DECODED] = 0;
    eddy_fetcher_release(&fetcher);
    return status;
}

eddy_status eddy_summarize(eddy_summary *out, const eddy_array *column, eddy_arena *arena,
                           eddy_error *err) {
    return summarize(out, column, false, arena, err);
}

eddy_status eddy_summarize_zone_maps(eddy_summary *out, const eddy_array *column, eddy_arena *arena,
                                     eddy_error *err) {
    return summarize(out, column, true, arena, err);
}
