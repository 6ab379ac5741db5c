// vortex.dict: integer codes into a list of values.
//
// The values, or a test's outcome for each, are read whole only once that pays. Until then each
// call gathers the entries that it needs.
#include "encodings/dict.h"

#include <inttypes.h>

#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "array/predicate.h"
#include "array/reduce.h"
#include "encodings/entry_use.h"
#include "encodings/integers.h"
#include "encodings/repeat.h"
#include "kernels/arithmetic.h"
#include "kernels/bits.h"
#include "kernels/match.h"
#include "kernels/move.h"

enum {
    CODES,
    VALUES
};

// What gathering costs, in entries of a whole read. Consecutive rows count for more, since they
// foretell a scan.
enum {
    COST_OF_A_CALL = 256,
    COST_OF_A_GATHERED_ROW = 8,
    COST_OF_A_CONSECUTIVE_ROW = 64,
    COST_OF_DECODING_FOR_VALIDITY = 1 << 20,
};

typedef struct dict_cursor {
    eddy_cursor base;
    const eddy_predicate *predicate; // NULL for values.
    eddy_binding below;              // For what is opened on first need.
    uint64_t cost;                   // Of all gathering so far.
    eddy_cursor *codes;

    eddy_cursor *entries; // While gathering.
    uint64_t *indices;

    bool is_whole;
    eddy_vector whole;
    eddy_vector narrow;      // The same integers in the narrowest lane; made on first need.
    uint8_t *sums;           // Room for two blocks, if the values count up by one.
    eddy_predicate by_code;  // The codes that pass the test, or else those of valid values.
    eddy_cursor *codes_test; // NULL if no value passes.

    eddy_entry_use *use; // For aggregates; made on first need.

    eddy_block_bits valid;
    eddy_block_bits bits;
} dict_cursor;

static const eddy_array *child_of(const dict_cursor *self, size_t index) {
    return self->base.array->children[index];
}

static eddy_lane narrowest_lane(const dict_cursor *self) {
    const eddy_vector *whole = &self->whole;
    if (self->sums == NULL)
        return eddy_vector_narrowest_lane(whole);
    uint64_t bits = eddy_integer_at(whole->data, whole->lane, 0);
    eddy_i128 first = eddy_lane_wrap(whole->lane, bits);
    return eddy_lane_narrowest((eddy_bounds){first, first + whole->count - 1}, whole->lane);
}

// Integers that are too wide for their entries would slow every step that follows.
static eddy_status make_narrow(dict_cursor *self, eddy_error *err) {
    const eddy_vector *whole = &self->whole;
    self->narrow = *whole;
    eddy_lane lane = narrowest_lane(self);
    if (lane == whole->lane)
        return EDDY_OK;
    size_t size = whole->count * eddy_lane_size(lane);
    void *data = eddy_arena_allocate(&self->below.arena, size + EDDY_SLACK);
    if (data == NULL)
        return eddy_fail_memory(err);
    eddy_move_kernels_for(eddy_cursor_isa(&self->base))
        ->convert(data, lane, whole->data, whole->lane, whole->count);
    self->narrow.lane = lane;
    self->narrow.data = data;
    return EDDY_OK;
}

// Whether the entries are consecutive integers and then a null. That is how bit-packing is spared
// a validity, and it needs no lookups.
static bool counts_up_to_null(const eddy_vector *entries) {
    size_t last = entries->count - 1;
    if (entries->lane > EDDY_LANE_I64 || entries->valid == NULL ||
        eddy_bit_get(entries->valid, last) || !eddy_bits_all(entries->valid, last))
        return false;
    uint64_t first = eddy_integer_at(entries->data, entries->lane, 0);
    for (size_t i = 0; i < last; i++) {
        if (eddy_integer_at(entries->data, entries->lane, i) != first + i)
            return false;
    }
    return true;
}

static eddy_vector add_to_first(dict_cursor *self, const eddy_vector *entries,
                                const eddy_vector *codes, const eddy_rows *rows) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    size_t count = rows->count;
    unsigned log2 = eddy_lane_log2(entries->lane);
    eddy_vector steps = eddy_vector_flat(codes->lane, codes->data, count);
    eddy_vector_flatten(&steps, (eddy_lane)log2, self->sums + eddy_block_size(EDDY_LANE_U64), isa);
    eddy_operands operands = {
        .left = steps.data, .right = entries->data, .is_right_constant = true, .count = count};
    bool fits_target = rows->target != NULL && rows->target_lane == entries->lane;
    void *sums = fits_target ? rows->target : self->sums;
    eddy_arithmetic_kernels_for(isa)->wrapping[EDDY_ADD][log2](sums, &operands);
    return eddy_vector_flat(entries->lane, sums, count);
}

static eddy_status read_whole(dict_cursor *self, eddy_error *err) {
    eddy_vector *whole = &self->whole;
    EDDY_TRY(eddy_array_read_all(whole, child_of(self, VALUES), self->predicate,
                                 self->base.dtype->lane, &self->below, err));
    if (self->predicate == NULL) {
        whole->identity = ++self->base.binding->reader->last_identity;
        if (whole->valid != NULL && eddy_bits_all(whole->valid, whole->count))
            whole->valid = NULL;
        if (whole->valid != NULL)
            self->by_code = eddy_predicate_from_table(whole->valid, whole->count);
        if (counts_up_to_null(whole)) {
            self->sums =
                eddy_arena_allocate(&self->below.arena, 2 * eddy_block_size(EDDY_LANE_U64));
            if (self->sums == NULL)
                return eddy_fail_memory(err);
        }
    } else if (eddy_bits_any(whole->data, whole->count)) {
        self->by_code = eddy_bits_all(whole->data, whole->count)
                            ? EDDY_IS_VALID
                            : eddy_predicate_from_table(whole->data, whole->count);
        EDDY_TRY(eddy_cursor_open_test(&self->codes_test, child_of(self, CODES), &self->by_code,
                                       &self->below, err));
    }
    self->is_whole = true;
    return EDDY_OK;
}

static eddy_status read_whole_if_due(dict_cursor *self, const eddy_rows *rows, eddy_error *err) {
    const eddy_array *values = child_of(self, VALUES);
    // An entry that can fail must be computed only for the rows that want it.
    if (values->length == 0 || values->can_fail)
        return EDDY_OK;
    size_t wanted = rows->count;
    if (rows->demand != NULL)
        wanted = eddy_bit_kernels_for(eddy_cursor_isa(&self->base))->count(rows->demand, wanted);
    size_t each = rows->indices != NULL ? COST_OF_A_GATHERED_ROW : COST_OF_A_CONSECUTIVE_ROW;
    self->cost += COST_OF_A_CALL + wanted * each;
    return self->cost >= values->length ? read_whole(self, err) : EDDY_OK;
}

// Sets to 0 the codes that are not below `limit`, and fails if one of them matters.
static eddy_status replace_garbage(eddy_vector *codes, dict_cursor *self, const eddy_rows *rows,
                                   uint64_t limit, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    unsigned log2 = eddy_lane_log2(codes->lane);
    uint64_t *in_range = self->bits.words;
    self->bits = EDDY_NO_BITS;
    if (limit > 0)
        eddy_match_kernels_for(isa)->range[log2](in_range, codes->data, rows->count, 0, limit - 1);

    const uint64_t *wanted = eddy_block_and(self->valid.words, codes->valid, rows->demand);
    for (size_t i = 0; i < eddy_words_for(rows->count); i++) {
        uint64_t bad = ~in_range[i] & eddy_low_bits(rows->count - 64 * i);
        bad &= wanted != NULL ? wanted[i] : UINT64_MAX;
        if (bad == 0)
            continue;
        uint64_t code = eddy_integer_at(codes->data, codes->lane, 64 * i + __builtin_ctzll(bad));
        bool is_negative = !eddy_lane_is_unsigned(codes->lane) && code >> 63 != 0;
        return eddy_fail_corrupt(
            err, "code %s%" PRIu64 " is outside a dictionary of %" PRIu64 " values",
            is_negative ? "-" : "", is_negative ? 0 - code : code, child_of(self, VALUES)->length);
    }
    void *clean = (uint8_t *)self->base.scratch + eddy_block_size(self->codes->dtype->lane);
    memset(clean, 0, rows->count << log2);
    eddy_move_kernels_for(isa)->blend[log2](clean, codes->data, in_range, rows->count);
    codes->data = clean;
    return EDDY_OK;
}

static eddy_status need_codes(dict_cursor *self, eddy_error *err) {
    if (self->codes != NULL)
        return EDDY_OK;
    return eddy_cursor_open(&self->codes, child_of(self, CODES), &self->below, err);
}

// Makes codes constant or flat, unsigned, and in range unless the dictionary is empty.
static eddy_status check_codes(eddy_vector *codes, dict_cursor *self, const eddy_rows *rows,
                               eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    uint64_t value_count = child_of(self, VALUES)->length;
    eddy_lane stored_lane = self->codes->dtype->lane;
    bool is_too_wide = eddy_lane_size(codes->lane) > eddy_lane_size(stored_lane);
    if (codes->form == EDDY_FORM_CONSTANT && !is_too_wide &&
        eddy_integer_at(codes->data, codes->lane, 0) < value_count) {
        codes->lane = (eddy_lane)eddy_lane_log2(codes->lane);
        return EDDY_OK;
    }
    if (codes->form != EDDY_FORM_FLAT || is_too_wide)
        eddy_vector_flatten(codes, stored_lane, self->base.scratch, isa);

    // Read as unsigned, a negative code is above its lane's greatest value.
    uint64_t limit = (uint64_t)EDDY_MIN((eddy_i128)value_count, eddy_lane_max(codes->lane) + 1);
    unsigned log2 = eddy_lane_log2(codes->lane);
    if (eddy_move_kernels_for(isa)->greatest[log2](codes->data, rows->count) >= limit)
        EDDY_TRY(replace_garbage(codes, self, rows, limit, err));
    codes->lane = (eddy_lane)log2;
    return EDDY_OK;
}

static eddy_status gather_entries(eddy_vector *out, dict_cursor *self, const eddy_vector *codes,
                                  const eddy_rows *rows, eddy_error *err) {
    if (self->entries == NULL) {
        self->indices = eddy_arena_allocate(&self->below.arena, eddy_block_size(EDDY_LANE_U64));
        if (self->indices == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_cursor_open_test(&self->entries, child_of(self, VALUES), self->predicate,
                                       &self->below, err));
    }
    eddy_vector_write(self->indices, EDDY_LANE_U64, codes, eddy_cursor_isa(&self->base));
    eddy_rows entries = *rows;
    entries.start = 0;
    entries.indices = self->indices;
    entries.demand = eddy_block_and(self->bits.words, rows->demand, codes->valid);
    EDDY_TRY(eddy_cursor_read(out, self->entries, &entries, err));

    if (self->predicate == NULL) {
        out->valid = eddy_block_and(self->valid.words, out->valid, codes->valid);
    } else if (codes->valid != NULL) {
        const uint64_t *passes = eddy_block_and(self->valid.words, out->data, codes->valid);
        *out = eddy_vector_flat(EDDY_LANE_BIT, passes, rows->count);
    }
    return EDDY_OK;
}

static eddy_status look_up(eddy_vector *out, dict_cursor *self, const eddy_vector *codes,
                           const eddy_rows *rows, eddy_error *err) {
    // Wide integers that go straight to the caller are best copied as they are.
    const eddy_vector *values = &self->whole;
    if (rows->target == NULL || rows->target_lane != values->lane) {
        if (self->narrow.count == 0)
            EDDY_TRY(make_narrow(self, err));
        values = &self->narrow;
    }
    if (codes->form == EDDY_FORM_CONSTANT) {
        *out =
            eddy_vector_repeat(values, eddy_integer_at(codes->data, codes->lane, 0), rows->count);
        if (out->valid == NULL)
            out->valid = codes->valid;
        return EDDY_OK;
    }

    eddy_isa isa = eddy_cursor_isa(&self->base);
    if (values->lane == EDDY_LANE_BIT) {
        eddy_match_kernels_for(isa)->table[codes->lane](self->bits.words, codes->data, rows->count,
                                                        0, values->data, values->count);
        *out = eddy_vector_flat(EDDY_LANE_BIT, self->bits.words, rows->count);
    } else if (self->sums != NULL) {
        *out = add_to_first(self, values, codes, rows);
    } else {
        *out = eddy_vector_coded(codes->lane, codes->data, rows->count, values);
    }
    out->valid = codes->valid;
    if (values->valid != NULL) {
        eddy_predicate_test(&self->valid, &self->by_code, codes, NULL, isa);
        out->valid = self->valid.words;
    }
    return EDDY_OK;
}

// No row is valid, so none passes a test.
static eddy_vector no_rows(const dict_cursor *self, size_t count) {
    return self->predicate != NULL ? eddy_vector_constant_bit(false, count)
                                   : eddy_vector_all_null(self->base.dtype->lane, count);
}

static eddy_status dict_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    dict_cursor *self = (dict_cursor *)cursor;
    if (!self->is_whole)
        EDDY_TRY(read_whole_if_due(self, rows, err));
    if (self->is_whole && self->predicate != NULL) {
        *out = no_rows(self, rows->count);
        return self->codes_test != NULL ? eddy_cursor_read(out, self->codes_test, rows, err)
                                        : EDDY_OK;
    }

    eddy_vector codes;
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    EDDY_TRY(need_codes(self, err));
    EDDY_TRY(eddy_cursor_read(&codes, self->codes, &untargeted, err));
    EDDY_TRY(check_codes(&codes, self, rows, err));
    if (eddy_vector_is_all_null(&codes) || child_of(self, VALUES)->length == 0) {
        *out = no_rows(self, rows->count);
        return EDDY_OK;
    }
    return self->is_whole ? look_up(out, self, &codes, rows, err)
                          : gather_entries(out, self, &codes, rows, err);
}

static eddy_status dict_sift(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err) {
    const dict_cursor *self = (dict_cursor *)cursor;
    for (uint64_t done = 0; done < count; done += EDDY_BLOCK, wanted += EDDY_BLOCK_WORDS) {
        if (self->codes_test != NULL)
            return eddy_cursor_sift(wanted, self->codes_test, start + done, count - done, err);
        size_t block_count = EDDY_MIN(count - done, EDDY_BLOCK);
        EDDY_TRY(eddy_sift_blocks(wanted, cursor, start + done, block_count, err));
    }
    return EDDY_OK;
}

// Stands between the codes and an aggregate.
typedef struct code_reducer {
    eddy_reducer base;
    dict_cursor *dictionary;
    eddy_reducer *outer; // NULL if the codes only mark their entries as used.
} code_reducer;

static eddy_status add_codes(eddy_reducer *base, const eddy_vector *stored, const uint64_t *repeats,
                             eddy_error *err) {
    code_reducer *reducer = (code_reducer *)base;
    dict_cursor *self = reducer->dictionary;
    eddy_rows rows = {.count = stored->count};
    eddy_vector codes = *stored;
    EDDY_TRY(check_codes(&codes, self, &rows, err));
    if (reducer->outer == NULL) {
        base->is_settled = eddy_entry_use_mark(self->use, &codes);
        return EDDY_OK;
    }
    eddy_vector values;
    EDDY_TRY(look_up(&values, self, &codes, &rows, err));
    EDDY_TRY(reducer->outer->add(reducer->outer, &values, repeats, err));
    base->is_settled = reducer->outer->is_settled;
    return EDDY_OK;
}

// Where repeats do not matter, each entry in use is given once, and the codes are read only until
// all entries are.
static eddy_status dict_reduce(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                               eddy_error *err) {
    dict_cursor *self = (dict_cursor *)cursor;
    const eddy_array *values = child_of(self, VALUES);
    if (values->length == 0 || values->can_fail ||
        eddy_stretch_wanted(rows, eddy_cursor_isa(cursor)) < values->length)
        return eddy_reduce_blocks(cursor, rows, reducer, err);
    if (!self->is_whole)
        EDDY_TRY(read_whole(self, err));
    if (self->predicate != NULL)
        return self->codes_test != NULL ? eddy_cursor_reduce(self->codes_test, rows, reducer, err)
                                        : eddy_reduce_blocks(cursor, rows, reducer, err);

    EDDY_TRY(need_codes(self, err));
    code_reducer by_code = {
        {.needs = reducer->needs | EDDY_NEEDS_EACH_VALUE, .add = add_codes}, self, reducer};
    if (reducer->needs & (EDDY_NEEDS_COUNTS | EDDY_NEEDS_ORDER))
        return eddy_cursor_reduce(self->codes, rows, &by_code.base, err);
    by_code.outer = NULL;
    EDDY_TRY(eddy_entry_use_start(&self->use, &self->whole, &self->below.arena, err));
    EDDY_TRY(eddy_cursor_reduce(self->codes, rows, &by_code.base, err));
    return eddy_entry_use_reduce(self->use, reducer, err);
}

static void close_below(void *arena) {
    eddy_arena_reset(arena);
}

static eddy_status dict_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err) {
    const eddy_array *codes = array->children[CODES];
    bool is_validity = predicate != NULL && predicate->kind == EDDY_PREDICATE_VALID;
    if (is_validity && eddy_validity_has_no_nulls(array->children[VALUES]->validity_kind))
        return eddy_cursor_open_test(out, codes, predicate, binding, err);

    // Room to flatten the codes, and to clean them.
    size_t scratch_size = 2 * eddy_block_size(codes->dtype->lane);
    dict_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->base.read = dict_read;
    self->base.gather = dict_read;
    self->base.reduce = dict_reduce;
    self->base.sift = dict_sift;
    if (predicate != NULL)
        self->base.dtype = eddy_dtype_bool(false);
    self->predicate = predicate;
    self->cost = is_validity ? COST_OF_DECODING_FOR_VALIDITY : 0;
    self->below = eddy_binding_below(&self->base);
    *out = &self->base;
    return eddy_arena_defer(&binding->arena, close_below, &self->below.arena, err);
}

static eddy_status dict_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    return dict_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind dict_validity_kind(const eddy_array *array) {
    return eddy_validity_both(array->children[CODES]->validity_kind,
                              array->children[VALUES]->validity_kind);
}

static eddy_status dict_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 0, 2, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t value_count = metadata.field[1].value;
    if (value_count > UINT32_MAX)
        return eddy_fail_corrupt(err, "%" PRIu64 " values are too many", value_count);

    bool codes_are_nullable =
        eddy_proto_has(&metadata, 3) ? metadata.field[3].value != 0 : node->dtype->is_nullable;
    if (codes_are_nullable && !node->dtype->is_nullable)
        return eddy_fail_corrupt(err, "the codes are nullable, but the dtype is not");

    eddy_array *children[2];
    EDDY_TRY(eddy_node_integer_child(&children[CODES], node, CODES, metadata.field[2].value,
                                     codes_are_nullable, node->length, err));
    EDDY_TRY(eddy_node_child(&children[VALUES], node, VALUES, node->dtype, value_count, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_dict, .children = children, .child_count = 2};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status dict_serialize(eddy_node_writer *node, const eddy_array *array,
                                  eddy_error *err) {
    const eddy_array *codes = array->children[CODES];
    const eddy_array *values = array->children[VALUES];
    // Before release 0.52, codes were as nullable as the array.
    bool differs = codes->dtype->is_nullable != array->dtype->is_nullable;
    if (values->length > UINT32_MAX || (differs && node->oldest_reader < 52))
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, values->length);
    eddy_proto_put_uint(&node->metadata, 2, codes->dtype->lane);
    if (differs)
        eddy_proto_put_present(&node->metadata, 3, codes->dtype->is_nullable);
    return eddy_node_put_children(node, array, err);
}

static void dict_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " values=%" PRIu64, array->children[VALUES]->length);
}

const eddy_encoding eddy_encoding_dict = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.dict",
    .takes_extension = true,
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = dict_deserialize,
    .serialize = dict_serialize,
    .open = dict_open,
    .open_test = dict_open_test,
    .validity_kind = dict_validity_kind,
    .describe = dict_describe,
};
