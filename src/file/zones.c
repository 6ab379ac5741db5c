#include "file/zones.h"

#include "array/constant.h"
#include "file/scan/fetch.h"
#include "types/wire_forms.h"
#include "wire/protobuf.h"

typedef enum statistic {
    STATISTIC_MIN,
    STATISTIC_MAX,
    STATISTIC_BOUNDED_MAX, // A struct whose first field is the bound.
    STATISTIC_NULL_COUNT,
    STATISTIC_NAN_COUNT,
    STATISTIC_SUM,
    STATISTIC_OTHER,
} statistic;

// The zone table's dtype is not stored. It is rebuilt here, and columns match by position.
typedef struct table_shape {
    eddy_arena *arena;
    const eddy_dtype *column; // Nullable.
    EDDY_LIST(eddy_field) fields;
    EDDY_LIST(statistic) meanings;
    bool is_unknown;
    eddy_error *err;
} table_shape;

// Writers cut strings to 64 bytes at a character boundary, and some then call them exact.
enum {
    SHORTEST_CUT_STRING = 61
};

static eddy_status add_column(table_shape *shape, const eddy_dtype *dtype, statistic meaning) {
    EDDY_TRY(eddy_list_push(shape->arena, &shape->meanings, shape->err, meaning));
    return eddy_list_push(shape->arena, &shape->fields, shape->err,
                          (eddy_field){eddy_bytes_of(""), dtype});
}

static eddy_status add_owned_column(table_shape *shape, const eddy_dtype *dtype,
                                    statistic meaning) {
    EDDY_TRY(eddy_dtype_tie(shape->arena, dtype, shape->err));
    return add_column(shape, dtype, meaning);
}

static eddy_status add_count(table_shape *shape, statistic meaning) {
    if (meaning == STATISTIC_NAN_COUNT && !eddy_lane_is_float(shape->column->lane))
        return EDDY_OK;
    return add_column(shape, eddy_dtype_primitive(EDDY_U64, true), meaning);
}

// NULL if the column has no sum. The arena owns it.
static eddy_status sum_dtype(const eddy_dtype **out, const eddy_dtype *column, eddy_arena *arena,
                             eddy_error *err) {
    const eddy_dtype *dtype = column->storage;
    *out = NULL;
    if (dtype->kind == EDDY_KIND_DECIMAL) {
        int precision = EDDY_MIN(dtype->precision + 10, EDDY_MAX_PRECISION);
        EDDY_TRY(eddy_dtype_decimal(out, arena->context, precision, dtype->scale, true, err));
        return eddy_dtype_tie(arena, *out, err);
    }
    if (dtype->kind != EDDY_KIND_PRIMITIVE && dtype->kind != EDDY_KIND_BOOL)
        return EDDY_OK;
    eddy_ptype sum =
        dtype->kind == EDDY_KIND_BOOL || eddy_lane_is_unsigned(dtype->lane) ? EDDY_U64 : EDDY_I64;
    *out = eddy_dtype_primitive(eddy_lane_is_float(dtype->lane) ? EDDY_F64 : sum, true);
    return EDDY_OK;
}

static eddy_status add_sum(table_shape *shape) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(sum_dtype(&dtype, shape->column, shape->arena, shape->err));
    return dtype != NULL ? add_column(shape, dtype, STATISTIC_SUM) : EDDY_OK;
}

static eddy_status add_legacy_statistic(table_shape *shape, unsigned bit) {
    enum {
        MAX_BIT = 3,
        MIN_BIT,
        SUM_BIT,
        NULL_COUNT_BIT,
        SIZE_BIT,
        NAN_COUNT_BIT
    };
    switch (bit) {
    case MAX_BIT:
    case MIN_BIT:
        if (shape->column->kind == EDDY_KIND_NULL)
            return EDDY_OK;
        EDDY_TRY(add_column(shape, shape->column, bit == MAX_BIT ? STATISTIC_MAX : STATISTIC_MIN));
        return add_column(shape, eddy_dtype_bool(false), STATISTIC_OTHER);
    case SUM_BIT:
        return add_sum(shape);
    case NULL_COUNT_BIT:
        return add_count(shape, STATISTIC_NULL_COUNT);
    case SIZE_BIT:
        return add_count(shape, STATISTIC_OTHER);
    case NAN_COUNT_BIT:
        return add_count(shape, STATISTIC_NAN_COUNT);
    default:
        return bit < MAX_BIT ? add_column(shape, eddy_dtype_bool(true), STATISTIC_OTHER) : EDDY_OK;
    }
}

static eddy_status parse_legacy(uint64_t *zone_length, table_shape *shape, eddy_bytes metadata) {
    if (metadata.size < sizeof(uint32_t))
        return eddy_fail_corrupt(shape->err, "its metadata is cut short");
    *zone_length = eddy_load_u32(metadata.data);
    for (unsigned bit = 0; bit < EDDY_MIN(8 * (metadata.size - sizeof(uint32_t)), 16); bit++) {
        if (eddy_bit_get(metadata.data + sizeof(uint32_t), bit))
            EDDY_TRY(add_legacy_statistic(shape, bit));
    }
    return EDDY_OK;
}

static bool has_bounds(const eddy_dtype *dtype) {
    while (dtype->kind == EDDY_KIND_LIST || dtype->kind == EDDY_KIND_FIXED_SIZE_LIST)
        dtype = dtype->element;
    return dtype->kind == EDDY_KIND_EXTENSION ||
           (dtype->lane != EDDY_LANE_SPAN && dtype->kind != EDDY_KIND_NULL);
}

static eddy_status add_bounded_max(table_shape *shape) {
    eddy_field fields[] = {{eddy_bytes_of("bound"), shape->column},
                           {eddy_bytes_of("unknown"), eddy_dtype_bool(false)}};
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_struct(&dtype, shape->arena->context, fields, EDDY_COUNT_OF(fields), true,
                               shape->err));
    return add_owned_column(shape, dtype, STATISTIC_BOUNDED_MAX);
}

// Without its option to skip NaN, one NaN makes a bound NaN, and that is read as "not known".
static eddy_status add_aggregate(table_shape *shape, eddy_bytes id) {
    bool applies = has_bounds(shape->column);
    if (eddy_bytes_are(id, "vortex.min") || eddy_bytes_are(id, "vortex.bounded_min"))
        return applies ? add_column(shape, shape->column, STATISTIC_MIN) : EDDY_OK;
    if (eddy_bytes_are(id, "vortex.max"))
        return applies ? add_column(shape, shape->column, STATISTIC_MAX) : EDDY_OK;
    if (eddy_bytes_are(id, "vortex.bounded_max"))
        return applies ? add_bounded_max(shape) : EDDY_OK;
    if (eddy_bytes_are(id, "vortex.null_count"))
        return add_count(shape, STATISTIC_NULL_COUNT);
    if (eddy_bytes_are(id, "vortex.nan_count"))
        return add_count(shape, STATISTIC_NAN_COUNT);
    if (eddy_bytes_are(id, "vortex.sum"))
        return add_sum(shape);
    if (eddy_bytes_are(id, "vortex.uncompressed_size_in_bytes"))
        return add_count(shape, STATISTIC_OTHER);
    shape->is_unknown = true;
    return EDDY_OK;
}

static eddy_status parse_zoned(uint64_t *zone_length, table_shape *shape, eddy_bytes metadata) {
    shape->is_unknown = metadata.size == 0 || metadata.data[0] != 1;
    if (shape->is_unknown)
        return EDDY_OK;
    for (eddy_bytes rest = {metadata.data + 1, metadata.size - 1}; rest.size > 0;) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &rest, shape->err));
        if (field.number == 1)
            *zone_length = (uint32_t)field.value;
        if (field.number == 2) {
            eddy_proto_message spec;
            EDDY_TRY(eddy_proto_parse(&spec, field.bytes, shape->err));
            EDDY_TRY(add_aggregate(shape, spec.field[1].bytes));
        }
    }
    return EDDY_OK;
}

static eddy_status field_of(eddy_array **array, size_t index, eddy_binding *binding,
                            eddy_error *err) {
    EDDY_TRY(eddy_array_field(array, *array, index, err));
    return eddy_array_tie(&binding->arena, *array, err);
}

// Bounds of nested values are left out, since nothing prunes on them.
static eddy_status read_column(eddy_zones *zones, eddy_zone_extras *extras, eddy_array *table,
                               size_t index, statistic meaning, eddy_binding *binding,
                               eddy_error *err) {
    if (meaning == STATISTIC_OTHER || (meaning == STATISTIC_SUM && extras == NULL))
        return EDDY_OK;
    eddy_vector *const places[] = {&zones->min,       &zones->max,
                                   &zones->max,       &zones->null_count,
                                   &zones->nan_count, extras != NULL ? &extras->sum : NULL};
    eddy_array *column = table;
    EDDY_TRY(field_of(&column, index, binding, err));
    if (meaning == STATISTIC_BOUNDED_MAX)
        EDDY_TRY(field_of(&column, 0, binding, err));
    if (column->dtype->lane == EDDY_LANE_SPAN)
        return EDDY_OK;
    return eddy_array_read_all(places[meaning], column, NULL, column->dtype->lane, binding, err);
}

static eddy_status ignore(eddy_zone_extras *extras, const char *reason) {
    if (extras != NULL)
        extras->ignored_because = reason;
    return EDDY_OK;
}

static eddy_status read_zone_table(eddy_zones *out, eddy_zone_extras *extras,
                                   const eddy_array *zoned, eddy_binding *binding,
                                   eddy_error *err) {
    const eddy_zoned_state *state = zoned->state;
    table_shape shape = {.arena = &binding->arena,
                         .column = eddy_dtype_with_nullable(zoned->dtype, true),
                         .err = err};
    EDDY_TRY((state->source == EDDY_ZONES_LEGACY ? parse_legacy : parse_zoned)(&out->length, &shape,
                                                                               state->metadata));
    if (shape.is_unknown)
        return ignore(extras, "it holds a statistic that is not known");
    if (out->length == 0)
        return ignore(extras, "its zones have no rows");
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_struct(&dtype, zoned->context, shape.fields.items, shape.fields.count,
                               false, err));
    EDDY_TRY(eddy_dtype_tie(&binding->arena, dtype, err));
    eddy_array *table = NULL;
    EDDY_TRY(eddy_layout_zone_table(&table, state, dtype, err));
    EDDY_TRY(eddy_array_tie(&binding->arena, table, err));
    // The first releases give an empty column one zone.
    if (table->length != eddy_divide_up(zoned->length, out->length))
        return ignore(extras, "it has the wrong number of zones");
    if (table->length > EDDY_MAX_ZONES)
        return ignore(extras, "it has more zones than the limit of 2^22");

    if (table->encoding == &eddy_encoding_segment) {
        EDDY_TRY(eddy_fetch_array(&table, binding->reader->fetcher, table, err));
        EDDY_TRY(eddy_array_tie(&binding->arena, table, err));
    }
    for (size_t i = 0; i < shape.meanings.count; i++)
        EDDY_TRY(read_column(out, extras, table, i, shape.meanings.items[i], binding, err));
    if (extras != NULL)
        extras->table = table;
    out->count = table->length;
    out->is_min_exact = out->is_max_exact = zoned->dtype->lane != EDDY_LANE_VIEW;
    return EDDY_OK;
}

enum {
    MIN_SLOT = 0,
    MAX_SLOT = 2,
    SUM_SLOT = 4,
    NULL_COUNT_SLOT = 8,
    NAN_COUNT_SLOT = 10
};

static eddy_status read_file_value(eddy_vector *out, const eddy_dtype *dtype, eddy_table entry,
                                   unsigned slot, eddy_binding *binding, eddy_error *err) {
    eddy_bytes stored = eddy_table_bytes(entry, slot, 1);
    if (stored.size == 0 || dtype == NULL || dtype->lane == EDDY_LANE_SPAN)
        return EDDY_OK;
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_from_protobuf(&value, binding->arena.context,
                                       eddy_dtype_with_nullable(dtype, true), stored, err));
    eddy_array *row = NULL;
    eddy_status status = eddy_array_constant(&row, value, 1, err);
    if (status == EDDY_OK)
        status = eddy_array_read_all(out, row, NULL, dtype->lane, binding, err);
    eddy_array_release(row);
    eddy_scalar_release(value);
    return status;
}

static bool is_called_exact(eddy_table entry, unsigned slot) {
    return eddy_table_uint(entry, slot + 1, 1) == 1;
}

static bool is_uncut(const eddy_vector *bound) {
    if (!eddy_zone_has(bound, 0))
        return false;
    return bound->lane != EDDY_LANE_VIEW ||
           ((const eddy_view *)bound->data)->size < SHORTEST_CUT_STRING;
}

static eddy_status read_file_count(eddy_vector *out, eddy_table entry, unsigned slot,
                                   eddy_binding *binding, eddy_error *err) {
    uint64_t *count = eddy_arena_allocate(&binding->arena, sizeof *count);
    if (count == NULL)
        return eddy_fail_memory(err);
    *count = eddy_table_uint(entry, slot, sizeof *count);
    *out = eddy_vector_flat(EDDY_LANE_U64, count, eddy_table_has(entry, slot));
    return EDDY_OK;
}

bool eddy_container_may_be_old(const eddy_container *container) {
    // User metadata came later than the old writers' faults, and a small file has no zone map.
    if (container->metadata_count > 0)
        return false;
    for (size_t i = 0; i < container->layout_id_count; i++) {
        if (eddy_bytes_are(container->layout_ids[i], "vortex.zoned"))
            return false;
    }
    return true;
}

static eddy_status read_file_extras(eddy_zone_extras *out, const eddy_zones *zones,
                                    const eddy_dtype *dtype, eddy_table entry,
                                    eddy_binding *binding, eddy_error *err) {
    out->is_min_called_exact = is_called_exact(entry, MIN_SLOT);
    out->is_max_called_exact = is_called_exact(entry, MAX_SLOT);
    if (zones->max.count == 0)
        EDDY_TRY(read_file_value(&out->doubtful_max, dtype, entry, MAX_SLOT, binding, err));
    const eddy_dtype *sum = NULL;
    EDDY_TRY(sum_dtype(&sum, dtype, &binding->arena, err));
    return read_file_value(&out->sum, sum, entry, SUM_SLOT, binding, err);
}

static eddy_status read_file_statistics(eddy_zones *out, eddy_zone_extras *extras,
                                        const eddy_array *zoned, eddy_binding *binding,
                                        eddy_error *err) {
    const eddy_zoned_state *state = zoned->state;
    const eddy_dtype *root = state->container->dtype;
    eddy_flatbuffer buffer = {.bytes = state->container->statistics};
    eddy_table_list entries = eddy_table_children(eddy_flatbuffer_root(&buffer), 0);
    if (entries.count != (root->kind == EDDY_KIND_STRUCT ? root->field_count : 1))
        return ignore(extras, "they are for another number of columns");
    if (zoned->length == 0)
        return EDDY_OK;
    eddy_table entry = eddy_table_at(entries, state->position);
    EDDY_TRY(read_file_value(&out->min, zoned->dtype, entry, MIN_SLOT, binding, err));
    // Old writers could store a maximum string that was too low.
    if (zoned->dtype->lane != EDDY_LANE_VIEW || !eddy_container_may_be_old(state->container))
        EDDY_TRY(read_file_value(&out->max, zoned->dtype, entry, MAX_SLOT, binding, err));
    out->is_min_exact = is_called_exact(entry, MIN_SLOT) && is_uncut(&out->min);
    out->is_max_exact = is_called_exact(entry, MAX_SLOT) && is_uncut(&out->max);
    EDDY_TRY(read_file_count(&out->null_count, entry, NULL_COUNT_SLOT, binding, err));
    EDDY_TRY(read_file_count(&out->nan_count, entry, NAN_COUNT_SLOT, binding, err));
    if (extras != NULL)
        EDDY_TRY(read_file_extras(extras, out, zoned->dtype, entry, binding, err));
    out->length = zoned->length;
    out->count = 1;
    return eddy_flatbuffer_check(&buffer, "the table", err);
}

eddy_status eddy_zones_read_with_extras(eddy_zones *out, eddy_zone_extras *extras,
                                        const eddy_array *zoned, eddy_binding *binding,
                                        eddy_error *err) {
    *out = (eddy_zones){.may_have_nulls = zoned->dtype->is_nullable};
    const eddy_zoned_state *state = zoned->state;
    bool is_file = state->source == EDDY_ZONES_FILE;
    eddy_status status =
        (is_file ? read_file_statistics : read_zone_table)(out, extras, zoned, binding, err);
    if (status != EDDY_OK)
        eddy_error_context(err, "%s: %s", state->container->source->name,
                           is_file ? "the file's statistics" : "a zone map");
    return status;
}

eddy_status eddy_zones_read(eddy_zones *out, const eddy_array *zoned, eddy_binding *binding,
                            eddy_error *err) {
    return eddy_zones_read_with_extras(out, NULL, zoned, binding, err);
}
