// What encoders and their chooser need to find rows: bitmaps of them, and lists.
#pragma once

#include "encodings/encoder.h"

// Ascending rows, in scratch memory.
typedef struct eddy_row_list {
    const uint32_t *rows;
    size_t count;
} eddy_row_list;

// The bits that `value` needs; none for 0.
static inline unsigned eddy_bit_width(uint64_t value) {
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

// An uninitialised bitmap, or NULL.
static inline uint64_t *eddy_encode_bitmap(eddy_encoder *encoder, size_t count) {
    return eddy_encode_scratch(encoder, eddy_words_for(count), sizeof(uint64_t));
}

size_t eddy_encode_count(const eddy_encoder *encoder, const uint64_t *bits, size_t count);

// The set bits among the first `count`.
eddy_status eddy_encode_list(eddy_row_list *out, eddy_encoder *encoder, const uint64_t *bits,
                             size_t count, eddy_error *err);

// A bit for each valid row of `values`, of at most 64 bits, whose `value - low`, wrapping at the
// width, is above `span`.
eddy_status eddy_encode_outside(uint64_t **out, eddy_encoder *encoder, const eddy_vector *values,
                                uint64_t low, uint64_t span, eddy_error *err);

// Gives each of `count` items that `keep` leaves out the last kept value before it, or else the
// first kept one, of which there must be one. That adds no run, and widens no range.
void eddy_fill_gaps(void *items, size_t item_size, const uint64_t *keep, size_t count);

// Fixed-width `values` with their nulls filled in that way, so that no garbage is left. `valid`
// becomes NULL if no row is null. Some row must be valid.
eddy_status eddy_encode_fill_nulls(eddy_vector *out, eddy_encoder *encoder,
                                   const eddy_vector *values, eddy_error *err);

// Compresses a list of rows as the child that patches and run ends need.
eddy_status eddy_encode_row_list(eddy_array **out, eddy_encoder *encoder, eddy_row_list list,
                                 eddy_error *err);
