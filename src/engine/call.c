// The step that calls a strict function, and the one error rule: a run fails if and only if a row
// has failed, is valid and is wanted.
#include <inttypes.h>

#include "engine/machine_state.h"

// The row of the program's arrays that a position in this run stands for.
static uint64_t row_number(const eddy_machine *machine, size_t position) {
    if (machine->kept == 0)
        return eddy_row_at(machine->rows, position);
    size_t row = eddy_bits_next(machine->rows->demand, 0, machine->rows->count);
    for (; position > 0; position--)
        row = eddy_bits_next(machine->rows->demand, row + 1, machine->rows->count);
    return machine->rows->start + row;
}

// Raises a failure, or puts it off if `step` is computed for rows that nobody may want.
static eddy_status report(eddy_machine *machine, const eddy_step *step, size_t position,
                          eddy_failure failure, eddy_error *err) {
    if (step->record == 0) {
        const eddy_dtype *dtype = eddy_dtype_with_nullable(failure.step->term->array->dtype, false);
        return eddy_fail(err, failure.status, "%s (%s) in row %" PRIu64, failure.reason,
                         eddy_dtype_describe(dtype).text, row_number(machine, position));
    }
    eddy_record *record = &machine->records[step->record];
    if (record->failures == NULL)
        record->failures = eddy_arena_zeroed(&machine->binding->arena, EDDY_BLOCK, sizeof failure);
    if (record->failures == NULL)
        return eddy_fail_memory(err);
    if (!eddy_bit_get(record->failed.words, position))
        record->failures[position] = failure;
    eddy_bit_put(record->failed.words, position, true);
    return EDDY_OK;
}

eddy_status eddy_run_check(eddy_machine *machine, const eddy_step *step, const uint64_t *demand,
                           eddy_error *err) {
    const eddy_record *record = &machine->records[step->checked];
    if (record->failures == NULL)
        return EDDY_OK;
    eddy_block_bits storage;
    const uint64_t *failed = eddy_block_and(storage.words, record->failed.words, demand);
    for (size_t i = 0; (i = eddy_bits_next(failed, i, machine->count)) < machine->count; i++)
        EDDY_TRY(report(machine, step, i, record->failures[i], err));
    return EDDY_OK;
}

static eddy_status report_live(eddy_machine *machine, const eddy_step *step, eddy_call *call,
                               const uint64_t *live, eddy_error *err) {
    if (call->count < machine->count && eddy_bit_get(call->failed.words, 0))
        call->failed = EDDY_ALL_BITS;
    const uint64_t *failed = eddy_block_and(call->failed.words, call->failed.words, live);
    for (size_t i = 0; (i = eddy_bits_next(failed, i, machine->count)) < machine->count; i++)
        EDDY_TRY(report(machine, step, i, (eddy_failure){step, call->failure, call->reason}, err));
    return EDDY_OK;
}

// Gives the kernel its arguments, flat or constant, and its spare room.
static eddy_status pass_arguments(eddy_call *call, bool *is_constant, eddy_machine *machine,
                                  const eddy_step *step, eddy_error *err) {
    *is_constant = true;
    for (size_t i = 0; i < step->argument_count; i++) {
        eddy_vector *argument = &call->arguments[i];
        *argument = *eddy_step_argument(machine, step, i);
        *is_constant &= argument->form == EDDY_FORM_CONSTANT;
        if (argument->form == EDDY_FORM_CODED) {
            void **flat = &machine->spare[EDDY_MAX_STRICT_ARGUMENTS + i];
            EDDY_TRY(eddy_machine_need(flat, machine, EDDY_LANE_I256, err));
            eddy_vector_flatten(argument, argument->dictionary->lane, *flat, call->isa);
        }
    }
    for (size_t i = 0; i < step->argument_count && *is_constant; i++) {
        call->arguments[i].count = 1;
        call->arguments[i].valid = NULL;
    }
    return eddy_machine_need_spares(call, machine, step, err);
}

static eddy_status pass_storage(eddy_call *call, eddy_register *out, eddy_machine *machine,
                                const eddy_step *step, eddy_error *err) {
    call->is_final = out->target != NULL && out->target_lane == step->lane && call->count > 1;
    if (call->is_final || step->lane == EDDY_LANE_BIT) {
        call->storage = call->is_final ? out->target : out->bits.words;
        return EDDY_OK;
    }
    void **storage = &machine->slots[step->slot].storage;
    EDDY_TRY(eddy_machine_need(storage, machine, step->lane, err));
    call->storage = *storage;
    return EDDY_OK;
}

// The rows that are `valid`, and that the kernel has a value for.
static const uint64_t *with_added_nulls(eddy_register *out, const uint64_t *valid,
                                        bool is_constant) {
    const uint64_t *present = out->vector.valid;
    if (present == NULL)
        return valid;
    if (is_constant)
        return eddy_bit_get(present, 0) ? valid : EDDY_NO_BITS.words;
    for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
        out->valid.words[word] = present[word] & (valid != NULL ? valid[word] : UINT64_MAX);
    return out->valid.words;
}

eddy_status eddy_run_call(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                          const uint64_t *demand, eddy_error *err) {
    const uint64_t *valid = NULL;
    bool has_codes = false;
    for (size_t i = 0; i < step->argument_count; i++) {
        const eddy_vector *argument = eddy_step_argument(machine, step, i);
        valid = eddy_block_and(out->valid.words, valid, argument->valid);
        has_codes |= argument->form == EDDY_FORM_CODED;
    }
    eddy_block_bits live_storage;
    const uint64_t *live = eddy_block_and(live_storage.words, demand, valid);
    if (valid != NULL && !eddy_bits_any(live, machine->count)) {
        out->vector = eddy_vector_all_null(step->lane, machine->count);
        return EDDY_OK;
    }
    bool is_done = false;
    if (has_codes)
        EDDY_TRY(eddy_run_mapped(&is_done, out, machine, step, valid, live, err));
    if (is_done)
        return EDDY_OK;

    eddy_block_bits valid_storage;
    eddy_call *call = &machine->call;
    call->node = step->term->array;
    call->state = &out->state;
    call->valid_storage = valid_storage.words;
    if (call->failure != EDDY_OK) {
        call->failure = EDDY_OK;
        call->failed = EDDY_NO_BITS;
    }
    bool is_constant = false;
    EDDY_TRY(pass_arguments(call, &is_constant, machine, step, err));
    call->count = is_constant ? 1 : machine->count;
    call->live = is_constant ? NULL : live;
    EDDY_TRY(pass_storage(call, out, machine, step, err));
    eddy_vector *result = &out->vector;
    const eddy_function *function = eddy_array_function(call->node);
    EDDY_TRY(function->run(result, call, err));
    machine->binding->reader->counters.of[EDDY_COUNTER_VALUES_COMPUTED] += call->count;
    if (function->null_class == EDDY_CLASS_ADDS_NULLS)
        valid = with_added_nulls(out, valid, is_constant);
    if (call->failure != EDDY_OK)
        EDDY_TRY(report_live(machine, step, call, live, err));

    if (is_constant && step->lane == EDDY_LANE_BIT)
        *result = eddy_vector_constant_bit(eddy_bit_get(result->data, 0), 1);
    if (is_constant)
        result->form = EDDY_FORM_CONSTANT;
    result->count = machine->count;
    result->valid = valid;
    return EDDY_OK;
}
