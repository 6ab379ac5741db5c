#include "engine/run.h"

#include <inttypes.h>

#include "array/filter.h"
#include "array/logic.h"
#include "encodings/finish.h"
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

eddy_status eddy_job_start(eddy_job *out, const eddy_array *array, eddy_part part,
                           eddy_error *err) {
    out->reader = eddy_reader_start(array->context);
    out->binding = (eddy_binding){.reader = &out->reader, .arena = {.context = array->context}};
    eddy_terms terms = {.arena = &out->binding.arena};
    EDDY_TRY(eddy_compile(&out->program, &terms, array, part, err));
    return eddy_machine_new(&out->machine, &out->program, &out->binding, err);
}

eddy_status eddy_job_end(eddy_job *ended, eddy_status status) {
    eddy_arena_reset(&ended->binding.arena);
    eddy_reader_finish(&ended->reader);
    return status;
}

static eddy_status fill(eddy_builder **out, eddy_job *work, eddy_lane lane, uint64_t start,
                        uint64_t stop, eddy_error *err) {
    eddy_selection rows = eddy_selection_of(start, stop);
    EDDY_TRY(eddy_builder_new(out, &work->binding, lane, rows.count, err));
    return eddy_selection_compute(&rows, work->machine, *out, 1, work->reader.isa, err);
}

static eddy_status materialize_rows(eddy_array **out, const eddy_array *array, uint64_t start,
                                    uint64_t stop, eddy_strings strings, eddy_error *err) {
    *out = NULL;
    eddy_job work;
    eddy_builder *builder = NULL;
    eddy_status status = eddy_job_start(&work, array, EDDY_PART_VALUE, err);
    if (status == EDDY_OK)
        status = fill(&builder, &work, array->dtype->lane, start, stop, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(out, builder, array->dtype, strings, &work.binding, err);
    return eddy_job_end(&work, status);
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
    eddy_rows one = {.indices = &row, .count = 1};
    eddy_status status = eddy_job_start(&work, array, EDDY_PART_VALUE, err);
    if (status == EDDY_OK)
        status = eddy_machine_run(work.machine, &one, 0, err);
    if (status == EDDY_OK)
        status = eddy_vector_scalar(out, array->context, array->dtype,
                                    eddy_machine_output(work.machine, 0), 0, err);
    return eddy_job_end(&work, status);
}

eddy_status eddy_array_null_count(uint64_t *out, const eddy_array *array, eddy_error *err) {
    *out = array->validity_kind == EDDY_ALL_INVALID ? array->length : 0;
    if (array->validity_kind != EDDY_VALIDITY_ARRAY)
        return EDDY_OK;
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(array->context->isa);
    eddy_job work;
    eddy_status status = eddy_job_start(&work, array, EDDY_PART_VALIDITY, err);
    for (uint64_t start = 0; start < array->length && status == EDDY_OK; start += EDDY_BLOCK) {
        eddy_rows rows = {.start = start, .count = EDDY_MIN(array->length - start, EDDY_BLOCK)};
        status = eddy_machine_run(work.machine, &rows, 0, err);
        if (status == EDDY_OK)
            *out +=
                rows.count - bits->count(eddy_machine_output(work.machine, 0)->data, rows.count);
    }
    return eddy_job_end(&work, status);
}

eddy_status eddy_array_filter(eddy_array **out, const eddy_array *array, const eddy_array *mask,
                              eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_array_expect_boolean(mask, "a filter", err));
    EDDY_TRY(eddy_arrays_expect_same_length(array, mask, err));
    eddy_job work;
    eddy_builder *kept = NULL;
    eddy_status status = eddy_job_start(&work, mask, EDDY_PART_TRUTH, err);
    if (status == EDDY_OK)
        status = fill(&kept, &work, EDDY_LANE_BIT, 0, mask->length, err);
    if (status == EDDY_OK)
        status = eddy_filter_new(out, array, kept->values, err);
    return eddy_job_end(&work, status);
}
