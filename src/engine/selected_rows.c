#include "engine/selected_rows.h"

#include "encodings/finish/parts.h"

bool eddy_selected_rows_suit(const eddy_dtype *dtype, eddy_strings strings) {
    return dtype->lane == EDDY_LANE_SPAN ||
           (dtype->lane == EDDY_LANE_VIEW && strings != EDDY_STRINGS_VIEW);
}

eddy_status eddy_selected_rows_compute(eddy_array **out, const eddy_array *array,
                                       const eddy_selection *selection, eddy_strings strings,
                                       const eddy_binding *binding, eddy_error *err) {
    *out = NULL;
    eddy_arena arena = {.context = array->context};
    eddy_read_plan plan = {.sources = &array, .source_count = 1};
    eddy_status status = EDDY_OK;
    eddy_piece next = {0};
    while (status == EDDY_OK && eddy_selection_next(&next, selection, binding->reader->isa)) {
        eddy_planned_read read = {.start = next.rows.start,
                                  .count = next.rows.count,
                                  .indices = next.rows.indices,
                                  .selection = next.rows.demand,
                                  .selected = next.kept};
        status = eddy_plan_add(&plan, &arena, read, err);
    }
    if (status == EDDY_OK)
        status = eddy_plain_from_plan(out, &plan, array->dtype, strings, binding, err);
    eddy_arena_reset(&arena);
    return status;
}
