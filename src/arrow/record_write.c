#include "arrow/record.h"
#include "arrow/value_set.h"
#include "encodings/dict.h"
#include "encodings/finish/parts.h"
#include "encodings/runend.h"
#include "engine/run.h"
#include "wire/protobuf_writer.h"

// The values of a dictionary are in the file already. Keeping them again buys only their order and
// those that no row uses, which is worth much only where the order has a meaning.
enum {
    MAX_UNORDERED_BYTES = 16 << 10,
    MAX_ORDERED_BYTES = 16 << 20
};

static bool is_variant(const struct ArrowSchema *field) {
    return eddy_bytes_are(eddy_arrow_extension_name(field), EDDY_ARROW_VARIANT);
}

eddy_status eddy_record_start(struct ArrowSchema *schema, eddy_arena *arena, eddy_error *err) {
    for (int64_t i = 0; i < schema->n_children; i++)
        EDDY_TRY(eddy_record_start(schema->children[i], arena, err));
    if (schema->dictionary == NULL)
        return EDDY_OK;
    eddy_value_set *set = NULL;
    EDDY_TRY(eddy_value_set_new(&set, arena, err));
    schema->private_data = set;
    return eddy_record_start(schema->dictionary, arena, err);
}

// Values that come back in another order must not be called ordered.
static void forget_values(struct ArrowSchema *field) {
    eddy_value_set_release(field->private_data);
    field->private_data = NULL;
    field->flags &= ~(int64_t)ARROW_FLAG_DICTIONARY_ORDERED;
}

static bool is_too_large(const struct ArrowSchema *field, uint64_t count, uint64_t heap_size) {
    bool is_ordered = field->flags & ARROW_FLAG_DICTIONARY_ORDERED;
    return count > eddy_field_index_capacity(field) ||
           count * sizeof(eddy_view) + heap_size >
               (is_ordered ? MAX_ORDERED_BYTES : MAX_UNORDERED_BYTES);
}

static eddy_status collect_values(struct ArrowSchema *field, const eddy_array *values,
                                  eddy_error *err) {
    eddy_value_set *set = field->private_data;
    if (!eddy_value_set_takes(values->dtype) || is_too_large(field, values->length, 0)) {
        forget_values(field);
        return EDDY_OK;
    }
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_array_materialize(&plain, values, EDDY_STRINGS_VIEW, err));
    eddy_status status = EDDY_OK;
    for (uint64_t row = 0; row < plain->length && status == EDDY_OK; row++) {
        if (!eddy_plain_is_valid(plain, row))
            continue;
        // Arrow's producers may leave anything in an entry that no row uses.
        eddy_bytes value = eddy_value_bytes(plain, row);
        if (!eddy_value_is_sound(value, plain->dtype))
            continue;
        if (value.size <= MAX_ORDERED_BYTES)
            status = eddy_value_set_add(set, value, err);
        if (value.size > MAX_ORDERED_BYTES || is_too_large(field, set->count, set->heap.size)) {
            forget_values(field);
            break;
        }
    }
    eddy_array_release(plain);
    return status;
}

eddy_status eddy_record_observe(struct ArrowSchema *schema, const eddy_array *imported,
                                eddy_error *err) {
    bool is_dictionary = imported->encoding == &eddy_encoding_dict;
    if (is_dictionary && schema->private_data != NULL)
        EDDY_TRY(collect_values(schema, imported->children[1], err));
    if (schema->dictionary != NULL)
        return eddy_record_observe(schema->dictionary,
                                   is_dictionary ? imported->children[1] : imported, err);
    if (is_dictionary || imported->encoding == &eddy_encoding_runend)
        return eddy_record_observe(schema, imported->children[1], err);
    if (eddy_field_is(schema, "+r"))
        return eddy_record_observe(schema->children[1], imported, err);
    for (int64_t i = 0; i < schema->n_children && !is_variant(schema); i++)
        EDDY_TRY(eddy_record_observe(schema->children[i], imported->children[i], err));
    return EDDY_OK;
}

static bool is_usual(const struct ArrowSchema *field, const struct ArrowSchema *usual) {
    if (field->dictionary != NULL || !eddy_field_is(field, usual->format) ||
        field->n_children != usual->n_children ||
        !eddy_bytes_equal(eddy_field_metadata(field), eddy_field_metadata(usual)))
        return false;
    for (int64_t i = 0; i < field->n_children; i++) {
        if (strcmp(field->children[i]->name, usual->children[i]->name) != 0 ||
            !is_usual(field->children[i], usual->children[i]))
            return false;
    }
    return true;
}

typedef enum role {
    COLUMN,  // The dtype has its name and says whether it is nullable,
    MEMBER,  // as it does for a field of a struct.
    NAMED,   // Only the record has its name.
    ENTRIES, // Those of a map, whose fields are named too.
} role;

static void put_field(eddy_proto_writer *out, uint32_t number, const struct ArrowSchema *field,
                      role part) {
    size_t begun = eddy_proto_begin(out, number);
    eddy_proto_put_bytes(out, EDDY_FIELD_FORMAT, eddy_bytes_of(field->format));
    if (part >= NAMED && field->name[0] != '\0')
        eddy_proto_put_bytes(out, EDDY_FIELD_NAME, eddy_bytes_of(field->name));
    if (field->metadata != NULL)
        eddy_proto_put_bytes(out, EDDY_FIELD_METADATA, eddy_field_metadata(field));
    int64_t implied = part >= NAMED ? 0 : ARROW_FLAG_NULLABLE;
    eddy_proto_put_uint(out, EDDY_FIELD_FLAGS, (uint64_t)(field->flags & ~implied));

    role below = eddy_field_is(field, "+s") && part != ENTRIES ? MEMBER : NAMED;
    if (eddy_field_is(field, "+m"))
        below = ENTRIES;
    for (int64_t i = 0; i < field->n_children && !is_variant(field); i++)
        put_field(out, EDDY_FIELD_CHILD, field->children[i], below);
    if (field->dictionary != NULL)
        put_field(out, EDDY_FIELD_VALUES, field->dictionary, NAMED);
    eddy_proto_end(out, begun);
}

static void put_dictionaries(eddy_proto_writer *out, const struct ArrowSchema *field) {
    for (int64_t i = 0; i < field->n_children && !is_variant(field); i++)
        put_dictionaries(out, field->children[i]);
    if (field->dictionary == NULL)
        return;
    const eddy_value_set *set = field->private_data;
    size_t begun = eddy_proto_begin(out, EDDY_COLUMN_DICTIONARY);
    for (size_t code = 0; set != NULL && code < set->count; code++)
        eddy_proto_put_bytes(out, EDDY_DICTIONARY_VALUE, eddy_value_set_at(set, code));
    eddy_proto_end(out, begun);
    put_dictionaries(out, field->dictionary);
}

static void put_column(eddy_proto_writer *out, int64_t index, const struct ArrowSchema *field,
                       const struct ArrowSchema *usual) {
    if (is_usual(field, usual))
        return;
    size_t begun = eddy_proto_begin(out, EDDY_RECORD_COLUMN);
    eddy_proto_put_uint(out, EDDY_COLUMN_INDEX, (uint64_t)index);
    put_field(out, EDDY_COLUMN_FIELD, field, COLUMN);
    put_dictionaries(out, field);
    eddy_proto_end(out, begun);
}

eddy_status eddy_record_write(eddy_bytes *out, eddy_arena *arena, const struct ArrowSchema *schema,
                              const eddy_dtype *dtype, eddy_error *err) {
    struct ArrowSchema usual;
    EDDY_TRY(eddy_dtype_to_arrow(&usual, arena->context, dtype, EDDY_STRINGS_PLAIN, err));
    eddy_proto_writer record = {.arena = arena};
    eddy_proto_put_uint(&record, EDDY_RECORD_VERSION, EDDY_CURRENT_RECORD);
    size_t empty_size = record.size;
    if (dtype->kind == EDDY_KIND_STRUCT) {
        const struct ArrowSchema *table = eddy_field_values(schema);
        if (table->metadata != NULL)
            eddy_proto_put_bytes(&record, EDDY_RECORD_METADATA, eddy_field_metadata(table));
        for (int64_t i = 0; i < table->n_children; i++)
            put_column(&record, i, table->children[i], usual.children[i]);
    } else {
        put_column(&record, 0, schema, &usual);
    }
    usual.release(&usual);
    if (record.size == empty_size)
        record.size = 0;
    return eddy_proto_finish(out, &record, err);
}
