// Looking for one string in another.
#include "array/constant.h"
#include "array/string_match.h"
#include "functions/text/strings.h"
#include "kernels/letters.h"
#include "kernels/text.h"

// Where other text may stand around the part.
enum {
    OPEN_BEFORE = 1,
    OPEN_AFTER = 2
};

static size_t find_part(const eddy_call *call, size_t row) {
    eddy_bytes part = eddy_argument_text(call, 1, row);
    if (part.size == 0)
        return 0;
    return eddy_text_kernels_for(call->isa)->find(eddy_argument_text(call, 0, row), part);
}

static bool has_part(const eddy_call *call, size_t row) {
    return find_part(call, row) != SIZE_MAX;
}

static bool starts_with_part(const eddy_call *call, size_t row) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    eddy_bytes part = eddy_argument_text(call, 1, row);
    return part.size <= text.size && memcmp(text.data, part.data, part.size) == 0;
}

static bool ends_with_part(const eddy_call *call, size_t row) {
    eddy_bytes text = eddy_argument_text(call, 0, row);
    eddy_bytes part = eddy_argument_text(call, 1, row);
    return part.size <= text.size &&
           memcmp(text.data + text.size - part.size, part.data, part.size) == 0;
}

static eddy_status part_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    uint64_t open = eddy_function_options(call->node);
    if (open == OPEN_AFTER)
        *out = eddy_call_test_rows(call, starts_with_part);
    else if (open == OPEN_BEFORE)
        *out = eddy_call_test_rows(call, ends_with_part);
    else
        *out = eddy_call_test_rows(call, has_part);
    return EDDY_OK;
}

// A pattern without `_` is matched by bytes, so this serves binary too.
static eddy_status part_as_predicate(eddy_predicate *out, size_t *argument, const eddy_array *node,
                                     eddy_arena *arena, eddy_error *err) {
    const eddy_scalar *part = eddy_array_as_constant(node->children[1]);
    if (part == NULL || part->is_null)
        return EDDY_OK;
    uint8_t *pattern = eddy_arena_allocate(arena, 2 * part->bytes.size + 2);
    if (pattern == NULL)
        return eddy_fail_memory(err);
    uint64_t open = eddy_function_options(node);
    size_t size = 0;
    if (open & OPEN_BEFORE)
        pattern[size++] = '%';
    for (size_t i = 0; i < part->bytes.size; i++) {
        uint8_t byte = part->bytes.data[i];
        if (byte == '%' || byte == '_' || byte == '\\')
            pattern[size++] = '\\';
        pattern[size++] = byte;
    }
    if (open & OPEN_AFTER)
        pattern[size++] = '%';
    *argument = 0;
    *out = (eddy_predicate){.kind = EDDY_PREDICATE_LIKE};
    return eddy_like_compile(&out->like, arena, (eddy_bytes){pattern, size}, err);
}

static const char *const PART_TESTS[] = {
    [OPEN_BEFORE] = "ends_with",
    [OPEN_AFTER] = "starts_with",
    [OPEN_BEFORE | OPEN_AFTER] = "contains",
};

static void part_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, " %s", PART_TESTS[eddy_function_options(node)]);
}

static const eddy_function HAS_PART = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.has_part",
    .null_class = EDDY_CLASS_STRICT,
    .run = part_run,
    .as_predicate = part_as_predicate,
    .describe = part_describe,
};

static eddy_status test_part(eddy_array **out, const eddy_array *strings, const eddy_array *part,
                             unsigned open, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_strings(strings, part, PART_TESTS[open], err));
    return eddy_string_call(out, &HAS_PART, eddy_dtype_bool(false), open, strings, part, NULL, err);
}

eddy_status eddy_array_starts_with(eddy_array **out, const eddy_array *strings,
                                   const eddy_array *part, eddy_error *err) {
    return test_part(out, strings, part, OPEN_AFTER, err);
}

eddy_status eddy_array_ends_with(eddy_array **out, const eddy_array *strings,
                                 const eddy_array *part, eddy_error *err) {
    return test_part(out, strings, part, OPEN_BEFORE, err);
}

eddy_status eddy_array_contains(eddy_array **out, const eddy_array *strings, const eddy_array *part,
                                eddy_error *err) {
    return test_part(out, strings, part, OPEN_BEFORE | OPEN_AFTER, err);
}

static eddy_status strpos_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const eddy_letter_kernels *letters = eddy_letter_kernels_for(call->isa);
    bool is_text = eddy_call_is_on_text(call);
    int64_t *positions = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        size_t before = eddy_bit_or_all(call->live, row) ? find_part(call, row) : SIZE_MAX;
        if (is_text && before != SIZE_MAX)
            before = letters->count((eddy_bytes){eddy_argument_text(call, 0, row).data, before});
        positions[row] = before == SIZE_MAX ? 0 : (int64_t)before + 1;
    }
    *out = eddy_vector_flat(EDDY_LANE_I64, positions, call->count);
    return EDDY_OK;
}

static const eddy_function STRPOS = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.strpos",
    .null_class = EDDY_CLASS_STRICT,
    .run = strpos_run,
};

eddy_status eddy_array_strpos(eddy_array **out, const eddy_array *strings, const eddy_array *part,
                              eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_strings(strings, part, "strpos", err));
    return eddy_string_call(out, &STRPOS, eddy_dtype_primitive(EDDY_I64, false), 0, strings, part,
                            NULL, err);
}
