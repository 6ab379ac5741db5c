#include "engine/direct.h"

#include "engine/in_place.h"
#include "engine/in_place_rows.h"
#include "functions/user/row_function.h"

// The test in a term that is one, or that is one under the validity of its own subject; or NULL.
static const eddy_term *test_in(const eddy_term *term) {
    const eddy_term *test = term->op == EDDY_OP_MASK ? term->arguments[1] : term;
    if (test->op != EDDY_OP_LOAD_TEST || !test->subject->is_in_place)
        return NULL;
    if (test == term)
        return test;
    const eddy_term *mask = term->arguments[0];
    bool is_own_validity = mask->op == EDDY_OP_LOAD && mask->offset == test->subject->offset &&
                           mask->array == test->subject->array->validity;
    return is_own_validity ? test : NULL;
}

bool eddy_term_is_direct(const eddy_term *term) {
    if (term->op != EDDY_OP_CALL)
        return test_in(term) != NULL;
    bool has_column = false;
    for (size_t i = 0; i < term->argument_count; i++) {
        const eddy_term *argument = term->arguments[i];
        bool is_constant =
            argument->op == EDDY_OP_LOAD && argument->is_literal && !argument->has_nulls;
        if (!argument->is_in_place && !is_constant)
            return false;
        has_column |= argument->is_in_place;
    }
    return has_column && eddy_array_function(term->array)->null_class == EDDY_CLASS_STRICT;
}

// An argument's vector, which for a column moves on from block to block.
typedef struct input {
    eddy_vector vector;
    eddy_block_bits bits;
} input;

typedef struct runner {
    eddy_builder *out;
    const eddy_predicate *predicate; // NULL for a call.
    const eddy_function *function;
    eddy_term *const *terms;
    input inputs[EDDY_MAX_STRICT_ARGUMENTS];
    size_t input_count;
    size_t decoded_inputs; // Those that count as values decoded.
    bool has_validity;     // Some input has one, and so has the output.
    void *storage;         // For a block that cannot be made in its final place.
    void *state;
    eddy_block_bits added_valid;
    eddy_call call;
} runner;

static eddy_status add_input(runner *self, const eddy_term *term, eddy_error *err) {
    input *added = &self->inputs[self->input_count++];
    added->vector = eddy_vector_flat(term->lane, NULL, 0);
    self->decoded_inputs += term->is_in_place && term->lane != EDDY_LANE_BIT;
    self->has_validity |= term->is_in_place && term->array->validity != NULL;
    if (term->is_in_place)
        return EDDY_OK;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open(&cursor, term->array, self->call.binding, err));
    return eddy_cursor_read(&added->vector, cursor, &(eddy_rows){.count = 1}, err);
}

static eddy_status prepare_call(runner *self, const eddy_term *term, eddy_error *err) {
    eddy_call *call = &self->call;
    self->function = eddy_array_function(term->array);
    self->terms = term->arguments;
    call->node = term->array;
    call->state = &self->state;
    call->valid_storage = self->added_valid.words;
    for (size_t i = 0; i < term->argument_count; i++) {
        EDDY_TRY(add_input(self, term->arguments[i], err));
        call->spare[i] =
            eddy_arena_allocate(&call->binding->arena, eddy_block_size(EDDY_LANE_I256));
        if (call->spare[i] == NULL)
            return eddy_fail_memory(err);
    }
    return EDDY_OK;
}

static uint64_t *next_valid(const eddy_builder *out) {
    return (uint64_t *)out->valid.data + out->count / 64;
}

static uint8_t *next_values(const eddy_builder *out) {
    return out->values.data + eddy_size_of_values(out->count, out->lane);
}

// Sets the call's arguments and live rows, whose validity is in the output already.
static inline void pass_rows(runner *self, uint64_t start, size_t count) {
    eddy_call *call = &self->call;
    call->count = count;
    call->live = self->has_validity ? next_valid(self->out) : NULL;
    for (size_t i = 0; i < self->input_count; i++) {
        const eddy_term *term = self->terms[i];
        eddy_vector *argument = &call->arguments[i];
        *argument = self->inputs[i].vector;
        argument->count = count;
        if (!term->is_in_place)
            continue;
        argument->data =
            eddy_in_place_values(&self->inputs[i].bits, term->array, start + term->offset, count);
        argument->valid = term->array->validity != NULL ? call->live : NULL;
    }
}

static inline void count_steps(const runner *self) {
    size_t steps = self->input_count + (self->predicate == NULL);
    self->call.binding->reader->counters.of[EDDY_COUNTER_STEPS_RUN] +=
        steps * eddy_divide_up(self->call.count, EDDY_BLOCK);
}

static inline void count_values(const runner *self) {
    uint64_t *counters = self->call.binding->reader->counters.of;
    counters[EDDY_COUNTER_VALUES_DECODED] += self->decoded_inputs * self->call.count;
    counters[self->predicate != NULL ? EDDY_COUNTER_VALUES_TESTED : EDDY_COUNTER_VALUES_COMPUTED] +=
        self->call.count;
}

static eddy_status run_kernel(eddy_vector *result, runner *self, eddy_error *err) {
    eddy_call *call = &self->call;
    count_steps(self);
    if (call->live != NULL && !eddy_bits_any(call->live, call->count)) {
        *result = eddy_vector_all_null(self->out->lane, call->count);
        return EDDY_OK;
    }
    count_values(self);
    if (self->predicate == NULL)
        return self->function->run(result, call, err);
    eddy_predicate_test(call->storage, self->predicate, &call->arguments[0], NULL, call->isa);
    *result = eddy_vector_flat(EDDY_LANE_BIT, call->storage, call->count);
    return EDDY_OK;
}

// Whether a live row has failed. If not, the call is ready for the next block.
static bool has_failed(eddy_call *call) {
    if (call->failure == EDDY_OK)
        return false;
    if (eddy_bits_any(eddy_block_and(call->failed.words, call->failed.words, call->live),
                      call->count))
        return true;
    call->failure = EDDY_OK;
    call->failed = EDDY_NO_BITS;
    return false;
}

static eddy_status run_blocks(runner *self, uint64_t start, uint64_t stop, eddy_error *err) {
    eddy_builder *out = self->out;
    eddy_call *call = &self->call;
    for (; start < stop; start += call->count) {
        EDDY_TRY(eddy_reader_tick(call->binding->reader, err));
        pass_rows(self, start, EDDY_MIN(stop - start, EDDY_BLOCK));
        uint8_t *place = next_values(out);
        call->is_final = call->count == EDDY_BLOCK;
        call->storage = call->is_final ? place : self->storage;
        eddy_vector result;
        EDDY_TRY(run_kernel(&result, self, err));
        if (has_failed(call))
            break;
        if (result.data == place && result.lane == out->lane && result.form == EDDY_FORM_FLAT &&
            result.heap_count == 0) {
            out->count += call->count;
        } else {
            result.count = call->count;
            result.valid = NULL;
            EDDY_TRY(eddy_builder_append(out, &result, err));
        }
    }
    return EDDY_OK;
}

// A row function's loop takes many blocks at once. It leaves the rows alone if it declines them.
static eddy_status run_at_once(runner *self, uint64_t start, size_t count, eddy_error *err) {
    pass_rows(self, start, count);
    self->call.storage = next_values(self->out);
    bool is_done = false;
    EDDY_TRY(eddy_user_function_run_stretch(&is_done, &self->call, err));
    if (!is_done)
        return EDDY_OK;
    count_steps(self);
    count_values(self);
    self->out->count += count;
    return EDDY_OK;
}

static bool takes_stretches(const runner *self) {
    if (self->function == NULL || self->function->run != eddy_user_function_run)
        return false;
    for (size_t i = 0; i < self->input_count; i++) {
        if (self->terms[i]->lane == EDDY_LANE_BIT)
            return false;
    }
    return true;
}

static eddy_status run_stretches(runner *self, uint64_t start, uint64_t stop, eddy_error *err) {
    eddy_builder *out = self->out;
    for (uint64_t row = start; row < stop && row == start + out->count; row += EDDY_STRETCH) {
        if (row > start)
            EDDY_TRY(eddy_poll(out->context, err));
        size_t count = EDDY_MIN(stop - row, EDDY_STRETCH);
        if (self->has_validity)
            eddy_in_place_validity(next_valid(out), self->terms, self->input_count, row, count,
                                   self->call.isa);
        if (count >= EDDY_BLOCK && takes_stretches(self))
            EDDY_TRY(run_at_once(self, row, count / EDDY_BLOCK * EDDY_BLOCK, err));
        EDDY_TRY(run_blocks(self, start + out->count, row + count, err));
    }
    return EDDY_OK;
}

// The commonest test needs no blocks at all: its kernel takes any number of rows.
static eddy_status run_range(eddy_builder *out, const eddy_term *test, uint64_t start, size_t count,
                             eddy_reader *reader, eddy_error *err) {
    const size_t rows_per_poll = (size_t)512 * EDDY_BLOCK;
    while (out->count < count) {
        if (out->count > 0)
            EDDY_TRY(eddy_poll(reader->context, err));
        uint64_t row = start + out->count;
        size_t rows = EDDY_MIN(count - out->count, rows_per_poll);
        uint64_t *passes = (uint64_t *)next_values(out);
        eddy_in_place_test(passes, test, row, rows, reader->isa);
        eddy_trim_last_word(passes, rows);
        out->has_nulls =
            eddy_in_place_validity(next_valid(out), &test->subject, 1, row, rows, reader->isa);
        out->count += rows;
    }
    reader->counters.of[EDDY_COUNTER_STEPS_RUN] += eddy_divide_up(count, EDDY_BLOCK);
    reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += count;
    reader->counters.of[EDDY_COUNTER_VALUES_TESTED] += count;
    return EDDY_OK;
}

eddy_status eddy_run_direct(eddy_builder *out, const eddy_term *term, uint64_t start, uint64_t stop,
                            eddy_binding *binding, eddy_error *err) {
    const eddy_term *test = test_in(term);
    // That tests what lies under a null too, so it is not for where a null must give false.
    if (test != NULL && test->is_bitwise &&
        (term->has_nulls || test->subject->array->validity == NULL))
        return run_range(out, test, start, stop - start, binding->reader, err);
    runner *self = eddy_arena_zeroed(&binding->arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->out = out;
    self->call.isa = binding->reader->isa;
    self->call.binding = binding;
    self->storage = eddy_arena_allocate(&binding->arena, eddy_block_size(out->lane));
    if (self->storage == NULL)
        return eddy_fail_memory(err);
    if (test == NULL) {
        EDDY_TRY(prepare_call(self, term, err));
    } else {
        self->predicate = test->predicate;
        self->terms = &test->subject;
        EDDY_TRY(add_input(self, test->subject, err));
    }
    EDDY_TRY(run_stretches(self, start, stop, err));
    out->has_nulls = term->has_nulls && self->has_validity;
    return EDDY_OK;
}
