// The uncompressed size: that of Arrow's values, list offsets and string views, and of the validity
// if some row is null.
#include "encodings/finish/parts.h"
#include "functions/aggregates/families.h"

typedef struct size_state {
    eddy_u128 bits;
    uint64_t rows;
    uint64_t has_nulls;
} size_state;

enum {
    OFFSET_BITS = 32
};

static uint64_t fixed_bits(const eddy_dtype *dtype) {
    if (dtype->lane == EDDY_LANE_BIT)
        return dtype->storage->kind == EDDY_KIND_BOOL;
    return 8 * eddy_lane_size(dtype->lane);
}

// What a string takes beside its view.
static uint64_t outside_bits(uint64_t size) {
    return size > EDDY_INLINE_SIZE ? 8 * size : 0;
}

// A row that is null, or lies under a null, takes only what every row does. The depth of a dtype
// bounds the recursion.
static uint64_t plain_bits(const eddy_array *plain, uint64_t row, bool is_live) {
    const eddy_dtype *dtype = plain->dtype->storage;
    if (dtype->lane < EDDY_LANE_VIEW)
        return fixed_bits(dtype);
    is_live = is_live && eddy_plain_is_valid(plain, row);
    if (dtype->lane == EDDY_LANE_VIEW)
        return fixed_bits(dtype) + (is_live ? outside_bits(eddy_plain_bytes(plain, row).size) : 0);
    uint64_t bits = 0;
    if (dtype->element == NULL) {
        for (size_t i = 0; i < plain->child_count; i++)
            bits += plain_bits(plain->children[i], row, is_live);
        return bits;
    }
    bool is_fixed = dtype->kind == EDDY_KIND_FIXED_SIZE_LIST;
    eddy_span elements = is_live || is_fixed ? eddy_plain_elements(plain, row) : (eddy_span){0};
    for (size_t i = 0; i < elements.size; i++)
        bits += plain_bits(plain->children[0], elements.offset + i, is_live);
    return bits + (is_fixed ? 0 : OFFSET_BITS);
}

static uint64_t row_bits(const eddy_portion *portion, size_t row) {
    const eddy_vector *vector = &portion->values;
    if (portion->plain != NULL)
        return plain_bits(portion->plain, portion->plain_start + row, true);
    const eddy_view *views = eddy_vector_values(vector)->data;
    bool is_valid = eddy_bit_or_all(vector->valid, row);
    return 8 * sizeof *views +
           (is_valid ? outside_bits(views[eddy_vector_slot(vector, row)].size) : 0);
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    (void)err;
    size_state *size = state;
    const eddy_vector *vector = &portion->values;
    bool is_fixed = self->reading == EDDY_READS_VALIDITY;
    const uint64_t *valid = is_fixed ? vector->data : vector->valid;
    uint64_t rows = eddy_portion_count(portion, NULL, self->context->isa);
    size->rows += rows;
    size->has_nulls |= valid != NULL && !eddy_bits_all(valid, vector->count);
    if (is_fixed)
        size->bits += (eddy_u128)rows * fixed_bits(self->input);
    for (size_t row = 0; row < vector->count && !is_fixed; row++)
        size->bits += (eddy_u128)row_bits(portion, row) *
                      (portion->repeats != NULL ? portion->repeats[row] : 1);
    return EDDY_OK;
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    (void)self;
    size_state *size = state;
    const size_state *other = later;
    size->bits += other->bits;
    size->has_nulls |= other->has_nulls;
    if (__builtin_add_overflow(size->rows, other->rows, &size->rows) || size->rows > EDDY_MAX_ROWS)
        return eddy_refuse_row_count(err);
    return EDDY_OK;
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    const size_state *size = state;
    eddy_u128 bytes = (size->bits + 7) / 8;
    if (size->has_nulls && self->input->storage->kind != EDDY_KIND_NULL)
        bytes += eddy_divide_up(size->rows, 8);
    if (bytes > UINT64_MAX)
        return eddy_fail(err, EDDY_EOVERFLOW, "overflow in %s: the size does not fit u64",
                         self->id);
    *out = eddy_outcome_of((uint64_t)bytes);
    return EDDY_OK;
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    (void)arena, (void)err;
    self->result = eddy_dtype_primitive(EDDY_U64, false);
    self->state_size = sizeof(size_state);
    self->reading = self->input->lane < EDDY_LANE_VIEW ? EDDY_READS_VALIDITY : EDDY_READS_VALUES;
    self->needs = EDDY_NEEDS_COUNTS;
    return EDDY_OK;
}

const eddy_aggregate eddy_sizes = {.bind = bind, .add = add, .merge = merge, .finish = finish};
