// vortex.variant and vortex.parquet.variant. Either may keep typed values apart, "shredded", and
// those are merged back into Variant bytes a block at a time.
#include "encodings/variant/variant.h"

#include "array/constant.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/nested/block.h"
#include "encodings/nested/nested.h"
#include "types/wire_forms.h"

typedef struct merging_cursor {
    eddy_cursor base;
    eddy_cursor *core;
    eddy_cursor *shredded;
    eddy_cursor *own_rows; // Spans into the node itself.
    eddy_binding *block;   // Its arena holds the arrays of the last read.
    eddy_heap_entry merged;
    eddy_block_bits live;
} merging_cursor;

eddy_status eddy_variant_array(eddy_array **out, eddy_arena *arena, eddy_array *const *children,
                               eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_parquet_variant,
        .dtype = eddy_dtype_variant(false),
        .length = children[0]->length,
        .children = children,
        .child_count = 2,
        .is_checked = true,
    };
    EDDY_TRY(eddy_array_make(out, arena->context, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

static eddy_status merge_block(merging_cursor *cursor, const eddy_array *core,
                               const eddy_array *shredded, eddy_error *err) {
    eddy_arena *arena = &cursor->block->arena;
    bool is_grouped = cursor->base.array->encoding == &eddy_encoding_parquet_variant;
    eddy_array *children[2] = {0};
    EDDY_TRY(eddy_variant_merge(children, cursor->block, core, shredded, is_grouped, err));
    eddy_array *merged = NULL;
    EDDY_TRY(eddy_variant_array(&merged, arena, children, err));
    cursor->merged.array = merged;
    return EDDY_OK;
}

static eddy_status read_unmerged(eddy_vector *out, merging_cursor *cursor, const eddy_rows *rows,
                                 eddy_error *err) {
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, cursor->core, &untargeted, err));
    const uint64_t *valid = out->valid;
    EDDY_TRY(eddy_cursor_read(out, cursor->own_rows, &untargeted, err));
    out->valid = valid;
    return EDDY_OK;
}

static eddy_status merging_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                eddy_error *err) {
    merging_cursor *cursor = (merging_cursor *)base;
    if (rows->target != NULL && rows->target_lane == EDDY_LANE_UNMERGED)
        return read_unmerged(out, cursor, rows, err);
    eddy_arena_reset(&cursor->block->arena);
    eddy_rows wanted = eddy_rows_untargeted(rows);
    const eddy_dtype *shredded_dtype = base->array->children[base->array->child_count - 1]->dtype;
    eddy_array *core = NULL;
    eddy_array *shredded = NULL;
    EDDY_TRY(eddy_cursor_read(out, cursor->core, &wanted, err));
    const uint64_t *valid = out->valid;
    wanted.demand = eddy_block_and(cursor->live.words, valid, rows->demand);
    EDDY_TRY(eddy_plain_from_vector(&core, out, base->dtype, wanted.demand, cursor->block, err));
    EDDY_TRY(eddy_cursor_read(out, cursor->shredded, &wanted, err));
    EDDY_TRY(
        eddy_plain_from_vector(&shredded, out, shredded_dtype, wanted.demand, cursor->block, err));
    EDDY_TRY(merge_block(cursor, core, shredded, err));

    *out = eddy_block_spans(eddy_cursor_output(base, rows, EDDY_LANE_SPAN), rows->count, 1,
                            &cursor->merged);
    out->valid = valid;
    return EDDY_OK;
}

// Opens a cursor that leaves the shredded values out.
static eddy_status open_core(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    if (array->encoding == &eddy_encoding_variant)
        return eddy_cursor_open(out, array->children[0], binding, err);
    return eddy_even_spans_open(out, array, array, 1, binding, err);
}

static eddy_status variant_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    size_t shredded = array->encoding == &eddy_encoding_variant ? 1 : 2;
    if (array->child_count == shredded)
        return open_core(out, array, binding, err);
    merging_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = merging_read;
    cursor->base.gather = merging_read;
    EDDY_TRY(eddy_block_binding_new(&cursor->block, binding, err));
    EDDY_TRY(open_core(&cursor->core, array, binding, err));
    EDDY_TRY(eddy_even_spans_open(&cursor->own_rows, array, array, 1, binding, err));
    EDDY_TRY(eddy_cursor_open(&cursor->shredded, array->children[shredded], binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

static eddy_status parse_shredded(eddy_array **out, eddy_node *node, size_t index,
                                  eddy_bytes stored_dtype, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_from_protobuf(&dtype, node->context, stored_dtype, err));
    eddy_status status = eddy_node_child(out, node, index, dtype, node->length, err);
    eddy_dtype_release(dtype);
    return status;
}

static eddy_status variant_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_VARIANT, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    size_t count = eddy_proto_has(&metadata, 1) ? 2 : 1;
    EDDY_TRY(eddy_node_expect(node, 0, count, 0, err));
    eddy_array *children[2] = {0};
    EDDY_TRY(eddy_node_child(&children[0], node, 0, node->dtype, node->length, err));
    if (count == 2)
        EDDY_TRY(parse_shredded(&children[1], node, 1, metadata.field[1].bytes, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_variant, .children = children, .child_count = count};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status parquet_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_VARIANT, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    bool has_value = metadata.field[1].value != 0;
    bool has_shredded = eddy_proto_has(&metadata, 2);
    if (!has_value && !has_shredded)
        return eddy_fail_corrupt(err, "it has neither values nor shredded values");
    size_t count = 1U + has_value + has_shredded;
    EDDY_TRY(eddy_node_expect(node, 0, count, 1, err));

    size_t next = node->child_count - count;
    eddy_array *validity = NULL;
    eddy_array *children[3] = {0};
    if (next > 0)
        EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    EDDY_TRY(
        eddy_node_child(&children[0], node, next++, eddy_dtype_binary(false), node->length, err));
    const eddy_dtype *value_dtype = eddy_dtype_binary(!has_value || metadata.field[3].value != 0);
    if (has_value) {
        EDDY_TRY(eddy_node_child(&children[1], node, next++, value_dtype, node->length, err));
    } else {
        EDDY_TRY(eddy_constant_null(&children[1], node->context, value_dtype, node->length, err));
        EDDY_TRY(eddy_array_tie(node->arena, children[1], err));
    }
    if (has_shredded)
        EDDY_TRY(parse_shredded(&children[2], node, next, metadata.field[2].bytes, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_parquet_variant,
        .children = children,
        .child_count = 2U + has_shredded,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static void put_shredded_dtype(eddy_node_writer *node, uint32_t number,
                               const eddy_array *shredded) {
    size_t begun = eddy_proto_begin(&node->metadata, number);
    eddy_dtype_to_protobuf(&node->metadata, shredded->dtype);
    eddy_proto_end(&node->metadata, begun);
}

static eddy_status variant_serialize(eddy_node_writer *node, const eddy_array *array,
                                     eddy_error *err) {
    if (array->child_count == 2)
        put_shredded_dtype(node, 1, array->children[1]);
    return eddy_node_put_children(node, array, err);
}

static eddy_status parquet_serialize(eddy_node_writer *node, const eddy_array *array,
                                     eddy_error *err) {
    eddy_proto_put_uint(&node->metadata, 1, true);
    if (array->child_count == 3)
        put_shredded_dtype(node, 2, array->children[2]);
    eddy_proto_put_uint(&node->metadata, 3, array->children[1]->dtype->is_nullable);
    EDDY_TRY(eddy_node_put_validity(node, array, err));
    return eddy_node_put_children(node, array, err);
}

const eddy_encoding eddy_encoding_variant = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.variant",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = variant_deserialize,
    .serialize = variant_serialize,
    .open = variant_open,
};

const eddy_encoding eddy_encoding_parquet_variant = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.parquet.variant",
    .deserialize = parquet_deserialize,
    .serialize = parquet_serialize,
    .open = variant_open,
};
