// Handing values to a user's encoder.
#include "array/user_values.h"
#include "encodings/plain.h"
#include "encodings/user/user.h"

eddy_status eddy_user_encoder_named(const eddy_user_encoding **out, const eddy_context *context,
                                    const char *id, const eddy_dtype *dtype, eddy_error *err) {
    EDDY_TRY(eddy_user_encoding_named(out, context, id, err));
    if ((*out)->table.encode == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the encoding \"%s\" has no encode function", id);
    return eddy_user_expect_dtype(dtype, err);
}

// What lies under a null is cleared, so that it cannot shape the result.
static eddy_status user_values(const void **out, const eddy_vector *values, eddy_lane lane,
                               eddy_arena *arena, eddy_error *err) {
    size_t size = eddy_user_value_size(lane);
    uint8_t *room = eddy_arena_allocate(arena, values->count * size + EDDY_SLACK);
    if (room == NULL)
        return eddy_fail_memory(err);
    *out = eddy_user_values(values, lane, room, arena->context->isa);
    if (values->valid == NULL)
        return EDDY_OK;
    if (*out != room)
        *out = memcpy(room, *out, values->count * size);
    for (size_t i = 0; i < values->count; i++) {
        if (eddy_bit_get(values->valid, i))
            continue;
        if (lane == EDDY_LANE_VIEW)
            ((eddy_bytes *)room)[i].size = 0;
        else
            memset(room + i * size, 0, size);
    }
    return EDDY_OK;
}

static eddy_status make_validity(eddy_array **out, const eddy_vector *values, eddy_arena *arena,
                                 eddy_error *err) {
    eddy_buffer bits;
    size_t size = eddy_words_for(values->count) * sizeof(uint64_t);
    EDDY_TRY(eddy_buffer_new(&bits, arena->context, size, err));
    eddy_bits_copy((uint64_t *)bits.data, 0, values->valid, 0, values->count);
    bits.size = eddy_divide_up(values->count, 8);
    eddy_bool_state state = {0};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_bool,
        .dtype = eddy_dtype_bool(false),
        .length = values->count,
        .buffers = &bits,
        .buffer_count = 1,
        .state = &state,
        .state_size = sizeof state,
        .is_checked = true,
    };
    eddy_status status = eddy_array_make(out, arena->context, &parts, err);
    eddy_buffer_release(&bits);
    return status == EDDY_OK ? eddy_array_tie(arena, *out, err) : status;
}

static eddy_status encode(eddy_array **out, const eddy_user_encoding *encoding,
                          const eddy_vector *values, const eddy_dtype *dtype, eddy_arena *arena,
                          eddy_error *err) {
    const eddy_encoding_table *table = &encoding->table;
    const eddy_dtype *storage = eddy_dtype_with_nullable(dtype->storage, false);
    const void *given = NULL;
    EDDY_TRY(user_values(&given, values, storage->lane, arena, err));
    eddy_array *bare = NULL;
    eddy_error own;
    eddy_status status = table->encode(&bare, arena->context, storage, given, values->valid,
                                       values->count, table->user, eddy_user_error_start(&own));
    if (status != EDDY_OK || bare == NULL)
        return eddy_user_error_finish(status, &own, err);
    EDDY_TRY(eddy_array_tie(arena, bare, err));
    if (bare->encoding != &encoding->encoding || bare->length != values->count ||
        !eddy_dtype_equal(bare->dtype, storage))
        return eddy_fail(err, EDDY_EINVAL, "encode gave another encoding, length or dtype");

    eddy_array *validity = NULL;
    if (values->valid != NULL)
        EDDY_TRY(make_validity(&validity, values, arena, err));
    eddy_array_parts parts = eddy_array_parts_of(bare);
    parts.dtype = dtype;
    parts.validity = validity;
    EDDY_TRY(eddy_array_make(out, arena->context, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

eddy_status eddy_user_encode(eddy_array **out, const eddy_user_encoding *encoding,
                             const eddy_vector *values, const eddy_dtype *dtype, eddy_arena *arena,
                             eddy_error *err) {
    *out = NULL;
    eddy_status status = encode(out, encoding, values, dtype, arena, err);
    if (status != EDDY_OK)
        eddy_error_context(err, "%s", encoding->id);
    return status;
}
