#include "arrow/fields.h"

#include "array/array.h"
#include "array/edition.h"

enum {
    // Earlier releases cannot give Arrow a timestamp that has a time zone.
    FIRST_READER_OF_ZONES = 48
};

static void release_nothing(struct ArrowSchema *field) {
    (void)field;
}

struct ArrowSchema *eddy_field_new(eddy_arena *arena, const char *format, size_t child_count) {
    struct ArrowSchema *field = eddy_arena_zeroed(arena, 1, sizeof *field);
    void *children = eddy_arena_zeroed(arena, child_count, sizeof(void *));
    if (field == NULL || children == NULL || format == NULL)
        return NULL;
    field->format = format;
    field->name = "";
    field->n_children = (int64_t)child_count;
    field->children = (struct ArrowSchema **)children;
    field->release = release_nothing;
    return field;
}

eddy_bytes eddy_field_metadata(const struct ArrowSchema *field) {
    const uint8_t *start = (const uint8_t *)field->metadata;
    if (start == NULL || eddy_load_u32(start) == 0)
        return (eddy_bytes){0};
    size_t size = sizeof(uint32_t);
    for (uint64_t left = 2 * (uint64_t)eddy_load_u32(start); left > 0; left--)
        size += sizeof(uint32_t) + eddy_load_u32(start + size);
    return (eddy_bytes){start, size};
}

// Producers differ on whether a decimal's format spells out the default width.
static eddy_bytes usual_format(const char *format) {
    eddy_bytes text = eddy_bytes_of(format);
    const char *last = strrchr(format, ',');
    if (format[0] == 'd' && last != strchr(format, ',') && strcmp(last, ",128") == 0)
        text.size = (size_t)(last - format);
    return text;
}

static eddy_status copy_field(struct ArrowSchema **out, eddy_arena *arena,
                              const struct ArrowSchema *schema, unsigned depth, eddy_error *err) {
    if (depth > EDDY_MAX_DTYPE_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "an Arrow type nests more than %d deep",
                         EDDY_MAX_DTYPE_DEPTH);
    if (schema->format == NULL || schema->n_children < 0)
        return eddy_fail(err, EDDY_EINVAL, "an Arrow schema is malformed");
    const char *format = eddy_arena_text(arena, usual_format(schema->format));
    struct ArrowSchema *field = *out = eddy_field_new(arena, format, (size_t)schema->n_children);
    if (field == NULL)
        return eddy_fail_memory(err);
    field->flags = schema->flags;
    if (schema->name != NULL)
        field->name = eddy_arena_text(arena, eddy_bytes_of(schema->name));
    eddy_bytes metadata = eddy_field_metadata(schema);
    if (metadata.size > 0)
        field->metadata = eddy_arena_text(arena, metadata);
    if (field->name == NULL || (metadata.size > 0 && field->metadata == NULL))
        return eddy_fail_memory(err);
    for (int64_t i = 0; i < schema->n_children; i++)
        EDDY_TRY(copy_field(&field->children[i], arena, schema->children[i], depth + 1, err));
    if (schema->dictionary == NULL)
        return EDDY_OK;
    return copy_field(&field->dictionary, arena, schema->dictionary, depth + 1, err);
}

eddy_status eddy_field_copy(struct ArrowSchema **out, eddy_arena *arena,
                            const struct ArrowSchema *schema, eddy_error *err) {
    if (schema->release == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the Arrow schema has been released");
    return copy_field(out, arena, schema, 0, err);
}

// The format of what stands in for a type that Vortex lacks, or NULL.
static const char *stand_in(const char *format) {
    if (eddy_arrow_fixed_width(format) >= 0)
        return "z";
    if (eddy_arrow_is_duration(format) || strcmp(format, "tiD") == 0)
        return "l";
    return strcmp(format, "tiM") == 0 ? "i" : NULL;
}

static bool is_uuid(const struct ArrowSchema *field) {
    return eddy_field_is(field, "w:16") &&
           eddy_bytes_are(eddy_arrow_extension_name(field), EDDY_ARROW_UUID);
}

// Vortex refuses a file with an extension that it does not know.
static bool keeps_extension(const struct ArrowSchema *field, unsigned oldest_reader) {
    eddy_bytes name = eddy_arrow_extension_name(field);
    if (eddy_bytes_are(name, EDDY_ARROW_JSON))
        return oldest_reader >= EDDY_DEFAULT_READER && field->dictionary == NULL &&
               field->n_children == 0;
    if (is_uuid(field))
        return eddy_release_reads(oldest_reader, "vortex.map"); // They came in one edition.
    return eddy_bytes_are(name, EDDY_ARROW_VARIANT);
}

static void turn_into_storage(struct ArrowSchema *field, unsigned oldest_reader) {
    if (!keeps_extension(field, oldest_reader)) {
        field->metadata = NULL;
        if (stand_in(field->format) != NULL)
            field->format = stand_in(field->format);
    }
    if (eddy_arrow_is_timestamp(field->format) && oldest_reader < FIRST_READER_OF_ZONES)
        ((char *)field->format)[strlen("tss:")] = '\0'; // The text is this copy's own.
    if (eddy_field_is(field, "+m") && !eddy_release_reads(oldest_reader, "vortex.map"))
        field->format = "+l";
    for (int64_t i = 0; i < field->n_children; i++)
        turn_into_storage(field->children[i], oldest_reader);
    if (field->dictionary != NULL)
        turn_into_storage(field->dictionary, oldest_reader);
}

eddy_status eddy_field_stored_dtype(const eddy_dtype **out, eddy_arena *arena,
                                    const struct ArrowSchema *schema, unsigned oldest_reader,
                                    eddy_error *err) {
    eddy_arena scratch = {.context = arena->context};
    struct ArrowSchema *storage = NULL;
    eddy_status status = eddy_field_copy(&storage, &scratch, schema, err);
    if (status == EDDY_OK) {
        turn_into_storage(storage, oldest_reader);
        status = eddy_dtype_from_arrow(out, arena->context, storage, err);
    }
    eddy_arena_reset(&scratch);
    return status == EDDY_OK ? eddy_dtype_tie(arena, *out, err) : status;
}

const struct ArrowSchema *eddy_field_values(const struct ArrowSchema *field) {
    while (field->dictionary != NULL || eddy_field_is(field, "+r"))
        field = field->dictionary != NULL ? field->dictionary : field->children[1];
    return field;
}

static bool has_stand_in(const struct ArrowSchema *field) {
    return field != NULL && stand_in(field->format) != NULL && !is_uuid(field);
}

bool eddy_fields_mean_the_same(const struct ArrowSchema *left, const struct ArrowSchema *right) {
    if (left == NULL)
        return right == NULL || eddy_fields_mean_the_same(right, NULL);
    left = eddy_field_values(left);
    right = right != NULL ? eddy_field_values(right) : NULL;
    if (has_stand_in(left) || has_stand_in(right) ||
        (right != NULL && eddy_arrow_is_timestamp(left->format)))
        return right != NULL && eddy_field_is(left, right->format);
    for (int64_t i = 0; i < left->n_children; i++) {
        bool has_pair = right != NULL && i < right->n_children;
        if (!eddy_fields_mean_the_same(left->children[i], has_pair ? right->children[i] : NULL))
            return false;
    }
    return true;
}

uint64_t eddy_field_index_capacity(const struct ArrowSchema *field) {
    eddy_lane lane = EDDY_LANE_I32;
    (void)eddy_arrow_number_lane(&lane, field->format);
    size_t bits = 8 * eddy_lane_size(lane) - !eddy_lane_is_unsigned(lane);
    return (uint64_t)1 << EDDY_MIN(bits, 31);
}
