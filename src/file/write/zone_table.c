// A record is a byte of flags, the counts that the dtype can have, and then the greatest and the
// least value: in the working lane, or for strings as a size byte and the bytes.
#include "file/write/zone_table.h"

#include "encodings/plain.h"
#include "wire/protobuf_writer.h"

enum {
    FIRST_ZONED_READER = 84,
    MOST_FIELDS = 6
};

typedef enum flag {
    HAS_MIN,
    HAS_MAX,
    LACKS_MAX, // There are values, but no bound that is short enough.
    IS_MIN_CUT,
    IS_MAX_CUT,
    FLAG_COUNT
} flag;

static bool is_legacy(const eddy_write_settings *settings) {
    return settings->oldest_reader < FIRST_ZONED_READER;
}

static uint8_t *pack_count(uint8_t *out, uint64_t count) {
    uint32_t narrow = (uint32_t)count;
    memcpy(out, &narrow, sizeof narrow);
    return out + sizeof narrow;
}

static uint8_t *pack_bound(uint8_t *out, const eddy_bound *bound, eddy_lane lane) {
    size_t size = lane == EDDY_LANE_VIEW ? 1U + bound->text.size : eddy_lane_size(lane);
    memcpy(out, bound, size);
    return out + size;
}

size_t eddy_zone_record_pack(uint8_t *out, const eddy_bounds *zone, const eddy_dtype *dtype) {
    eddy_bound min = zone->min;
    eddy_bound max = zone->max;
    bool flags[FLAG_COUNT] = {[HAS_MIN] = zone->has_values, [HAS_MAX] = zone->has_values};
    if (dtype->lane == EDDY_LANE_VIEW) {
        bool is_utf8 = dtype->storage->kind == EDDY_KIND_UTF8;
        eddy_bound_cut_below(&min, is_utf8);
        flags[LACKS_MAX] = !eddy_bound_cut_above(&max, is_utf8);
        flags[HAS_MAX] = zone->has_values && !flags[LACKS_MAX];
        flags[IS_MIN_CUT] = min.text.size < zone->min.text.size;
        flags[IS_MAX_CUT] = flags[HAS_MAX] && max.text.size < zone->max.text.size;
    }
    out[0] = 0;
    for (unsigned i = 0; i < FLAG_COUNT; i++)
        out[0] |= (uint8_t)(flags[i] << i);
    uint8_t *next = out + 1;
    if (dtype->is_nullable)
        next = pack_count(next, zone->null_count);
    if (eddy_lane_is_float(dtype->lane))
        next = pack_count(next, zone->nan_count);
    if (eddy_dtype_has_bounds(dtype)) {
        next = pack_bound(next, &max, eddy_working_lane(dtype));
        next = pack_bound(next, &min, eddy_working_lane(dtype));
    }
    return (size_t)(next - out);
}

// The records turned into columns, and the table's fields so far. All of it is in the arena.
typedef struct table_maker {
    const eddy_write_settings *settings;
    eddy_arena arena;
    const eddy_dtype *dtype; // The column's.
    eddy_lane lane;
    size_t count;
    eddy_heap_entry heap; // The records.
    uint64_t *flags[FLAG_COUNT];
    uint64_t *null_counts;
    uint64_t *nan_counts;
    void *max;
    void *min;
    eddy_array *fields[MOST_FIELDS];
    size_t field_count;
    eddy_error *err;
} table_maker;

static const uint8_t *unpack_bound(void *column, const table_maker *maker, size_t zone,
                                   const uint8_t *from) {
    if (maker->lane == EDDY_LANE_VIEW) {
        uint32_t offset = (uint32_t)(from + 1 - maker->heap.bytes.data);
        ((eddy_view *)column)[zone] = eddy_view_of((eddy_bytes){from + 1, from[0]}, 0, offset);
        return from + 1 + from[0];
    }
    size_t size = eddy_lane_size(maker->lane);
    if (maker->lane == EDDY_LANE_BIT)
        eddy_bit_put(column, zone, from[0] != 0);
    else
        memcpy((uint8_t *)column + zone * size, from, size);
    return from + size;
}

static void *new_column(table_maker *maker, size_t size, bool *has_failed) {
    void *column = eddy_arena_zeroed(&maker->arena, 1, size + EDDY_SLACK);
    *has_failed = *has_failed || column == NULL;
    return column;
}

static eddy_status unpack_records(table_maker *maker) {
    bool has_failed = false;
    for (size_t i = 0; i < FLAG_COUNT; i++)
        maker->flags[i] = new_column(maker, maker->count / 8, &has_failed);
    maker->null_counts = new_column(maker, maker->count * sizeof(uint64_t), &has_failed);
    maker->nan_counts = new_column(maker, maker->count * sizeof(uint64_t), &has_failed);
    maker->max = new_column(maker, maker->count * eddy_lane_size(maker->lane), &has_failed);
    maker->min = new_column(maker, maker->count * eddy_lane_size(maker->lane), &has_failed);
    if (has_failed)
        return eddy_fail_memory(maker->err);

    const uint8_t *next = maker->heap.bytes.data;
    for (size_t zone = 0; zone < maker->count; zone++) {
        for (size_t i = 0; i < FLAG_COUNT; i++)
            eddy_bit_put(maker->flags[i], zone, eddy_bit_get(next, i));
        next++;
        if (maker->dtype->is_nullable) {
            maker->null_counts[zone] = eddy_load_u32(next);
            next += sizeof(uint32_t);
        }
        if (eddy_lane_is_float(maker->lane)) {
            maker->nan_counts[zone] = eddy_load_u32(next);
            next += sizeof(uint32_t);
        }
        if (eddy_dtype_has_bounds(maker->dtype)) {
            next = unpack_bound(maker->max, maker, zone, next);
            next = unpack_bound(maker->min, maker, zone, next);
        }
    }
    maker->heap.bytes.size = (size_t)(next - maker->heap.bytes.data);
    return EDDY_OK;
}

// Every scan with a filter decodes a zone map whole, so it never gets the slow encodings.
static eddy_status add_field(table_maker *maker, const eddy_vector *values,
                             const eddy_dtype *dtype) {
    eddy_write_settings settings = *maker->settings;
    settings.is_compact = false;
    eddy_array **field = &maker->fields[maker->field_count++];
    EDDY_TRY(
        eddy_write_compress_once(field, &settings, values, dtype, EDDY_ROLE_VALUES, maker->err));
    return eddy_array_tie(&maker->arena, *field, maker->err);
}

static eddy_status add_flag(table_maker *maker, flag which) {
    eddy_vector values = eddy_vector_flat(EDDY_LANE_BIT, maker->flags[which], maker->count);
    return add_field(maker, &values, eddy_dtype_bool(false));
}

static eddy_status add_counts(table_maker *maker, const uint64_t *counts) {
    eddy_vector values = eddy_vector_flat(EDDY_LANE_U64, counts, maker->count);
    return add_field(maker, &values, eddy_dtype_primitive(EDDY_U64, true));
}

static eddy_status add_bounds(table_maker *maker, const void *bounds, flag presence) {
    eddy_vector values = eddy_vector_flat(maker->lane, bounds, maker->count);
    if (!eddy_bits_all(maker->flags[presence], maker->count))
        values.valid = maker->flags[presence];
    values.heap = &maker->heap;
    values.heap_count = maker->lane == EDDY_LANE_VIEW;
    return add_field(maker, &values, eddy_dtype_with_nullable(maker->dtype, true));
}

// Replaces the fields so far with a struct of them. Their names are not stored.
static eddy_status pack_fields(table_maker *maker, bool is_nullable, const eddy_array *validity) {
    eddy_field fields[MOST_FIELDS];
    for (size_t i = 0; i < maker->field_count; i++)
        fields[i] = (eddy_field){eddy_bytes_of(""), maker->fields[i]->dtype};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_struct,
        .length = maker->count,
        .children = maker->fields,
        .child_count = maker->field_count,
        .validity = validity,
    };
    eddy_context *context = maker->arena.context;
    EDDY_TRY(eddy_dtype_struct(&parts.dtype, context, fields, parts.child_count, is_nullable,
                               maker->err));
    EDDY_TRY(eddy_dtype_tie(&maker->arena, parts.dtype, maker->err));
    eddy_array *packed = NULL;
    EDDY_TRY(eddy_array_make(&packed, context, &parts, maker->err));
    maker->fields[0] = packed;
    maker->field_count = 1;
    return eddy_array_tie(&maker->arena, packed, maker->err);
}

// The state of vortex.bounded_max: {bound, unknown}, which is null where a zone has no values.
static eddy_status add_bounded_max(table_maker *maker) {
    const eddy_array *validity = NULL;
    if (!eddy_bits_all(maker->flags[HAS_MIN], maker->count)) {
        EDDY_TRY(add_flag(maker, HAS_MIN));
        validity = maker->fields[--maker->field_count];
    }
    EDDY_TRY(add_bounds(maker, maker->max, HAS_MAX));
    EDDY_TRY(add_flag(maker, LACKS_MAX));
    return pack_fields(maker, true, validity);
}

// The columns are in the order that the metadata below gives.
static eddy_status make_table(table_maker *maker) {
    EDDY_TRY(unpack_records(maker));
    if (eddy_dtype_has_bounds(maker->dtype) && is_legacy(maker->settings)) {
        EDDY_TRY(add_bounds(maker, maker->max, HAS_MAX));
        EDDY_TRY(add_flag(maker, IS_MAX_CUT));
        EDDY_TRY(add_bounds(maker, maker->min, HAS_MIN));
        EDDY_TRY(add_flag(maker, IS_MIN_CUT));
    } else if (eddy_dtype_has_bounds(maker->dtype)) {
        bool is_string = maker->lane == EDDY_LANE_VIEW;
        EDDY_TRY(is_string ? add_bounded_max(maker) : add_bounds(maker, maker->max, HAS_MAX));
        EDDY_TRY(add_bounds(maker, maker->min, HAS_MIN));
    }
    EDDY_TRY(add_counts(maker, maker->null_counts));
    if (eddy_lane_is_float(maker->lane))
        EDDY_TRY(add_counts(maker, maker->nan_counts));
    return pack_fields(maker, false, NULL);
}

eddy_status eddy_zone_table_make(eddy_segment *out, const eddy_write_settings *settings,
                                 const eddy_dtype *dtype, const uint8_t *records, size_t count,
                                 eddy_error *err) {
    table_maker maker = {
        .settings = settings,
        .arena = {.context = settings->context},
        .dtype = dtype,
        .lane = eddy_working_lane(dtype),
        .count = count,
        .heap = {.bytes = {.data = (uint8_t *)records}},
        .err = err,
    };
    eddy_status status = make_table(&maker);
    if (status == EDDY_OK)
        status = eddy_segment_serialize(out, maker.fields[0], settings->oldest_reader, err);
    eddy_arena_reset(&maker.arena);
    return status;
}

static void put_legacy_metadata(eddy_proto_writer *out, uint64_t zone_rows,
                                const eddy_dtype *dtype) {
    enum {
        MAX_AND_MIN = 1 << 3 | 1 << 4,
        NULL_COUNT = 1 << 6,
        NAN_COUNT = 1 << 8
    };
    uint64_t set = NULL_COUNT;
    set |= eddy_dtype_has_bounds(dtype) ? MAX_AND_MIN : 0;
    set |= eddy_lane_is_float(dtype->lane) ? NAN_COUNT : 0;
    uint64_t both = zone_rows | set << 32;
    eddy_proto_put_raw(out,
                       (eddy_bytes){(const uint8_t *)&both, sizeof(uint32_t) + sizeof(uint16_t)});
}

static void put_aggregate(eddy_proto_writer *out, const char *id, eddy_bytes options) {
    size_t begun = eddy_proto_begin(out, 2);
    eddy_proto_put_bytes(out, 1, eddy_bytes_of(id));
    if (options.size > 0)
        eddy_proto_put_bytes(out, 2, options);
    eddy_proto_end(out, begun);
}

static void put_zoned_metadata(eddy_proto_writer *out, uint64_t zone_rows,
                               const eddy_dtype *dtype) {
    static const uint8_t SKIP_NANS[] = {0x08, 0x01};
    static const uint8_t BYTE_LIMIT[sizeof(uint64_t)] = {EDDY_BOUND_BYTES};
    eddy_proto_put_varint(out, 1); // The version.
    eddy_proto_put_uint(out, 1, zone_rows);
    if (dtype->lane == EDDY_LANE_VIEW) {
        put_aggregate(out, "vortex.bounded_max", (eddy_bytes){BYTE_LIMIT, sizeof BYTE_LIMIT});
        put_aggregate(out, "vortex.bounded_min", (eddy_bytes){BYTE_LIMIT, sizeof BYTE_LIMIT});
    } else if (eddy_dtype_has_bounds(dtype)) {
        put_aggregate(out, "vortex.max", (eddy_bytes){SKIP_NANS, sizeof SKIP_NANS});
        put_aggregate(out, "vortex.min", (eddy_bytes){SKIP_NANS, sizeof SKIP_NANS});
    }
    put_aggregate(out, "vortex.null_count", (eddy_bytes){0});
    if (eddy_lane_is_float(dtype->lane))
        put_aggregate(out, "vortex.nan_count", (eddy_bytes){0});
}

eddy_status eddy_zone_table_attach(eddy_layout_ref *layout, const eddy_write_target *target,
                                   const eddy_dtype *dtype, uint64_t row_count,
                                   eddy_layout_ref table, eddy_error *err) {
    const eddy_write_settings *settings = target->settings;
    eddy_arena arena = {.context = settings->context};
    eddy_proto_writer writer = {.arena = &arena};
    (is_legacy(settings) ? put_legacy_metadata : put_zoned_metadata)(&writer, settings->zone_rows,
                                                                     dtype);
    eddy_stored_layout kind = is_legacy(settings) ? EDDY_STORED_STATS : EDDY_STORED_ZONED;
    eddy_layout_ref children[] = {*layout, table};
    eddy_bytes metadata;
    eddy_status status = eddy_proto_finish(&metadata, &writer, err);
    if (status == EDDY_OK)
        status = eddy_container_add_layout(layout, target->container, kind, row_count, metadata,
                                           children, EDDY_COUNT_OF(children), err);
    eddy_arena_reset(&arena);
    return status;
}
