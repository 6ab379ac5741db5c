// One field of any array of structs. Its cursor follows the parent's spans and reads that field
// alone.
#include "array/builder.h"
#include "array/constant.h"
#include "array/logic.h"
#include "array/predicate.h"
#include "encodings/chunked.h"
#include "encodings/plain.h"

enum {
    OPEN_SOURCES = 8,
    MAX_FOLDS = 8
};

// A cursor on the field of one of the structs that spans point into.
typedef struct open_source {
    eddy_array *array;
    eddy_binding binding;
    eddy_cursor *cursor;
} open_source;

typedef struct field_cursor {
    eddy_cursor base;
    eddy_cursor *parent;
    const eddy_predicate *predicate;
    open_source sources[OPEN_SOURCES];
    size_t next_to_close;
    uint64_t *indices;
    eddy_builder *mixed; // For blocks with several sources; made on first use, with its storage.
    void *mixed_storage;
    eddy_block_bits unread;
    eddy_block_bits demand;
    eddy_block_bits result;
} field_cursor;

static size_t field_index(const eddy_array *array) {
    return *(const size_t *)array->state;
}

static void close_source(open_source *source) {
    eddy_arena_reset(&source->binding.arena);
    eddy_array_release(source->array);
    source->array = NULL;
}

static void close_sources(void *object) {
    field_cursor *cursor = object;
    for (size_t i = 0; i < OPEN_SOURCES; i++)
        close_source(&cursor->sources[i]);
}

static eddy_status find_source(eddy_cursor **out, field_cursor *cursor, const eddy_array *array,
                               eddy_error *err) {
    for (size_t i = 0; i < OPEN_SOURCES; i++) {
        if (cursor->sources[i].array == array) {
            *out = cursor->sources[i].cursor;
            return EDDY_OK;
        }
    }
    open_source *source = &cursor->sources[cursor->next_to_close++ % OPEN_SOURCES];
    close_source(source);
    source->binding = eddy_binding_below(&cursor->base);
    const eddy_array *field = array->children[field_index(cursor->base.array)];
    EDDY_TRY(
        eddy_cursor_open_test(&source->cursor, field, cursor->predicate, &source->binding, err));
    source->array = eddy_array_retain(array);
    *out = source->cursor;
    return EDDY_OK;
}

// Reads the unread rows that share a source with row `first`, and leaves them in `demand`.
static eddy_status read_source(eddy_vector *out, field_cursor *cursor, const eddy_vector *parent,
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
    EDDY_TRY(find_source(&source, cursor, array, err));
    return eddy_cursor_read(out, source, &rows, err);
}

// Adds the other sources' rows to `*out`, which holds those of the first.
static eddy_status read_mixed(eddy_vector *out, field_cursor *cursor, const eddy_vector *parent,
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

static eddy_status field_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    field_cursor *cursor = (field_cursor *)base;
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    eddy_vector parent;
    EDDY_TRY(eddy_cursor_read(&parent, cursor->parent, &untargeted, err));
    const uint64_t *live = eddy_block_and(cursor->unread.words, parent.valid, rows->demand);
    memmove(&cursor->unread, live != NULL ? live : EDDY_ALL_BITS.words, sizeof cursor->unread);
    size_t first = eddy_bits_next(cursor->unread.words, 0, rows->count);
    if (first == rows->count) {
        *out = cursor->predicate != NULL ? eddy_vector_constant_bit(false, rows->count)
                                         : eddy_vector_all_null(base->dtype->lane, rows->count);
        if (!base->dtype->is_nullable)
            out->valid = NULL;
        return EDDY_OK;
    }

    eddy_vector_flatten(&parent, EDDY_LANE_SPAN, base->scratch, eddy_cursor_isa(base));
    EDDY_TRY(read_source(out, cursor, &parent, first, err));
    if (eddy_bits_any(cursor->unread.words, rows->count))
        EDDY_TRY(read_mixed(out, cursor, &parent, err));
    if (cursor->predicate == NULL) {
        out->valid = eddy_block_and(cursor->result.words, out->valid, parent.valid);
    } else if (parent.valid != NULL) {
        const uint64_t *passed = eddy_block_and(cursor->result.words, out->data, parent.valid);
        *out = eddy_vector_flat(EDDY_LANE_BIT, passed, rows->count);
    }
    return EDDY_OK;
}

static eddy_status field_open_test(eddy_cursor **out, const eddy_array *array,
                                   const eddy_predicate *predicate, eddy_binding *binding,
                                   eddy_error *err) {
    field_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_SPAN));
    uint64_t *indices = eddy_arena_allocate(&binding->arena, EDDY_BLOCK * sizeof *indices);
    if (cursor == NULL || indices == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = field_read;
    cursor->base.gather = field_read;
    cursor->base.dtype = predicate != NULL ? eddy_dtype_bool(false) : array->dtype;
    cursor->predicate = predicate;
    cursor->indices = indices;
    EDDY_TRY(eddy_arena_defer(&binding->arena, close_sources, cursor, err));
    EDDY_TRY(eddy_cursor_open(&cursor->parent, array->children[0], binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

static eddy_status field_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    return field_open_test(out, array, NULL, binding, err);
}

static eddy_field field_of(const eddy_array *array) {
    return array->children[0]->dtype->storage->fields[field_index(array)];
}

static eddy_validity_kind field_validity_kind(const eddy_array *array) {
    eddy_validity_kind own =
        field_of(array).dtype->is_nullable ? EDDY_VALIDITY_ARRAY : EDDY_ALL_VALID;
    return eddy_validity_both(array->children[0]->validity_kind, own);
}

static void field_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_bytes name = field_of(array).name;
    eddy_print(printer, " field=%.*s", EDDY_BYTES_ARGS(name));
}

static const eddy_encoding FIELD_ENCODING = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.get_item",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = field_open,
    .open_test = field_open_test,
    .validity_kind = field_validity_kind,
    .describe = field_describe,
};

static eddy_status field_of_struct_node(eddy_array **out, const eddy_array *array, size_t index,
                                        eddy_error *err) {
    const eddy_array *field = array->children[index];
    if (array->validity != NULL)
        return eddy_array_mask(out, field, array->validity, err);
    if (array->dtype->is_nullable)
        return eddy_array_make_nullable(out, field, err);
    *out = eddy_array_retain(field);
    return EDDY_OK;
}

static eddy_status pick_field(eddy_array **out, const eddy_array *array, size_t index,
                              int folds_left, eddy_error *err);

static eddy_status field_of_mask(eddy_array **out, const eddy_array *mask, size_t index,
                                 int folds_left, eddy_error *err) {
    eddy_array *field = NULL;
    EDDY_TRY(pick_field(&field, mask->children[0], index, folds_left, err));
    eddy_status status = eddy_array_mask(out, field, mask->children[1], err);
    eddy_array_release(field);
    return status;
}

static eddy_status field_of_chunks(eddy_array **out, const eddy_array *chunked,
                                   const eddy_dtype *dtype, size_t index, int folds_left,
                                   eddy_error *err) {
    size_t count = chunked->child_count;
    eddy_array **fields =
        (eddy_array **)eddy_allocate_zeroed(chunked->context, count * sizeof(eddy_array *));
    if (fields == NULL)
        return eddy_fail_memory(err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = pick_field(&fields[i], chunked->children[i], index, folds_left, err);
    if (status == EDDY_OK)
        status = eddy_chunked_new(out, chunked->context, dtype, fields, count, err);
    for (size_t i = 0; i < count; i++)
        eddy_array_release(fields[i]);
    eddy_free(chunked->context, (void *)fields, count * sizeof(eddy_array *));
    return status;
}

// Looking through masks and chunks brings a file's field out with its zone maps, where it can
// prune.
static eddy_status pick_field(eddy_array **out, const eddy_array *array, size_t index,
                              int folds_left, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *parent = array->dtype->storage;
    if (parent->kind != EDDY_KIND_STRUCT) {
        return eddy_fail(err, EDDY_ETYPE, "only a struct has fields, and this is %s",
                         eddy_dtype_describe(array->dtype).text);
    }
    if (index >= parent->field_count) {
        return eddy_fail(err, EDDY_EINDEX, "there is no field %zu in a struct of %zu fields", index,
                         parent->field_count);
    }
    if (array->encoding == &eddy_encoding_struct)
        return field_of_struct_node(out, array, index, err);

    const eddy_dtype *dtype = parent->fields[index].dtype;
    dtype = eddy_dtype_with_nullable(dtype, dtype->is_nullable || array->dtype->is_nullable);
    const eddy_scalar *constant = eddy_array_as_constant(array);
    if (constant != NULL && constant->is_null)
        return eddy_constant_null(out, array->context, dtype, array->length, err);
    if (constant != NULL)
        return eddy_constant_new(out, dtype, constant->items[index], array->length, err);
    const eddy_function *function = eddy_array_function(array);
    if (folds_left > 0 && function != NULL && function->null_class == EDDY_CLASS_MASK)
        return field_of_mask(out, array, index, folds_left - 1, err);
    if (folds_left == MAX_FOLDS && array->encoding == &eddy_encoding_chunked)
        return field_of_chunks(out, array, dtype, index, folds_left - 1, err);
    eddy_array_parts parts = {
        .encoding = &FIELD_ENCODING,
        .dtype = dtype,
        .length = array->length,
        .children = (eddy_array *const *)&array,
        .child_count = 1,
        .state = &index,
        .state_size = sizeof index,
    };
    return eddy_array_make(out, array->context, &parts, err);
}

eddy_status eddy_array_field(eddy_array **out, const eddy_array *array, size_t index,
                             eddy_error *err) {
    return pick_field(out, array, index, MAX_FOLDS, err);
}
