// Choosing by dtype, for all that is not nested.
#include "compress/chooser.h"

#include "array/constant.h"
#include "array/edition.h"
#include "base/watch.h"
#include "encodings/datetimeparts.h"
#include "encodings/encode_numbers.h"
#include "encodings/encode_repeats.h"
#include "encodings/plain.h"

extern const eddy_encoding eddy_encoding_ext;

enum {
    TIMES_SAMPLED = 32,
    // Release 0.42 fails on the negative parts of a time before 1970. This one is known not to.
    FIRST_READER_OF_EARLY_PARTS = 58
};

static eddy_status compress_child(eddy_array **out, eddy_encoder *encoder,
                                  const eddy_vector *values, const eddy_dtype *dtype,
                                  eddy_role role, eddy_error *err) {
    if (eddy_dtype_is_string(dtype))
        return eddy_strings_compress(out, encoder, NULL, values, dtype, role, err);
    eddy_history none = {0};
    return eddy_choose(out, (eddy_chooser *)encoder,
                       &(eddy_compress_job){*values, dtype, role, &none}, err);
}

eddy_chooser eddy_chooser_start(eddy_arena *arena, unsigned oldest_reader, bool is_compact) {
    eddy_encoder encoder = {
        .context = arena->context,
        .arena = arena,
        .oldest_reader = oldest_reader,
        .is_compact = is_compact,
        .compress = compress_child,
    };
    return (eddy_chooser){.encoder = encoder};
}

// Older releases turn a constant instant into a scalar. Packed in no bits, it is as small.
static eddy_status avoid_far_constant(eddy_array **storage, eddy_encoder *encoder,
                                      const eddy_compress_job *job, eddy_error *err) {
    const eddy_scalar *constant = eddy_array_as_constant(*storage);
    if (constant == NULL || constant->is_null ||
        encoder->oldest_reader >= EDDY_FIRST_READER_OF_FAR_INSTANTS)
        return EDDY_OK;
    eddy_bit_cut cut = {.base = constant->number.integer.limbs[0]};
    if (!eddy_is_far_instant(job->dtype, (int64_t)cut.base))
        return EDDY_OK;
    return eddy_bitpacked_encode(storage, encoder, &job->values, (*storage)->dtype, cut, err);
}

static eddy_status choose_storage(eddy_array **out, eddy_chooser *chooser,
                                  const eddy_compress_job *job, eddy_error *err) {
    eddy_compress_job storage = *job;
    storage.dtype = eddy_dtype_with_nullable(job->dtype->element, job->dtype->is_nullable);
    eddy_array *child = NULL;
    EDDY_TRY(eddy_choose(&child, chooser, &storage, err));
    EDDY_TRY(avoid_far_constant(&child, &chooser->encoder, job, err));
    return eddy_encode_parent(out, &chooser->encoder, &eddy_encoding_ext, job->dtype, child, err);
}

// Parts help only when times are coarser than their unit: whole minutes, or thousands of units.
static bool has_round_times(const eddy_compress_job *job) {

    const eddy_vector *values = &job->values;
    int64_t grain = eddy_timestamp_second(job->dtype) == 1 ? 60 : 1000;
    size_t round = 0;
    size_t seen = 0;
    for (size_t i = 0; i < TIMES_SAMPLED; i++) {
        size_t row = i * values->count / TIMES_SAMPLED;
        if (values->valid != NULL)
            row = eddy_bits_next(values->valid, row, values->count);
        if (row < values->count) {
            round += ((const int64_t *)values->data)[row] % grain == 0;
            seen++;
        }
    }
    return 2 * round > seen;
}

static bool has_early_times(const eddy_vector *values) {
    bool is_early = false;
    for (size_t row = 0; row < values->count; row++)
        is_early |= ((const int64_t *)values->data)[row] < 0 && eddy_bit_or_all(values->valid, row);
    return is_early;
}

static bool may_split(const eddy_chooser *chooser, const eddy_compress_job *job) {
    if (job->dtype->temporal != EDDY_TEMPORAL_TIMESTAMP || eddy_timestamp_second(job->dtype) == 0 ||
        !has_round_times(job))
        return false;
    return chooser->encoder.oldest_reader >= FIRST_READER_OF_EARLY_PARTS ||
           !has_early_times(&job->values);
}

static eddy_status choose_timestamps(eddy_array **out, eddy_chooser *chooser,
                                     const eddy_compress_job *job, eddy_error *err) {
    eddy_history *history = job->history;

    bool is_settled = eddy_is_resting(&history->parts_rest);
    if (is_settled && history->parts_won)
        return eddy_datetimeparts_encode(out, &chooser->encoder, &job->values, job->dtype, err);
    EDDY_TRY(choose_storage(out, chooser, job, err));
    uint64_t whole_size = eddy_stored_size(*out);
    if (is_settled || whole_size < EDDY_SMALL_ARRAY)
        return EDDY_OK;
    eddy_array *parts = NULL;
    EDDY_TRY(eddy_datetimeparts_encode(&parts, &chooser->encoder, &job->values, job->dtype, err));
    // Three parts are slower to decode than one, so they must save a twentieth.
    history->parts_won = eddy_stored_size(parts) < whole_size - whole_size / 20;
    history->parts_rest = EDDY_TRIAL_REST;
    if (history->parts_won)
        *out = parts;
    return EDDY_OK;
}

eddy_status eddy_choose(eddy_array **out, eddy_chooser *chooser, const eddy_compress_job *job,
                        eddy_error *err) {
    eddy_encoder *encoder = &chooser->encoder;
    const eddy_vector *values = &job->values;
    const eddy_dtype *dtype = job->dtype;
    EDDY_TRY(eddy_poll_for(encoder->context, values->count, err));
    bool has_values =
        values->valid != NULL ? eddy_bits_any(values->valid, values->count) : values->count > 0;
    if (may_split(chooser, job))
        return choose_timestamps(out, chooser, job, err);
    if (dtype->kind == EDDY_KIND_EXTENSION)
        return choose_storage(out, chooser, job, err);
    if (dtype->kind == EDDY_KIND_NULL) {
        eddy_array_parts parts = {
            .encoding = &eddy_encoding_null, .dtype = dtype, .length = values->count};
        return eddy_encode_finish(out, encoder, parts, err);
    }
    if (eddy_dtype_is_string(dtype))
        return eddy_strings_compress(out, encoder, &job->history->strings, values, dtype, job->role,
                                     err);
    if (values->count == 0)
        return eddy_plain_encode(out, encoder, values, dtype, err);
    if (!has_values)
        return eddy_constant_encode(out, encoder, values, dtype, 0, err);
    if (dtype->kind == EDDY_KIND_BOOL)
        return eddy_choose_booleans(out, chooser, job, err);
    if (dtype->kind == EDDY_KIND_DECIMAL)
        return eddy_choose_decimals(out, chooser, job, err);
    return eddy_choose_numbers(out, chooser, job, err);
}

eddy_status eddy_estimate(uint64_t *out, eddy_chooser *chooser, const eddy_compress_job *job,
                          eddy_error *err) {
    const eddy_vector *values = &job->values;
    EDDY_TRY(eddy_poll_for(chooser->encoder.context, values->count, err));
    if (values->lane == EDDY_LANE_VIEW)
        return eddy_strings_estimate(out, &chooser->encoder, values, err);
    if (values->lane == EDDY_LANE_BIT)
        return eddy_estimate_booleans(out, chooser, values, err);
    if (job->dtype->storage->kind == EDDY_KIND_DECIMAL)
        return eddy_estimate_decimals(out, chooser, job, err);
    EDDY_TRY(eddy_estimate_numbers(out, chooser, job, err));
    if (may_split(chooser, job)) {
        // Nothing short of a trial tells the size of the parts.
        eddy_array *parts = NULL;
        EDDY_TRY(eddy_datetimeparts_encode(&parts, &chooser->encoder, values, job->dtype, err));
        *out = EDDY_MIN(*out, eddy_stored_size(parts));
    }
    return EDDY_OK;
}
