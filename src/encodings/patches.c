#include "encodings/patches.h"

#include <inttypes.h>

#include "encodings/plain.h"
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
    if (out->offset > UINT64_MAX - node->length)
        return eddy_fail_corrupt(err, "the offset of its patches is too large");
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

// Patches are nearly always stored plain, and a few rows should not pay for a copy of them all.
static eddy_status load_child(eddy_vector *out, const eddy_array *child,
                              const eddy_predicate *predicate, eddy_lane lane,
                              eddy_binding *binding, eddy_error *err) {
    if (child->encoding != &eddy_encoding_primitive || child->dtype->lane != lane ||
        !eddy_validity_has_no_nulls(child->validity_kind))
        return eddy_array_read_all(out, child, predicate, lane, binding, err);
    *out = eddy_vector_flat(lane, child->buffers[0].data, child->length);
    binding->reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += child->length;
    return eddy_buffer_load(child->buffers[0], 0, child->length * eddy_lane_size(lane), err);
}

static eddy_status load_indices(eddy_vector *out, const eddy_patch_reader *reader,
                                eddy_error *err) {
    const eddy_cursor *host = reader->host;
    eddy_lane lane = reader->children[0]->dtype->lane;
    EDDY_TRY(load_child(out, reader->children[0], NULL, lane, host->binding, err));

    const eddy_reduce_kernels *kernels = eddy_reduce_kernels_for(eddy_cursor_isa(host));
    bool is_ordered = true;
    for (size_t i = 0; i < out->count; i += EDDY_BLOCK - 1)
        is_ordered &= kernels->keeps_order((const uint8_t *)out->data + i * eddy_lane_size(lane),
                                           lane, EDDY_MIN(out->count - i, EDDY_BLOCK), EDDY_RISES);
    if (!is_ordered)
        return eddy_fail_corrupt(err, "the patches of a %s array are out of order",
                                 host->array->encoding->id);
    uint64_t offset = reader->patches.offset;
    if (eddy_integer_at(out->data, lane, 0) < offset ||
        eddy_integer_at(out->data, lane, out->count - 1) - offset >= host->array->length)
        return eddy_fail_corrupt(err, "a patch lies outside its %s array",
                                 host->array->encoding->id);
    return EDDY_OK;
}

eddy_status eddy_patches_load(eddy_patch_reader *reader, eddy_error *err) {
    if (reader->indices.count == reader->patches.count)
        return EDDY_OK;
    eddy_binding *binding = reader->host->binding;
    // The children are opened late, but lie below the host all the same.
    unsigned depth = binding->depth;
    binding->depth = reader->host->depth;
    eddy_vector indices;
    eddy_status status = load_indices(&indices, reader, err);
    if (status == EDDY_OK)
        status = load_child(&reader->values, reader->children[1], reader->predicate, reader->lane,
                            binding, err);
    binding->depth = depth;
    if (status == EDDY_OK)
        reader->indices = indices;
    return status;
}

// The first patch whose index is at least `wanted`. Most searches end at `hint`, or soon after it.
static inline __attribute__((always_inline)) size_t
seek(const void *indices, eddy_lane lane, size_t count, size_t hint, uint64_t wanted) {
    size_t first = 0;
    size_t last = hint;
    if (hint == 0 || eddy_integer_at(indices, lane, hint - 1) < wanted) {
        first = hint;
        for (size_t step = FIRST_STRIDE;
             last < count && eddy_integer_at(indices, lane, last) < wanted; step *= 4) {
            first = last + 1;
            last = EDDY_MIN(last + step, count);
        }
    }
    for (size_t choices = last - first + 1; choices > 1; choices -= choices / 2)
        first += eddy_integer_at(indices, lane, first + choices / 2 - 1) < wanted ? choices / 2 : 0;
    return first;
}

size_t eddy_patches_before(const eddy_patch_reader *reader, uint64_t row) {
    const eddy_vector *indices = &reader->indices;
    return seek(indices->data, indices->lane, indices->count, 0, reader->patches.offset + row);
}

static eddy_status make_room_for_hits(eddy_patch_reader *reader, size_t count, eddy_error *err) {
    if (count <= reader->hit_capacity)
        return EDDY_OK;
    uint64_t *room =
        eddy_arena_allocate(&reader->host->binding->arena, 2 * count * sizeof(uint64_t));
    if (room == NULL)
        return eddy_fail_memory(err);
    reader->hit_rows = room;
    reader->hit_patches = room + count;
    reader->hit_capacity = count;
    return EDDY_OK;
}

static inline __attribute__((always_inline)) void find_in_range(eddy_patch_hits *out,
                                                                eddy_patch_reader *reader,
                                                                eddy_lane lane,
                                                                const eddy_rows *rows) {
    const eddy_vector indices = reader->indices;
    uint64_t origin = reader->patches.offset + rows->start;
    size_t first = seek(indices.data, lane, indices.count, reader->next, origin);
    size_t row_count = rows->count;
    uint64_t *found = reader->hit_rows;
    size_t next = first;
    for (; next < indices.count; next++) {
        uint64_t row = eddy_integer_at(indices.data, lane, next) - origin;
        if (row >= row_count)
            break;
        *found++ = row;
    }
    reader->next = next;
    *out = (eddy_patch_hits){.count = next - first, .rows = reader->hit_rows, .first_patch = first};
}

static inline __attribute__((always_inline)) void find_gathered(eddy_patch_hits *out,
                                                                eddy_patch_reader *reader,
                                                                eddy_lane lane,
                                                                const eddy_rows *rows) {
    const eddy_vector indices = reader->indices;
    uint64_t offset = reader->patches.offset;
    size_t hits = 0;
    size_t next = reader->next;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t wanted = offset + rows->indices[i];
        next = seek(indices.data, lane, indices.count, next, wanted);
        if (next < indices.count && eddy_integer_at(indices.data, lane, next) == wanted) {
            reader->hit_rows[hits] = i;
            reader->hit_patches[hits++] = next++;
        }
    }
    reader->next = next;
    *out =
        (eddy_patch_hits){.count = hits, .rows = reader->hit_rows, .patches = reader->hit_patches};
}

static inline __attribute__((always_inline)) void
find(eddy_patch_hits *out, eddy_patch_reader *reader, eddy_lane lane, const eddy_rows *rows) {
    if (rows->indices != NULL)
        find_gathered(out, reader, lane, rows);
    else
        find_in_range(out, reader, lane, rows);
}

eddy_status eddy_patches_find(eddy_patch_hits *out, eddy_patch_reader *reader,
                              const eddy_rows *rows, eddy_error *err) {
    *out = (eddy_patch_hits){0};
    if (reader->patches.count == 0)
        return EDDY_OK;
    EDDY_TRY(eddy_patches_load(reader, err));
    size_t most = rows->indices != NULL ? EDDY_BLOCK : EDDY_MIN(reader->patches.count, EDDY_BLOCK);
    EDDY_TRY(make_room_for_hits(reader, most, err));
    // Two lanes hold nearly all indices, and get loops of their own.
    if (reader->indices.lane == EDDY_LANE_U16)
        find(out, reader, EDDY_LANE_U16, rows);
    else if (reader->indices.lane == EDDY_LANE_U32)
        find(out, reader, EDDY_LANE_U32, rows);
    else
        find(out, reader, reader->indices.lane, rows);
    return EDDY_OK;
}

void eddy_patches_list(eddy_patch_hits *hits, eddy_patch_reader *reader) {
    if (hits->patches != NULL)
        return;
    const eddy_patch_hits stretch = *hits;
    for (size_t i = 0; i < stretch.count; i++)
        reader->hit_patches[i] = stretch.first_patch + i;
    hits->patches = reader->hit_patches;
}

void eddy_patches_select(eddy_patch_hits *hits, eddy_patch_reader *reader, const uint64_t *keep) {
    if (hits->count == 0)
        return;
    const eddy_patch_hits stretch = *hits;
    size_t count = 0;
    for (size_t i = 0; i < stretch.count; i++) {
        uint64_t row = reader->hit_rows[count] = stretch.rows[i];
        reader->hit_patches[count] = stretch.first_patch + i;
        count += keep[row / 64] >> (row % 64) & 1;
    }
    eddy_bit_kernels_for(eddy_cursor_isa(reader->host))->ranks(reader->hit_rows, count, keep);
    *hits =
        (eddy_patch_hits){.count = count, .rows = reader->hit_rows, .patches = reader->hit_patches};
}

// The hits come by value, or each store would make the compiler load them again.
static inline __attribute__((always_inline)) void
scatter(uint8_t *values, size_t size, const eddy_patch_reader *reader, eddy_patch_hits hits) {
    const uint8_t *patches = reader->values.data;
    size_t stride = eddy_lane_size(reader->lane);
    for (size_t i = 0; i < hits.count; i++)
        memcpy(values + hits.rows[i] * size, patches + eddy_hit_patch(&hits, i) * stride, size);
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
        eddy_bit_put(values, hits->rows[i],
                     eddy_bit_get(reader->values.data, eddy_hit_patch(hits, i)));
}
