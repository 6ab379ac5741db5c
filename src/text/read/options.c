#include "text/read/options.h"

#include "base/options.h"
#include "expr/type_names.h"

enum {
    DEFAULT_ROW_BYTES = 64 << 20,
    MOST_BYTES = 1 << 30 // Offsets into a chunk have 31 bits.
};

static eddy_status check_characters(const eddy_text_reader_options *options, eddy_error *err) {
    const char characters[] = {options->delimiter, options->quote, options->escape};
    static const char *const NAMES[] = {"--delimiter", "--quote", "--escape"};
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES); i++) {
        uint8_t character = (uint8_t)characters[i];
        if (character >= 0x80 || character == '\n' || character == '\r')
            return eddy_fail(err, EDDY_EINVAL, "%s must be ASCII, and not a line end", NAMES[i]);
        if (i > 0 && character != 0 && (characters[i] == options->delimiter || character == ' '))
            return eddy_fail(err, EDDY_EINVAL, "%s must not be the delimiter or a space", NAMES[i]);
    }
    if (options->no_quote && options->quote != 0)
        return eddy_fail(err, EDDY_EINVAL, "--quote and --no-quote exclude each other");
    if (options->decimal_mark != 0 && options->decimal_mark != '.' && options->decimal_mark != ',')
        return eddy_fail(err, EDDY_EINVAL, "--decimal-mark must be a point or a comma");
    return EDDY_OK;
}

static eddy_status check(const eddy_text_reader_options *options, eddy_error *err) {
    if ((unsigned)options->format > EDDY_TEXT_JSON_LINES)
        return eddy_fail(err, EDDY_EINVAL, "text of format %d cannot be read", options->format);
    if ((unsigned)options->encoding > EDDY_TEXT_ENCODING_WINDOWS_1252 ||
        (unsigned)options->date_order > EDDY_DATE_ORDER_YMD ||
        (unsigned)options->header > EDDY_CHOICE_NO || (unsigned)options->trim > EDDY_CHOICE_NO ||
        (unsigned)options->keep_empty_rows > EDDY_CHOICE_NO)
        return eddy_fail(err, EDDY_EINVAL, "an option has a value that its enum does not");
    if (options->max_row_bytes > MOST_BYTES || options->batch_bytes > MOST_BYTES)
        return eddy_fail(err, EDDY_EINVAL, "--max-row-bytes and batch_bytes are at most 1 GiB");
    if ((options->column_type_count > 0 && options->column_types == NULL) ||
        (options->null_value_count > 0 && options->null_values == NULL))
        return eddy_fail(err, EDDY_EINVAL, "an option has a count but no items");
    if (!options->has_skip_rows && options->skip_rows > 0)
        return eddy_fail(err, EDDY_EINVAL, "skip_rows is set, but has_skip_rows is not");
    if (!options->has_null_values &&
        (options->null_values != NULL || options->null_value_count > 0))
        return eddy_fail(err, EDDY_EINVAL, "null_values is set, but has_null_values is not");
    return check_characters(options, err);
}

static eddy_status keep_string(const char **out, const char *given, eddy_arena *arena,
                               eddy_error *err) {
    if (given == NULL)
        return eddy_fail(err, EDDY_EINVAL, "a name, a type or a spelling of null is NULL");
    size_t size = strlen(given) + 1;
    char *copy = eddy_arena_allocate(arena, size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    *out = memcpy(copy, given, size);
    return EDDY_OK;
}

static eddy_status parse_type(const eddy_dtype **out, const char *text, eddy_arena *arena,
                              eddy_error *err) {
    EDDY_TRY(eddy_parse_type_text(out, arena, text, err));
    *out = eddy_dtype_with_nullable(*out, true);
    return EDDY_OK;
}

static eddy_status keep_type(eddy_column_type *out, const eddy_dtype **dtype,
                             const eddy_column_type *given, eddy_arena *arena, eddy_error *err) {
    EDDY_TRY(keep_string(&out->column, given->column, arena, err));
    EDDY_TRY(keep_string(&out->type, given->type, arena, err));
    eddy_status status = parse_type(dtype, out->type, arena, err);
    if (status != EDDY_OK)
        eddy_error_context(err, "the type of column \"%s\"", out->column);
    return status;
}

eddy_status eddy_text_options_keep(eddy_text_reader_options *out, const eddy_dtype ***types,
                                   const eddy_text_reader_options *given, eddy_arena *arena,
                                   eddy_error *err) {
    EDDY_TRY(eddy_options_copy(out, sizeof *out, given, err));
    EDDY_TRY(check(out, err));
    if (out->max_row_bytes == 0)
        out->max_row_bytes = DEFAULT_ROW_BYTES;
    eddy_column_type *columns = eddy_arena_zeroed(arena, out->column_type_count, sizeof *columns);
    const char **nulls =
        (const char **)eddy_arena_zeroed(arena, out->null_value_count, sizeof *nulls);
    *types =
        (const eddy_dtype **)eddy_arena_zeroed(arena, out->column_type_count, sizeof(eddy_dtype *));
    if (columns == NULL || nulls == NULL || *types == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < out->column_type_count; i++)
        EDDY_TRY(keep_type(&columns[i], &(*types)[i], &out->column_types[i], arena, err));
    for (size_t i = 0; i < out->null_value_count; i++)
        EDDY_TRY(keep_string(&nulls[i], out->null_values[i], arena, err));
    out->column_types = columns;
    out->null_values = out->has_null_values ? nulls : NULL;
    return EDDY_OK;
}
