// Integers and floats: every encoding is estimated from one survey, and only the best is made.
#include "compress/plan.h"
#include "encodings/encode_repeats.h"

#include "encodings/sequence.h"

static unsigned schemes_banned_for(eddy_role role) {
    switch (role) {
    case EDDY_ROLE_CODES:
        return EDDY_SCHEME_DICTIONARY | EDDY_SCHEME_STRIDE;
    case EDDY_ROLE_OFFSETS:
        return EDDY_SCHEME_DICTIONARY | EDDY_SCHEME_SPARSE;
    case EDDY_ROLE_ENTRIES:
        return EDDY_SCHEME_DICTIONARY | EDDY_SCHEME_SPARSE | EDDY_SCHEME_RUNS;
    case EDDY_ROLE_ENDS:
        return EDDY_SCHEME_REPEATS;
    default:
        return 0;
    }
}

// The last chunk's exponents are kept for a while, as long as they do about as well.
static eddy_status find_exponents(eddy_plan *plan, eddy_error *err) {
    eddy_history *history = plan->job->history;
    if (eddy_is_resting(&history->alp_rest)) {
        plan->alp = history->alp;
        EDDY_TRY(eddy_alp_measure(&plan->alp, &plan->chooser.encoder, &plan->survey.sample, err));
        if (plan->alp.bits <= history->alp.bits + 1)
            return EDDY_OK;
    }
    EDDY_TRY(eddy_alp_search(&plan->alp, &plan->chooser.encoder, &plan->survey.sample, err));
    history->alp = plan->alp;
    history->alp_rest = EDDY_TRIAL_REST;
    return EDDY_OK;
}

// Release 0.42 fails when null codes look into ALP-RD that has patches. 0.58 is known not to.
static bool may_use_alprd(const eddy_plan *plan) {
    return plan->job->role != EDDY_ROLE_ENTRIES || plan->chooser.encoder.oldest_reader >= 58;
}

static eddy_status plan_floats(eddy_plan *plan, eddy_error *err) {
    const eddy_survey *survey = &plan->survey;
    size_t count = survey->values.count;
    size_t size = eddy_lane_size(survey->values.lane);
    if (survey->values.lane == EDDY_LANE_F16 || plan->cost < EDDY_SMALL_ARRAY)
        return EDDY_OK;
    uint64_t overhead = EDDY_NODE_COST + EDDY_REFERENCE_COST + survey->validity_cost;
    if (eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_ALP)) {
        EDDY_TRY(find_exponents(plan, err));
        unsigned bits = plan->alp.bits;
        // Integers of up to 16 bits can be stored as narrow codes.
        size_t item_size = bits <= 16 ? 2 : size;
        eddy_plan_offer(plan, EDDY_METHOD_ALP, overhead + eddy_child_cost(count, bits, item_size));
        plan->any_bits = EDDY_MIN(plan->any_bits, bits);
    }
    // ALP-RD saves less than 16 bits.
    if (may_use_alprd(plan) && overhead + count * (size - 2) < plan->cost) {
        EDDY_TRY(eddy_alprd_search(&plan->alprd, &plan->chooser.encoder, &survey->sample, err));
        uint64_t cost =
            overhead + 2 * (uint64_t)EDDY_LEAF_COST + eddy_packed_size(count, plan->alprd.bits);
        eddy_plan_offer(plan, EDDY_METHOD_ALPRD, cost);
        eddy_plan_tail(plan, cost, plan->alprd.bits);
        plan->any_bits = EDDY_MIN(plan->any_bits, plan->alprd.bits);
    }
    plan->usual_bits = plan->any_bits;
    return EDDY_OK;
}

// The cheap estimates come first, so that the dictionary knows what it has to beat.
static eddy_status find_best(eddy_plan *plan, eddy_error *err) {
    const eddy_survey *survey = &plan->survey;
    const eddy_chooser *chooser = &plan->chooser;
    size_t size = eddy_lane_size(survey->values.lane);
    bool is_constant = survey->filled_run_count == 1;
    plan->method = is_constant ? EDDY_METHOD_CONSTANT : EDDY_METHOD_PLAIN;
    plan->cost = EDDY_LEAF_COST + survey->validity_cost;
    if (is_constant)
        return EDDY_OK;
    plan->cost += survey->values.count * size;
    plan->usual_bits = plan->any_bits = 8 * (unsigned)size;
    bool is_float = eddy_lane_is_float(survey->values.lane);
    EDDY_TRY(is_float ? plan_floats(plan, err) : eddy_plan_integers(plan, err));
    if (plan->cost < EDDY_SMALL_ARRAY)
        return EDDY_OK;
    if (eddy_chooser_allows(chooser, EDDY_SCHEME_RUNS))
        eddy_plan_runs(plan);
    if (eddy_chooser_allows(chooser, EDDY_SCHEME_SPARSE))
        EDDY_TRY(eddy_plan_sparse(plan, err));
    if (!is_float && eddy_chooser_allows(chooser, EDDY_SCHEME_STRIDE))
        EDDY_TRY(eddy_plan_stride(plan, err));
    if (eddy_chooser_allows(chooser, EDDY_SCHEME_DICTIONARY))
        EDDY_TRY(eddy_plan_dictionary(plan, err));
    return EDDY_OK;
}

// Plans are large, and this recurses, so they live in the arena.
static eddy_status make_plan(eddy_plan **out, eddy_chooser *chooser, const eddy_compress_job *job,
                             eddy_error *err) {
    eddy_plan *plan = eddy_arena_zeroed(chooser->encoder.arena, 1, sizeof *plan);
    if (plan == NULL)
        return eddy_fail_memory(err);
    plan->chooser = eddy_chooser_without(chooser, schemes_banned_for(job->role));
    plan->job = job;
    *out = plan;
    EDDY_TRY(eddy_survey_take(&plan->survey, chooser, &job->values, err));
    return find_best(plan, err);
}

// What the children of a method may not use.
static unsigned schemes_banned_below(eddy_method method) {
    switch (method) {
    case EDDY_METHOD_PACKED:
    case EDDY_METHOD_ZIGZAG:
        return EDDY_SCHEME_PATCHES;
    case EDDY_METHOD_ALP:
        return EDDY_SCHEME_ALP;
    case EDDY_METHOD_SPARSE:
        return EDDY_SCHEME_SPARSE;
    case EDDY_METHOD_RUN_END:
    case EDDY_METHOD_RLE:
        return EDDY_SCHEME_RUNS;
    default:
        return 0;
    }
}

static eddy_status carry_out(eddy_array **out, const eddy_plan *plan, eddy_error *err) {
    eddy_chooser below = eddy_chooser_without(&plan->chooser, schemes_banned_below(plan->method));
    eddy_encoder *encoder = &below.encoder;
    const eddy_vector *values = &plan->survey.values;
    const eddy_dtype *dtype = plan->job->dtype;
    eddy_row_list list;
    switch (plan->method) {
    case EDDY_METHOD_CONSTANT: {
        size_t row = values->valid != NULL ? eddy_bits_next(values->valid, 0, values->count) : 0;
        return eddy_constant_encode(out, encoder, values, dtype, row, err);
    }
    case EDDY_METHOD_SEQUENCE: {
        eddy_i128 first = plan->step > 0 ? plan->survey.bounds.low : plan->survey.bounds.high;
        EDDY_TRY(
            eddy_sequence_new(out, encoder->context, dtype, first, plan->step, values->count, err));
        return eddy_array_tie(encoder->arena, *out, err);
    }
    case EDDY_METHOD_PACKED:
        return eddy_bitpacked_encode(out, encoder, values, dtype, plan->cut, err);
    case EDDY_METHOD_ZIGZAG:
        return eddy_zigzag_encode(out, encoder, values, dtype, plan->cut, err);
    case EDDY_METHOD_PIECES:
        return eddy_make_pieces(out, plan, err);
    case EDDY_METHOD_ALP:
        return eddy_alp_encode(out, encoder, values, dtype, plan->alp, err);
    case EDDY_METHOD_ALPRD:
        return eddy_alprd_encode(out, encoder, values, dtype, &plan->alprd, err);
    case EDDY_METHOD_SPARSE:
        EDDY_TRY(eddy_encode_list(&list, encoder, plan->exceptions, values->count, err));
        return eddy_sparse_encode(out, encoder, values, dtype, plan->fill_row, list.rows,
                                  list.count, err);
    case EDDY_METHOD_RUN_END:
        EDDY_TRY(eddy_encode_list(&list, encoder, plan->survey.run_starts, values->count, err));
        return eddy_runend_encode(out, encoder, values, dtype, list.rows, list.count, err);
    case EDDY_METHOD_RLE:
        return eddy_rle_encode(out, encoder, values, dtype, plan->survey.run_starts, err);
    case EDDY_METHOD_MASKED:
        return eddy_make_masked(out, plan, err);
    case EDDY_METHOD_STRIDE:
    case EDDY_METHOD_DICTIONARY:
        return eddy_make_dictionary(out, plan, err);
    default:
        return eddy_plain_encode(out, encoder, values, dtype, err);
    }
}

static bool may_use_pco(const eddy_plan *plan) {
    return eddy_chooser_has_pco(&plan->chooser) && eddy_lane_size(plan->survey.values.lane) > 1 &&
           plan->cost >= EDDY_SMALL_ARRAY + plan->survey.validity_cost;
}

static eddy_status estimate_pco(uint64_t *out, eddy_plan *plan, eddy_error *err) {
    EDDY_TRY(eddy_pco_estimate(out, &plan->chooser.encoder, &plan->survey.values, err));
    *out += EDDY_LEAF_COST + plan->survey.validity_cost;
    return EDDY_OK;
}

// pco finds more in ALP's integers than packing does, so ALP may win though it was not planned.
static eddy_status try_alp(eddy_array **best, const eddy_plan *plan, eddy_error *err) {
    const eddy_vector *values = &plan->survey.values;
    bool suits = plan->alp.bits > 0 && plan->alp.bits <= 4 * eddy_lane_size(values->lane);
    if (!suits || plan->method == EDDY_METHOD_ALP)
        return EDDY_OK;
    eddy_chooser below =
        eddy_chooser_without(&plan->chooser, EDDY_SCHEME_ALP | EDDY_SCHEME_REPEATS);
    eddy_array *alp = NULL;
    EDDY_TRY(eddy_alp_encode(&alp, &below.encoder, values, plan->job->dtype, plan->alp, err));
    *best = eddy_smaller_of(*best, alp);
    return EDDY_OK;
}

// The plan's children may use pco too, so only making it tells its size.
static eddy_status choose_compact(eddy_array **out, eddy_plan *plan, eddy_error *err) {
    eddy_encoder *encoder = &plan->chooser.encoder;
    const eddy_compress_job *job = plan->job;
    eddy_array *pco = NULL;
    if (eddy_is_resting(&job->history->pco_rest)) {
        EDDY_TRY(eddy_pco_encode(&pco, encoder, &plan->survey.values, job->dtype, err));
        *out = pco;
        if (eddy_stored_size(pco) < plan->cost)
            return EDDY_OK;
    }
    EDDY_TRY(carry_out(out, plan, err));
    EDDY_TRY(try_alp(out, plan, err));
    uint64_t to_beat = eddy_stored_size(*out);
    if (pco == NULL) {
        uint64_t estimate = 0;
        EDDY_TRY(estimate_pco(&estimate, plan, err));
        if (estimate >= to_beat + to_beat / 32) // Estimates are a little off.
            return EDDY_OK;
        EDDY_TRY(eddy_pco_encode(&pco, encoder, &plan->survey.values, job->dtype, err));
    }
    // pco decodes far more slowly, so it must save a hundredth.
    bool wins = eddy_stored_size(pco) < to_beat - to_beat / 100;
    job->history->pco_rest = wins ? EDDY_TRIAL_REST : 0;
    *out = wins ? pco : *out;
    return EDDY_OK;
}

eddy_status eddy_choose_numbers(eddy_array **out, eddy_chooser *chooser,
                                const eddy_compress_job *job, eddy_error *err) {
    eddy_plan *plan = NULL;
    EDDY_TRY(make_plan(&plan, chooser, job, err));
    return may_use_pco(plan) ? choose_compact(out, plan, err) : carry_out(out, plan, err);
}

eddy_status eddy_estimate_numbers(uint64_t *out, eddy_chooser *chooser,
                                  const eddy_compress_job *job, eddy_error *err) {
    eddy_chooser without = eddy_chooser_without(chooser, EDDY_SCHEME_DICTIONARY);
    eddy_plan *plan = NULL;
    EDDY_TRY(make_plan(&plan, &without, job, err));
    uint64_t pco_size = UINT64_MAX;
    if (may_use_pco(plan))
        EDDY_TRY(estimate_pco(&pco_size, plan, err));
    *out = EDDY_MIN(plan->cost, pco_size);
    return EDDY_OK;
}
