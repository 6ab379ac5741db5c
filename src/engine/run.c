#include "engine/run.h"

#include <inttypes.h>

#include "array/filter.h"
#include "array/logic.h"
#include "encodings/finish.h"
#include "engine/circuit.h"
#include "engine/direct.h"
#include "engine/selection.h"
#include "kernels/bits.h"

typedef struct program_cursor {
    eddy_cursor base;
    eddy_program program;
    eddy_machine *machine;
} program_cursor;

static eddy_status program_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                eddy_error *err) {
    eddy_machine *machine = ((program_cursor *)base)->machine;
    eddy_machine_aim(machine, 0, rows);
    EDDY_TRY(eddy_machine_run(machine, rows, 0, err));
    *out = *eddy_machine_output(machine, 0);
    return EDDY_OK;
}

static eddy_status open_program(eddy_cursor **out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_binding *binding,
                                eddy_error *err) {
    program_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = program_read;
    *out = &cursor->base;

    eddy_terms terms = {.arena = &binding->arena};
    eddy_term *term = NULL;
    bool only_validity = predicate != NULL && predicate->kind == EDDY_PREDICATE_VALID;
    EDDY_TRY(eddy_lower(&term, &terms, array, only_validity ? EDDY_PART_VALIDITY : EDDY_PART_VALUE,
                        err));
    if (predicate != NULL && !only_validity) {
        EDDY_TRY(eddy_term_test(&term, &terms, term, predicate, err));
        EDDY_TRY(eddy_term_unary(&term, &terms, EDDY_OP_TRUTH, term, err));
    }
    EDDY_TRY(eddy_schedule(&cursor->program, &terms, &term, 1, err));
    return eddy_machine_new(&cursor->machine, &cursor->program, binding, err);
}

eddy_reader eddy_reader_start(eddy_context *context) {
    return (eddy_reader){.context = context,
                         .isa = context->isa,
                         .open_program = open_program,
                         .expand_scalar = eddy_plain_from_scalar};
}

void eddy_reader_finish(eddy_reader *reader) {
    eddy_context_add_counters(reader->context, &reader->counters);
    reader->counters = (eddy_counters){0};
}

// One part of one array, compiled and bound. It is to be ended whether or not it could be started.
typedef struct eddy_job {
    eddy_reader reader;
    eddy_binding binding;
    eddy_program program;
    eddy_machine *machine;
} eddy_job;

// A job's first half. `*terms` are in its arena.
static eddy_status lower_job(eddy_term **out, eddy_terms *terms, eddy_job *job,
                             const eddy_array *array, eddy_part part, eddy_error *err) {
    job->reader = eddy_reader_start(array->context);
    job->binding = (eddy_binding){.reader = &job->reader, .arena = {.context = array->context}};
    *terms = (eddy_terms){.arena = &job->binding.arena};
    EDDY_TRY(eddy_arena_start_large(terms->arena, err));
    return eddy_lower(out, terms, array, part, err);
}

static eddy_status bind_job(eddy_job *job, eddy_terms *terms, eddy_term *term, eddy_error *err) {
    EDDY_TRY(eddy_schedule(&job->program, terms, &term, 1, err));
    return eddy_machine_new(&job->machine, &job->program, &job->binding, err);
}

// Starts a job with a circuit for `rows` rows if one can do the work, and else with a machine.
static eddy_status start_either(eddy_circuit **circuit, eddy_job *out, const eddy_array *array,
                                eddy_part part, uint64_t rows, eddy_error *err) {
    eddy_terms terms;
    eddy_term *term = NULL;
    EDDY_TRY(lower_job(&term, &terms, out, array, part, err));
    return term->is_bitwise ? eddy_circuit_new(circuit, &terms, term, rows, &out->reader, err)
                            : bind_job(out, &terms, term, err);
}

// Gives back `status`.
static eddy_status end_job(eddy_job *ended, eddy_status status) {
    eddy_arena_reset(&ended->binding.arena);
    eddy_reader_finish(&ended->reader);
    return status;
}

// Starts a job, which is to be ended whether or not this succeeds, and computes some rows with it.
static eddy_status fill(eddy_builder **out, eddy_job *work, const eddy_array *array, eddy_part part,
                        uint64_t start, uint64_t stop, eddy_error *err) {
    eddy_terms terms;
    eddy_term *term = NULL;
    EDDY_TRY(lower_job(&term, &terms, work, array, part, err));
    eddy_lane lane = part == EDDY_PART_VALUE ? array->dtype->lane : EDDY_LANE_BIT;
    EDDY_TRY(eddy_builder_new(out, &work->binding, lane, stop - start, err));
    bool is_direct = term->lane == lane && eddy_term_is_direct(term);
    // A lone test is best made straight in the output.
    if (term->is_bitwise && (!is_direct || term->op == EDDY_OP_CALL)) {
        eddy_circuit *circuit = NULL;
        EDDY_TRY(eddy_circuit_new(&circuit, &terms, term, stop - start, &work->reader, err));
        return eddy_circuit_fill(*out, circuit, start, stop, err);
    }
    if (is_direct)
        EDDY_TRY(eddy_run_direct(*out, term, start, stop, &work->binding, err));
    eddy_selection rest = eddy_selection_of(start + (*out)->count, stop);
    if (rest.count == 0)
        return EDDY_OK;
    EDDY_TRY(bind_job(work, &terms, term, err));
    return eddy_selection_compute(&rest, work->machine, *out, 1, work->reader.isa, err);
}

static eddy_status materialize_rows(eddy_array **out, const eddy_array *array, uint64_t start,
                                    uint64_t stop, eddy_strings strings, eddy_error *err) {
    *out = NULL;
    eddy_job work;
    eddy_builder *builder = NULL;
    eddy_status status = fill(&builder, &work, array, EDDY_PART_VALUE, start, stop, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(out, builder, array->dtype, strings, &work.binding, err);
    return end_job(&work, status);
}

eddy_status eddy_array_materialize(eddy_array **out, const eddy_array *array, eddy_strings strings,
                                   eddy_error *err) {
    return materialize_rows(out, array, 0, array->length, strings, err);
}

static eddy_status get_nested(eddy_scalar **out, const eddy_array *array, uint64_t row,
                              eddy_error *err) {
    eddy_array *plain = NULL;
    EDDY_TRY(materialize_rows(&plain, array, row, row + 1, EDDY_STRINGS_VIEW, err));
    eddy_status status = eddy_plain_scalar_at(out, plain, 0, err);
    eddy_array_release(plain);
    return status;
}

static eddy_status get_flat(eddy_scalar **out, eddy_job *work, const eddy_array *array,
                            uint64_t row, eddy_error *err) {
    eddy_circuit *circuit = NULL;
    EDDY_TRY(start_either(&circuit, work, array, EDDY_PART_VALUE, 1, err));
    eddy_vector value;
    if (circuit != NULL) {
        value = eddy_circuit_run(circuit, row, row + 1);
    } else {
        eddy_rows one = {.indices = &row, .count = 1};
        EDDY_TRY(eddy_machine_run(work->machine, &one, 0, err));
        value = *eddy_machine_output(work->machine, 0);
    }
    return eddy_vector_scalar(out, array->context, array->dtype, &value, 0, err);
}

eddy_status eddy_array_get(eddy_scalar **out, const eddy_array *array, uint64_t row,
                           eddy_error *err) {
    *out = NULL;
    if (row >= array->length)
        return eddy_fail(err, EDDY_EINDEX,
                         "index %" PRIu64 " is out of range for an array of %" PRIu64 " rows", row,
                         array->length);
    if (array->dtype->lane == EDDY_LANE_SPAN)
        return get_nested(out, array, row, err);
    eddy_job work;
    return end_job(&work, get_flat(out, &work, array, row, err));
}

static eddy_status count_nulls(uint64_t *out, eddy_job *work, const eddy_array *array,
                               eddy_error *err) {
    eddy_circuit *circuit = NULL;
    EDDY_TRY(start_either(&circuit, work, array, EDDY_PART_VALIDITY, array->length, err));
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(array->context->isa);
    eddy_vector valid;
    for (uint64_t start = 0; start < array->length; start += valid.count) {
        if (circuit != NULL) {
            EDDY_TRY(eddy_reader_tick(&work->reader, err));
            valid = eddy_circuit_run(circuit, start, array->length);
        } else {
            eddy_rows rows = {.start = start, .count = EDDY_MIN(array->length - start, EDDY_BLOCK)};
            EDDY_TRY(eddy_machine_run(work->machine, &rows, 0, err));
            valid = eddy_vector_flat(EDDY_LANE_BIT, eddy_machine_output(work->machine, 0)->data,
                                     rows.count);
        }
        *out += valid.count - bits->count(valid.data, valid.count);
    }
    return EDDY_OK;
}

eddy_status eddy_array_null_count(uint64_t *out, const eddy_array *array, eddy_error *err) {
    *out = array->validity_kind == EDDY_ALL_INVALID ? array->length : 0;
    if (array->validity_kind != EDDY_VALIDITY_ARRAY)
        return EDDY_OK;
    eddy_job work;
    return end_job(&work, count_nulls(out, &work, array, err));
}

eddy_status eddy_array_filter(eddy_array **out, const eddy_array *array, const eddy_array *mask,
                              eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_array_expect_boolean(mask, "a filter", err));
    EDDY_TRY(eddy_arrays_expect_same_length(array, mask, err));
    eddy_job work;
    eddy_builder *kept = NULL;
    eddy_status status = fill(&kept, &work, mask, EDDY_PART_TRUTH, 0, mask->length, err);
    if (status == EDDY_OK)
        status = eddy_filter_new(out, array, kept->values, err);
    return end_job(&work, status);
}
