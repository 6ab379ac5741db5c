#include "file/scan/plan.h"

#include "array/function.h"
#include "encodings/chunked.h"
#include "encodings/dict.h"
#include "encodings/plain.h"

enum {
    STORED_BYTES_PER_SIZE = 2,
    MOST_STEPS_SEARCHED = 64
};

typedef struct planner {
    eddy_fetcher *fetcher;
    const eddy_selection *selection;
    eddy_row_range stretch;
    bool is_test;
    bool only_validity;
    bool only_sizes; // Of strings or lists.
    eddy_error *err;
} planner;

static double overlap(eddy_row_range range, uint64_t start, uint64_t stop) {
    return (double)(EDDY_MIN(range.stop, stop) - EDDY_MAX(range.start, start));
}

// Compares reading the segment whole with a request for each row or block that will be wanted.
static bool is_worth_whole(const planner *state, const eddy_segment_state *about,
                           const eddy_dtype *dtype, eddy_row_range rows, uint64_t wanted) {
    eddy_segment_place place;
    if (eddy_container_locate(&place, about->container, about->index, NULL) != EDDY_OK)
        return true;
    double request_cost = (double)about->container->source->request_cost;
    double size = (double)place.size;
    if (state->only_validity)
        return size <= 3 * request_cost;

    const eddy_selection *selection = state->selection;
    double visited = overlap(rows, state->stretch.start, state->stretch.stop);
    double row_count = (double)wanted * visited / overlap(rows, selection->start, selection->stop);
    double stretches = visited / EDDY_BLOCK;
    // A checksum can be checked only on all of a segment.
    if (state->only_sizes && !about->is_cached && about->container->checksums == NULL)
        return (EDDY_MIN(row_count, stretches) + 3) * request_cost +
                   row_count * STORED_BYTES_PER_SIZE >=
               size;
    // Nested values are read a row at a time, so wide ones share a request with few others.
    if (dtype->lane == EDDY_LANE_SPAN)
        stretches =
            EDDY_MAX(stretches, size * visited / (double)(rows.stop - rows.start) / request_cost);
    // Strings are read one by one, and a dictionary's rows are in no order, so blocks are no help.
    bool is_by_row = about->is_cached || dtype->lane == EDDY_LANE_VIEW;
    double requests = is_by_row ? row_count : EDDY_MIN(row_count, stretches + 1);
    // A string or a list lies in several buffers.
    if (dtype->lane >= EDDY_LANE_VIEW)
        requests *= 3;
    return (requests + 1) * request_cost + size * row_count / (double)(rows.stop - rows.start) >=
           size;
}

static eddy_status plan_segment(const planner *state, const eddy_segment_state *segment,
                                const eddy_dtype *dtype, eddy_row_range rows, bool is_certain) {
    const eddy_selection *selection = state->selection;
    uint64_t wanted =
        eddy_selection_count_in(selection, rows.start, rows.stop, state->fetcher->reader.isa);
    if (wanted == 0)
        return EDDY_OK;
    // Rows from all over a file are gathered a segment at a time, so that memory stays bounded.
    bool is_near = selection->stop - selection->start <= EDDY_MAX_SPLIT_ROWS;
    eddy_fetch_plan plan = {
        .start = rows.start,
        .stop = rows.stop,
        .is_whole = is_worth_whole(state, segment, dtype, rows, wanted),
        .is_certain = is_certain && is_near,
        .is_kept = is_near,
    };
    return eddy_fetch_plan_segment(state->fetcher, segment, plan, state->err);
}

static eddy_status plan_array(const planner *state, const eddy_array *array, uint64_t start,
                              bool is_certain);

static eddy_status plan_chunks(const planner *state, const eddy_array *array, uint64_t start,
                               bool is_certain) {
    const eddy_selection *selection = state->selection;
    eddy_chunks chunks = eddy_layout_chunks(array);
    size_t first = eddy_chunks_find(&chunks, selection->start - EDDY_MIN(selection->start, start));
    for (size_t i = first; i < chunks.count && start + chunks.starts[i] < selection->stop; i++) {
        eddy_row_range rows = {start + chunks.starts[i], start + chunks.starts[i + 1]};
        if (array->encoding == &eddy_encoding_segments)
            EDDY_TRY(plan_segment(state, (const eddy_segment_state *)array->state + i, array->dtype,
                                  rows, is_certain));
        else
            EDDY_TRY(plan_array(state, array->children[i], rows.start, is_certain));
    }
    return EDDY_OK;
}

static eddy_status plan_dict(const planner *state, const eddy_array *array, uint64_t start,
                             bool is_certain) {
    planner inside = *state;
    inside.only_validity = inside.only_sizes = false;
    if (array->children[1]->encoding == &eddy_encoding_segment)
        EDDY_TRY(plan_segment(&inside, array->children[1]->state, array->dtype,
                              (eddy_row_range){start, start + array->length}, is_certain));
    // The values alone may settle a test.
    return plan_array(&inside, array->children[0], start, is_certain && !state->is_test);
}

// Row 0 of `array` is row `start` of the file. A wrong guess here costs time, never a result.
static eddy_status plan_array(const planner *state, const eddy_array *array, uint64_t start,
                              bool is_certain) {
    const eddy_encoding *encoding = array->encoding;
    if (encoding == &eddy_encoding_segment)
        return plan_segment(state, array->state, array->dtype,
                            (eddy_row_range){start, start + array->length}, is_certain);
    if (encoding == &eddy_encoding_chunked || encoding == &eddy_encoding_segments)
        return plan_chunks(state, array, start, is_certain);
    if (encoding == &eddy_encoding_dict)
        return plan_dict(state, array, start, is_certain);
    if (encoding->needs_only_sizes) {
        planner inside = *state;
        inside.only_sizes = true;
        return plan_array(&inside, array->children[0], start, is_certain);
    }

    if (array->validity != NULL)
        EDDY_TRY(plan_array(state, array->validity, start, is_certain));
    if (encoding != &eddy_encoding_zoned)
        is_certain &= encoding == &eddy_encoding_struct && !state->only_validity;
    for (size_t i = 0; i < array->child_count; i++) {
        bool is_elements = encoding == &eddy_encoding_list && i == 0;
        if (!is_elements)
            EDDY_TRY(plan_array(state, array->children[i], start, is_certain));
    }
    return EDDY_OK;
}

static bool serves_only_sizes(const eddy_program *program, size_t load) {
    if (program->steps[load].lane != EDDY_LANE_SPAN || program->step_count > MOST_STEPS_SEARCHED)
        return false;
    for (size_t i = 0; i < program->output_count; i++) {
        if (program->outputs[i] == load)
            return false;
    }
    for (size_t i = load + 1; i < program->step_count; i++) {
        const eddy_step *user = &program->steps[i];
        bool needs_only_sizes =
            user->op == EDDY_OP_CALL && eddy_array_function(user->term->array)->needs_only_sizes;
        for (size_t k = 0; k < user->argument_count && !needs_only_sizes; k++) {
            if (user->arguments[k] == load)
                return false;
        }
    }
    return true;
}

eddy_status eddy_plan_program(eddy_fetcher *fetcher, const eddy_program *program,
                              const eddy_selection *selection, eddy_row_range stretch,
                              eddy_error *err) {
    fetcher->prefers_parts = selection->count < 64;
    for (size_t i = 0; i < program->step_count; i++) {
        const eddy_step *step = &program->steps[i];
        if (step->op != EDDY_OP_LOAD && step->op != EDDY_OP_LOAD_TEST)
            continue;
        bool is_test = step->op == EDDY_OP_LOAD_TEST;
        planner state = {
            .fetcher = fetcher,
            .selection = selection,
            .stretch = stretch,
            .is_test = is_test,
            .only_validity = is_test && step->term->predicate->kind == EDDY_PREDICATE_VALID,
            .only_sizes = serves_only_sizes(program, i),
            .err = err,
        };
        EDDY_TRY(plan_array(&state, (is_test ? step->term->subject : step->term)->array, 0,
                            step->demand == 0));
    }
    return EDDY_OK;
}
