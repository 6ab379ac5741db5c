#include "array/regroup.h"

#include "base/sort.h"

eddy_status eddy_regroup(eddy_regrouping **regrouping, const eddy_cursor *cursor,
                         const eddy_rows *rows, eddy_error *err) {
    eddy_regrouping *groups = *regrouping;
    if (groups == NULL) {
        groups = eddy_arena_allocate(&cursor->binding->arena, sizeof *groups);
        if (groups == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_builder_new(&groups->result, cursor->binding, cursor->dtype->lane, EDDY_BLOCK,
                                  err));
        *regrouping = groups;
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        groups->rows[count] = eddy_row_at(rows, i);
        groups->positions[count] = i;
        count += eddy_bit_or_all(rows->demand, i);
    }
    groups->count = count;
    eddy_sort_tagged(groups->rows, groups->positions, count, groups->spare);
    eddy_builder_blank(groups->result, rows->count, true);
    return EDDY_OK;
}
