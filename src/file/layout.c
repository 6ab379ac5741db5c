#include "file/layout.h"

#include <inttypes.h>

#include "array/logic.h"
#include "encodings/chunked.h"
#include "encodings/dict.h"
#include "encodings/plain.h"
#include "wire/protobuf.h"

enum {
    MAX_DEPTH = 80
};

// Asks for all of a layout, and not for one field of it.
#define WHOLE SIZE_MAX

// Every array made on the way is tied to the arena, so no step owns anything.
typedef struct builder {
    eddy_container *container;
    eddy_flatbuffer flatbuffer;
    eddy_arena arena;
    size_t visits_left; // Tables can be shared, so the size alone does not bound the work.
    unsigned depth;
    bool is_zone_table;
    bool is_cached;
    bool keeps_struct_zones;
    eddy_error *err;
} builder;

typedef struct layout {
    eddy_table table;
    const eddy_dtype *dtype;
    uint64_t row_count;
    eddy_table_list children;
    size_t field; // The one that is wanted, or WHOLE.
} layout;

static eddy_status build(eddy_array **out, builder *state, eddy_table table,
                         const eddy_dtype *dtype, size_t field);

static eddy_status keep(eddy_array **out, builder *state, eddy_status made) {
    return made == EDDY_OK ? eddy_array_tie(&state->arena, *out, state->err) : made;
}

static eddy_status make(eddy_array **out, builder *state, const layout *node,
                        eddy_array_parts parts) {
    parts.dtype = node->dtype;
    parts.length = node->row_count;
    EDDY_TRY(keep(out, state, eddy_array_make(out, state->container->context, &parts, state->err)));
    if (node->field == WHOLE)
        return EDDY_OK;
    return keep(out, state, eddy_array_field(out, *out, node->field, state->err));
}

static eddy_status expect_children(const builder *state, const layout *node, size_t count,
                                   const char *id) {
    if (node->children.count >= count)
        return EDDY_OK;
    return eddy_fail_corrupt(state->err, "a %s layout has %zu children, not %zu", id,
                             node->children.count, count);
}

static eddy_status build_child(eddy_array **out, builder *state, const layout *node, size_t index,
                               const eddy_dtype *dtype, size_t field, uint64_t row_count) {
    EDDY_TRY(build(out, state, eddy_table_at(node->children, index), dtype, field));
    if ((*out)->length == row_count)
        return EDDY_OK;
    return eddy_fail_corrupt(state->err, "a layout's child has %" PRIu64 " rows, not %" PRIu64,
                             (*out)->length, row_count);
}

// For a dictionary's values or a list's elements, whose number only they state.
static eddy_status build_inner_child(eddy_array **out, builder *state, const layout *node,
                                     const eddy_dtype *dtype) {
    EDDY_TRY(build(out, state, eddy_table_at(node->children, 0), dtype, WHOLE));
    eddy_allowance allowance = eddy_container_allowance(state->container);
    return eddy_allowance_check_rows(&allowance, (*out)->length, node->row_count, state->err);
}

static eddy_status new_children(eddy_array ***out, builder *state, size_t count) {
    *out = (eddy_array **)eddy_arena_zeroed(&state->arena, count, sizeof(eddy_array *));
    return *out != NULL ? EDDY_OK : eddy_fail_memory(state->err);
}

static eddy_status build_flat(eddy_array **out, builder *state, const layout *node) {
    eddy_bytes segments =
        eddy_table_bytes(node->table, EDDY_LAYOUT_SEGMENTS_SLOT, sizeof(uint32_t));
    if (segments.size != sizeof(uint32_t))
        return eddy_fail_corrupt(state->err, "a flat layout has %zu segments, not 1",
                                 segments.size / sizeof(uint32_t));
    eddy_segment_state segment = {state->container, eddy_load_u32(segments.data),
                                  state->is_zone_table, state->is_cached};
    return make(out, state, node,
                (eddy_array_parts){.encoding = &eddy_encoding_segment,
                                   .state = &segment,
                                   .state_size = sizeof segment});
}

static const eddy_dtype *wanted_dtype(const layout *node) {
    if (node->field == WHOLE)
        return node->dtype;
    const eddy_dtype *field = node->dtype->storage->fields[node->field].dtype;
    return eddy_dtype_with_nullable(field, field->is_nullable || node->dtype->is_nullable);
}

// Leaves `*out` NULL unless the children are all flat and sound, and cover the rows.
static eddy_status build_segments(eddy_array **out, builder *state, const layout *node) {
    *out = NULL;
    size_t count = node->children.count;
    size_t kind = count > 0
                      ? eddy_table_uint(eddy_table_at(node->children, 0), EDDY_LAYOUT_ID_SLOT, 2)
                      : SIZE_MAX;
    if (kind >= state->container->layout_id_count ||
        !eddy_bytes_are(state->container->layout_ids[kind], "vortex.flat") ||
        count >= state->visits_left)
        return EDDY_OK;
    state->visits_left -= count;
    size_t size = eddy_segments_state_size(count);
    eddy_segment_state *segments = eddy_arena_allocate(&state->arena, size);
    if (segments == NULL)
        return eddy_fail_memory(state->err);
    uint64_t *starts = (uint64_t *)(segments + count);
    starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        eddy_table chunk = eddy_table_at(node->children, i);
        uint64_t rows = eddy_table_uint(chunk, EDDY_LAYOUT_ROW_COUNT_SLOT, 8);
        eddy_bytes index = eddy_table_bytes(chunk, EDDY_LAYOUT_SEGMENTS_SLOT, sizeof(uint32_t));
        if (eddy_table_uint(chunk, EDDY_LAYOUT_ID_SLOT, 2) != kind ||
            index.size != sizeof(uint32_t) || rows > node->row_count - starts[i])
            return EDDY_OK;
        segments[i] = (eddy_segment_state){state->container, eddy_load_u32(index.data),
                                           state->is_zone_table, state->is_cached};
        starts[i + 1] = starts[i] + rows;
    }
    if (starts[count] != node->row_count)
        return EDDY_OK;
    return make(out, state, node,
                (eddy_array_parts){
                    .encoding = &eddy_encoding_segments, .state = segments, .state_size = size});
}

static eddy_status build_chunked(eddy_array **out, builder *state, const layout *node) {
    EDDY_TRY(build_segments(out, state, node));
    if (*out != NULL)
        return EDDY_OK;
    size_t count = node->children.count;
    eddy_array **chunks = NULL;
    EDDY_TRY(new_children(&chunks, state, count));
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(
            build(&chunks[i], state, eddy_table_at(node->children, i), node->dtype, node->field));
    EDDY_TRY(keep(out, state,
                  eddy_chunked_new(out, state->container->context, wanted_dtype(node), chunks,
                                   count, state->err)));
    if ((*out)->length == node->row_count)
        return EDDY_OK;
    return eddy_fail_corrupt(state->err, "the chunks of a layout of %" PRIu64 " rows hold %" PRIu64,
                             node->row_count, (*out)->length);
}

static eddy_status build_struct(eddy_array **out, builder *state, const layout *node) {
    const eddy_dtype *dtype = node->dtype->storage;
    size_t count = dtype->field_count;
    // Up to 0.54 a nullable struct had no validity child.
    size_t first = dtype->is_nullable && node->children.count == count + 1;
    if (dtype->kind != EDDY_KIND_STRUCT || node->children.count != first + count)
        return eddy_fail_corrupt(state->err, "a struct layout with %zu children cannot hold %s",
                                 node->children.count, eddy_dtype_describe(dtype).text);
    eddy_array *validity = NULL;
    if (first == 1)
        EDDY_TRY(
            build_child(&validity, state, node, 0, eddy_dtype_bool(false), WHOLE, node->row_count));

    if (node->field != WHOLE) {
        EDDY_TRY(build_child(out, state, node, first + node->field,
                             dtype->fields[node->field].dtype, WHOLE, node->row_count));
        if (validity != NULL)
            return keep(out, state, eddy_array_mask(out, *out, validity, state->err));
        return dtype->is_nullable
                   ? keep(out, state, eddy_array_make_nullable(out, *out, state->err))
                   : EDDY_OK;
    }
    eddy_array **fields = NULL;
    EDDY_TRY(new_children(&fields, state, count));
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(build_child(&fields[i], state, node, first + i, dtype->fields[i].dtype, WHOLE,
                             node->row_count));
    return make(out, state, node,
                (eddy_array_parts){.encoding = &eddy_encoding_struct,
                                   .children = fields,
                                   .child_count = count,
                                   .validity = validity});
}

// Field 1 of both the dictionary's and the list's metadata.
static eddy_status parse_index_type(eddy_proto_message *metadata, const builder *state,
                                    const layout *node) {
    EDDY_TRY(eddy_proto_parse(metadata, eddy_table_bytes(node->table, EDDY_LAYOUT_METADATA_SLOT, 1),
                              state->err));
    if (metadata->field[1].value > EDDY_I64)
        return eddy_fail_corrupt(state->err, "a layout's codes or offsets are not integers");
    return EDDY_OK;
}

static eddy_status build_dict(eddy_array **out, builder *state, const layout *node) {
    EDDY_TRY(expect_children(state, node, 2, "dictionary"));
    eddy_proto_message metadata;
    EDDY_TRY(parse_index_type(&metadata, state, node));
    bool nullable =
        eddy_proto_has(&metadata, 2) ? metadata.field[2].value != 0 : node->dtype->is_nullable;
    if (nullable && !node->dtype->is_nullable)
        return eddy_fail_corrupt(
            state->err, "a dictionary layout has nullable codes in a column that cannot be null");
    eddy_array *children[2];
    const eddy_dtype *codes = eddy_dtype_primitive((eddy_ptype)metadata.field[1].value, nullable);
    EDDY_TRY(build_child(&children[0], state, node, 1, codes, WHOLE, node->row_count));
    bool was_cached = state->is_cached;
    state->is_cached = true;
    EDDY_TRY(build_inner_child(&children[1], state, node, node->dtype));
    state->is_cached = was_cached;
    return make(out, state, node,
                (eddy_array_parts){
                    .encoding = &eddy_encoding_dict, .children = children, .child_count = 2});
}

static eddy_status build_list(eddy_array **out, builder *state, const layout *node) {
    const eddy_dtype *dtype = node->dtype->storage;
    if (dtype->kind != EDDY_KIND_LIST)
        return eddy_fail_corrupt(state->err, "a list layout cannot hold %s",
                                 eddy_dtype_describe(dtype).text);
    EDDY_TRY(expect_children(state, node, dtype->is_nullable ? 3 : 2, "list"));
    eddy_proto_message metadata;
    EDDY_TRY(parse_index_type(&metadata, state, node));
    eddy_array *children[2];
    eddy_array *validity = NULL;
    const eddy_dtype *offsets = eddy_dtype_primitive((eddy_ptype)metadata.field[1].value, false);
    EDDY_TRY(build_inner_child(&children[0], state, node, dtype->element));
    EDDY_TRY(build_child(&children[1], state, node, 1, offsets, WHOLE, node->row_count + 1));
    if (dtype->is_nullable)
        EDDY_TRY(
            build_child(&validity, state, node, 2, eddy_dtype_bool(false), WHOLE, node->row_count));
    return make(out, state, node,
                (eddy_array_parts){.encoding = &eddy_encoding_list,
                                   .children = children,
                                   .child_count = 2,
                                   .validity = validity});
}

// A struct stays bare, so that its fields can be picked out without reading it.
static eddy_status add_zones(eddy_array **array, builder *state, eddy_zoned_state zones) {
    if ((*array)->dtype->storage->kind == EDDY_KIND_STRUCT && !state->keeps_struct_zones)
        return EDDY_OK;
    eddy_array *data = *array;
    layout node = {.dtype = data->dtype, .row_count = data->length, .field = WHOLE};
    return make(array, state, &node,
                (eddy_array_parts){.encoding = &eddy_encoding_zoned,
                                   .children = &data,
                                   .child_count = 1,
                                   .state = &zones,
                                   .state_size = sizeof zones});
}

static eddy_status build_data_child(eddy_array **out, builder *state, const layout *node) {
    EDDY_TRY(expect_children(state, node, 1, "zoned or indexed"));
    return build_child(out, state, node, 0, node->dtype, node->field, node->row_count);
}

static eddy_status build_with_zones(eddy_array **out, builder *state, const layout *node,
                                    eddy_zone_source source) {
    EDDY_TRY(build_data_child(out, state, node));
    if (node->field != WHOLE || node->children.count < 2)
        return EDDY_OK;
    size_t position = eddy_table_at(node->children, 1).position;
    return add_zones(out, state,
                     (eddy_zoned_state){state->container, source,
                                        eddy_table_bytes(node->table, EDDY_LAYOUT_METADATA_SLOT, 1),
                                        position});
}

static eddy_status build_stats(eddy_array **out, builder *state, const layout *node) {
    return build_with_zones(out, state, node, EDDY_ZONES_LEGACY);
}

static eddy_status build_zoned(eddy_array **out, builder *state, const layout *node) {
    return build_with_zones(out, state, node, EDDY_ZONES_ZONED);
}

static const struct {
    const char *id;
    eddy_status (*build)(eddy_array **out, builder *state, const layout *node);
} LAYOUTS[] = {
    {"vortex.flat", build_flat},     {"vortex.chunked", build_chunked},
    {"vortex.struct", build_struct}, {"vortex.dict", build_dict},
    {"vortex.zoned", build_zoned},   {"vortex.stats", build_stats},
    {"vortex.list", build_list},     {"vortex.indexed", build_data_child},
};

static eddy_status build(eddy_array **out, builder *state, eddy_table table,
                         const eddy_dtype *dtype, size_t field) {
    if (state->depth == MAX_DEPTH)
        return eddy_fail(state->err, EDDY_ELIMIT, "layouts are nested deeper than the limit of %d",
                         MAX_DEPTH);
    if (state->visits_left-- == 0)
        return eddy_fail_corrupt(state->err,
                                 "the layout's nodes repeat far more than its size allows");
    layout node = {table, dtype, eddy_table_uint(table, EDDY_LAYOUT_ROW_COUNT_SLOT, 8),
                   eddy_table_children(table, EDDY_LAYOUT_CHILDREN_SLOT), field};
    size_t index = eddy_table_uint(table, EDDY_LAYOUT_ID_SLOT, 2);
    EDDY_TRY(eddy_flatbuffer_check(&state->flatbuffer, "the layout", state->err));
    if (index >= state->container->layout_id_count)
        return eddy_fail_corrupt(state->err, "the layout names kind %zu, and only %zu are listed",
                                 index, state->container->layout_id_count);
    if (node.row_count > EDDY_MAX_ROWS)
        return eddy_fail_corrupt(state->err, "a layout claims %" PRIu64 " rows", node.row_count);

    eddy_bytes id = state->container->layout_ids[index];
    for (size_t i = 0; i < EDDY_COUNT_OF(LAYOUTS); i++) {
        if (!eddy_bytes_are(id, LAYOUTS[i].id))
            continue;
        state->depth++;
        EDDY_TRY(LAYOUTS[i].build(out, state, &node));
        state->depth--;
        return eddy_flatbuffer_check(&state->flatbuffer, "the layout", state->err);
    }
    return eddy_fail(state->err, EDDY_EUNSUPPORTED, "the layout \"%.*s\" is not known",
                     EDDY_BYTES_ARGS(id));
}

static builder start_building(eddy_container *container, eddy_error *err) {
    return (builder){
        .container = container,
        .flatbuffer = {.bytes = container->layout},
        .arena = {.context = container->context},
        .visits_left = container->layout.size,
        .err = err,
    };
}

static eddy_status finish_building(eddy_array **out, builder *state, eddy_status status) {
    *out = status == EDDY_OK ? eddy_array_retain(*out) : NULL;
    eddy_arena_reset(&state->arena);
    return status;
}

static eddy_status build_column(eddy_array **out, eddy_container *container, size_t index,
                                bool keeps_struct_zones, eddy_error *err) {
    builder state = start_building(container, err);
    state.keeps_struct_zones = keeps_struct_zones;
    const eddy_dtype *root = container->dtype;
    bool is_struct = root->kind == EDDY_KIND_STRUCT;
    eddy_status status = build(out, &state, eddy_flatbuffer_root(&state.flatbuffer), root,
                               is_struct ? index : WHOLE);
    // The statistics of a field say nothing about the nulls of its struct.
    if (status == EDDY_OK && container->statistics.size > 0 && !(is_struct && root->is_nullable))
        status =
            add_zones(out, &state,
                      (eddy_zoned_state){
                          .container = container, .source = EDDY_ZONES_FILE, .position = index});
    return finish_building(out, &state, status);
}

eddy_status eddy_layout_column(eddy_array **out, eddy_container *container, size_t index,
                               eddy_error *err) {
    return build_column(out, container, index, false, err);
}

eddy_status eddy_layout_column_to_verify(eddy_array **out, eddy_container *container, size_t index,
                                         eddy_error *err) {
    return build_column(out, container, index, true, err);
}

bool eddy_layout_is_known(eddy_bytes id) {
    for (size_t i = 0; i < EDDY_COUNT_OF(LAYOUTS); i++) {
        if (eddy_bytes_are(id, LAYOUTS[i].id))
            return true;
    }
    return false;
}

eddy_status eddy_layout_zone_table(eddy_array **out, const eddy_zoned_state *zoned,
                                   const eddy_dtype *dtype, eddy_error *err) {
    builder state = start_building(zoned->container, err);
    state.is_zone_table = state.is_cached = true;
    return finish_building(
        out, &state,
        build(out, &state, (eddy_table){&state.flatbuffer, zoned->position}, dtype, WHOLE));
}
