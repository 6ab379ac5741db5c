// Vectors: a block of values on their way through the engine.
#pragma once

#include "array/array.h"
#include "base/bitmap.h"
#include "types/half.h"

// What views and spans point into. Their `source` indexes an array of these.
typedef struct eddy_heap_entry {
    eddy_buffer bytes;       // For views: fully loaded.
    const eddy_array *array; // For spans: the elements, or a vortex.struct array.
} eddy_heap_entry;

typedef enum eddy_form {
    EDDY_FORM_FLAT,     // `data` holds `count` values.
    EDDY_FORM_CONSTANT, // `data` holds one value, which every row has.
    EDDY_FORM_CODED,    // `data` holds `count` codes into `dictionary`.
} eddy_form;

// A vector owns nothing. These hold in every row, whether null, unwanted or neither, so that a
// kernel can run over all of them: a code is in range, and a view or span is safe to follow. Other
// values are arbitrary in such rows.
//
// Integers and decimals may be in any integer lane that holds them. Booleans are never coded. A
// block's bitmaps, a constant's too, can be read for EDDY_BLOCK_WORDS words, and are arbitrary past
// `count`; other data can be read for `count` values only.
typedef struct eddy_vector {
    eddy_form form;
    eddy_lane lane; // Of `data`. Codes are in an unsigned lane.
    size_t count;   // At most EDDY_BLOCK, except in a dictionary and in a builder's vector.
    const void *data;
    // In any form, a bit for each row. NULL means all valid, and EDDY_NO_BITS.words all null.
    const uint64_t *valid;
    const struct eddy_vector *dictionary; // Flat, and not empty. Its nulls are already in `valid`.
    const eddy_heap_entry *heap;          // Of flat or constant views and spans.
    size_t heap_count;
    // Of a dictionary. Those of one reader that share a number other than 0 have the same values,
    // so work on them can be kept. With 0, it was made for this block.
    uint64_t identity;
} eddy_vector;

// Room for a block of values in `lane`, and the slack that kernels may write into.
static inline size_t eddy_block_size(eddy_lane lane) {
    return lane == EDDY_LANE_BIT ? sizeof(eddy_block_bits)
                                 : EDDY_BLOCK * eddy_lane_size(lane) + EDDY_SLACK;
}

// The commonest constructors are macros. From a function, gcc stores the fields on the stack and
// copies them 16 bytes at a time, and each such copy waits for the stores before it.
#define eddy_vector_flat(of_lane, values, row_count)                                               \
    ((eddy_vector){                                                                                \
        .form = EDDY_FORM_FLAT, .lane = (of_lane), .count = (row_count), .data = (values)})

static inline eddy_vector eddy_vector_coded(eddy_lane lane, const void *codes, size_t count,
                                            const eddy_vector *dictionary) {
    return (eddy_vector){.form = EDDY_FORM_CODED,
                         .lane = lane,
                         .count = count,
                         .data = codes,
                         .dictionary = dictionary};
}

// Its data is a whole block of that bit, so any boolean vector can be read as if it were flat.
#define eddy_vector_constant_bit(value, row_count)                                                 \
    ((eddy_vector){.form = EDDY_FORM_CONSTANT,                                                     \
                   .lane = EDDY_LANE_BIT,                                                          \
                   .count = (row_count),                                                           \
                   .data = (value) ? EDDY_ALL_BITS.words : EDDY_NO_BITS.words})

static inline eddy_vector eddy_vector_all_null(eddy_lane lane, size_t count) {
    const uint64_t *zeros = EDDY_NO_BITS.words;
    return (eddy_vector){
        .form = EDDY_FORM_CONSTANT, .lane = lane, .count = count, .data = zeros, .valid = zeros};
}

// The cheap question: false only means "not known".
static inline bool eddy_vector_is_all_null(const eddy_vector *vector) {
    return vector->valid == EDDY_NO_BITS.words;
}

// The vector whose `data`, `lane` and `heap` describe the values: a dictionary, or itself.
static inline const eddy_vector *eddy_vector_values(const eddy_vector *vector) {
    return vector->form == EDDY_FORM_CODED ? vector->dictionary : vector;
}

// Item `index` of values in an integer lane of at most 64 bits, extended by its sign.
static inline uint64_t eddy_integer_at(const void *values, eddy_lane lane, size_t index) {
    switch (lane) {
    case EDDY_LANE_U8:
        return ((const uint8_t *)values)[index];
    case EDDY_LANE_U16:
        return ((const uint16_t *)values)[index];
    case EDDY_LANE_U32:
        return ((const uint32_t *)values)[index];
    case EDDY_LANE_I8:
        return (uint64_t)((const int8_t *)values)[index];
    case EDDY_LANE_I16:
        return (uint64_t)((const int16_t *)values)[index];
    case EDDY_LANE_I32:
        return (uint64_t)((const int32_t *)values)[index];
    default:
        return ((const uint64_t *)values)[index];
    }
}

// Item `index` of values in a float lane.
static inline double eddy_float_at(const void *values, eddy_lane lane, size_t index) {
    if (lane == EDDY_LANE_F16)
        return eddy_half_to_float(((const uint16_t *)values)[index]);
    return lane == EDDY_LANE_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

// Where a row's value sits in the data of eddy_vector_values().
static inline size_t eddy_vector_slot(const eddy_vector *vector, size_t row) {
    if (vector->form == EDDY_FORM_CODED)
        return eddy_integer_at(vector->data, vector->lane, row);
    return vector->form == EDDY_FORM_FLAT ? row : 0;
}

static inline eddy_bytes eddy_view_bytes(const eddy_view *view, const eddy_heap_entry *heap) {
    if (view->size <= EDDY_INLINE_SIZE)
        return (eddy_bytes){(const uint8_t *)view + sizeof view->size, view->size};
    return (eddy_bytes){heap[view->source].bytes.data + view->offset, view->size};
}

// The view of `bytes`, which lie at `offset` in heap entry `source`.
static inline eddy_view eddy_view_of(eddy_bytes bytes, uint32_t source, uint32_t offset) {
    eddy_view view = {.size = (uint32_t)bytes.size};
    if (bytes.size <= EDDY_INLINE_SIZE) {
        eddy_copy((uint8_t *)&view + sizeof view.size, bytes.data, bytes.size);
    } else {
        memcpy(view.prefix, bytes.data, sizeof view.prefix);
        view.source = source;
        view.offset = offset;
    }
    return view;
}

// Writes the values flat into `out`. `lane` is theirs or, for integers, any integer lane.
void eddy_vector_write(void *out, eddy_lane lane, const eddy_vector *vector, eddy_isa isa);

// Makes `*vector` flat in `lane`, writing into `storage` only if it is not so already.
void eddy_vector_flatten(eddy_vector *vector, eddy_lane lane, void *storage, eddy_isa isa);

// The narrowest lane that holds the valid values of a flat vector, of any length, whose lane is an
// integer of 64 bits or more. For other vectors, their own lane.
eddy_lane eddy_vector_narrowest_lane(const eddy_vector *vector);

// Keeps the `kept` rows that `keep` selects. `storage` has eddy_block_size() of the vector's lane.
void eddy_vector_compress(eddy_vector *vector, const uint64_t *keep, size_t kept, void *storage,
                          eddy_block_bits *valid_storage, eddy_isa isa);

// The rows where a boolean vector is true and valid: its data, or else `storage`.
static inline const uint64_t *eddy_vector_truth(const eddy_vector *vector, uint64_t *storage) {
    return eddy_block_and(storage, vector->data, vector->valid);
}

// One row of a dtype that is not nested.
eddy_status eddy_vector_scalar(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                               const eddy_vector *vector, size_t row, eddy_error *err);
