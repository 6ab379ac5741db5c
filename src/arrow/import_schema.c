// Arrow schemas as dtypes.
#include <stdlib.h>

#include "array/array.h"
#include "arrow/formats.h"
#include "types/extension.h"

// Dtypes made here belong to `arena`. They are not nullable, but for that of a whole field.
static eddy_status field_dtype(const eddy_dtype **out, eddy_arena *arena,
                               const struct ArrowSchema *schema, unsigned depth, eddy_error *err);

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Parses numbers that commas separate. Returns how many, or SIZE_MAX if the text is anything else.
static size_t parse_numbers(int *out, size_t capacity, const char *text) {
    size_t count = 0;
    while (*text != '\0') {
        char *end = NULL;
        long long number = strtoll(text, &end, 10);
        if (end == text || count == capacity || number < INT32_MIN || number > INT32_MAX)
            return SIZE_MAX;
        out[count++] = (int)number;
        text = *end == ',' ? end + 1 : end;
    }
    return count;
}

// Precision, scale and bits.
static bool parse_decimal(int out[3], const char *format) {
    out[2] = 128;
    size_t count = starts_with(format, "d:") ? parse_numbers(out, 3, format + 2) : 0;
    return (count == 2 || count == 3) &&
           (out[2] == 32 || out[2] == 64 || out[2] == 128 || out[2] == 256);
}

// The position of `letter` in `letters`, or -1.
static int find_letter(const char *letters, char letter) {
    const char *found = letter != '\0' ? strchr(letters, letter) : NULL;
    return found != NULL ? (int)(found - letters) : -1;
}

bool eddy_arrow_number_lane(eddy_lane *out, const char *format) {
    int decimal[3];
    if (parse_decimal(decimal, format)) {
        *out = eddy_lane_signed((unsigned)__builtin_ctz((unsigned)decimal[2] / 8));
        return true;
    }
    int ptype = find_letter(EDDY_ARROW_PRIMITIVES, format[0]);
    if (ptype < 0 || format[1] != '\0')
        return false;
    *out = (eddy_lane)ptype;
    return true;
}

int64_t eddy_arrow_fixed_width(const char *format) {
    if (strcmp(format, "tin") == 0)
        return 16;
    int width = 0;
    if (!starts_with(format, "w:") || strspn(format + 2, "0123456789") != strlen(format + 2))
        return -1;
    return parse_numbers(&width, 1, format + 2) == 1 ? width : -1;
}

int64_t eddy_arrow_find_child(const struct ArrowSchema *schema, const char *name) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->name != NULL && strcmp(schema->children[i]->name, name) == 0)
            return i;
    }
    return -1;
}

bool eddy_arrow_is_uuid(const eddy_dtype *dtype) {
    while (dtype->kind == EDDY_KIND_EXTENSION && !eddy_dtype_is_uuid(dtype))
        dtype = dtype->element;
    return dtype->kind == EDDY_KIND_EXTENSION;
}

static eddy_status refuse(const char *format, eddy_error *err) {
    const char *name = "type";
    if (starts_with(format, "ti"))
        name = "interval";
    else if (starts_with(format, "w:"))
        name = "fixed-size binary";
    else if (starts_with(format, "+ud"))
        name = "dense union";
    return eddy_fail(err, EDDY_EUNSUPPORTED, "Arrow's %s (format \"%.40s\") has no Vortex type",
                     name, format);
}

static eddy_status expect_children(const struct ArrowSchema *schema, int64_t count,
                                   eddy_error *err) {
    if (schema->n_children == count)
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL, "an Arrow \"%.40s\" has %lld children, not %lld",
                     schema->format, (long long)schema->n_children, (long long)count);
}

static eddy_status temporal_dtype(const eddy_dtype **out, eddy_context *context, const char *format,
                                  eddy_error *err) {
    int kind = find_letter("dtsD", format[1]);
    int unit = kind >= 0 ? find_letter(EDDY_ARROW_UNITS, format[2]) : -1;
    eddy_temporal temporal = (eddy_temporal)(EDDY_TEMPORAL_DATE + kind);
    bool has_zone = temporal == EDDY_TEMPORAL_TIMESTAMP;
    if (unit < 0 || format[3] != (has_zone ? ':' : '\0'))
        return refuse(format, err);
    return eddy_dtype_temporal(out, context, temporal, (eddy_time_unit)unit,
                               has_zone ? format + 4 : NULL, false, err);
}

static eddy_status flat_dtype(const eddy_dtype **out, eddy_context *context, const char *format,
                              eddy_error *err) {
    int decimal[3];
    eddy_lane lane = EDDY_LANE_BIT;
    if (format[0] == 't')
        return temporal_dtype(out, context, format, err);
    if (parse_decimal(decimal, format))
        return eddy_dtype_decimal(out, context, decimal[0], decimal[1], false, err);
    if (eddy_arrow_number_lane(&lane, format))
        *out = eddy_dtype_primitive((eddy_ptype)lane, false);
    else if (strcmp(format, "n") == 0)
        *out = eddy_dtype_null();
    else if (strcmp(format, "b") == 0)
        *out = eddy_dtype_bool(false);
    else if (strcmp(format, "u") == 0 || strcmp(format, "U") == 0 || strcmp(format, "vu") == 0)
        *out = eddy_dtype_utf8(false);
    else if (strcmp(format, "z") == 0 || strcmp(format, "Z") == 0 || strcmp(format, "vz") == 0)
        *out = eddy_dtype_binary(false);
    else
        return refuse(format, err);
    return EDDY_OK;
}

static eddy_status union_tags(uint8_t **out, eddy_arena *arena, const char *format, size_t count,
                              eddy_error *err) {
    int *numbers = eddy_arena_zeroed(arena, count, sizeof *numbers);
    *out = eddy_arena_zeroed(arena, count, 1);
    if (numbers == NULL || *out == NULL)
        return eddy_fail_memory(err);
    if (parse_numbers(numbers, count, format + strlen("+us:")) != count)
        return eddy_fail(err, EDDY_EINVAL, "an Arrow union does not list a tag for each child");
    for (size_t i = 0; i < count; i++)
        (*out)[i] = (uint8_t)numbers[i];
    return EDDY_OK;
}

// A struct or a sparse union.
static eddy_status members_dtype(const eddy_dtype **out, eddy_arena *arena,
                                 const struct ArrowSchema *schema, unsigned depth,
                                 eddy_error *err) {
    size_t count = (size_t)schema->n_children;
    eddy_field *fields = eddy_arena_zeroed(arena, count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        fields[i].name = eddy_bytes_of(child->name != NULL ? child->name : "");
        eddy_status status = field_dtype(&fields[i].dtype, arena, child, depth, err);
        if (status != EDDY_OK && status != EDDY_ELIMIT)
            eddy_error_context(err, "field \"%.*s\"", EDDY_BYTES_ARGS(fields[i].name));
        EDDY_TRY(status);
    }
    if (strcmp(schema->format, "+s") == 0)
        return eddy_dtype_struct(out, arena->context, fields, count, false, err);
    uint8_t *tags = NULL;
    EDDY_TRY(union_tags(&tags, arena, schema->format, count, err));
    return eddy_dtype_union(out, arena->context, fields, tags, count, false, err);
}

// Any list, or a map.
static eddy_status elements_dtype(const eddy_dtype **out, eddy_arena *arena,
                                  const struct ArrowSchema *schema, unsigned depth,
                                  eddy_error *err) {
    const char *format = schema->format;
    int size = 0;
    bool is_map = strcmp(format, "+m") == 0;
    bool is_fixed = starts_with(format, "+w:") && parse_numbers(&size, 1, format + 3) == 1;
    const char *letter = format + (format[1] == 'v' ? 2 : 1);
    bool is_list = strcmp(letter, "l") == 0 || strcmp(letter, "L") == 0;
    if (!(is_map || is_fixed || is_list) || size < 0)
        return refuse(format, err);
    const eddy_dtype *element = NULL;
    EDDY_TRY(expect_children(schema, 1, err));
    EDDY_TRY(field_dtype(&element, arena, schema->children[0], depth, err));
    if (is_list)
        return eddy_dtype_list(out, arena->context, element, false, err);
    if (is_fixed)
        return eddy_dtype_fixed_size_list(out, arena->context, element, (uint32_t)size, false, err);
    if (element->kind != EDDY_KIND_STRUCT || element->field_count != 2)
        return eddy_fail(err, EDDY_EINVAL, "the entries of an Arrow map are not keys and values");
    const eddy_dtype *key = eddy_dtype_with_nullable(element->fields[0].dtype, false);
    bool is_sorted = schema->flags & ARROW_FLAG_MAP_KEYS_SORTED;
    return eddy_dtype_map(out, arena->context, key, element->fields[1].dtype, is_sorted, false,
                          err);
}

// The type of the codes of a dictionary, or of the ends of runs.
static eddy_status expect_integers(const char *format, eddy_error *err) {
    eddy_lane lane = EDDY_LANE_BIT;
    if (format[0] != 'd' && eddy_arrow_number_lane(&lane, format) && eddy_lane_is_integer(lane))
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL, "Arrow indices have the format \"%.40s\"", format);
}

static eddy_status storage_dtype(const eddy_dtype **out, eddy_arena *arena,
                                 const struct ArrowSchema *schema, unsigned depth,
                                 eddy_error *err) {
    const char *format = schema->format;
    if (schema->dictionary != NULL) {
        EDDY_TRY(expect_integers(format, err));
        return field_dtype(out, arena, schema->dictionary, depth, err);
    }
    if (strcmp(format, "+r") == 0) {
        EDDY_TRY(expect_children(schema, 2, err));
        EDDY_TRY(expect_integers(schema->children[0]->format, err));
        return field_dtype(out, arena, schema->children[1], depth, err);
    }
    if (format[0] != '+')
        EDDY_TRY(flat_dtype(out, arena->context, format, err));
    else if (strcmp(format, "+s") == 0 || starts_with(format, "+us:"))
        EDDY_TRY(members_dtype(out, arena, schema, depth, err));
    else
        EDDY_TRY(elements_dtype(out, arena, schema, depth, err));
    return eddy_dtype_tie(arena, *out, err);
}

static eddy_bytes next_string(const char **rest) {
    eddy_bytes string = {(const uint8_t *)*rest + sizeof(int32_t), eddy_load_u32(*rest)};
    *rest += sizeof(int32_t) + string.size;
    return string;
}

static eddy_bytes find_metadata(const struct ArrowSchema *schema, const char *wanted) {
    if (schema->metadata == NULL)
        return (eddy_bytes){0};
    const char *rest = schema->metadata + sizeof(int32_t);
    for (uint32_t left = eddy_load_u32(schema->metadata); left > 0; left--) {
        eddy_bytes key = next_string(&rest);
        eddy_bytes value = next_string(&rest);
        if (eddy_bytes_are(key, wanted))
            return value;
    }
    return (eddy_bytes){0};
}

eddy_bytes eddy_arrow_extension_name(const struct ArrowSchema *schema) {
    return find_metadata(schema, EDDY_ARROW_NAME_KEY);
}

static bool is_variant_storage(const eddy_dtype *storage) {
    size_t metadata = eddy_dtype_find_field(storage, eddy_bytes_of("metadata"));
    size_t value = eddy_dtype_find_field(storage, eddy_bytes_of("value"));
    size_t typed_value = eddy_dtype_find_field(storage, eddy_bytes_of("typed_value"));
    if (storage->kind != EDDY_KIND_STRUCT || metadata == SIZE_MAX ||
        storage->fields[metadata].dtype->kind != EDDY_KIND_BINARY)
        return false;
    if (value == SIZE_MAX)
        return typed_value != SIZE_MAX;
    return storage->fields[value].dtype->kind == EDDY_KIND_BINARY;
}

static eddy_status extension_dtype(const eddy_dtype **out, eddy_arena *arena,
                                   const struct ArrowSchema *schema, eddy_bytes name,
                                   unsigned depth, eddy_error *err) {
    eddy_bytes metadata = find_metadata(schema, EDDY_ARROW_METADATA_KEY);
    const eddy_dtype *storage = eddy_dtype_null();
    if (eddy_bytes_are(name, EDDY_ARROW_UUID) && strcmp(schema->format, "w:16") == 0) {
        const eddy_dtype *byte = eddy_dtype_primitive(EDDY_U8, false);
        EDDY_TRY(eddy_dtype_fixed_size_list(&storage, arena->context, byte, 16, false, err));
        EDDY_TRY(eddy_dtype_tie(arena, storage, err));
        name = eddy_bytes_of("vortex.uuid");
        metadata = (eddy_bytes){0};
    } else {
        EDDY_TRY(storage_dtype(&storage, arena, schema, depth, err));
    }
    if (eddy_bytes_are(name, EDDY_ARROW_VARIANT)) {
        if (!is_variant_storage(storage))
            return eddy_fail(err, EDDY_EINVAL, "%s is not a struct of binary metadata and values",
                             EDDY_ARROW_VARIANT);
        *out = eddy_dtype_variant(false);
        return EDDY_OK;
    }
    if (eddy_bytes_are(name, EDDY_ARROW_JSON)) {
        name = eddy_bytes_of("vortex.json");
        metadata = (eddy_bytes){0};
    }
    EDDY_TRY(eddy_dtype_extension(out, arena->context, name, storage, metadata, err));
    return eddy_dtype_tie(arena, *out, err);
}

static eddy_status field_dtype(const eddy_dtype **out, eddy_arena *arena,
                               const struct ArrowSchema *schema, unsigned depth, eddy_error *err) {
    if (depth > EDDY_MAX_DTYPE_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "an Arrow type nests more than %d deep",
                         EDDY_MAX_DTYPE_DEPTH);
    if (schema->format == NULL || schema->n_children < 0)
        return eddy_fail(err, EDDY_EINVAL, "an Arrow schema is malformed");
    eddy_bytes name = eddy_arrow_extension_name(schema);
    EDDY_TRY(name.size > 0 ? extension_dtype(out, arena, schema, name, depth + 1, err)
                           : storage_dtype(out, arena, schema, depth + 1, err));
    *out = eddy_dtype_with_nullable(*out, schema->flags & ARROW_FLAG_NULLABLE);
    return EDDY_OK;
}

eddy_status eddy_dtype_from_arrow(const eddy_dtype **out, eddy_context *context,
                                  const struct ArrowSchema *schema, eddy_error *err) {
    *out = NULL;
    if (schema->release == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the Arrow schema has been released");
    eddy_arena arena = {.context = context};
    const eddy_dtype *dtype = NULL;
    eddy_status status = field_dtype(&dtype, &arena, schema, 0, err);
    if (status == EDDY_OK)
        *out = eddy_dtype_retain(dtype);
    eddy_arena_reset(&arena);
    return status;
}
