#include "engine/aggregate.h"

#include "engine/run.h"
#include "functions/aggregates.h"

static eddy_status accumulate(const eddy_selection *selection, eddy_machine *machine,
                              const eddy_accumulator *accumulators, size_t count,
                              eddy_context *context, void *spare, eddy_error *err) {
    for (eddy_piece next = {0}; eddy_selection_next(&next, selection, context->isa);) {
        EDDY_TRY(eddy_machine_run(machine, &next.rows, next.kept, err));
        for (size_t i = 0; i < count; i++) {
            const eddy_accumulator *into = &accumulators[i];
            EDDY_TRY(into->aggregate->update(into->state, context, into->input,
                                             eddy_machine_output(machine, i), spare, err));
        }
    }
    return EDDY_OK;
}

eddy_status eddy_selection_aggregate(const eddy_selection *selection, eddy_machine *machine,
                                     const eddy_accumulator *accumulators, size_t count,
                                     eddy_context *context, eddy_error *err) {
    eddy_buffer spare;
    EDDY_TRY(eddy_buffer_new(&spare, context, eddy_block_size(EDDY_LANE_I256), err));
    eddy_status status =
        accumulate(selection, machine, accumulators, count, context, spare.data, err);
    eddy_buffer_release(&spare);
    return status;
}

static eddy_status aggregate_all(eddy_scalar **out, eddy_job *work, const eddy_array *array,
                                 const eddy_aggregate *aggregate, eddy_error *err) {
    eddy_context *context = array->context;
    eddy_accumulator accumulator = {
        aggregate, array->dtype, eddy_arena_zeroed(&work->binding.arena, 1, aggregate->state_size)};
    if (accumulator.state == NULL)
        return eddy_fail_memory(err);
    eddy_selection rows = eddy_selection_of(0, array->length);
    eddy_status status =
        eddy_selection_aggregate(&rows, work->machine, &accumulator, 1, context, err);
    if (status == EDDY_OK)
        status = aggregate->finish(out, context, array->dtype, accumulator.state, err);
    if (aggregate->release != NULL)
        aggregate->release(accumulator.state, context);
    return status;
}

eddy_status eddy_array_aggregate(eddy_scalar **out, const eddy_array *array,
                                 eddy_aggregation aggregation, eddy_error *err) {
    *out = NULL;
    const eddy_aggregate *aggregate = eddy_aggregate_for(aggregation);
    if (aggregate == NULL)
        return eddy_fail(err, EDDY_EINVAL, "there is no aggregation number %d", (int)aggregation);
    const eddy_dtype *result = NULL;
    EDDY_TRY(aggregate->result_dtype(&result, array->context, array->dtype, err));
    eddy_dtype_release(result);
    eddy_job work;
    eddy_status status = eddy_job_start(&work, array, eddy_aggregate_part(aggregate), err);
    if (status == EDDY_OK)
        status = aggregate_all(out, &work, array, aggregate, err);
    return eddy_job_end(&work, status);
}
