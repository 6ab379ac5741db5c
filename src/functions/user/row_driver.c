// Running a row function on one block, or on a stretch of them.
#include "array/constant.h"
#include "array/user_values.h"
#include "functions/user/row_function.h"
#include "kernels/bits.h"
#include "kernels/logic.h"
#include "kernels/move.h"

// With fewer than one row in this many to run, visiting them beats a vector loop over all.
enum {
    SPARSE = 16
};

// A group of copies of a constant argument. It is filled again only when the value changes.
typedef struct repeated {
    _Alignas(64) uint8_t values[EDDY_ROW_GROUP * EDDY_WIDEST_LANE];
} repeated;

// What a reader keeps from block to block.
typedef struct driver {
    eddy_row_block block; // First, so that the user's pointer leads back here.
    uint64_t rows[EDDY_BLOCK_WORDS];
    _Alignas(64) uint64_t bits[EDDY_ROW_GROUP];
    bool has_all_rows; // `rows` is a whole block of ones.
    repeated *constants[EDDY_ROW_MAX_ARGUMENTS];
    // For text and binary results.
    eddy_bytes *strings;
    eddy_arena scratch;
    bool is_out_of_memory;
    eddy_heap_entry heap;
} driver;

static uint8_t *allocate(const eddy_row_block *block, size_t size) {
    driver *self = (driver *)block;
    uint8_t *room =
        size <= INT32_MAX ? eddy_arena_allocate(&self->scratch, EDDY_MAX(size, 1)) : NULL;
    self->is_out_of_memory |= room == NULL;
    return room;
}

static void close_driver(void *state) {
    driver *self = state;
    eddy_arena_reset(&self->scratch);
    eddy_buffer_release(&self->heap.bytes);
}

static eddy_status open_driver(eddy_call *call, const eddy_user_function *function,
                               eddy_error *err) {
    eddy_arena *arena = &call->binding->arena;
    driver *self = eddy_arena_zeroed(arena, 1, sizeof *self);
    if (self == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < EDDY_ROW_GROUP; i++)
        self->bits[i] = (uint64_t)1 << i;
    self->block = (eddy_row_block){
        .struct_size = sizeof self->block,
        .rows = self->rows,
        .arguments = {self, self, self, self}, // The loop adds 0 to those that it does not use.
        .bits = self->bits,
        .user = function->given.user,
        .allocate = allocate,
    };
    self->scratch.context = arena->context;
    EDDY_TRY(eddy_arena_defer(arena, close_driver, self, err));
    if (function->given.result->lane == EDDY_LANE_VIEW) {
        self->strings = eddy_arena_allocate(arena, EDDY_BLOCK * sizeof *self->strings);
        if (self->strings == NULL)
            return eddy_fail_memory(err);
    }
    *call->state = self;
    return EDDY_OK;
}

static eddy_status pass_argument(driver *self, eddy_call *call, size_t index, eddy_lane lane,
                                 eddy_error *err) {
    eddy_vector *vector = &call->arguments[index];
    size_t size = eddy_user_value_size(lane);
    bool is_constant = vector->form == EDDY_FORM_CONSTANT;
    if (is_constant && self->constants[index] != NULL &&
        eddy_array_as_constant(call->node->children[index]) != NULL && lane != EDDY_LANE_VIEW) {
        self->block.arguments[index] = self->constants[index]->values;
        self->block.strides[index] = 0;
        return EDDY_OK;
    }
    vector->count = is_constant ? 1 : call->count;
    const void *values = eddy_user_values(vector, lane, call->spare[index], call->isa);
    self->block.arguments[index] = values;
    self->block.strides[index] = is_constant ? 0 : EDDY_ROW_GROUP * size;
    if (!is_constant || call->count == 1)
        return EDDY_OK;

    repeated *constant = self->constants[index];
    if (constant == NULL) {
        constant = eddy_arena_allocate(&call->binding->arena, sizeof *constant);
        if (constant == NULL)
            return eddy_fail_memory(err);
    }
    if (self->constants[index] == NULL || memcmp(constant->values, values, size) != 0)
        eddy_move_kernels_for(call->isa)->fill[__builtin_ctzll(size)](constant->values, values,
                                                                      EDDY_ROW_GROUP);
    self->constants[index] = constant;
    self->block.arguments[index] = constant->values;
    return EDDY_OK;
}

static bool is_sparse(const eddy_call *call) {
    // In most blocks, the first few rows are enough to say no.
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(call->isa);
    size_t first_few = EDDY_MIN(call->count, 2 * EDDY_BLOCK / SPARSE);
    return bits->count(call->live, first_few) * SPARSE < call->count &&
           bits->count(call->live, call->count) * SPARSE < call->count;
}

// Settles the rows to run, and returns whether that leaves any out.
static bool choose_rows(driver *self, const eddy_call *call, bool skips_rows) {
    bool is_selective = call->live != NULL && (skips_rows || is_sparse(call));
    bool has_all_rows = !is_selective && call->count == EDDY_BLOCK;
    if (has_all_rows && self->has_all_rows)
        return false;
    self->has_all_rows = has_all_rows;
    memcpy(self->rows, is_selective ? call->live : EDDY_ALL_BITS.words, sizeof self->rows);
    size_t last = (call->count - 1) / EDDY_ROW_GROUP;
    self->rows[last] &= eddy_low_bits(call->count - last * EDDY_ROW_GROUP);
    self->block.group_count = last + 1;
    return is_selective;
}

static eddy_status finish_strings(eddy_vector *out, driver *self, const eddy_call *call,
                                  eddy_error *err) {
    eddy_block_bits made;
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        made.words[i] = self->rows[i] & ~call->failed.words[i];
    return eddy_user_strings(out, call->storage, &self->heap, self->scratch.context, self->strings,
                             made.words, call->count, err);
}

// A result that its dtype does not allow is a failure of that row. A block has one message, which
// is that of the first row that counts.
static void report_failures(eddy_call *call, const eddy_vector *results,
                            const eddy_row_function *given) {
    eddy_block_bits storage;
    const uint64_t *failed = eddy_block_and(storage.words, call->failed.words, call->live);
    size_t first =
        eddy_bits_any(failed, call->count) ? eddy_bits_next(failed, 0, call->count) : call->count;
    if (first < call->count) {
        call->failure = given->failure_status;
        call->reason = given->failure_message;
    }
    eddy_block_bits bad;
    const char *reason =
        eddy_user_values_check(&bad, results, given->result, call->live, call->isa);
    if (reason == NULL)
        return;
    if (eddy_bits_next(bad.words, 0, call->count) < first) {
        call->failure = results->lane == EDDY_LANE_VIEW ? EDDY_EINVAL : EDDY_EOVERFLOW;
        call->reason = reason;
    }
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
        call->failed.words[i] |= bad.words[i];
}

static const eddy_user_function *function_of(const eddy_call *call) {
    const char *table = (const char *)eddy_array_function(call->node);
    return (const eddy_user_function *)(table - offsetof(eddy_user_function, function));
}

// Leaves the driver in the call's state.
static eddy_status pass_arguments(eddy_call *call, const eddy_user_function *function,
                                  eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(open_driver(call, function, err));
    for (size_t i = 0; i < function->kernel.argument_count; i++)
        EDDY_TRY(pass_argument(*call->state, call, i, function->given.arguments[i]->lane, err));
    return EDDY_OK;
}

eddy_status eddy_user_function_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    const eddy_user_function *function = function_of(call);
    const eddy_row_function *given = &function->given;
    EDDY_TRY(pass_arguments(call, function, err));
    driver *self = *call->state;

    eddy_lane lane = given->result->lane;
    // Rows that are left out must not show what the memory held before.
    if (choose_rows(self, call, function->skips_rows) && lane < EDDY_LANE_BIT)
        memset(call->storage, 0, call->count * eddy_lane_size(lane));
    self->block.results = lane == EDDY_LANE_VIEW ? self->strings : call->storage;
    self->block.failed = call->failed.words;
    self->is_out_of_memory = false;
    function->loop(&self->block);

    *out = eddy_vector_flat(lane, call->storage, call->count);
    eddy_status status = self->is_out_of_memory ? eddy_fail_memory(err) : EDDY_OK;
    if (status == EDDY_OK && lane == EDDY_LANE_VIEW)
        status = finish_strings(out, self, call, err);
    if (self->scratch.blocks != NULL)
        eddy_arena_reset(&self->scratch);
    if (status == EDDY_OK)
        report_failures(call, out, given);
    return status;
}

// Whether the loop can run on all rows where they lie, and whatever it gives is a valid result.
static bool needs_only_loop(const eddy_call *call, const eddy_user_function *function) {
    for (size_t i = 0; i < function->kernel.argument_count; i++) {
        const eddy_vector *argument = &call->arguments[i];
        if (argument->form == EDDY_FORM_FLAT &&
            argument->lane != function->given.arguments[i]->lane)
            return false;
    }
    eddy_kind kind = function->given.result->storage->kind;
    return (kind == EDDY_KIND_PRIMITIVE || kind == EDDY_KIND_BOOL) &&
           (call->live == NULL || (!function->skips_rows && !is_sparse(call)));
}

eddy_status eddy_user_function_run_stretch(bool *is_done, eddy_call *call, eddy_error *err) {
    const eddy_user_function *function = function_of(call);
    *is_done = false;
    if (!needs_only_loop(call, function))
        return EDDY_OK;
    EDDY_TRY(pass_arguments(call, function, err));
    driver *self = *call->state;
    size_t words = call->count / EDDY_ROW_GROUP;
    uint64_t rows[EDDY_STRETCH / EDDY_ROW_GROUP];
    uint64_t failed[EDDY_STRETCH / EDDY_ROW_GROUP];
    self->block.rows = memset(rows, 0xff, words * sizeof *rows);
    self->block.group_count = words;
    self->block.results = call->storage;
    self->block.failed = failed;
    self->is_out_of_memory = false;
    function->loop(&self->block);

    self->block.rows = self->rows;
    self->block.failed = NULL;
    self->has_all_rows = false;
    if (self->scratch.blocks != NULL)
        eddy_arena_reset(&self->scratch);
    const uint64_t *live = call->live != NULL ? call->live : rows;
    *is_done = !eddy_logic_kernels_for(call->isa)->overlap(failed, live, words);
    return self->is_out_of_memory ? eddy_fail_memory(err) : EDDY_OK;
}
