// Functions of text, as SQL spells them.
#include "functions/text/text.h"

#include "expr/coerce.h"
#include "expr/operators.h"
#include "functions/cast.h"

typedef enum search {
    STARTS_WITH,
    ENDS_WITH,
    CONTAINS,
    POSITION,
} search;

static eddy_status refuse(eddy_binder *binder, const eddy_bound_call *call, size_t index,
                          const char *needed) {
    const char *name = call->expr->parts.callee->name;
    binder->blamed = call->arguments[index].expr;
    if (strstr(name, "like") != NULL)
        name = strstr(name, "ilike") != NULL ? "ILIKE" : "LIKE";
    return eddy_fail(binder->err, EDDY_ETYPE, "%s needs %s, but this is %s", name, needed,
                     eddy_type_text(call->arguments[index].dtype).text);
}

// Lends an argument as an array. NULL, and text in quotes, become a `dtype`.
static eddy_status argument_as(const eddy_array **out, eddy_binder *binder,
                               const eddy_bound_call *call, size_t index, const eddy_dtype *dtype) {
    eddy_operand operand = call->arguments[index];
    if (operand.dtype->kind == EDDY_KIND_NULL)
        EDDY_TRY(eddy_binder_null(&operand, binder, eddy_dtype_with_nullable(dtype, true)));
    else if (eddy_operand_is_bare_text(&operand) && dtype->kind != EDDY_KIND_UTF8)
        EDDY_TRY(eddy_coerce(&operand, binder, &call->arguments[index], dtype));
    return eddy_operand_array(out, binder, &operand);
}

static eddy_status string_argument(const eddy_array **out, eddy_binder *binder,
                                   const eddy_bound_call *call, size_t index, bool is_binary) {
    const eddy_dtype *dtype = is_binary ? eddy_dtype_binary(false) : eddy_dtype_utf8(false);
    EDDY_TRY(argument_as(out, binder, call, index, dtype));
    if ((*out)->dtype->storage->kind != dtype->kind)
        return refuse(binder, call, index, is_binary ? "binary" : "text");
    return EDDY_OK;
}

static eddy_status integer_argument(const eddy_array **out, eddy_binder *binder,
                                    const eddy_bound_call *call, size_t index) {
    EDDY_TRY(argument_as(out, binder, call, index, eddy_dtype_primitive(EDDY_I64, false)));
    return eddy_dtype_is_integer((*out)->dtype) ? EDDY_OK
                                                : refuse(binder, call, index, "an integer");
}

// Whether the call is on binary: some argument is, and none is text that was not in quotes.
static bool is_on_binary(const eddy_bound_call *call) {
    bool has_binary = false;
    for (size_t i = 0; i < call->count; i++) {
        const eddy_operand *argument = &call->arguments[i];
        if (argument->dtype->storage->kind == EDDY_KIND_UTF8 && !argument->is_weak)
            return false;
        has_binary |= argument->dtype->storage->kind == EDDY_KIND_BINARY;
    }
    return has_binary;
}

static bool is_list(const eddy_operand *operand) {
    eddy_kind kind = operand->dtype->storage->kind;
    return kind == EDDY_KIND_LIST || kind == EDDY_KIND_FIXED_SIZE_LIST || kind == EDDY_KIND_MAP;
}

// Hands a call on a list to the function of lists that has this name.
static eddy_status bind_for_list(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call, const char *name) {
    for (const eddy_operator *row = eddy_nested_operators; row->name != NULL; row++) {
        if (strcmp(row->name, name) == 0) {
            eddy_bound_call renamed = *call;
            renamed.option = row->option;
            return row->bind(out, binder, &renamed);
        }
    }
    return refuse(binder, call, 0, "text");
}

static eddy_status apply_escape(const eddy_array **pattern, eddy_binder *binder,
                                const eddy_operand *escape) {
    size_t size = 0;
    bool is_text = escape->literal != NULL && escape->dtype->kind == EDDY_KIND_UTF8;
    if (is_text && escape->literal->bytes.size > 0)
        eddy_utf8_take(escape->literal->bytes, &size);
    if (!is_text || size != escape->literal->bytes.size) {
        binder->blamed = escape->expr;
        return eddy_fail(binder->err, EDDY_EINVAL,
                         "ESCAPE needs one character in quotes, or '' for none");
    }
    eddy_array *respelt = NULL;
    EDDY_TRY(eddy_array_respell_pattern(&respelt, *pattern, escape->literal, binder->err));
    *pattern = respelt;
    return eddy_array_tie(binder->arena, respelt, binder->err);
}

static eddy_status bind_like(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_array *text = NULL;
    const eddy_array *pattern = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(string_argument(&text, binder, call, 0, false));
    EDDY_TRY(string_argument(&pattern, binder, call, 1, false));
    if (call->count > 2 && eddy_operand_is_null(&call->arguments[2]))
        return eddy_binder_null(out, binder, eddy_dtype_bool(true));
    if (call->count > 2)
        EDDY_TRY(apply_escape(&pattern, binder, &call->arguments[2]));
    EDDY_TRY(eddy_array_like(&made, text, pattern, (unsigned)call->option, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_search(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    static eddy_binary *const MAKERS[] = {
        [STARTS_WITH] = eddy_array_starts_with,
        [ENDS_WITH] = eddy_array_ends_with,
        [CONTAINS] = eddy_array_contains,
        [POSITION] = eddy_array_strpos,
    };
    if (call->option == CONTAINS && is_list(&call->arguments[0]) &&
        call->arguments[0].dtype->storage->kind != EDDY_KIND_MAP)
        return bind_for_list(out, binder, call, "list_contains");
    const eddy_array *strings = NULL;
    const eddy_array *part = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(string_argument(&strings, binder, call, 0, is_on_binary(call)));
    EDDY_TRY(string_argument(&part, binder, call, 1, is_on_binary(call)));
    EDDY_TRY(MAKERS[call->option](&made, strings, part, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// The option says whether text is measured in bytes, as binary always is.
static eddy_status bind_length(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    if (!call->option && is_list(&call->arguments[0]))
        return bind_for_list(out, binder, call, "list_length");
    const eddy_array *strings = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(string_argument(&strings, binder, call, 0, is_on_binary(call)));
    EDDY_TRY(call->option || is_on_binary(call)
                 ? eddy_byte_length_as(&made, strings, EDDY_I64, binder->err)
                 : eddy_char_length_as(&made, strings, EDDY_I64, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_case(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_array *text = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(string_argument(&text, binder, call, 0, false));
    EDDY_TRY(eddy_array_map_case(&made, text, (eddy_case_mapping)call->option, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// The option is the end that left() or right() takes, or 0 for substring().
static eddy_status bind_part(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_array *strings = NULL;
    const eddy_array *counts[2] = {NULL, NULL};
    eddy_array *made = NULL;
    EDDY_TRY(string_argument(&strings, binder, call, 0, is_on_binary(call)));
    for (size_t i = 1; i < call->count; i++)
        EDDY_TRY(integer_argument(&counts[i - 1], binder, call, i));
    EDDY_TRY(call->option == 0
                 ? eddy_array_substring(&made, strings, counts[0], counts[1], binder->err)
                 : eddy_array_string_end(&made, strings, counts[0], (eddy_string_ends)call->option,
                                         binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// The option is the ends that are trimmed, or 0 for replace().
static eddy_status bind_edit(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_array *texts[3] = {NULL, NULL, NULL};
    eddy_array *made = NULL;
    for (size_t i = 0; i < call->count; i++)
        EDDY_TRY(string_argument(&texts[i], binder, call, i, false));
    EDDY_TRY(call->option == 0
                 ? eddy_array_replace(&made, texts[0], texts[1], texts[2], binder->err)
                 : eddy_array_trim(&made, texts[0], texts[1], (eddy_string_ends)call->option,
                                   binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// Whatever is not of the result's type is cast to it.
static eddy_status piece_argument(eddy_operand *out, eddy_binder *binder,
                                  const eddy_bound_call *call, size_t index,
                                  const eddy_dtype *dtype) {
    const eddy_array *piece = NULL;
    EDDY_TRY(argument_as(&piece, binder, call, index, dtype));
    *out = eddy_operand_of_array(piece);
    if (piece->dtype->kind == dtype->kind)
        return EDDY_OK;
    if (piece->dtype->lane == EDDY_LANE_SPAN || piece->dtype->kind == EDDY_KIND_BINARY)
        return refuse(binder, call, index, "text, a number or a time");
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_cast_rounding(
        &made, piece, eddy_dtype_with_nullable(dtype, piece->dtype->is_nullable), binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status empty_if_null(eddy_operand *piece, eddy_binder *binder) {
    if (!piece->dtype->is_nullable)
        return EDDY_OK;
    eddy_scalar *empty = NULL;
    eddy_operand fill;
    EDDY_TRY(eddy_scalar_bytes(&empty, binder->context,
                               eddy_dtype_with_nullable(piece->dtype, false), eddy_bytes_of(""),
                               binder->err));
    EDDY_TRY(eddy_binder_keep_literal(&fill, binder, empty));
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_fill_null(&made, piece->array, fill.literal, binder->err));
    return eddy_binder_keep_array(piece, binder, made);
}

// The option says whether nulls are skipped, as concat() does and `||` does not.
static eddy_status bind_concat(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    bool is_binary = is_on_binary(call);
    for (size_t i = 0; i < call->count; i++) {
        const eddy_operand *argument = &call->arguments[i];
        is_binary &= argument->dtype->kind == EDDY_KIND_BINARY || eddy_operand_is_null(argument) ||
                     eddy_operand_is_bare_text(argument);
    }
    for (size_t i = 0; i < call->count; i++) {
        eddy_operand piece;
        EDDY_TRY(piece_argument(&piece, binder, call, i,
                                is_binary ? eddy_dtype_binary(false) : eddy_dtype_utf8(false)));
        if (call->option)
            EDDY_TRY(empty_if_null(&piece, binder));
        if (i == 0)
            *out = piece;
        else
            EDDY_TRY(eddy_apply_binary(out, binder, eddy_array_concat_strings, out, &piece));
    }
    return EDDY_OK;
}

const eddy_operator eddy_text_operators[] = {
    {"like", 2, 3, bind_like, 0, false},
    {"not like", 2, 3, bind_like, 0, true},
    {"ilike", 2, 3, bind_like, EDDY_LIKE_IGNORE_CASE, false},
    {"not ilike", 2, 3, bind_like, EDDY_LIKE_IGNORE_CASE, true},
    {"starts_with", 2, 2, bind_search, STARTS_WITH, false},
    {"prefix", 2, 2, bind_search, STARTS_WITH, false},
    {"ends_with", 2, 2, bind_search, ENDS_WITH, false},
    {"suffix", 2, 2, bind_search, ENDS_WITH, false},
    {"contains", 2, 2, bind_search, CONTAINS, false},
    {"strpos", 2, 2, bind_search, POSITION, false},
    {"instr", 2, 2, bind_search, POSITION, false},

    {"length", 1, 1, bind_length, false, false},
    {"len", 1, 1, bind_length, false, false},
    {"char_length", 1, 1, bind_length, false, false},
    {"strlen", 1, 1, bind_length, true, false},
    {"octet_length", 1, 1, bind_length, true, false},
    {"byte_length", 1, 1, bind_length, true, false},

    {"lower", 1, 1, bind_case, EDDY_SIMPLE_LOWER_CASE, false},
    {"upper", 1, 1, bind_case, EDDY_SIMPLE_UPPER_CASE, false},
    {"substring", 2, 3, bind_part, 0, false},
    {"substr", 2, 3, bind_part, 0, false},
    {"left", 2, 2, bind_part, EDDY_LEFT_END, false},
    {"right", 2, 2, bind_part, EDDY_RIGHT_END, false},
    {"trim", 1, 2, bind_edit, EDDY_BOTH_ENDS, false},
    {"ltrim", 1, 2, bind_edit, EDDY_LEFT_END, false},
    {"rtrim", 1, 2, bind_edit, EDDY_RIGHT_END, false},
    {"replace", 3, 3, bind_edit, 0, false},
    {"||", 2, 2, bind_concat, false, false},
    {"concat", 1, EDDY_ANY_COUNT, bind_concat, true, false},
    {0},
};
