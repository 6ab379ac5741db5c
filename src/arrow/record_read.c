// Reading a record, which is as untrusted as the rest of its file. Each field is checked against
// the dtype as it is read.
#include <stdio.h>

#include "arrow/export.h"
#include "arrow/record.h"
#include "arrow/value_set.h"
#include "base/utf8.h"
#include "encodings/nested/nested.h"
#include "wire/protobuf.h"

enum {
    KNOWN_FLAGS = ARROW_FLAG_DICTIONARY_ORDERED | ARROW_FLAG_NULLABLE | ARROW_FLAG_MAP_KEYS_SORTED
};

typedef struct reader {
    eddy_arena *arena;
    eddy_strings strings;
    unsigned depth;
    eddy_error *err;
} reader;

// What a field's message holds, but for its children.
typedef struct message {
    eddy_bytes part[EDDY_FIELD_VALUES + 1];
    uint64_t flags;
    size_t child_count;
} message;

static eddy_status fail_record(eddy_error *err) {
    return eddy_fail_corrupt(err, "the recorded Arrow schema does not fit the file's types");
}

// Takes fields off `*rest` up to the next of that number. At the end, `out->number` is 0.
static eddy_status next_of(eddy_proto_field *out, eddy_bytes *rest, uint32_t number,
                           eddy_error *err) {
    while (rest->size > 0) {
        EDDY_TRY(eddy_proto_next_field(out, rest, err));
        if (out->number == number)
            return EDDY_OK;
    }
    *out = (eddy_proto_field){0};
    return EDDY_OK;
}

static bool is_sound_metadata(eddy_bytes bytes) {
    if (bytes.size < sizeof(uint32_t))
        return bytes.size == 0;
    size_t used = sizeof(uint32_t);
    for (uint64_t left = 2 * (uint64_t)eddy_load_u32(bytes.data); left > 0; left--) {
        if (used + sizeof(uint32_t) > bytes.size)
            return false;
        used += sizeof(uint32_t) + eddy_load_u32(bytes.data + used);
    }
    return used == bytes.size && used <= INT32_MAX;
}

static bool is_sound_text(eddy_bytes text) {
    return text.size == 0 || (eddy_utf8_is_valid(text) && memchr(text.data, 0, text.size) == NULL);
}

eddy_status eddy_record_read(eddy_record *out, eddy_arena *arena, eddy_bytes bytes,
                             size_t column_count, eddy_error *err) {
    *out = (eddy_record){0};
    eddy_proto_field item;
    EDDY_TRY(next_of(&item, &bytes, EDDY_RECORD_VERSION, err));
    if (item.value != EDDY_CURRENT_RECORD)
        return EDDY_OK;
    while (bytes.size > 0) {
        EDDY_TRY(eddy_proto_next_field(&item, &bytes, err));
        if (item.number == EDDY_RECORD_METADATA)
            out->metadata = item.bytes;
        if (item.number != EDDY_RECORD_COLUMN)
            continue;
        if (out->columns == NULL)
            out->columns = eddy_arena_zeroed(arena, column_count, sizeof *out->columns);
        if (out->columns == NULL)
            return eddy_fail_memory(err);
        eddy_proto_message column;
        EDDY_TRY(eddy_proto_parse(&column, item.bytes, err));
        uint64_t index = column.field[EDDY_COLUMN_INDEX].value;
        if (index >= column_count)
            return fail_record(err);
        out->columns[index] =
            (eddy_record_column){column.field[EDDY_COLUMN_FIELD].bytes, item.bytes};
    }
    return is_sound_metadata(out->metadata) ? EDDY_OK : fail_record(err);
}

static eddy_status parse_field(message *out, eddy_bytes bytes, eddy_error *err) {
    *out = (message){0};
    while (bytes.size > 0) {
        eddy_proto_field item;
        EDDY_TRY(eddy_proto_next_field(&item, &bytes, err));
        if (item.number < EDDY_COUNT_OF(out->part))
            out->part[item.number] = item.bytes;
        if (item.number == EDDY_FIELD_FLAGS)
            out->flags = item.value & KNOWN_FLAGS;
        out->child_count += item.number == EDDY_FIELD_CHILD;
    }
    bool is_sound = is_sound_text(out->part[EDDY_FIELD_FORMAT]) &&
                    is_sound_text(out->part[EDDY_FIELD_NAME]) &&
                    is_sound_metadata(out->part[EDDY_FIELD_METADATA]);
    return is_sound ? EDDY_OK : fail_record(err);
}

static bool is_any_of(const struct ArrowSchema *field, const char *const *formats) {
    while (*formats != NULL && !eddy_field_is(field, *formats))
        formats++;
    return *formats != NULL;
}

#define IS_ANY_OF(field, ...) is_any_of((field), (const char *const[]){__VA_ARGS__, NULL})

static bool fits_decimal(const struct ArrowSchema *field, const eddy_dtype *dtype) {
    char start[32];
    size_t size = (size_t)snprintf(start, sizeof start, "d:%d,%d", dtype->precision, dtype->scale);
    if (strncmp(field->format, start, size) != 0)
        return false;
    const char *width = field->format + size;
    return (dtype->precision <= 9 && strcmp(width, ",32") == 0) ||
           (dtype->precision <= 18 && strcmp(width, ",64") == 0) || strcmp(width, ",256") == 0;
}

// Whether the field is another way to lay out, or to read, values of `dtype`.
static bool is_other_form(const struct ArrowSchema *field, const eddy_dtype *dtype) {
    if (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP && dtype->zone.size == 0)
        return eddy_arrow_is_timestamp(field->format) &&
               field->format[2] == EDDY_ARROW_UNITS[dtype->unit];
    switch (dtype->kind == EDDY_KIND_EXTENSION && dtype->temporal == EDDY_TEMPORAL_NONE
                ? dtype->storage->kind
                : dtype->kind) {
    case EDDY_KIND_UTF8:
        return IS_ANY_OF(field, "U", "vu");
    case EDDY_KIND_BINARY:
        return IS_ANY_OF(field, "Z", "vz") || eddy_arrow_fixed_width(field->format) >= 0;
    case EDDY_KIND_DECIMAL:
        return fits_decimal(field, dtype->storage);
    case EDDY_KIND_PRIMITIVE:
        if (dtype->lane == EDDY_LANE_I64)
            return eddy_arrow_is_duration(field->format) || eddy_field_is(field, "tiD");
        return dtype->lane == EDDY_LANE_I32 && eddy_field_is(field, "tiM");
    case EDDY_KIND_LIST: {
        const eddy_dtype *entry = dtype->storage->element;
        bool has_entries = entry->kind == EDDY_KIND_STRUCT && entry->field_count == 2 &&
                           !entry->is_nullable && !entry->fields[0].dtype->is_nullable;
        return IS_ANY_OF(field, "+L", "+vl", "+vL") || (has_entries && eddy_field_is(field, "+m"));
    }
    default:
        return false;
    }
}

static eddy_status check_format(const reader *self, const struct ArrowSchema *field,
                                const eddy_dtype *dtype) {
    if (is_other_form(field, dtype))
        return EDDY_OK;
    size_t size = eddy_arrow_format(NULL, 0, dtype) + 1;
    char *usual = eddy_arena_allocate(self->arena, size);
    if (usual == NULL)
        return eddy_fail_memory(self->err);
    eddy_arrow_format(usual, size, dtype);
    bool is_sound = dtype->storage->kind != EDDY_KIND_UNION && dtype->list_size <= INT32_MAX;
    return is_sound && eddy_field_is(field, usual) ? EDDY_OK : fail_record(self->err);
}

static void override_strings(struct ArrowSchema *field, eddy_strings strings) {
    if (strings != EDDY_STRINGS_DEFAULT && IS_ANY_OF(field, "u", "U", "vu"))
        field->format = strings == EDDY_STRINGS_VIEW ? "vu" : "u";
    if (strings != EDDY_STRINGS_DEFAULT && IS_ANY_OF(field, "z", "Z", "vz"))
        field->format = strings == EDDY_STRINGS_VIEW ? "vz" : "z";
}

static void take_nullability(struct ArrowSchema *field, const eddy_dtype *dtype) {
    field->flags &= ~(int64_t)ARROW_FLAG_NULLABLE;
    field->flags |= dtype->is_nullable ? ARROW_FLAG_NULLABLE : 0;
}

static eddy_status read_field(struct ArrowSchema **out, reader self, eddy_bytes bytes,
                              const eddy_dtype *dtype);

// A variant is stored whole, however it was shredded.
static eddy_status add_variant_parts(struct ArrowSchema *field, const reader *self,
                                     const eddy_dtype *dtype) {
    for (size_t i = 0; i < 2; i++) {
        struct ArrowSchema *part = field->children[i] = eddy_field_new(self->arena, "z", 0);
        if (part == NULL)
            return eddy_fail_memory(self->err);
        part->name = i == 0 ? "metadata" : "value";
        take_nullability(part, eddy_member_dtype(dtype, i));
        override_strings(part, self->strings);
    }
    return EDDY_OK;
}

static eddy_status read_runs(struct ArrowSchema *field, const reader *self, eddy_bytes bytes,
                             const eddy_dtype *dtype) {
    eddy_proto_field ends;
    eddy_proto_field values;
    eddy_proto_field format;
    EDDY_TRY(next_of(&ends, &bytes, EDDY_FIELD_CHILD, self->err));
    EDDY_TRY(next_of(&values, &bytes, EDDY_FIELD_CHILD, self->err));
    eddy_bytes rest = ends.bytes;
    EDDY_TRY(next_of(&format, &rest, EDDY_FIELD_FORMAT, self->err));
    eddy_ptype ptype = eddy_bytes_are(format.bytes, "s")   ? EDDY_I16
                       : eddy_bytes_are(format.bytes, "i") ? EDDY_I32
                                                           : EDDY_I64;
    if (field->n_children != 2)
        return fail_record(self->err);
    const eddy_dtype *end = eddy_dtype_primitive(ptype, false);
    EDDY_TRY(read_field(&field->children[0], *self, ends.bytes, end));
    take_nullability(field->children[0], end);
    if (field->children[0]->dictionary != NULL || !IS_ANY_OF(field->children[0], "s", "i", "l"))
        return fail_record(self->err);
    return read_field(&field->children[1], *self, values.bytes, dtype);
}

static eddy_status read_children(struct ArrowSchema *field, const reader *self, eddy_bytes bytes,
                                 const eddy_dtype *dtype) {
    const eddy_dtype *storage = dtype->storage;
    size_t count = storage->element != NULL ? !eddy_arrow_is_uuid(dtype) : storage->field_count;
    if ((size_t)field->n_children != count)
        return fail_record(self->err);
    for (size_t i = 0; i < count; i++) {
        const eddy_dtype *type = storage->element ? storage->element : storage->fields[i].dtype;
        eddy_proto_field item;
        EDDY_TRY(next_of(&item, &bytes, EDDY_FIELD_CHILD, self->err));
        EDDY_TRY(read_field(&field->children[i], *self, item.bytes, type));
        struct ArrowSchema *child = field->children[i];
        take_nullability(child, type);
        if (storage->element == NULL && child->name[0] == '\0')
            child->name = (const char *)storage->fields[i].name.data;
    }
    if (eddy_field_is(field, "+m") && !eddy_field_is(field->children[0], "+s"))
        return fail_record(self->err);
    return EDDY_OK;
}

static eddy_status read_field(struct ArrowSchema **out, reader self, eddy_bytes bytes,
                              const eddy_dtype *dtype) {
    message parts;
    EDDY_TRY(parse_field(&parts, bytes, self.err));
    if (++self.depth > EDDY_MAX_DTYPE_DEPTH + 1)
        return fail_record(self.err);
    const char *format = eddy_arena_text(self.arena, parts.part[EDDY_FIELD_FORMAT]);
    bool is_variant = dtype->storage->kind == EDDY_KIND_VARIANT &&
                      eddy_bytes_are(parts.part[EDDY_FIELD_FORMAT], "+s");
    struct ArrowSchema *field = *out =
        eddy_field_new(self.arena, format, is_variant ? 2 : parts.child_count);
    if (field == NULL)
        return eddy_fail_memory(self.err);
    field->name = eddy_arena_text(self.arena, parts.part[EDDY_FIELD_NAME]);
    if (field->name == NULL)
        return eddy_fail_memory(self.err);
    if (parts.part[EDDY_FIELD_METADATA].size > 0)
        field->metadata = (const char *)parts.part[EDDY_FIELD_METADATA].data;
    field->flags = (int64_t)parts.flags | (dtype->is_nullable ? ARROW_FLAG_NULLABLE : 0);

    // Another's extension may accept only the storage that it was written with.
    eddy_bytes extension = eddy_arrow_extension_name(field);
    if (extension.size > 0 && !is_variant && !eddy_bytes_are(extension, EDDY_ARROW_JSON))
        self.strings = EDDY_STRINGS_DEFAULT;
    if (parts.part[EDDY_FIELD_VALUES].size > 0) {
        if (field->n_children > 0 || !IS_ANY_OF(field, "c", "s", "i", "l", "C", "S", "I", "L"))
            return fail_record(self.err);
        return read_field(&field->dictionary, self, parts.part[EDDY_FIELD_VALUES], dtype);
    }
    if (eddy_field_is(field, "+r"))
        return read_runs(field, &self, bytes, dtype);
    EDDY_TRY(check_format(&self, field, dtype));
    override_strings(field, self.strings);
    return is_variant ? add_variant_parts(field, &self, dtype->storage)
                      : read_children(field, &self, bytes, dtype);
}

eddy_status eddy_record_field(struct ArrowSchema **out, eddy_arena *arena,
                              const eddy_record_column *column, const eddy_dtype *dtype,
                              eddy_strings strings, eddy_error *err) {
    reader self = {.arena = arena, .strings = strings, .err = err};
    EDDY_TRY(read_field(out, self, column->field, dtype));
    take_nullability(*out, dtype);
    return EDDY_OK;
}

static eddy_status add_dictionary(struct ArrowSchema *field, eddy_arena *arena, eddy_bytes values,
                                  const eddy_dtype *dtype, eddy_error *err) {
    eddy_value_set *set = field->private_data;
    if (set == NULL)
        EDDY_TRY(eddy_value_set_new(&set, arena, err));
    field->private_data = set;
    for (;;) {
        eddy_proto_field value;
        EDDY_TRY(next_of(&value, &values, EDDY_DICTIONARY_VALUE, err));
        if (value.number == 0)
            break;
        if (!eddy_value_is_sound(value.bytes, dtype))
            return fail_record(err);
        EDDY_TRY(eddy_value_set_add(set, value.bytes, err));
    }
    // Several files may have more between them than the indices can reach.
    if (set->count > eddy_field_index_capacity(field))
        field->flags &= ~(int64_t)ARROW_FLAG_DICTIONARY_ORDERED;
    return EDDY_OK;
}

static eddy_status add_values(struct ArrowSchema *field, eddy_arena *arena, eddy_bytes *rest,
                              const eddy_dtype *dtype, eddy_error *err) {
    if (field->dictionary != NULL) {
        eddy_proto_field values;
        EDDY_TRY(next_of(&values, rest, EDDY_COLUMN_DICTIONARY, err));
        EDDY_TRY(add_dictionary(field, arena, values.bytes, dtype, err));
        return add_values(field->dictionary, arena, rest, dtype, err);
    }
    if (eddy_field_is(field, "+r"))
        return add_values(field->children[1], arena, rest, dtype, err);
    const eddy_dtype *storage = dtype->storage;
    for (int64_t i = 0; i < field->n_children && storage->kind != EDDY_KIND_VARIANT; i++) {
        const eddy_dtype *type = storage->element ? storage->element : storage->fields[i].dtype;
        EDDY_TRY(add_values(field->children[i], arena, rest, type, err));
    }
    return EDDY_OK;
}

eddy_status eddy_record_add_values(struct ArrowSchema *field, eddy_arena *arena,
                                   const eddy_record_column *column, const eddy_dtype *dtype,
                                   eddy_error *err) {
    eddy_bytes rest = column->whole;
    return add_values(field, arena, &rest, dtype, err);
}
