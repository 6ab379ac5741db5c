// Dtypes as Arrow schemas.
#include "arrow/export.h"
#include "arrow/fields.h"
#include "encodings/nested/nested.h"
#include "encodings/plain.h"
#include "types/extension.h"
#include "types/interval.h"

typedef struct field {
    const char *name;
    const eddy_dtype *dtype;
    const eddy_array *plain; // If there is one, it decides between Arrow's layouts.
    eddy_strings strings;
    const struct ArrowSchema *given;  // If there is one, it is copied, and `dtype` is not used.
    eddy_bytes metadata;              // Of a table.
    const eddy_arrow_column *columns; // Of a table.
} field;

// One allocation for each schema: this, the children, pointers to those, and then the text.
typedef struct holder {
    eddy_context *context;
    size_t size;
    struct ArrowSchema dictionary;
    struct ArrowSchema children[];
} holder;

static void release_schema(struct ArrowSchema *schema) {
    holder *held = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (held->children[i].release != NULL)
            held->children[i].release(&held->children[i]);
    }
    if (held->dictionary.release != NULL)
        held->dictionary.release(&held->dictionary);
    eddy_context *context = held->context;
    schema->release = NULL;
    eddy_free(context, held, held->size);
    eddy_context_release(context);
}

// Wide tables have many fields, and formatting takes longer than all else that a field needs.
static void put(eddy_printer *out, const char *text) {
    eddy_print_bytes(out, eddy_bytes_of(text));
}

static bool has_large_offsets(const eddy_array *plain, size_t child) {
    return plain != NULL && plain->children[child]->dtype->lane == EDDY_LANE_I64;
}

static const char *string_format(const field *from) {
    bool is_text = from->dtype->storage->kind == EDDY_KIND_UTF8;
    if (from->plain != NULL ? from->plain->encoding == &eddy_encoding_varbinview
                            : from->strings == EDDY_STRINGS_VIEW)
        return is_text ? "vu" : "vz";
    if (has_large_offsets(from->plain, 0))
        return is_text ? "U" : "Z";
    return is_text ? "u" : "z";
}

static void print_primitive(eddy_printer *out, const eddy_dtype *dtype) {
    while (dtype->kind == EDDY_KIND_EXTENSION && dtype->temporal == EDDY_TEMPORAL_NONE)
        dtype = dtype->element;
    if (dtype->temporal == EDDY_TEMPORAL_NONE) {
        put(out, (char[]){EDDY_ARROW_PRIMITIVES[dtype->lane], 0});
        return;
    }
    eddy_print(out, "t%c%c", "dtsD"[dtype->temporal - EDDY_TEMPORAL_DATE],
               EDDY_ARROW_UNITS[dtype->unit]);
    if (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP) {
        put(out, ":");
        eddy_print_bytes(out, dtype->zone);
    }
}

static void print_format(eddy_printer *out, const field *from) {
    const eddy_dtype *dtype = from->dtype->storage;
    bool is_list_view = from->plain != NULL && from->plain->encoding == &eddy_encoding_listview;
    switch (dtype->kind) {
    case EDDY_KIND_NULL:
        put(out, "n");
        break;
    case EDDY_KIND_BOOL:
        put(out, "b");
        break;
    case EDDY_KIND_DECIMAL:
        if (eddy_dtype_is_interval(from->dtype))
            put(out, "tin");
        else
            eddy_print(out, "d:%d,%d%s", dtype->precision, dtype->scale,
                       dtype->lane == EDDY_LANE_I256 ? ",256" : "");
        break;
    case EDDY_KIND_UTF8:
    case EDDY_KIND_BINARY:
        put(out, string_format(from));
        break;
    case EDDY_KIND_LIST:
        eddy_print(out, "+%s%s", is_list_view ? "v" : "",
                   has_large_offsets(from->plain, 1) ? "L" : "l");
        break;
    case EDDY_KIND_FIXED_SIZE_LIST:
        eddy_print(out, "%sw:%u", eddy_arrow_is_uuid(from->dtype) ? "" : "+", dtype->list_size);
        break;
    case EDDY_KIND_MAP:
        put(out, "+m");
        break;
    case EDDY_KIND_UNION:
        put(out, "+us:");
        for (size_t i = 0; i < dtype->field_count; i++)
            eddy_print(out, "%s%d", i > 0 ? "," : "", dtype->type_ids[i]);
        break;
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_VARIANT:
        put(out, "+s");
        break;
    default:
        print_primitive(out, from->dtype);
    }
}

size_t eddy_arrow_format(char *out, size_t capacity, const eddy_dtype *dtype) {
    eddy_printer text = eddy_printer_into(out, capacity);
    print_format(&text, &(field){.dtype = dtype});
    return text.length;
}

static void print_int32(eddy_printer *out, size_t value) {
    int32_t number = (int32_t)value;
    eddy_print_bytes(out, (eddy_bytes){(const uint8_t *)&number, sizeof number});
}

// Prints nothing for a type that Arrow has of its own.
static void print_metadata(eddy_printer *out, const eddy_dtype *dtype) {
    eddy_bytes strings[] = {
        eddy_bytes_of(EDDY_ARROW_NAME_KEY), dtype->id, eddy_bytes_of(EDDY_ARROW_METADATA_KEY), {0}};
    if (dtype->kind == EDDY_KIND_VARIANT)
        strings[1] = eddy_bytes_of(EDDY_ARROW_VARIANT);
    else if (dtype->kind != EDDY_KIND_EXTENSION || dtype->temporal != EDDY_TEMPORAL_NONE ||
             eddy_dtype_is_interval(dtype))
        return;
    else if (eddy_dtype_is_uuid(dtype))
        strings[1] = eddy_bytes_of(EDDY_ARROW_UUID);
    else if (eddy_dtype_is_json(dtype))
        strings[1] = eddy_bytes_of(EDDY_ARROW_JSON);
    else
        strings[3] = dtype->metadata;
    print_int32(out, EDDY_COUNT_OF(strings) / 2);
    for (size_t i = 0; i < EDDY_COUNT_OF(strings); i++) {
        print_int32(out, strings[i].size);
        eddy_print_bytes(out, strings[i]);
    }
}

// Prints the name, the format and the metadata, and notes where the last two start.
static void print_text(eddy_printer *out, size_t starts[2], const field *from) {
    static const eddy_bytes NUL = {(const uint8_t *)"", 1};
    eddy_print_bytes(out, eddy_bytes_of(from->name));
    eddy_print_bytes(out, NUL);
    starts[0] = out->length;
    if (from->given != NULL)
        eddy_print_bytes(out, eddy_bytes_of(from->given->format));
    else
        print_format(out, from);
    eddy_print_bytes(out, NUL);
    starts[1] = out->length;
    eddy_print_bytes(out, from->given != NULL ? eddy_field_metadata(from->given) : from->metadata);
    if (from->given == NULL)
        print_metadata(out, from->dtype);
}

static int64_t flags_of(const field *from) {
    if (from->given != NULL)
        return from->given->flags;
    return (from->dtype->is_nullable ? ARROW_FLAG_NULLABLE : 0) |
           (from->dtype->storage->keys_sorted ? ARROW_FLAG_MAP_KEYS_SORTED : 0);
}

// Leaves the children empty.
static eddy_status start_schema(struct ArrowSchema *out, eddy_context *context, const field *from,
                                size_t child_count, eddy_error *err) {
    size_t starts[2];
    eddy_printer text = eddy_printer_into(NULL, 0);
    print_text(&text, starts, from);
    size_t size = sizeof(holder) + child_count * (sizeof *out + sizeof(void *)) + text.length + 1;
    holder *held = eddy_allocate_zeroed(context, size);
    if (held == NULL)
        return eddy_fail_memory(err);
    held->context = eddy_context_retain(context);
    held->size = size;
    struct ArrowSchema **children = (struct ArrowSchema **)(held->children + child_count);
    for (size_t i = 0; i < child_count; i++)
        children[i] = &held->children[i];
    text = eddy_printer_into((char *)(children + child_count), text.length + 1);
    print_text(&text, starts, from);
    *out = (struct ArrowSchema){
        .name = text.out,
        .format = text.out + starts[0],
        .metadata = text.length > starts[1] ? text.out + starts[1] : NULL,
        .flags = flags_of(from),
        .n_children = (int64_t)child_count,
        .children = children,
        .release = release_schema,
        .private_data = held,
    };
    return EDDY_OK;
}

static size_t child_count_of(const eddy_dtype *dtype) {
    if (dtype->storage->element != NULL)
        return eddy_arrow_is_uuid(dtype) ? 0 : 1;
    return dtype->storage->kind == EDDY_KIND_VARIANT ? 2 : dtype->storage->field_count;
}

static field child_of(const field *parent, size_t index) {
    const eddy_dtype *dtype = parent->dtype->storage;
    bool is_union = dtype->kind == EDDY_KIND_UNION;
    field child = {.strings = parent->strings};
    if (parent->plain != NULL)
        child.plain = parent->plain->children[index + is_union];
    if (dtype->element != NULL) {
        child.name = dtype->kind == EDDY_KIND_MAP ? "entries" : "item";
        child.dtype = dtype->element;
    } else if (dtype->kind == EDDY_KIND_VARIANT) {
        child.name = index == 0 ? "metadata" : "value";
        child.dtype = eddy_member_dtype(dtype, index);
    } else {
        child.name = (const char *)dtype->fields[index].name.data;
        child.dtype = dtype->fields[index].dtype;
    }
    // An Arrow union has no nulls of its own, so ours go into its first alternative.
    if (is_union && index == 0 && dtype->is_nullable)
        child.dtype = eddy_dtype_with_nullable(child.dtype, true);
    return child;
}

// Arrow's names end at a NUL, and two that were cut there could pass for each other.
static eddy_status check_no_nul(eddy_bytes text, const char *what, eddy_error *err) {
    if (text.size == 0 || memchr(text.data, 0, text.size) == NULL)
        return EDDY_OK;
    return eddy_fail(err, EDDY_EUNSUPPORTED,
                     "Arrow cannot hold the NUL in the %s that starts \"%.*s\"", what,
                     EDDY_BYTES_ARGS(text));
}

static eddy_status check_arrow_can_hold(const eddy_dtype *dtype, eddy_error *err) {
    for (; dtype->kind == EDDY_KIND_EXTENSION; dtype = dtype->element)
        EDDY_TRY(check_no_nul(dtype->zone, "time zone", err));
    for (size_t i = 0; i < dtype->field_count; i++)
        EDDY_TRY(check_no_nul(dtype->fields[i].name, "name", err));
    if (dtype->list_size > INT32_MAX)
        return eddy_fail(err, EDDY_ELIMIT, "Arrow's fixed-size lists are shorter than 2^31");
    for (size_t i = 0; dtype->kind == EDDY_KIND_UNION && i < dtype->field_count; i++) {
        if (dtype->type_ids[i] > INT8_MAX)
            return eddy_fail(err, EDDY_EUNSUPPORTED, "Arrow's unions cannot have the tag %d",
                             dtype->type_ids[i]);
    }
    return EDDY_OK;
}

static struct ArrowSchema *add_dictionary(struct ArrowSchema *codes) {
    codes->dictionary = &((holder *)codes->private_data)->dictionary;
    return codes->dictionary;
}

static eddy_status copy_schema(struct ArrowSchema *out, eddy_context *context, const char *name,
                               const struct ArrowSchema *given, eddy_error *err) {
    field from = {.name = name, .given = given};
    EDDY_TRY(start_schema(out, context, &from, (size_t)given->n_children, err));
    for (int64_t i = 0; i < given->n_children; i++) {
        const struct ArrowSchema *child = given->children[i];
        EDDY_TRY(copy_schema(out->children[i], context, child->name, child, err));
    }
    if (given->dictionary == NULL)
        return EDDY_OK;
    return copy_schema(add_dictionary(out), context, "", given->dictionary, err);
}

static eddy_status fill_schema(struct ArrowSchema *out, eddy_context *context, field from,
                               eddy_error *err) {
    EDDY_TRY(check_arrow_can_hold(from.dtype, err));
    size_t count = child_count_of(from.dtype);
    EDDY_TRY(start_schema(out, context, &from, count, err));
    for (size_t i = 0; i < count; i++) {
        struct ArrowSchema *place = out->children[i];
        field child = child_of(&from, i);
        eddy_arrow_column column = from.columns != NULL ? from.columns[i] : (eddy_arrow_column){0};
        if (column.as_dictionary) {
            field codes = {.name = child.name,
                           .dtype = eddy_dtype_primitive(EDDY_I32, child.dtype->is_nullable)};
            EDDY_TRY(start_schema(place, context, &codes, 0, err));
            place = add_dictionary(place);
            child.name = "";
        }
        EDDY_TRY(column.field != NULL ? copy_schema(place, context, child.name, column.field, err)
                                      : fill_schema(place, context, child, err));
    }
    return EDDY_OK;
}

static eddy_status export_schema(struct ArrowSchema *out, eddy_context *context, field from,
                                 eddy_error *err) {
    *out = (struct ArrowSchema){0};
    from.name = "";
    eddy_status status = fill_schema(out, context, from, err);
    if (status != EDDY_OK && out->release != NULL)
        out->release(out);
    return status;
}

eddy_status eddy_dtype_to_arrow(struct ArrowSchema *out, eddy_context *context,
                                const eddy_dtype *dtype, eddy_strings strings, eddy_error *err) {
    return export_schema(out, context, (field){.dtype = dtype, .strings = strings}, err);
}

eddy_status eddy_arrow_table_schema(struct ArrowSchema *out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    const eddy_arrow_column *columns, eddy_bytes metadata,
                                    eddy_error *err) {
    field table = {.dtype = dtype, .strings = strings, .metadata = metadata, .columns = columns};
    return export_schema(out, context, table, err);
}

eddy_status eddy_arrow_plain_schema(struct ArrowSchema *out, const eddy_array *plain,
                                    eddy_error *err) {
    return export_schema(out, plain->context, (field){.dtype = plain->dtype, .plain = plain}, err);
}
