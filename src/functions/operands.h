// Getting a call's numbers into the lane that a kernel wants.
#pragma once

#include "functions/rows.h"
#include "kernels/arithmetic.h"
#include "kernels/move.h"
#include "kernels/unary.h"

// Room for a block in the widest lane holds four blocks of 64-bit values. This is one of them.
static inline void *eddy_spare_quarter(void *spare, size_t index) {
    return (uint8_t *)spare + index * EDDY_BLOCK * sizeof(uint64_t);
}

// How many values a flat or constant argument holds.
static inline size_t eddy_stored_count(const eddy_vector *vector, const eddy_call *call) {
    return vector->form == EDDY_FORM_CONSTANT ? 1 : call->count;
}

// The least `bits` for which all of its integers lie from -2^bits up to 2^bits.
static inline unsigned eddy_magnitude_bits(const eddy_vector *vector, const eddy_call *call) {
    return eddy_arithmetic_kernels_for(call->isa)->magnitude(vector->data, vector->lane,
                                                             eddy_stored_count(vector, call));
}

// Its integers in `lane`, by way of `room` if need be. A constant stays one value. Lanes of one
// size have the same bits for every value that both hold.
static inline const void *eddy_integers_in(eddy_lane lane, const eddy_vector *vector, void *room,
                                           const eddy_call *call) {
    if (eddy_lane_size(vector->lane) == eddy_lane_size(lane))
        return vector->data;
    eddy_move_kernels_for(call->isa)->convert(room, lane, vector->data, vector->lane,
                                              eddy_stored_count(vector, call));
    return room;
}

static inline eddy_operands eddy_operands_in(eddy_lane lane, const eddy_vector sides[2],
                                             void *const room[2], const eddy_call *call) {
    return (eddy_operands){
        .left = eddy_integers_in(lane, &sides[0], room[0], call),
        .right = eddy_integers_in(lane, &sides[1], room[1], call),
        .is_left_constant = sides[0].form == EDDY_FORM_CONSTANT,
        .is_right_constant = sides[1].form == EDDY_FORM_CONSTANT,
        .count = call->count,
    };
}

// An argument's integers as one i64 for each row, in its spare room's first quarter if need be.
static inline const int64_t *eddy_call_i64(const eddy_call *call, size_t argument) {
    eddy_vector vector = call->arguments[argument];
    vector.count = call->count;
    eddy_vector_flatten(&vector, EDDY_LANE_I64, call->spare[argument], call->isa);
    return vector.data;
}

// The call's result, from integers in any lane that lie outside its storage. They stay narrow
// unless this is their final place.
static inline eddy_vector eddy_call_store(const eddy_call *call, const void *values,
                                          eddy_lane from) {
    eddy_lane lane = call->node->dtype->lane;
    if (!call->is_final && eddy_lane_size(from) < eddy_lane_size(lane))
        lane = from;
    eddy_move_kernels_for(call->isa)->convert(call->storage, lane, values, from, call->count);
    return eddy_vector_flat(lane, call->storage, call->count);
}

// Makes an argument of f16 one of f32 in `room`. Leaves any other alone.
static inline void eddy_widen_halves(eddy_vector *vector, float *room, const eddy_call *call) {
    if (vector->lane != EDDY_LANE_F16)
        return;
    eddy_unary_kernels_for(call->isa)->widen_halves(room, vector->data,
                                                    eddy_stored_count(vector, call));
    vector->lane = EDDY_LANE_F32;
    vector->data = room;
}
