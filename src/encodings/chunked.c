#include "encodings/chunked.h"

#include "array/node.h"
#include "array/node_writer.h"
#include "array/reduce.h"
#include "array/regroup.h"
#include "base/sort.h"
#include "encodings/plain.h"

// A cursor that only moves forwards keeps one chunk open. Once it moves back, it keeps this many.
enum {
    MANY_OPEN = 64
};

typedef struct open_chunk {
    size_t index;
    eddy_cursor *cursor; // NULL if the slot is empty.
    eddy_binding binding;
} open_chunk;

typedef struct chunked_cursor {
    eddy_cursor base;
    eddy_chunks chunks;
    const eddy_predicate *predicate;
    open_chunk first;
    open_chunk *many;
    size_t latest;
    eddy_regrouping *regrouping;
    eddy_builder *joined;
    uint64_t *shifted;
    eddy_block_bits demand;
} chunked_cursor;

static void close_chunks(void *object) {
    chunked_cursor *cursor = object;
    eddy_arena_reset(&cursor->first.binding.arena);
    for (size_t i = 0; cursor->many != NULL && i < MANY_OPEN; i++)
        eddy_arena_reset(&cursor->many[i].binding.arena);
}

static eddy_status enter_chunk(eddy_cursor **out, chunked_cursor *cursor, size_t index,
                               eddy_error *err) {
    if (index < cursor->latest && cursor->many == NULL) {
        cursor->many =
            eddy_arena_zeroed(&cursor->base.binding->arena, MANY_OPEN, sizeof *cursor->many);
        if (cursor->many == NULL)
            return eddy_fail_memory(err);
    }
    cursor->latest = index;
    open_chunk *slot = cursor->many != NULL ? &cursor->many[index % MANY_OPEN] : &cursor->first;
    if (slot->cursor == NULL || slot->index != index) {
        eddy_arena_reset(&slot->binding.arena);
        *slot = (open_chunk){.index = index, .binding = eddy_binding_below(&cursor->base)};
        eddy_array *chunk = NULL;
        EDDY_TRY(cursor->chunks.get(&chunk, cursor->base.array, index, err));
        EDDY_TRY(eddy_array_tie(&slot->binding.arena, chunk, err));
        EDDY_TRY(
            eddy_cursor_open_test(&slot->cursor, chunk, cursor->predicate, &slot->binding, err));
    }
    *out = slot->cursor;
    return EDDY_OK;
}

static size_t chunk_of(const chunked_cursor *cursor, uint64_t row) {
    const uint64_t *starts = cursor->chunks.starts;
    if (starts[cursor->latest] <= row && row < starts[cursor->latest + 1])
        return cursor->latest;
    return eddy_chunks_find(&cursor->chunks, row);
}

// All of `rows` lie in chunk `index`.
static eddy_status read_in_chunk(eddy_vector *out, chunked_cursor *cursor, size_t index,
                                 const eddy_rows *rows, eddy_error *err) {
    eddy_cursor *chunk = NULL;
    EDDY_TRY(enter_chunk(&chunk, cursor, index, err));
    eddy_rows inside = eddy_rows_shifted(rows, 0 - cursor->chunks.starts[index], cursor->shifted);
    return eddy_cursor_read(out, chunk, &inside, err);
}

static eddy_status read_across_chunks(eddy_vector *out, chunked_cursor *cursor,
                                      const eddy_rows *rows, eddy_error *err) {
    eddy_lane lane = cursor->base.dtype->lane;
    if (cursor->joined == NULL)
        EDDY_TRY(eddy_builder_new(&cursor->joined, cursor->base.binding, lane, EDDY_BLOCK, err));
    eddy_builder_clear(cursor->joined);
    const uint64_t *starts = cursor->chunks.starts;
    for (size_t done = 0; done < rows->count;) {
        eddy_rows piece = {.start = rows->start + done};
        size_t index = chunk_of(cursor, piece.start);
        piece.count = EDDY_MIN(rows->count - done, starts[index + 1] - piece.start);
        if (rows->demand != NULL) {
            eddy_bits_copy(cursor->demand.words, 0, rows->demand, done, piece.count);
            piece.demand = cursor->demand.words;
        }
        if (piece.demand == NULL || eddy_bits_any(piece.demand, piece.count)) {
            EDDY_TRY(read_in_chunk(out, cursor, index, &piece, err));
        } else {
            *out = eddy_vector_all_null(lane, piece.count);
            out->valid = NULL; // Zeros will do, and a test must give no nulls.
        }
        EDDY_TRY(eddy_builder_append(cursor->joined, out, err));
        done += piece.count;
    }
    *out = eddy_builder_vector(cursor->joined);
    return EDDY_OK;
}

static eddy_status chunked_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                eddy_error *err) {
    chunked_cursor *cursor = (chunked_cursor *)base;
    size_t index = chunk_of(cursor, rows->start);
    if (rows->start + rows->count <= cursor->chunks.starts[index + 1])
        return read_in_chunk(out, cursor, index, rows, err);
    return read_across_chunks(out, cursor, rows, err);
}

static eddy_status chunked_select(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                  size_t kept, eddy_error *err) {
    chunked_cursor *cursor = (chunked_cursor *)base;
    size_t index = chunk_of(cursor, rows->start);
    if (rows->start + rows->count > cursor->chunks.starts[index + 1])
        return eddy_select_by_reading(out, base, rows, kept, err);
    eddy_cursor *chunk = NULL;
    EDDY_TRY(enter_chunk(&chunk, cursor, index, err));
    eddy_rows inside = *rows;
    inside.start -= cursor->chunks.starts[index];
    return eddy_cursor_select(out, chunk, &inside, kept, err);
}

static eddy_status chunked_sift(uint64_t *wanted, eddy_cursor *base, uint64_t start, uint64_t count,
                                eddy_error *err) {
    chunked_cursor *cursor = (chunked_cursor *)base;
    const uint64_t *starts = cursor->chunks.starts;
    for (uint64_t stop = start + count; start < stop; start += count, wanted += count / 64) {
        size_t index = chunk_of(cursor, start);
        count = stop - start;
        if (starts[index + 1] < stop)
            count = (starts[index + 1] - start) / EDDY_BLOCK * EDDY_BLOCK;
        if (count == 0) {
            count = EDDY_MIN(stop - start, EDDY_BLOCK); // The block that straddles the edge.
            EDDY_TRY(eddy_sift_blocks(wanted, base, start, count, err));
        } else if (eddy_bits_any(wanted, count)) {
            eddy_cursor *chunk = NULL;
            EDDY_TRY(enter_chunk(&chunk, cursor, index, err));
            EDDY_TRY(eddy_cursor_sift(wanted, chunk, start - starts[index], count, err));
        }
    }
    return EDDY_OK;
}

static eddy_status gather_across_chunks(eddy_vector *out, chunked_cursor *cursor,
                                        const eddy_rows *rows, eddy_error *err) {
    EDDY_TRY(eddy_regroup(&cursor->regrouping, &cursor->base, rows, err));
    eddy_regrouping *groups = cursor->regrouping;
    bool is_in_order =
        groups->count == rows->count && eddy_is_ascending(groups->positions, groups->count);
    if (is_in_order)
        eddy_builder_clear(groups->result);
    const uint64_t *starts = cursor->chunks.starts;
    for (size_t first = 0; first < groups->count;) {
        eddy_rows group = {.indices = groups->rows + first};
        size_t index = chunk_of(cursor, group.indices[0]);
        group.count = eddy_lower_bound(group.indices, groups->count - first, starts[index + 1]);
        EDDY_TRY(read_in_chunk(out, cursor, index, &group, err));
        if (is_in_order)
            EDDY_TRY(eddy_builder_append(groups->result, out, err));
        else
            EDDY_TRY(eddy_builder_scatter(groups->result, groups->positions + first, out, NULL,
                                          group.count, err));
        first += group.count;
    }
    *out = eddy_builder_vector(groups->result);
    return EDDY_OK;
}

static eddy_status chunked_gather(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                  eddy_error *err) {
    chunked_cursor *cursor = (chunked_cursor *)base;
    if (cursor->shifted == NULL)
        cursor->shifted = eddy_arena_allocate(&base->binding->arena, EDDY_BLOCK * sizeof(uint64_t));
    if (cursor->shifted == NULL)
        return eddy_fail_memory(err);
    size_t index = chunk_of(cursor, rows->indices[0]);
    uint64_t start = cursor->chunks.starts[index];
    uint64_t last = cursor->chunks.starts[index + 1] - 1;
    // Rows are below 2^63, so one that lies outside the chunk sets the top bit of a difference.
    uint64_t differences = 0;
    for (size_t i = 0; i < rows->count; i++)
        differences |= (rows->indices[i] - start) | (last - rows->indices[i]);
    return differences >> 63 ? gather_across_chunks(out, cursor, rows, err)
                             : read_in_chunk(out, cursor, index, rows, err);
}

static eddy_status chunked_reduce(eddy_cursor *base, const eddy_stretch *rows,
                                  eddy_reducer *reducer, eddy_error *err) {
    chunked_cursor *cursor = (chunked_cursor *)base;
    const uint64_t *starts = cursor->chunks.starts;
    for (size_t i = chunk_of(cursor, rows->start); starts[i] < rows->stop && !reducer->is_settled;
         i++) {
        eddy_stretch part = eddy_stretch_part(rows, starts[i], starts[i + 1], 0 - starts[i]);
        if (eddy_stretch_wanted(&part, eddy_cursor_isa(base)) == 0)
            continue;
        eddy_cursor *chunk = NULL;
        EDDY_TRY(enter_chunk(&chunk, cursor, i, err));
        EDDY_TRY(eddy_cursor_reduce(chunk, &part, reducer, err));
    }
    return EDDY_OK;
}

eddy_status eddy_chunks_open(eddy_cursor **out, const eddy_array *array, eddy_chunks chunks,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    chunked_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, 0);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = chunked_read;
    cursor->base.gather = chunked_gather;
    cursor->base.reduce = chunked_reduce;
    cursor->base.select = chunked_select;
    cursor->base.sift = chunked_sift;
    cursor->chunks = chunks;
    cursor->predicate = predicate;
    *out = &cursor->base;
    return eddy_arena_defer(&binding->arena, close_chunks, cursor, err);
}

static eddy_status get_child(eddy_array **out, const eddy_array *array, size_t index,
                             eddy_error *err) {
    (void)err;
    *out = eddy_array_retain(array->children[index]);
    return EDDY_OK;
}

eddy_chunks eddy_chunked_chunks(const eddy_array *chunked) {
    return (eddy_chunks){chunked->child_count, eddy_chunked_starts(chunked), get_child};
}

static eddy_status chunked_open_test(eddy_cursor **out, const eddy_array *array,
                                     const eddy_predicate *predicate, eddy_binding *binding,
                                     eddy_error *err) {
    return eddy_chunks_open(out, array, eddy_chunked_chunks(array), predicate, binding, err);
}

static eddy_status chunked_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    return chunked_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind chunked_validity_kind(const eddy_array *array) {
    eddy_validity_kind kind =
        array->child_count > 0 ? array->children[0]->validity_kind : EDDY_ALL_VALID;
    for (size_t i = 1; i < array->child_count; i++)
        kind = eddy_validity_either(kind, array->children[i]->validity_kind);
    return kind;
}

eddy_status eddy_chunked_new(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             eddy_array *const *chunks, size_t count, eddy_error *err) {
    *out = NULL;
    size_t size = (count + 1) * sizeof(uint64_t);
    uint64_t *starts = eddy_allocate(context, size);
    if (starts == NULL)
        return eddy_fail_memory(err);
    starts[0] = 0;
    for (size_t i = 0; i < count; i++)
        starts[i + 1] = EDDY_MIN(starts[i] + chunks[i]->length, EDDY_MAX_ROWS + 1);
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_chunked,
        .dtype = dtype,
        .length = starts[count],
        .children = chunks,
        .child_count = count,
        .state = starts,
        .state_size = size,
    };
    eddy_status status = eddy_array_make(out, context, &parts, err);
    eddy_free(context, starts, size);
    return status;
}

eddy_status eddy_array_concatenate(eddy_array **out, eddy_array *const *chunks, size_t count,
                                   eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "there are no arrays to concatenate");
    const eddy_dtype *dtype = chunks[0]->dtype;
    for (size_t i = 1; i < count; i++) {
        const eddy_dtype *other = chunks[i]->dtype;
        if (!eddy_dtype_same_type(dtype, other))
            return eddy_fail(err, EDDY_ETYPE, "cannot concatenate %s and %s",
                             eddy_dtype_describe(dtype).text, eddy_dtype_describe(other).text);
        if (other->is_nullable)
            dtype = other;
    }
    if (count > 1)
        return eddy_chunked_new(out, chunks[0]->context, dtype, chunks, count, err);
    *out = eddy_array_retain(chunks[0]);
    return EDDY_OK;
}

// The chunks' lengths are in the first child, so that one has to be read to parse the others.
static eddy_status parse_chunks(eddy_array **chunks, eddy_node *node, eddy_binding *binding,
                                eddy_error *err) {
    size_t count = node->child_count - 1;
    eddy_array *stored = NULL;
    EDDY_TRY(eddy_node_integer_child(&stored, node, 0, EDDY_U64, false, count + 1, err));
    eddy_vector offsets;
    EDDY_TRY(eddy_array_read_all(&offsets, stored, NULL, EDDY_LANE_U64, binding, err));
    const uint64_t *starts = offsets.data;
    if (starts[0] != 0 || starts[count] != node->length)
        return eddy_fail_corrupt(err, "its chunks do not cover its rows");
    for (size_t i = 0; i < count; i++) {
        if (starts[i + 1] < starts[i])
            return eddy_fail_corrupt(err, "chunk %zu ends before it starts", i);
        EDDY_TRY(
            eddy_node_child(&chunks[i], node, i + 1, node->dtype, starts[i + 1] - starts[i], err));
    }
    return EDDY_OK;
}

static eddy_status chunked_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 0, 1, SIZE_MAX, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    eddy_array **chunks =
        (eddy_array **)eddy_arena_zeroed(node->arena, node->child_count, sizeof(eddy_array *));
    if (chunks == NULL)
        return eddy_fail_memory(err);
    // Stored integers hold no lazy call and no nested constant, so this needs no engine.
    eddy_reader reader = {.context = node->context, .isa = node->context->isa};
    if (node->allowance != NULL)
        reader.allowance = *node->allowance;
    eddy_binding binding = {.reader = &reader, .arena = {.context = node->context}};
    eddy_status status = parse_chunks(chunks, node, &binding, err);
    eddy_arena_reset(&binding.arena);
    if (status != EDDY_OK)
        return status;
    return eddy_chunked_new(out, node->context, node->dtype, chunks, node->child_count - 1, err);
}

static eddy_status chunked_serialize(eddy_node_writer *node, const eddy_array *array,
                                     eddy_error *err) {
    size_t count = array->child_count + 1;
    eddy_buffer starts = {(uint8_t *)eddy_chunked_starts(array), count * sizeof(uint64_t), NULL};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_primitive,
        .dtype = eddy_dtype_primitive(EDDY_U64, false),
        .length = count,
        .buffers = &starts,
        .buffer_count = 1,
    };
    eddy_array *offsets = NULL;
    EDDY_TRY(eddy_node_make_child(&offsets, node, &parts, err));
    EDDY_TRY(eddy_node_put_child(node, offsets, err));
    return eddy_node_put_children(node, array, err);
}

const eddy_encoding eddy_encoding_chunked = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.chunked",
    .takes_extension = true,
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = chunked_deserialize,
    .serialize = chunked_serialize,
    .open = chunked_open,
    .open_test = chunked_open_test,
    .validity_kind = chunked_validity_kind,
};
