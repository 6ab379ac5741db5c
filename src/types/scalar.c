#include "types/scalar.h"

#include <math.h>

#include "base/utf8.h"
#include "types/half.h"

// Items or bytes follow the scalar in its allocation.
static size_t allocation_size(size_t item_count, size_t byte_count) {
    return sizeof(eddy_scalar) + item_count * sizeof(eddy_scalar *) + byte_count;
}

eddy_status eddy_scalar_allocate(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                                 size_t item_count, size_t byte_count, eddy_error *err) {
    eddy_scalar *scalar = eddy_allocate_zeroed(context, allocation_size(item_count, byte_count));
    *out = scalar;
    if (scalar == NULL)
        return eddy_fail_memory(err);
    atomic_init(&scalar->refs, 1);
    scalar->context = eddy_context_retain(context);
    scalar->dtype = eddy_dtype_retain(dtype);
    scalar->items = item_count > 0 ? (eddy_scalar **)(scalar + 1) : NULL;
    scalar->item_count = item_count;
    scalar->bytes = (eddy_bytes){(const uint8_t *)(scalar + 1), byte_count};
    return EDDY_OK;
}

eddy_scalar *eddy_scalar_retain(const eddy_scalar *scalar) {
    if (scalar != NULL)
        eddy_refs_add(&scalar->refs);
    return (eddy_scalar *)scalar;
}

void eddy_scalar_release(eddy_scalar *scalar) {
    if (scalar == NULL || !eddy_refs_drop(&scalar->refs))
        return;
    for (size_t i = 0; i < scalar->item_count; i++)
        eddy_scalar_release(scalar->items[i]);
    eddy_dtype_release(scalar->dtype);
    eddy_context *context = scalar->context;
    eddy_free(context, scalar, allocation_size(scalar->item_count, scalar->bytes.size));
    eddy_context_release(context);
}

static eddy_status fail_kind(const eddy_dtype *dtype, const char *what, eddy_error *err) {
    return eddy_fail(err, EDDY_ETYPE, "%s is not a value of type %s", what,
                     eddy_dtype_describe(dtype).text);
}

static eddy_status fail_range(const eddy_dtype *dtype, eddy_error *err) {
    return eddy_fail(err, EDDY_EOVERFLOW, "the value does not fit in %s",
                     eddy_dtype_describe(dtype).text);
}

eddy_status eddy_scalar_from_number(eddy_scalar **out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_number number, eddy_error *err) {
    EDDY_TRY(eddy_scalar_allocate(out, context, dtype, 0, 0, err));
    (*out)->number = number;
    return EDDY_OK;
}

eddy_status eddy_scalar_null(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                             eddy_error *err) {
    EDDY_TRY(eddy_scalar_allocate(out, context, eddy_dtype_with_nullable(dtype, true), 0, 0, err));
    (*out)->is_null = true;
    return EDDY_OK;
}

eddy_status eddy_scalar_bool(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                             bool value, eddy_error *err) {
    *out = NULL;
    if (dtype->storage->kind != EDDY_KIND_BOOL)
        return fail_kind(dtype, "a boolean", err);
    return eddy_scalar_from_number(out, context, dtype, (eddy_number){eddy_i256_of(value)}, err);
}

eddy_status eddy_scalar_from_integer(eddy_scalar **out, eddy_context *context,
                                     const eddy_dtype *dtype, eddy_i256 value, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *storage = dtype->storage;
    if (!eddy_lane_is_integer(storage->lane))
        return fail_kind(dtype, "an integer", err);
    bool fits = storage->kind == EDDY_KIND_DECIMAL
                    ? eddy_i256_fits_precision(value, (unsigned)storage->precision)
                    : eddy_i256_fits_lane(value, storage->lane);
    if (!fits)
        return fail_range(dtype, err);
    return eddy_scalar_from_number(out, context, dtype, (eddy_number){value}, err);
}

eddy_status eddy_scalar_int(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                            int64_t value, eddy_error *err) {
    return eddy_scalar_from_integer(out, context, dtype, eddy_i256_of(value), err);
}

eddy_status eddy_scalar_wide_int(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                                 eddy_bytes value, eddy_error *err) {
    *out = NULL;
    if (value.size < 1 || value.size > sizeof(eddy_i256))
        return eddy_fail(err, EDDY_EINVAL, "an integer has 1 to 32 bytes, not %zu", value.size);
    return eddy_scalar_from_integer(out, context, dtype, eddy_i256_from_bytes(value), err);
}

static double float_in(eddy_number number, eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return eddy_half_to_float(number.f16);
    return lane == EDDY_LANE_F32 ? number.f32 : number.f64;
}

eddy_status eddy_scalar_float(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                              double value, eddy_error *err) {
    *out = NULL;
    eddy_number number = {{{0}}};
    if (dtype->lane == EDDY_LANE_F16)
        number.f16 = eddy_half_from_double(value);
    else if (dtype->lane == EDDY_LANE_F32)
        number.f32 = (float)value;
    else if (dtype->lane == EDDY_LANE_F64)
        number.f64 = value;
    else
        return fail_kind(dtype, "a float", err);
    if (isfinite(value) && !isfinite(float_in(number, dtype->lane)))
        return fail_range(dtype, err);
    return eddy_scalar_from_number(out, context, dtype, number, err);
}

eddy_status eddy_scalar_bytes(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                              eddy_bytes value, eddy_error *err) {
    *out = NULL;
    if (!eddy_dtype_is_string(dtype->storage))
        return fail_kind(dtype, "a string", err);
    if (value.size > UINT32_MAX)
        return fail_range(dtype, err);
    if (dtype->storage->kind == EDDY_KIND_UTF8 && !eddy_utf8_is_valid(value))
        return eddy_fail(err, EDDY_EINVAL, "the text is not valid UTF-8");
    EDDY_TRY(eddy_scalar_allocate(out, context, dtype, 0, value.size, err));
    eddy_copy(*out + 1, value.data, value.size);
    return EDDY_OK;
}

eddy_status eddy_scalar_check_item_count(const eddy_dtype *dtype, size_t count, eddy_error *err) {
    size_t expected = 1;
    switch (dtype->storage->kind) {
    case EDDY_KIND_LIST:
    case EDDY_KIND_MAP:
        return count <= UINT32_MAX ? EDDY_OK : fail_range(dtype, err);
    case EDDY_KIND_STRUCT:
        expected = dtype->storage->field_count;
        break;
    case EDDY_KIND_FIXED_SIZE_LIST:
        expected = dtype->storage->list_size;
        break;
    case EDDY_KIND_VARIANT:
    case EDDY_KIND_UNION:
        break;
    default:
        return fail_kind(dtype, "a list of items", err);
    }
    if (count != expected)
        return eddy_fail(err, EDDY_EINVAL, "a value of type %s has %zu items, not %zu",
                         eddy_dtype_describe(dtype).text, expected, count);
    return EDDY_OK;
}

static bool can_hold(const eddy_dtype *dtype, const eddy_scalar *item) {
    return eddy_dtype_same_type(dtype, item->dtype) && (dtype->is_nullable || !item->is_null);
}

// The same value under a dtype that differs at most in being nullable.
static eddy_status retype(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                          const eddy_scalar *scalar, eddy_error *err) {
    if (dtype->is_nullable == scalar->dtype->is_nullable) {
        *out = eddy_scalar_retain(scalar);
        return EDDY_OK;
    }
    EDDY_TRY(
        eddy_scalar_allocate(out, context, dtype, scalar->item_count, scalar->bytes.size, err));
    (*out)->number = scalar->number;
    eddy_copy(*out + 1, scalar->bytes.data, scalar->bytes.size);
    for (size_t i = 0; i < scalar->item_count; i++)
        (*out)->items[i] = eddy_scalar_retain(scalar->items[i]);
    return EDDY_OK;
}

// The dtype that `item` takes as item `index` of `parent`, or NULL. Sets a union's tag.
static const eddy_dtype *place_item(eddy_scalar *parent, size_t index, const eddy_scalar *item) {
    const eddy_dtype *storage = parent->dtype->storage;
    if (storage->kind == EDDY_KIND_VARIANT)
        return item->dtype;
    if (storage->kind == EDDY_KIND_UNION) {
        for (size_t i = 0; i < storage->field_count; i++) {
            parent->number.integer = eddy_i256_of(storage->type_ids[i]);
            if (can_hold(storage->fields[i].dtype, item))
                return storage->fields[i].dtype;
        }
        return NULL;
    }
    const eddy_dtype *dtype =
        storage->kind == EDDY_KIND_STRUCT ? storage->fields[index].dtype : storage->element;
    return can_hold(dtype, item) ? dtype : NULL;
}

// Only variants let values nest deeper than their dtype.
static bool nests_within(const eddy_scalar *scalar, unsigned levels) {
    for (size_t i = 0; i < scalar->item_count; i++) {
        if (levels == 0 || !nests_within(scalar->items[i], levels - 1))
            return false;
    }
    return true;
}

eddy_status eddy_scalar_nested(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                               eddy_scalar *const *items, size_t count, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_scalar_check_item_count(dtype, count, err));
    if (dtype->storage->kind == EDDY_KIND_VARIANT && !nests_within(items[0], EDDY_MAX_DTYPE_DEPTH))
        return eddy_fail(err, EDDY_ELIMIT, "values nest more than %d deep", EDDY_MAX_DTYPE_DEPTH);
    eddy_scalar *scalar = NULL;
    eddy_status status = eddy_scalar_allocate(&scalar, context, dtype, count, 0, err);
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        const eddy_dtype *item_dtype = place_item(scalar, i, items[i]);
        if (item_dtype != NULL)
            status = retype(&scalar->items[i], context, item_dtype, items[i], err);
        else
            status = eddy_fail(err, EDDY_ETYPE, "item %zu of a %s cannot be a %s%s", i,
                               eddy_dtype_describe(dtype).text, items[i]->is_null ? "null " : "",
                               eddy_dtype_describe(items[i]->dtype).text);
    }
    if (status == EDDY_OK)
        *out = scalar;
    else
        eddy_scalar_release(scalar);
    return status;
}

bool eddy_scalar_identical(const eddy_scalar *left, const eddy_scalar *right) {
    if (left == right)
        return true;
    if (left->is_null != right->is_null || left->item_count != right->item_count ||
        eddy_i256_compare(left->number.integer, right->number.integer) != 0 ||
        !eddy_bytes_equal(left->bytes, right->bytes) ||
        !eddy_dtype_same_type(left->dtype, right->dtype))
        return false;
    for (size_t i = 0; i < left->item_count; i++) {
        if (!eddy_scalar_identical(left->items[i], right->items[i]))
            return false;
    }
    return true;
}

const eddy_dtype *eddy_scalar_dtype(const eddy_scalar *scalar) {
    return scalar->dtype;
}

bool eddy_scalar_is_null(const eddy_scalar *scalar) {
    return scalar->is_null;
}

bool eddy_scalar_as_bool(const eddy_scalar *scalar) {
    return scalar->dtype->lane == EDDY_LANE_BIT && scalar->number.integer.limbs[0] != 0;
}

int64_t eddy_scalar_as_int(const eddy_scalar *scalar) {
    return eddy_lane_is_integer(scalar->dtype->lane) ? (int64_t)scalar->number.integer.limbs[0] : 0;
}

eddy_bytes eddy_scalar_as_wide_int(const eddy_scalar *scalar) {
    bool applies = eddy_lane_is_integer(scalar->dtype->lane) && !scalar->is_null;
    return (eddy_bytes){(const uint8_t *)&scalar->number, applies ? sizeof(eddy_i256) : 0};
}

double eddy_scalar_as_float(const eddy_scalar *scalar) {
    eddy_lane lane = scalar->dtype->lane;
    return eddy_lane_is_float(lane) ? float_in(scalar->number, lane) : 0;
}

eddy_bytes eddy_scalar_as_bytes(const eddy_scalar *scalar) {
    return scalar->bytes;
}

size_t eddy_scalar_item_count(const eddy_scalar *scalar) {
    return scalar->item_count;
}

const eddy_scalar *eddy_scalar_item(const eddy_scalar *scalar, size_t index) {
    return index < scalar->item_count ? scalar->items[index] : NULL;
}
