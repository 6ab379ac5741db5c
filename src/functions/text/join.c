// Strings put together from pieces of others.
#include "functions/text/strings.h"
#include "kernels/text.h"

static uint8_t *append(uint8_t *end, const uint8_t *bytes, size_t size) {
    memcpy(end, bytes, size);
    return end + size;
}

static eddy_status concat_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                              size_t row, eddy_error *err) {
    eddy_bytes left = eddy_argument_text(call, 0, row);
    eddy_bytes right = eddy_argument_text(call, 1, row);
    size_t size = left.size + right.size;
    if (size <= EDDY_INLINE_SIZE) {
        eddy_u128 later = eddy_load_inline(right.data) << (8 * left.size);
        eddy_store_inline(out, eddy_load_inline(left.data) | later, size);
        return EDDY_OK;
    }
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, heap, size, err));
    // A copy of a fixed size needs no call, and the room has slack for it.
    uint8_t *start = room.bytes + room.offset;
    if (left.size <= EDDY_INLINE_SIZE)
        memcpy(start, left.data, EDDY_INLINE_SIZE);
    else
        memcpy(start, left.data, left.size);
    if (right.size <= EDDY_INLINE_SIZE)
        memcpy(start + left.size, right.data, EDDY_INLINE_SIZE);
    else
        memcpy(start + left.size, right.data, right.size);
    *out = eddy_string_finish(heap, room, size);
    return EDDY_OK;
}

static eddy_status concat_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, concat_row, err);
}

static const eddy_function CONCAT = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.concat_strings",
    .null_class = EDDY_CLASS_STRICT,
    .run = concat_run,
};

eddy_status eddy_array_concat_strings(eddy_array **out, const eddy_array *left,
                                      const eddy_array *right, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_strings(left, right, "concatenation", err));
    return eddy_string_call(out, &CONCAT, left->dtype->storage, 0, left, right, NULL, err);
}

// Moves `*rest` past the next `from`, and gives how much came before that; or SIZE_MAX.
static size_t pass_next(eddy_bytes *rest, eddy_bytes from, eddy_isa isa) {
    size_t before = from.size > 0 ? eddy_text_kernels_for(isa)->find(*rest, from) : SIZE_MAX;
    if (before != SIZE_MAX)
        *rest = (eddy_bytes){rest->data + before + from.size, rest->size - before - from.size};
    return before;
}

static eddy_status replace_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                               size_t row, eddy_error *err) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    eddy_bytes from = eddy_argument_text(call, 1, row);
    eddy_bytes to = eddy_argument_text(call, 2, row);
    size_t count = 0;
    for (eddy_bytes rest = text; pass_next(&rest, from, call->isa) != SIZE_MAX;)
        count++;
    size_t size = text.size - count * from.size + count * to.size;
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, heap, size, err));
    uint8_t *end = room.bytes + room.offset;
    for (; count > 0; count--) {
        eddy_bytes kept = text;
        size_t before = pass_next(&text, from, call->isa);
        end = append(end, kept.data, EDDY_MIN(before, kept.size));
        end = append(end, to.data, to.size);
    }
    append(end, text.data, text.size);
    *out = eddy_string_finish(heap, room, size);
    return EDDY_OK;
}

static eddy_status replace_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, replace_row, err);
}

static const eddy_function REPLACE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.replace",
    .null_class = EDDY_CLASS_STRICT,
    .run = replace_run,
};

eddy_status eddy_array_replace(eddy_array **out, const eddy_array *text, const eddy_array *from,
                               const eddy_array *to, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_text(text, "replace", err));
    EDDY_TRY(eddy_expect_text(from, "replace", err));
    EDDY_TRY(eddy_expect_text(to, "replace", err));
    return eddy_string_call(out, &REPLACE, eddy_dtype_utf8(false), 0, text, from, to, err);
}
