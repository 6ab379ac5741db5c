// Handing a dictionary column out as it is stored. Its dictionaries are joined into one for the
// whole scan, and the codes of each are moved past the values of those before it.
#include "array/constant.h"
#include "encodings/chunked.h"
#include "encodings/dict.h"
#include "file/scan/query.h"

typedef struct joiner {
    eddy_arena *arena;
    EDDY_LIST(eddy_array *) codes;
    EDDY_LIST(eddy_array *) values;
    uint64_t value_count;
    bool has_other_rows;
    eddy_error *err;
} joiner;

static eddy_status keep(eddy_array **made, const joiner *state, eddy_status status) {
    return status == EDDY_OK ? eddy_array_tie(state->arena, *made, state->err) : status;
}

static eddy_status shift_codes(eddy_array **codes, const joiner *state) {
    eddy_scalar *base = NULL;
    eddy_array *bases = NULL;
    EDDY_TRY(eddy_scalar_int(&base, state->arena->context, eddy_dtype_primitive(EDDY_I32, false),
                             (int64_t)state->value_count, state->err));
    eddy_status status = eddy_array_constant(&bases, base, (*codes)->length, state->err);
    eddy_scalar_release(base);
    EDDY_TRY(keep(&bases, state, status));
    return keep(codes, state, eddy_array_arithmetic(codes, *codes, EDDY_ADD, bases, state->err));
}

static eddy_status add_dictionary(joiner *state, const eddy_array *dict) {
    eddy_array *codes = dict->children[0];
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I32, codes->dtype->is_nullable);
    EDDY_TRY(keep(&codes, state, eddy_array_cast(&codes, codes, dtype, state->err)));
    if (state->value_count > 0)
        EDDY_TRY(shift_codes(&codes, state));
    state->value_count += dict->children[1]->length;
    EDDY_TRY(eddy_list_push(state->arena, &state->codes, state->err, codes));
    return eddy_list_push(state->arena, &state->values, state->err, dict->children[1]);
}

// These are the rows of a file that lacks the column.
static eddy_status add_nulls(joiner *state, uint64_t length) {
    eddy_array *codes = NULL;
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I32, true);
    EDDY_TRY(keep(&codes, state,
                  eddy_constant_null(&codes, state->arena->context, dtype, length, state->err)));
    return eddy_list_push(state->arena, &state->codes, state->err, codes);
}

static eddy_status collect(joiner *state, const eddy_array *array) {
    if (array->validity_kind == EDDY_ALL_INVALID)
        return add_nulls(state, array->length);
    if (array->encoding == &eddy_encoding_zoned || array->encoding == &eddy_encoding_chunked) {
        for (size_t i = 0; i < array->child_count && !state->has_other_rows; i++)
            EDDY_TRY(collect(state, array->children[i]));
        return EDDY_OK;
    }
    if (array->encoding == &eddy_encoding_dict &&
        state->value_count + array->children[1]->length <= INT32_MAX)
        return add_dictionary(state, array);
    state->has_other_rows |= array->length > 0;
    return EDDY_OK;
}

eddy_status eddy_output_keep_dictionary(eddy_output *output, eddy_arena *arena, eddy_error *err) {
    eddy_lane lane = output->item.dtype->lane;
    if (lane == EDDY_LANE_BIT || lane == EDDY_LANE_SPAN)
        return EDDY_OK;
    joiner state = {.arena = arena, .err = err};
    EDDY_TRY(collect(&state, output->item.array));
    if (state.has_other_rows || state.values.count == 0)
        return EDDY_OK;
    eddy_array *codes = NULL;
    eddy_array *values = NULL;
    EDDY_TRY(keep(&codes, &state,
                  eddy_array_concatenate(&codes, state.codes.items, state.codes.count, err)));
    EDDY_TRY(keep(&values, &state,
                  eddy_array_concatenate(&values, state.values.items, state.values.count, err)));
    output->item.array = codes;
    output->dictionary = values;
    return EDDY_OK;
}
