// vortex.alp: floats as integers times two powers of ten, with patches for the rest.
#include "encodings/alp.h"

#include "array/node_writer.h"
#include "array/predicate.h"
#include "encodings/integers.h"
#include "encodings/patches.h"
#include "kernels/numeric.h"

// Each factor is the float nearest its power in the array's own type.
static const float POWERS_F32[] = {1e0F, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F,
                                   1e6F, 1e7F, 1e8F, 1e9F, 1e10F};
static const float INVERSES_F32[] = {1e0F,  1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F,
                                     1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};
static const double POWERS_F64[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double INVERSES_F64[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,
                                      1e-7,  1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13,
                                      1e-14, 1e-15, 1e-16, 1e-17, 1e-18};

unsigned eddy_alp_max_exponent(eddy_lane lane) {
    return (lane == EDDY_LANE_F32 ? EDDY_COUNT_OF(POWERS_F32) : EDDY_COUNT_OF(POWERS_F64)) - 1;
}

eddy_alp_factors eddy_alp_factors_of(eddy_lane lane, unsigned e, unsigned f) {
    if (lane == EDDY_LANE_F32)
        return (eddy_alp_factors){POWERS_F32[e], INVERSES_F32[f], POWERS_F32[f], INVERSES_F32[e]};
    return (eddy_alp_factors){POWERS_F64[e], INVERSES_F64[f], POWERS_F64[f], INVERSES_F64[e]};
}

static bool is_f32(const eddy_array *array) {
    return array->dtype->storage->lane == EDDY_LANE_F32;
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    bool nullable = node->dtype->is_nullable;
    const eddy_dtype *dtype = eddy_dtype_with_nullable(node->dtype->storage, nullable);
    bool is_single = dtype->lane == EDDY_LANE_F32;
    EDDY_TRY(eddy_node_expect_dtype(node, is_single || dtype->lane == EDDY_LANE_F64, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t e = metadata.field[1].value;
    uint64_t f = metadata.field[2].value;
    if (EDDY_MAX(e, f) > eddy_alp_max_exponent(dtype->lane))
        return eddy_fail_corrupt(err, "an exponent is too large for its type");

    eddy_alp_state state = {.e = (unsigned)e, .f = (unsigned)f};
    eddy_array *children[3] = {0};
    if (eddy_proto_has(&metadata, 3))
        EDDY_TRY(eddy_patches_parse(&state.patches, children + 1, node, metadata.field[3].bytes, 1,
                                    dtype, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1 + state.patches.stored_children, 0, err));
    EDDY_TRY(eddy_node_integer_child(&children[0], node, 0, is_single ? EDDY_I32 : EDDY_I64,
                                     nullable, node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_alp,
        .children = children,
        .child_count = state.patches.count > 0 ? 3 : 1,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    const eddy_alp_state *state = array->state;
    eddy_proto_put_uint(&node->metadata, 1, state->e);
    eddy_proto_put_uint(&node->metadata, 2, state->f);
    eddy_patches_serialize(node, 3, &state->patches, array->children + 1);
    return eddy_node_put_children(node, array, err);
}

typedef struct alp_cursor {
    eddy_cursor cursor;
    eddy_cursor *integers; // Their values, or their test.
    eddy_cursor *validity; // Theirs, for a test with patches and nulls.
    eddy_patch_reader patches;
    eddy_vector entries;     // The floats of a dictionary of the integers,
    uint64_t entries_source; // and its identity.
} alp_cursor;

// Decodes at most a block of integers, of any form, into flat floats.
static void decode(void *out, const eddy_cursor *cursor, eddy_vector integers) {
    const eddy_alp_state *state = cursor->array->state;
    eddy_lane lane = cursor->array->dtype->storage->lane;
    eddy_isa isa = eddy_cursor_isa(cursor);
    eddy_lane given = eddy_vector_values(&integers)->lane;
    bool is_narrow = lane == EDDY_LANE_F32 || given == EDDY_LANE_I32 || eddy_lane_size(given) < 4;
    void *room = (uint8_t *)cursor->scratch + eddy_block_size(lane);
    eddy_vector_flatten(&integers, is_narrow ? EDDY_LANE_I32 : EDDY_LANE_I64, room, isa);

    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(isa);
    if (lane == EDDY_LANE_F32)
        kernels->alp_f32(out, integers.data, POWERS_F32[state->f], INVERSES_F32[state->e],
                         integers.count);
    else if (is_narrow)
        kernels->alp_f64_narrow(out, integers.data, POWERS_F64[state->f], INVERSES_F64[state->e],
                                integers.count);
    else
        kernels->alp_f64(out, integers.data, POWERS_F64[state->f], INVERSES_F64[state->e],
                         integers.count);
}

// Decodes the entries of the first dictionary that will last, so that its rows need only a lookup.
static eddy_status decode_entries(alp_cursor *self, const eddy_vector *integers, eddy_error *err) {
    eddy_binding *binding = self->cursor.binding;
    eddy_lane lane = self->cursor.array->dtype->storage->lane;
    size_t size = integers->count * eddy_lane_size(lane);
    EDDY_TRY(eddy_binding_hold(binding, size, "the entries of a dictionary", err));
    uint8_t *floats = eddy_arena_allocate(&binding->arena, size + EDDY_SLACK);
    if (floats == NULL)
        return eddy_fail_memory(err);
    for (size_t done = 0; done < integers->count; done += EDDY_BLOCK) {
        const void *some = (const uint8_t *)integers->data + done * eddy_lane_size(integers->lane);
        size_t count = EDDY_MIN(integers->count - done, EDDY_BLOCK);
        decode(floats + done * eddy_lane_size(lane), &self->cursor,
               eddy_vector_flat(integers->lane, some, count));
    }
    self->entries = eddy_vector_flat(lane, floats, integers->count);
    self->entries_source = integers->identity;
    return EDDY_OK;
}

// Turns the integers in `*vector` into the floats that they and `hits` stand for.
static eddy_status make_floats(eddy_vector *vector, alp_cursor *self, const eddy_patch_hits *hits,
                               const eddy_rows *rows, eddy_error *err) {
    eddy_lane lane = self->cursor.array->dtype->storage->lane;
    void *values = eddy_cursor_output(&self->cursor, rows, lane);
    uint64_t identity = vector->form == EDDY_FORM_CODED ? vector->dictionary->identity : 0;
    if (identity != 0 && self->entries_source == 0)
        EDDY_TRY(decode_entries(self, vector->dictionary, err));
    if (identity != 0 && identity == self->entries_source) {
        vector->dictionary = &self->entries;
        eddy_vector_write(values, lane, vector, eddy_cursor_isa(&self->cursor));
    } else {
        decode(values, &self->cursor, *vector);
    }
    eddy_patches_apply(values, &self->patches, hits);
    const uint64_t *valid = vector->valid;
    *vector = eddy_vector_flat(lane, values, vector->count);
    vector->valid = valid;
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    alp_cursor *self = (alp_cursor *)cursor;
    eddy_rows asked = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, self->integers, &asked, err));
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    return make_floats(out, self, &hits, rows, err);
}

static eddy_status select_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                 size_t kept, eddy_error *err) {
    alp_cursor *self = (alp_cursor *)cursor;
    eddy_rows asked = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_select(out, self->integers, &asked, kept, err));
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    eddy_patches_select(&hits, &self->patches, rows->demand);
    return make_floats(out, self, &hits, rows, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    const eddy_alp_state *state = array->state;
    eddy_lane lane = array->dtype->storage->lane;
    alp_cursor *self = eddy_cursor_new(binding, array, sizeof *self, 2 * eddy_block_size(lane));
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_values;
    self->cursor.select = select_values;
    self->patches =
        eddy_patch_reader_of(&self->cursor, state->patches, array->children + 1, NULL, lane);
    *out = &self->cursor;
    return eddy_cursor_open(&self->integers, array->children[0], binding, err);
}

static double decode_one(const eddy_array *array, int64_t integer) {
    const eddy_alp_state *state = array->state;
    if (is_f32(array))
        return (float)integer * POWERS_F32[state->f] * INVERSES_F32[state->e];
    return (double)integer * POWERS_F64[state->f] * INVERSES_F64[state->e];
}

// The least integer that decodes to more than `bound`, or to as much if `or_equal`; failing that,
// one past the greatest. Every step of decoding keeps the order, so this is exact.
static eddy_i128 first_beyond(const eddy_array *array, double bound, bool or_equal) {
    eddy_bounds left = eddy_lane_bounds(is_f32(array) ? EDDY_LANE_I32 : EDDY_LANE_I64);
    while (left.low <= left.high) {
        eddy_i128 middle = left.low + ((left.high - left.low) >> 1);
        double value = decode_one(array, (int64_t)middle);
        if (value > bound || (or_equal && value == bound))
            left.high = middle - 1;
        else
            left.low = middle + 1;
    }
    return left.low;
}

static eddy_status read_patched_test(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                                     eddy_error *err) {
    alp_cursor *self = (alp_cursor *)cursor;
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    EDDY_TRY(eddy_cursor_read(out, self->integers, rows, err));
    if (hits.count == 0)
        return EDDY_OK;
    uint64_t *bits = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    memmove(bits, out->data, sizeof(eddy_block_bits));
    eddy_patches_apply(bits, &self->patches, &hits);
    if (self->validity != NULL) {
        eddy_rows asked = eddy_rows_untargeted(rows);
        EDDY_TRY(eddy_cursor_read(out, self->validity, &asked, err));
        eddy_block_and(bits, bits, out->data);
    }
    *out = eddy_vector_flat(EDDY_LANE_BIT, bits, rows->count);
    return EDDY_OK;
}

static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    *out = NULL;
    if (predicate->kind != EDDY_PREDICATE_FLOAT_RANGE)
        return EDDY_OK;
    eddy_predicate *restated = eddy_arena_allocate(&binding->arena, sizeof *restated);
    if (restated == NULL)
        return eddy_fail_memory(err);
    // A NaN is always a patch, so the integers need not allow for one.
    *restated = (eddy_predicate){
        .kind = EDDY_PREDICATE_INTEGER_RANGE,
        .is_negated = predicate->is_negated,
        .integers = {eddy_i256_of(first_beyond(array, predicate->floats.low, true)),
                     eddy_i256_of(first_beyond(array, predicate->floats.high, false) - 1)},
    };
    const eddy_alp_state *state = array->state;
    const eddy_array *integers = array->children[0];
    if (state->patches.count == 0)
        return eddy_cursor_open_test(out, integers, restated, binding, err);

    alp_cursor *self = eddy_cursor_new(binding, array, sizeof *self, sizeof(eddy_block_bits));
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_patched_test;
    self->patches = eddy_patch_reader_of(&self->cursor, state->patches, array->children + 1,
                                         predicate, EDDY_LANE_BIT);
    if (!eddy_validity_has_no_nulls(integers->validity_kind))
        EDDY_TRY(eddy_cursor_open_test(&self->validity, integers, &EDDY_IS_VALID, binding, err));
    *out = &self->cursor;
    return eddy_cursor_open_test(&self->integers, integers, restated, binding, err);
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_alp_state *state = array->state;
    eddy_print(printer, " e=%u f=%u", state->e, state->f);
    eddy_patches_describe(printer, &state->patches);
}

const eddy_encoding eddy_encoding_alp = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.alp",
    .ignores_demand = true,
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .open_test = open_test,
    .describe = describe,
};
