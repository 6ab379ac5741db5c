// Plain arrays as Arrow arrays. A whole tree of Arrow's structs takes one allocation, while each of
// them holds only its own data, so that a child that is moved out does not pin its siblings.
#include "arrow/export.h"

#include "arrow/foreign.h"
#include "arrow/formats.h"
#include "base/bitmap.h"
#include "base/pool.h"
#include "encodings/dict.h"
#include "encodings/plain.h"
#include "encodings/runend.h"
#include "kernels/bits.h"

typedef struct block {
    eddy_refs refs; // One for each Arrow array that has not been released.
    size_t used;
} block;

typedef struct holder {
    block *block;
    eddy_array *plain;
    eddy_buffer shifted_bits[2];
} holder;

// A buffer with an item for each row.
typedef struct row_buffer {
    eddy_buffer buffer;
    size_t item_size;
} row_buffer;

// What one Arrow array is made of. Its buffers come in this order.
typedef struct shape {
    bool has_validity_slot;
    const eddy_array *validity;
    const eddy_array *bits;
    row_buffer rows[2];
    size_t row_buffer_count;
    const eddy_buffer *heap;
    size_t heap_count;
    bool has_heap_sizes;
    eddy_array *const *children;
    size_t child_count;
    const eddy_array *dictionary;
} shape;

static void add_rows(shape *out, const eddy_array *numbers, size_t per_row) {
    eddy_lane lane = numbers->encoding == &eddy_encoding_decimal
                         ? ((const eddy_decimal_state *)numbers->state)->lane
                         : numbers->dtype->lane;
    size_t size = per_row * eddy_lane_size(lane);
    out->rows[out->row_buffer_count++] = (row_buffer){numbers->buffers[0], size};
}

static shape shape_of(const eddy_array *plain) {
    if (plain->encoding == &eddy_encoding_runend)
        return (shape){.children = plain->children, .child_count = 2};
    shape out = {0};
    if (plain->encoding == &eddy_encoding_dict) {
        out.dictionary = plain->children[1];
        plain = plain->children[0];
    }
    const eddy_dtype *dtype = plain->dtype->storage;
    if (dtype->kind == EDDY_KIND_NULL)
        return out;
    out.has_validity_slot = dtype->kind != EDDY_KIND_UNION;
    out.validity = plain->validity;
    if (dtype->kind == EDDY_KIND_BOOL) {
        out.bits = plain;
    } else if (plain->encoding == &eddy_encoding_varbinview) {
        out.heap = plain->buffers;
        out.heap_count = plain->buffer_count - 1;
        out.has_heap_sizes = true;
        out.rows[out.row_buffer_count++] =
            (row_buffer){plain->buffers[out.heap_count], sizeof(eddy_view)};
    } else if (plain->encoding == &eddy_encoding_varbin) {
        add_rows(&out, plain->children[0], 1);
        out.heap = plain->buffers;
        out.heap_count = 1;
    } else if (dtype->lane != EDDY_LANE_SPAN) {
        add_rows(&out, plain, 1);
    } else if (eddy_arrow_is_uuid(plain->dtype)) {
        add_rows(&out, plain->children[0], dtype->list_size);
    } else if (dtype->kind == EDDY_KIND_UNION) {
        add_rows(&out, plain->children[0], 1);
        out.children = plain->children + 1;
        out.child_count = plain->child_count - 1;
    } else {
        out.children = plain->children;
        out.child_count = dtype->element != NULL ? 1 : plain->child_count;
        if (out.child_count < plain->child_count)
            add_rows(&out, plain->children[1], 1);
        if (plain->encoding == &eddy_encoding_listview)
            add_rows(&out, plain->children[2], 1);
    }
    return out;
}

static size_t buffer_count(const shape *of) {
    return (size_t)of->has_validity_slot + (of->bits != NULL) + of->row_buffer_count +
           of->heap_count + of->has_heap_sizes;
}

// At least what export_node() takes from the block.
static size_t measure(const eddy_array *plain) {
    shape of = shape_of(plain);
    size_t size = sizeof(holder) + buffer_count(&of) * sizeof(void *) +
                  of.heap_count * sizeof(int64_t) + of.child_count * sizeof(void *);
    for (size_t i = 0; i < of.child_count; i++)
        size += sizeof(struct ArrowArray) + measure(of.children[i]);
    if (of.dictionary != NULL)
        size += sizeof(struct ArrowArray) + measure(of.dictionary);
    return size;
}

// Zeroed memory. Every size is a multiple of 8.
static void *take(block *from, size_t size) {
    void *memory = (uint8_t *)from + from->used;
    from->used += size;
    return memory;
}

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release != NULL)
            array->children[i]->release(array->children[i]);
    }
    if (array->dictionary != NULL && array->dictionary->release != NULL)
        array->dictionary->release(array->dictionary);
    holder *held = array->private_data;
    block *shared = held->block;
    array->release = NULL;
    eddy_buffer_release(&held->shifted_bits[0]);
    eddy_buffer_release(&held->shifted_bits[1]);
    eddy_array_release(held->plain);
    if (eddy_refs_drop(&shared->refs))
        eddy_pool_free_object(shared);
}

static uint64_t bit_offset(const eddy_array *bits) {
    return ((const eddy_bool_state *)bits->state)->offset;
}

// Arrow has one offset for all of an array's buffers. That of an imported array is taken up again,
// since only then can a bitmap that starts within a byte be shared.
static uint64_t choose_offset(const shape *of, const eddy_array *plain) {
    const eddy_array *bits = of->bits != NULL ? of->bits : of->validity;
    bool shifts_children = of->child_count > 0 && plain->dtype->storage->kind != EDDY_KIND_LIST &&
                           plain->dtype->storage->kind != EDDY_KIND_MAP;
    if (shifts_children || plain->length == 0 || (bits == NULL && of->row_buffer_count == 0))
        return 0;
    uint64_t offset = bits != NULL
                          ? bit_offset(bits)
                          : eddy_foreign_offset(of->rows[0].buffer) / of->rows[0].item_size;
    for (size_t i = 0; i < of->row_buffer_count; i++) {
        if (eddy_foreign_offset(of->rows[i].buffer) / of->rows[i].item_size < offset)
            return 0;
    }
    return offset;
}

// A bitmap in which the rows of `bits` start at `offset`: their own, or else a `copy`.
static eddy_status place_bits(const void **out, eddy_buffer *copy, const eddy_array *bits,
                              uint64_t offset, eddy_error *err) {
    uint64_t own = bit_offset(bits);
    if (own >= offset && (own - offset) % 8 == 0) {
        *out = bits->buffers[0].data + (own - offset) / 8;
        return EDDY_OK;
    }
    size_t words = eddy_words_for(offset + bits->length);
    EDDY_TRY(eddy_buffer_new_items(copy, bits->context, words, sizeof(uint64_t), err));
    memset(copy->data, 0, copy->size);
    eddy_bits_copy((uint64_t *)copy->data, offset, bits->buffers[0].data, own, bits->length);
    *out = copy->data;
    return EDDY_OK;
}

static uint64_t count_nulls(const eddy_array *validity) {
    const eddy_bit_kernels *kernels = eddy_bit_kernels_for(validity->context->isa);
    // Whole words that are aligned, as computed ones are, can be counted where they lie.
    const uint8_t *first = validity->buffers[0].data + bit_offset(validity) / 8;
    bool is_aligned = bit_offset(validity) % 8 == 0 && (uintptr_t)first % sizeof(uint64_t) == 0;
    uint64_t row = is_aligned ? validity->length / 64 * 64 : 0;
    uint64_t nulls = row > 0 ? row - kernels->count((const uint64_t *)first, row) : 0;
    for (; row < validity->length; row += EDDY_BLOCK) {
        size_t count = EDDY_MIN(validity->length - row, EDDY_BLOCK);
        eddy_block_bits bits;
        eddy_bits_copy(bits.words, 0, validity->buffers[0].data, bit_offset(validity) + row, count);
        nulls += count - kernels->count(bits.words, count);
    }
    return nulls;
}

static eddy_status export_buffers(struct ArrowArray *out, const shape *of, eddy_error *err) {
    holder *held = out->private_data;
    uint64_t offset = (uint64_t)out->offset;
    const void **next = out->buffers + of->has_validity_slot;
    if (of->validity != NULL) {
        out->null_count = (int64_t)count_nulls(of->validity);
        EDDY_TRY(place_bits(out->buffers, &held->shifted_bits[0], of->validity, offset, err));
    }
    if (of->bits != NULL)
        EDDY_TRY(place_bits(next++, &held->shifted_bits[1], of->bits, offset, err));
    for (size_t i = 0; i < of->row_buffer_count; i++)
        *next++ = of->rows[i].buffer.data - offset * of->rows[i].item_size;
    int64_t *sizes = take(held->block, of->heap_count * sizeof *sizes);
    for (size_t i = 0; i < of->heap_count; i++) {
        *next++ = of->heap[i].data != NULL ? (const void *)of->heap[i].data : EDDY_NO_BITS.words;
        sizes[i] = (int64_t)of->heap[i].size;
    }
    if (of->has_heap_sizes)
        *next = sizes;
    return EDDY_OK;
}

// An Arrow union has no nulls of its own. Null rows have the first tag, so they go into that child.
static eddy_status export_with_nulls(struct ArrowArray *out, const eddy_array *alternative,
                                     const eddy_array *validity, eddy_error *err) {
    if (alternative->dtype->storage->kind == EDDY_KIND_UNION)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "Arrow cannot hold the nulls of a union that starts with a union");
    eddy_array *masked = NULL;
    EDDY_TRY(eddy_array_mask(&masked, alternative, validity, err));
    eddy_status status = eddy_array_to_arrow(out, NULL, masked, EDDY_STRINGS_DEFAULT, err);
    eddy_array_release(masked);
    return status;
}

// `*out` can be released whether or not this succeeds.
static eddy_status export_node(struct ArrowArray *out, block *shared, const eddy_array *plain,
                               eddy_error *err) {
    shape of = shape_of(plain);
    bool is_encoded = of.dictionary != NULL || plain->encoding == &eddy_encoding_runend;
    eddy_kind kind = is_encoded ? EDDY_KIND_PRIMITIVE : plain->dtype->storage->kind;
    holder *held = take(shared, sizeof *held);
    held->block = shared;
    held->plain = eddy_array_retain(plain);
    eddy_refs_add(&shared->refs);
    *out = (struct ArrowArray){
        .length = (int64_t)plain->length,
        .null_count = kind == EDDY_KIND_NULL ? (int64_t)plain->length : 0,
        .offset = (int64_t)choose_offset(&of, plain),
        .n_buffers = (int64_t)buffer_count(&of),
        .n_children = (int64_t)of.child_count,
        .release = release_array,
        .private_data = held,
    };
    out->buffers = (const void **)take(shared, buffer_count(&of) * sizeof(void *));
    out->children = (struct ArrowArray **)take(shared, of.child_count * sizeof(void *));
    for (size_t i = 0; i < of.child_count; i++)
        out->children[i] = take(shared, sizeof *out);
    EDDY_TRY(export_buffers(out, &of, err));

    const eddy_array *union_nulls = kind == EDDY_KIND_UNION ? plain->children[0]->validity : NULL;
    for (size_t i = 0; i < of.child_count; i++) {
        EDDY_TRY(i == 0 && union_nulls != NULL
                     ? export_with_nulls(out->children[i], of.children[i], union_nulls, err)
                     : export_node(out->children[i], shared, of.children[i], err));
    }
    if (of.dictionary == NULL)
        return EDDY_OK;
    out->dictionary = take(shared, sizeof *out);
    return export_node(out->dictionary, shared, of.dictionary, err);
}

eddy_status eddy_arrow_export_plain(struct ArrowArray *out, const eddy_array *plain,
                                    eddy_error *err) {
    *out = (struct ArrowArray){0};
    size_t size = sizeof(block) + measure(plain);
    block *shared = eddy_pool_new_object(plain->context, size);
    if (shared == NULL)
        return eddy_fail_memory(err);
    memset(shared, 0, size);
    shared->used = sizeof *shared;
    eddy_status status = export_node(out, shared, plain, err);
    if (status != EDDY_OK)
        release_array(out);
    return status;
}

eddy_status eddy_array_to_arrow(struct ArrowArray *out, struct ArrowSchema *out_schema,
                                const eddy_array *array, eddy_strings strings, eddy_error *err) {
    *out = (struct ArrowArray){0};
    if (out_schema != NULL)
        *out_schema = (struct ArrowSchema){0};
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_array_compute(&plain, array, strings, err));
    eddy_status status = eddy_arrow_export_plain(out, plain, err);
    if (status == EDDY_OK && out_schema != NULL) {
        status = eddy_arrow_plain_schema(out_schema, plain, err);
        if (status != EDDY_OK)
            release_array(out);
    }
    eddy_array_release(plain);
    return status;
}
