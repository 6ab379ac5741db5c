// vortex.datetimeparts: timestamps as days, seconds and what is left of a second.
#include "encodings/datetimeparts.h"

#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "kernels/numeric.h"

uint64_t eddy_timestamp_second(const eddy_dtype *dtype) {
    static const uint64_t UNITS[] = {
        [EDDY_NANOSECONDS] = 1000000000,
        [EDDY_MICROSECONDS] = 1000000,
        [EDDY_MILLISECONDS] = 1000,
        [EDDY_SECONDS] = 1,
        [EDDY_DAYS] = 0,
    };
    bool fits = dtype->temporal != EDDY_TEMPORAL_NONE && dtype->storage->lane == EDDY_LANE_I64;
    return fits ? UNITS[dtype->unit] : 0;
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    uint64_t units = eddy_timestamp_second(node->dtype);
    EDDY_TRY(eddy_node_expect_dtype(node, units > 0, err));
    EDDY_TRY(eddy_node_expect(node, 0, EDDY_TIME_PARTS, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    eddy_array *children[EDDY_TIME_PARTS];
    for (size_t i = 0; i < EDDY_TIME_PARTS; i++)
        EDDY_TRY(eddy_node_integer_child(&children[i], node, i, metadata.field[i + 1].value,
                                         i == 0 && node->dtype->is_nullable, node->length, err));
    uint64_t factors[EDDY_TIME_PARTS] = {EDDY_DAY_SECONDS * units, units, 1};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_datetimeparts,
        .children = children,
        .child_count = EDDY_TIME_PARTS,
        .state = factors,
        .state_size = sizeof factors,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    for (uint32_t i = 0; i < EDDY_TIME_PARTS; i++)
        eddy_proto_put_uint(&node->metadata, i + 1, array->children[i]->dtype->lane);
    return eddy_node_put_children(node, array, err);
}

typedef struct parts_cursor {
    eddy_cursor cursor;
    eddy_cursor *parts[EDDY_TIME_PARTS];
    eddy_vector read[EDDY_TIME_PARTS];
} parts_cursor;

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    parts_cursor *self = (parts_cursor *)cursor;
    const uint64_t *factors = cursor->array->state;
    eddy_rows asked = eddy_rows_untargeted(rows);
    // A constant part, as the fraction mostly is, needs no pass of its own.
    uint64_t constant = 0;
    for (size_t i = 0; i < EDDY_TIME_PARTS; i++) {
        eddy_vector *part = &self->read[i];
        EDDY_TRY(eddy_cursor_read(part, self->parts[i], &asked, err));
        if (part->form == EDDY_FORM_CONSTANT)
            constant += eddy_integer_at(part->data, part->lane, 0) * factors[i];
    }

    eddy_isa isa = eddy_cursor_isa(cursor);
    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(isa);
    uint64_t *values = eddy_cursor_output(cursor, rows, EDDY_LANE_I64);
    void *room = (uint8_t *)cursor->scratch + eddy_block_size(EDDY_LANE_I64);
    *out = eddy_vector_flat(EDDY_LANE_I64, values, rows->count);
    out->valid = self->read[0].valid;
    bool is_started = false;
    for (size_t i = 0; i < EDDY_TIME_PARTS; i++) {
        eddy_vector *part = &self->read[i];
        if (part->form == EDDY_FORM_CONSTANT)
            continue;
        eddy_vector_flatten(part, EDDY_LANE_I64, room, isa);
        if (is_started)
            kernels->accumulate(values, part->data, factors[i], rows->count);
        else
            kernels->scale(values, part->data, factors[i], constant, rows->count);
        is_started = true;
    }
    if (!is_started) {
        *(uint64_t *)room = constant;
        out->form = EDDY_FORM_CONSTANT;
        out->data = room;
    }
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size = 2 * eddy_block_size(EDDY_LANE_I64);
    parts_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_values;
    for (size_t i = 0; i < EDDY_TIME_PARTS; i++)
        EDDY_TRY(eddy_cursor_open(&self->parts[i], array->children[i], binding, err));
    *out = &self->cursor;
    return EDDY_OK;
}

const eddy_encoding eddy_encoding_datetimeparts = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.datetimeparts",
    .takes_extension = true,
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
};
