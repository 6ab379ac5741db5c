// Leaving out the rows that repeat one value, or the row before.
#include "array/edition.h"
#include "compress/plan.h"
#include "encodings/encode_repeats.h"
#include "encodings/rle.h"

extern const eddy_encoding eddy_encoding_masked;

enum {
    BUCKET_BITS = 6,
    BUCKETS = 1 << BUCKET_BITS
};

// The cost of storing only `count` of the values, which may include some of the nulls.
static uint64_t kept_cost(const eddy_plan *plan, size_t count, unsigned bits, bool has_nulls) {
    uint64_t validity = EDDY_MIN(plan->survey.validity_cost, EDDY_LEAF_COST + count / 8);
    return eddy_child_cost(count, bits, eddy_lane_size(plan->survey.values.lane)) +
           (has_nulls ? validity : 0);
}

// Decoding charges 4 bits for each exception or run. pco stores only the gaps between their rows.
static uint64_t listing_cost(const eddy_plan *plan, size_t count) {
    size_t rows = plan->survey.values.count;
    uint64_t cost = EDDY_NODE_COST + eddy_row_list_cost(count, rows);
    if (!eddy_chooser_has_pco(&plan->chooser))
        return cost + count / 2;
    return EDDY_MIN(cost, EDDY_SMALL_ARRAY + count * (eddy_bit_width(rows / count) + 1) / 8);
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

// Finds the bits that are commonest in the sample, if any stand out, and how often they occur.
static size_t find_commonest(uint64_t *out, const eddy_vector *sample) {
    eddy_lane lane = (eddy_lane)eddy_lane_log2(sample->lane);
    // In each bucket, unlike values pair off until one that is common is left.
    uint16_t leaders[BUCKETS] = {0};
    uint16_t leads[BUCKETS] = {0};
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t value = eddy_integer_at(sample->data, lane, i);
        size_t bucket = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS);
        leaders[bucket] = leads[bucket] == 0 ? (uint16_t)i : leaders[bucket];
        bool agrees = eddy_integer_at(sample->data, lane, leaders[bucket]) == value;
        leads[bucket] = (uint16_t)(leads[bucket] + (agrees ? 1 : -1));
    }
    size_t best = 0;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        best = leads[bucket] > leads[best] ? bucket : best;
    *out = eddy_integer_at(sample->data, lane, leaders[best]);
    return leads[best];
}

eddy_status eddy_plan_sparse(eddy_plan *plan, eddy_error *err) {
    const eddy_vector *values = &plan->survey.values;
    if (values->valid != NULL)
        offer_sparse(plan, (uint64_t *)values->valid, false);
    uint64_t fill = 0;
    const eddy_vector *sample = &plan->survey.sample;
    size_t others = sample->count - find_commonest(&fill, sample);
    // The exact count is worth a pass if the other values alone would be smaller, by an eighth.
    uint64_t least_size = (uint64_t)others * values->count / sample->count * plan->any_bits / 8;
    if (2 * plan->survey.null_count > values->count || least_size > plan->cost - plan->cost / 8)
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

    // Scattered nulls cut runs short, unless they are kept apart.
    size_t filled = plan->survey.filled_run_count;
    if (filled < runs &&
        eddy_release_reads(plan->chooser.encoder.oldest_reader, eddy_encoding_masked.id)) {
        uint64_t values_cost = kept_cost(plan, filled, plan->any_bits, false);
        eddy_plan_offer(plan, EDDY_METHOD_MASKED,
                        EDDY_NODE_COST + plan->survey.validity_cost + listing_cost(plan, filled) +
                            values_cost);
    }
}

eddy_status eddy_make_masked(eddy_array **out, const eddy_plan *plan, eddy_error *err) {
    eddy_chooser below = plan->chooser;
    const eddy_compress_job *job = plan->job;
    eddy_vector filled = plan->survey.values;
    filled.valid = NULL;
    eddy_array *child = NULL;
    EDDY_TRY(eddy_encode_child(&child, &below.encoder, &filled,
                               eddy_dtype_with_nullable(job->dtype, false), job->role, err));
    return eddy_masked_encode(out, &below.encoder, &plan->survey.values, child, err);
}
