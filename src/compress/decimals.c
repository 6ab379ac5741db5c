// Decimals: as integers where they fit 64 bits, which is nearly always.
#include "array/constant.h"
#include "compress/chooser.h"
#include "compress/costs.h"
#include "compress/dictionary.h"
#include "encodings/encode_repeats.h"

extern const eddy_encoding eddy_encoding_decimal_byte_parts;

enum {
    DIGITS_IN_64_BITS = 18
};

// Whether each value, of `limbs` words, is the sign extension of its first `kept`.
static inline __attribute__((always_inline)) bool fits_limbs(const eddy_vector *values,
                                                             size_t limbs, size_t kept) {
    const int64_t *words = values->data;
    int64_t faults = 0;
    for (size_t i = 0; i < values->count; i++, words += limbs) {
        for (size_t limb = kept; limb < limbs; limb++)
            faults |= words[limb] ^ (words[kept - 1] >> 63);
    }
    return faults == 0;
}

static eddy_lane lane_needed(const eddy_vector *values) {
    if (values->lane == EDDY_LANE_I128)
        return fits_limbs(values, 2, 1) ? EDDY_LANE_I64 : EDDY_LANE_I128;
    if (fits_limbs(values, 4, 1))
        return EDDY_LANE_I64;
    return fits_limbs(values, 4, 2) ? EDDY_LANE_I128 : EDDY_LANE_I256;
}

// The values in the narrowest signed lane, filled if that is wider than 64 bits.
static eddy_status narrow(eddy_vector *out, eddy_encoder *encoder, const eddy_vector *values,
                          eddy_error *err) {
    *out = *values;
    if (eddy_lane_size(values->lane) > sizeof(int64_t)) {
        EDDY_TRY(eddy_encode_fill_nulls(out, encoder, values, err));
        EDDY_TRY(eddy_encode_resize(out, encoder, out, eddy_lane_log2(lane_needed(out)), err));
    }
    if (eddy_lane_size(out->lane) > sizeof(int64_t))
        return EDDY_OK;
    return eddy_encode_narrow(out, encoder, out, err);
}

static eddy_compress_job integer_job(const eddy_compress_job *job, const eddy_vector *integers) {
    const eddy_dtype *dtype =
        eddy_dtype_primitive((eddy_ptype)integers->lane, job->dtype->is_nullable);
    return (eddy_compress_job){*integers, dtype, job->role, job->history};
}

// For filled values that cannot be integers: all that can be saved is their repeats.
static eddy_status choose_whole(eddy_array **out, eddy_encoder *encoder,
                                const eddy_compress_job *job, const eddy_vector *values,
                                eddy_error *err) {
    size_t limit = job->role == EDDY_ROLE_ENTRIES ? 1 : values->count - values->count / 4;
    eddy_vector codes;
    eddy_vector entries;
    EDDY_TRY(eddy_dictionary_of(&codes, &entries, encoder, values,
                                EDDY_MIN(limit, EDDY_MAX_DICTIONARY), err));
    // Release 0.36 loses the nulls of codes into decimals, a constant's included.
    if (values->valid != NULL && encoder->oldest_reader < EDDY_FIRST_SOUND_READER)
        entries.count = 0;
    if (entries.count == 1) {
        size_t row = values->valid != NULL ? eddy_bits_next(values->valid, 0, values->count) : 0;
        return eddy_constant_encode(out, encoder, values, job->dtype, row, err);
    }
    size_t saved = (values->count - entries.count) * eddy_lane_size(values->lane);
    if (entries.count == 0 || saved < EDDY_NODE_COST + eddy_codes_cost(values->count, 16))
        return eddy_plain_encode(out, encoder, values, job->dtype, err);
    eddy_array *child = NULL;
    EDDY_TRY(eddy_plain_encode(&child, encoder, &entries, job->dtype, err));
    return eddy_dict_encode(out, encoder, &codes, child, err);
}

eddy_status eddy_choose_decimals(eddy_array **out, eddy_chooser *chooser,
                                 const eddy_compress_job *job, eddy_error *err) {
    eddy_encoder *encoder = &chooser->encoder;
    eddy_vector values;
    EDDY_TRY(narrow(&values, encoder, &job->values, err));
    if (eddy_lane_size(values.lane) > sizeof(int64_t))
        return choose_whole(out, encoder, job, &values, err);
    // Release 0.36 wants integers that hold the whole precision.
    if (encoder->oldest_reader < EDDY_FIRST_SOUND_READER) {
        if (job->dtype->precision > DIGITS_IN_64_BITS) {
            EDDY_TRY(eddy_encode_fill_nulls(&values, encoder, &values, err));
            return choose_whole(out, encoder, job, &values, err);
        }
        EDDY_TRY(eddy_encode_resize(&values, encoder, &values, eddy_lane_log2(EDDY_LANE_I64), err));
    }

    eddy_compress_job integers = integer_job(job, &values);
    eddy_array *child = NULL;
    EDDY_TRY(eddy_choose_numbers(&child, chooser, &integers, err));
    if (eddy_array_as_constant(child) != NULL)
        return eddy_constant_encode(out, encoder, &values, job->dtype, 0, err);
    if (encoder->is_compact && values.lane == EDDY_LANE_I8) {
        // This lets pco, which takes no bytes, have them in a wider type.
        EDDY_TRY(eddy_encode_integers(&child, encoder, &values, job->dtype->is_nullable, job->role,
                                      err));
    }
    return eddy_encode_parent(out, encoder, &eddy_encoding_decimal_byte_parts, job->dtype, child,
                              err);
}

eddy_status eddy_estimate_decimals(uint64_t *out, eddy_chooser *chooser,
                                   const eddy_compress_job *job, eddy_error *err) {
    eddy_vector values;
    EDDY_TRY(narrow(&values, &chooser->encoder, &job->values, err));
    if (eddy_lane_size(values.lane) > sizeof(int64_t)) {
        *out = EDDY_LEAF_COST + values.count * eddy_lane_size(values.lane);
        return EDDY_OK;
    }
    eddy_compress_job integers = integer_job(job, &values);
    EDDY_TRY(eddy_estimate_numbers(out, chooser, &integers, err));
    *out += EDDY_NODE_COST;
    return EDDY_OK;
}
