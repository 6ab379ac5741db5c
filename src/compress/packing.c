// Storing every integer of a chunk, in as few bits as will do.
#include "array/edition.h"
#include "compress/plan.h"
#include "encodings/chunked.h"
#include "encodings/sequence.h"

enum {
    // Earlier releases read all below a frame of reference as unsigned, a sequence's step too.
    FIRST_READER_OF_FALLING_SEQUENCES = 45,
    // Beyond their bytes, for decoding: having patches at all, each patch, each piece and a tail.
    PATCHES_PENALTY = 32,
    PATCH_PENALTY = 1,
    PIECE_PENALTY = 160,
    TAIL_PENALTY = 64,
    PIECE_COST = EDDY_LEAF_COST + EDDY_REFERENCE_COST + sizeof(uint64_t) + PIECE_PENALTY
};

// One way to make the values small and unsigned before they are cut.
typedef struct framing {
    eddy_method method;
    uint64_t base;
    unsigned full_width; // That leaves no outliers.
    uint64_t overhead;
} framing;

static uint64_t zigzag(uint64_t value) {
    return (value << 1) ^ (0 - (value >> 63));
}

static void consider_sequence(eddy_plan *plan) {
    const eddy_vector *values = &plan->survey.values;
    size_t count = values->count;
    if (plan->survey.null_count > 0 || plan->survey.run_count < count ||
        !eddy_release_reads(plan->chooser.encoder.oldest_reader, eddy_encoding_sequence.id))
        return;
    uint64_t first = eddy_integer_at(values->data, values->lane, 0);
    uint64_t second = eddy_integer_at(values->data, values->lane, 1);
    eddy_i128 step = eddy_lane_wrap(values->lane, second) - eddy_lane_wrap(values->lane, first);
    if (step < 0 && plan->chooser.encoder.oldest_reader < FIRST_READER_OF_FALLING_SEQUENCES)
        return;
    eddy_i128 span = (step < 0 ? -step : step) * (eddy_i128)(count - 1);
    if (span != plan->survey.bounds.high - plan->survey.bounds.low ||
        !eddy_sequence_is_storable(values->lane, step, count))
        return;
    // With that span, values that match while wrapping match exactly.
    for (size_t i = 2; i < count; i++) {
        if (eddy_integer_at(values->data, values->lane, i) != first + i * (uint64_t)step)
            return;
    }
    if (eddy_plan_offer(plan, EDDY_METHOD_SEQUENCE, EDDY_LEAF_COST))
        plan->step = step;
}

static uint64_t cut_cost(const eddy_plan *plan, const framing *frame, unsigned width,
                         size_t outliers) {
    const eddy_vector *values = &plan->survey.values;
    uint64_t cost = frame->overhead + EDDY_LEAF_COST + eddy_packed_size(values->count, width) +
                    plan->survey.validity_cost;
    if (outliers == 0)
        return cost;
    return cost + eddy_row_list_cost(outliers, values->count) +
           eddy_child_cost(outliers, frame->full_width, eddy_lane_size(values->lane)) +
           PATCHES_PENALTY + outliers * PATCH_PENALTY;
}

// The width that is cheapest if the sample's share of outliers holds for all rows.
static unsigned guess_width(uint64_t *cost, const eddy_plan *plan, const framing *frame) {
    const eddy_vector *sample = &plan->survey.sample;
    uint16_t needing[65] = {0};
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t value = eddy_integer_at(sample->data, sample->lane, i);
        value = frame->method == EDDY_METHOD_ZIGZAG ? zigzag(value) : value - frame->base;
        needing[eddy_bit_width(value)]++;
    }
    size_t valid_count = plan->survey.values.count - plan->survey.null_count;
    unsigned best = frame->full_width;
    *cost = UINT64_MAX;
    size_t wider = 0;
    for (unsigned width = frame->full_width; width-- > 0 && 2 * wider < sample->count;) {
        wider += needing[width + 1];
        size_t outliers = EDDY_MAX(wider * valid_count / sample->count, 1);
        uint64_t this_cost = cut_cost(plan, frame, width, outliers);
        if (this_cost < *cost) {
            *cost = this_cost;
            best = width;
        }
    }
    return best;
}

static void offer_cut(eddy_plan *plan, const framing *frame, unsigned width, size_t outliers) {
    if (!eddy_plan_offer(plan, frame->method, cut_cost(plan, frame, width, outliers)))
        return;
    plan->cut = (eddy_bit_cut){.base = frame->base, .width = width, .has_outliers = outliers > 0};
    plan->usual_bits = width;
    plan->outlier_count = outliers;
}

// The sample only proposes a width. Its outliers are then counted exactly.
static eddy_status consider_outliers(eddy_plan *plan, const framing *frame, eddy_error *err) {
    uint64_t cost = 0;
    unsigned width = guess_width(&cost, plan, frame);
    if (cost >= plan->cost)
        return EDDY_OK;
    eddy_encoder *encoder = &plan->chooser.encoder;
    const eddy_vector *values = &plan->survey.values;
    uint64_t span = eddy_low_bits(width);
    uint64_t low = frame->method == EDDY_METHOD_ZIGZAG ? 0 - (span + 1) / 2 : frame->base;
    uint64_t *outside = NULL;
    EDDY_TRY(eddy_encode_outside(&outside, encoder, values, low, span, err));
    offer_cut(plan, frame, width, eddy_encode_count(encoder, outside, values->count));
    return EDDY_OK;
}

// Readers need a base that no value is below, so only zigzag copes with outliers on both sides.
static size_t list_framings(framing frames[2], const eddy_plan *plan) {
    eddy_bounds bounds = plan->survey.bounds;
    size_t count = 0;
    if (bounds.low >= 0) {
        frames[count++] =
            (framing){EDDY_METHOD_PACKED, 0, eddy_bit_width((uint64_t)bounds.high), 0};
    } else {
        uint64_t widest = zigzag((uint64_t)bounds.low) | zigzag((uint64_t)bounds.high);
        // Filters cannot run on zigzag values.
        frames[count++] = (framing){EDDY_METHOD_ZIGZAG, 0, eddy_bit_width(widest),
                                    EDDY_REFERENCE_COST + eddy_plan_charge(plan, 2)};
    }
    if (bounds.low != 0 && bounds.high - bounds.low <= eddy_lane_max(plan->survey.values.lane))
        frames[count++] = (framing){EDDY_METHOD_PACKED, (uint64_t)bounds.low,
                                    eddy_bounds_width(bounds), EDDY_REFERENCE_COST};
    return count;
}

static uint64_t pieces_cost(const eddy_plan *plan, size_t piece_blocks) {
    const eddy_survey *survey = &plan->survey;
    size_t blocks = eddy_divide_up(survey->values.count, EDDY_BLOCK);
    uint64_t cost = EDDY_NODE_COST + EDDY_LEAF_COST + survey->validity_cost;
    for (size_t first = 0; first < blocks; first += piece_blocks) {
        size_t stop = EDDY_MIN(first + piece_blocks, blocks);
        eddy_bounds bounds = survey->block_bounds[first];
        for (size_t i = first + 1; i < stop; i++) {
            bounds.low = EDDY_MIN(bounds.low, survey->block_bounds[i].low);
            bounds.high = EDDY_MAX(bounds.high, survey->block_bounds[i].high);
        }
        cost += PIECE_COST + (survey->null_count > 0 ? EDDY_LEAF_COST : 0) +
                eddy_packed_size((stop - first) * EDDY_BLOCK, eddy_bounds_width(bounds));
    }
    return cost;
}

// Values that drift, such as keys, offsets and times, span less in a piece than in the chunk. No
// core encoding has a base for each block, but a chunked array of packed pieces comes close.
static void consider_pieces(eddy_plan *plan) {
    size_t count = plan->survey.values.count;
    size_t least_blocks = eddy_divide_up(count, (size_t)EDDY_MOST_PIECES * EDDY_BLOCK);
    for (size_t blocks = least_blocks; blocks * EDDY_BLOCK < count; blocks *= 2) {
        uint64_t cost = pieces_cost(plan, blocks);
        if (eddy_plan_offer(plan, EDDY_METHOD_PIECES, cost + eddy_plan_charge(plan, 4))) {
            plan->piece_rows = blocks * EDDY_BLOCK;
            plan->usual_bits = (unsigned)eddy_divide_up(8 * cost, count);
            plan->outlier_count = 0;
        }
    }
}

void eddy_plan_tail(eddy_plan *plan, uint64_t padded_cost, unsigned width) {
    const eddy_vector *values = &plan->survey.values;
    size_t tail = values->count % EDDY_BLOCK;
    if (tail == 0 || tail == values->count ||
        !eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_PIECES))
        return;
    uint64_t tail_cost = tail * eddy_lane_size(values->lane);
    if (width <= 16 && (size_t)1 << width <= EDDY_STEPS_PER_ROW * tail &&
        eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_STRIDE))
        tail_cost = EDDY_MIN(tail_cost, EDDY_NODE_COST + eddy_codes_cost(tail, width));
    uint64_t nodes =
        EDDY_NODE_COST + (plan->survey.null_count > 0 ? 3 : 2) * (uint64_t)EDDY_LEAF_COST;
    uint64_t cost = padded_cost - eddy_packed_size(tail, width) + tail_cost + nodes;
    if (eddy_plan_offer(plan, EDDY_METHOD_PIECES, cost + cost / 100 + TAIL_PENALTY))
        plan->piece_rows = values->count - tail;
}

eddy_status eddy_plan_integers(eddy_plan *plan, eddy_error *err) {
    plan->any_bits = eddy_bounds_width(plan->survey.bounds);
    plan->usual_bits = plan->any_bits;
    consider_sequence(plan);
    if (plan->method == EDDY_METHOD_SEQUENCE)
        return EDDY_OK;
    framing frames[2];
    size_t frame_count = list_framings(frames, plan);
    for (size_t i = 0; i < frame_count; i++) {
        if (frames[i].full_width < 8 * eddy_lane_size(plan->survey.values.lane))
            offer_cut(plan, &frames[i], frames[i].full_width, 0);
    }
    bool rises = plan->job->role == EDDY_ROLE_OFFSETS || plan->job->role == EDDY_ROLE_ENDS;
    if (!rises && eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_PATCHES)) {
        for (size_t i = 0; i < frame_count; i++)
            EDDY_TRY(consider_outliers(plan, &frames[i], err));
    }
    if (plan->method != EDDY_METHOD_PLAIN)
        eddy_plan_tail(plan, plan->cost, plan->cut.width);
    else if (plan->any_bits < 8 * eddy_lane_size(plan->survey.values.lane))
        eddy_plan_tail(plan, cut_cost(plan, &frames[frame_count - 1], plan->any_bits, 0),
                       plan->any_bits);
    if (eddy_chooser_allows(&plan->chooser, EDDY_SCHEME_PIECES))
        consider_pieces(plan);
    return EDDY_OK;
}

eddy_status eddy_make_pieces(eddy_array **out, const eddy_plan *plan, eddy_error *err) {
    unsigned banned = EDDY_SCHEME_PIECES | EDDY_SCHEME_SPARSE | EDDY_SCHEME_RUNS |
                      EDDY_SCHEME_DICTIONARY | EDDY_SCHEME_PCO;
    eddy_chooser below = eddy_chooser_without(&plan->chooser, banned);
    eddy_encoder *encoder = &below.encoder;
    const eddy_vector *values = &plan->survey.values;
    size_t count = eddy_divide_up(values->count, plan->piece_rows);
    eddy_array **pieces = (eddy_array **)eddy_encode_scratch(encoder, count, sizeof(eddy_array *));
    if (pieces == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        size_t first = i * plan->piece_rows;
        eddy_vector piece = eddy_vector_flat(
            values->lane, (const uint8_t *)values->data + first * eddy_lane_size(values->lane),
            EDDY_MIN(plan->piece_rows, values->count - first));
        piece.valid = values->valid != NULL ? values->valid + first / 64 : NULL;
        EDDY_TRY(
            eddy_encode_child(&pieces[i], encoder, &piece, plan->job->dtype, plan->job->role, err));
    }
    EDDY_TRY(eddy_chunked_new(out, encoder->context, plan->job->dtype, pieces, count, err));
    return eddy_array_tie(encoder->arena, *out, err);
}
