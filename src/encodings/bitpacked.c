#include "encodings/bitpacked.h"

#include "array/node_writer.h"
#include "array/predicate.h"
#include "array/reduce.h"
#include "encodings/block_cursor.h"
#include "encodings/integers.h"
#include "kernels/match.h"
#include "kernels/move.h"
#include "kernels/numeric.h"
#include "kernels/reduce.h"
#include "kernels/unpack.h"

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(storage), err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t width = metadata.field[1].value;
    uint64_t offset = metadata.field[2].value;
    if (width > 8 * eddy_lane_size(storage->lane))
        return eddy_fail_corrupt(err, "its bit width is more than its type has");
    if (offset >= EDDY_BLOCK)
        return eddy_fail_corrupt(err, "its offset lies outside the first block");

    eddy_bitpacked_state state = {.width = (unsigned)width, .offset = (unsigned)offset};
    eddy_array *children[2] = {0};
    if (eddy_proto_has(&metadata, 3))
        EDDY_TRY(eddy_patches_parse(&state.patches, children, node, metadata.field[3].bytes, 0,
                                    eddy_dtype_with_nullable(storage, node->dtype->is_nullable),
                                    err));
    EDDY_TRY(eddy_node_expect(node, 1, state.patches.stored_children, 1, err));
    // At most 2^52 + 1 blocks of 64 rows, so this cannot overflow.
    uint64_t packed_rows = eddy_divide_up(offset + node->length, EDDY_BLOCK) * width;
    size_t size = node->buffers[0].size;
    if (size % EDDY_PACKED_ROW != 0 || size / EDDY_PACKED_ROW != packed_rows)
        return eddy_fail_corrupt(err, "its buffer's size does not match its length and bit width");
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, state.patches.stored_children, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_bitpacked,
        .buffers = node->buffers,
        .buffer_count = 1,
        .children = children,
        .child_count = state.patches.count > 0 ? 2 : 0,
        .validity = validity,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    const eddy_bitpacked_state *state = array->state;
    eddy_proto_put_uint(&node->metadata, 1, state->width);
    eddy_proto_put_uint(&node->metadata, 2, state->offset);
    eddy_patches_serialize(node, 3, &state->patches, array->children);
    EDDY_TRY(
        eddy_node_put_buffer(node, array->buffers[0], eddy_lane_size(array->dtype->lane), err));
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

// What the cursors on values and on tests have in common.
typedef struct packed_cursor {
    eddy_block_cursor blocks;
    const eddy_unpack_kernels *kernels;
    eddy_buffer buffer;
    eddy_packing packing;
    eddy_lane lane;     // The dtype's.
    uint64_t *gathered; // Room for a block.
    eddy_patch_reader patches;
} packed_cursor;

static const eddy_bitpacked_state *state_of(const eddy_array *array) {
    return array->state;
}

static void *packed_cursor_new(const eddy_array *array, eddy_binding *binding, size_t size,
                               const eddy_predicate *predicate) {
    const eddy_bitpacked_state *state = state_of(array);
    eddy_lane lane = array->dtype->storage->lane;
    eddy_lane given = predicate != NULL ? EDDY_LANE_BIT : lane;
    packed_cursor *self = eddy_cursor_new(binding, array, size, eddy_block_size(given));
    if (self == NULL)
        return NULL;
    self->blocks.offset = state->offset;
    self->kernels = eddy_unpack_kernels_for(binding->reader->isa);
    self->buffer = array->buffers[0];
    self->packing = (eddy_packing){eddy_lane_log2(lane), state->width};
    self->lane = lane;
    self->patches = eddy_patch_reader_of(&self->blocks.cursor, state->patches, array->children,
                                         predicate, given);
    return self;
}

// What the packed bits alone can stand for.
static eddy_bounds packed_bounds(const packed_cursor *self) {
    eddy_bounds bounds = {0, eddy_low_bits(self->packing.width)};
    return eddy_lane_holds(self->lane, bounds) ? bounds : eddy_lane_bounds(self->lane);
}

static eddy_status load_block(const uint8_t **out, const packed_cursor *self, uint64_t block,
                              eddy_error *err) {
    size_t size = (size_t)self->packing.width * EDDY_PACKED_ROW;
    *out = eddy_buffer_slice(self->buffer, block * size, size).data;
    return eddy_buffer_load(self->buffer, block * size, size, err);
}

// Leaves the values in `self->gathered`.
static eddy_status gather_packed(packed_cursor *self, const eddy_rows *rows, uint64_t base,
                                 eddy_error *err) {
    uint64_t offset = self->blocks.offset;
    if (self->gathered == NULL) {
        eddy_arena *arena = &self->blocks.cursor.binding->arena;
        self->gathered = eddy_arena_allocate(arena, eddy_block_size(EDDY_LANE_U64));
        if (self->gathered == NULL)
            return eddy_fail_memory(err);
    }
    if (eddy_buffer_is_partial(self->buffer) && self->packing.width > 0) {
        for (size_t i = 0; i < rows->count; i++) {
            eddy_packed_place at = eddy_packed_locate(self->packing, offset + rows->indices[i]);
            size_t size = at.last - at.first + eddy_lane_size(self->lane);
            EDDY_TRY(eddy_buffer_load(self->buffer, at.first, size, err));
        }
    }
    self->kernels->gather(self->gathered, self->buffer.data, self->packing, base, rows->indices,
                          offset, rows->count);
    return EDDY_OK;
}

typedef struct values_cursor {
    packed_cursor packed;
    eddy_i128 base;
    bool may_wrap;      // The packed bits and the base may add up to more than the lane holds.
    eddy_bounds bounds; // Of all values, with the base and, once they are read, the patches.
    bool has_adopted_patches;
    eddy_lane narrowest;
} values_cursor;

static void set_bounds(values_cursor *self, eddy_bounds bounds) {
    self->bounds = bounds;
    self->narrowest = eddy_lane_narrowest(bounds, self->packed.lane);
}

// Adds the base to the patches, which have just been read, and widens the bounds to hold them.
static eddy_status adopt_patches(values_cursor *self, eddy_error *err) {
    eddy_vector *patches = &self->packed.patches.values;
    eddy_binding *binding = self->packed.blocks.cursor.binding;
    eddy_isa isa = binding->reader->isa;
    eddy_lane lane = patches->lane;
    if (self->base != 0) {
        size_t size = patches->count * eddy_lane_size(lane);
        EDDY_TRY(eddy_binding_hold(binding, size, "the values of patches", err));
        void *sums = eddy_arena_allocate(&binding->arena, size);
        if (sums == NULL)
            return eddy_fail_memory(err);
        eddy_numeric_kernels_for(isa)->add[eddy_lane_log2(lane)](
            sums, patches->data, (uint64_t)self->base, patches->count);
        patches->data = sums;
    }
    const uint8_t *values = patches->data;
    const eddy_reduce_kernels *reduce = eddy_reduce_kernels_for(isa);
    eddy_bounds bounds = self->bounds;
    for (size_t i = 0; i < patches->count; i += EDDY_BLOCK) {
        const void *some = values + i * eddy_lane_size(lane);
        size_t count = EDDY_MIN(patches->count - i, EDDY_BLOCK);
        eddy_i128 least = eddy_lane_wrap(lane, reduce->extreme(some, lane, count, false));
        eddy_i128 greatest = eddy_lane_wrap(lane, reduce->extreme(some, lane, count, true));
        bounds.low = EDDY_MIN(bounds.low, least);
        bounds.high = EDDY_MAX(bounds.high, greatest);
    }
    set_bounds(self, bounds);
    self->has_adopted_patches = true;
    return EDDY_OK;
}

static inline eddy_status find_patches(eddy_patch_hits *out, values_cursor *self,
                                       const eddy_rows *rows, eddy_error *err) {
    if (self->packed.patches.patches.count == 0)
        return EDDY_OK;
    EDDY_TRY(eddy_patches_find(out, &self->packed.patches, rows, err));
    return self->has_adopted_patches ? EDDY_OK : adopt_patches(self, err);
}

// The target's lane saves a pass; failing that, a narrow one makes every later pass cheaper.
static eddy_lane choose_lane(const values_cursor *self, const eddy_rows *rows) {
    eddy_lane lane = rows->target_lane;
    if (rows->target == NULL || lane > EDDY_LANE_I64 ||
        eddy_lane_log2(lane) > self->packed.packing.word_log2)
        return self->narrowest;
    return lane == self->packed.lane || eddy_lane_holds(lane, self->bounds) ? lane
                                                                            : self->narrowest;
}

static eddy_status unpack_block(void *out, eddy_lane lane, eddy_cursor *cursor, uint64_t block,
                                eddy_error *err) {
    const values_cursor *self = (values_cursor *)cursor;
    const uint8_t *bytes = NULL;
    EDDY_TRY(load_block(&bytes, &self->packed, block, err));
    self->packed.kernels->unpack(out, eddy_lane_log2(lane), bytes, self->packed.packing,
                                 (uint64_t)self->base);
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    values_cursor *self = (values_cursor *)cursor;
    packed_cursor *packed = &self->packed;
    eddy_patch_hits hits = {0};
    EDDY_TRY(find_patches(&hits, self, rows, err));
    eddy_lane lane = choose_lane(self, rows);
    void *values = NULL;
    if (rows->indices == NULL) {
        EDDY_TRY(eddy_block_cursor_read(&values, &packed->blocks, rows, lane, err));
    } else {
        EDDY_TRY(gather_packed(packed, rows, (uint64_t)self->base, err));
        values = eddy_cursor_output(cursor, rows, lane);
        eddy_move_kernels_for(eddy_cursor_isa(cursor))
            ->convert(values, lane, packed->gathered, EDDY_LANE_U64, rows->count);
    }
    if (hits.count > 0)
        eddy_patches_apply_as(values, lane, &packed->patches, &hits);
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_DECODED, rows->count);
    *out = eddy_vector_flat(lane, values, rows->count);
    return EDDY_OK;
}

// Adds the values of the whole packed block that starts at `row` to `*total`.
static eddy_status add_block(eddy_i128 *total, values_cursor *self, uint64_t row, eddy_error *err) {
    packed_cursor *packed = &self->packed;
    EDDY_TRY(eddy_reader_tick(packed->blocks.cursor.binding->reader, err));
    const uint8_t *bytes = NULL;
    EDDY_TRY(load_block(&bytes, packed, (packed->blocks.offset + row) / EDDY_BLOCK, err));
    *total += packed->kernels->total(bytes, packed->packing) + self->base * EDDY_BLOCK;

    eddy_patch_hits hits = {0};
    EDDY_TRY(find_patches(&hits, self, &(eddy_rows){.start = row, .count = EDDY_BLOCK}, err));
    if (hits.count == 0)
        return EDDY_OK;
    eddy_rows patched = {.indices = hits.rows, .count = hits.count};
    patched = eddy_rows_shifted(&patched, row, packed->patches.hit_rows);
    EDDY_TRY(gather_packed(packed, &patched, 0, err));
    const eddy_reduce_kernels *reduce =
        eddy_reduce_kernels_for(eddy_cursor_isa(&packed->blocks.cursor));
    const uint8_t *patches = packed->patches.values.data;
    *total += reduce->sum_integers(patches + hits.first_patch * eddy_lane_size(packed->lane),
                                   packed->lane, hits.count);
    *total -= reduce->sum_integers(packed->gathered, EDDY_LANE_U64, hits.count) +
              self->base * (eddy_i128)hits.count;
    return EDDY_OK;
}

// Whole blocks are added up while they are still packed.
static eddy_status reduce_values(eddy_cursor *cursor, const eddy_stretch *rows,
                                 eddy_reducer *reducer, eddy_error *err) {
    values_cursor *self = (values_cursor *)cursor;
    uint64_t offset = self->packed.blocks.offset;
    uint64_t start = eddy_divide_up(offset + rows->start, EDDY_BLOCK) * EDDY_BLOCK - offset;
    if (!reducer->needs_only_total || rows->demand != NULL || start + EDDY_BLOCK > rows->stop ||
        self->may_wrap || !eddy_packed_can_total(self->packed.packing))
        return eddy_reduce_blocks(cursor, rows, reducer, err);

    eddy_i128 total = 0;
    uint64_t stop = start;
    for (; stop + EDDY_BLOCK <= rows->stop; stop += EDDY_BLOCK)
        EDDY_TRY(add_block(&total, self, stop, err));
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_DECODED, stop - start);
    EDDY_TRY(eddy_reduce_total(reducer, total, stop - start, self->packed.lane, err));
    eddy_stretch head = {.start = rows->start, .stop = start};
    EDDY_TRY(eddy_reduce_blocks(cursor, &head, reducer, err));
    eddy_stretch tail = {.start = stop, .stop = rows->stop};
    return eddy_reduce_blocks(cursor, &tail, reducer, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    values_cursor *self = packed_cursor_new(array, binding, sizeof *self, NULL);
    if (self == NULL)
        return eddy_fail_memory(err);
    *out = &self->packed.blocks.cursor;
    (*out)->read = (*out)->gather = read_values;
    (*out)->reduce = reduce_values;
    self->packed.blocks.decode = unpack_block;
    set_bounds(self, packed_bounds(&self->packed));
    return EDDY_OK;
}

bool eddy_bitpacked_absorb(eddy_cursor *cursor, eddy_lane lane, eddy_i128 base) {
    if (cursor->read != read_values)
        return false;
    values_cursor *self = (values_cursor *)cursor;
    if (self->packed.lane != lane)
        return false;
    self->base += base;
    eddy_bounds moved = {self->bounds.low + base, self->bounds.high + base};
    self->may_wrap |= !eddy_lane_holds(lane, moved);
    set_bounds(self, self->may_wrap ? eddy_lane_bounds(lane) : moved);
    return true;
}

typedef struct test_cursor {
    packed_cursor packed;
    uint64_t low;
    uint64_t span;
    bool is_negated;
    bool is_constant; // The range holds all that the width can, so no packed byte is needed.
} test_cursor;

static eddy_status test_block(void *out, eddy_lane lane, eddy_cursor *cursor, uint64_t block,
                              eddy_error *err) {
    (void)lane;
    const test_cursor *self = (test_cursor *)cursor;
    const uint8_t *bytes = NULL;
    EDDY_TRY(load_block(&bytes, &self->packed, block, err));
    self->packed.kernels->test(out, bytes, self->packed.packing, self->low, self->span);
    return EDDY_OK;
}

static eddy_status test_packed(uint64_t *out, test_cursor *self, const eddy_rows *rows,
                               eddy_error *err) {
    packed_cursor *packed = &self->packed;
    const eddy_cursor *cursor = &packed->blocks.cursor;
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_TESTED, rows->count);
    if (rows->indices == NULL) {
        void *bits = NULL; // Bits are always made in the cursor's output, which is `out`.
        return eddy_block_cursor_read(&bits, &packed->blocks, rows, EDDY_LANE_BIT, err);
    }
    EDDY_TRY(gather_packed(packed, rows, 0 - self->low, err));
    uint64_t word_mask = eddy_low_bits(8 * eddy_lane_size(packed->lane));
    for (size_t i = 0; i < rows->count; i++)
        packed->gathered[i] &= word_mask;
    eddy_match_kernels_for(eddy_cursor_isa(cursor))
        ->range[3](out, packed->gathered, rows->count, 0, self->span);
    return EDDY_OK;
}

static eddy_status read_test(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    test_cursor *self = (test_cursor *)cursor;
    eddy_patch_hits hits = {0};
    if (self->packed.patches.patches.count > 0)
        EDDY_TRY(eddy_patches_find(&hits, &self->packed.patches, rows, err));
    if (self->is_constant && hits.count == 0) {
        *out = eddy_vector_constant_bit(!self->is_negated, rows->count);
        return EDDY_OK;
    }
    uint64_t *bits = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    if (self->is_constant)
        memcpy(bits, &EDDY_ALL_BITS, sizeof EDDY_ALL_BITS);
    else
        EDDY_TRY(test_packed(bits, self, rows, err));
    if (self->is_negated) {
        for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
            bits[i] = ~bits[i];
    }
    if (hits.count > 0)
        eddy_patches_apply(bits, &self->packed.patches, &hits);
    *out = eddy_vector_flat(EDDY_LANE_BIT, bits, rows->count);
    return EDDY_OK;
}

// Sets are declined: they are looked up a value at a time, so unpacking first costs little more.
static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    *out = NULL;
    if (predicate->kind != EDDY_PREDICATE_INTEGER_RANGE)
        return EDDY_OK;
    test_cursor *self = packed_cursor_new(array, binding, sizeof *self, predicate);
    if (self == NULL)
        return eddy_fail_memory(err);
    *out = &self->packed.blocks.cursor;
    (*out)->read = (*out)->gather = read_test;
    self->packed.blocks.decode = test_block;

    eddy_bounds held = packed_bounds(&self->packed);
    eddy_i128 low = 0;
    eddy_i128 high = 0;
    bool is_possible =
        eddy_integer_range_clamp(&low, &high, &predicate->integers, self->packed.lane);
    low = EDDY_MAX(low, held.low);
    high = EDDY_MIN(high, held.high);
    bool is_empty = !is_possible || low > high;
    self->is_constant = is_empty || (low == held.low && high == held.high);
    self->is_negated = predicate->is_negated != is_empty;
    self->low = (uint64_t)low;
    self->span = (uint64_t)(high - low);
    return EDDY_OK;
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_bitpacked_state *state = state_of(array);
    eddy_print(printer, " width=%u", state->width);
    if (state->offset > 0)
        eddy_print(printer, " offset=%u", state->offset);
    eddy_patches_describe(printer, &state->patches);
}

const eddy_encoding eddy_encoding_bitpacked = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.bitpacked",
    .ignores_demand = true,
    .loads_parts = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .open_test = open_test,
    .describe = describe,
};
