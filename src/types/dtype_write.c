// Writing dtypes, as flatbuffers and as protobuf.
#include "types/wire_forms.h"

#include "base/utf8.h"
#include "types/extension.h"

enum {
    // Vortex verifies at most 64 nested tables, and a level takes two.
    MAX_STORED_DEPTH = 32,
    MAX_SHARED_TEXT = 100,
    FIXED_SIZE_LIST_SINCE = 54,
    MAP_VARIANT_UUID_SINCE = 85,
    JSON_SINCE = 86,
    DURATION_SINCE = 95,
    NEVER = 1000
};

// The first release that reads arrays of this type, whatever lies below it.
static unsigned first_reader(const eddy_dtype *dtype) {
    switch (dtype->kind) {
    case EDDY_KIND_FIXED_SIZE_LIST:
        return FIXED_SIZE_LIST_SINCE;
    case EDDY_KIND_MAP:
    case EDDY_KIND_VARIANT:
        return MAP_VARIANT_UUID_SINCE;
    case EDDY_KIND_UNION:
        return NEVER;
    case EDDY_KIND_EXTENSION:
        if (eddy_dtype_is_uuid(dtype))
            return MAP_VARIANT_UUID_SINCE;
        if (eddy_dtype_is_json(dtype))
            return JSON_SINCE;
        return eddy_bytes_are(dtype->id, "vortex.duration") ? DURATION_SINCE : 0;
    default:
        return 0;
    }
}

static eddy_status check_level(const eddy_dtype *dtype, unsigned oldest_reader, unsigned depth,
                               eddy_error *err) {
    unsigned since = first_reader(dtype);
    if (since == NEVER)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "Vortex files cannot hold the type %s",
                         eddy_dtype_describe(dtype).text);
    if (since > oldest_reader)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "the type %s needs Vortex 0.%u or later, and the oldest reader is 0.%u",
                         eddy_dtype_describe(dtype).text, since, oldest_reader);
    if (depth > MAX_STORED_DEPTH)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "Vortex cannot read types that nest over %d deep",
                         MAX_STORED_DEPTH);
    if (dtype->element != NULL) {
        // A map's entries are not a level of the stored form.
        unsigned below = dtype->kind == EDDY_KIND_MAP ? depth : depth + 1;
        return check_level(dtype->element, oldest_reader, below, err);
    }
    for (size_t i = 0; i < dtype->field_count; i++) {
        eddy_field field = dtype->fields[i];
        eddy_status status = eddy_utf8_is_valid(field.name)
                                 ? check_level(field.dtype, oldest_reader, depth + 1, err)
                                 : eddy_fail(err, EDDY_EUNSUPPORTED, "a name is not UTF-8");
        if (status != EDDY_OK && depth == 1)
            eddy_error_context(err, "column \"%.*s\"", EDDY_BYTES_ARGS(field.name));
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

eddy_status eddy_dtype_check_storable(const eddy_dtype *dtype, unsigned oldest_reader,
                                      eddy_error *err) {
    return check_level(dtype, oldest_reader, 1, err);
}

// An extension's storage, which holds its nullability.
static const eddy_dtype *storage_of(const eddy_dtype *extension) {
    return eddy_dtype_with_nullable(extension->element, extension->is_nullable);
}

// Columns of one simple type share a table. Readers limit how much larger than its bytes a dtype
// may turn out, so nested types do not.
typedef struct table_maker {
    eddy_flat_builder *builder;
    unsigned known_count;
    struct {
        const eddy_dtype *dtype;
        eddy_flat_ref table;
    } known[32];
} table_maker;

static eddy_flat_ref make_table(table_maker *maker, const eddy_dtype *dtype);

// The names go in `slots[0]` and the dtypes in `slots[1]`.
static void make_fields(eddy_flat_slot *slots, table_maker *maker, const eddy_dtype *dtype) {
    eddy_flat_builder *builder = maker->builder;
    size_t count = dtype->field_count;
    size_t size = (count + 1) * sizeof(eddy_flat_ref);
    eddy_flat_ref *refs = eddy_allocate(builder->context, size);
    if (refs == NULL) {
        builder->status = EDDY_ENOMEM;
        return;
    }
    for (size_t i = 0; i < count; i++)
        refs[i] = eddy_flat_string(builder, dtype->fields[i].name);
    slots[0] = eddy_flat_child(eddy_flat_children(builder, refs, count));
    for (size_t i = 0; i < count; i++)
        refs[i] = make_table(maker, dtype->fields[i].dtype);
    slots[1] = eddy_flat_child(eddy_flat_children(builder, refs, count));
    eddy_free(builder->context, refs, size);
}

static eddy_flat_ref make_body(table_maker *maker, const eddy_dtype *dtype) {
    eddy_flat_builder *builder = maker->builder;
    eddy_flat_slot slots[4] = {0};
    size_t count = 0;
    switch (dtype->kind) {
    case EDDY_KIND_NULL:
        return eddy_flat_table(builder, slots, 0);
    case EDDY_KIND_EXTENSION:
        slots[0] = eddy_flat_child(eddy_flat_string(builder, dtype->id));
        slots[1] = eddy_flat_child(make_table(maker, storage_of(dtype)));
        slots[2] = eddy_flat_child(
            eddy_flat_vector(builder, dtype->metadata.data, dtype->metadata.size, 1, 1));
        return eddy_flat_table(builder, slots, 3);
    case EDDY_KIND_PRIMITIVE:
        slots[count++] = eddy_flat_uint(dtype->lane, 1);
        break;
    case EDDY_KIND_DECIMAL:
        slots[count++] = eddy_flat_uint((uint8_t)dtype->precision, 1);
        slots[count++] = eddy_flat_uint((uint8_t)dtype->scale, 1);
        break;
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_UNION:
        make_fields(slots, maker, dtype);
        count = 2;
        if (dtype->kind == EDDY_KIND_UNION)
            slots[count++] = eddy_flat_child(
                eddy_flat_vector(builder, dtype->type_ids, dtype->field_count, 1, 1));
        break;
    case EDDY_KIND_LIST:
    case EDDY_KIND_FIXED_SIZE_LIST:
        slots[count++] = eddy_flat_child(make_table(maker, dtype->element));
        if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST)
            slots[count++] = eddy_flat_uint(dtype->list_size, 4);
        break;
    case EDDY_KIND_MAP:
        slots[count++] = eddy_flat_child(make_table(maker, dtype->element->fields[0].dtype));
        slots[count++] = eddy_flat_child(make_table(maker, dtype->element->fields[1].dtype));
        slots[count++] = eddy_flat_uint(dtype->keys_sorted, 1);
        break;
    default:
        break;
    }
    slots[count++] = eddy_flat_uint(dtype->is_nullable, 1);
    return eddy_flat_table(builder, slots, count);
}

static eddy_flat_ref make_table(table_maker *maker, const eddy_dtype *dtype) {
    for (size_t i = 0; i < EDDY_MIN(maker->known_count, EDDY_COUNT_OF(maker->known)); i++) {
        if (eddy_dtype_equal(maker->known[i].dtype, dtype))
            return maker->known[i].table;
    }
    eddy_flat_slot slots[] = {eddy_flat_uint(dtype->kind, 1),
                              eddy_flat_child(make_body(maker, dtype))};
    eddy_flat_ref table = eddy_flat_table(maker->builder, slots, EDDY_COUNT_OF(slots));
    if (dtype->storage->element != NULL || dtype->storage->field_count > 0 ||
        dtype->id.size + dtype->metadata.size > MAX_SHARED_TEXT)
        return table;
    size_t place = maker->known_count++ % EDDY_COUNT_OF(maker->known);
    maker->known[place].dtype = dtype;
    maker->known[place].table = table;
    return table;
}

eddy_flat_ref eddy_dtype_to_flatbuffer(eddy_flat_builder *builder, const eddy_dtype *dtype) {
    return make_table(&(table_maker){.builder = builder}, dtype);
}

static void put_dtype(eddy_proto_writer *writer, uint32_t number, const eddy_dtype *dtype) {
    size_t begun = eddy_proto_begin(writer, number);
    eddy_dtype_to_protobuf(writer, dtype);
    eddy_proto_end(writer, begun);
}

static void put_fields(eddy_proto_writer *writer, const eddy_dtype *dtype) {
    for (size_t i = 0; i < dtype->field_count; i++)
        eddy_proto_put_bytes(writer, 1, dtype->fields[i].name);
    for (size_t i = 0; i < dtype->field_count; i++)
        put_dtype(writer, 2, dtype->fields[i].dtype);
    for (size_t i = 0; i < dtype->field_count && dtype->kind == EDDY_KIND_UNION; i++)
        eddy_proto_put_present(writer, 3, dtype->type_ids[i]);
}

// Returns the number of the field for nullability, which comes last, or 0 if there is none.
static uint32_t put_body(eddy_proto_writer *writer, const eddy_dtype *dtype) {
    switch (dtype->kind) {
    case EDDY_KIND_NULL:
        return 0;
    case EDDY_KIND_EXTENSION:
        eddy_proto_put_bytes(writer, 1, dtype->id);
        put_dtype(writer, 2, storage_of(dtype));
        eddy_proto_put_bytes(writer, 3, dtype->metadata);
        return 0;
    case EDDY_KIND_PRIMITIVE:
        eddy_proto_put_uint(writer, 1, dtype->lane);
        return 2;
    case EDDY_KIND_DECIMAL:
        eddy_proto_put_uint(writer, 1, (uint64_t)dtype->precision);
        eddy_proto_put_uint(writer, 2, (uint64_t)(int64_t)dtype->scale);
        return 3;
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_UNION:
        put_fields(writer, dtype);
        return dtype->kind == EDDY_KIND_UNION ? 4 : 3;
    case EDDY_KIND_LIST:
        put_dtype(writer, 1, dtype->element);
        return 2;
    case EDDY_KIND_FIXED_SIZE_LIST:
        put_dtype(writer, 1, dtype->element);
        eddy_proto_put_uint(writer, 2, dtype->list_size);
        return 3;
    case EDDY_KIND_MAP:
        put_dtype(writer, 1, dtype->element->fields[0].dtype);
        put_dtype(writer, 2, dtype->element->fields[1].dtype);
        eddy_proto_put_uint(writer, 3, dtype->keys_sorted);
        return 4;
    default:
        return 1;
    }
}

void eddy_dtype_to_protobuf(eddy_proto_writer *writer, const eddy_dtype *dtype) {
    size_t begun = eddy_proto_begin(writer, dtype->kind);
    uint32_t nullable_field = put_body(writer, dtype);
    if (nullable_field != 0)
        eddy_proto_put_uint(writer, nullable_field, dtype->is_nullable);
    eddy_proto_end(writer, begun);
}
