// Spans that lie in order become ranges, or else blocks with a bitmap of the rows to keep. Any
// others are taken one at a time, and become ranges and gathers.
#include "encodings/finish/read_plan.h"

#include "kernels/bits.h"
#include "kernels/spans.h"

enum {
    // From this many consecutive rows on, a read of their own beats a share in a gather.
    LONG_RUN = 64,
    // Spans are surveyed so many at a time, and fewer than FEW_SPANS are not worth it.
    GROUP = 256,
    FEW_SPANS = 16,
    // With fewer than one row in this many, gathering the rows beats visiting their blocks.
    SPARSE = 24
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

// Consecutive rows of one source.
typedef struct run {
    size_t source;
    uint64_t offset;
    uint64_t size;
} run;

typedef struct planner {
    eddy_read_plan *plan;
    eddy_arena *arena;
    const eddy_reader *reader;
    uint64_t kept_size; // Of the plan's indices and bitmaps.

    eddy_vector spans;
    const size_t *numbers; // The source for each heap entry.
    uint32_t blank_size;

    // Rows of one source that are saved up for the next read.
    size_t source;
    uint64_t start;
    uint64_t count;
    uint64_t *indices; // From the first jump on, this is `room`.
    uint64_t *room;
    uint64_t *demand; // From the first blank on.
} planner;

// Lists may overlap, so the size of a plan is not bounded by that of a file.
static eddy_status keep_words(uint64_t **out, planner *self, size_t count, eddy_error *err) {
    self->kept_size += count * sizeof **out;
    EDDY_TRY(eddy_allowance_check(&self->reader->allowance, self->kept_size,
                                  "the nested values of a batch", err));
    *out = eddy_arena_allocate(self->arena, count * sizeof **out);
    return *out != NULL ? EDDY_OK : eddy_fail_memory(err);
}

eddy_status eddy_plan_add(eddy_read_plan *plan, eddy_arena *arena, eddy_planned_read read,
                          eddy_error *err) {
    plan->total += eddy_read_size(&read);
    if (plan->total > EDDY_MAX_ROWS)
        return eddy_fail(err, EDDY_ELIMIT, "the lists have more than 2^62 elements");
    if (plan->reads.count > 0 && eddy_read_is_range(&read)) {
        eddy_planned_read *last = &plan->reads.items[plan->reads.count - 1];
        if (eddy_read_is_range(last) && last->source == read.source &&
            last->start + last->count == read.start) {
            last->count += read.count;
            return EDDY_OK;
        }
    }
    return eddy_list_push(arena, &plan->reads, err, read);
}

static eddy_status push(planner *self, eddy_planned_read read, eddy_error *err) {
    if (read.source != EDDY_BLANK_SOURCE)
        self->plan->sources[read.source] = self->spans.heap[read.source].array;
    return eddy_plan_add(self->plan, self->arena, read, err);
}

static eddy_status flush(planner *self, eddy_error *err) {
    if (self->count == 0)
        return EDDY_OK;
    eddy_planned_read read = {
        .source = self->source, .start = self->start, .count = self->count, .demand = self->demand};
    if (self->indices != NULL) {
        uint64_t *kept = NULL;
        EDDY_TRY(keep_words(&kept, self, self->count, err));
        read.indices = memcpy(kept, self->indices, self->count * sizeof *kept);
    }
    self->count = 0;
    self->indices = NULL;
    self->demand = NULL;
    return push(self, read, err);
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
    bool is_long = rows.size >= LONG_RUN || (is_range && self->count >= LONG_RUN);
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
        return push(self, (eddy_planned_read){.source = EDDY_BLANK_SOURCE, .count = count}, err);
    }
    if (self->start + self->count + count > self->spans.heap[self->source].array->length)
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
    return rows.source == EDDY_BLANK_SOURCE ? add_blanks(self, rows.size, err)
                                            : add_rows(self, rows, err);
}

static eddy_status add_each(planner *self, size_t first, size_t stop, eddy_error *err) {
    const eddy_span *spans = self->spans.data;
    run last = {.source = EDDY_BLANK_SOURCE};
    for (size_t i = first; i < stop; i++) {
        run next = {EDDY_BLANK_SOURCE, last.offset + last.size, self->blank_size};
        if (spans[i].size > 0 && eddy_bit_or_all(self->spans.valid, i))
            next = (run){self->numbers[spans[i].source], spans[i].offset, spans[i].size};
        bool follows = next.source == last.source && next.offset == last.offset + last.size;
        if (follows || next.size == 0) {
            last.size += next.size;
        } else {
            EDDY_TRY(add_run(self, last, err));
            last = next;
        }
    }
    return add_run(self, last, err);
}

// Spans `first` up to `stop`, null ones included, which lie in order among the rows of `extent`.
typedef struct stretch {
    size_t first; // A multiple of 64.
    size_t stop;
    run extent;
    uint64_t total;
} stretch;

static bool has_gaps(const stretch *spans) {
    return spans->total < spans->extent.size;
}

// Long lists are better read one by one.
static bool suits_bitmap(const stretch *spans) {
    return spans->total >= spans->extent.size / SPARSE &&
           spans->total / EDDY_BLOCK < spans->stop - spans->first;
}

static bool survey_group(stretch *out, const planner *self, size_t first, size_t stop) {
    if (stop - first < FEW_SPANS)
        return false;
    const eddy_span *spans = self->spans.data;
    eddy_span_survey survey =
        eddy_span_kernels_for(self->reader->isa)->survey(spans + first, stop - first);
    eddy_span head = spans[first];
    if (!survey.are_ordered || survey.total == 0)
        return false;
    // Each row of a fixed size needs its place, even if it is blank.
    if (self->blank_size > 0 && (!survey.are_even || head.size != self->blank_size))
        return false;
    // Empty spans may lie anywhere.
    uint64_t end = spans[stop - 1].offset + spans[stop - 1].size;
    if (end > self->spans.heap[survey.source].array->length)
        return false;
    run extent = {self->numbers[survey.source], head.offset, end - head.offset};
    *out = (stretch){first, stop, extent, survey.total};
    return !has_gaps(out) || suits_bitmap(out);
}

static bool extend(stretch *spans, const stretch *next) {
    if (spans->first == spans->stop || next->extent.source != spans->extent.source ||
        next->extent.offset < spans->extent.offset + spans->extent.size)
        return false;
    stretch joined = {spans->first, next->stop, spans->extent, spans->total + next->total};
    joined.extent.size = next->extent.offset + next->extent.size - spans->extent.offset;
    if (has_gaps(&joined) && !suits_bitmap(&joined))
        return false;
    *spans = joined;
    return true;
}

static uint64_t nulls_from(const planner *self, size_t row, size_t stop) {
    return ~self->spans.valid[row / 64] & eddy_low_bits(stop - row);
}

// Most writers leave null lists empty, and those need no care.
static bool has_rows_under_nulls(const planner *self, const stretch *spans) {
    const eddy_span *all = self->spans.data;
    for (size_t row = spans->first; self->spans.valid != NULL && row < spans->stop; row += 64) {
        for (uint64_t nulls = nulls_from(self, row, spans->stop); nulls != 0; nulls &= nulls - 1) {
            if (all[row + (size_t)__builtin_ctzll(nulls)].size > 0)
                return true;
        }
    }
    return false;
}

// In what follows, bit 0 of `words` is row `base` of the source.

static void mark_all(uint64_t *words, uint64_t base, const planner *self, const stretch *spans) {
    const eddy_span_kernels *kernels = eddy_span_kernels_for(self->reader->isa);
    const eddy_span *first = (const eddy_span *)self->spans.data + spans->first;
    uint64_t start = spans->extent.offset - base;
    if (!has_gaps(spans))
        eddy_bits_fill(words, start, start + spans->total, true);
    else if (self->blank_size == 1)
        kernels->mark_rows(words, first, spans->stop - spans->first, base);
    else
        kernels->mark(words, first, spans->stop - spans->first, base);
}

static void unmark_nulls(uint64_t *words, uint64_t base, const planner *self,
                         const stretch *spans) {
    if (self->blank_size == 1 && !has_gaps(spans)) {
        eddy_bits_copy(words, spans->extent.offset - base, self->spans.valid, spans->first,
                       spans->total);
        return;
    }
    const eddy_span *all = self->spans.data;
    for (size_t row = spans->first; row < spans->stop; row += 64) {
        for (uint64_t nulls = nulls_from(self, row, spans->stop); nulls != 0; nulls &= nulls - 1) {
            eddy_span span = all[row + (size_t)__builtin_ctzll(nulls)];
            eddy_bits_fill(words, span.offset - base, span.offset - base + span.size, false);
        }
    }
}

// Drops the bitmaps that say nothing about this block.
static eddy_status add_marked_block(planner *self, eddy_planned_read read, eddy_error *err) {
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(self->reader->isa);
    read.selected = bits->count(read.selection, read.count);
    size_t wanted = read.demand != NULL ? bits->count(read.demand, read.count) : read.selected;
    if (read.selected == 0)
        return EDDY_OK;
    if (wanted == 0)
        read = (eddy_planned_read){.source = EDDY_BLANK_SOURCE, .count = read.selected};
    if (wanted == read.selected)
        read.demand = NULL;
    if (read.selected == read.count)
        read.selection = NULL;
    return push(self, read, err);
}

static eddy_status add_marked(planner *self, const stretch *spans, bool skips_nulls,
                              eddy_error *err) {
    uint64_t base = spans->extent.offset / EDDY_BLOCK * EDDY_BLOCK;
    uint64_t length = spans->extent.offset + spans->extent.size - base;
    size_t word_count = (length / EDDY_BLOCK + 1) * EDDY_BLOCK_WORDS;
    uint64_t *selection = NULL;
    uint64_t *demand = NULL;
    EDDY_TRY(keep_words(&selection, self, word_count, err));
    memset(selection, 0, word_count * sizeof *selection);
    mark_all(selection, base, self, spans);
    if (skips_nulls && self->blank_size > 0) {
        EDDY_TRY(keep_words(&demand, self, word_count, err));
        memcpy(demand, selection, word_count * sizeof *demand);
    }
    if (skips_nulls)
        unmark_nulls(demand != NULL ? demand : selection, base, self, spans);

    EDDY_TRY(flush(self, err));
    for (uint64_t done = 0; done < length; done += EDDY_BLOCK) {
        eddy_planned_read read = {
            .source = spans->extent.source,
            .start = base + done,
            .count = EDDY_MIN(length - done, EDDY_BLOCK),
            .selection = selection + done / 64,
            .demand = demand != NULL ? demand + done / 64 : NULL,
        };
        EDDY_TRY(add_marked_block(self, read, err));
    }
    return EDDY_OK;
}

static eddy_status add_stretch(planner *self, const stretch *spans, eddy_error *err) {
    bool skips_nulls = has_rows_under_nulls(self, spans);
    if (!skips_nulls && !has_gaps(spans))
        return add_run(self, spans->extent, err);
    return suits_bitmap(spans) ? add_marked(self, spans, skips_nulls, err)
                               : add_each(self, spans->first, spans->stop, err);
}

static eddy_status add_all(planner *self, eddy_error *err) {
    stretch open = {0};
    for (size_t first = 0; first < self->spans.count; first += GROUP) {
        size_t stop = EDDY_MIN(first + GROUP, self->spans.count);
        stretch next;
        bool is_ordered = survey_group(&next, self, first, stop);
        if (is_ordered && extend(&open, &next))
            continue;
        EDDY_TRY(add_stretch(self, &open, err));
        open = is_ordered ? next : (stretch){0};
        if (!is_ordered)
            EDDY_TRY(add_each(self, first, stop, err));
    }
    EDDY_TRY(add_stretch(self, &open, err));
    return flush(self, err);
}

eddy_status eddy_plan_reads(eddy_read_plan *out, eddy_binding *binding, const eddy_builder *builder,
                            uint32_t blank_size, eddy_error *err) {
    eddy_arena *arena = &binding->arena;
    *out = (eddy_read_plan){
        .sources = eddy_arena_zeroed(arena, builder->heap_count, sizeof(eddy_array *)),
        .source_count = builder->heap_count,
    };
    planner self = {
        .plan = out,
        .arena = arena,
        .reader = binding->reader,
        .spans = eddy_builder_vector(builder),
        .numbers = number_sources(arena, builder->heap, builder->heap_count),
        .blank_size = blank_size,
    };
    if (out->sources == NULL || self.numbers == NULL)
        return eddy_fail_memory(err);
    return add_all(&self, err);
}

eddy_status eddy_plan_of_member(eddy_read_plan *out, eddy_arena *arena, const eddy_read_plan *plan,
                                size_t member, eddy_error *err) {
    *out = *plan;
    out->sources = eddy_arena_zeroed(arena, plan->source_count, sizeof(eddy_array *));
    if (out->sources == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < plan->source_count; i++) {
        if (plan->sources[i] != NULL)
            out->sources[i] = plan->sources[i]->children[member];
    }
    return EDDY_OK;
}
