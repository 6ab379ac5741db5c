// The cursor that follows its parent's spans, and reads one row where each of them starts.
#include "array/builder.h"
#include "encodings/nested/sources.h"

typedef struct follow_cursor {
    eddy_cursor base;
    eddy_cursor *parent;
    eddy_lane parent_lane;
    eddy_sources sources;
    uint64_t *indices;
    eddy_builder *mixed; // For blocks with several sources; made on first use, with its storage.
    void *mixed_storage;
    eddy_block_bits unread;
    eddy_block_bits demand;
    eddy_block_bits result;
} follow_cursor;

// Reads the unread rows that share a source with row `first`, and leaves them in `demand`.
static eddy_status read_source(eddy_vector *out, follow_cursor *cursor, const eddy_vector *parent,
                               size_t first, eddy_error *err) {
    const eddy_span *spans = parent->data;
    const eddy_array *array = parent->heap[spans[first].source].array;
    uint64_t start = spans[first].offset - first;
    bool is_range = spans[first].offset >= first && start + parent->count <= array->length;
    uint64_t index = spans[first].offset;
    for (size_t word = 0; word < eddy_words_for(parent->count); word++) {
        uint64_t taken = 0;
        for (size_t i = word * 64; i < EDDY_MIN(word * 64 + 64, parent->count); i++) {
            if (eddy_bit_get(&cursor->unread, i) && parent->heap[spans[i].source].array == array) {
                index = spans[i].offset;
                is_range &= index == start + i;
                taken |= (uint64_t)1 << (i % 64);
            }
            cursor->indices[i] = index;
        }
        cursor->demand.words[word] = taken;
        cursor->unread.words[word] &= ~taken;
    }
    eddy_rows rows = {
        .start = is_range ? start : 0,
        .indices = is_range ? NULL : cursor->indices,
        .count = parent->count,
        .demand = eddy_bits_all(cursor->demand.words, parent->count) ? NULL : cursor->demand.words,
    };
    eddy_cursor *source = NULL;
    EDDY_TRY(eddy_sources_find(&source, &cursor->sources, array, err));
    return eddy_cursor_read(out, source, &rows, err);
}

// Adds the other sources' rows to `*out`, which holds those of the first.
static eddy_status read_mixed(eddy_vector *out, follow_cursor *cursor, const eddy_vector *parent,
                              eddy_error *err) {
    if (cursor->mixed == NULL) {
        eddy_binding *binding = cursor->base.binding;
        eddy_lane lane = cursor->base.dtype->lane;
        cursor->mixed_storage = eddy_arena_allocate(&binding->arena, eddy_block_size(lane));
        if (cursor->mixed_storage == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_builder_new(&cursor->mixed, binding, lane, EDDY_BLOCK, err));
    }
    eddy_builder_blank(cursor->mixed, parent->count, true);
    for (;;) {
        EDDY_TRY(eddy_builder_blend(cursor->mixed, out, cursor->demand.words, cursor->mixed_storage,
                                    err));
        size_t first = eddy_bits_next(cursor->unread.words, 0, parent->count);
        if (first == parent->count)
            break;
        EDDY_TRY(read_source(out, cursor, parent, first, err));
    }
    *out = eddy_builder_vector(cursor->mixed);
    return EDDY_OK;
}

static eddy_status follow_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    follow_cursor *cursor = (follow_cursor *)base;
    eddy_rows asked = *rows;
    asked.target = base->scratch;
    asked.target_lane = cursor->parent_lane;
    eddy_vector parent;
    EDDY_TRY(eddy_cursor_read(&parent, cursor->parent, &asked, err));
    const uint64_t *live = eddy_block_and(cursor->unread.words, parent.valid, rows->demand);
    memmove(&cursor->unread, live != NULL ? live : EDDY_ALL_BITS.words, sizeof cursor->unread);
    size_t first = eddy_bits_next(cursor->unread.words, 0, rows->count);
    if (first == rows->count) {
        *out = cursor->sources.predicate != NULL
                   ? eddy_vector_constant_bit(false, rows->count)
                   : eddy_vector_all_null(base->dtype->lane, rows->count);
        if (!base->dtype->is_nullable)
            out->valid = NULL;
        return EDDY_OK;
    }

    eddy_vector_flatten(&parent, EDDY_LANE_SPAN, base->scratch, eddy_cursor_isa(base));
    EDDY_TRY(read_source(out, cursor, &parent, first, err));
    if (eddy_bits_any(cursor->unread.words, rows->count))
        EDDY_TRY(read_mixed(out, cursor, &parent, err));
    if (cursor->sources.predicate == NULL) {
        out->valid = eddy_block_and(cursor->result.words, out->valid, parent.valid);
    } else if (parent.valid != NULL) {
        const uint64_t *passed = eddy_block_and(cursor->result.words, out->data, parent.valid);
        *out = eddy_vector_flat(EDDY_LANE_BIT, passed, rows->count);
    }
    return EDDY_OK;
}

eddy_status eddy_follow_open(eddy_cursor **out, const eddy_array *array, eddy_source_view *view,
                             eddy_lane lane, const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    follow_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    uint64_t *indices = eddy_arena_allocate(&binding->arena, EDDY_BLOCK * sizeof *indices);
    if (cursor == NULL || indices == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = follow_read;
    cursor->base.gather = follow_read;
    cursor->base.dtype = predicate != NULL ? eddy_dtype_bool(false) : array->dtype;
    cursor->parent_lane = lane;
    cursor->sources.view = view;
    cursor->sources.node = array;
    cursor->sources.predicate = predicate;
    cursor->indices = indices;
    EDDY_TRY(eddy_sources_start(&cursor->sources, binding, err));
    EDDY_TRY(eddy_cursor_open(&cursor->parent, array->children[0], binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}
