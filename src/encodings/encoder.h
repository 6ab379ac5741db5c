// What an encoder is handed. It makes an ordinary array from flat values, and has its children
// compressed by whoever chose it.
//
// Values come as a flat eddy_vector of any length. Its `valid` is NULL or has a bit for each row,
// and what lies under a null is garbage that must not affect the result. Integers and floats are in
// their dtype's lane; decimals may be in any signed lane. The values are borrowed, so a result
// never points into them.
//
// Every array that passes through here belongs to the arena, the encoder's own result included. So
// an encoder owns nothing, and can return at any point.
#pragma once

#include "array/vector.h"

// Releases of Vortex, by their minor number.
enum {
    EDDY_FIRST_READER = 36,
    EDDY_LATEST_READER = 95
};

// What a child is to its parent, which tells the encodings that are worth trying.
typedef enum eddy_role {
    EDDY_ROLE_VALUES,  // Anything goes.
    EDDY_ROLE_ENTRIES, // The values of a dictionary: few, and all different.
    EDDY_ROLE_CODES,   // Dense numbers from 0, which no dictionary can shrink.
    EDDY_ROLE_LENGTHS, // Small numbers that may repeat.
    EDDY_ROLE_OFFSETS, // Never falling.
    EDDY_ROLE_ENDS,    // Strictly rising: the ends of runs, and the rows of patches.
} eddy_role;

typedef struct eddy_encoder eddy_encoder;

struct eddy_encoder {
    eddy_context *context;
    eddy_arena *arena;      // Scratch memory, reset when the whole chunk is done.
    unsigned oldest_reader; // The oldest release that must read the result.
    bool is_compact;        // Slow encodings, pco and zstd, are welcome.
    // Call eddy_encode_child() or eddy_encode_integers() instead.
    eddy_status (*compress)(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                            const eddy_dtype *dtype, eddy_role role, eddy_error *err);
};

// Compresses a child that must have `dtype`, which is not nested.
static inline eddy_status eddy_encode_child(eddy_array **out, eddy_encoder *encoder,
                                            const eddy_vector *values, const eddy_dtype *dtype,
                                            eddy_role role, eddy_error *err) {
    return encoder->compress(out, encoder, values, dtype, role, err);
}

// Compresses a child of integers whose type the parent records. They may be in any lane of up to 64
// bits, and get the narrowest type of that signedness that holds them: see `(*out)->dtype`.
eddy_status eddy_encode_integers(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 bool is_nullable, eddy_role role, eddy_error *err);

// The first half of that: the same values in the narrowest lane of their signedness.
eddy_status eddy_encode_narrow(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                               eddy_error *err);

// The same integers in the lane of their signedness that has 2^log2 bytes, which holds them.
eddy_status eddy_encode_resize(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                               unsigned log2, eddy_error *err);

// Compresses the validity of `values`. Leaves `*out` NULL if no row is null.
eddy_status eddy_encode_validity(eddy_array **out, eddy_encoder *encoder, const eddy_vector *values,
                                 eddy_error *err);

// A buffer of `size` uninitialised bytes, with EDDY_SLACK after them, held by the arena.
eddy_status eddy_encode_buffer(eddy_buffer *out, eddy_encoder *encoder, size_t size,
                               eddy_error *err);

// Uninitialised room for `count` items and EDDY_SLACK bytes, or NULL.
static inline void *eddy_encode_scratch(eddy_encoder *encoder, size_t count, size_t item_size) {
    return eddy_arena_allocate(encoder->arena, count * item_size + EDDY_SLACK);
}

// Makes the array from `parts`.
eddy_status eddy_encode_finish(eddy_array **out, eddy_encoder *encoder, eddy_array_parts parts,
                               eddy_error *err);

// A node with nothing of its own but one child, which is as long.
eddy_status eddy_encode_parent(eddy_array **out, eddy_encoder *encoder,
                               const eddy_encoding *encoding, const eddy_dtype *dtype,
                               eddy_array *child, eddy_error *err);

// Copies `count` `rows` of `values`, with their validity, into scratch memory.
eddy_status eddy_encode_pick(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                             const uint32_t *rows, size_t count, eddy_error *err);

// Roughly the bytes that an array takes in a file: buffers, padding and the record of each node.
uint64_t eddy_stored_size(const eddy_array *array);

// What eddy_stored_size() counts for a node and for a buffer, beyond the bytes that they hold.
enum {
    EDDY_NODE_COST = 32,
    EDDY_BUFFER_COST = 16,
    EDDY_SMALL_ARRAY = 160 // No other way of storing an array of this size is worth a trial.
};

// The first, unless the second is smaller.
static inline eddy_array *eddy_smaller_of(eddy_array *first, eddy_array *second) {
    return eddy_stored_size(second) < eddy_stored_size(first) ? second : first;
}
