// The lengths of strings, in bytes and in code points.
#include "encodings/strings/rows.h"
#include "functions/text/strings.h"
#include "kernels/letters.h"

// The length in bytes is a cursor and not a step of a program, so that it can ask its child for the
// sizes alone: see eddy_rows_want_sizes().
typedef struct sizes_cursor {
    eddy_cursor base;
    eddy_cursor *strings;
} sizes_cursor;

static void sizes_of_views(uint32_t *restrict out, const eddy_vector *strings) {
    const eddy_view *views = eddy_vector_values(strings)->data;
    if (strings->form == EDDY_FORM_CODED) {
        for (size_t row = 0; row < strings->count; row++)
            out[row] = views[eddy_integer_at(strings->data, strings->lane, row)].size;
        return;
    }
    size_t count = strings->form == EDDY_FORM_FLAT ? strings->count : 1;
    for (size_t row = 0; row < count; row++)
        out[row] = views[row].size;
}

static eddy_status sizes_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_rows asked = eddy_rows_untargeted(rows);
    asked.target = base->scratch;
    asked.target_lane = EDDY_SIZES_LANE;
    eddy_vector given;
    EDDY_TRY(eddy_cursor_read(&given, ((sizes_cursor *)base)->strings, &asked, err));
    if (eddy_vector_values(&given)->lane != EDDY_LANE_VIEW) {
        *out = given;
        return EDDY_OK;
    }
    sizes_of_views(base->scratch, &given);
    *out = eddy_vector_flat(EDDY_SIZES_LANE, base->scratch, rows->count);
    out->form = given.form == EDDY_FORM_CONSTANT ? EDDY_FORM_CONSTANT : EDDY_FORM_FLAT;
    out->valid = given.valid;
    return EDDY_OK;
}

static eddy_status sizes_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    sizes_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_SIZES_LANE));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = cursor->base.gather = sizes_read;
    *out = &cursor->base;
    return eddy_cursor_open(&cursor->strings, array->children[0], binding, err);
}

static const eddy_encoding BYTE_LENGTH = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.byte_length",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .needs_only_sizes = true,
    .open = sizes_open,
};

// Lengths are made in 32 bits, and widened only on their way to a final place.
static uint32_t *room_for_lengths(const eddy_call *call) {
    return call->is_final ? call->spare[0] : call->storage;
}

static eddy_vector finish_lengths(const eddy_call *call) {
    eddy_vector lengths = eddy_vector_flat(EDDY_LANE_U32, room_for_lengths(call), call->count);
    if (call->is_final)
        eddy_vector_flatten(&lengths, call->node->dtype->lane, call->storage, call->isa);
    return lengths;
}

static eddy_status byte_length_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    call->arguments[0].count = call->count;
    sizes_of_views(room_for_lengths(call), &call->arguments[0]);
    *out = finish_lengths(call);
    return EDDY_OK;
}

// For strings that are themselves computed. This stays in their program.
static const eddy_function BYTE_LENGTH_OF_CALL = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.byte_length",
    .null_class = EDDY_CLASS_STRICT,
    .run = byte_length_run,
};

eddy_status eddy_byte_length_as(eddy_array **out, const eddy_array *strings, eddy_ptype ptype,
                                eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_strings(strings, strings, "byte_length", err));
    const eddy_dtype *dtype = eddy_dtype_primitive(ptype, strings->dtype->is_nullable);
    if (eddy_array_function(strings) != NULL)
        return eddy_string_call(out, &BYTE_LENGTH_OF_CALL, dtype, 0, strings, NULL, NULL, err);
    eddy_array *child = (eddy_array *)strings;
    eddy_array_parts parts = {.encoding = &BYTE_LENGTH,
                              .dtype = dtype,
                              .length = strings->length,
                              .children = &child,
                              .child_count = 1};
    return eddy_array_make(out, strings->context, &parts, err);
}

eddy_status eddy_array_byte_length(eddy_array **out, const eddy_array *strings, eddy_error *err) {
    return eddy_byte_length_as(out, strings, EDDY_U64, err);
}

static eddy_status char_length_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const eddy_letter_kernels *letters = eddy_letter_kernels_for(call->isa);
    const eddy_view *views = call->arguments[0].data;
    uint32_t *lengths = room_for_lengths(call);
    for (size_t row = 0; row < call->count; row++) {
        const eddy_view *view = &views[row];
        uint64_t held = eddy_load_u32(view->prefix) | view->source | view->offset;
        bool is_short_ascii = view->size <= EDDY_INLINE_SIZE && (held & EDDY_HIGH_BITS) == 0;
        lengths[row] = view->size;
        if (!is_short_ascii && eddy_bit_or_all(call->live, row))
            lengths[row] = (uint32_t)letters->count(eddy_view_bytes(view, call->arguments[0].heap));
    }
    *out = finish_lengths(call);
    return EDDY_OK;
}

static const eddy_function CHAR_LENGTH = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.char_length",
    .null_class = EDDY_CLASS_STRICT,
    .run = char_length_run,
};

eddy_status eddy_char_length_as(eddy_array **out, const eddy_array *text, eddy_ptype ptype,
                                eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_text(text, "char_length", err));
    return eddy_string_call(out, &CHAR_LENGTH, eddy_dtype_primitive(ptype, false), 0, text, NULL,
                            NULL, err);
}

eddy_status eddy_array_char_length(eddy_array **out, const eddy_array *text, eddy_error *err) {
    return eddy_char_length_as(out, text, EDDY_U64, err);
}
