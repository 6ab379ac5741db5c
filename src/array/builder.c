#include "array/builder.h"

#include "base/pool.h"
#include "kernels/move.h"

eddy_status eddy_builder_init(eddy_builder *out, eddy_context *context, eddy_lane lane,
                              uint64_t capacity, eddy_error *err) {
    *out = (eddy_builder){.context = context, .lane = lane, .capacity = capacity};
    if (capacity > SIZE_MAX / 4 / EDDY_WIDEST_LANE)
        return eddy_fail_memory(err);
    size_t valid_size = eddy_words_for(capacity) * sizeof(uint64_t);
    size_t values_size = lane == EDDY_LANE_BIT ? valid_size : capacity * eddy_lane_size(lane);
    size_t valid_offset = eddy_align_up(values_size + EDDY_SLACK, 64);
    eddy_buffer both;
    EDDY_TRY(eddy_buffer_new(&both, context, valid_offset + valid_size, err));
    out->values = eddy_buffer_slice(both, 0, values_size);
    out->valid = eddy_buffer_retain(eddy_buffer_slice(both, valid_offset, valid_size));
    return EDDY_OK;
}

void eddy_builder_clear(eddy_builder *builder) {
    for (size_t i = 0; i < builder->heap_count; i++) {
        eddy_buffer_release(&builder->heap[i].bytes);
        eddy_array_release((eddy_array *)builder->heap[i].array);
    }
    builder->heap_count = 0;
    builder->count = 0;
    builder->has_nulls = false;
}

void eddy_builder_release(eddy_builder *builder) {
    eddy_builder_clear(builder);
    eddy_pool_free_object(builder->heap);
    eddy_buffer_release(&builder->values);
    eddy_buffer_release(&builder->valid);
    *builder = (eddy_builder){0};
}

static void release_tied(void *builder) {
    eddy_builder_release(builder);
}

eddy_status eddy_builder_new(eddy_builder **out, eddy_binding *binding, eddy_lane lane,
                             uint64_t capacity, eddy_error *err) {
    *out = NULL;
    if (capacity > EDDY_BLOCK)
        EDDY_TRY(eddy_binding_hold(binding, eddy_size_of_values(capacity, lane),
                                   "values that are needed all at once", err));
    eddy_builder *builder = eddy_arena_zeroed(&binding->arena, 1, sizeof *builder);
    if (builder == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_arena_defer(&binding->arena, release_tied, builder, err));
    EDDY_TRY(eddy_builder_init(builder, binding->reader->context, lane, capacity, err));
    *out = builder;
    return EDDY_OK;
}

static uint64_t *valid_words(const eddy_builder *builder) {
    return (uint64_t *)builder->valid.data;
}

static uint8_t *value_at(const eddy_builder *builder, size_t row) {
    return builder->values.data + (row << eddy_lane_log2(builder->lane));
}

static void allow_nulls(eddy_builder *builder) {
    if (!builder->has_nulls)
        memset(valid_words(builder), 0xff, eddy_words_for(builder->count) * sizeof(uint64_t));
    builder->has_nulls = true;
}

void eddy_builder_blank(eddy_builder *builder, size_t count, bool are_valid) {
    eddy_builder_clear(builder);
    builder->count = count;
    size_t bits_size = eddy_words_for(count) * sizeof(uint64_t);
    memset(builder->values.data, 0,
           builder->lane == EDDY_LANE_BIT ? bits_size : count * eddy_lane_size(builder->lane));
    builder->has_nulls = !are_valid;
    if (!are_valid)
        memset(valid_words(builder), 0, bits_size);
}

void eddy_builder_aim(const eddy_builder *builder, eddy_rows *rows) {
    bool has_room =
        builder->lane != EDDY_LANE_BIT && builder->capacity - builder->count >= EDDY_BLOCK;
    rows->target = has_room ? value_at(builder, builder->count) : NULL;
    rows->target_lane = builder->lane;
}

// Whether the builder holds the vector's heap from `base` on. Sizes grow as a decoder appends.
static bool holds_heap_at(eddy_builder *builder, size_t base, const eddy_vector *values) {
    for (size_t i = 0; i < values->heap_count; i++) {
        eddy_heap_entry *held = &builder->heap[base + i];
        const eddy_heap_entry *wanted = &values->heap[i];
        if (held->bytes.data != wanted->bytes.data || held->bytes.memory != wanted->bytes.memory ||
            held->array != wanted->array)
            return false;
        held->bytes.size = EDDY_MAX(held->bytes.size, wanted->bytes.size);
    }
    return true;
}

static eddy_status reserve_heap(eddy_builder *builder, size_t count, eddy_error *err) {
    if (count <= builder->heap_capacity)
        return EDDY_OK;
    size_t capacity = EDDY_MAX(2 * count, 8);
    eddy_heap_entry *heap =
        count <= INT32_MAX ? eddy_pool_new_object(builder->context, capacity * sizeof *heap) : NULL;
    if (heap == NULL)
        return eddy_fail_memory(err);
    eddy_copy(heap, builder->heap, builder->heap_count * sizeof *heap);
    eddy_pool_free_object(builder->heap);
    builder->heap = heap;
    builder->heap_capacity = capacity;
    return EDDY_OK;
}

// Takes on what the vector points into, and gives what must be added to its sources. Blocks in a
// row mostly share a heap, so only the latest entries and the first are searched.
static eddy_status adopt_heap(uint32_t *shift, eddy_builder *builder, const eddy_vector *vector,
                              eddy_error *err) {
    enum {
        SEARCHED = 8
    };
    const eddy_vector *values = eddy_vector_values(vector);
    *shift = 0;
    if (values->heap_count <= builder->heap_count) {
        if (holds_heap_at(builder, 0, values))
            return EDDY_OK;
        size_t last = builder->heap_count - values->heap_count;
        for (size_t base = last; base > 0 && last - base < SEARCHED; base--) {
            *shift = (uint32_t)base;
            if (holds_heap_at(builder, base, values))
                return EDDY_OK;
        }
    }
    EDDY_TRY(reserve_heap(builder, builder->heap_count + values->heap_count, err));
    *shift = (uint32_t)builder->heap_count;
    for (size_t i = 0; i < values->heap_count; i++) {
        const eddy_heap_entry *entry = &values->heap[i];
        builder->heap[builder->heap_count++] =
            (eddy_heap_entry){eddy_buffer_retain(entry->bytes),
                              entry->array ? eddy_array_retain(entry->array) : NULL};
    }
    return EDDY_OK;
}

static void rebase(const eddy_builder *builder, void *out, const void *in, uint32_t shift,
                   size_t count) {
    const eddy_move_kernels *move = eddy_move_kernels_for(builder->context->isa);
    if (builder->lane == EDDY_LANE_VIEW)
        move->rebase_views(out, in, shift, count);
    else
        move->rebase_spans(out, in, shift, count);
}

// Writes a block's values flat, in the builder's lane and pointing into its heap.
static void write_values(void *out, const eddy_builder *builder, const eddy_vector *vector,
                         uint32_t shift) {
    if (shift != 0 && vector->form == EDDY_FORM_FLAT) {
        rebase(builder, out, vector->data, shift, vector->count);
        return;
    }
    eddy_vector_write(out, builder->lane, vector, builder->context->isa);
    if (shift != 0)
        rebase(builder, out, out, shift, vector->count);
}

// Whether the vector's data is what write_values() would make of it.
static bool is_ready(const eddy_builder *builder, const eddy_vector *vector, uint32_t shift) {
    return vector->form == EDDY_FORM_FLAT && vector->lane == builder->lane && shift == 0;
}

eddy_status eddy_builder_append(eddy_builder *builder, const eddy_vector *vector, eddy_error *err) {
    size_t start = builder->count;
    uint32_t shift = 0;
    if (builder->lane >= EDDY_LANE_VIEW)
        EDDY_TRY(adopt_heap(&shift, builder, vector, err));
    if (builder->lane == EDDY_LANE_BIT)
        eddy_bits_copy((uint64_t *)builder->values.data, start, vector->data, 0, vector->count);
    else if (vector->data != value_at(builder, start) || !is_ready(builder, vector, shift))
        write_values(value_at(builder, start), builder, vector, shift);

    if (!builder->has_nulls && vector->valid != NULL &&
        !eddy_bits_all(vector->valid, vector->count))
        allow_nulls(builder);
    if (builder->has_nulls && vector->valid != NULL)
        eddy_bits_copy(valid_words(builder), start, vector->valid, 0, vector->count);
    else if (builder->has_nulls)
        eddy_bits_fill(valid_words(builder), start, start + vector->count, true);
    builder->count += vector->count;
    return EDDY_OK;
}

// Copies one value, with the sizes spelt out so that no copy is a call.
static void copy_value(uint8_t *out, eddy_lane lane, const eddy_vector *values, size_t slot) {
    const void *from = (const uint8_t *)values->data + slot * eddy_lane_size(values->lane);
    eddy_i256 widened;
    if (eddy_lane_log2(values->lane) < eddy_lane_log2(lane)) {
        widened = eddy_i256_load(values->data, values->lane, slot);
        from = &widened;
    }
    switch (eddy_lane_size(lane)) {
    case 1:
        memcpy(out, from, 1);
        break;
    case 2:
        memcpy(out, from, 2);
        break;
    case 4:
        memcpy(out, from, 4);
        break;
    case 8:
        memcpy(out, from, 8);
        break;
    case 16:
        memcpy(out, from, 16);
        break;
    default:
        memcpy(out, from, EDDY_WIDEST_LANE);
    }
}

eddy_status eddy_builder_scatter(eddy_builder *builder, const uint64_t *to,
                                 const eddy_vector *vector, const uint64_t *from, size_t count,
                                 eddy_error *err) {
    uint32_t shift = 0;
    EDDY_TRY(adopt_heap(&shift, builder, vector, err));
    if (vector->valid != NULL)
        allow_nulls(builder);
    const eddy_vector *values = eddy_vector_values(vector);
    for (size_t i = 0; i < count; i++) {
        size_t row = to != NULL ? to[i] : i;
        size_t source = from != NULL ? from[i] : i;
        size_t slot = eddy_vector_slot(vector, source);
        if (builder->lane == EDDY_LANE_BIT)
            eddy_bit_put((uint64_t *)builder->values.data, row, eddy_bit_get(values->data, slot));
        else
            copy_value(value_at(builder, row), builder->lane, values, slot);
        if (shift != 0)
            rebase(builder, value_at(builder, row), value_at(builder, row), shift, 1);
        if (builder->has_nulls)
            eddy_bit_put(valid_words(builder), row, eddy_bit_or_all(vector->valid, source));
    }
    return EDDY_OK;
}

static void blend_bits(uint64_t *out, const uint64_t *in, const uint64_t *take, size_t count) {
    for (size_t i = 0; i < eddy_words_for(count); i++)
        out[i] = (out[i] & ~take[i]) | (in[i] & take[i]);
}

eddy_status eddy_builder_blend(eddy_builder *builder, const eddy_vector *vector,
                               const uint64_t *take, void *storage, eddy_error *err) {
    if (builder->lane == EDDY_LANE_BIT) {
        blend_bits((uint64_t *)builder->values.data, vector->data, take, vector->count);
    } else {
        const void *values = vector->data;
        uint32_t shift = 0;
        EDDY_TRY(adopt_heap(&shift, builder, vector, err));
        if (!is_ready(builder, vector, shift)) {
            write_values(storage, builder, vector, shift);
            values = storage;
        }
        const eddy_move_kernels *move = eddy_move_kernels_for(builder->context->isa);
        move->blend[eddy_lane_log2(builder->lane)](builder->values.data, values, take,
                                                   vector->count);
    }
    if (vector->valid != NULL)
        allow_nulls(builder);
    if (builder->has_nulls)
        blend_bits(valid_words(builder), vector->valid ? vector->valid : EDDY_ALL_BITS.words, take,
                   vector->count);
    return EDDY_OK;
}

eddy_status eddy_builder_append_range(eddy_builder *builder, eddy_cursor *cursor, uint64_t start,
                                      uint64_t count, eddy_error *err) {
    for (uint64_t stop = start + count; start < stop;) {
        // A short first piece brings the rest into phase with packed blocks.
        eddy_rows rows = {.start = start,
                          .count = EDDY_MIN(stop - start, EDDY_BLOCK - start % EDDY_BLOCK)};
        eddy_builder_aim(builder, &rows);
        eddy_vector vector;
        EDDY_TRY(eddy_cursor_read(&vector, cursor, &rows, err));
        EDDY_TRY(eddy_builder_append(builder, &vector, err));
        start += rows.count;
    }
    return EDDY_OK;
}

eddy_vector eddy_builder_vector(const eddy_builder *builder) {
    eddy_vector vector = eddy_vector_flat(builder->lane, builder->values.data, builder->count);
    vector.valid = builder->has_nulls ? valid_words(builder) : NULL;
    vector.heap = builder->heap;
    vector.heap_count = builder->heap_count;
    return vector;
}

eddy_status eddy_array_read_all(eddy_vector *out, const eddy_array *array,
                                const eddy_predicate *predicate, eddy_lane lane,
                                eddy_binding *binding, eddy_error *err) {
    eddy_builder *builder = NULL;
    EDDY_TRY(eddy_builder_new(&builder, binding, lane, array->length, err));
    eddy_binding brief = {
        binding->reader, {.context = binding->reader->context}, binding->depth + 1};
    eddy_cursor *cursor = NULL;
    eddy_status status = eddy_cursor_open_test(&cursor, array, predicate, &brief, err);
    if (status == EDDY_OK)
        status = eddy_builder_append_range(builder, cursor, 0, array->length, err);
    eddy_arena_reset(&brief.arena);
    *out = eddy_builder_vector(builder);
    return status;
}
