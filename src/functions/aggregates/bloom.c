// Split-block Bloom filters, laid out as in Apache Parquet's specification. A value is hashed with
// XXH3, over the bytes that its dtype stores.
#include <math.h>

#include "encodings/finish/parts.h"
#include "functions/aggregates/families.h"
#include "kernels/checksum.h"
#include "types/extension.h"

enum {
    BLOCK_WORDS = 8,
    BLOCK_SIZE = BLOCK_WORDS * sizeof(uint32_t),
    MAX_BLOCKS = 1 << 25,
    UUID_SIZE = 16
};

// The specification's multipliers, which pick one bit in each word of a block.
static const uint32_t SALTS[BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                            0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};

typedef struct bloom_state {
    uint32_t *words; // NULL until a bit is set.
} bloom_state;

// A UUID is stored as a list, but is hashed as its bytes.
static bool can_be_hashed(const eddy_dtype *dtype) {
    return dtype->lane != EDDY_LANE_SPAN || eddy_dtype_is_uuid(dtype);
}

static eddy_bytes uuid_at(const eddy_array *plain, uint64_t row) {
    const uint8_t *bytes = plain->children[0]->buffers[0].data;
    return (eddy_bytes){bytes + eddy_plain_elements(plain, row).offset, UUID_SIZE};
}

// Floats that are equal hash alike.
static uint64_t hash_cell(eddy_cell cell, eddy_lane lane, eddy_isa isa) {
    if (eddy_lane_is_float(lane)) {
        double value = eddy_float_at(&cell.number, lane, 0);
        if (value == 0 || isnan(value))
            cell.number.integer = eddy_i256_of(value == 0 ? 0 : -1);
    }
    if (lane != EDDY_LANE_VIEW && lane != EDDY_LANE_SPAN)
        cell.bytes = (eddy_bytes){(const uint8_t *)&cell.number, eddy_lane_size(lane)};
    return eddy_checksum_kernels_for(isa)->of(cell.bytes);
}

static size_t block_of(uint64_t hash, uint64_t block_count) {
    return (hash >> 32) * block_count >> 32;
}

static uint32_t bit_of(uint64_t hash, size_t word) {
    return (uint32_t)1 << ((uint32_t)hash * SALTS[word] >> 27);
}

static size_t filter_size(const eddy_aggregator *self) {
    return (size_t)self->options.bloom_blocks * BLOCK_SIZE;
}

static eddy_status need_words(const eddy_aggregator *self, bloom_state *filter, eddy_error *err) {
    if (filter->words == NULL)
        filter->words = eddy_allocate_zeroed(self->context, filter_size(self));
    return filter->words != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    bloom_state *filter = state;
    EDDY_TRY(need_words(self, filter, err));
    for (size_t row = 0; row < portion->values.count; row++) {
        eddy_cell cell = eddy_cell_at(&portion->values, row);
        if (cell.is_null)
            continue;
        if (portion->plain != NULL)
            cell.bytes = uuid_at(portion->plain, portion->plain_start + row);
        uint64_t hash = hash_cell(cell, self->input->lane, self->context->isa);
        uint32_t *block = filter->words + BLOCK_WORDS * block_of(hash, self->options.bloom_blocks);
        for (size_t word = 0; word < BLOCK_WORDS; word++)
            block[word] |= bit_of(hash, word);
    }
    return EDDY_OK;
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    bloom_state *filter = state;
    const uint32_t *others = ((const bloom_state *)later)->words;
    if (others == NULL)
        return EDDY_OK;
    EDDY_TRY(need_words(self, filter, err));
    for (size_t i = 0, count = filter_size(self) / sizeof *others; i < count; i++)
        filter->words[i] |= others[i];
    return EDDY_OK;
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    const uint32_t *words = ((const bloom_state *)state)->words;
    size_t size = filter_size(self);
    EDDY_TRY(eddy_scalar_allocate(&out->scalar, self->context, self->result, 0, size, err));
    uint8_t *bytes = (uint8_t *)out->scalar->bytes.data;
    if (words != NULL)
        memcpy(bytes, words, size);
    else
        memset(bytes, 0, size);
    return EDDY_OK;
}

static void release(const eddy_aggregator *self, void *state) {
    eddy_free(self->context, ((bloom_state *)state)->words, filter_size(self));
}

static void save(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state) {
    const uint32_t *words = ((const bloom_state *)state)->words;
    if (words != NULL)
        eddy_proto_put_raw(writer, (eddy_bytes){(const uint8_t *)words, filter_size(self)});
}

static eddy_status load(void *state, const eddy_aggregator *self, eddy_bytes saved,
                        eddy_error *err) {
    if (saved.size != filter_size(self))
        return saved.size == 0 ? EDDY_OK : eddy_refuse_partial(err);
    EDDY_TRY(need_words(self, state, err));
    memcpy(((bloom_state *)state)->words, saved.data, saved.size);
    return EDDY_OK;
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    (void)arena;
    if (!can_be_hashed(self->input))
        return eddy_refuse_input(self, "values that are not nested", err);
    if (self->options.bloom_blocks > MAX_BLOCKS)
        return eddy_fail(err, EDDY_ELIMIT, "a Bloom filter has more blocks than the limit of %d",
                         MAX_BLOCKS);
    self->result = eddy_dtype_binary(false);
    self->state_size = sizeof(bloom_state);
    self->needs = EDDY_NEEDS_EACH_VALUE;
    return EDDY_OK;
}

const eddy_aggregate eddy_blooms = {
    .bind = bind,
    .add = add,
    .merge = merge,
    .finish = finish,
    .release = release,
    .save = save,
    .load = load,
};

eddy_status eddy_bloom_filter_may_contain(bool *out, eddy_bytes filter, const eddy_scalar *value,
                                          eddy_error *err) {
    *out = false;
    if (filter.size == 0 || filter.size % BLOCK_SIZE != 0 || filter.size / BLOCK_SIZE > MAX_BLOCKS)
        return eddy_fail(err, EDDY_EINVAL, "%zu bytes cannot be a Bloom filter", filter.size);
    if (!can_be_hashed(value->dtype))
        return eddy_fail(err, EDDY_ETYPE, "a Bloom filter cannot hold %s",
                         eddy_dtype_describe(value->dtype).text);
    eddy_cell cell = {.number = value->number, .bytes = value->bytes};
    uint8_t uuid[UUID_SIZE];
    if (value->item_count == UUID_SIZE) {
        for (size_t i = 0; i < UUID_SIZE; i++)
            uuid[i] = (uint8_t)value->items[i]->number.integer.limbs[0];
        cell.bytes = (eddy_bytes){uuid, UUID_SIZE};
    }
    uint64_t hash = hash_cell(cell, value->dtype->lane, value->context->isa);
    const uint8_t *block = filter.data + BLOCK_SIZE * block_of(hash, filter.size / BLOCK_SIZE);
    *out = !value->is_null;
    for (size_t word = 0; word < BLOCK_WORDS; word++)
        *out &= (eddy_load_u32(block + word * sizeof(uint32_t)) & bit_of(hash, word)) != 0;
    return EDDY_OK;
}
