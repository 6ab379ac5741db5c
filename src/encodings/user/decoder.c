// Cursors that call a user's decoder, and what that may call in turn.
#include <inttypes.h>

#include "array/predicate.h"
#include "array/user_values.h"
#include "encodings/user/user.h"
#include "kernels/bits.h"

_Static_assert((int)EDDY_BLOCK_ROWS == (int)EDDY_BLOCK, "users see whole blocks");

typedef struct child_reader {
    eddy_cursor *cursor;
    void *values; // Room for a block in their C type.
    eddy_block_bits demand;
} child_reader;

typedef struct user_cursor {
    eddy_cursor base;
    eddy_decoder decoder;
    eddy_encoded encoded;
    const eddy_encoding_table *table;
    child_reader *children;
    uint64_t *child_rows; // For gathers; made on first use.
    eddy_arena scratch;
    void *given; // Where the user puts booleans and strings, whose C types are not our own.
    eddy_heap_entry heap;

    // For a test.
    eddy_i256 low;
    eddy_i256 high;
    bool is_negated;
    eddy_block_bits passed;
} user_cursor;

static user_cursor *cursor_of(eddy_decoder *decoder) {
    return (user_cursor *)((char *)decoder - offsetof(user_cursor, decoder));
}

void *eddy_decoder_allocate(eddy_decoder *decoder, size_t size) {
    return eddy_arena_allocate(&cursor_of(decoder)->base.binding->arena, size);
}

void *eddy_decoder_scratch(eddy_decoder *decoder, size_t size) {
    return eddy_arena_allocate(&cursor_of(decoder)->scratch, size);
}

static eddy_status check_request(const user_cursor *self, size_t child, size_t count,
                                 eddy_error *err) {
    if (child >= self->base.array->child_count)
        return eddy_fail(err, EDDY_EINVAL, "it reads child %zu, which it does not have", child);
    if (count == 0 || count > EDDY_BLOCK) {
        return eddy_fail(err, EDDY_EINVAL, "it reads %zu rows of a child at once, not 1 to %d",
                         count, EDDY_BLOCK);
    }
    return EDDY_OK;
}

static eddy_status read_child(const void **values, const uint64_t **valid, user_cursor *self,
                              size_t child, eddy_rows rows, eddy_error *err) {
    child_reader *reader = &self->children[child];
    // A user's bitmap may end with its rows, and ours are read for a whole block.
    if (rows.demand != NULL)
        rows.demand =
            memcpy(&reader->demand, rows.demand, eddy_words_for(rows.count) * sizeof(uint64_t));
    eddy_lane lane = self->base.array->children[child]->dtype->lane;
    if (lane < EDDY_LANE_BIT) {
        rows.target = reader->values;
        rows.target_lane = lane;
    }
    eddy_vector vector = eddy_vector_all_null(lane, rows.count);
    if (rows.demand == NULL || eddy_bits_any(rows.demand, rows.count))
        EDDY_TRY(eddy_cursor_read(&vector, reader->cursor, &rows, err));
    *values = eddy_user_values(&vector, lane, reader->values, eddy_cursor_isa(&self->base));
    if (valid != NULL)
        *valid = vector.valid != NULL ? vector.valid : EDDY_ALL_BITS.words;
    return EDDY_OK;
}

static eddy_status fail_past_end(size_t child, uint64_t length, eddy_error *err) {
    return eddy_fail_corrupt(err, "it reads past the %" PRIu64 " rows of child %zu", length, child);
}

eddy_status eddy_decoder_read_child(const void **values, const uint64_t **valid,
                                    eddy_decoder *decoder, size_t child, uint64_t start,
                                    size_t count, const uint64_t *wanted, eddy_error *err) {
    user_cursor *self = cursor_of(decoder);
    *values = NULL;
    EDDY_TRY(check_request(self, child, count, err));
    uint64_t length = self->base.array->children[child]->length;
    if (start > length || count > length - start)
        return fail_past_end(child, length, err);
    eddy_rows rows = {.start = start, .count = count, .demand = wanted};
    return read_child(values, valid, self, child, rows, err);
}

eddy_status eddy_decoder_gather_child(const void **values, const uint64_t **valid,
                                      eddy_decoder *decoder, size_t child, const uint64_t *rows,
                                      size_t count, const uint64_t *wanted, eddy_error *err) {
    user_cursor *self = cursor_of(decoder);
    *values = NULL;
    EDDY_TRY(check_request(self, child, count, err));
    if (self->child_rows == NULL)
        self->child_rows = eddy_decoder_allocate(decoder, eddy_block_size(EDDY_LANE_U64));
    if (self->child_rows == NULL)
        return eddy_fail_memory(err);
    uint64_t length = self->base.array->children[child]->length;
    for (size_t i = 0; i < count; i++) {
        if (rows[i] >= length && eddy_bit_or_all(wanted, i))
            return fail_past_end(child, length, err);
        self->child_rows[i] = rows[i] < length ? rows[i] : 0;
    }
    eddy_rows asked = {.indices = self->child_rows, .count = count, .demand = wanted};
    return read_child(values, valid, self, child, asked, err);
}

// Ends a call of the user's.
static eddy_status conclude(user_cursor *self, eddy_status status, const eddy_error *own,
                            eddy_error *err) {
    eddy_arena_reset(&self->scratch);
    if (eddy_user_error_finish(status, own, err) != EDDY_OK)
        eddy_error_context(err, "%s", self->table->id);
    return status;
}

// Turns what the user wrote at `given` into a vector at `values`, and checks it.
static eddy_status adopt_values(eddy_vector *out, user_cursor *self, void *values,
                                const eddy_rows *rows, eddy_error *err) {
    const eddy_dtype *dtype = self->encoded.dtype;
    eddy_isa isa = eddy_cursor_isa(&self->base);
    *out = eddy_vector_flat(dtype->lane, values, rows->count);
    if (dtype->lane == EDDY_LANE_BIT) {
        eddy_bit_kernels_for(isa)->from_bytes(values, self->given, rows->count);
        return EDDY_OK;
    }
    if (dtype->lane == EDDY_LANE_VIEW) {
        EDDY_TRY(eddy_user_strings(out, values, &self->heap, self->scratch.context, self->given,
                                   rows->demand, rows->count, err));
    }
    eddy_cursor_count(&self->base, EDDY_COUNTER_VALUES_DECODED, rows->count);
    eddy_block_bits bad;
    const char *fault = eddy_user_values_check(&bad, out, dtype, rows->demand, isa);
    if (fault == NULL)
        return EDDY_OK;
    return eddy_fail_corrupt(err, "%s in row %" PRIu64, fault,
                             eddy_row_at(rows, eddy_bits_next(bad.words, 0, rows->count)));
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    user_cursor *self = (user_cursor *)cursor;
    eddy_lane lane = self->encoded.dtype->lane;
    void *values = eddy_cursor_output(cursor, rows, lane);
    void *given = self->given != NULL ? self->given : values;
    // Rows that the user skips must not show what the memory held before.
    if (rows->demand != NULL)
        memset(given, 0, rows->count * eddy_user_value_size(lane));
    eddy_error own;
    eddy_user_error_start(&own);
    const eddy_encoding_table *table = self->table;
    eddy_status status =
        rows->indices != NULL
            ? table->gather(given, &self->decoder, rows->indices, rows->count, rows->demand, &own)
            : table->read(given, &self->decoder, rows->start, rows->count, rows->demand, &own);
    if (status == EDDY_OK)
        status = adopt_values(out, self, values, rows, &own);
    return conclude(self, status, &own, err);
}

static eddy_status read_test(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    user_cursor *self = (user_cursor *)cursor;
    self->passed = EDDY_NO_BITS;
    eddy_error own;
    // The low bytes of a bound are its value in any narrower type.
    eddy_status status = self->table->test_range(self->passed.words, &self->decoder, &self->low,
                                                 &self->high, rows->start, rows->count,
                                                 rows->demand, eddy_user_error_start(&own));
    for (size_t i = 0; i < EDDY_BLOCK_WORDS && self->is_negated; i++)
        self->passed.words[i] = ~self->passed.words[i];
    *out = eddy_vector_flat(EDDY_LANE_BIT, self->passed.words, rows->count);
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_TESTED, rows->count);
    return conclude(self, status, &own, err);
}

static void close_cursor(void *cursor) {
    user_cursor *self = cursor;
    if (self->decoder.encoded != NULL && self->table->close != NULL)
        self->table->close(&self->decoder);
    eddy_arena_reset(&self->scratch);
    eddy_buffer_release(&self->heap.bytes);
}

static void *allocate_user_block(eddy_arena *arena, eddy_lane lane) {
    return eddy_arena_allocate(arena, EDDY_BLOCK * eddy_user_value_size(lane) + EDDY_SLACK);
}

static eddy_status open_children(user_cursor *self, eddy_binding *binding, eddy_error *err) {
    const eddy_array *array = self->base.array;
    self->children = eddy_arena_zeroed(&binding->arena, array->child_count, sizeof *self->children);
    if (self->children == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < array->child_count; i++) {
        child_reader *reader = &self->children[i];
        reader->values = allocate_user_block(&binding->arena, array->children[i]->dtype->lane);
        if (reader->values == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_cursor_open(&reader->cursor, array->children[i], binding, err));
    }
    return EDDY_OK;
}

static eddy_status open_decoder(user_cursor **out, const eddy_array *array, size_t scratch_size,
                                eddy_binding *binding, eddy_error *err) {
    eddy_arena *arena = &binding->arena;
    const eddy_encoding_table *table = &eddy_encoding_as_user(array->encoding)->table;
    user_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    void *state = eddy_arena_zeroed(arena, 1, table->state_size);
    if (self == NULL || state == NULL)
        return eddy_fail_memory(err);
    *out = self;
    self->table = table;
    self->scratch.context = arena->context;
    eddy_array_parts parts = eddy_array_parts_of(array);
    EDDY_TRY(eddy_user_describe(&self->encoded, &parts, arena, err));
    EDDY_TRY(open_children(self, binding, err));
    EDDY_TRY(eddy_arena_defer(arena, close_cursor, self, err));
    self->decoder = (eddy_decoder){sizeof self->decoder, &self->encoded, table->user, state};
    if (table->open == NULL)
        return EDDY_OK;
    eddy_error own;
    return conclude(self, table->open(&self->decoder, eddy_user_error_start(&own)), &own, err);
}

eddy_status eddy_user_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                           eddy_error *err) {
    eddy_lane lane = array->dtype->lane;
    user_cursor *self = NULL;
    EDDY_TRY(open_decoder(&self, array, eddy_block_size(lane), binding, err));
    if (lane == EDDY_LANE_BIT || lane == EDDY_LANE_VIEW) {
        self->given = allocate_user_block(&binding->arena, lane);
        if (self->given == NULL)
            return eddy_fail_memory(err);
    }
    self->base.read = read_values;
    self->base.gather = self->table->gather != NULL ? read_values : NULL;
    *out = &self->base;
    return EDDY_OK;
}

eddy_status eddy_user_open_test(eddy_cursor **out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_binding *binding,
                                eddy_error *err) {
    if (predicate->kind != EDDY_PREDICATE_INTEGER_RANGE ||
        !eddy_dtype_is_integer(array->dtype->storage))
        return EDDY_OK;
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    if (!eddy_integer_range_clamp(&low, &high, &predicate->integers, array->dtype->lane)) {
        eddy_vector outcome = eddy_vector_constant_bit(predicate->is_negated, 0);
        return eddy_cursor_open_constant(out, array, outcome, binding, err);
    }
    user_cursor *self = NULL;
    EDDY_TRY(open_decoder(&self, array, 0, binding, err));
    self->base.read = read_test;
    self->low = eddy_i256_of(low);
    self->high = eddy_i256_of(high);
    self->is_negated = predicate->is_negated;
    *out = &self->base;
    return EDDY_OK;
}
