// Upper and lower case. Each string is first changed as if it were ASCII, which shows whether it
// is.
#include "functions/text/strings.h"
#include "kernels/letters.h"

static eddy_status map_unicode(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                               eddy_bytes text, eddy_error *err) {
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, heap, EDDY_CASE_GROWTH * text.size, err));
    eddy_case_mapping mapping = (eddy_case_mapping)eddy_function_options(call->node);
    *out = eddy_string_finish(heap, room, eddy_map_case(room.bytes + room.offset, text, mapping));
    return EDDY_OK;
}

// `first` is the first of the ASCII letters that change.
static inline eddy_status map_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                                  size_t row, uint8_t first, eddy_error *err) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    if (text.size <= EDDY_INLINE_SIZE) {
        // The size of a short string is no letter, so its whole view can be changed.
        uint64_t words[2];
        memcpy(words, (const eddy_view *)call->arguments[0].data + row, sizeof words);
        if (((words[0] | words[1]) & EDDY_HIGH_BITS) != 0)
            return map_unicode(out, heap, call, text, err);
        words[0] = eddy_flip_case_in_word(words[0], first);
        words[1] = eddy_flip_case_in_word(words[1], first);
        memcpy(out, words, sizeof words);
        return EDDY_OK;
    }
    eddy_string_room room;
    EDDY_TRY(eddy_string_heap_reserve(&room, heap, text.size, err));
    if (!eddy_letter_kernels_for(call->isa)->flip_case(room.bytes + room.offset, text, first))
        return map_unicode(out, heap, call, text, err);
    eddy_string_heap_commit(heap, text.size);
    // From the input, since loading what was just stored would stall.
    uint32_t prefix = (uint32_t)eddy_flip_case_in_word(eddy_load_u32(text.data), first);
    *out = (eddy_view){.size = (uint32_t)text.size, .source = room.source, .offset = room.offset};
    memcpy(out->prefix, &prefix, sizeof prefix);
    return EDDY_OK;
}

static eddy_status lower_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                             size_t row, eddy_error *err) {
    return map_row(out, heap, call, row, 'A', err);
}

static eddy_status upper_row(eddy_view *out, eddy_string_heap *heap, const eddy_call *call,
                             size_t row, eddy_error *err) {
    return map_row(out, heap, call, row, 'a', err);
}

static eddy_status lower_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, lower_row, err);
}

static eddy_status upper_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    return eddy_call_make_strings(out, call, upper_row, err);
}

static const eddy_function LOWER = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.lower",
    .null_class = EDDY_CLASS_STRICT,
    .run = lower_run,
};

static const eddy_function UPPER = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.upper",
    .null_class = EDDY_CLASS_STRICT,
    .run = upper_run,
};

eddy_status eddy_array_map_case(eddy_array **out, const eddy_array *text, eddy_case_mapping mapping,
                                eddy_error *err) {
    *out = NULL;
    bool is_upper = mapping == EDDY_FULL_UPPER_CASE || mapping == EDDY_SIMPLE_UPPER_CASE;
    EDDY_TRY(eddy_expect_text(text, is_upper ? "upper" : "lower", err));
    return eddy_string_call(out, is_upper ? &UPPER : &LOWER, eddy_dtype_utf8(false), mapping, text,
                            NULL, NULL, err);
}

eddy_status eddy_array_lower(eddy_array **out, const eddy_array *text, eddy_error *err) {
    return eddy_array_map_case(out, text, EDDY_FULL_LOWER_CASE, err);
}

eddy_status eddy_array_upper(eddy_array **out, const eddy_array *text, eddy_error *err) {
    return eddy_array_map_case(out, text, EDDY_FULL_UPPER_CASE, err);
}
