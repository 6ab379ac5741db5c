#include "functions/uuid.h"

#include "array/constant.h"
#include "array/function.h"

enum {
    UUID_SIZE = 16,
    KEY_DIGITS = 39,
    UUIDS_PER_READ = EDDY_BLOCK / UUID_SIZE
};

static eddy_i128 key_of(const uint8_t *bytes) {
    uint64_t high = __builtin_bswap64(eddy_load_u64(bytes)) ^ (uint64_t)1 << 63;
    return (eddy_i128)((eddy_u128)high << 64 | __builtin_bswap64(eddy_load_u64(bytes + 8)));
}

static bool is_wanted(const eddy_call *call, const eddy_span *spans, size_t row) {
    bool is_live = call->live == NULL || (call->live[row / 64] >> (row % 64) & 1);
    return is_live && spans[row].size == UUID_SIZE;
}

// How many wanted rows from `first` on have their bytes back to back, so that one read gets them.
static size_t run_length(const eddy_call *call, const eddy_span *spans, size_t first) {
    size_t count = 1;
    while (count < UUIDS_PER_READ && first + count < call->count &&
           is_wanted(call, spans, first + count) &&
           spans[first + count].source == spans[first].source &&
           spans[first + count].offset == spans[first].offset + count * UUID_SIZE)
        count++;
    return count;
}

static eddy_status read_keys(eddy_i128 *keys, const eddy_call *call, eddy_binding *binding,
                             eddy_error *err) {
    const eddy_vector *uuids = &call->arguments[0];
    const eddy_span *spans = uuids->data;
    const eddy_array *opened = NULL;
    eddy_cursor *cursor = NULL;
    for (size_t row = 0; row < call->count;) {
        if (!is_wanted(call, spans, row)) {
            keys[row++] = 0;
            continue;
        }
        const eddy_array *elements = uuids->heap[spans[row].source].array;
        if (cursor == NULL || elements != opened) {
            eddy_arena_reset(&binding->arena);
            EDDY_TRY(eddy_cursor_open(&cursor, elements, binding, err));
            opened = elements;
        }
        size_t count = run_length(call, spans, row);
        eddy_rows rows = {.start = spans[row].offset, .count = count * UUID_SIZE};
        eddy_vector bytes;
        EDDY_TRY(eddy_cursor_read_as(&bytes, cursor, &rows, EDDY_LANE_U8, call->spare[0], err));
        for (size_t i = 0; i < count; i++)
            keys[row++] = key_of((const uint8_t *)bytes.data + i * UUID_SIZE);
    }
    return EDDY_OK;
}

static eddy_status uuid_key_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    // The arrays behind the spans last only for this block, so their cursors cannot be kept.
    eddy_reader *reader = call->binding->reader;
    eddy_binding binding = {
        .reader = reader,
        .arena = {.context = reader->context},
        .depth = call->binding->depth + 1,
    };
    eddy_status status = read_keys(call->storage, call, &binding, err);
    eddy_arena_reset(&binding.arena);
    *out = eddy_vector_flat(EDDY_LANE_I128, call->storage, call->count);
    return status;
}

static const eddy_function UUID_KEY = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.uuid_key",
    .null_class = EDDY_CLASS_STRICT,
    .run = uuid_key_run,
};

static eddy_status constant_key(eddy_array **out, const eddy_scalar *uuid, const eddy_dtype *dtype,
                                uint64_t length, eddy_error *err) {
    if (uuid->is_null)
        return eddy_constant_null(out, uuid->context, dtype, length, err);
    uint8_t bytes[UUID_SIZE];
    for (size_t i = 0; i < UUID_SIZE; i++)
        bytes[i] = (uint8_t)eddy_scalar_as_int(uuid->items[i]);
    eddy_number number = {.integer = eddy_i256_of(key_of(bytes))};
    eddy_scalar *key = NULL;
    EDDY_TRY(eddy_scalar_from_number(&key, uuid->context, dtype, number, err));
    eddy_status status = eddy_array_constant(out, key, length, err);
    eddy_scalar_release(key);
    return status;
}

eddy_status eddy_array_uuid_key(eddy_array **out, const eddy_array *uuids, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(
        eddy_dtype_decimal(&dtype, uuids->context, KEY_DIGITS, 0, uuids->dtype->is_nullable, err));
    eddy_array *argument = (eddy_array *)uuids;
    eddy_function_parts parts = {
        .function = &UUID_KEY,
        .dtype = dtype,
        .arguments = &argument,
        .argument_count = 1,
    };
    const eddy_scalar *constant = eddy_array_as_constant(uuids);
    eddy_status status = constant != NULL ? constant_key(out, constant, dtype, uuids->length, err)
                                          : eddy_function_node(out, &parts, err);
    eddy_dtype_release(dtype);
    return status;
}
