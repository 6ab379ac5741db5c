// vortex.decimal: plain unscaled integers, whose width does not follow from the precision.
#include "encodings/fixed_width.h"
#include "encodings/plain.h"

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_DECIMAL, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t log2 = metadata.field[1].value;
    if (log2 > eddy_lane_log2(EDDY_LANE_I256))
        return eddy_fail_corrupt(err, "its storage type is unknown");
    eddy_decimal_state state = {.lane = eddy_lane_signed((unsigned)log2)};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_decimal, .state = &state, .state_size = sizeof state};
    return eddy_fixed_width_parse(out, node, parts, state.lane, err);
}

static eddy_lane lane_of(const eddy_array *array) {
    return ((const eddy_decimal_state *)array->state)->lane;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return eddy_fixed_width_open(out, array, lane_of(array), binding, err);
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " storage=i%zu", 8 * eddy_lane_size(lane_of(array)));
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    eddy_proto_put_uint(&node->metadata, 1, eddy_lane_log2(lane_of(array)));
    return eddy_fixed_width_store(node, array, lane_of(array), err);
}

const eddy_encoding eddy_encoding_decimal = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.decimal",
    .ignores_demand = true,
    .mask_rule = true,
    .loads_parts = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .describe = describe,
};
