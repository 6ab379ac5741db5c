// Booleans, validity included: a constant, a few exceptions, runs, or plain bits.
#include "compress/costs.h"
#include "compress/survey.h"
#include "encodings/encode_repeats.h"

typedef enum bit_form {
    BITS_CONSTANT,
    BITS_PLAIN,
    BITS_SPARSE,
    BITS_RUNS
} bit_form;

typedef struct bit_plan {
    eddy_vector values; // False under nulls.
    bit_form form;
    uint64_t cost;
    uint64_t *rows; // The exceptions, or the starts of the runs.
    size_t fill_row;
} bit_plan;

// A listed row counts as this many bytes more, since plain bits decode for nothing.
enum {
    ROW_PENALTY = 2
};

static eddy_status clear_nulls(eddy_vector *values, eddy_encoder *encoder, eddy_error *err) {
    if (values->valid != NULL && eddy_bits_all(values->valid, values->count))
        values->valid = NULL;
    if (values->valid == NULL)
        return EDDY_OK;
    uint64_t *cleared = eddy_encode_bitmap(encoder, values->count);
    if (cleared == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < eddy_words_for(values->count); i++)
        cleared[i] = ((const uint64_t *)values->data)[i] & values->valid[i];
    values->data = cleared;
    return EDDY_OK;
}

static void consider_runs(bit_plan *plan, const eddy_encoder *encoder) {
    const eddy_vector *values = &plan->values;
    memset(plan->rows, 0, eddy_words_for(values->count) * sizeof *plan->rows);
    eddy_mark_changes(plan->rows, values->data, values->count);
    if (values->valid != NULL)
        eddy_mark_changes(plan->rows, values->valid, values->count);
    size_t runs = eddy_encode_count(encoder, plan->rows, values->count);
    uint64_t bitmaps = (values->valid != NULL ? 2 : 1) * (EDDY_LEAF_COST + runs / 8);
    uint64_t cost =
        EDDY_NODE_COST + eddy_row_list_cost(runs, values->count) + bitmaps + runs * ROW_PENALTY;
    if (cost < plan->cost) {
        plan->form = BITS_RUNS;
        plan->cost = cost;
    }
}

// Only without nulls, where the exceptions are all alike.
static void consider_sparse(bit_plan *plan, size_t true_count) {
    const uint64_t *bits = plan->values.data;
    size_t count = plan->values.count;
    size_t rare = EDDY_MIN(true_count, count - true_count);
    uint64_t cost =
        2 * (uint64_t)EDDY_LEAF_COST + eddy_row_list_cost(rare, count) + rare * ROW_PENALTY;
    if (cost >= plan->cost)
        return;
    plan->form = BITS_SPARSE;
    plan->cost = cost;
    for (size_t i = 0; i < eddy_words_for(count); i++)
        plan->rows[i] = rare == true_count ? bits[i] : ~bits[i];
    while (eddy_bit_get(plan->rows, plan->fill_row))
        plan->fill_row++;
}

static eddy_status plan_booleans(bit_plan *out, eddy_encoder *encoder, const eddy_vector *values,
                                 eddy_error *err) {
    size_t count = values->count;
    *out = (bit_plan){.values = *values, .form = BITS_PLAIN};
    EDDY_TRY(clear_nulls(&out->values, encoder, err));
    const uint64_t *valid = out->values.valid;
    uint64_t bitmap_cost = EDDY_LEAF_COST + eddy_divide_up(count, 8);
    size_t true_count = eddy_encode_count(encoder, out->values.data, count);
    size_t valid_count = valid != NULL ? eddy_encode_count(encoder, valid, count) : count;
    if (true_count == 0 || true_count == valid_count) {
        out->form = BITS_CONSTANT;
        out->cost = EDDY_LEAF_COST + (valid != NULL ? bitmap_cost : 0);
        out->fill_row = valid != NULL ? eddy_bits_next(valid, 0, count) : 0;
        return EDDY_OK;
    }
    out->cost = (valid != NULL ? 2 : 1) * bitmap_cost;
    // Release 0.36 fails to look up nullable codes in a validity that is a list.
    if (encoder->oldest_reader < EDDY_FIRST_SOUND_READER)
        return EDDY_OK;
    out->rows = eddy_encode_bitmap(encoder, count);
    if (out->rows == NULL)
        return eddy_fail_memory(err);
    consider_runs(out, encoder);
    if (valid == NULL)
        consider_sparse(out, true_count);
    return EDDY_OK;
}

eddy_status eddy_estimate_booleans(uint64_t *out, eddy_chooser *chooser, const eddy_vector *values,
                                   eddy_error *err) {
    bit_plan plan;
    EDDY_TRY(plan_booleans(&plan, &chooser->encoder, values, err));
    *out = plan.cost;
    return EDDY_OK;
}

eddy_status eddy_choose_booleans(eddy_array **out, eddy_chooser *chooser,
                                 const eddy_compress_job *job, eddy_error *err) {
    eddy_encoder *encoder = &chooser->encoder;
    bit_plan plan;
    EDDY_TRY(plan_booleans(&plan, encoder, &job->values, err));
    if (plan.form == BITS_CONSTANT)
        return eddy_constant_encode(out, encoder, &plan.values, job->dtype, plan.fill_row, err);
    if (plan.form == BITS_PLAIN)
        return eddy_plain_encode(out, encoder, &plan.values, job->dtype, err);
    eddy_row_list list;
    EDDY_TRY(eddy_encode_list(&list, encoder, plan.rows, plan.values.count, err));
    if (plan.form == BITS_RUNS)
        return eddy_runend_encode(out, encoder, &plan.values, job->dtype, list.rows, list.count,
                                  err);
    return eddy_sparse_encode(out, encoder, &plan.values, job->dtype, plan.fill_row, list.rows,
                              list.count, err);
}
