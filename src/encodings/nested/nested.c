#include "encodings/nested/nested.h"

#include "encodings/bounds.h"
#include "encodings/plain.h"
#include "kernels/spans.h"

typedef struct even_cursor {
    eddy_cursor base;
    eddy_heap_entry source;
    uint32_t size;
} even_cursor;

static eddy_vector make_even_bounds(uint32_t *bounds, const even_cursor *cursor,
                                    const eddy_rows *rows) {
    uint32_t size = cursor->size;
    uint32_t next = (uint32_t)rows->start * size;
    for (size_t i = 0, count = rows->count; i <= count; i++, next += size)
        bounds[i] = next;
    return eddy_vector_of_bounds(bounds, rows->count, &cursor->source);
}

static eddy_status read_even_spans(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                                   eddy_error *err) {
    (void)err;
    even_cursor *cursor = (even_cursor *)base;
    eddy_bounds_target *target = eddy_rows_bounds_target(rows);
    if (target != NULL && rows->demand == NULL && cursor->source.array->length <= INT32_MAX) {
        *out = make_even_bounds(target->bounds, cursor, rows);
        return EDDY_OK;
    }
    eddy_span *spans = eddy_cursor_output(base, rows, EDDY_LANE_SPAN);
    const eddy_rows wanted = *rows;
    uint32_t size = cursor->size;
    if (wanted.indices == NULL)
        eddy_span_kernels_for(eddy_cursor_isa(base))->even(spans, wanted.start, size, wanted.count);
    for (size_t i = 0; wanted.indices != NULL && i < wanted.count; i++)
        spans[i] = (eddy_span){.offset = wanted.indices[i] * size, .size = size};
    *out = eddy_vector_flat(EDDY_LANE_SPAN, spans, wanted.count);
    out->heap = &cursor->source;
    out->heap_count = 1;
    return EDDY_OK;
}

eddy_status eddy_even_spans_open(eddy_cursor **out, const eddy_array *array,
                                 const eddy_array *source, uint32_t size, eddy_binding *binding,
                                 eddy_error *err) {
    even_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = read_even_spans;
    cursor->base.gather = read_even_spans;
    cursor->source.array = source;
    cursor->size = size;
    *out = &cursor->base;
    return EDDY_OK;
}

size_t eddy_member_count(const eddy_dtype *dtype) {
    const eddy_dtype *storage = dtype->storage;
    if (storage->kind == EDDY_KIND_VARIANT)
        return 2;
    return storage->field_count + (storage->kind == EDDY_KIND_UNION);
}

const eddy_dtype *eddy_member_dtype(const eddy_dtype *dtype, size_t index) {
    const eddy_dtype *storage = dtype->storage;
    if (storage->kind == EDDY_KIND_VARIANT)
        return eddy_dtype_binary(index == 1);
    if (storage->kind == EDDY_KIND_STRUCT)
        return storage->fields[index].dtype;
    if (index == 0)
        return eddy_dtype_primitive(EDDY_U8, dtype->is_nullable);
    return storage->fields[index - 1].dtype;
}

const eddy_encoding *eddy_members_encoding(const eddy_dtype *dtype) {
    if (dtype->storage->kind == EDDY_KIND_VARIANT)
        return &eddy_encoding_parquet_variant;
    return dtype->storage->kind == EDDY_KIND_UNION ? &eddy_encoding_union : &eddy_encoding_struct;
}
