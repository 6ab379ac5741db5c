// vortex.runend: one value for each run of rows, and the row at which each run ends.
#include "encodings/runend.h"

#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "array/reduce.h"
#include "encodings/repeat.h"
#include "encodings/run_ends.h"

enum {
    ENDS,
    VALUES
};

// Shorter runs than these are spelt out faster than they are weighed one by one.
enum {
    LONG_RUN = 8,
    LONG_RUN_UNDER_DEMAND = 32
};

// Finding a block's runs costs more than spelling them out as bits, so a scan does many at once.
enum {
    ROWS_AHEAD = 32 * EDDY_BLOCK
};

typedef struct bits_ahead {
    uint64_t *words; // Made on first need.
    uint64_t start;
    uint64_t stop;
    uint64_t next_row; // Where the last call stopped.
} bits_ahead;

// Serves tests too: then `values` gives the outcome for each run.
typedef struct runend_cursor {
    eddy_cursor base;
    uint64_t offset;
    eddy_run_ends ends;
    eddy_cursor *values;
    void *staging; // For a block of runs' values, or of their indices.

    // The values' latest vector, which long runs use for many blocks. It has `held_count` runs
    // from `held_first` on that were all wanted.
    eddy_vector held;
    uint64_t held_first;
    size_t held_count;

    bits_ahead ahead;
    eddy_block_bits demand;
    eddy_block_bits valid;
} runend_cursor;

// Gives a block's bits, and one of the two constant bitmaps if all runs agree.
static const uint64_t *expand_bits(uint64_t *storage, const uint64_t *values, const eddy_runs *runs,
                                   eddy_isa isa) {
    if (!eddy_bits_any(values, runs->count))
        return EDDY_NO_BITS.words;
    if (eddy_bits_all(values, runs->count))
        return EDDY_ALL_BITS.words;
    eddy_run_kernels_for(isa)->expand_bits(storage, values, runs);
    return storage;
}

// The lane in which to expand: the caller's if possible, so that converting is done once a run.
static eddy_lane lane_to_expand_in(const runend_cursor *self, const eddy_rows *rows,
                                   bool *must_flatten) {
    eddy_lane lane = self->base.dtype->lane;
    bool both_integers = eddy_lane_is_integer(lane) && eddy_lane_is_integer(rows->target_lane);
    *must_flatten = rows->target != NULL && (both_integers || rows->target_lane == lane) &&
                    eddy_lane_size(rows->target_lane) <= eddy_lane_size(lane);
    return *must_flatten ? rows->target_lane : lane;
}

// Turns a vector with a row for each run into one with a row for each row.
static void expand(eddy_vector *vector, runend_cursor *self, const eddy_runs *runs,
                   const eddy_rows *rows) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    if (vector->form == EDDY_FORM_CONSTANT) {
        // Only the validity can vary.
    } else if (vector->lane == EDDY_LANE_BIT) {
        void *words = eddy_cursor_output(&self->base, rows, EDDY_LANE_BIT);
        vector->data = expand_bits(words, vector->data, runs, isa);
        if (vector->data != words)
            vector->form = EDDY_FORM_CONSTANT;
    } else {
        bool must_flatten = false;
        eddy_lane lane = lane_to_expand_in(self, rows, &must_flatten);
        if (must_flatten || eddy_lane_size(vector->lane) > eddy_lane_size(lane))
            eddy_vector_flatten(vector, lane, self->staging, isa);
        void *data = vector->form == EDDY_FORM_FLAT
                         ? eddy_cursor_output(&self->base, rows, vector->lane)
                         : self->base.scratch;
        eddy_run_kernels_for(isa)->expand[eddy_lane_log2(vector->lane)](data, vector->data, runs);
        vector->data = data;
    }
    if (vector->valid != NULL) {
        const uint64_t *valid = expand_bits(self->valid.words, vector->valid, runs, isa);
        vector->valid = valid != EDDY_ALL_BITS.words ? valid : NULL;
    }
    vector->count = rows->count;
}

// Gives each row the number of its run, as a code into the runs' values.
static eddy_vector code_runs(runend_cursor *self, const eddy_runs *runs) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    uint8_t *numbers = self->staging;
    for (size_t i = 0; i < runs->count; i++)
        numbers[i] = (uint8_t)i;
    eddy_run_kernels_for(isa)->expand[0](self->base.scratch, numbers, runs);
    eddy_vector coded =
        eddy_vector_coded(EDDY_LANE_U8, self->base.scratch, runs->row_count, &self->held);
    if (self->held.valid != NULL)
        coded.valid = expand_bits(self->valid.words, self->held.valid, runs, isa);
    return coded;
}

static eddy_status runend_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    runend_cursor *self = (runend_cursor *)cursor;
    eddy_runs runs;
    uint64_t first = 0;
    EDDY_TRY(eddy_run_ends_cover(&runs, &first, &self->ends, self->offset + rows->start,
                                 rows->count, err));
    if (runs.count == 1 && first - self->held_first < self->held_count) {
        *out = eddy_vector_repeat(&self->held, first - self->held_first, rows->count);
        return EDDY_OK;
    }

    eddy_rows wanted = {.start = first, .count = runs.count};
    if (rows->demand != NULL && !cursor->array->children[VALUES]->ignores_demand) {
        eddy_run_kernels_for(eddy_cursor_isa(cursor))
            ->any_in_run(self->demand.words, rows->demand, &runs);
        if (!eddy_bits_all(self->demand.words, runs.count))
            wanted.demand = self->demand.words;
    }
    self->held_count = 0;
    EDDY_TRY(eddy_cursor_read(&self->held, self->values, &wanted, err));
    self->held_first = first;
    self->held_count = wanted.demand == NULL ? runs.count : 0;

    if (runs.count == 1) {
        *out = eddy_vector_repeat(&self->held, 0, rows->count);
    } else if (eddy_rows_take_codes(rows, runs.count, self->held.lane) &&
               self->held.form == EDDY_FORM_FLAT) {
        *out = code_runs(self, &runs);
    } else {
        *out = self->held;
        expand(out, self, &runs, rows);
    }
    return EDDY_OK;
}

// Spells out the rows from `start` on, unless they begin with a whole block of one run.
static eddy_status read_ahead(runend_cursor *self, uint64_t start, eddy_error *err) {
    bits_ahead *ahead = &self->ahead;
    uint64_t row = self->offset + start;
    uint64_t reach = 0;
    EDDY_TRY(eddy_run_ends_reach(&reach, &self->ends, row, err));
    size_t count = EDDY_MIN(EDDY_MIN(reach, self->ends.row_limit) - row, ROWS_AHEAD);
    if (count < 2 * (size_t)EDDY_BLOCK || self->ends.run_stop - row >= EDDY_BLOCK)
        return EDDY_OK;
    if (ahead->words == NULL)
        ahead->words = eddy_arena_allocate(&self->base.binding->arena,
                                           ROWS_AHEAD / 8 + sizeof(eddy_block_bits));
    if (ahead->words == NULL)
        return eddy_fail_memory(err);

    eddy_runs runs;
    eddy_rows wanted = {0};
    EDDY_TRY(eddy_run_ends_cover(&runs, &wanted.start, &self->ends, row, count, err));
    wanted.count = runs.count;
    self->held_count = 0;
    EDDY_TRY(eddy_cursor_read(&self->held, self->values, &wanted, err));
    eddy_run_kernels_for(eddy_cursor_isa(&self->base))
        ->expand_bits(ahead->words, self->held.data, &runs);
    ahead->start = start;
    ahead->stop = start + count;
    return EDDY_OK;
}

static bool is_ahead(const bits_ahead *ahead, const eddy_rows *rows) {
    return rows->start >= ahead->start && rows->start + rows->count <= ahead->stop &&
           (rows->start - ahead->start) % 64 == 0;
}

// For booleans without nulls, whose values can be read whether or not they are wanted.
static eddy_status runend_read_bits(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                    eddy_error *err) {
    runend_cursor *self = (runend_cursor *)cursor;
    bits_ahead *ahead = &self->ahead;
    bool is_scan = rows->start == ahead->next_row && rows->count == EDDY_BLOCK;
    ahead->next_row = rows->start + rows->count;
    if (is_scan && !is_ahead(ahead, rows))
        EDDY_TRY(read_ahead(self, rows->start, err));
    if (!is_ahead(ahead, rows))
        return runend_read(out, cursor, rows, err);
    const uint64_t *words = ahead->words + (rows->start - ahead->start) / 64;
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, rows->count);
    return EDDY_OK;
}

static eddy_status runend_gather(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                 eddy_error *err) {
    runend_cursor *self = (runend_cursor *)cursor;
    uint64_t *indices = self->staging;
    uint64_t run = self->ends.run;
    for (size_t i = 0; i < rows->count; i++) {
        if (eddy_bit_or_all(rows->demand, i))
            EDDY_TRY(eddy_run_ends_find(&run, &self->ends, self->offset + rows->indices[i], err));
        indices[i] = run;
    }
    eddy_rows runs = *rows;
    runs.indices = indices;
    self->held_count = 0;
    return eddy_cursor_read(out, self->values, &runs, err);
}

// Where repeats do not matter, the rows stand for a stretch of the values.
static eddy_status reduce_values(runend_cursor *self, const eddy_stretch *rows,
                                 eddy_reducer *reducer, eddy_error *err) {
    uint64_t first = 0;
    uint64_t last = 0;
    EDDY_TRY(eddy_run_ends_find(&first, &self->ends, self->offset + rows->start, err));
    EDDY_TRY(eddy_run_ends_find(&last, &self->ends, self->offset + rows->stop - 1, err));
    if (last < first)
        return eddy_fail_corrupt(err, "the ends of a run-end array do not ascend");
    return eddy_cursor_reduce(self->values, &(eddy_stretch){.start = first, .stop = last + 1},
                              reducer, err);
}

// Turns the lengths of runs from `start` on into the numbers of their wanted rows, leaving out the
// runs that have none. Gives how many are left, and marks them in the cursor's `demand`.
static size_t count_wanted(uint64_t *lengths, size_t count, runend_cursor *self,
                           const eddy_stretch *rows, uint64_t start) {
    size_t kept = 0;
    self->demand = EDDY_NO_BITS;
    for (size_t i = 0; i < count; i++) {
        eddy_stretch run = eddy_stretch_part(rows, start, start + lengths[i], 0);
        start = run.stop;
        lengths[kept] = eddy_stretch_wanted(&run, eddy_cursor_isa(&self->base));
        eddy_bit_put(self->demand.words, i, lengths[kept] > 0);
        kept += lengths[kept] > 0;
    }
    return kept;
}

static eddy_status runend_reduce(eddy_cursor *cursor, const eddy_stretch *rows,
                                 eddy_reducer *reducer, eddy_error *err) {
    runend_cursor *self = (runend_cursor *)cursor;
    self->held_count = 0;
    if (rows->demand == NULL && (reducer->needs & (EDDY_NEEDS_COUNTS | EDDY_NEEDS_ORDER)) == 0)
        return reduce_values(self, rows, reducer, err);
    uint64_t long_run = rows->demand != NULL ? LONG_RUN_UNDER_DEMAND : LONG_RUN;
    if (self->ends.count > cursor->array->length / long_run)
        return eddy_reduce_blocks(cursor, rows, reducer, err);

    uint64_t *lengths = self->staging;
    for (uint64_t start = rows->start; start < rows->stop && !reducer->is_settled;) {
        eddy_rows runs = {0};
        EDDY_TRY(eddy_run_ends_lengths(lengths, &runs.count, &runs.start, &self->ends,
                                       self->offset + start, self->offset + rows->stop, err));
        uint64_t first_row = start;
        for (size_t i = 0; i < runs.count; i++)
            start += lengths[i];
        size_t kept = rows->demand != NULL
                          ? count_wanted(lengths, runs.count, self, rows, first_row)
                          : runs.count;
        if (kept == 0)
            continue;
        eddy_vector values;
        runs.demand = kept < runs.count ? self->demand.words : NULL;
        EDDY_TRY(runs.demand != NULL ? eddy_cursor_select(&values, self->values, &runs, kept, err)
                                     : eddy_cursor_read(&values, self->values, &runs, err));
        EDDY_TRY(reducer->add(reducer, &values, lengths, err));
    }
    return EDDY_OK;
}

static eddy_status runend_open_test(eddy_cursor **out, const eddy_array *array,
                                    const eddy_predicate *predicate, eddy_binding *binding,
                                    eddy_error *err) {
    const eddy_dtype *dtype = predicate != NULL ? eddy_dtype_bool(false) : array->dtype;
    size_t block_size = eddy_block_size(dtype->lane);
    size_t staging_size = EDDY_MAX(block_size, eddy_block_size(EDDY_LANE_U64));
    runend_cursor *self = eddy_cursor_new(binding, array, sizeof *self, block_size + staging_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    const eddy_array *values = array->children[VALUES];
    bool has_no_nulls = predicate != NULL || eddy_validity_has_no_nulls(values->validity_kind);
    bool reads_ahead = dtype->lane == EDDY_LANE_BIT && has_no_nulls && values->ignores_demand;
    self->base.read = reads_ahead ? runend_read_bits : runend_read;
    self->base.gather = runend_gather;
    self->base.reduce = runend_reduce;
    self->base.dtype = dtype;
    self->offset = ((const eddy_runend_state *)array->state)->offset;
    self->staging = (uint8_t *)self->base.scratch + block_size;
    EDDY_TRY(eddy_run_ends_open(&self->ends, array->children[ENDS], self->offset + array->length,
                                binding, err));
    *out = &self->base;
    return eddy_cursor_open_test(&self->values, values, predicate, binding, err);
}

static eddy_status runend_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return runend_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind runend_validity_kind(const eddy_array *array) {
    return array->children[VALUES]->validity_kind;
}

static eddy_status runend_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 0, 2, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t ends_ptype = metadata.field[1].value;
    uint64_t run_count = metadata.field[2].value;
    eddy_runend_state state = {.offset = metadata.field[3].value};
    if (ends_ptype > EDDY_LANE_U64)
        return eddy_fail_corrupt(err, "the ends are not unsigned integers");
    if (state.offset > EDDY_MAX_ROWS - node->length)
        return eddy_fail_corrupt(err, "an offset of %" PRIu64 " rows is too large", state.offset);
    if (run_count == 0 && (node->length > 0 || state.offset > 0))
        return eddy_fail_corrupt(err, "there are rows, but no runs");
    // Ends ascend, so their type bounds their number.
    if (run_count > EDDY_MAX_ROWS || run_count > eddy_lane_max((eddy_lane)ends_ptype) + 1)
        return eddy_fail_corrupt(err, "%" PRIu64 " runs are too many", run_count);

    eddy_array *children[2];
    EDDY_TRY(
        eddy_node_integer_child(&children[ENDS], node, ENDS, ends_ptype, false, run_count, err));
    EDDY_TRY(eddy_node_child(&children[VALUES], node, VALUES, node->dtype, run_count, err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_runend,
                              .children = children,
                              .child_count = 2,
                              .state = &state,
                              .state_size = sizeof state};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status runend_serialize(eddy_node_writer *node, const eddy_array *array,
                                    eddy_error *err) {
    const eddy_runend_state *state = array->state;
    const eddy_array *ends = array->children[ENDS];
    const eddy_array *values = array->children[VALUES];
    bool takes_values = array->dtype->kind == EDDY_KIND_BOOL ||
                        array->dtype->kind == EDDY_KIND_PRIMITIVE ||
                        (eddy_dtype_is_string(array->dtype) && node->oldest_reader >= 62);
    // Arrow's run-end arrays have signed ends.
    if (!takes_values || !eddy_lane_is_unsigned(ends->dtype->lane) ||
        values->length != ends->length)
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, ends->dtype->lane);
    eddy_proto_put_uint(&node->metadata, 2, ends->length);
    eddy_proto_put_uint(&node->metadata, 3, state->offset);
    return eddy_node_put_children(node, array, err);
}

static void runend_describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_runend_state *state = array->state;
    eddy_print(printer, " runs=%" PRIu64, array->children[ENDS]->length);
    if (state->offset > 0)
        eddy_print(printer, " offset=%" PRIu64, state->offset);
}

const eddy_encoding eddy_encoding_runend = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.runend",
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = runend_deserialize,
    .serialize = runend_serialize,
    .open = runend_open,
    .open_test = runend_open_test,
    .validity_kind = runend_validity_kind,
    .describe = runend_describe,
};
