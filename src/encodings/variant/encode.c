// Typed values as Variant bytes: shredded columns, and scalars.
#include "encodings/finish/parts.h"
#include "encodings/variant/variant.h"
#include "encodings/variant/writer.h"
#include "types/extension.h"

typedef struct encoder {
    eddy_variant_writer writer;
    bool is_grouped;
} encoder;

static eddy_status put_pair(encoder *self, eddy_bytes rest, const eddy_array *typed, uint64_t row,
                            eddy_error *err);

static eddy_status fail_type(const eddy_dtype *dtype, eddy_error *err) {
    return eddy_fail(err, EDDY_EUNSUPPORTED, "a variant cannot hold this value of type %s",
                     eddy_dtype_describe(dtype).text);
}

// Variants count only in days, microseconds and nanoseconds.
static eddy_status put_temporal(encoder *self, const eddy_dtype *dtype, int64_t value,
                                eddy_error *err) {
    static const int64_t FACTORS[] = {1, 1, 1000, 1000000, 1};
    bool is_nanoseconds = dtype->unit == EDDY_NANOSECONDS;
    eddy_variant_type type = EDDY_VARIANT_NULL;
    if (dtype->unit == EDDY_DAYS)
        type = EDDY_VARIANT_DATE;
    else if (dtype->temporal == EDDY_TEMPORAL_TIME && !is_nanoseconds)
        type = EDDY_VARIANT_TIME;
    else if (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP && dtype->zone.size > 0)
        type = is_nanoseconds ? EDDY_VARIANT_UTC_NANOSECONDS : EDDY_VARIANT_UTC_MICROSECONDS;
    else if (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP)
        type = is_nanoseconds ? EDDY_VARIANT_LOCAL_NANOSECONDS : EDDY_VARIANT_LOCAL_MICROSECONDS;
    if (type == EDDY_VARIANT_NULL || __builtin_mul_overflow(value, FACTORS[dtype->unit], &value))
        return fail_type(dtype, err);
    eddy_bytes payload = {(const uint8_t *)&value, type == EDDY_VARIANT_DATE ? 4 : 8};
    return eddy_variant_put_primitive(&self->writer, type, payload, err);
}

static eddy_status put_decimal(encoder *self, const eddy_dtype *dtype, eddy_i256 value,
                               eddy_error *err) {
    if (dtype->scale < 0 || dtype->scale > 38 || !eddy_i256_fits_precision(value, 38))
        return fail_type(dtype, err);
    unsigned step = 0U + (dtype->precision > 9) + (dtype->precision > 18);
    uint8_t payload[1 + sizeof(eddy_i128)] = {(uint8_t)dtype->scale};
    memcpy(payload + 1, &value, sizeof(eddy_i128));
    return eddy_variant_put_primitive(&self->writer, EDDY_VARIANT_DECIMAL4 + step,
                                      (eddy_bytes){payload, 1 + (4U << step)}, err);
}

static eddy_status put_number(encoder *self, const eddy_dtype *dtype, eddy_number number,
                              eddy_error *err) {
    eddy_lane lane = dtype->lane;
    if (dtype->temporal != EDDY_TEMPORAL_NONE)
        return put_temporal(self, dtype, (int64_t)number.integer.limbs[0], err);
    if (dtype->storage->kind == EDDY_KIND_DECIMAL)
        return put_decimal(self, dtype->storage, number.integer, err);
    // Variants have no unsigned integers.
    if (eddy_lane_is_unsigned(lane)) {
        lane = eddy_lane_signed(EDDY_MIN(eddy_lane_log2(lane) + 1, 3));
        if (!eddy_i256_fits_lane(number.integer, lane))
            return fail_type(dtype, err);
    }
    eddy_bytes payload = {(const uint8_t *)&number, eddy_lane_size(lane)};
    eddy_variant_type type = EDDY_VARIANT_I8 + eddy_lane_log2(lane);
    if (lane == EDDY_LANE_F16)
        return fail_type(dtype, err);
    if (eddy_lane_is_float(lane))
        type = lane == EDDY_LANE_F32 ? EDDY_VARIANT_F32 : EDDY_VARIANT_F64;
    if (lane == EDDY_LANE_BIT) {
        type = number.integer.limbs[0] != 0 ? EDDY_VARIANT_TRUE : EDDY_VARIANT_FALSE;
        payload.size = 0;
    }
    return eddy_variant_put_primitive(&self->writer, type, payload, err);
}

static const eddy_array *child_named(const eddy_array *group, const char *name) {
    size_t index = eddy_dtype_find_field(group->dtype->storage, eddy_bytes_of(name));
    return index != SIZE_MAX ? group->children[index] : NULL;
}

// A field or an element. It writes nothing for one that is missing.
static eddy_status put_member(encoder *self, const eddy_array *member, uint64_t row,
                              eddy_error *err) {
    eddy_bytes rest = {0};
    if (!self->is_grouped || member->encoding != &eddy_encoding_struct)
        return put_pair(self, rest, member, row, err);
    if (!eddy_plain_is_valid(member, row))
        return EDDY_OK;
    const eddy_array *value = child_named(member, "value");
    if (value != NULL && value->dtype->kind != EDDY_KIND_BINARY)
        return eddy_fail_corrupt(err, "the value of a shredded variant is not binary");
    if (value != NULL && eddy_plain_is_valid(value, row))
        rest = eddy_plain_bytes(value, row);
    return put_pair(self, rest, child_named(member, "typed_value"), row, err);
}

// Adds the fields of the object `rest` that are not among the entries already.
static eddy_status put_other_fields(eddy_variant_writer *writer, eddy_bytes rest,
                                    size_t first_entry, eddy_error *err) {
    eddy_variant_parts object;
    EDDY_TRY(eddy_variant_parse(&object, rest, err));
    size_t last_entry = writer->entries.count;
    for (size_t i = 0; object.shape == EDDY_VARIANT_OBJECT && i < object.count; i++) {
        eddy_variant_entry entry = {.id = eddy_variant_field_id(&object, i),
                                    .start = writer->values.bytes.count};
        EDDY_TRY(eddy_variant_name(&entry.name, &writer->names, entry.id, err));
        bool is_shredded = false;
        for (size_t known = first_entry; known < last_entry; known++)
            is_shredded |= eddy_bytes_equal(writer->entries.items[known].name, entry.name);
        if (is_shredded)
            continue;
        eddy_bytes item = eddy_variant_item(&object, i);
        EDDY_TRY(eddy_variant_put_copy(writer, &writer->names, item, 0, err));
        EDDY_TRY(eddy_list_push(writer->arena, &writer->entries, err, entry));
    }
    return EDDY_OK;
}

static eddy_status put_object(encoder *self, eddy_bytes rest, const eddy_array *typed, uint64_t row,
                              eddy_error *err) {
    eddy_variant_writer *writer = &self->writer;
    size_t first_entry = writer->entries.count;
    for (size_t i = 0; i < typed->child_count; i++) {
        const eddy_bytes *name = &typed->dtype->storage->fields[i].name;
        size_t start = writer->values.bytes.count;
        EDDY_TRY(put_member(self, typed->children[i], row, err));
        if (writer->values.bytes.count > start)
            EDDY_TRY(eddy_variant_add_item(writer, name, start, err));
    }
    if (rest.size > 0)
        EDDY_TRY(put_other_fields(writer, rest, first_entry, err));
    return eddy_variant_close(writer, EDDY_VARIANT_OBJECT, first_entry, err);
}

// Where a value may not be missing, it is Variant's null.
static eddy_status put_null_if_missing(eddy_variant_writer *writer, size_t start, eddy_error *err) {
    if (writer->values.bytes.count > start)
        return EDDY_OK;
    return eddy_variant_put_primitive(writer, EDDY_VARIANT_NULL, (eddy_bytes){0}, err);
}

static eddy_status put_array(encoder *self, const eddy_array *typed, uint64_t row,
                             eddy_error *err) {
    eddy_variant_writer *writer = &self->writer;
    eddy_span span = eddy_plain_elements(typed, row);
    const eddy_array *elements = typed->children[0];
    if (eddy_dtype_is_uuid(typed->dtype)) {
        eddy_bytes payload = {elements->buffers[0].data + span.offset, span.size};
        return eddy_variant_put_primitive(writer, EDDY_VARIANT_UUID, payload, err);
    }
    size_t first_entry = writer->entries.count;
    for (size_t i = 0; i < span.size; i++) {
        size_t start = writer->values.bytes.count;
        EDDY_TRY(put_member(self, elements, span.offset + i, err));
        EDDY_TRY(put_null_if_missing(writer, start, err));
        EDDY_TRY(eddy_variant_add_item(writer, NULL, start, err));
    }
    return eddy_variant_close(writer, EDDY_VARIANT_ARRAY, first_entry, err);
}

static eddy_status put_variant(encoder *self, eddy_variant variant, eddy_error *err) {
    if (variant.value.size == 0)
        return EDDY_OK;
    eddy_variant_parts names;
    EDDY_TRY(eddy_variant_parse_names(&names, variant.metadata, err));
    return eddy_variant_put_copy(&self->writer, &names, variant.value, 0, err);
}

// Writes the row of `typed` if there is one, and otherwise `rest`, which may be empty.
static eddy_status put_pair(encoder *self, eddy_bytes rest, const eddy_array *typed, uint64_t row,
                            eddy_error *err) {
    if (typed == NULL || typed->dtype->storage->kind == EDDY_KIND_NULL ||
        !eddy_plain_is_valid(typed, row))
        return put_variant(self, (eddy_variant){self->writer.names.whole, rest}, err);
    switch (typed->dtype->storage->kind) {
    case EDDY_KIND_STRUCT:
        return put_object(self, rest, typed, row, err);
    case EDDY_KIND_LIST:
    case EDDY_KIND_FIXED_SIZE_LIST:
        return put_array(self, typed, row, err);
    case EDDY_KIND_VARIANT:
        return put_variant(self, eddy_variant_at(typed, row), err);
    case EDDY_KIND_UTF8:
        return eddy_variant_put_primitive(&self->writer, EDDY_VARIANT_STRING,
                                          eddy_plain_bytes(typed, row), err);
    case EDDY_KIND_BINARY:
        return eddy_variant_put_primitive(&self->writer, EDDY_VARIANT_BINARY,
                                          eddy_plain_bytes(typed, row), err);
    case EDDY_KIND_MAP:
    case EDDY_KIND_UNION:
        return fail_type(typed->dtype, err);
    default:
        return put_number(self, typed->dtype, eddy_plain_number(typed, row), err);
    }
}

eddy_status eddy_variant_merge(eddy_array **children, eddy_binding *binding, const eddy_array *core,
                               const eddy_array *shredded, bool is_grouped, eddy_error *err) {
    encoder self = {.writer = {.arena = &binding->arena, .allowance = &binding->reader->allowance},
                    .is_grouped = is_grouped};
    for (uint64_t row = 0; row < core->length; row++) {
        bool is_valid = eddy_plain_is_valid(core, row);
        eddy_variant variant = is_valid ? eddy_variant_at(core, row) : (eddy_variant){0};
        EDDY_TRY(eddy_variant_start_row(&self.writer, variant.metadata, err));
        if (is_valid)
            EDDY_TRY(put_pair(&self, variant.value, shredded, row, err));
        EDDY_TRY(eddy_variant_end_row(&self.writer, err));
    }
    return eddy_variant_finish(children, &self.writer, err);
}

eddy_status eddy_variant_from_scalars(eddy_array **children, eddy_arena *arena,
                                      const eddy_scalar *const *rows, size_t count,
                                      eddy_error *err) {
    encoder self = {.writer = {.arena = arena}};
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(eddy_variant_start_row(&self.writer, (eddy_bytes){0}, err));
        if (rows[i] != NULL && !rows[i]->is_null) {
            size_t start = self.writer.values.bytes.count;
            eddy_array *inner = NULL;
            EDDY_TRY(eddy_plain_from_scalar(&inner, rows[i]->items[0], err));
            EDDY_TRY(eddy_array_tie(arena, inner, err));
            EDDY_TRY(put_pair(&self, (eddy_bytes){0}, inner, 0, err));
            EDDY_TRY(put_null_if_missing(&self.writer, start, err));
        }
        EDDY_TRY(eddy_variant_end_row(&self.writer, err));
    }
    return eddy_variant_finish(children, &self.writer, err);
}
