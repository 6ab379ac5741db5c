// Reading and checking the groups that rows belong to.
#include <inttypes.h>

#include "engine/accumulator.h"
#include "engine/run.h"
#include "kernels/move.h"

enum {
    STORED_IDS = EDDY_BLOCK + EDDY_SLACK / sizeof(uint64_t)
};

eddy_status eddy_grouping_start(eddy_grouping *out, const eddy_accumulator *accumulator,
                                const eddy_array *groups, uint64_t length, eddy_error *err) {
    eddy_context *context = accumulator->arena.context;
    *out = (eddy_grouping){
        .accumulator = accumulator,
        .reader = eddy_reader_start(context),
        .binding = {.reader = &out->reader, .arena = {.context = context}},
        .terms = {.arena = &out->binding.arena},
        .length = length,
    };
    if (groups == NULL)
        return EDDY_OK;
    if (!eddy_dtype_is_integer(groups->dtype))
        return eddy_fail(err, EDDY_ETYPE, "groups must be integers, not %s",
                         eddy_dtype_describe(groups->dtype).text);
    if (groups->length != length)
        return eddy_fail(err, EDDY_EINVAL, "there are groups for %" PRIu64 " rows, not %" PRIu64,
                         groups->length, length);
    EDDY_TRY(eddy_compile(&out->programs[0], &out->terms, groups, EDDY_PART_VALUE, err));
    return eddy_machine_new(&out->groups, &out->programs[0], &out->binding, err);
}

eddy_status eddy_grouping_read(eddy_grouping *grouping, eddy_term *term, eddy_error *err) {
    EDDY_TRY(eddy_schedule(&grouping->programs[1], &grouping->terms, &term, 1, err));
    return eddy_machine_new(&grouping->values, &grouping->programs[1], &grouping->binding, err);
}

static eddy_status read_ids(eddy_grouping *grouping, eddy_error *err) {
    eddy_rows *rows = &grouping->rows;
    eddy_isa isa = grouping->reader.isa;
    const eddy_move_kernels *move = eddy_move_kernels_for(isa);
    grouping->kept = rows->count;
    grouping->ids = grouping->storage;
    bool is_signed = false;
    if (grouping->groups == NULL) {
        for (size_t i = 0; i < rows->count; i++)
            grouping->storage[i] = rows->start + i;
    } else {
        EDDY_TRY(eddy_machine_run(grouping->groups, rows, 0, err));
        eddy_vector ids = *eddy_machine_output(grouping->groups, 0);
        is_signed = !eddy_lane_is_unsigned(eddy_vector_values(&ids)->lane);
        eddy_vector_flatten(&ids, is_signed ? EDDY_LANE_I64 : EDDY_LANE_U64, grouping->storage,
                            isa);
        grouping->ids = ids.data;
        if (ids.valid != NULL && !eddy_bits_all(ids.valid, ids.count)) {
            rows->demand = ids.valid;
            grouping->ids = grouping->storage + STORED_IDS;
            grouping->kept =
                move->compress[3](grouping->storage + STORED_IDS, ids.data, ids.valid, ids.count);
        }
    }
    uint64_t greatest = move->greatest[3](grouping->ids, grouping->kept);
    if (grouping->kept == 0 || greatest < grouping->accumulator->group_count)
        return EDDY_OK;
    bool is_negative = is_signed && greatest > INT64_MAX;
    return eddy_fail(err, EDDY_EINDEX, "group %s%" PRIu64 " is out of range for %zu groups",
                     is_negative ? "-" : "", is_negative ? 0 - greatest : greatest,
                     grouping->accumulator->group_count);
}

eddy_status eddy_grouping_next(eddy_grouping *grouping, eddy_error *err) {
    if (grouping->storage == NULL)
        grouping->storage =
            eddy_arena_allocate(&grouping->binding.arena, sizeof(uint64_t) * 2 * STORED_IDS);
    if (grouping->storage == NULL)
        return eddy_fail_memory(err);
    eddy_rows *rows = &grouping->rows;
    for (grouping->kept = 0; grouping->kept == 0;) {
        uint64_t start = rows->start + rows->count;
        if (start == grouping->length)
            return EDDY_OK;
        *rows =
            (eddy_rows){.start = start, .count = EDDY_MIN(grouping->length - start, EDDY_BLOCK)};
        EDDY_TRY(read_ids(grouping, err));
    }
    if (grouping->values == NULL)
        return EDDY_OK;
    return eddy_machine_run(grouping->values, rows, rows->demand != NULL ? grouping->kept : 0, err);
}

eddy_status eddy_grouping_end(eddy_grouping *grouping, eddy_status status) {
    eddy_arena_reset(&grouping->binding.arena);
    eddy_reader_finish(&grouping->reader);
    return status;
}
