#include "encodings/finish/collect.h"

enum {
    // From this many consecutive rows on, a read of their own beats a share in a gather.
    LONG_RUN = 64
};

// For each heap entry, the first one with the same array. NULL when out of memory.
static const size_t *number_sources(eddy_arena *arena, const eddy_heap_entry *heap, size_t count) {
    size_t slot_count = 2 * count + 1;
    size_t *numbers = eddy_arena_zeroed(arena, count + slot_count, sizeof *numbers);
    if (numbers == NULL)
        return NULL;
    size_t *slots = numbers + count; // A hash table of entries, counted from 1.
    for (size_t i = 0; i < count; i++) {
        size_t slot = ((uintptr_t)heap[i].array * 0x9e3779b97f4a7c15U >> 32) % slot_count;
        while (slots[slot] != 0 && heap[slots[slot] - 1].array != heap[i].array)
            slot = (slot + 1) % slot_count;
        if (slots[slot] == 0)
            slots[slot] = i + 1;
        numbers[i] = slots[slot] - 1;
    }
    return numbers;
}

eddy_status eddy_runs_of_spans(eddy_runs *out, eddy_arena *arena, const eddy_builder *builder,
                               uint32_t blank_size, eddy_error *err) {
    *out = (eddy_runs){.heap = builder->heap, .heap_count = builder->heap_count};
    const size_t *sources = number_sources(arena, builder->heap, builder->heap_count);
    if (sources == NULL)
        return eddy_fail_memory(err);
    const eddy_span *spans = (const eddy_span *)builder->values.data;
    const uint64_t *valid = builder->has_nulls ? (const uint64_t *)builder->valid.data : NULL;
    eddy_run last = {.source = EDDY_NO_SOURCE};
    uint64_t total = 0;
    for (size_t i = 0; i < builder->count; i++) {
        eddy_run run = {EDDY_NO_SOURCE, last.offset + last.size, blank_size};
        if (spans[i].size > 0 && eddy_bit_or_all(valid, i))
            run = (eddy_run){sources[spans[i].source], spans[i].offset, spans[i].size};
        total += run.size;
        if (total > EDDY_MAX_ROWS)
            return eddy_fail(err, EDDY_ELIMIT, "the lists have more than 2^62 elements");
        if (run.size == 0 || (run.source == last.source && run.offset == last.offset + last.size)) {
            last.size += run.size;
            continue;
        }
        if (last.size > 0)
            EDDY_TRY(eddy_list_push(arena, &out->list, err, last));
        last = run;
    }
    out->total = total;
    return last.size > 0 ? eddy_list_push(arena, &out->list, err, last) : EDDY_OK;
}

// Saves up rows of one source until they fill a block.
typedef struct collector {
    eddy_builder *builder;
    const eddy_runs *runs;
    size_t member;
    bool is_nullable;
    eddy_binding *binding;
    eddy_cursor **cursors; // By source, opened on first use.

    size_t source;
    size_t count;
    uint64_t start; // Of the rows, until a jump makes them `is_scattered`.
    bool is_scattered;
    bool has_blanks;
    eddy_block_bits demand; // Meaningful only with `has_blanks`.
    eddy_block_bits valid;
    uint64_t indices[EDDY_BLOCK];
} collector;

static const eddy_array *source_array(const collector *self) {
    const eddy_array *array = self->runs->heap[self->source].array;
    return self->member == EDDY_NO_MEMBER ? array : array->children[self->member];
}

// Zeroes the rows just appended that were not wanted.
static void clear_blanks(const collector *self) {
    eddy_builder *builder = self->builder;
    size_t first = builder->count - self->count;
    size_t size = eddy_lane_size(builder->lane);
    for (size_t word = 0; word < eddy_words_for(self->count); word++) {
        uint64_t blanks = ~self->demand.words[word] & eddy_low_bits(self->count - word * 64);
        for (; blanks != 0; blanks &= blanks - 1) {
            size_t row = first + word * 64 + (size_t)__builtin_ctzll(blanks);
            if (builder->lane == EDDY_LANE_BIT)
                eddy_bit_put((uint64_t *)builder->values.data, row, false);
            else
                memset(builder->values.data + row * size, 0, size);
        }
    }
}

static eddy_status flush(collector *self, eddy_error *err) {
    if (self->count == 0)
        return EDDY_OK;
    eddy_cursor **cursor = &self->cursors[self->source];
    if (*cursor == NULL)
        EDDY_TRY(eddy_cursor_open(cursor, source_array(self), self->binding, err));
    eddy_rows rows = {
        .start = self->is_scattered ? 0 : self->start,
        .indices = self->is_scattered ? self->indices : NULL,
        .count = self->count,
        .demand = self->has_blanks ? self->demand.words : NULL,
    };
    eddy_builder_aim(self->builder, &rows);
    eddy_vector vector;
    EDDY_TRY(eddy_cursor_read(&vector, *cursor, &rows, err));
    if (!self->is_nullable)
        vector.valid = NULL;
    else if (vector.valid != NULL)
        vector.valid = eddy_block_and(self->valid.words, vector.valid, rows.demand);
    EDDY_TRY(eddy_builder_append(self->builder, &vector, err));
    if (self->has_blanks)
        clear_blanks(self);
    self->count = 0;
    self->is_scattered = false;
    self->has_blanks = false;
    return EDDY_OK;
}

static void scatter(collector *self) {
    if (self->is_scattered)
        return;
    for (size_t i = 0; i < self->count; i++)
        self->indices[i] = self->start + i;
    self->is_scattered = true;
}

static eddy_status add_rows(collector *self, eddy_run run, eddy_error *err) {
    bool follows = !self->is_scattered && run.offset == self->start + self->count;
    bool is_long = run.size >= LONG_RUN || (!self->is_scattered && self->count >= LONG_RUN);
    if (run.source != self->source || (!follows && is_long))
        EDDY_TRY(flush(self, err));
    else if (!follows && self->count > 0)
        scatter(self);
    self->source = run.source;
    while (run.size > 0) {
        size_t size = EDDY_MIN(run.size, EDDY_BLOCK - self->count);
        if (self->count == 0)
            self->start = run.offset;
        for (size_t i = 0; self->is_scattered && i < size; i++)
            self->indices[self->count + i] = run.offset + i;
        self->count += size;
        run.offset += size;
        run.size -= size;
        if (self->count == EDDY_BLOCK)
            EDDY_TRY(flush(self, err));
    }
    return EDDY_OK;
}

// Blanks ride along with the saved rows as unwanted ones, so that nulls do not cut reads short.
static eddy_status add_blanks(collector *self, uint64_t count, eddy_error *err) {
    if (self->count > 0 && count < EDDY_BLOCK - self->count) {
        if (self->start + self->count + count > source_array(self)->length)
            scatter(self);
        for (size_t i = self->count; self->is_scattered && i < self->count + count; i++)
            self->indices[i] = self->indices[i - 1];
        if (!self->has_blanks)
            self->demand = EDDY_ALL_BITS;
        self->has_blanks = true;
        eddy_bits_fill(self->demand.words, self->count, self->count + count, false);
        self->count += count;
        return EDDY_OK;
    }
    EDDY_TRY(flush(self, err));
    while (count > 0) {
        eddy_vector zeros = eddy_vector_all_null(self->builder->lane, EDDY_MIN(count, EDDY_BLOCK));
        zeros.valid = NULL;
        EDDY_TRY(eddy_builder_append(self->builder, &zeros, err));
        count -= zeros.count;
    }
    return EDDY_OK;
}

static eddy_status collect(eddy_builder *out, const eddy_runs *runs, size_t member,
                           const eddy_dtype *dtype, eddy_binding *binding, eddy_error *err) {
    collector *self = eddy_arena_allocate(&binding->arena, sizeof *self);
    eddy_cursor **cursors =
        eddy_arena_zeroed(&binding->arena, runs->heap_count, sizeof(eddy_cursor *));
    if (self == NULL || cursors == NULL)
        return eddy_fail_memory(err);
    memset(self, 0, offsetof(collector, indices));
    self->builder = out;
    self->runs = runs;
    self->member = member;
    self->is_nullable = dtype->is_nullable;
    self->binding = binding;
    self->cursors = cursors;
    for (size_t i = 0; i < runs->list.count; i++) {
        eddy_run run = runs->list.items[i];
        EDDY_TRY(run.source == EDDY_NO_SOURCE ? add_blanks(self, run.size, err)
                                              : add_rows(self, run, err));
    }
    return flush(self, err);
}

eddy_status eddy_runs_collect(eddy_builder *out, const eddy_runs *runs, size_t member,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err) {
    eddy_context *context = binding->reader->context;
    EDDY_TRY(eddy_builder_init(out, context, dtype->lane, runs->total, err));
    eddy_binding below = {
        .reader = binding->reader, .arena = {.context = context}, .depth = binding->depth + 1};
    eddy_status status = collect(out, runs, member, dtype, &below, err);
    eddy_arena_reset(&below.arena);
    return status;
}
