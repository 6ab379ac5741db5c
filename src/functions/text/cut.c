// Parts of strings. They are copied, so that a short part does not keep a long string alive.
#include "functions/text/strings.h"
#include "kernels/letters.h"
#include "kernels/text.h"

// Wide enough that no sum of two arguments overflows.
static inline eddy_i128 integer_argument(const eddy_call *call, size_t argument, size_t row) {
    const eddy_vector *vector = &call->arguments[argument];
    uint64_t bits = eddy_integer_at(vector->data, vector->lane, eddy_vector_slot(vector, row));
    return vector->lane == EDDY_LANE_U64 ? (eddy_i128)bits : (eddy_i128)(int64_t)bits;
}

static void narrow_integer_arguments(eddy_call *call) {
    for (size_t i = 1; i < call->node->child_count; i++) {
        call->arguments[i].count = call->count;
        if (call->arguments[i].lane > EDDY_LANE_I64)
            eddy_vector_flatten(&call->arguments[i], call->node->children[i]->dtype->lane,
                                call->spare[i], call->isa);
    }
}

// Whether each of the first `size` bytes of an argument's string is a character.
static inline bool is_bytewise(const eddy_call *call, eddy_bytes text, size_t size) {
    if (!eddy_call_is_on_text(call))
        return true;
    if (size > EDDY_INLINE_SIZE)
        return eddy_text_kernels_for(call->isa)->is_ascii(text.data, size);
    return ((eddy_load_u64(text.data) | eddy_load_u32(text.data + 8)) & EDDY_HIGH_BITS) == 0;
}

static eddy_i128 character_count(const eddy_call *call, eddy_bytes text) {
    return eddy_call_is_on_text(call) ? eddy_letter_kernels_for(call->isa)->count(text) : text.size;
}

// Where the text goes on after `count` more characters from `at`, or as many as there are.
static size_t after_characters(eddy_bytes text, size_t at, size_t count) {
    if (count >= text.size - at)
        return text.size;
    for (; at < text.size; at++) {
        if (!eddy_utf8_is_continuation(text.data[at]) && count-- == 0)
            break;
    }
    return at;
}

// Makes the view of the bytes from `begin` up to `end` of an argument's string.
static inline eddy_status copy_bytes(eddy_view *out, eddy_string_heap *heap, eddy_bytes text,
                                     size_t begin, size_t end, eddy_error *err) {
    size_t size = end - begin;
    if (size > EDDY_INLINE_SIZE)
        return eddy_string_heap_copy(out, heap, (eddy_bytes){text.data + begin, size}, err);
    size_t loaded_from = EDDY_MIN(begin, EDDY_MAX(text.size, EDDY_INLINE_SIZE) - EDDY_INLINE_SIZE);
    eddy_u128 bytes = eddy_load_inline(text.data + loaded_from) >> (8 * (begin - loaded_from));
    eddy_store_inline(out, bytes & (((eddy_u128)1 << (8 * size)) - 1), size);
    return EDDY_OK;
}

// The same for characters, counted from 0, where `first` is at most `stop`.
static inline eddy_status copy_characters(eddy_view *out, eddy_string_heap *heap,
                                          const eddy_call *call, eddy_bytes text, eddy_i128 first,
                                          eddy_i128 stop, eddy_error *err) {
    size_t begin = first <= 0 ? 0 : (size_t)EDDY_MIN(first, text.size);
    size_t end = stop <= 0 ? 0 : (size_t)EDDY_MIN(stop, text.size);
    if (!is_bytewise(call, text, end)) {
        size_t count = end - begin;
        begin = after_characters(text, 0, begin);
        end = after_characters(text, begin, count);
    }
    return copy_bytes(out, heap, text, begin, end, err);
}

static eddy_status substring_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                                 size_t row, eddy_error *err) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    eddy_i128 start = integer_argument(call, 1, row);
    eddy_i128 first = start >= 0 ? start - 1 : character_count(call, text) + start;
    eddy_i128 other_end = call->node->child_count > 2 ? first + integer_argument(call, 2, row)
                                                      : EDDY_MAX(first, 0) + (eddy_i128)text.size;
    return copy_characters(out, heap, call, text, EDDY_MIN(first, other_end),
                           EDDY_MAX(first, other_end), err);
}

static eddy_status substring_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    narrow_integer_arguments(call);
    return eddy_call_make_strings(out, call, substring_row, err);
}

static const eddy_function SUBSTRING = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.substring",
    .null_class = EDDY_CLASS_STRICT,
    .run = substring_run,
};

static eddy_status expect_integer(const eddy_array *array, const char *name, eddy_error *err) {
    if (array == NULL || eddy_dtype_is_integer(array->dtype->storage))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s counts in integers, not in %s", name,
                     eddy_dtype_describe(array->dtype).text);
}

eddy_status eddy_array_substring(eddy_array **out, const eddy_array *strings,
                                 const eddy_array *start, const eddy_array *length,
                                 eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_strings(strings, strings, "substring", err));
    EDDY_TRY(expect_integer(start, "substring", err));
    EDDY_TRY(expect_integer(length, "substring", err));
    return eddy_string_call(out, &SUBSTRING, strings->dtype->storage, 0, strings, start, length,
                            err);
}

static eddy_status end_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                           size_t row, eddy_error *err) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    eddy_i128 count = integer_argument(call, 1, row);
    eddy_i128 first = 0;
    eddy_i128 stop = text.size;
    if (eddy_function_options(call->node) == EDDY_LEFT_END)
        stop = count >= 0 ? count : character_count(call, text) + count;
    else
        first = count >= 0 ? character_count(call, text) - count : -count;
    return copy_characters(out, heap, call, text, first, stop, err);
}

static eddy_status end_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    narrow_integer_arguments(call);
    return eddy_call_make_strings(out, call, end_row, err);
}

static void describe_ends(eddy_printer *printer, const eddy_array *node) {
    static const char *const NAMES[] = {
        [EDDY_LEFT_END] = "left", [EDDY_RIGHT_END] = "right", [EDDY_BOTH_ENDS] = "both"};
    eddy_print(printer, " %s", NAMES[eddy_function_options(node)]);
}

static const eddy_function STRING_END = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.string_end",
    .null_class = EDDY_CLASS_STRICT,
    .run = end_run,
    .describe = describe_ends,
};

eddy_status eddy_array_string_end(eddy_array **out, const eddy_array *strings,
                                  const eddy_array *count, eddy_string_ends end, eddy_error *err) {
    *out = NULL;
    const char *name = end == EDDY_LEFT_END ? "left" : "right";
    EDDY_TRY(eddy_expect_strings(strings, strings, name, err));
    EDDY_TRY(expect_integer(count, name, err));
    return eddy_string_call(out, &STRING_END, strings->dtype->storage, end, strings, count, NULL,
                            err);
}

// Unicode's space separators, which leave out tabs and line breaks.
static bool is_space(uint32_t point) {
    return point == ' ' || point == 0xa0 || point == 0x1680 ||
           (point >= 0x2000 && point <= 0x200a) || point == 0x202f || point == 0x205f ||
           point == 0x3000;
}

static bool is_trimmed(const eddy_call *call, size_t row, uint32_t point) {
    if (call->node->child_count == 1)
        return is_space(point);
    eddy_bytes characters = eddy_argument_text(call, 1, row);
    for (size_t at = 0; at < characters.size;) {
        if (eddy_utf8_take(characters, &at) == point)
            return true;
    }
    return false;
}

static eddy_status trim_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                            size_t row, eddy_error *err) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    uint64_t ends = eddy_function_options(call->node);
    while ((ends & EDDY_LEFT_END) && text.size > 0) {
        size_t next = 0;
        if (!is_trimmed(call, row, eddy_utf8_take(text, &next)))
            break;
        text = (eddy_bytes){text.data + next, text.size - next};
    }
    while ((ends & EDDY_RIGHT_END) && text.size > 0) {
        size_t last = text.size - 1;
        while (last > 0 && eddy_utf8_is_continuation(text.data[last]))
            last--;
        size_t at = last;
        if (!is_trimmed(call, row, eddy_utf8_take(text, &at)))
            break;
        text.size = last;
    }
    return eddy_string_heap_copy(out, heap, text, err);
}

static eddy_status trim_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, trim_row, err);
}

static const eddy_function TRIM = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.trim",
    .null_class = EDDY_CLASS_STRICT,
    .run = trim_run,
    .describe = describe_ends,
};

eddy_status eddy_array_trim(eddy_array **out, const eddy_array *text, const eddy_array *characters,
                            eddy_string_ends ends, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_text(text, "trim", err));
    EDDY_TRY(eddy_expect_text(characters != NULL ? characters : text, "trim", err));
    return eddy_string_call(out, &TRIM, eddy_dtype_utf8(false), ends, text, characters, NULL, err);
}
