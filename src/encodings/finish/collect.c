#include "encodings/finish/collect.h"

#include "encodings/finish/copy.h"
#include "encodings/finish/kept_cursors.h"
#include "kernels/bits.h"

// With more rows than this for each one selected, spans for the few beat bounds for all.
enum {
    ROWS_PER_SELECTED = 12
};

typedef struct collector {
    eddy_builder *out;
    eddy_block_sink *sink; // If set, `out` is its builder.
    bool is_nullable;
    eddy_binding binding;
    void *packed; // Room for a block; made on first use.
} collector;

// Inlined with a constant `size`, so that each row is one store.
static inline __attribute__((always_inline)) void
clear_rows(uint8_t *values, const uint64_t *filled, size_t count, size_t size) {
    for (size_t first = 0; first < count; first += 64) {
        uint64_t blanks = ~filled[first / 64] & eddy_low_bits(count - first);
        if (blanks == UINT64_MAX) {
            memset(values + first * size, 0, 64 * size);
            continue;
        }
        for (; blanks != 0; blanks &= blanks - 1)
            memset(values + (first + (size_t)__builtin_ctzll(blanks)) * size, 0, size);
    }
}

// Zeroes those of the last `count` rows that are not `filled`.
static void clear_blanks(eddy_builder *builder, const uint64_t *filled, size_t count) {
    size_t size = eddy_lane_size(builder->lane);
    uint8_t *values = builder->values.data + (builder->count - count) * size;
    if (size == 4)
        clear_rows(values, filled, count, 4);
    else if (size == 8)
        clear_rows(values, filled, count, 8);
    else if (size == 16)
        clear_rows(values, filled, count, 16);
    else
        clear_rows(values, filled, count, size);
}

eddy_status eddy_append_validity(eddy_builder *out, const uint64_t *valid, size_t count,
                                 eddy_error *err) {
    const uint64_t *bits = valid != NULL ? valid : EDDY_ALL_BITS.words;
    return eddy_builder_append(out, &eddy_vector_flat(EDDY_LANE_BIT, bits, count), err);
}

// A block's validity, in `storage` unless it is NULL. Blanks are always valid, or the result would
// depend on how the rows were divided.
static const uint64_t *validity_of(eddy_block_bits *storage, const collector *self,
                                   const eddy_vector *block, const uint64_t *filled) {
    if (!self->is_nullable || block->valid == NULL || filled == NULL)
        return self->is_nullable ? block->valid : NULL;
    for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
        storage->words[word] = block->valid[word] | ~filled[word];
    return storage->words;
}

static eddy_status append_bounds(const collector *self, const eddy_vector *block,
                                 const eddy_planned_read *read, eddy_error *err) {
    eddy_block_bits all_valid;
    const uint64_t *valid = validity_of(&all_valid, self, block, read->demand);
    eddy_block_bits storage;
    const uint64_t *filled =
        eddy_block_and(storage.words, valid, read->demand != NULL ? read->demand : read->selection);
    eddy_block_bits packed = EDDY_NO_BITS;
    if (valid != NULL && read->selection != NULL) {
        eddy_bit_kernels_for(self->binding.reader->isa)
            ->compress(packed.words, valid, read->selection, block->count);
        valid = packed.words;
    }
    size_t count = read->selection != NULL ? read->selected : block->count;
    EDDY_TRY(eddy_append_validity(&self->sink->valid, valid, count, err));
    return self->sink->add_bounds(self->sink, block, read->selection, filled, err);
}

// Gives the sink, if there is one, the block's validity, and the block too if it takes its codes.
static eddy_status offer(bool *is_taken, eddy_block_sink *sink, const eddy_vector *block,
                         bool has_blanks, eddy_error *err) {
    if (sink == NULL)
        return EDDY_OK;
    EDDY_TRY(eddy_append_validity(&sink->valid, block->valid, block->count, err));
    if (block->form != EDDY_FORM_CODED || sink->add_codes == NULL || has_blanks)
        return EDDY_OK;
    return sink->add_codes(is_taken, sink, block, err);
}

// `block` has just been appended.
static eddy_status feed_sink(const collector *self, const eddy_vector *block, eddy_error *err) {
    eddy_vector appended = eddy_builder_vector(self->out);
    size_t first = appended.count - block->count;
    appended.data = self->out->values.data + first * eddy_lane_size(appended.lane);
    appended.count = block->count;
    appended.valid = block->valid;
    return self->sink->add_flat(self->sink, &appended, err);
}

// Rows that are not `filled` are blank. NULL means that all are filled.
static eddy_status append(const collector *self, eddy_vector block, const uint64_t *filled,
                          eddy_error *err) {
    eddy_block_bits valid;
    eddy_block_bits truth;
    block.valid = validity_of(&valid, self, &block, filled);
    bool is_taken = false;
    EDDY_TRY(offer(&is_taken, self->sink, &block, filled != NULL, err));
    if (is_taken)
        return EDDY_OK;
    if (filled != NULL && block.lane == EDDY_LANE_BIT)
        block.data = eddy_block_and(truth.words, block.data, filled);
    EDDY_TRY(eddy_builder_append(self->out, &block, err));
    if (filled != NULL && block.lane != EDDY_LANE_BIT)
        clear_blanks(self->out, filled, block.count);
    return self->sink != NULL ? feed_sink(self, &block, err) : EDDY_OK;
}

static eddy_status collect_blanks(const collector *self, uint64_t count, eddy_error *err) {
    for (uint64_t done = 0; done < count; done += EDDY_BLOCK) {
        eddy_vector zeros =
            eddy_vector_all_null(self->out->lane, EDDY_MIN(count - done, EDDY_BLOCK));
        zeros.valid = NULL;
        EDDY_TRY(append(self, zeros, NULL, err));
    }
    return EDDY_OK;
}

// Reads all of a block's rows, selected or not.
static eddy_status read_block(eddy_vector *out, const collector *self, eddy_cursor *cursor,
                              const eddy_planned_read *read, bool may_be_bounds, eddy_error *err) {
    eddy_rows rows = {
        .start = read->indices != NULL ? 0 : read->start,
        .indices = read->indices,
        .count = read->count,
        .demand = read->demand != NULL ? read->demand : read->selection,
    };
    if (may_be_bounds) {
        rows.target = self->sink->target;
        rows.target_lane = EDDY_BOUNDS_LANE;
    } else if (read->selection == NULL) {
        eddy_builder_aim(self->out, &rows);
    }
    return eddy_cursor_read(out, cursor, &rows, err);
}

// A blank is selected, but has not been followed.
static eddy_status append_selected(collector *self, eddy_vector block,
                                   const eddy_planned_read *read, eddy_error *err) {
    if (self->packed == NULL)
        self->packed = eddy_arena_allocate(&self->binding.arena, eddy_block_size(EDDY_LANE_I256));
    if (self->packed == NULL)
        return eddy_fail_memory(err);
    eddy_isa isa = self->binding.reader->isa;
    eddy_block_bits valid;
    eddy_vector_compress(&block, read->selection, read->selected, self->packed, &valid, isa);
    if (read->demand == NULL)
        return append(self, block, NULL, err);
    eddy_block_bits filled = EDDY_NO_BITS;
    eddy_bit_kernels_for(isa)->compress(filled.words, read->demand, read->selection, read->count);
    return append(self, block, filled.words, err);
}

static bool suits_bounds(const eddy_block_sink *sink, const eddy_planned_read *read) {
    if (sink == NULL || read->indices != NULL)
        return false;
    return read->selection == NULL ||
           (sink->skips_unwanted_rows && read->selected * ROWS_PER_SELECTED >= read->count);
}

static eddy_status collect_block(collector *self, eddy_cursor *cursor,
                                 const eddy_planned_read *read, eddy_error *err) {
    bool may_be_bounds = suits_bounds(self->sink, read);
    eddy_vector block;
    if (read->selection != NULL && read->demand == NULL && !may_be_bounds) {
        eddy_rows rows = {.start = read->start, .count = read->count, .demand = read->selection};
        eddy_builder_aim(self->out, &rows);
        EDDY_TRY(eddy_cursor_select(&block, cursor, &rows, read->selected, err));
        return append(self, block, NULL, err);
    }
    EDDY_TRY(read_block(&block, self, cursor, read, may_be_bounds, err));
    if (may_be_bounds && eddy_vector_is_bounds(&block))
        return append_bounds(self, &block, read, err);
    return read->selection != NULL ? append_selected(self, block, read, err)
                                   : append(self, block, read->demand, err);
}

static eddy_status collect_range(collector *self, eddy_cursor *cursor, eddy_planned_read read,
                                 eddy_error *err) {
    for (uint64_t stop = read.start + read.count; read.start < stop; read.start += read.count) {
        // A short first piece brings the rest into phase with packed blocks.
        read.count = EDDY_MIN(stop - read.start, EDDY_BLOCK - read.start % EDDY_BLOCK);
        EDDY_TRY(collect_block(self, cursor, &read, err));
    }
    return EDDY_OK;
}

// Whether the plan's last read is from `source`, and leaves rows of it for the next batch.
static bool ends_inside(const eddy_read_plan *plan, size_t source) {
    const eddy_planned_read *last = &plan->reads.items[plan->reads.count - 1];
    while (last->source == EDDY_BLANK_SOURCE)
        last--;
    uint64_t stop =
        last->indices != NULL ? last->indices[last->count - 1] + 1 : last->start + last->count;
    return last->source == source && stop < plan->sources[source]->length;
}

static eddy_status collect_reads(collector *self, const eddy_read_plan *plan, eddy_error *err) {
    eddy_cursor **cursors =
        eddy_arena_zeroed(&self->binding.arena, plan->source_count, sizeof(eddy_cursor *));
    if (cursors == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < plan->reads.count; i++) {
        const eddy_planned_read *read = &plan->reads.items[i];
        if (read->source == EDDY_BLANK_SOURCE) {
            EDDY_TRY(collect_blanks(self, read->count, err));
            continue;
        }
        const eddy_array *source = plan->sources[read->source];
        if (eddy_read_is_range(read) && eddy_is_plain_numbers(source, self->out->lane)) {
            eddy_copy_numbers(self->out, source, read->start, read->count, self->binding.reader);
            continue;
        }
        eddy_cursor **cursor = &cursors[read->source];
        if (*cursor == NULL)
            EDDY_TRY(eddy_kept_cursor_open(cursor, source, ends_inside(plan, read->source),
                                           &self->binding, err));
        EDDY_TRY(eddy_read_is_range(read) ? collect_range(self, *cursor, *read, err)
                                          : collect_block(self, *cursor, read, err));
    }
    return EDDY_OK;
}

static eddy_status collect(eddy_builder *out, eddy_block_sink *sink, const eddy_read_plan *plan,
                           const eddy_dtype *dtype, const eddy_binding *binding, eddy_error *err) {
    collector self = {.out = out, .sink = sink, .is_nullable = dtype->is_nullable};
    self.binding = (eddy_binding){
        .reader = binding->reader, .arena = {.context = out->context}, .depth = binding->depth + 1};
    if (sink != NULL) {
        sink->target = eddy_bounds_target_new(&self.binding.arena);
        if (sink->target == NULL)
            return eddy_fail_memory(err);
        sink->target->skips_unwanted_rows = sink->skips_unwanted_rows;
    }
    eddy_status status = collect_reads(&self, plan, err);
    eddy_arena_reset(&self.binding.arena);
    return status;
}

eddy_status eddy_plan_collect(eddy_builder *out, const eddy_read_plan *plan,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err) {
    EDDY_TRY(eddy_builder_init(out, binding->reader->context, dtype->lane, plan->total, err));
    return collect(out, NULL, plan, dtype, binding, err);
}

eddy_status eddy_plan_feed(eddy_block_sink *sink, uint64_t capacity, const eddy_read_plan *plan,
                           const eddy_dtype *dtype, const eddy_binding *binding, eddy_error *err) {
    eddy_context *context = binding->reader->context;
    EDDY_TRY(eddy_builder_init(&sink->rows, context, dtype->lane, capacity, err));
    EDDY_TRY(eddy_builder_init(&sink->valid, context, EDDY_LANE_BIT, plan->total, err));
    return collect(&sink->rows, sink, plan, dtype, binding, err);
}

void eddy_block_sink_release(eddy_block_sink *sink) {
    eddy_builder_release(&sink->rows);
    eddy_builder_release(&sink->valid);
}
