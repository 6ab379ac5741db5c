// Accumulators, and the aggregate of a whole array, which is the simplest use of one.
#include "engine/accumulator.h"

// Refuses the aggregations that only SQL has.
static eddy_status new_public(const eddy_aggregator **out, eddy_arena *arena,
                              const eddy_dtype *input, eddy_aggregation aggregation,
                              const eddy_aggregate_options *options, eddy_error *err) {
    if ((unsigned)aggregation >= EDDY_DOUBLE_MEAN)
        return eddy_fail(err, EDDY_EINVAL, "there is no aggregation number %d", (int)aggregation);
    return eddy_aggregator_new(out, arena, input, aggregation, options, err);
}

static void end(eddy_accumulator *accumulator) {
    const eddy_aggregator *aggregator = accumulator->aggregator;
    for (size_t i = 0; i < accumulator->group_count && aggregator->family->release != NULL; i++)
        aggregator->family->release(aggregator, eddy_state_at(aggregator, accumulator->states, i));
    if (accumulator->states != NULL)
        eddy_free(aggregator->context, accumulator->states,
                  accumulator->capacity * aggregator->state_size);
    eddy_arena_reset(&accumulator->arena);
}

eddy_status eddy_accumulator_new(eddy_accumulator **out, eddy_context *context,
                                 const eddy_dtype *input, eddy_aggregation aggregation,
                                 const eddy_aggregate_options *options, size_t group_count,
                                 eddy_error *err) {
    *out = NULL;
    eddy_accumulator *accumulator = eddy_allocate_zeroed(context, sizeof *accumulator);
    if (accumulator == NULL)
        return eddy_fail_memory(err);
    accumulator->arena.context = eddy_context_retain(context);
    eddy_status status =
        new_public(&accumulator->aggregator, &accumulator->arena, input, aggregation, options, err);
    if (status == EDDY_OK)
        status = eddy_accumulator_grow(accumulator, group_count, err);
    if (status == EDDY_OK)
        *out = accumulator;
    else
        eddy_accumulator_release(accumulator);
    return status;
}

void eddy_accumulator_release(eddy_accumulator *accumulator) {
    if (accumulator == NULL)
        return;
    eddy_context *context = accumulator->arena.context;
    end(accumulator);
    eddy_free(context, accumulator, sizeof *accumulator);
    eddy_context_release(context);
}

const eddy_dtype *eddy_accumulator_dtype(const eddy_accumulator *accumulator) {
    return accumulator->aggregator->result;
}

size_t eddy_accumulator_group_count(const eddy_accumulator *accumulator) {
    return accumulator->group_count;
}

eddy_status eddy_accumulator_check(const eddy_accumulator *accumulator, eddy_error *err) {
    if (!accumulator->is_spoilt)
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL, "the accumulator cannot be used, since adding to it failed");
}

eddy_status eddy_accumulator_grow(eddy_accumulator *accumulator, size_t group_count,
                                  eddy_error *err) {
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    if (group_count > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "there are more groups than the limit of %d", INT32_MAX);
    if (group_count > accumulator->capacity) {
        eddy_context *context = accumulator->arena.context;
        size_t size = accumulator->aggregator->state_size;
        size_t capacity = EDDY_MAX(group_count, accumulator->capacity + accumulator->capacity / 2);
        void *states = eddy_allocate_zeroed(context, capacity * size);
        if (states == NULL)
            return eddy_fail_memory(err);
        eddy_copy(states, accumulator->states, accumulator->group_count * size);
        eddy_free(context, accumulator->states, accumulator->capacity * size);
        accumulator->states = states;
        accumulator->capacity = capacity;
    }
    accumulator->group_count = EDDY_MAX(accumulator->group_count, group_count);
    return EDDY_OK;
}

static eddy_status add_whole(eddy_accumulator *accumulator, eddy_grouping *work, eddy_term *term,
                             eddy_error *err) {
    eddy_feed feed = {.aggregator = accumulator->aggregator, .term = term};
    eddy_passes passes;
    EDDY_TRY(eddy_plan_passes(&passes, &work->terms, &feed, 1, err));
    eddy_selection rows = eddy_selection_of(0, work->length);
    eddy_pass_runner runner = {0};
    return eddy_pass_run(&passes.items[0], &runner, &work->binding, &rows, accumulator->states,
                         err);
}

static eddy_status add_by_group(eddy_accumulator *accumulator, eddy_grouping *work, eddy_term *term,
                                eddy_error *err) {
    eddy_spare *spare = eddy_arena_allocate(&work->binding.arena, sizeof *spare);
    if (spare == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_grouping_read(work, term, err));
    for (;;) {
        EDDY_TRY(eddy_grouping_next(work, err));
        if (work->kept == 0)
            return EDDY_OK;
        eddy_portion portion = {.values = *eddy_machine_output(work->values, 0), .spare = spare};
        // Clustered groups fill whole blocks, which are then added as if there were no others.
        const uint64_t *ids = work->ids;
        bool is_one_group = memcmp(ids, ids + 1, (work->kept - 1) * sizeof *ids) == 0;
        portion.groups = is_one_group ? NULL : ids;
        void *states =
            eddy_state_at(accumulator->aggregator, accumulator->states, is_one_group ? ids[0] : 0);
        EDDY_TRY(
            eddy_aggregator_add(accumulator->aggregator, states, portion, &work->binding, err));
    }
}

eddy_status eddy_accumulator_add(eddy_accumulator *accumulator, const eddy_array *values,
                                 const eddy_array *groups, eddy_error *err) {
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    const eddy_aggregator *aggregator = accumulator->aggregator;
    if (!eddy_dtype_same_type(values->dtype, aggregator->input))
        return eddy_fail(err, EDDY_ETYPE, "the accumulator takes %s, not %s",
                         eddy_dtype_describe(aggregator->input).text,
                         eddy_dtype_describe(values->dtype).text);
    if (groups == NULL && accumulator->group_count == 0)
        return eddy_fail(err, EDDY_EINDEX, "the accumulator has no groups to add rows to");
    if (values->length > EDDY_MAX_ROWS - accumulator->added_rows)
        return eddy_refuse_row_count(err);

    eddy_grouping work;
    eddy_term *term = NULL;
    eddy_status status = eddy_grouping_start(&work, accumulator, groups, values->length, err);
    if (status == EDDY_OK)
        status = eddy_lower_subject(&term, &work.terms, aggregator, values, err);
    if (status == EDDY_OK) {
        status = groups != NULL ? add_by_group(accumulator, &work, term, err)
                                : add_whole(accumulator, &work, term, err);
        accumulator->is_spoilt = status != EDDY_OK;
        accumulator->added_rows += values->length;
    }
    return eddy_grouping_end(&work, status);
}

eddy_status eddy_accumulator_finish(eddy_array **out, const eddy_accumulator *accumulator,
                                    eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    return eddy_aggregator_finish_all(out, accumulator->aggregator, accumulator->states,
                                      accumulator->group_count, err);
}

eddy_status eddy_aggregate_whole(eddy_scalar **out, const eddy_aggregator *aggregator,
                                 const eddy_array *array, eddy_error *err) {
    *out = NULL;
    eddy_accumulator accumulator = {.arena = {.context = array->context}, .aggregator = aggregator};
    eddy_status status = eddy_accumulator_grow(&accumulator, 1, err);
    if (status == EDDY_OK)
        status = eddy_accumulator_add(&accumulator, array, NULL, err);
    if (status == EDDY_OK)
        status = eddy_aggregator_finish(out, aggregator, accumulator.states, err);
    end(&accumulator);
    return status;
}

eddy_status eddy_array_aggregate(eddy_scalar **out, const eddy_array *array,
                                 eddy_aggregation aggregation,
                                 const eddy_aggregate_options *options, eddy_error *err) {
    *out = NULL;
    eddy_arena arena = {.context = array->context};
    const eddy_aggregator *aggregator = NULL;
    eddy_status status = new_public(&aggregator, &arena, array->dtype, aggregation, options, err);
    if (status == EDDY_OK)
        status = eddy_aggregate_whole(out, aggregator, array, err);
    eddy_arena_reset(&arena);
    return status;
}
