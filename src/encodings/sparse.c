// vortex.sparse: one value for nearly all rows, and patches for the rest.
#include "array/builder.h"
#include "array/constant.h"
#include "array/node_writer.h"
#include "array/reduce.h"
#include "encodings/patches.h"
#include "encodings/repeat.h"

extern const eddy_encoding eddy_encoding_sparse;

// The children are those of the patches, the state is their eddy_patches, and the scalar the fill.
enum {
    INDICES,
    VALUES
};

// Serves tests too: then the fill and the patches are outcomes.
typedef struct sparse_cursor {
    eddy_cursor base;
    eddy_cursor *fill_cursor;
    eddy_vector fill; // One row; empty until the first read.
    eddy_patch_reader patches;
    eddy_builder *builder; // For values above 64 bits, or `entries`; made on first need.
    eddy_vector entries;   // The fill and a block's patches.
    uint8_t codes[EDDY_BLOCK + EDDY_SLACK];
    eddy_block_bits valid;
} sparse_cursor;

static bool is_narrow(eddy_lane lane) {
    return lane == EDDY_LANE_BIT || eddy_lane_size(lane) <= sizeof(uint64_t);
}

// The validity of a block of the fill once it is patched.
static const uint64_t *patch_validity(sparse_cursor *self, const eddy_vector *fill,
                                      const eddy_patch_hits *hits) {
    const uint64_t *patch_valid = self->patches.values.valid;
    if (fill->valid == NULL && patch_valid == NULL)
        return NULL;
    self->valid = fill->valid == NULL ? EDDY_ALL_BITS : EDDY_NO_BITS;
    // Only the patches that differ from the fill change a bit.
    bool is_fill_valid = fill->valid == NULL;
    const eddy_patch_hits found = *hits;
    for (size_t i = 0; i < found.count; i++) {
        size_t row = found.rows[i];
        bool differs = eddy_bit_or_all(patch_valid, eddy_hit_patch(&found, i)) != is_fill_valid;
        self->valid.words[row / 64] ^= (uint64_t)differs << (row % 64);
    }
    return self->valid.words;
}

// Starts the builder afresh with the rows of `fill`.
static eddy_status start_with(sparse_cursor *self, const eddy_vector *fill, eddy_error *err) {
    if (self->builder == NULL)
        EDDY_TRY(eddy_builder_new(&self->builder, self->base.binding, self->base.dtype->lane,
                                  EDDY_BLOCK, err));
    eddy_builder_clear(self->builder);
    return eddy_builder_append(self->builder, fill, err);
}

// These three turn `*vector`, a block of the fill, into the patched block. The last two take
// listed hits.
static void patch_narrow(eddy_vector *vector, sparse_cursor *self, const eddy_patch_hits *hits,
                         const eddy_rows *rows) {
    eddy_lane lane = self->base.dtype->lane;
    void *data = eddy_cursor_output(&self->base, rows, lane);
    eddy_vector_write(data, lane, vector, eddy_cursor_isa(&self->base));
    eddy_patches_apply(data, &self->patches, hits);
    const uint64_t *valid = patch_validity(self, vector, hits);
    *vector = eddy_vector_flat(lane, data, rows->count);
    vector->valid = valid;
}

static eddy_status patch_coded(eddy_vector *vector, sparse_cursor *self,
                               const eddy_patch_hits *hits, eddy_error *err) {
    eddy_vector fill = eddy_vector_repeat(&self->fill, 0, hits->count + 1);
    EDDY_TRY(start_with(self, &fill, err));
    EDDY_TRY(eddy_builder_scatter(self->builder, NULL, &self->patches.values, hits->patches,
                                  hits->count, err));
    self->entries = eddy_builder_vector(self->builder);
    memset(self->codes, (int)hits->count, vector->count);
    for (size_t i = 0; i < hits->count; i++)
        self->codes[hits->rows[i]] = (uint8_t)i;
    *vector = eddy_vector_coded(EDDY_LANE_U8, self->codes, vector->count, &self->entries);
    vector->valid = patch_validity(self, &fill, hits);
    return EDDY_OK;
}

static eddy_status patch_wide(eddy_vector *vector, sparse_cursor *self, const eddy_patch_hits *hits,
                              eddy_error *err) {
    EDDY_TRY(start_with(self, vector, err));
    EDDY_TRY(eddy_builder_scatter(self->builder, hits->rows, &self->patches.values, hits->patches,
                                  hits->count, err));
    *vector = eddy_builder_vector(self->builder);
    return EDDY_OK;
}

static eddy_status need_fill(sparse_cursor *self, eddy_error *err) {
    if (self->fill.count > 0)
        return EDDY_OK;
    eddy_vector fill;
    EDDY_TRY(eddy_cursor_read(&fill, self->fill_cursor, &(eddy_rows){.count = 1}, err));
    self->fill = fill;
    return EDDY_OK;
}

static eddy_status sparse_read(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    sparse_cursor *self = (sparse_cursor *)cursor;
    EDDY_TRY(need_fill(self, err));
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    *out = eddy_vector_repeat(&self->fill, 0, rows->count);
    if (hits.count == 0)
        return EDDY_OK;
    bool takes_codes = eddy_rows_take_codes(rows, hits.count + 1, cursor->dtype->lane);
    if (!takes_codes && is_narrow(cursor->dtype->lane)) {
        patch_narrow(out, self, &hits, rows);
        return EDDY_OK;
    }
    eddy_patches_list(&hits, &self->patches);
    return takes_codes ? patch_coded(out, self, &hits, err) : patch_wide(out, self, &hits, err);
}

// Gives the wanted patches, and then the fill for all the other wanted rows.
static eddy_status sparse_reduce(eddy_cursor *cursor, const eddy_stretch *rows,
                                 eddy_reducer *reducer, eddy_error *err) {
    if (reducer->needs & EDDY_NEEDS_ORDER)
        return eddy_reduce_blocks(cursor, rows, reducer, err);
    sparse_cursor *self = (sparse_cursor *)cursor;
    eddy_patch_reader *patches = &self->patches;
    EDDY_TRY(need_fill(self, err));
    EDDY_TRY(eddy_patches_load(patches, err));
    uint64_t picks[EDDY_BLOCK];
    uint64_t unpatched = eddy_stretch_wanted(rows, eddy_cursor_isa(cursor));
    size_t stop = eddy_patches_before(patches, rows->stop);
    for (size_t next = eddy_patches_before(patches, rows->start); next < stop;) {
        size_t count = 0;
        for (; next < stop && count < EDDY_BLOCK; next++) {
            picks[count] = next;
            count += eddy_bit_or_all(rows->demand, eddy_patch_row(patches, next) - rows->origin);
        }
        unpatched -= count;
        EDDY_TRY(eddy_reduce_picked(reducer, &patches->values, picks, count, err));
    }
    eddy_vector fill = eddy_vector_repeat(&self->fill, 0, 1);
    return unpatched > 0 ? reducer->add(reducer, &fill, &unpatched, err) : EDDY_OK;
}

static eddy_status sparse_open_test(eddy_cursor **out, const eddy_array *array,
                                    const eddy_predicate *predicate, eddy_binding *binding,
                                    eddy_error *err) {
    const eddy_dtype *dtype = predicate != NULL ? eddy_dtype_bool(false) : array->dtype;
    size_t scratch_size = is_narrow(dtype->lane) ? eddy_block_size(dtype->lane) : 0;
    sparse_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->base.read = sparse_read;
    self->base.gather = sparse_read;
    self->base.reduce = sparse_reduce;
    self->base.dtype = dtype;
    self->patches = eddy_patch_reader_of(&self->base, *(const eddy_patches *)array->state,
                                         array->children, predicate, dtype->lane);
    *out = &self->base;

    // The constant encoding knows how to make a vector of any scalar, and how to test one.
    eddy_array *fill = NULL;
    EDDY_TRY(eddy_constant_new(&fill, array->dtype, array->scalar, 1, err));
    EDDY_TRY(eddy_array_tie(&binding->arena, fill, err));
    return eddy_cursor_open_test(&self->fill_cursor, fill, predicate, binding, err);
}

static eddy_status sparse_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return sparse_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind sparse_validity_kind(const eddy_array *array) {
    return eddy_validity_either(array->scalar->is_null ? EDDY_ALL_INVALID : EDDY_ALL_VALID,
                                array->children[VALUES]->validity_kind);
}

static eddy_status sparse_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 1, 2, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    if (!eddy_proto_has(&metadata, 1))
        return eddy_fail_corrupt(err, "the patches are missing");
    eddy_patches patches;
    eddy_array *children[2];
    EDDY_TRY(
        eddy_patches_parse(&patches, children, node, metadata.field[1].bytes, 0, node->dtype, err));

    eddy_scalar *fill = NULL;
    EDDY_TRY(eddy_buffer_load_all(node->buffers[0], err));
    EDDY_TRY(eddy_node_scalar(&fill, node, node->dtype, eddy_buffer_bytes(node->buffers[0]), err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_sparse,
                              .children = children,
                              .child_count = 2,
                              .scalar = fill,
                              .state = &patches,
                              .state_size = sizeof patches};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status sparse_serialize(eddy_node_writer *node, const eddy_array *array,
                                    eddy_error *err) {
    const eddy_patches *patches = array->state;
    if (patches->count == 0) // They would be left out, and a reader requires them.
        return eddy_node_decline(node);
    if (patches->offset > 0 && node->oldest_reader == EDDY_OLDEST_RELEASE)
        return eddy_node_decline(node);
    eddy_kind kind = array->dtype->kind; // Releases up to 0.40 expand only these two.
    if (kind != EDDY_KIND_BOOL && kind != EDDY_KIND_PRIMITIVE && node->oldest_reader < 42)
        return eddy_node_decline(node);
    eddy_patches_serialize(node, 1, patches, array->children);
    EDDY_TRY(eddy_node_put_scalar_buffer(node, array->scalar, err));
    return eddy_node_put_children(node, array, err);
}

static void sparse_describe(eddy_printer *printer, const eddy_array *array) {
    char fill[40];
    eddy_scalar_format(fill, sizeof fill, array->scalar);
    eddy_print(printer, " fill=%s", fill);
    eddy_patches_describe(printer, array->state);
}

const eddy_encoding eddy_encoding_sparse = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.sparse",
    .takes_extension = true,
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = sparse_deserialize,
    .serialize = sparse_serialize,
    .open = sparse_open,
    .open_test = sparse_open_test,
    .validity_kind = sparse_validity_kind,
    .describe = sparse_describe,
};
