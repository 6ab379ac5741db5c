#include "encodings/sequence.h"

#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "array/predicate.h"
#include "array/reduce.h"
#include "encodings/integers.h"
#include "kernels/match.h"
#include "kernels/move.h"
#include "kernels/numeric.h"

// Finding the row of a set's member costs about as much as testing so many rows.
enum {
    ROWS_PER_MEMBER = 16
};

typedef struct sequence_state {
    eddy_i128 first;
    eddy_i128 step;
    bool wraps; // Only an unsigned sequence that an old frame of reference reads as signed does.
} sequence_state;

// A ScalarValue has its own signedness, which for the step need not be the array's.
static eddy_status parse_integer(eddy_i128 *out, eddy_bytes message, eddy_error *err) {
    eddy_proto_message scalar;
    EDDY_TRY(eddy_proto_parse(&scalar, message, err));
    if (eddy_proto_has(&scalar, 3))
        *out = eddy_proto_unzigzag(scalar.field[3].value);
    else if (eddy_proto_has(&scalar, 4))
        *out = scalar.field[4].value;
    else
        return eddy_fail_corrupt(err, "its base or its step is not an integer");
    return EDDY_OK;
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(storage), err));
    EDDY_TRY(eddy_node_expect(node, 0, 0, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    sequence_state state = {0};
    EDDY_TRY(parse_integer(&state.first, metadata.field[1].bytes, err));
    EDDY_TRY(parse_integer(&state.step, metadata.field[2].bytes, err));

    eddy_i128 last = state.first + state.step * (eddy_i128)(EDDY_MAX(node->length, 1) - 1);
    eddy_bounds bounds = {EDDY_MIN(state.first, last), EDDY_MAX(state.first, last)};
    state.wraps = !eddy_lane_holds(storage->lane, bounds);
    if (state.wraps && !eddy_lane_holds((eddy_lane)eddy_lane_log2(storage->lane), bounds))
        return eddy_fail_corrupt(err, "its values do not fit %s",
                                 eddy_dtype_describe(storage).text);
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_sequence, .state = &state, .state_size = sizeof state};
    return eddy_node_finish(out, node, parts, err);
}

static void put_integer(eddy_proto_writer *metadata, uint32_t number, eddy_lane lane,
                        eddy_i128 value) {
    size_t begun = eddy_proto_begin(metadata, number);
    if (eddy_lane_is_unsigned(lane))
        eddy_proto_put_present(metadata, 4, (uint64_t)value);
    else
        eddy_proto_put_present(metadata, 3, eddy_proto_zigzag((int64_t)value));
    eddy_proto_end(metadata, begun);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    (void)err;
    const sequence_state *state = array->state;
    eddy_lane lane = array->dtype->lane;
    if (state->wraps || !eddy_sequence_is_storable(lane, state->step, array->length))
        return eddy_node_decline(node);
    put_integer(&node->metadata, 1, lane, state->first);
    put_integer(&node->metadata, 2, lane, state->step);
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    (void)err;
    const sequence_state *state = cursor->array->state;
    uint64_t first = (uint64_t)state->first;
    uint64_t step = (uint64_t)state->step;
    eddy_isa isa = eddy_cursor_isa(cursor);
    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(isa);
    eddy_lane lane = cursor->array->dtype->storage->lane;
    void *values = eddy_cursor_output(cursor, rows, lane);
    if (rows->indices == NULL) {
        kernels->sequence[eddy_lane_log2(lane)](values, first + rows->start * step, step,
                                                rows->count);
    } else {
        uint64_t *wide = (uint64_t *)((uint8_t *)cursor->scratch + eddy_block_size(lane));
        kernels->scale(wide, rows->indices, step, first, rows->count);
        eddy_move_kernels_for(isa)->convert(values, lane, wide, EDDY_LANE_U64, rows->count);
    }
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_DECODED, rows->count);
    *out = eddy_vector_flat(lane, values, rows->count);
    return EDDY_OK;
}

// The two ends are the extremes and tell the order. With the middle row of an odd number, and half
// of the others each, they also have the same total as all the rows.
static eddy_status reduce_values(eddy_cursor *cursor, const eddy_stretch *rows,
                                 eddy_reducer *reducer, eddy_error *err) {
    const sequence_state *state = cursor->array->state;
    uint64_t count = rows->stop - rows->start;
    bool needs_counts = reducer->needs & EDDY_NEEDS_COUNTS;
    bool needs_all = (reducer->needs & EDDY_NEEDS_EACH_VALUE) ||
                     (needs_counts && (reducer->needs & EDDY_NEEDS_ORDER));
    if (rows->demand != NULL || state->wraps || count < 2 || (needs_all && state->step != 0))
        return eddy_reduce_blocks(cursor, rows, reducer, err);
    uint64_t indices[] = {rows->start, rows->stop - 1, rows->start + count / 2};
    uint64_t repeats[] = {count / 2, count / 2, 1};
    bool repeats_rows = needs_counts || state->step == 0;
    eddy_rows picked = {.indices = indices, .count = 2 + (repeats_rows ? count % 2 : 0)};
    eddy_vector values;
    EDDY_TRY(read_values(&values, cursor, &picked, err));
    return reducer->add(reducer, &values, repeats_rows ? repeats : NULL, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size =
        eddy_block_size(array->dtype->storage->lane) + eddy_block_size(EDDY_LANE_U64);
    eddy_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, scratch_size);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->read = cursor->gather = read_values;
    cursor->reduce = reduce_values;
    *out = cursor;
    return EDDY_OK;
}

// The values in a range are those of consecutive rows.
typedef struct test_cursor {
    eddy_cursor cursor;
    uint64_t start;
    uint64_t stop;
    bool is_negated;
} test_cursor;

static eddy_status read_test(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    (void)err;
    const test_cursor *self = (test_cursor *)cursor;
    uint64_t stop = rows->start + rows->count;
    uint64_t from = EDDY_MAX(self->start, rows->start);
    uint64_t to = EDDY_MIN(self->stop, stop);
    bool is_uniform = rows->indices == NULL && (from >= to || to - from == rows->count);
    if (is_uniform || self->start == self->stop) {
        *out = eddy_vector_constant_bit((from < to) != self->is_negated, rows->count);
        return EDDY_OK;
    }
    uint64_t *bits = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    memset(bits, 0, sizeof(eddy_block_bits));
    if (rows->indices == NULL)
        eddy_bits_fill(bits, from - rows->start, to - rows->start, true);
    else
        eddy_match_kernels_for(eddy_cursor_isa(cursor))
            ->range[3](bits, rows->indices, rows->count, self->start, self->stop - self->start - 1);
    if (self->is_negated) {
        for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
            bits[i] = ~bits[i];
    }
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_TESTED, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, bits, rows->count);
    return EDDY_OK;
}

// How many rows lie less than `distance` from the first, each `stride` further than the last.
static uint64_t rows_within(eddy_i128 distance, eddy_i128 stride, uint64_t length) {
    if (distance <= 0)
        return 0;
    eddy_i128 count = stride == 0 ? length : (distance + stride - 1) / stride;
    return (uint64_t)EDDY_MIN(count, (eddy_i128)length);
}

// The members of a set are the values of one row each, or of none.
typedef struct set_cursor {
    eddy_cursor cursor;
    uint64_t *rows; // Ascending.
    size_t count;
    bool is_negated;
} set_cursor;

static size_t members_before(const set_cursor *self, uint64_t row) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static eddy_status read_set(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                            eddy_error *err) {
    (void)err;
    const set_cursor *self = (set_cursor *)cursor;
    uint64_t *bits = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    memset(bits, self->is_negated ? 0xff : 0, sizeof(eddy_block_bits));
    if (rows->indices == NULL) {
        size_t stop = members_before(self, rows->start + rows->count);
        for (size_t i = members_before(self, rows->start); i < stop; i++)
            eddy_bit_put(bits, self->rows[i] - rows->start, !self->is_negated);
    } else {
        for (size_t i = 0; i < rows->count; i++) {
            size_t place = members_before(self, rows->indices[i]);
            if (place < self->count && self->rows[place] == rows->indices[i])
                eddy_bit_put(bits, i, !self->is_negated);
        }
    }
    *out = eddy_vector_flat(EDDY_LANE_BIT, bits, rows->count);
    return EDDY_OK;
}

static eddy_status open_set(eddy_cursor **out, const eddy_array *array,
                            const eddy_predicate *predicate, eddy_binding *binding,
                            eddy_error *err) {
    const sequence_state *state = array->state;
    const eddy_integer_set *set = &predicate->integer_set;
    if (set->members == NULL || state->step == 0 || set->count > array->length / ROWS_PER_MEMBER)
        return EDDY_OK;
    set_cursor *self = eddy_cursor_new(binding, array, sizeof *self, sizeof(eddy_block_bits));
    uint64_t *rows = eddy_arena_zeroed(&binding->arena, set->count, sizeof *rows);
    if (self == NULL || rows == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < set->count; i++) {
        eddy_i256 member = set->members[state->step > 0 ? i : set->count - 1 - i];
        if (!eddy_i256_fits_lane(member, array->dtype->storage->lane))
            continue;
        eddy_i128 distance = eddy_i256_low(member) - state->first;
        eddy_i128 row = distance / state->step;
        if (row * state->step == distance && row >= 0 && row < array->length)
            rows[self->count++] = (uint64_t)row;
    }
    self->cursor.read = self->cursor.gather = read_set;
    self->rows = rows;
    self->is_negated = predicate->is_negated;
    *out = &self->cursor;
    return EDDY_OK;
}

static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    *out = NULL;
    const sequence_state *state = array->state;
    if (predicate->kind == EDDY_PREDICATE_INTEGER_SET && !state->wraps)
        return open_set(out, array, predicate, binding, err);
    if (predicate->kind != EDDY_PREDICATE_INTEGER_RANGE || state->wraps)
        return EDDY_OK;
    test_cursor *self = eddy_cursor_new(binding, array, sizeof *self, sizeof(eddy_block_bits));
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_test;
    self->is_negated = predicate->is_negated;
    *out = &self->cursor;

    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (!eddy_integer_range_clamp(&low, &high, &predicate->integers, array->dtype->storage->lane))
        return EDDY_OK;
    bool rises = state->step >= 0;
    eddy_i128 stride = rises ? state->step : -state->step;
    eddy_i128 near = rises ? low - state->first : state->first - high;
    self->start = rows_within(near, stride, array->length);
    self->stop = rows_within(near + (high - low) + 1, stride, array->length);
    return EDDY_OK;
}

static void print_integer(eddy_printer *printer, const char *name, eddy_i128 value) {
    eddy_print(printer, " %s=%s%" PRIu64, name, value < 0 ? "-" : "",
               (uint64_t)(value < 0 ? -value : value));
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    const sequence_state *state = array->state;
    print_integer(printer, "first", state->first);
    print_integer(printer, "step", state->step);
}

const eddy_encoding eddy_encoding_sequence = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.sequence",
    .ignores_demand = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .open_test = open_test,
    .describe = describe,
};

eddy_status eddy_sequence_new(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                              eddy_i128 first, eddy_i128 step, uint64_t length, eddy_error *err) {
    sequence_state state = {.first = first, .step = step};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_sequence,
        .dtype = dtype,
        .length = length,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_array_make(out, context, &parts, err);
}

eddy_status eddy_row_numbers_new(eddy_array **out, eddy_context *context, uint64_t length,
                                 eddy_error *err) {
    return eddy_sequence_new(out, context, eddy_dtype_primitive(EDDY_U64, false), 0, 1, length,
                             err);
}

bool eddy_sequence_is_storable(eddy_lane lane, eddy_i128 step, uint64_t length) {
    eddy_i128 steps = (eddy_i128)length - 1;
    eddy_bounds bounds = {EDDY_MIN(step * steps, step),
                          EDDY_MAX(EDDY_MAX(step * steps, step), steps)};
    return length > 0 && eddy_lane_holds(lane, bounds);
}
