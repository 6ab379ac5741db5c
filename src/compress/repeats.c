// Leaving out the rows that repeat one value, or the row before.
#include "array/edition.h"
#include "compress/plan.h"
#include "encodings/rle.h"

// The cost of storing only `count` of the values, which may include some of the nulls.
static uint64_t kept_cost(const eddy_plan *plan, size_t count, unsigned bits, bool has_nulls) {
    uint64_t validity = EDDY_MIN(plan->survey.validity_cost, EDDY_LEAF_COST + count / 8);
    return eddy_child_cost(count, bits, eddy_lane_size(plan->survey.values.lane)) +
           (has_nulls ? validity : 0);
}

// Decoding charges 4 bits for each exception or run.
static uint64_t listing_cost(const eddy_plan *plan, size_t count) {
    return EDDY_NODE_COST + eddy_row_list_cost(count, plan->survey.values.count) + count / 2;
}

// Offers the rows of `exceptions`, where all the others are alike.
static void offer_sparse(eddy_plan *plan, uint64_t *exceptions, bool has_nulls) {
    size_t total = plan->survey.values.count;
    size_t count = eddy_encode_count(&plan->chooser.encoder, exceptions, total);
    uint64_t cost = EDDY_BUFFER_COST + listing_cost(plan, count) +
                    kept_cost(plan, count, plan->any_bits, has_nulls);
    if (count == total || !eddy_plan_offer(plan, EDDY_METHOD_SPARSE, cost))
        return;
    plan->exceptions = exceptions;
    plan->fill_row = 0;
    while (eddy_bit_get(exceptions, plan->fill_row))
        plan->fill_row++;
}

// Finds the bits that more than half of the sample has, if there are such, by pairing off others.
static bool find_majority(uint64_t *out, const eddy_vector *sample) {
    eddy_lane lane = (eddy_lane)eddy_lane_log2(sample->lane);
    size_t lead = 0;
    uint64_t leader = 0;
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t value = eddy_integer_at(sample->data, lane, i);
        leader = lead == 0 ? value : leader;
        lead += value == leader ? 1 : SIZE_MAX;
    }
    size_t votes = 0;
    for (size_t i = 0; i < sample->count; i++)
        votes += eddy_integer_at(sample->data, lane, i) == leader;
    *out = leader;
    return 2 * votes > sample->count;
}

eddy_status eddy_plan_sparse(eddy_plan *plan, eddy_error *err) {
    const eddy_vector *values = &plan->survey.values;
    if (values->valid != NULL)
        offer_sparse(plan, (uint64_t *)values->valid, false);
    uint64_t fill = 0;
    if (2 * plan->survey.null_count > values->count || !find_majority(&fill, &plan->survey.sample))
        return EDDY_OK;
    uint64_t *exceptions = NULL;
    EDDY_TRY(eddy_encode_outside(&exceptions, &plan->chooser.encoder, values, fill, 0, err));
    for (size_t i = 0; values->valid != NULL && i < eddy_words_for(values->count); i++)
        exceptions[i] |= ~values->valid[i];
    offer_sparse(plan, exceptions, values->valid != NULL);
    return EDDY_OK;
}

// Runs leave out repeats of the usual values, but there may be as many outliers as ever.
static uint64_t run_values_cost(const eddy_plan *plan, size_t runs) {
    bool has_nulls = plan->survey.null_count > 0;
    size_t outliers = EDDY_MIN(plan->outlier_count, runs);
    uint64_t patched = kept_cost(plan, runs, plan->usual_bits, has_nulls);
    if (outliers > 0)
        patched += listing_cost(plan, outliers) + kept_cost(plan, outliers, plan->any_bits, false);
    return EDDY_MIN(patched, kept_cost(plan, runs, plan->any_bits, has_nulls));
}

// RLE has an index for each row instead of an end for each run, which wins for very short runs.
static void consider_rle(eddy_plan *plan) {
    const eddy_survey *survey = &plan->survey;
    const eddy_encoder *encoder = &plan->chooser.encoder;
    if (survey->null_count > 0 || !eddy_release_reads(encoder->oldest_reader, eddy_encoding_rle.id))
        return;
    size_t count = survey->values.count;
    size_t blocks = eddy_divide_up(count, EDDY_BLOCK);
    size_t most_runs = 0;
    for (size_t first = 0; first < count; first += EDDY_BLOCK) {
        size_t runs = eddy_encode_count(encoder, survey->run_starts + first / 64,
                                        EDDY_MIN(EDDY_BLOCK, count - first));
        most_runs = EDDY_MAX(most_runs, runs);
    }
    uint64_t cost = EDDY_NODE_COST + eddy_row_list_cost(blocks, count) +
                    eddy_codes_cost(blocks * EDDY_BLOCK, eddy_bit_width(most_runs)) +
                    run_values_cost(plan, survey->run_count + blocks);
    eddy_plan_offer(plan, EDDY_METHOD_RLE, cost + eddy_plan_charge(plan, 8));
}

void eddy_plan_runs(eddy_plan *plan) {
    size_t runs = plan->survey.run_count;
    eddy_plan_offer(plan, EDDY_METHOD_RUN_END,
                    listing_cost(plan, runs) + run_values_cost(plan, runs));
    consider_rle(plan);
}
