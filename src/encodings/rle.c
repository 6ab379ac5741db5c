// fastlanes.rle: each block of 1,024 positions owns a stretch of the values, and holds an index
// into that stretch for each position.
#include "encodings/rle.h"

#include <inttypes.h>

#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "array/predicate.h"
#include "kernels/match.h"
#include "kernels/move.h"

enum {
    VALUES,
    INDICES,
    STARTS
};

// The blocks that one read of the starts describes: each needs the next one's start too.
enum {
    WINDOW = EDDY_BLOCK - 1
};

typedef struct rle_cursor {
    eddy_cursor base;
    uint64_t offset;
    bool is_test;
    eddy_cursor *values; // Or a test's outcome for each.
    eddy_cursor *indices;
    eddy_cursor *starts;
    uint64_t first_start;
    uint64_t window; // Which one `room->starts` holds, or UINT64_MAX.
    struct rle_room *room;
    eddy_block_bits bits;
} rle_cursor;

typedef struct rle_room {
    uint64_t starts[EDDY_BLOCK + EDDY_SLACK / 8];
    uint64_t staging[EDDY_BLOCK + EDDY_SLACK / 8]; // A block's values, or rows to gather.
    uint16_t indices[EDDY_BLOCK + EDDY_SLACK / 2];
} rle_room;

static eddy_status read_window(rle_cursor *self, uint64_t window, eddy_error *err) {
    uint64_t left = self->base.array->children[STARTS]->length - window * WINDOW;
    eddy_rows rows = {.start = window * WINDOW, .count = EDDY_MIN(left, EDDY_BLOCK)};
    eddy_vector starts;
    EDDY_TRY(eddy_cursor_read(&starts, self->starts, &rows, err));
    eddy_vector_write(self->room->starts, EDDY_LANE_U64, &starts, eddy_cursor_isa(&self->base));
    if (window == 0)
        self->first_start = self->room->starts[0];
    if (left <= WINDOW)
        self->room->starts[left] = self->first_start + self->base.array->children[VALUES]->length;
    self->window = window;
    return EDDY_OK;
}

// The rows of the values that a block owns.
static eddy_status find_owned(eddy_rows *out, rle_cursor *self, uint64_t block, eddy_error *err) {
    if (self->window == UINT64_MAX)
        EDDY_TRY(read_window(self, 0, err));
    if (self->window != block / WINDOW)
        EDDY_TRY(read_window(self, block / WINDOW, err));
    uint64_t start = self->room->starts[block % WINDOW] - self->first_start;
    uint64_t stop = self->room->starts[block % WINDOW + 1] - self->first_start;
    if (start > stop || stop > self->base.array->children[VALUES]->length)
        return eddy_fail_corrupt(err, "block %" PRIu64 " of an RLE array lies outside its values",
                                 block);
    *out = (eddy_rows){.start = start, .count = EDDY_MIN(stop - start, EDDY_BLOCK)};
    return EDDY_OK;
}

// Reads the indices' cursor at the positions of `rows`.
static eddy_status read_positions(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                  eddy_error *err) {
    rle_cursor *self = (rle_cursor *)cursor;
    eddy_rows positions = eddy_rows_untargeted(rows);
    positions.start += self->offset;
    if (rows->indices != NULL) {
        for (size_t i = 0; i < rows->count; i++)
            self->room->staging[i] = rows->indices[i] + self->offset;
        positions.indices = self->room->staging;
    }
    return eddy_cursor_read(out, self->indices, &positions, err);
}

// Reads the indices into `room->indices`, and gives their validity.
static eddy_status read_indices(const uint64_t **valid, rle_cursor *self, const eddy_rows *rows,
                                eddy_error *err) {
    eddy_vector indices;
    EDDY_TRY(read_positions(&indices, &self->base, rows, err));
    eddy_vector_write(self->room->indices, EDDY_LANE_U16, &indices, eddy_cursor_isa(&self->base));
    *valid = indices.valid;
    return EDDY_OK;
}

// Brings an index into range, unless it matters. A block with one value ignores its indices.
static eddy_status check_index(uint16_t *index, size_t owned, bool is_wanted, eddy_error *err) {
    if (*index < owned)
        return EDDY_OK;
    if (is_wanted && owned != 1)
        return eddy_fail_corrupt(err, "index %u of an RLE array is outside its block's %zu values",
                                 (unsigned)*index, owned);
    *index = 0;
    return EDDY_OK;
}

// Makes rows `at` up to `at + count` of the output, which all lie in `block`.
static eddy_status read_part(void *out, rle_cursor *self, uint64_t block, size_t at, size_t count,
                             const uint64_t *wanted, eddy_error *err) {
    eddy_isa isa = eddy_cursor_isa(&self->base);
    const eddy_move_kernels *move = eddy_move_kernels_for(isa);
    eddy_rows owned;
    EDDY_TRY(find_owned(&owned, self, block, err));
    uint16_t *indices = self->room->indices + at;
    if (move->greatest[EDDY_LANE_U16](indices, count) >= owned.count)
        for (size_t i = 0; i < count; i++)
            EDDY_TRY(check_index(&indices[i], owned.count, eddy_bit_or_all(wanted, at + i), err));

    eddy_lane lane = self->base.dtype->lane;
    eddy_vector values = eddy_vector_flat(lane, EDDY_NO_BITS.words, 1);
    if (owned.count > 0)
        EDDY_TRY(
            eddy_cursor_read_as(&values, self->values, &owned, lane, self->room->staging, err));
    if (lane == EDDY_LANE_BIT) {
        eddy_block_bits passes;
        eddy_match_kernels_for(isa)->table[EDDY_LANE_U16](passes.words, indices, count, 0,
                                                          values.data, values.count);
        eddy_bits_copy(out, at, passes.words, 0, count);
    } else {
        unsigned log2 = eddy_lane_log2(lane);
        move->lookup[log2][EDDY_LANE_U16]((uint8_t *)out + (at << log2), values.data, indices,
                                          count);
    }
    return EDDY_OK;
}

static void apply_validity(eddy_vector *vector, rle_cursor *self, const uint64_t *valid) {
    if (!self->is_test) {
        vector->valid = valid;
    } else if (valid != NULL) {
        const uint64_t *passes = eddy_block_and(self->bits.words, vector->data, valid);
        *vector = eddy_vector_flat(EDDY_LANE_BIT, passes, vector->count);
    }
}

static eddy_status rle_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                            eddy_error *err) {
    rle_cursor *self = (rle_cursor *)cursor;
    const uint64_t *valid = NULL;
    EDDY_TRY(read_indices(&valid, self, rows, err));
    const uint64_t *wanted = eddy_block_and(self->bits.words, valid, rows->demand);

    void *data = eddy_cursor_output(cursor, rows, cursor->dtype->lane);
    for (size_t at = 0; at < rows->count;) {
        uint64_t position = self->offset + rows->start + at;
        size_t count = EDDY_MIN(rows->count - at, EDDY_BLOCK - position % EDDY_BLOCK);
        EDDY_TRY(read_part(data, self, position / EDDY_BLOCK, at, count, wanted, err));
        at += count;
    }
    *out = eddy_vector_flat(cursor->dtype->lane, data, rows->count);
    apply_validity(out, self, valid);
    return EDDY_OK;
}

static eddy_status rle_gather(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    rle_cursor *self = (rle_cursor *)cursor;
    const uint64_t *valid = NULL;
    EDDY_TRY(read_indices(&valid, self, rows, err));
    eddy_rows values = *rows;
    values.indices = self->room->staging;
    values.demand = eddy_block_and(self->bits.words, valid, rows->demand);

    uint64_t value = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (eddy_bit_or_all(values.demand, i)) {
            eddy_rows owned;
            EDDY_TRY(find_owned(&owned, self, (self->offset + rows->indices[i]) / EDDY_BLOCK, err));
            EDDY_TRY(check_index(&self->room->indices[i], owned.count, true, err));
            value = owned.start + self->room->indices[i];
        }
        self->room->staging[i] = value;
    }
    if (cursor->array->children[VALUES]->length > 0)
        EDDY_TRY(eddy_cursor_read(out, self->values, &values, err));
    else
        *out = eddy_vector_all_null(cursor->dtype->lane, rows->count);
    out->valid = NULL;
    apply_validity(out, self, valid);
    return EDDY_OK;
}

static eddy_status rle_open_test(eddy_cursor **out, const eddy_array *array,
                                 const eddy_predicate *predicate, eddy_binding *binding,
                                 eddy_error *err) {
    const eddy_dtype *dtype = predicate != NULL ? eddy_dtype_bool(false) : array->dtype;
    rle_cursor *self = eddy_cursor_new(binding, array, sizeof *self, eddy_block_size(dtype->lane));
    rle_room *room = eddy_arena_allocate(&binding->arena, sizeof *room);
    if (self == NULL || room == NULL)
        return eddy_fail_memory(err);
    self->base.dtype = dtype;
    self->offset = ((const eddy_rle_state *)array->state)->offset;
    self->is_test = predicate != NULL;
    self->window = UINT64_MAX;
    self->room = room;
    *out = &self->base;

    eddy_array *const *children = array->children;
    if (predicate != NULL && predicate->kind == EDDY_PREDICATE_VALID) {
        self->base.read = read_positions;
        self->base.gather = read_positions;
        return eddy_cursor_open_test(&self->indices, children[INDICES], predicate, binding, err);
    }
    self->base.read = rle_read;
    self->base.gather = rle_gather;
    EDDY_TRY(eddy_cursor_open_test(&self->values, children[VALUES], predicate, binding, err));
    EDDY_TRY(eddy_cursor_open(&self->indices, children[INDICES], binding, err));
    return eddy_cursor_open(&self->starts, children[STARTS], binding, err);
}

static eddy_status rle_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                            eddy_error *err) {
    return rle_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind rle_validity_kind(const eddy_array *array) {
    return eddy_validity_both(array->children[INDICES]->validity_kind, EDDY_ALL_VALID);
}

static eddy_status rle_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype;
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->storage->kind == EDDY_KIND_PRIMITIVE, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t value_count = metadata.field[1].value;
    uint64_t index_count = metadata.field[2].value;
    eddy_rle_state state = {.offset = metadata.field[6].value};

    // Vortex 0.53 had fixed types, the number of starts in field 3, and a validity child.
    bool is_first_form =
        !eddy_proto_has(&metadata, 4) && (index_count > 0 || node->child_count > 3);
    uint64_t index_ptype = is_first_form ? EDDY_LANE_U16 : metadata.field[3].value;
    uint64_t start_count = metadata.field[is_first_form ? 3 : 4].value;
    uint64_t start_ptype = is_first_form ? EDDY_LANE_U64 : metadata.field[5].value;
    EDDY_TRY(eddy_node_expect(node, 0, 3, is_first_form, err));
    if (index_ptype > EDDY_LANE_U16 || start_ptype > EDDY_LANE_U64)
        return eddy_fail_corrupt(err, "the indices are not u8 or u16, or the starts not unsigned");
    if (index_count > EDDY_MAX_ROWS || index_count % EDDY_BLOCK != 0 ||
        start_count != index_count / EDDY_BLOCK || value_count > index_count)
        return eddy_fail_corrupt(
            err, "%" PRIu64 " indices do not go with %" PRIu64 " starts and %" PRIu64 " values",
            index_count, start_count, value_count);
    if (state.offset >= EDDY_BLOCK || state.offset + node->length > index_count)
        return eddy_fail_corrupt(err, "the rows lie outside the %" PRIu64 " indices", index_count);

    eddy_array *children[3];
    eddy_array *validity = NULL;
    const eddy_dtype *value_dtype = dtype->is_nullable && !is_first_form ? dtype->twin : dtype;
    EDDY_TRY(eddy_node_child(&children[VALUES], node, VALUES, value_dtype, value_count, err));
    EDDY_TRY(eddy_node_integer_child(&children[INDICES], node, INDICES, index_ptype,
                                     dtype->is_nullable && !is_first_form, index_count, err));
    EDDY_TRY(eddy_node_integer_child(&children[STARTS], node, STARTS, start_ptype, false,
                                     start_count, err));
    EDDY_TRY(eddy_node_validity(&validity, node, 3, err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_rle,
                              .children = children,
                              .child_count = 3,
                              .validity = validity,
                              .state = &state,
                              .state_size = sizeof state};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status rle_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    const eddy_rle_state *state = array->state;
    // Release 0.55 added the offset, and only the first form has nullable values.
    if ((state->offset > 0 && node->oldest_reader < 55) ||
        array->children[VALUES]->dtype->is_nullable)
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, array->children[VALUES]->length);
    eddy_proto_put_uint(&node->metadata, 2, array->children[INDICES]->length);
    eddy_proto_put_uint(&node->metadata, 3, array->children[INDICES]->dtype->lane);
    eddy_proto_put_uint(&node->metadata, 4, array->children[STARTS]->length);
    eddy_proto_put_uint(&node->metadata, 5, array->children[STARTS]->dtype->lane);
    eddy_proto_put_uint(&node->metadata, 6, state->offset);
    return eddy_node_put_children(node, array, err);
}

static void rle_describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_rle_state *state = array->state;
    eddy_print(printer, " values=%" PRIu64, array->children[VALUES]->length);
    if (state->offset > 0)
        eddy_print(printer, " offset=%" PRIu64, state->offset);
}

const eddy_encoding eddy_encoding_rle = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.rle",
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = rle_deserialize,
    .serialize = rle_serialize,
    .open = rle_open,
    .open_test = rle_open_test,
    .validity_kind = rle_validity_kind,
    .describe = rle_describe,
};
