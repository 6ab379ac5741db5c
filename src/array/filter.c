// Buffer 0 has a bit for each row of the child. Buffer 1 has, for each block of those and for the
// end, how many rows are kept before it.
#include "array/filter.h"

#include "array/builder.h"
#include "array/constant.h"
#include "kernels/bits.h"

// A block of the result that draws on more blocks of the child than this is gathered.
enum {
    MAX_BLOCKS_SELECTED = 24
};

typedef struct filter_cursor {
    eddy_cursor base;
    eddy_cursor *child;
    eddy_builder *result;
    eddy_block_bits wanted;
} filter_cursor;

// The child's row that is row `row` of the result.
static uint64_t source_row(const eddy_array *array, uint64_t row) {
    const uint64_t *kept = (const uint64_t *)array->buffers[0].data;
    const uint64_t *before = (const uint64_t *)array->buffers[1].data;
    size_t block = eddy_upper_bound(before, array->buffers[1].size / sizeof *before, row) - 1;
    uint64_t skip = row - before[block];
    size_t index = block * EDDY_BLOCK_WORDS;
    for (; skip >= (uint64_t)__builtin_popcountll(kept[index]); index++)
        skip -= (uint64_t)__builtin_popcountll(kept[index]);
    uint64_t word = kept[index];
    for (; skip > 0; skip--)
        word &= word - 1;
    return 64 * index + (uint64_t)__builtin_ctzll(word);
}

static eddy_status gather_sources(eddy_vector *out, filter_cursor *cursor, const eddy_rows *rows,
                                  eddy_error *err) {
    eddy_rows asked = *rows;
    asked.indices = cursor->base.scratch;
    return eddy_cursor_read(out, cursor->child, &asked, err);
}

static eddy_status filter_gather(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                 eddy_error *err) {
    uint64_t *sources = base->scratch;
    for (size_t i = 0; i < rows->count; i++)
        sources[i] = source_row(base->array, rows->indices[i]);
    return gather_sources(out, (filter_cursor *)base, rows, err);
}

static eddy_status filter_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                               eddy_error *err) {
    filter_cursor *cursor = (filter_cursor *)base;
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(eddy_cursor_isa(base));
    uint64_t first = source_row(base->array, rows->start);
    uint64_t stop = source_row(base->array, rows->start + rows->count - 1) + 1;
    bool gathers =
        rows->demand != NULL || stop - first > (uint64_t)MAX_BLOCKS_SELECTED * EDDY_BLOCK;
    if (cursor->result == NULL && !gathers)
        EDDY_TRY(
            eddy_builder_new(&cursor->result, base->binding, base->dtype->lane, EDDY_BLOCK, err));
    if (!gathers)
        eddy_builder_clear(cursor->result);

    uint64_t *sources = base->scratch;
    for (uint64_t start = first / EDDY_BLOCK * EDDY_BLOCK; start < stop; start += EDDY_BLOCK) {
        eddy_rows block = {.start = start,
                           .count = EDDY_MIN(stop - start, EDDY_BLOCK),
                           .demand = cursor->wanted.words};
        eddy_bits_copy(cursor->wanted.words, 0, base->array->buffers[0].data, start, block.count);
        eddy_bits_fill(cursor->wanted.words, 0, first - EDDY_MIN(first, start), false);
        size_t kept = bits->count(block.demand, block.count);
        if (gathers) {
            sources += bits->positions(sources, block.demand, block.count, start);
        } else if (kept > 0) {
            EDDY_TRY(eddy_cursor_select(out, cursor->child, &block, kept, err));
            EDDY_TRY(eddy_builder_append(cursor->result, out, err));
        }
    }
    if (gathers)
        return gather_sources(out, cursor, rows, err);
    *out = eddy_builder_vector(cursor->result);
    return EDDY_OK;
}

static eddy_status filter_open_test(eddy_cursor **out, const eddy_array *array,
                                    const eddy_predicate *predicate, eddy_binding *binding,
                                    eddy_error *err) {
    filter_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_U64));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = filter_read;
    cursor->base.gather = filter_gather;
    *out = &cursor->base;
    return eddy_cursor_open_test(&cursor->child, array->children[0], predicate, binding, err);
}

static eddy_status filter_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return filter_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind filter_validity_kind(const eddy_array *array) {
    return array->children[0]->validity_kind;
}

const eddy_encoding eddy_encoding_filter = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.filter",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = filter_open,
    .open_test = filter_open_test,
    .validity_kind = filter_validity_kind,
};

eddy_status eddy_filter_new(eddy_array **out, const eddy_array *array, eddy_buffer kept,
                            eddy_error *err) {
    *out = NULL;
    uint64_t blocks = eddy_divide_up(array->length, EDDY_BLOCK);
    eddy_buffer buffers[2] = {kept};
    EDDY_TRY(eddy_buffer_new_items(&buffers[1], array->context, blocks + 1, sizeof(uint64_t), err));
    uint64_t *before = (uint64_t *)buffers[1].data;
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(array->context->isa);
    before[0] = 0;
    for (uint64_t i = 0; i < blocks; i++) {
        const uint64_t *words = (const uint64_t *)kept.data + i * EDDY_BLOCK_WORDS;
        before[i + 1] =
            before[i] + bits->count(words, EDDY_MIN(array->length - i * EDDY_BLOCK, EDDY_BLOCK));
    }

    eddy_array *child = (eddy_array *)array;
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_filter,
        .dtype = array->dtype,
        .length = before[blocks],
        .buffers = buffers,
        .buffer_count = 2,
        .children = &child,
        .child_count = 1,
    };
    eddy_status status = EDDY_OK;
    if (parts.length == array->length || parts.length == 0 || eddy_array_as_constant(array) != NULL)
        status = eddy_array_slice(out, array, 0, parts.length, err);
    else
        status = eddy_array_make(out, array->context, &parts, err);
    eddy_buffer_release(&buffers[1]);
    return status;
}
