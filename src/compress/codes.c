// Storing a code for each row, and what the codes stand for.
#include "array/edition.h"
#include "base/sort.h"
#include "compress/dictionary.h"
#include "compress/plan.h"
#include "encodings/encode_repeats.h"
#include "encodings/sequence.h"
#include "kernels/pack.h"

enum {
    LOOKUP_CHARGE = 2,    // In eighths of a bit for each row.
    WIDE_NULL_CHARGE = 8, // For finding nulls among codes of two bytes, which is another full pass.
    RARE_CODE_COST = 5
};

static uint64_t lookup_cost(const eddy_plan *plan) {
    return EDDY_NODE_COST + eddy_plan_charge(plan, LOOKUP_CHARGE);
}

static uint64_t common_divisor(uint64_t left, uint64_t right) {
    while (right != 0) {
        uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

static uint64_t entries_cost(const eddy_plan *plan, size_t count) {
    return eddy_child_cost(count, plan->any_bits, eddy_lane_size(plan->survey.values.lane));
}

// The most entries with which a dictionary could still win. Hashing stops there, which for most
// columns that do not suit one is after a small part of the rows.
static size_t useful_entries(const eddy_plan *plan) {
    size_t count = plan->survey.values.count;
    size_t most = 0;
    for (unsigned width = 1; width <= 16 && (size_t)1 << (width - 1) < count; width++) {
        uint64_t fixed = lookup_cost(plan) + eddy_codes_cost(count, width) + EDDY_LEAF_COST;
        if (fixed >= plan->cost)
            break;
        uint64_t affordable = (plan->cost - fixed) * 8 / EDDY_MAX(plan->any_bits, 1);
        most = EDDY_MAX(most, EDDY_MIN(affordable, (size_t)1 << width));
    }
    return EDDY_MIN(most, EDDY_MAX_DICTIONARY);
}

// Makes null one more entry, where that is cheaper than a validity. It makes nulls slower to find.
static eddy_status absorb_nulls(eddy_plan *plan, eddy_vector *codes, eddy_vector *entries,
                                eddy_error *err) {
    size_t null = entries->count;
    uint64_t apart =
        eddy_codes_cost(codes->count, eddy_bit_width(null - 1)) + plan->survey.validity_cost;
    unsigned charge = null > UINT8_MAX ? WIDE_NULL_CHARGE : LOOKUP_CHARGE;
    uint64_t within = eddy_codes_cost(codes->count, eddy_bit_width(null)) + EDDY_LEAF_COST +
                      null / 8 + eddy_plan_charge(plan, charge);
    if (codes->valid == NULL || within >= apart)
        return EDDY_OK;
    uint64_t *valid = eddy_encode_bitmap(&plan->chooser.encoder, null + 1);
    if (valid == NULL)
        return eddy_fail_memory(err);
    memset(valid, 0xff, eddy_words_for(null + 1) * sizeof *valid);
    eddy_bit_put(valid, null, false);
    entries->valid = valid;
    entries->count++; // Scratch memory has slack for it.
    uint16_t *data = (uint16_t *)codes->data;
    for (size_t i = 0; i < codes->count; i++)
        data[i] = eddy_bit_get(codes->valid, i) ? data[i] : (uint16_t)null;
    codes->valid = NULL;
    return EDDY_OK;
}

static uint64_t steps_and_null_cost(const eddy_plan *plan, size_t step_count) {
    if (plan->survey.null_count == 0 || step_count >= EDDY_MAX_DICTIONARY)
        return UINT64_MAX;
    return eddy_codes_cost(plan->survey.values.count, eddy_bit_width(step_count)) +
           lookup_cost(plan) + entries_cost(plan, step_count + 1) + EDDY_LEAF_COST;
}

// Lists the steps, so that null can be one more entry. Hashing would find as small a dictionary,
// but this one is in order, which makes a range of values a range of codes.
static eddy_status offer_steps_and_null(eddy_plan *plan, eddy_vector codes, uint64_t step,
                                        size_t step_count, eddy_error *err) {
    uint64_t cost = steps_and_null_cost(plan, step_count);
    if (cost >= plan->cost || !eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_DICTIONARY))
        return EDDY_OK;
    eddy_lane lane = plan->survey.values.lane;
    size_t size = eddy_lane_size(lane);
    uint8_t *data = eddy_encode_scratch(&plan->chooser.encoder, step_count + 1, size);
    if (data == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i <= step_count; i++) {
        uint64_t value = (uint64_t)plan->survey.bounds.low + i % step_count * step;
        memcpy(data + i * size, &value, size);
    }
    eddy_vector entries = eddy_vector_flat(lane, data, step_count);
    EDDY_TRY(absorb_nulls(plan, &codes, &entries, err));
    if (entries.valid != NULL && eddy_plan_offer(plan, EDDY_METHOD_DICTIONARY, cost)) {
        plan->codes = codes;
        plan->entries = entries;
    }
    return EDDY_OK;
}

// With a step of 1 this still serves short chunks, whose plain codes are narrow and unpadded.
eddy_status eddy_plan_stride(eddy_plan *plan, eddy_error *err) {
    const eddy_survey *survey = &plan->survey;
    eddy_encoder *encoder = &plan->chooser.encoder;
    eddy_lane lane = survey->values.lane;
    size_t count = survey->values.count;
    uint64_t base = (uint64_t)survey->bounds.low;
    uint64_t range = (uint64_t)(survey->bounds.high - survey->bounds.low);
    uint64_t step = range;
    for (size_t i = 0; i < survey->sample.count && step > 1; i++)
        step = common_divisor(eddy_integer_at(survey->sample.data, lane, i) - base, step);
    uint64_t greatest = range / step;
    if (greatest > EDDY_MIN(UINT16_MAX, EDDY_STEPS_PER_ROW * count) ||
        !eddy_sequence_is_storable(lane, step, greatest + 1) ||
        !eddy_release_reads(encoder->oldest_reader, eddy_encoding_sequence.id))
        return EDDY_OK;
    uint64_t cost = lookup_cost(plan) + EDDY_LEAF_COST + survey->validity_cost +
                    eddy_codes_cost(count, eddy_bit_width(greatest));
    if (EDDY_MIN(cost, steps_and_null_cost(plan, greatest + 1)) >= plan->cost)
        return EDDY_OK;

    uint16_t *codes = eddy_encode_scratch(encoder, count, sizeof *codes);
    if (codes == NULL)
        return eddy_fail_memory(err);
    const eddy_pack_kernels *kernels = eddy_pack_kernels_for(encoder->context->isa);
    if (!kernels->divide[eddy_lane_log2(lane)](codes, survey->values.data, count, base, step,
                                               (uint16_t)greatest))
        return EDDY_OK;
    eddy_vector steps = eddy_vector_flat(EDDY_LANE_U16, codes, count);
    steps.valid = survey->values.valid;
    if (eddy_plan_offer(plan, EDDY_METHOD_STRIDE, cost)) {
        plan->step = step;
        plan->codes = steps;
    }
    return offer_steps_and_null(plan, steps, step, greatest + 1, err);
}

// The cost of the codes if they went by frequency, and the rare ones became patches. `misses` has
// for each code in that order the number of rows without it.
static uint64_t ranked_cost(const uint64_t *misses, size_t entry_count, size_t count) {
    uint64_t best = UINT64_MAX;
    size_t rare = count;
    for (size_t rank = 1; rank < entry_count; rank++) {
        rare -= count - misses[rank - 1];
        if ((rank & (rank - 1)) == 0) {
            uint64_t packed = eddy_packed_size(count, eddy_bit_width(rank - 1));
            best = EDDY_MIN(best, packed + rare * RARE_CODE_COST + 4 * (uint64_t)EDDY_LEAF_COST);
        }
    }
    return best;
}

// Renumbers the entries by falling frequency if that lowers `*cost`, which is that of the codes.
static eddy_status rank_entries(uint64_t *cost, eddy_encoder *encoder, eddy_vector *codes,
                                eddy_vector *entries, eddy_error *err) {
    size_t count = entries->count;
    uint64_t *misses = eddy_encode_scratch(encoder, 4 * count, sizeof *misses);
    uint32_t *order = eddy_encode_scratch(encoder, count, sizeof *order);
    uint16_t *ranks = eddy_encode_scratch(encoder, count, sizeof *ranks);
    if (misses == NULL || order == NULL || ranks == NULL)
        return eddy_fail_memory(err);
    uint64_t *old_codes = misses + count;
    for (size_t i = 0; i < count; i++) {
        misses[i] = codes->count;
        old_codes[i] = i;
    }
    uint16_t *data = (uint16_t *)codes->data;
    for (size_t i = 0, rows = codes->count; i < rows; i++)
        misses[data[i]]--;
    eddy_sort_tagged(misses, old_codes, count, misses + 2 * count);
    uint64_t ranked = ranked_cost(misses, count, codes->count);
    if (ranked >= *cost)
        return EDDY_OK;
    *cost = ranked;
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)old_codes[i];
        ranks[old_codes[i]] = (uint16_t)i;
    }
    for (size_t i = 0, rows = codes->count; i < rows; i++)
        data[i] = ranks[data[i]];
    return eddy_encode_pick(entries, encoder, entries, order, count, err);
}

eddy_status eddy_plan_dictionary(eddy_plan *plan, eddy_error *err) {
    eddy_encoder *encoder = &plan->chooser.encoder;
    size_t limit = useful_entries(plan);
    eddy_history *history = plan->job->history;
    if (limit < 2 || eddy_is_resting(&history->dictionary_rest))
        return EDDY_OK;
    eddy_vector codes;
    eddy_vector entries;
    EDDY_TRY(eddy_dictionary_of(&codes, &entries, encoder, &plan->survey.values, limit, err));
    if (entries.count == 0) {
        history->dictionary_rest = EDDY_TRIAL_REST;
        return EDDY_OK;
    }
    EDDY_TRY(absorb_nulls(plan, &codes, &entries, err));
    uint64_t cost = eddy_codes_cost(codes.count, eddy_bit_width(entries.count - 1));
    if (codes.count >= EDDY_BLOCK && entries.count > 2)
        EDDY_TRY(rank_entries(&cost, encoder, &codes, &entries, err));
    cost += lookup_cost(plan) + entries_cost(plan, entries.count);
    if (plan->survey.null_count > 0)
        cost += codes.valid != NULL ? plan->survey.validity_cost : EDDY_LEAF_COST;
    if (eddy_plan_offer(plan, EDDY_METHOD_DICTIONARY, cost)) {
        plan->codes = codes;
        plan->entries = entries;
    }
    return EDDY_OK;
}

eddy_status eddy_make_dictionary(eddy_array **out, const eddy_plan *plan, eddy_error *err) {
    eddy_chooser below =
        eddy_chooser_without(&plan->chooser, EDDY_SCHEME_DICTIONARY | EDDY_SCHEME_STRIDE);
    eddy_encoder *encoder = &below.encoder;
    const eddy_dtype *dtype = plan->job->dtype;
    eddy_array *entries = NULL;
    if (plan->method == EDDY_METHOD_STRIDE) {
        eddy_bounds bounds = plan->survey.bounds;
        uint64_t length = (uint64_t)((bounds.high - bounds.low) / plan->step) + 1;
        EDDY_TRY(eddy_sequence_new(&entries, encoder->context, dtype, bounds.low, plan->step,
                                   length, err));
        EDDY_TRY(eddy_array_tie(encoder->arena, entries, err));
    } else {
        EDDY_TRY(
            eddy_encode_child(&entries, encoder, &plan->entries, dtype, EDDY_ROLE_ENTRIES, err));
    }
    return eddy_dict_encode(out, encoder, &plan->codes, entries, err);
}
