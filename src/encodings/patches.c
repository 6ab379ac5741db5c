#include "encodings/patches.h"

#include <inttypes.h>

#include "kernels/bits.h"
#include "kernels/reduce.h"

enum {
    FIELD_COUNT = 1,
    FIELD_OFFSET = 2,
    FIELD_INDEX_TYPE = 3,
    FIELD_CHUNK_OFFSETS_TYPE = 5,
};

// How many patches a search first leaps over.
enum {
    FIRST_STRIDE = 8
};

eddy_status eddy_patches_parse(eddy_patches *out, eddy_array *children[2], eddy_node *node,
                               eddy_bytes message, size_t first_child,
                               const eddy_dtype *values_dtype, eddy_error *err) {
    eddy_proto_message fields;
    EDDY_TRY(eddy_proto_parse(&fields, message, err));
    // The third child only speeds up searching, which we do without it.
    *out = (eddy_patches){
        .count = fields.field[FIELD_COUNT].value,
        .offset = fields.field[FIELD_OFFSET].value,
        .stored_children = eddy_proto_has(&fields, FIELD_CHUNK_OFFSETS_TYPE) ? 3 : 2,
    };
    if (out->count > node->length)
        return eddy_fail_corrupt(err, "it has %" PRIu64 " patches for only %" PRIu64 " rows",
                                 out->count, node->length);
    if (node->child_count < first_child + out->stored_children)
        return eddy_fail_corrupt(err, "the children that hold its patches are missing");
    uint64_t index_type = fields.field[FIELD_INDEX_TYPE].value;
    if (index_type > EDDY_U64)
        return eddy_fail_corrupt(err, "the indices of its patches are not unsigned integers");
    EDDY_TRY(eddy_node_integer_child(&children[0], node, first_child, index_type, false, out->count,
                                     err));
    return eddy_node_child(&children[1], node, first_child + 1, values_dtype, out->count, err);
}

void eddy_patches_serialize(eddy_node_writer *node, uint32_t number, const eddy_patches *patches,
                            eddy_array *const *children) {
    if (patches->count == 0)
        return;
    size_t begun = eddy_proto_begin(&node->metadata, number);
    eddy_proto_put_uint(&node->metadata, 1, patches->count);
    eddy_proto_put_uint(&node->metadata, 2, patches->offset);
    eddy_proto_put_uint(&node->metadata, 3, children[0]->dtype->lane);
    eddy_proto_end(&node->metadata, begun);
}

void eddy_patches_describe(eddy_printer *printer, const eddy_patches *patches) {
    if (patches->count > 0)
        eddy_print(printer, " patches=%" PRIu64, patches->count);
}

static eddy_status load_rows(const uint64_t **out, const eddy_patch_reader *reader,
                             eddy_error *err) {
    eddy_binding *binding = reader->host->binding;
    eddy_vector indices;
    EDDY_TRY(eddy_array_read_all(&indices, reader->children[0], NULL, EDDY_LANE_U64, binding, err));
    const uint64_t *stored = indices.data;
    uint64_t offset = reader->patches.offset;
    size_t count = indices.count;

    const eddy_reduce_kernels *kernels = eddy_reduce_kernels_for(binding->reader->isa);
    bool is_ordered = true;
    for (size_t i = 0; i < count; i += EDDY_BLOCK - 1)
        is_ordered &= kernels->keeps_order(stored + i, EDDY_LANE_U64,
                                           EDDY_MIN(count - i, EDDY_BLOCK), EDDY_RISES);
    if (!is_ordered)
        return eddy_fail_corrupt(err, "the patches of a %s array are out of order",
                                 reader->host->array->encoding->id);
    if (stored[0] < offset || stored[count - 1] - offset >= reader->host->array->length)
        return eddy_fail_corrupt(err, "a patch lies outside its %s array",
                                 reader->host->array->encoding->id);

    *out = stored;
    if (offset == 0)
        return EDDY_OK;
    EDDY_TRY(eddy_binding_hold(binding, count * sizeof(uint64_t), "the rows of patches", err));
    uint64_t *rows = eddy_arena_allocate(&binding->arena, count * sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        rows[i] = stored[i] - offset;
    *out = rows;
    return EDDY_OK;
}

eddy_status eddy_patches_load(eddy_patch_reader *reader, eddy_error *err) {
    if (reader->rows != NULL || reader->patches.count == 0)
        return EDDY_OK;
    eddy_binding *binding = reader->host->binding;
    // The children are opened late, but lie below the host all the same.
    unsigned depth = binding->depth;
    binding->depth = reader->host->depth;
    const uint64_t *rows = NULL;
    eddy_status status = load_rows(&rows, reader, err);
    if (status == EDDY_OK)
        status = eddy_array_read_all(&reader->values, reader->children[1], reader->predicate,
                                     reader->lane, binding, err);
    binding->depth = depth;
    reader->rows = status == EDDY_OK ? rows : NULL;
    return status;
}

// The first patch at or after `row`. Most searches end at `hint`, or soon after it.
static size_t seek(const eddy_patch_reader *reader, size_t hint, uint64_t row) {
    const uint64_t *rows = reader->rows;
    size_t count = reader->patches.count;
    if (hint > 0 && rows[hint - 1] >= row)
        return eddy_lower_bound(rows, hint, row);
    if (hint == count || rows[hint] >= row)
        return hint;
    size_t step = FIRST_STRIDE;
    for (; hint + step < count && rows[hint + step] < row; step *= 4)
        hint += step;
    return hint + eddy_lower_bound(rows + hint, EDDY_MIN(step, count - hint), row);
}

static void find_in_range(eddy_patch_hits *out, eddy_patch_reader *reader, const eddy_rows *rows) {
    size_t first = seek(reader, reader->next, rows->start);
    reader->next = seek(reader, first, rows->start + rows->count);
    *out = (eddy_patch_hits){.count = reader->next - first,
                             .rows = reader->rows + first,
                             .origin = rows->start,
                             .first_patch = first};
}

static eddy_status need_lists(eddy_patch_reader *reader, eddy_error *err) {
    if (reader->hit_rows != NULL)
        return EDDY_OK;
    eddy_arena *arena = &reader->host->binding->arena;
    reader->hit_rows = eddy_arena_allocate(arena, sizeof(uint64_t) * 2 * EDDY_BLOCK);
    if (reader->hit_rows == NULL)
        return eddy_fail_memory(err);
    reader->hit_patches = reader->hit_rows + EDDY_BLOCK;
    return EDDY_OK;
}

static void find_gathered(eddy_patch_hits *out, eddy_patch_reader *reader, const eddy_rows *rows) {
    size_t hits = 0;
    size_t next = reader->next;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t row = rows->indices[i];
        next = seek(reader, next, row);
        if (next < reader->patches.count && reader->rows[next] == row) {
            reader->hit_rows[hits] = i;
            reader->hit_patches[hits++] = next++;
        }
    }
    reader->next = next;
    *out =
        (eddy_patch_hits){.count = hits, .rows = reader->hit_rows, .patches = reader->hit_patches};
}

eddy_status eddy_patches_find(eddy_patch_hits *out, eddy_patch_reader *reader,
                              const eddy_rows *rows, eddy_error *err) {
    *out = (eddy_patch_hits){0};
    if (reader->patches.count == 0)
        return EDDY_OK;
    EDDY_TRY(eddy_patches_load(reader, err));
    if (rows->indices == NULL) {
        find_in_range(out, reader, rows);
        return EDDY_OK;
    }
    EDDY_TRY(need_lists(reader, err));
    find_gathered(out, reader, rows);
    return EDDY_OK;
}

eddy_status eddy_patches_list(eddy_patch_hits *hits, eddy_patch_reader *reader, eddy_error *err) {
    if (hits->patches != NULL)
        return EDDY_OK;
    EDDY_TRY(need_lists(reader, err));
    const eddy_patch_hits stretch = *hits;
    for (size_t i = 0; i < stretch.count; i++) {
        reader->hit_rows[i] = eddy_hit_row(&stretch, i);
        reader->hit_patches[i] = stretch.first_patch + i;
    }
    *hits = (eddy_patch_hits){
        .count = stretch.count, .rows = reader->hit_rows, .patches = reader->hit_patches};
    return EDDY_OK;
}

eddy_status eddy_patches_select(eddy_patch_hits *hits, eddy_patch_reader *reader,
                                const uint64_t *keep, eddy_error *err) {
    if (hits->count == 0)
        return EDDY_OK;
    EDDY_TRY(need_lists(reader, err));
    const eddy_patch_hits stretch = *hits;
    size_t count = 0;
    for (size_t i = 0; i < stretch.count; i++) {
        size_t row = eddy_hit_row(&stretch, i);
        reader->hit_rows[count] = row;
        reader->hit_patches[count] = stretch.first_patch + i;
        count += eddy_bit_get(keep, row);
    }
    eddy_bit_kernels_for(eddy_cursor_isa(reader->host))->ranks(reader->hit_rows, count, keep);
    *hits =
        (eddy_patch_hits){.count = count, .rows = reader->hit_rows, .patches = reader->hit_patches};
    return EDDY_OK;
}

// The hits come by value, or each store would make the compiler load them again.
static inline __attribute__((always_inline)) void
scatter(uint8_t *values, size_t size, const eddy_patch_reader *reader, eddy_patch_hits hits) {
    const uint8_t *patches = reader->values.data;
    size_t stride = eddy_lane_size(reader->lane);
    for (size_t i = 0; i < hits.count; i++)
        memcpy(values + eddy_hit_row(&hits, i) * size, patches + eddy_hit_patch(&hits, i) * stride,
               size);
}

void eddy_patches_apply_as(void *values, eddy_lane lane, const eddy_patch_reader *reader,
                           const eddy_patch_hits *hits) {
    switch (eddy_lane_size(lane)) {
    case 1:
        scatter(values, 1, reader, *hits);
        break;
    case 2:
        scatter(values, 2, reader, *hits);
        break;
    case 4:
        scatter(values, 4, reader, *hits);
        break;
    default:
        scatter(values, 8, reader, *hits);
    }
}

void eddy_patches_apply(void *values, const eddy_patch_reader *reader,
                        const eddy_patch_hits *hits) {
    if (reader->lane != EDDY_LANE_BIT) {
        eddy_patches_apply_as(values, reader->lane, reader, hits);
        return;
    }
    for (size_t i = 0; i < hits->count; i++)
        eddy_bit_put(values, eddy_hit_row(hits, i),
                     eddy_bit_get(reader->values.data, eddy_hit_patch(hits, i)));
}
