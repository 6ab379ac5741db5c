// Making, sharing and comparing dtypes.
#include "types/dtype.h"

#include "base/utf8.h"
#include "types/extension.h"
#include "types/i256.h"

// One allocation: this, then the fields, then the bytes of names and metadata.
typedef struct eddy_dtype_owner {
    eddy_refs refs;
    eddy_context *context;
    size_t size;
    eddy_dtype pair[2]; // Indexed by nullability.
} dtype_owner;

#define CONSTANT(pair, nullable, dtype_kind, dtype_lane)                                           \
    {                                                                                              \
        .kind = (dtype_kind), .is_nullable = (nullable), .lane = (dtype_lane),                     \
        .twin = &(pair)[!(nullable)], .storage = &(pair)[nullable]                                 \
    }
#define CONSTANT_PAIR(pair, kind, lane)                                                            \
    { CONSTANT(pair, 0, kind, lane), CONSTANT(pair, 1, kind, lane) }
#define PRIMITIVE_PAIR(lane) CONSTANT_PAIR(PRIMITIVES[lane], EDDY_KIND_PRIMITIVE, lane)

static const eddy_dtype NULL_DTYPE = {.kind = EDDY_KIND_NULL,
                                      .is_nullable = true,
                                      .lane = EDDY_LANE_BIT,
                                      .twin = &NULL_DTYPE,
                                      .storage = &NULL_DTYPE};
static const eddy_dtype BOOLS[2] = CONSTANT_PAIR(BOOLS, EDDY_KIND_BOOL, EDDY_LANE_BIT);
static const eddy_dtype TEXTS[2] = CONSTANT_PAIR(TEXTS, EDDY_KIND_UTF8, EDDY_LANE_VIEW);
static const eddy_dtype BINARIES[2] = CONSTANT_PAIR(BINARIES, EDDY_KIND_BINARY, EDDY_LANE_VIEW);
static const eddy_dtype VARIANTS[2] = CONSTANT_PAIR(VARIANTS, EDDY_KIND_VARIANT, EDDY_LANE_SPAN);
static const eddy_dtype PRIMITIVES[EDDY_F64 + 1][2] = {
    PRIMITIVE_PAIR(EDDY_LANE_U8),  PRIMITIVE_PAIR(EDDY_LANE_U16), PRIMITIVE_PAIR(EDDY_LANE_U32),
    PRIMITIVE_PAIR(EDDY_LANE_U64), PRIMITIVE_PAIR(EDDY_LANE_I8),  PRIMITIVE_PAIR(EDDY_LANE_I16),
    PRIMITIVE_PAIR(EDDY_LANE_I32), PRIMITIVE_PAIR(EDDY_LANE_I64), PRIMITIVE_PAIR(EDDY_LANE_F16),
    PRIMITIVE_PAIR(EDDY_LANE_F32), PRIMITIVE_PAIR(EDDY_LANE_F64),
};

const eddy_dtype *eddy_dtype_null(void) {
    return &NULL_DTYPE;
}

const eddy_dtype *eddy_dtype_bool(bool nullable) {
    return &BOOLS[nullable];
}

const eddy_dtype *eddy_dtype_primitive(eddy_ptype ptype, bool nullable) {
    return (unsigned)ptype <= EDDY_F64 ? &PRIMITIVES[ptype][nullable] : NULL;
}

const eddy_dtype *eddy_dtype_utf8(bool nullable) {
    return &TEXTS[nullable];
}

const eddy_dtype *eddy_dtype_binary(bool nullable) {
    return &BINARIES[nullable];
}

const eddy_dtype *eddy_dtype_variant(bool nullable) {
    return &VARIANTS[nullable];
}

// Copies the bytes and a NUL to `*tail`, and moves that past them.
static eddy_bytes append_bytes(uint8_t **tail, eddy_bytes bytes) {
    uint8_t *copy = *tail;
    eddy_copy(copy, bytes.data, bytes.size);
    copy[bytes.size] = 0;
    *tail += bytes.size + 1;
    return (eddy_bytes){copy, bytes.size};
}

// Makes `dtype` own what it points to, using the room after `owner`.
static void adopt_parts(eddy_dtype *dtype, dtype_owner *owner) {
    eddy_field *fields = (eddy_field *)(owner + 1);
    uint8_t *tail = (uint8_t *)(fields + dtype->field_count);
    for (size_t i = 0; i < dtype->field_count; i++) {
        fields[i].name = append_bytes(&tail, dtype->fields[i].name);
        fields[i].dtype = eddy_dtype_retain(dtype->fields[i].dtype);
    }
    dtype->fields = fields;
    if (dtype->kind == EDDY_KIND_UNION)
        dtype->type_ids =
            append_bytes(&tail, (eddy_bytes){dtype->type_ids, dtype->field_count}).data;
    dtype->id = append_bytes(&tail, dtype->id);
    dtype->metadata = append_bytes(&tail, dtype->metadata);
    dtype->zone = append_bytes(&tail, dtype->zone);
    eddy_dtype_retain(dtype->element);
    dtype->owner = owner;
}

// Makes the pair that `model` describes, and gives the one with its nullability.
static eddy_status make_pair(const eddy_dtype **out, eddy_context *context, eddy_dtype model,
                             eddy_error *err) {
    size_t size = sizeof(dtype_owner) + model.id.size + model.metadata.size + model.zone.size + 4;
    model.depth = model.element != NULL ? model.element->depth + 1 : 0;
    model.total_fields = model.element != NULL ? model.element->total_fields : 0;
    for (size_t i = 0; i < model.field_count; i++) {
        size += sizeof(eddy_field) + model.fields[i].name.size + 2; // A NUL and a type id.
        model.depth = EDDY_MAX(model.depth, model.fields[i].dtype->depth + 1);
        model.total_fields += 1 + model.fields[i].dtype->total_fields;
    }
    if (model.total_fields > EDDY_MAX_FIELDS)
        return eddy_fail(err, EDDY_ELIMIT,
                         "a type has more columns and fields than the limit of %d",
                         EDDY_MAX_FIELDS);
    if (model.depth > EDDY_MAX_DTYPE_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "types nest more than %d deep", EDDY_MAX_DTYPE_DEPTH);

    dtype_owner *owner = eddy_allocate(context, size);
    if (owner == NULL)
        return eddy_fail_memory(err);
    atomic_init(&owner->refs, 1);
    owner->context = eddy_context_retain(context);
    owner->size = size;
    adopt_parts(&model, owner);
    for (int nullable = 0; nullable < 2; nullable++) {
        eddy_dtype *dtype = &owner->pair[nullable];
        *dtype = model;
        dtype->is_nullable = nullable;
        dtype->twin = &owner->pair[!nullable];
        dtype->storage = dtype;
        if (model.element != NULL && model.kind == EDDY_KIND_EXTENSION) {
            dtype->element = eddy_dtype_with_nullable(model.element, nullable);
            dtype->storage = dtype->element->storage;
        }
    }
    // An extension of the Null dtype is, like it, always nullable.
    if (owner->pair[1].storage->kind == EDDY_KIND_NULL)
        owner->pair[1].twin = &owner->pair[1];
    *out = &owner->pair[model.is_nullable];
    return EDDY_OK;
}

eddy_status eddy_dtype_decimal(const eddy_dtype **out, eddy_context *context, int precision,
                               int scale, bool nullable, eddy_error *err) {
    *out = NULL;
    if (precision < 1 || precision > EDDY_MAX_PRECISION)
        return eddy_fail(err, EDDY_EINVAL, "a decimal's precision must be 1 to %d, not %d",
                         EDDY_MAX_PRECISION, precision);
    if (scale < INT8_MIN || scale > precision)
        return eddy_fail(err, EDDY_EINVAL,
                         "a decimal's scale must be -128 to its precision, %d, not %d", precision,
                         scale);
    eddy_dtype model = {.kind = EDDY_KIND_DECIMAL,
                        .is_nullable = nullable,
                        .lane = precision > 38 ? EDDY_LANE_I256 : EDDY_LANE_I128,
                        .precision = precision,
                        .scale = scale};
    return make_pair(out, context, model, err);
}

static eddy_dtype nested_model(eddy_kind kind, bool nullable) {
    return (eddy_dtype){.kind = kind, .is_nullable = nullable, .lane = EDDY_LANE_SPAN};
}

static eddy_status set_fields(eddy_dtype *model, const eddy_field *fields, size_t count,
                              eddy_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (fields[i].dtype == NULL)
            return eddy_fail(err, EDDY_EINVAL, "field %zu has no dtype", i);
        if (!eddy_utf8_is_valid(fields[i].name))
            return eddy_fail(err, EDDY_EINVAL, "the name of field %zu is not UTF-8", i);
    }
    model->fields = fields;
    model->field_count = count;
    return EDDY_OK;
}

static eddy_status set_element(eddy_dtype *model, const eddy_dtype *element, eddy_error *err) {
    if (element == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the inner dtype is missing");
    model->element = element;
    return EDDY_OK;
}

eddy_status eddy_dtype_struct(const eddy_dtype **out, eddy_context *context,
                              const eddy_field *fields, size_t count, bool nullable,
                              eddy_error *err) {
    *out = NULL;
    eddy_dtype model = nested_model(EDDY_KIND_STRUCT, nullable);
    EDDY_TRY(set_fields(&model, fields, count, err));
    return make_pair(out, context, model, err);
}

eddy_status eddy_dtype_list(const eddy_dtype **out, eddy_context *context,
                            const eddy_dtype *element, bool nullable, eddy_error *err) {
    *out = NULL;
    eddy_dtype model = nested_model(EDDY_KIND_LIST, nullable);
    EDDY_TRY(set_element(&model, element, err));
    return make_pair(out, context, model, err);
}

eddy_status eddy_dtype_fixed_size_list(const eddy_dtype **out, eddy_context *context,
                                       const eddy_dtype *element, uint32_t size, bool nullable,
                                       eddy_error *err) {
    *out = NULL;
    eddy_dtype model = nested_model(EDDY_KIND_FIXED_SIZE_LIST, nullable);
    model.list_size = size;
    EDDY_TRY(set_element(&model, element, err));
    return make_pair(out, context, model, err);
}

eddy_status eddy_dtype_map(const eddy_dtype **out, eddy_context *context, const eddy_dtype *key,
                           const eddy_dtype *value, bool keys_sorted, bool nullable,
                           eddy_error *err) {
    *out = NULL;
    if (key != NULL && key->is_nullable)
        return eddy_fail(err, EDDY_EINVAL, "the keys of a map must not be nullable");
    eddy_dtype model = nested_model(EDDY_KIND_MAP, nullable);
    model.keys_sorted = keys_sorted;
    eddy_field entry[] = {{eddy_bytes_of("key"), key}, {eddy_bytes_of("value"), value}};
    EDDY_TRY(eddy_dtype_struct(&model.element, context, entry, 2, false, err));
    eddy_status status = make_pair(out, context, model, err);
    eddy_dtype_release(model.element);
    return status;
}

eddy_status eddy_dtype_union(const eddy_dtype **out, eddy_context *context,
                             const eddy_field *fields, const uint8_t *type_ids, size_t count,
                             bool nullable, eddy_error *err) {
    *out = NULL;
    for (size_t i = 1; i < count; i++) {
        if (memchr(type_ids, type_ids[i], i) != NULL)
            return eddy_fail(err, EDDY_EINVAL, "a union has the type id %u twice", type_ids[i]);
    }
    eddy_dtype model = nested_model(EDDY_KIND_UNION, nullable);
    model.type_ids = type_ids;
    EDDY_TRY(set_fields(&model, fields, count, err));
    return make_pair(out, context, model, err);
}

eddy_status eddy_dtype_extension(const eddy_dtype **out, eddy_context *context, eddy_bytes id,
                                 const eddy_dtype *storage, eddy_bytes metadata, eddy_error *err) {
    *out = NULL;
    eddy_dtype model = {.kind = EDDY_KIND_EXTENSION, .id = id, .metadata = metadata};
    EDDY_TRY(set_element(&model, storage, err));
    model.is_nullable = storage->is_nullable;
    model.lane = storage->lane;
    EDDY_TRY(eddy_extension_interpret(&model, err));
    return make_pair(out, context, model, err);
}

const eddy_dtype *eddy_dtype_retain(const eddy_dtype *dtype) {
    if (dtype != NULL && dtype->owner != NULL)
        eddy_refs_add(&dtype->owner->refs);
    return dtype;
}

void eddy_dtype_release(const eddy_dtype *dtype) {
    if (dtype == NULL || dtype->owner == NULL || !eddy_refs_drop(&dtype->owner->refs))
        return;
    for (size_t i = 0; i < dtype->field_count; i++)
        eddy_dtype_release(dtype->fields[i].dtype);
    eddy_dtype_release(dtype->element);
    eddy_context *context = dtype->owner->context;
    eddy_free(context, dtype->owner, dtype->owner->size);
    eddy_context_release(context);
}

const eddy_dtype *eddy_dtype_with_nullable(const eddy_dtype *dtype, bool nullable) {
    return dtype->is_nullable == nullable ? dtype : dtype->twin;
}

static bool same_fields(const eddy_dtype *left, const eddy_dtype *right) {
    if (left->field_count != right->field_count)
        return false;
    for (size_t i = 0; i < left->field_count; i++) {
        if (!eddy_bytes_equal(left->fields[i].name, right->fields[i].name) ||
            !eddy_dtype_equal(left->fields[i].dtype, right->fields[i].dtype))
            return false;
    }
    return true;
}

bool eddy_dtype_same_type(const eddy_dtype *left, const eddy_dtype *right) {
    if (left == right || left == right->twin)
        return true;
    if (left->kind != right->kind || left->lane != right->lane)
        return false;
    switch (left->kind) {
    case EDDY_KIND_DECIMAL:
        return left->precision == right->precision && left->scale == right->scale;
    case EDDY_KIND_STRUCT:
        return same_fields(left, right);
    case EDDY_KIND_UNION:
        return same_fields(left, right) &&
               memcmp(left->type_ids, right->type_ids, left->field_count) == 0;
    case EDDY_KIND_LIST:
    case EDDY_KIND_FIXED_SIZE_LIST:
    case EDDY_KIND_MAP:
        return left->list_size == right->list_size && left->keys_sorted == right->keys_sorted &&
               eddy_dtype_equal(left->element, right->element);
    case EDDY_KIND_EXTENSION:
        return eddy_bytes_equal(left->id, right->id) &&
               eddy_bytes_equal(left->metadata, right->metadata) &&
               eddy_dtype_same_type(left->element, right->element);
    default:
        return true;
    }
}

bool eddy_dtype_equal(const eddy_dtype *left, const eddy_dtype *right) {
    return left->is_nullable == right->is_nullable && eddy_dtype_same_type(left, right);
}
