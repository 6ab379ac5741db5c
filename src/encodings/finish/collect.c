#include "encodings/finish/collect.h"

#define BLANK SIZE_MAX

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

// Consecutive rows of one source.
typedef struct run {
    size_t source;
    uint64_t offset;
    uint64_t size;
} run;

// Saves up rows of one source for the next read.
typedef struct planner {
    eddy_read_plan *plan;
    eddy_arena *arena;
    size_t source;
    uint64_t start;
    uint64_t count;
    uint64_t *indices; // From the first jump on, this is `room`.
    uint64_t *room;
    uint64_t *demand; // From the first blank on.
} planner;

static eddy_status flush(planner *self, eddy_error *err) {
    if (self->count == 0)
        return EDDY_OK;
    eddy_planned_read read = {self->source, self->start, self->count, self->indices, self->demand};
    if (self->indices != NULL) {
        size_t size = self->count * sizeof *self->indices;
        void *kept = eddy_arena_allocate(self->arena, size);
        if (kept == NULL)
            return eddy_fail_memory(err);
        read.indices = memcpy(kept, self->indices, size);
    }
    self->count = 0;
    self->indices = NULL;
    self->demand = NULL;
    return eddy_list_push(self->arena, &self->plan->reads, err, read);
}

static eddy_status scatter(planner *self, eddy_error *err) {
    if (self->indices != NULL)
        return EDDY_OK;
    if (self->room == NULL)
        self->room = eddy_arena_allocate(self->arena, EDDY_BLOCK * sizeof *self->room);
    if (self->room == NULL)
        return eddy_fail_memory(err);
    self->indices = self->room;
    for (size_t i = 0; i < self->count; i++)
        self->indices[i] = self->start + i;
    return EDDY_OK;
}

static eddy_status add_rows(planner *self, run rows, eddy_error *err) {
    bool is_range = self->indices == NULL;
    bool follows = is_range && rows.offset == self->start + self->count;
    bool is_long = rows.size >= EDDY_LONG_RUN || (is_range && self->count >= EDDY_LONG_RUN);
    if (rows.source != self->source || self->count + rows.size > EDDY_BLOCK ||
        (!follows && is_long))
        EDDY_TRY(flush(self, err));
    if (self->count == 0) {
        self->source = rows.source;
        self->start = rows.offset;
    } else if (!follows) {
        EDDY_TRY(scatter(self, err));
        for (size_t i = 0; i < rows.size; i++)
            self->indices[self->count + i] = rows.offset + i;
    }
    self->count += rows.size;
    return EDDY_OK;
}

// Blanks ride along with the saved rows as unwanted ones, so that nulls do not cut reads short.
static eddy_status add_blanks(planner *self, uint64_t count, eddy_error *err) {
    if (self->count == 0 || self->count + count > EDDY_BLOCK) {
        EDDY_TRY(flush(self, err));
        eddy_planned_read blanks = {.source = BLANK, .count = count};
        return eddy_list_push(self->arena, &self->plan->reads, err, blanks);
    }
    if (self->start + self->count + count > self->plan->heap[self->source].array->length)
        EDDY_TRY(scatter(self, err));
    for (size_t i = self->count; self->indices != NULL && i < self->count + count; i++)
        self->indices[i] = self->indices[i - 1];
    if (self->demand == NULL) {
        self->demand = eddy_arena_allocate(self->arena, sizeof EDDY_ALL_BITS);
        if (self->demand == NULL)
            return eddy_fail_memory(err);
        memcpy(self->demand, &EDDY_ALL_BITS, sizeof EDDY_ALL_BITS);
    }
    eddy_bits_fill(self->demand, self->count, self->count + count, false);
    self->count += count;
    return EDDY_OK;
}

static eddy_status add_run(planner *self, run rows, eddy_error *err) {
    if (rows.size == 0)
        return EDDY_OK;
    return rows.source == BLANK ? add_blanks(self, rows.size, err) : add_rows(self, rows, err);
}

eddy_status eddy_plan_reads(eddy_read_plan *out, eddy_arena *arena, const eddy_builder *builder,
                            uint32_t blank_size, eddy_error *err) {
    *out = (eddy_read_plan){.heap = builder->heap, .heap_count = builder->heap_count};
    const size_t *sources = number_sources(arena, builder->heap, builder->heap_count);
    if (sources == NULL)
        return eddy_fail_memory(err);
    const eddy_vector vector = eddy_builder_vector(builder);
    const eddy_span *spans = vector.data;
    planner self = {.plan = out, .arena = arena};
    run last = {.source = BLANK};
    uint64_t total = 0;
    for (size_t i = 0; i < vector.count; i++) {
        run next = {BLANK, last.offset + last.size, blank_size};
        if (spans[i].size > 0 && eddy_bit_or_all(vector.valid, i))
            next = (run){sources[spans[i].source], spans[i].offset, spans[i].size};
        total += next.size;
        if (total > EDDY_MAX_ROWS)
            return eddy_fail(err, EDDY_ELIMIT, "the lists have more than 2^62 elements");
        bool follows = next.source == last.source && next.offset == last.offset + last.size;
        if (follows || next.size == 0) {
            last.size += next.size;
        } else {
            EDDY_TRY(add_run(&self, last, err));
            last = next;
        }
    }
    out->total = total;
    EDDY_TRY(add_run(&self, last, err));
    return flush(&self, err);
}

// Zeroes those of the last `count` rows that were not wanted.
static void clear_blanks(eddy_builder *builder, const uint64_t *demand, size_t count) {
    size_t first = builder->count - count;
    size_t size = eddy_lane_size(builder->lane);
    for (size_t word = 0; word < eddy_words_for(count); word++) {
        uint64_t blanks = ~demand[word] & eddy_low_bits(count - word * 64);
        for (; blanks != 0; blanks &= blanks - 1) {
            size_t row = first + word * 64 + (size_t)__builtin_ctzll(blanks);
            if (builder->lane == EDDY_LANE_BIT)
                eddy_bit_put((uint64_t *)builder->values.data, row, false);
            else
                memset(builder->values.data + row * size, 0, size);
        }
    }
}

// With no cursor, the rows are blank.
static eddy_status append_block(eddy_builder *out, eddy_cursor *cursor, eddy_rows rows,
                                bool is_nullable, eddy_error *err) {
    eddy_vector vector = eddy_vector_all_null(out->lane, rows.count);
    eddy_block_bits valid;
    eddy_builder_aim(out, &rows);
    if (cursor != NULL)
        EDDY_TRY(eddy_cursor_read(&vector, cursor, &rows, err));
    if (cursor == NULL || !is_nullable) {
        vector.valid = NULL;
    } else if (vector.valid != NULL && rows.demand != NULL) {
        // Blanks are always valid, or the result would depend on how the rows were divided.
        for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
            valid.words[word] = vector.valid[word] | ~rows.demand[word];
        vector.valid = valid.words;
    }
    EDDY_TRY(eddy_builder_append(out, &vector, err));
    if (rows.demand != NULL)
        clear_blanks(out, rows.demand, rows.count);
    return EDDY_OK;
}

static eddy_status collect(eddy_builder *out, const eddy_read_plan *plan, size_t member,
                           bool is_nullable, eddy_binding *binding, eddy_error *err) {
    eddy_cursor **cursors =
        eddy_arena_zeroed(&binding->arena, plan->heap_count, sizeof(eddy_cursor *));
    if (cursors == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < plan->reads.count; i++) {
        const eddy_planned_read *read = &plan->reads.items[i];
        if (read->source != BLANK && cursors[read->source] == NULL) {
            const eddy_array *array = plan->heap[read->source].array;
            array = member == EDDY_NO_MEMBER ? array : array->children[member];
            EDDY_TRY(eddy_cursor_open(&cursors[read->source], array, binding, err));
        }
        eddy_cursor *cursor = read->source != BLANK ? cursors[read->source] : NULL;
        for (uint64_t done = 0; done < read->count; done += EDDY_BLOCK) {
            eddy_rows rows = {
                .start = read->indices != NULL ? 0 : read->start + done,
                .indices = read->indices,
                .count = EDDY_MIN(read->count - done, EDDY_BLOCK),
                .demand = read->demand,
            };
            EDDY_TRY(append_block(out, cursor, rows, is_nullable, err));
        }
    }
    return EDDY_OK;
}

eddy_status eddy_plan_collect(eddy_builder *out, const eddy_read_plan *plan, size_t member,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err) {
    eddy_context *context = binding->reader->context;
    EDDY_TRY(eddy_builder_init(out, context, dtype->lane, plan->total, err));
    eddy_binding below = {
        .reader = binding->reader, .arena = {.context = context}, .depth = binding->depth + 1};
    eddy_status status = collect(out, plan, member, dtype->is_nullable, &below, err);
    eddy_arena_reset(&below.arena);
    return status;
}
