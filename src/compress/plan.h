// The best way found so far to store a chunk of numbers. Each family of encodings has a function
// that improves the plan if it can, and one that carries out what it planned.
#pragma once

#include "compress/costs.h"
#include "compress/survey.h"

typedef enum eddy_method {
    EDDY_METHOD_PLAIN,
    EDDY_METHOD_CONSTANT,
    EDDY_METHOD_SEQUENCE,
    EDDY_METHOD_PACKED,
    EDDY_METHOD_ZIGZAG,
    EDDY_METHOD_PIECES,
    EDDY_METHOD_ALP,
    EDDY_METHOD_ALPRD,
    EDDY_METHOD_SPARSE,
    EDDY_METHOD_RUN_END,
    EDDY_METHOD_RLE,
    EDDY_METHOD_MASKED,
    EDDY_METHOD_STRIDE,
    EDDY_METHOD_DICTIONARY,
} eddy_method;

typedef struct eddy_plan {
    eddy_chooser chooser;
    const eddy_compress_job *job;
    eddy_survey survey;

    eddy_method method;
    uint64_t cost;        // The estimated size, plus a charge for slow decoding.
    unsigned usual_bits;  // What a value takes when every row is stored,
    unsigned any_bits;    // what an outlier does,
    size_t outlier_count; // and how many of those there are.

    // The details of some methods.
    eddy_bit_cut cut;
    size_t piece_rows;
    eddy_i128 step; // Of a sequence or a stride.
    eddy_alp_plan alp;
    eddy_alprd_plan alprd;
    uint64_t *exceptions; // A bit for each row that differs from `fill_row`.
    size_t fill_row;
    eddy_vector codes;
    eddy_vector entries;
} eddy_plan;

// Returns whether that was an improvement.
static inline bool eddy_plan_offer(eddy_plan *plan, eddy_method method, uint64_t cost) {
    if (cost >= plan->cost)
        return false;
    plan->method = method;
    plan->cost = cost;
    return true;
}

// The bytes that stand for `eighths` of a bit in each row: how decoding time is charged.
static inline uint64_t eddy_plan_charge(const eddy_plan *plan, unsigned eighths) {
    return plan->chooser.encoder.is_compact ? 0
                                            : (uint64_t)plan->survey.values.count * eighths / 64;
}

// packing.c: a sequence, bit-packing, or pieces of it.
eddy_status eddy_plan_integers(eddy_plan *plan, eddy_error *err);
// Offers to store the last rows apart from whole blocks of `width` bits a row, which with their
// padding cost `padded_cost`.
void eddy_plan_tail(eddy_plan *plan, uint64_t padded_cost, unsigned width);
eddy_status eddy_make_pieces(eddy_array **out, const eddy_plan *plan, eddy_error *err);

// repeats.c: exceptions to one value, and runs.
eddy_status eddy_plan_sparse(eddy_plan *plan, eddy_error *err);
void eddy_plan_runs(eddy_plan *plan);
eddy_status eddy_make_masked(eddy_array **out, const eddy_plan *plan, eddy_error *err);

// codes.c: a dictionary of evenly spaced integers, which needs no hashing, and one of any values.
eddy_status eddy_plan_stride(eddy_plan *plan, eddy_error *err);
eddy_status eddy_plan_dictionary(eddy_plan *plan, eddy_error *err);
eddy_status eddy_make_dictionary(eddy_array **out, const eddy_plan *plan, eddy_error *err);
