#include "engine/direct.h"

#include "engine/in_place.h"
#include "kernels/bits.h"
#include "kernels/match.h"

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
    const eddy_term *term;
    eddy_vector vector;
    eddy_block_bits bits;
} input;

typedef struct runner {
    eddy_builder *out;
    const eddy_predicate *predicate; // NULL for a call.
    const eddy_function *function;
    input inputs[EDDY_MAX_STRICT_ARGUMENTS];
    size_t input_count;
    size_t decoded_inputs; // Those that count as values decoded.
    void *storage;         // For a block that cannot be made in its final place.
    void *state;
    eddy_block_bits added_valid;
    eddy_call call;
} runner;

static eddy_status add_input(runner *self, const eddy_term *term, eddy_error *err) {
    input *added = &self->inputs[self->input_count++];
    added->term = term;
    added->vector = eddy_vector_flat(term->lane, NULL, 0);
    self->decoded_inputs += term->is_in_place && term->lane != EDDY_LANE_BIT;
    if (term->is_in_place)
        return EDDY_OK;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open(&cursor, term->array, self->call.binding, err));
    return eddy_cursor_read(&added->vector, cursor, &(eddy_rows){.count = 1}, err);
}

static eddy_status prepare_call(runner *self, const eddy_term *term, eddy_error *err) {
    eddy_call *call = &self->call;
    self->function = eddy_array_function(term->array);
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

// Sets the call's arguments and live rows. The validity goes into the output as it is found.
static void pass_block(runner *self, uint64_t start, size_t count) {
    uint64_t *all_valid = (uint64_t *)self->out->valid.data + self->out->count / 64;
    eddy_call *call = &self->call;
    call->count = count;
    call->live = NULL;
    for (size_t i = 0; i < self->input_count; i++) {
        input *source = &self->inputs[i];
        eddy_vector *argument = &call->arguments[i];
        *argument = source->vector;
        argument->count = count;
        if (!source->term->is_in_place)
            continue;
        const eddy_array *array = source->term->array;
        uint64_t row = start + source->term->offset;
        argument->data = eddy_in_place_values(&source->bits, array, row, count);
        if (array->validity == NULL)
            continue;
        eddy_block_bits copy;
        const uint64_t *valid =
            eddy_in_place_bits(copy.words, EDDY_BLOCK_WORDS, array->validity, row, count);
        if (call->live == NULL)
            memcpy(all_valid, valid, sizeof copy);
        else
            eddy_block_and(all_valid, all_valid, valid);
        call->live = argument->valid = all_valid;
    }
}

static eddy_status run_kernel(eddy_vector *result, runner *self, eddy_error *err) {
    eddy_call *call = &self->call;
    uint64_t *counters = call->binding->reader->counters.of;
    counters[EDDY_COUNTER_STEPS_RUN] += self->input_count + (self->predicate == NULL);
    if (call->live != NULL && !eddy_bits_any(call->live, call->count)) {
        *result = eddy_vector_all_null(self->out->lane, call->count);
        return EDDY_OK;
    }
    counters[EDDY_COUNTER_VALUES_DECODED] += self->decoded_inputs * call->count;
    if (self->predicate == NULL) {
        counters[EDDY_COUNTER_VALUES_COMPUTED] += call->count;
        return self->function->run(result, call, err);
    }
    counters[EDDY_COUNTER_VALUES_TESTED] += call->count;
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
    size_t block_bytes = out->lane == EDDY_LANE_BIT ? sizeof(eddy_block_bits)
                                                    : EDDY_BLOCK * eddy_lane_size(out->lane);
    for (uint8_t *place = out->values.data; start < stop; start += call->count) {
        EDDY_TRY(eddy_reader_tick(call->binding->reader, err));
        pass_block(self, start, EDDY_MIN(stop - start, EDDY_BLOCK));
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
        place += call->is_final ? block_bytes : 0;
    }
    return EDDY_OK;
}

// The commonest test needs no blocks at all: its kernel takes any number of rows. If `term` is not
// one, `out` stays empty. It tests what lies under a null too, so it is not for where a null must
// give false.
static eddy_status run_range(eddy_builder *out, const eddy_term *term, uint64_t start, size_t count,
                             eddy_reader *reader, eddy_error *err) {
    const size_t rows_per_poll = (size_t)512 * EDDY_BLOCK;
    const eddy_term *test = test_in(term);
    const eddy_array *array = test->subject->array;
    eddy_lane lane = test->subject->lane;
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (test->predicate->kind != EDDY_PREDICATE_INTEGER_RANGE || lane > EDDY_LANE_I64 ||
        (array->validity != NULL && !term->has_nulls) || count == 0 ||
        !eddy_integer_range_clamp(&low, &high, &test->predicate->integers, lane))
        return EDDY_OK;
    start += test->subject->offset;
    uint64_t *passes = (uint64_t *)out->values.data;
    for (size_t done = 0; done < count; done += rows_per_poll) {
        if (done > 0)
            EDDY_TRY(eddy_poll(reader->context, err));
        const uint8_t *values = array->buffers[0].data + (start + done) * eddy_lane_size(lane);
        eddy_match_kernels_for(reader->isa)
            ->range[eddy_lane_log2(lane)](passes + done / 64, values,
                                          EDDY_MIN(count - done, rows_per_poll), (uint64_t)low,
                                          (uint64_t)(high - low));
    }
    if (test->predicate->is_negated)
        eddy_bit_kernels_for(reader->isa)->invert(passes, passes, count);
    passes[(count - 1) / 64] &= eddy_low_bits((count - 1) % 64 + 1);
    out->count = count;
    out->has_nulls = array->validity != NULL;
    if (out->has_nulls)
        eddy_in_place_copy((uint64_t *)out->valid.data, array->validity, start, count);
    reader->counters.of[EDDY_COUNTER_STEPS_RUN] += eddy_divide_up(count, EDDY_BLOCK);
    reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += count;
    reader->counters.of[EDDY_COUNTER_VALUES_TESTED] += count;
    return EDDY_OK;
}

eddy_status eddy_run_direct(eddy_builder *out, const eddy_term *term, uint64_t start, uint64_t stop,
                            eddy_binding *binding, eddy_error *err) {
    if (term->op != EDDY_OP_CALL)
        EDDY_TRY(run_range(out, term, start, stop - start, binding->reader, err));
    if (out->count > 0)
        return EDDY_OK;
    runner *self = eddy_arena_zeroed(&binding->arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->out = out;
    self->call.isa = binding->reader->isa;
    self->call.binding = binding;
    self->storage = eddy_arena_allocate(&binding->arena, eddy_block_size(out->lane));
    if (self->storage == NULL)
        return eddy_fail_memory(err);
    if (term->op == EDDY_OP_CALL) {
        EDDY_TRY(prepare_call(self, term, err));
    } else {
        self->predicate = test_in(term)->predicate;
        EDDY_TRY(add_input(self, test_in(term)->subject, err));
    }
    EDDY_TRY(run_blocks(self, start, stop, err));
    out->has_nulls = term->has_nulls && self->call.live != NULL;
    return EDDY_OK;
}
