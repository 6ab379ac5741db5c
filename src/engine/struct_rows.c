#include "engine/struct_rows.h"

#include "encodings/finish/parts.h"

// Adds the piece's validity to `out`, and keeps `read` from following the null rows.
static eddy_status leave_out_nulls(eddy_planned_read *read, eddy_builder *out,
                                   eddy_cursor *validity, const eddy_piece *piece,
                                   eddy_error *err) {
    eddy_vector valid;
    EDDY_TRY(eddy_cursor_read(&valid, validity, &piece->rows, err));
    const uint64_t *bits = valid.data;
    eddy_block_bits packed;
    eddy_block_bits unused;
    if (read->selection != NULL)
        eddy_vector_compress(&valid, read->selection, read->selected, &packed, &unused,
                             eddy_cursor_isa(validity));
    valid.valid = NULL;
    EDDY_TRY(eddy_builder_append(out, &valid, err));
    if (eddy_bits_all(valid.data, valid.count))
        return EDDY_OK;
    if (!eddy_bits_any(valid.data, valid.count)) {
        *read = (eddy_planned_read){.source = EDDY_BLANK_SOURCE, .count = valid.count};
        return EDDY_OK;
    }
    uint64_t *demand = eddy_arena_allocate(&validity->binding->arena, sizeof(eddy_block_bits));
    if (demand == NULL)
        return eddy_fail_memory(err);
    read->demand = eddy_block_and(demand, bits,
                                  read->selection != NULL ? read->selection : EDDY_ALL_BITS.words);
    return EDDY_OK;
}

static eddy_status compute(eddy_array **out, const eddy_array *array,
                           const eddy_selection *selection, eddy_strings strings,
                           eddy_binding *binding, eddy_error *err) {
    eddy_cursor *validity = NULL;
    eddy_builder *valid = NULL;
    if (array->validity != NULL) {
        EDDY_TRY(eddy_cursor_open(&validity, array->validity, binding, err));
        EDDY_TRY(eddy_builder_new(&valid, binding, EDDY_LANE_BIT, selection->count, err));
    }
    eddy_read_plan plan = {.sources = &array, .source_count = 1, .total = selection->count};
    for (eddy_piece next = {0}; eddy_selection_next(&next, selection, binding->reader->isa);) {
        eddy_planned_read read = {.start = next.rows.start,
                                  .count = next.rows.count,
                                  .indices = next.rows.indices,
                                  .selection = next.rows.demand,
                                  .selected = next.kept};
        if (validity != NULL)
            EDDY_TRY(leave_out_nulls(&read, valid, validity, &next, err));
        EDDY_TRY(eddy_list_push(&binding->arena, &plan.reads, err, read));
    }
    eddy_array_parts parts = {.dtype = array->dtype, .length = plan.total, .is_checked = true};
    if (valid != NULL && !eddy_bits_all((const uint64_t *)valid->values.data, valid->count)) {
        eddy_array *bits = NULL;
        EDDY_TRY(
            eddy_plain_from_builder(&bits, valid, eddy_dtype_bool(false), strings, binding, err));
        EDDY_TRY(eddy_array_tie(&binding->arena, bits, err));
        parts.validity = bits;
    }
    return eddy_finish_fields(out, &plan, parts, strings, binding, err);
}

eddy_status eddy_struct_rows_compute(eddy_array **out, const eddy_array *array,
                                     const eddy_selection *selection, eddy_strings strings,
                                     const eddy_binding *binding, eddy_error *err) {
    *out = NULL;
    eddy_binding brief = {
        .reader = binding->reader, .arena = {.context = array->context}, .depth = binding->depth};
    eddy_status status = compute(out, array, selection, strings, &brief, err);
    eddy_arena_reset(&brief.arena);
    return status;
}
