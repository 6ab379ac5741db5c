#include "encodings/order_keys.h"

#include "encodings/alp.h"
#include "encodings/bitpacked.h"

extern const eddy_encoding eddy_encoding_for;

// Whether the encodings alone prove that no integer is further than 2^bits from zero.
static bool are_within(const eddy_array *integers, unsigned bits) {
    eddy_i128 base = 0;
    if (integers->encoding == &eddy_encoding_for) {
        base = eddy_i256_low(integers->scalar->number.integer);
        integers = integers->children[0];
    }
    if (integers->encoding != &eddy_encoding_bitpacked)
        return false;
    const eddy_bitpacked_state *packing = integers->state;
    eddy_i128 limit = (eddy_i128)1 << bits;
    return packing->patches.count == 0 && base >= -limit &&
           base + ((eddy_i128)1 << packing->width) <= limit;
}

// Decoding rounds twice, which cannot make neighbours equal while they have a few bits to spare.
static bool keeps_integers_apart(const eddy_array *array) {
    if (array->encoding != &eddy_encoding_alp || array->validity != NULL)
        return false;
    const eddy_alp_state *state = array->state;
    unsigned bits = array->dtype->lane == EDDY_LANE_F32 ? 20 : 49;
    return state->patches.count == 0 && are_within(array->children[0], bits);
}

void eddy_use_order_keys(const eddy_array **left, const eddy_array **right) {
    if (!keeps_integers_apart(*left) || !keeps_integers_apart(*right))
        return;
    const eddy_alp_state *first = (*left)->state, *second = (*right)->state;
    if (first->e != second->e || first->f != second->f)
        return;
    *left = (*left)->children[0];
    *right = (*right)->children[0];
}
