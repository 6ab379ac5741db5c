// Reading dtypes. The flatbuffer and protobuf forms have the same slots, so one parser reads both.
#include "types/wire_forms.h"

#include "wire/flatbuffer.h"
#include "wire/protobuf.h"

typedef struct parser {
    eddy_context *context;
    eddy_error *err;
    bool is_protobuf;
    // Flatbuffer tables and strings may be shared, so a small buffer can describe a vast type.
    // Each visit and each byte copied is paid for from this.
    size_t budget;
    eddy_status status; // The first failure. Reads after it give defaults.
} parser;

// A table or a message, whichever the parser reads.
typedef struct record {
    eddy_table table;
    eddy_bytes message;
} record;

// The items of a repeated slot that have not been taken yet.
typedef struct sequence {
    size_t count;
    eddy_table_list tables;
    size_t taken;
    eddy_bytes rest;
    unsigned slot;
} sequence;

enum {
    VISIT_COST = 64,
    BUDGET_PER_BYTE = 32, // An unshared dtype takes at least 12 bytes.
    BASE_BUDGET = 1 << 20,
    FIXED_SIZE_BINARY_TAG = 14,
    MAX_ALTERNATIVES = 256
};

static void spend(parser *p, size_t cost) {
    if (cost <= p->budget)
        p->budget -= cost;
    else if (p->status == EDDY_OK)
        p->status = eddy_fail_corrupt(p->err, "a dtype repeats its own parts too many times");
}

// Takes fields off `*rest` up to the next that is in `slot`. Returns false if there is none.
static bool next_in_slot(parser *p, eddy_proto_field *out, eddy_bytes *rest, unsigned slot) {
    while (rest->size > 0 && p->status == EDDY_OK) {
        eddy_proto_field field;
        p->status = eddy_proto_next_field(&field, rest, p->err);
        if (p->status == EDDY_OK && field.number == slot + 1) {
            *out = field;
            return true;
        }
    }
    return false;
}

static eddy_proto_field last_in_slot(parser *p, eddy_bytes message, unsigned slot) {
    eddy_proto_field field = {0};
    while (next_in_slot(p, &field, &message, slot))
        continue;
    return field;
}

static uint64_t read_uint(parser *p, record from, unsigned slot, size_t size) {
    return p->is_protobuf ? last_in_slot(p, from.message, slot).value
                          : eddy_table_uint(from.table, slot, size);
}

static bool read_flag(parser *p, record from, unsigned slot) {
    return read_uint(p, from, slot, 1) != 0;
}

static eddy_bytes read_bytes(parser *p, record from, unsigned slot) {
    eddy_bytes bytes = p->is_protobuf ? last_in_slot(p, from.message, slot).bytes
                                      : eddy_table_bytes(from.table, slot, 1);
    spend(p, bytes.size);
    return bytes;
}

static record read_record(parser *p, record from, unsigned slot) {
    if (p->is_protobuf)
        return (record){.message = last_in_slot(p, from.message, slot).bytes};
    return (record){.table = eddy_table_child(from.table, slot)};
}

static sequence read_sequence(parser *p, record from, unsigned slot) {
    sequence items = {.rest = from.message, .slot = slot};
    if (p->is_protobuf) {
        eddy_proto_field field;
        while (next_in_slot(p, &field, &from.message, slot))
            items.count++;
    } else {
        items.tables = eddy_table_children(from.table, slot);
        items.count = items.tables.count;
    }
    return items;
}

static record take_record(parser *p, sequence *items) {
    if (!p->is_protobuf)
        return (record){.table = eddy_table_at(items->tables, items->taken++)};
    eddy_proto_field field = {0};
    next_in_slot(p, &field, &items->rest, items->slot);
    return (record){.message = field.bytes};
}

static eddy_bytes take_string(parser *p, sequence *items) {
    eddy_bytes bytes = p->is_protobuf ? take_record(p, items).message
                                      : eddy_table_string_at(items->tables, items->taken++);
    spend(p, bytes.size);
    return bytes;
}

// Returns how many ids there are, and stores those that fit.
static size_t read_type_ids(parser *p, uint8_t ids[MAX_ALTERNATIVES], record from) {
    if (!p->is_protobuf) {
        eddy_bytes bytes = read_bytes(p, from, 2);
        eddy_copy(ids, bytes.data, EDDY_MIN(bytes.size, MAX_ALTERNATIVES));
        return bytes.size;
    }
    size_t count = 0;
    eddy_proto_field field;
    while (next_in_slot(p, &field, &from.message, 2)) {
        if (field.wire == EDDY_PROTO_VARINT)
            ids[count++ % MAX_ALTERNATIVES] = (uint8_t)field.value;
        while (field.bytes.size > 0 && p->status == EDDY_OK) { // The packed form.
            p->status = eddy_proto_next_varint(&field.value, &field.bytes, p->err);
            ids[count++ % MAX_ALTERNATIVES] = (uint8_t)field.value;
        }
    }
    return count;
}

// Each parse function gives an owned dtype, or NULL once the parser has failed.
static const eddy_dtype *parse_dtype(parser *p, record from, unsigned depth);

static const eddy_dtype *parse_primitive(parser *p, record body) {
    uint64_t ptype = read_uint(p, body, 0, 1);
    if (ptype <= EDDY_F64)
        return eddy_dtype_primitive((eddy_ptype)ptype, read_flag(p, body, 1));
    p->status = eddy_fail_corrupt(p->err, "a dtype has an unknown primitive type");
    return NULL;
}

static const eddy_dtype *parse_decimal(parser *p, record body) {
    int precision = (int32_t)read_uint(p, body, 0, 1);
    uint64_t scale_bits = read_uint(p, body, 1, 1);
    int scale = p->is_protobuf ? (int32_t)scale_bits : (int8_t)scale_bits;
    bool nullable = read_flag(p, body, 2);
    // Vortex 0.36 allowed a scale above the precision. A wider precision holds the same values.
    if (scale <= EDDY_MAX_PRECISION && precision >= 0)
        precision = EDDY_MAX(precision, scale);
    const eddy_dtype *dtype = NULL;
    if (p->status == EDDY_OK)
        p->status = eddy_dtype_decimal(&dtype, p->context, precision, scale, nullable, p->err);
    return dtype;
}

// Not inlined, so that the ids are not on the stack at every level of nesting.
__attribute__((noinline)) static const eddy_dtype *
make_union(parser *p, record body, const eddy_field *fields, size_t count) {
    uint8_t ids[MAX_ALTERNATIVES];
    size_t id_count = read_type_ids(p, ids, body);
    // The first form was a stub, with nothing but its nullability in the first slot.
    bool is_stub = !p->is_protobuf && !eddy_table_has(body.table, 1);
    bool nullable = read_flag(p, body, is_stub ? 0 : 3);
    if (p->status == EDDY_OK && (id_count != count || count > MAX_ALTERNATIVES))
        p->status = eddy_fail_corrupt(p->err, "a union dtype has %zu alternatives and %zu type ids",
                                      count, id_count);
    const eddy_dtype *dtype = NULL;
    if (p->status == EDDY_OK)
        p->status = eddy_dtype_union(&dtype, p->context, fields, ids, count, nullable, p->err);
    return dtype;
}

static const eddy_dtype *parse_fields(parser *p, record body, eddy_kind kind, unsigned depth) {
    if (kind == EDDY_KIND_UNION && !p->is_protobuf && !eddy_table_has(body.table, 1))
        return make_union(p, body, NULL, 0);
    sequence names = read_sequence(p, body, 0);
    sequence dtypes = read_sequence(p, body, 1);
    size_t count = names.count;
    if (p->status == EDDY_OK && count != dtypes.count)
        p->status = eddy_fail_corrupt(p->err, "a dtype has %zu field names for %zu fields", count,
                                      dtypes.count);
    spend(p, count * sizeof(eddy_field));
    if (p->status != EDDY_OK)
        return NULL;
    size_t size = (count + 1) * sizeof(eddy_field);
    eddy_field *fields = eddy_allocate_zeroed(p->context, size);
    if (fields == NULL) {
        p->status = eddy_fail_memory(p->err);
        return NULL;
    }
    for (size_t i = 0; i < count && p->status == EDDY_OK; i++) {
        fields[i].name = take_string(p, &names);
        fields[i].dtype = parse_dtype(p, take_record(p, &dtypes), depth + 1);
    }

    const eddy_dtype *dtype = NULL;
    if (kind == EDDY_KIND_UNION) {
        dtype = make_union(p, body, fields, count);
    } else {
        bool nullable = read_flag(p, body, 2);
        if (p->status == EDDY_OK)
            p->status = eddy_dtype_struct(&dtype, p->context, fields, count, nullable, p->err);
    }
    for (size_t i = 0; i < count; i++)
        eddy_dtype_release(fields[i].dtype);
    eddy_free(p->context, fields, size);
    return dtype;
}

static const eddy_dtype *parse_list(parser *p, record body, eddy_kind kind, unsigned depth) {
    bool is_fixed = kind == EDDY_KIND_FIXED_SIZE_LIST;
    uint32_t size = is_fixed ? (uint32_t)read_uint(p, body, 1, 4) : 0;
    bool nullable = read_flag(p, body, is_fixed ? 2 : 1);
    const eddy_dtype *element = parse_dtype(p, read_record(p, body, 0), depth + 1);
    const eddy_dtype *dtype = NULL;
    if (p->status == EDDY_OK && is_fixed)
        p->status = eddy_dtype_fixed_size_list(&dtype, p->context, element, size, nullable, p->err);
    else if (p->status == EDDY_OK)
        p->status = eddy_dtype_list(&dtype, p->context, element, nullable, p->err);
    eddy_dtype_release(element);
    return dtype;
}

static const eddy_dtype *parse_map(parser *p, record body, unsigned depth) {
    bool keys_sorted = read_flag(p, body, 2);
    bool nullable = read_flag(p, body, 3);
    const eddy_dtype *key = parse_dtype(p, read_record(p, body, 0), depth + 1);
    const eddy_dtype *value = parse_dtype(p, read_record(p, body, 1), depth + 1);
    const eddy_dtype *dtype = NULL;
    if (p->status == EDDY_OK)
        p->status = eddy_dtype_map(&dtype, p->context, key, value, keys_sorted, nullable, p->err);
    eddy_dtype_release(key);
    eddy_dtype_release(value);
    return dtype;
}

static const eddy_dtype *parse_extension(parser *p, record body, unsigned depth) {
    eddy_bytes id = read_bytes(p, body, 0);
    eddy_bytes metadata = read_bytes(p, body, 2);
    const eddy_dtype *storage = parse_dtype(p, read_record(p, body, 1), depth + 1);
    const eddy_dtype *dtype = NULL;
    if (p->status == EDDY_OK)
        p->status = eddy_dtype_extension(&dtype, p->context, id, storage, metadata, p->err);
    eddy_dtype_release(storage);
    return dtype;
}

// Gives the tag of the variant, or 0 if there is none.
static uint32_t read_variant(parser *p, record *body, record from) {
    if (!p->is_protobuf) {
        *body = read_record(p, from, 1);
        return body->table.position != 0 ? (uint32_t)read_uint(p, from, 0, 1) : 0;
    }
    eddy_proto_field field = {0};
    while (from.message.size > 0 && p->status == EDDY_OK)
        p->status = eddy_proto_next_field(&field, &from.message, p->err);
    *body = (record){.message = field.bytes};
    return field.wire == EDDY_PROTO_BYTES ? field.number : 0;
}

static const eddy_dtype *parse_dtype(parser *p, record from, unsigned depth) {
    record body;
    uint32_t tag = read_variant(p, &body, from);
    spend(p, VISIT_COST);
    if (p->status == EDDY_OK && depth > EDDY_MAX_DTYPE_DEPTH)
        p->status =
            eddy_fail(p->err, EDDY_ELIMIT, "types nest more than %d deep", EDDY_MAX_DTYPE_DEPTH);
    if (p->status != EDDY_OK)
        return NULL;
    switch (tag) {
    case EDDY_KIND_NULL:
        return eddy_dtype_null();
    case EDDY_KIND_BOOL:
        return eddy_dtype_bool(read_flag(p, body, 0));
    case EDDY_KIND_PRIMITIVE:
        return parse_primitive(p, body);
    case EDDY_KIND_DECIMAL:
        return parse_decimal(p, body);
    case EDDY_KIND_UTF8:
        return eddy_dtype_utf8(read_flag(p, body, 0));
    case EDDY_KIND_BINARY:
        return eddy_dtype_binary(read_flag(p, body, 0));
    case EDDY_KIND_VARIANT:
        return eddy_dtype_variant(read_flag(p, body, 0));
    case EDDY_KIND_STRUCT:
    case EDDY_KIND_UNION:
        return parse_fields(p, body, (eddy_kind)tag, depth);
    case EDDY_KIND_LIST:
    case EDDY_KIND_FIXED_SIZE_LIST:
        return parse_list(p, body, (eddy_kind)tag, depth);
    case EDDY_KIND_MAP:
        return parse_map(p, body, depth);
    case EDDY_KIND_EXTENSION:
        return parse_extension(p, body, depth);
    case FIXED_SIZE_BINARY_TAG:
        p->status =
            eddy_fail(p->err, EDDY_EUNSUPPORTED, "the FixedSizeBinary dtype is not supported");
        return NULL;
    default:
        p->status = eddy_fail_corrupt(p->err, "a dtype is of the unknown kind %u", tag);
        return NULL;
    }
}

static eddy_status finish(const eddy_dtype **out, const parser *p) {
    if (p->status != EDDY_OK) {
        eddy_dtype_release(*out);
        *out = NULL;
    }
    if (p->status != EDDY_EINVAL)
        return p->status;
    // What a constructor refuses is damage when it comes from a file.
    eddy_error_context(p->err, "a stored dtype is damaged");
    if (p->err != NULL)
        p->err->status = EDDY_ECORRUPT;
    return EDDY_ECORRUPT;
}

eddy_status eddy_dtype_from_flatbuffer(const eddy_dtype **out, eddy_context *context,
                                       eddy_bytes bytes, eddy_error *err) {
    eddy_flatbuffer buffer = {.bytes = bytes};
    parser p = {
        .context = context, .err = err, .budget = BASE_BUDGET + BUDGET_PER_BYTE * bytes.size};
    *out = parse_dtype(&p, (record){.table = eddy_flatbuffer_root(&buffer)}, 0);
    if (buffer.is_damaged)
        p.status = eddy_flatbuffer_check(&buffer, "a dtype", err);
    return finish(out, &p);
}

eddy_status eddy_dtype_from_protobuf(const eddy_dtype **out, eddy_context *context,
                                     eddy_bytes bytes, eddy_error *err) {
    parser p = {.context = context, .err = err, .is_protobuf = true, .budget = SIZE_MAX};
    *out = parse_dtype(&p, (record){.message = bytes}, 0);
    return finish(out, &p);
}
