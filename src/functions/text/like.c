// SQL's LIKE and ILIKE.
#include "array/constant.h"
#include "array/string_match.h"
#include "functions/text/strings.h"

static bool is_like(const eddy_call *call, size_t row) {
    return eddy_like_matches_once(eddy_argument_text(call, 1, row),
                                  eddy_argument_text(call, 0, row));
}

static bool is_like_folded(const eddy_call *call, size_t row) {
    return eddy_like_matches_folded(eddy_argument_text(call, 1, row),
                                    eddy_argument_text(call, 0, row));
}

static bool ignores_case(const eddy_array *node) {
    return (eddy_function_options(node) & EDDY_LIKE_IGNORE_CASE) != 0;
}

static eddy_status like_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    *out = ignores_case(call->node) ? eddy_call_test_rows(call, is_like_folded)
                                    : eddy_call_test_rows(call, is_like);
    return EDDY_OK;
}

static eddy_status like_as_predicate(eddy_predicate *out, size_t *argument, const eddy_array *node,
                                     eddy_arena *arena, eddy_error *err) {
    const eddy_scalar *pattern = eddy_array_as_constant(node->children[1]);
    if (pattern == NULL || pattern->is_null)
        return EDDY_OK;
    *argument = 0;
    *out = (eddy_predicate){.kind = EDDY_PREDICATE_LIKE};
    if (ignores_case(node))
        return eddy_like_compile_folded(&out->like, arena, pattern->bytes, err);
    return eddy_like_compile(&out->like, arena, pattern->bytes, err);
}

static void like_describe(eddy_printer *printer, const eddy_array *node) {
    if (ignores_case(node))
        eddy_print(printer, " ignoring case");
}

static const eddy_function LIKE = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.like",
    .null_class = EDDY_CLASS_STRICT,
    .run = like_run,
    .as_predicate = like_as_predicate,
    .describe = like_describe,
};

eddy_status eddy_array_like(eddy_array **out, const eddy_array *text, const eddy_array *pattern,
                            unsigned flags, eddy_error *err) {
    *out = NULL;
    if ((flags & ~(unsigned)(EDDY_LIKE_NEGATED | EDDY_LIKE_IGNORE_CASE)) != 0)
        return eddy_fail(err, EDDY_EINVAL, "unknown flags %#x for LIKE", flags);
    EDDY_TRY(eddy_expect_text(text, "LIKE", err));
    EDDY_TRY(eddy_expect_text(pattern, "LIKE", err));
    EDDY_TRY(eddy_string_call(out, &LIKE, eddy_dtype_bool(false), flags & EDDY_LIKE_IGNORE_CASE,
                              text, pattern, NULL, err));
    if ((flags & EDDY_LIKE_NEGATED) == 0)
        return EDDY_OK;
    eddy_array *matches = *out;
    eddy_status status = eddy_array_not(out, matches, err);
    eddy_array_release(matches);
    return status;
}

// `out` has room for twice the pattern. An escape at the very end stands for itself.
static size_t respell(uint8_t *out, eddy_bytes pattern, eddy_bytes escape) {
    size_t size = 0;
    for (size_t at = 0; at < pattern.size;) {
        size_t rest = pattern.size - at;
        bool is_escaped = escape.size > 0 && rest >= escape.size &&
                          memcmp(pattern.data + at, escape.data, escape.size) == 0;
        if (is_escaped && rest > escape.size)
            at += escape.size;
        if (is_escaped || pattern.data[at] == '\\')
            out[size++] = '\\';
        out[size++] = pattern.data[at++];
    }
    return size;
}

static eddy_status respell_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                               size_t row, eddy_error *err) {
    eddy_bytes pattern = eddy_argument_text(call, 0, row);
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, heap, 2 * pattern.size, err));
    size_t size = respell(room.bytes + room.offset, pattern, call->node->scalar->bytes);
    *out = eddy_string_finish(heap, room, size);
    return EDDY_OK;
}

static eddy_status respell_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, respell_row, err);
}

static const eddy_function RESPELL = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.like_escape",
    .null_class = EDDY_CLASS_STRICT,
    .run = respell_run,
};

static eddy_status respell_constant(eddy_array **out, const eddy_array *pattern, eddy_bytes escape,
                                    eddy_error *err) {
    eddy_bytes written = eddy_array_as_constant(pattern)->bytes;
    eddy_buffer room;
    EDDY_TRY(eddy_buffer_new(&room, pattern->context, 2 * written.size, err));
    eddy_bytes respelt = {room.data, respell(room.data, written, escape)};
    eddy_scalar *value = NULL;
    eddy_status status =
        eddy_scalar_bytes(&value, pattern->context, eddy_dtype_utf8(false), respelt, err);
    if (status == EDDY_OK)
        status = eddy_constant_new(out, pattern->dtype->storage, value, pattern->length, err);
    eddy_scalar_release(value);
    eddy_buffer_release(&room);
    return status;
}

eddy_status eddy_array_respell_pattern(eddy_array **out, const eddy_array *pattern,
                                       const eddy_scalar *escape, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_text(pattern, "LIKE", err));
    const eddy_scalar *constant = eddy_array_as_constant(pattern);
    if (constant != NULL && !constant->is_null)
        return respell_constant(out, pattern, escape->bytes, err);
    eddy_array *argument = (eddy_array *)pattern;
    eddy_function_parts parts = {.function = &RESPELL,
                                 .dtype = eddy_dtype_utf8(false),
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .scalar = escape};
    return eddy_function_node(out, &parts, err);
}
