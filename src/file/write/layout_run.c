#include "file/write/layout_run.h"

eddy_status eddy_layout_run_add(eddy_layout_run *run, const eddy_write_target *target,
                                eddy_layout_ref part, uint64_t row_count, eddy_error *err) {
    run->row_count += row_count;
    return eddy_list_push(target->arena, &run->parts, err, part);
}

eddy_status eddy_layout_run_append(eddy_layout_run *run, const eddy_write_target *target,
                                   eddy_segment *segment, eddy_error *err) {
    uint64_t row_count = segment->row_count;
    eddy_layout_ref flat = 0;
    EDDY_TRY(eddy_container_append(&flat, target->container, segment, err));
    return eddy_layout_run_add(run, target, flat, row_count, err);
}

eddy_status eddy_layout_run_close(eddy_layout_ref *out, eddy_layout_run *run,
                                  const eddy_write_target *target, eddy_error *err) {
    size_t count = run->parts.count;
    uint64_t row_count = run->row_count;
    run->parts.count = 0;
    run->row_count = 0;
    if (count == 1) {
        *out = run->parts.items[0];
        return EDDY_OK;
    }
    return eddy_container_add_layout(out, target->container, EDDY_STORED_CHUNKED, row_count,
                                     (eddy_bytes){0}, run->parts.items, count, err);
}
