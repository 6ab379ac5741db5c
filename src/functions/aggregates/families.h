// The families of aggregates, and the tools that they share.
#pragma once

#include "functions/aggregates/aggregator.h"

extern const eddy_aggregate eddy_tallies, eddy_sums, eddy_extremes, eddy_ends, eddy_orders,
    eddy_sizes, eddy_blooms, eddy_distincts;

// Fails with EDDY_ETYPE: "<aggregate> needs <wanted>, not <input type>".
eddy_status eddy_refuse_input(const eddy_aggregator *self, const char *wanted, eddy_error *err);

static inline eddy_outcome eddy_outcome_of(uint64_t value) {
    return (eddy_outcome){.number = {.integer = eddy_i256_of(value)}};
}

// portion.c

size_t eddy_vector_valid_count(const eddy_vector *vector, eddy_isa isa);

// How many rows those that `bits` selects stand for. NULL selects all.
uint64_t eddy_portion_count(const eddy_portion *portion, const uint64_t *bits, eddy_isa isa);

// The values of the valid rows side by side, for values of 8 to 64 bits, in their own lane.
const void *eddy_portion_valid_values(const eddy_portion *portion, eddy_isa isa);

// The valid rows of a portion, side by side in 64 bits each: booleans as 0 or 1, integers extended
// by their sign or cut to that width, and floats as doubles.
typedef struct eddy_words {
    size_t count;
    const uint64_t *values;
    const uint64_t *companions; // Their groups or their repeats, if the portion has either.
} eddy_words;

eddy_words eddy_portion_words(const eddy_portion *portion, eddy_isa isa);

static inline bool eddy_lane_fits_word(eddy_lane lane) {
    return lane == EDDY_LANE_BIT || eddy_lane_size(lane) <= sizeof(uint64_t);
}

static inline double eddy_word_as_double(uint64_t word) {
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

#define EDDY_SIGN_BIT ((uint64_t)1 << 63)
#define EDDY_INFINITY_BITS ((uint64_t)0x7ff << 52)

// The bits of a double as a key that ascends with it. -0.0 is below 0.0, and NaN is greatest.
static inline uint64_t eddy_double_key(uint64_t bits) {
    bool is_negative = (bits ^ EDDY_SIGN_BIT) <= EDDY_INFINITY_BITS;
    return is_negative ? ~bits : bits | EDDY_SIGN_BIT;
}

// The same bits for all doubles that are equal: one zero, and one NaN.
static inline uint64_t eddy_double_canonical(uint64_t bits) {
    uint64_t magnitude = bits & ~EDDY_SIGN_BIT;
    if (magnitude > EDDY_INFINITY_BITS)
        return EDDY_INFINITY_BITS | (uint64_t)1 << 51;
    return magnitude == 0 ? 0 : bits;
}

// Orders two of some flat integers or strings. The prefixes in the views settle most strings.
static inline int eddy_slot_order(const eddy_vector *values, size_t left, size_t right) {
    if (values->lane == EDDY_LANE_I128) {
        const eddy_i128 *numbers = values->data;
        return (numbers[left] > numbers[right]) - (numbers[left] < numbers[right]);
    }
    if (values->lane != EDDY_LANE_VIEW)
        return eddy_i256_compare(eddy_i256_load(values->data, values->lane, left),
                                 eddy_i256_load(values->data, values->lane, right));
    const eddy_view *views = values->data;
    int order = memcmp(views[left].prefix, views[right].prefix, sizeof views->prefix);
    if (order != 0)
        return order;
    return eddy_bytes_compare(eddy_view_bytes(&views[left], values->heap),
                              eddy_view_bytes(&views[right], values->heap));
}

// cell.c

// One value of any type. It owns nothing.
typedef struct eddy_cell {
    bool is_null;
    eddy_number number;
    eddy_bytes bytes; // A string, or the key of a nested value.
    eddy_scalar *nested;
} eddy_cell;

// It has no `nested`.
eddy_cell eddy_cell_at(const eddy_vector *vector, size_t row);

// Negative, zero or positive, for values of a dtype with this lane. Null is least.
int eddy_cell_order(const eddy_cell *left, const eddy_cell *right, eddy_lane lane);

// A cell that outlives its block. Start it zeroed.
typedef struct eddy_held {
    bool is_set;
    eddy_cell cell;
    size_t capacity; // Of its bytes.
} eddy_held;

eddy_status eddy_hold(eddy_held *held, eddy_context *context, const eddy_cell *cell,
                      eddy_error *err);

// Holds a row, with the scalar of a nested one.
eddy_status eddy_hold_row(eddy_held *held, eddy_context *context, const eddy_portion *portion,
                          size_t row, eddy_error *err);

void eddy_held_release(eddy_held *held, eddy_context *context);

// A value of the input's type, or null if there is none.
eddy_status eddy_held_finish(eddy_outcome *out, const eddy_aggregator *self, const eddy_held *held,
                             eddy_error *err);

// These two write and read field `number` of a message.
void eddy_held_save(eddy_proto_writer *writer, uint32_t number, const eddy_held *held);
eddy_status eddy_held_load(eddy_held *held, const eddy_aggregator *self,
                           const eddy_proto_message *message, uint32_t number, eddy_error *err);

// keys.c

// Makes nested input come as keys, or fails with EDDY_ETYPE if its values have no order.
eddy_status eddy_require_order(eddy_aggregator *self, eddy_error *err);

// For each of a block of plain nested values, bytes that order and equate as the value does. They
// belong to `arena`. The vector has no validity.
eddy_status eddy_keys_of(eddy_vector *out, const eddy_array *plain, eddy_arena *arena,
                         eddy_error *err);
