#include "file/paths/partitions.h"

#include <ctype.h>

#include "base/ascii.h"
#include "kernels/text.h"
#include "types/calendar.h"
#include "types/scalar.h"

// The types that hold a text, so that it prints the same again.
enum {
    FITS_INTEGER = 1,
    FITS_BOOL = 2,
    FITS_DATE = 4,
    FITS_TIMESTAMP = 8,
    FITS_TEXT = 16,
    FITS_ALL = 31
};

bool eddy_partition_names_match(eddy_bytes left, eddy_bytes right) {
    return eddy_equal_ignoring_case(left, right);
}

// A "%" without two hexadecimal digits stands for itself.
static eddy_status decode(eddy_bytes *out, eddy_arena *arena, eddy_bytes text, eddy_error *err) {
    uint8_t *bytes = eddy_arena_allocate(arena, text.size);
    if (bytes == NULL)
        return eddy_fail_memory(err);
    size_t size = 0;
    for (size_t at = 0; at < text.size; size++) {
        const uint8_t *next = text.data + at;
        bool is_escape =
            next[0] == '%' && at + 2 < text.size && isxdigit(next[1]) && isxdigit(next[2]);
        bytes[size] =
            is_escape ? (uint8_t)(eddy_hex_value(next[1]) << 4 | eddy_hex_value(next[2])) : next[0];
        at += is_escape ? 3 : 1;
    }
    *out = (eddy_bytes){bytes, size};
    return EDDY_OK;
}

static bool is_utf8(const eddy_partitions *partitions, eddy_bytes text) {
    return eddy_text_kernels_for(partitions->arena->context->isa)->is_utf8(text.data, text.size);
}

static eddy_status find_key(eddy_partition_key **out, eddy_partitions *partitions, eddy_bytes name,
                            eddy_error *err) {
    for (size_t i = 0; i < partitions->keys.count; i++) {
        *out = &partitions->keys.items[i];
        if (eddy_partition_names_match((*out)->field.name, name))
            return EDDY_OK;
    }
    size_t count = partitions->paths.count;
    eddy_partition_key key = {
        .field.name = name,
        .texts = eddy_arena_zeroed(partitions->arena, count, sizeof(eddy_bytes)),
        .values =
            (eddy_scalar **)eddy_arena_zeroed(partitions->arena, count, sizeof(eddy_scalar *)),
    };
    if (key.texts == NULL || key.values == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_list_push(partitions->arena, &partitions->keys, err, key));
    *out = &partitions->keys.items[partitions->keys.count - 1];
    return EDDY_OK;
}

static eddy_status read_folder(eddy_partitions *partitions, size_t file, eddy_bytes folder,
                               eddy_error *err) {
    const uint8_t *equals = memchr(folder.data, '=', folder.size);
    if (equals == NULL || equals == folder.data)
        return EDDY_OK;
    eddy_bytes name = {folder.data, (size_t)(equals - folder.data)};
    eddy_bytes text = {equals + 1, folder.size - name.size - 1};
    EDDY_TRY(decode(&name, partitions->arena, name, err));
    EDDY_TRY(decode(&text, partitions->arena, text, err));
    const char *path = partitions->paths.items[file];
    if (!is_utf8(partitions, name))
        return eddy_fail(err, EDDY_ETYPE, "%s: the name of a partition is not UTF-8", path);
    eddy_partition_key *key = NULL;
    EDDY_TRY(find_key(&key, partitions, name, err));
    if (key->texts[file].data != NULL && !eddy_bytes_equal(key->texts[file], text))
        return eddy_fail(err, EDDY_ETYPE, "%s: the partition \"%.*s\" has two values", path,
                         EDDY_BYTES_ARGS(name));
    key->texts[file] = text;
    return EDDY_OK;
}

// Whether a ".." in `rest`, the path after a folder, leaves that folder again.
static bool is_left_again(const char *rest) {
    size_t depth = 0;
    for (rest += strspn(rest, "/"); *rest != '\0'; rest += strspn(rest, "/")) {
        eddy_bytes name = {(const uint8_t *)rest, strcspn(rest, "/")};
        if (!eddy_bytes_are(name, ".."))
            depth += !eddy_bytes_are(name, ".");
        else if (depth-- == 0)
            return true;
        rest += name.size;
    }
    return false;
}

static eddy_status read_path(eddy_partitions *partitions, size_t file, eddy_error *err) {
    const char *at = partitions->paths.items[file];
    for (const char *slash = strchr(at, '/'); slash != NULL; slash = strchr(at, '/')) {
        eddy_bytes folder = {(const uint8_t *)at, (size_t)(slash - at)};
        if (!is_left_again(slash))
            EDDY_TRY(read_folder(partitions, file, folder, err));
        at = slash + 1;
    }
    return EDDY_OK;
}

static bool is_plain_integer(eddy_bytes text) {
    size_t first = text.size > 0 && text.data[0] == '-';
    if (text.size == first || text.size > first + 19 || (text.data[first] == '0' && text.size > 1))
        return false;
    uint64_t magnitude = 0;
    for (size_t i = first; i < text.size; i++) {
        if (!isdigit(text.data[i]))
            return false;
        magnitude = magnitude * 10 + (text.data[i] - '0');
    }
    return magnitude <= (uint64_t)INT64_MAX + first;
}

static unsigned types_that_fit(const eddy_partitions *partitions, eddy_bytes text) {
    if (is_plain_integer(text))
        return FITS_INTEGER | FITS_TEXT;
    if (eddy_bytes_are(text, "true") || eddy_bytes_are(text, "false"))
        return FITS_BOOL | FITS_TEXT;
    // The sizes are those of "2024-01-31", and of that with a time to the second or microsecond.
    eddy_moment moment;
    if (text.size == 10 && eddy_parse_date(&moment, text) && text.data[4] == '-')
        return FITS_DATE | FITS_TEXT;
    if (text.size >= 19 && text.size <= 26 && text.data[4] == '-' && text.data[16] == ':' &&
        eddy_parse_timestamp(&moment, text) && !moment.has_offset)
        return FITS_TIMESTAMP | FITS_TEXT;
    return is_utf8(partitions, text) ? FITS_TEXT : 0;
}

// DuckDB has written a null like this. Among other text it is a word like any.
static bool is_null_word(eddy_bytes text) {
    return eddy_bytes_are(text, "NULL");
}

static eddy_status infer(const eddy_dtype **out, const eddy_partitions *partitions,
                         const eddy_partition_key *key, eddy_error *err) {
    unsigned fits = FITS_ALL;
    for (size_t i = 0; i < partitions->paths.count; i++) {
        if (key->texts[i].data != NULL && !is_null_word(key->texts[i]))
            fits &= types_that_fit(partitions, key->texts[i]);
    }
    eddy_context *context = partitions->arena->context;
    switch (fits & ~(unsigned)FITS_TEXT) {
    case FITS_INTEGER:
        *out = eddy_dtype_primitive(EDDY_I64, false);
        return EDDY_OK;
    case FITS_BOOL:
        *out = eddy_dtype_bool(false);
        return EDDY_OK;
    case FITS_DATE:
        EDDY_TRY(
            eddy_dtype_temporal(out, context, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, false, err));
        return eddy_dtype_tie(partitions->arena, *out, err);
    case FITS_TIMESTAMP:
        EDDY_TRY(eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS, NULL,
                                     false, err));
        return eddy_dtype_tie(partitions->arena, *out, err);
    default:
        *out = fits != 0 ? eddy_dtype_utf8(false) : eddy_dtype_binary(false);
        return EDDY_OK;
    }
}

static eddy_status cast_text(eddy_scalar **out, eddy_context *context, eddy_bytes text,
                             const eddy_dtype *dtype, eddy_error *err) {
    eddy_scalar *spelled = NULL;
    eddy_expr *literal = NULL;
    eddy_expr *cast = NULL;
    eddy_array *array = NULL;
    eddy_status status = eddy_scalar_bytes(&spelled, context, eddy_dtype_utf8(false), text, err);
    if (status == EDDY_OK)
        status = eddy_expr_literal(&literal, spelled, err);
    if (status == EDDY_OK)
        status = eddy_expr_cast(&cast, literal, dtype, err);
    if (status == EDDY_OK)
        status = eddy_expr_apply(&array, cast, NULL, err);
    if (status == EDDY_OK)
        status = eddy_array_get(out, array, 0, err);
    eddy_array_release(array);
    eddy_expr_release(cast);
    eddy_expr_release(literal);
    eddy_scalar_release(spelled);
    return status;
}

static eddy_status convert(eddy_scalar **out, eddy_arena *arena, eddy_bytes text,
                           const eddy_dtype *dtype, eddy_error *err) {
    bool is_text = dtype->kind == EDDY_KIND_UTF8 || dtype->kind == EDDY_KIND_BINARY;
    if (text.data == NULL || (!is_text && is_null_word(text)))
        EDDY_TRY(eddy_scalar_null(out, arena->context, dtype, err));
    else if (is_text)
        EDDY_TRY(eddy_scalar_bytes(out, arena->context, dtype, text, err));
    else
        EDDY_TRY(cast_text(out, arena->context, text, dtype, err));
    return eddy_scalar_tie(arena, *out, err);
}

eddy_status eddy_partitions_convert(eddy_partitions *partitions, eddy_partition_key *key,
                                    eddy_field field, eddy_error *err) {
    bool has_nulls = false;
    for (size_t i = 0; i < partitions->paths.count; i++) {
        const eddy_bytes *text = &key->texts[i];
        if (i > 0 && text->size > 0 && eddy_bytes_equal(*text, text[-1])) {
            key->values[i] = key->values[i - 1];
            continue;
        }
        eddy_status status = convert(&key->values[i], partitions->arena, *text, field.dtype, err);
        if (status != EDDY_OK) {
            eddy_error_context(err, "%s: the partition \"%.*s\"", partitions->paths.items[i],
                               EDDY_BYTES_ARGS(field.name));
            return err->status = status == EDDY_ENOMEM ? status : EDDY_ETYPE;
        }
        has_nulls |= key->values[i]->is_null;
    }
    key->field.name = field.name;
    key->field.dtype = eddy_dtype_with_nullable(field.dtype, field.dtype->is_nullable || has_nulls);
    return EDDY_OK;
}

eddy_status eddy_partitions_read(eddy_partitions *partitions, eddy_error *err) {
    for (size_t i = 0; i < partitions->paths.count; i++)
        EDDY_TRY(read_path(partitions, i, err));
    for (size_t k = 0; k < partitions->keys.count; k++) {
        eddy_partition_key *key = &partitions->keys.items[k];
        for (size_t i = 0; i < partitions->paths.count; i++) {
            if (eddy_bytes_are(key->texts[i], "__HIVE_DEFAULT_PARTITION__"))
                key->texts[i] = (eddy_bytes){0};
        }
        eddy_field field = {.name = key->field.name};
        EDDY_TRY(infer(&field.dtype, partitions, key, err));
        EDDY_TRY(eddy_partitions_convert(partitions, key, field, err));
    }
    return EDDY_OK;
}
