// Finishing text and binary values as offsets and bytes.
#include "base/watch.h"
#include "encodings/finish/collect.h"
#include "encodings/finish/joined_entries.h"
#include "encodings/finish/parts.h"
#include "kernels/spans.h"
#include "kernels/view_copy.h"

enum {
    BYTES_PER_POLL = 4 << 20,
    // Room that the first rows foretell is taken on trust up to this size.
    TRUSTED_GUESS = 8 << 20,
    HARMLESS_SPARE_ROOM = 4 << 10
};

typedef struct joiner {
    eddy_block_sink sink;
    eddy_context *context;
    eddy_allowance *allowance;
    uint64_t length; // The rows that there will be,
    uint64_t count;  // and those so far.
    eddy_buffer offsets;
    size_t size; // Of their bytes.
    // Starts with those bytes. As long as they lie end to end in another's buffer, it is a part of
    // that one, which has `lender_size` bytes.
    eddy_buffer bytes;
    bool may_borrow;
    bool is_borrowed;
    size_t lender_size;
    eddy_joined_entries entries;
} joiner;

static eddy_status start_joining(joiner *self, eddy_error *err) {
    EDDY_TRY(eddy_buffer_new_items(&self->offsets, self->context, self->length + 1, sizeof(int32_t),
                                   err));
    *(int32_t *)self->offsets.data = 0;
    return EDDY_OK;
}

static void release_joiner(joiner *self) {
    eddy_block_sink_release(&self->sink);
    eddy_joined_entries_release(&self->entries);
    eddy_buffer_release(&self->offsets);
    eddy_buffer_release(&self->bytes);
}

static eddy_status admit(const joiner *self, uint64_t added, eddy_error *err) {
    uint64_t total = self->size + added;
    if (total > INT32_MAX) {
        return eddy_fail(err, EDDY_ELIMIT,
                         "%llu bytes of strings pass the 2 GiB that one plain array holds; ask for "
                         "string views, or for fewer rows at a time",
                         (unsigned long long)total);
    }
    return eddy_allowance_spend(self->allowance, added, "the strings of a batch", err);
}

static eddy_status move_bytes(joiner *self, size_t capacity, eddy_error *err) {
    eddy_buffer moved;
    EDDY_TRY(eddy_poll_for(self->context, self->size, err));
    EDDY_TRY(eddy_buffer_new(&moved, self->context, capacity, err));
    eddy_copy(moved.data, self->bytes.data, self->size);
    eddy_buffer_release(&self->bytes);
    self->bytes = moved;
    self->is_borrowed = false;
    return EDDY_OK;
}

// For `count` more rows of `added` bytes. Those after them are expected to be an eighth longer than
// the ones so far.
static eddy_status make_room(joiner *self, size_t added, size_t count, eddy_error *err) {
    size_t needed = self->size + added;
    if (!self->is_borrowed && self->bytes.memory != NULL && needed <= self->bytes.size)
        return EDDY_OK;
    uint64_t known = self->count + count;
    uint64_t later = 0;
    if (known < self->length) {
        later = eddy_size_of_items(needed + needed / 8, self->length - known) / known;
        later = EDDY_MIN(later, EDDY_MAX(needed, TRUSTED_GUESS));
        // Rows that keep getting longer must not move the bytes again and again.
        later = EDDY_MAX(later, needed / 8);
    }
    return move_bytes(self, EDDY_MIN(needed + later, INT32_MAX), err);
}

// How many bytes to copy for each string, whatever its size. 0 where most are too long for that.
static uint32_t choose_reach(eddy_view_sizes sizes, size_t count) {
    if (sizes.longest <= EDDY_INLINE_SIZE)
        return EDDY_INLINE_SIZE;
    if (sizes.longest <= 32 || sizes.total <= 12 * count)
        return 32;
    return sizes.longest <= 64 || sizes.total <= 32 * count ? 64 : 0;
}

// A builder's slack lets a copy run past the last view, and the output's past the last string.
static eddy_status copy_strings(const joiner *self, const eddy_vector *views, eddy_view_sizes sizes,
                                eddy_arena *arena, eddy_error *err) {
    size_t count = views->count;
    eddy_view_rows rows = {.views = views->data, .valid = views->valid};
    if (sizes.longest > EDDY_INLINE_SIZE) {
        eddy_bytes *heap = eddy_arena_allocate(arena, views->heap_count * sizeof *heap);
        if (heap == NULL)
            return eddy_fail_memory(err);
        for (size_t i = 0; i < views->heap_count; i++)
            heap[i] = eddy_buffer_bytes(views->heap[i].bytes);
        rows.heap = heap;
    }
    const eddy_view_copy_kernels *kernels = eddy_view_copy_kernels_for(self->context->isa);
    size_t step = count / ((sizes.total + count * sizeof(eddy_view)) / BYTES_PER_POLL + 1) + 1;
    int32_t *offsets = (int32_t *)self->offsets.data + self->count;
    for (; rows.start < count; rows.start = rows.stop) {
        if (rows.start > 0)
            EDDY_TRY(eddy_poll(self->context, err));
        rows.stop = EDDY_MIN(rows.start + step, count);
        kernels->copy(self->bytes.data, offsets, &rows, choose_reach(sizes, count));
    }
    return EDDY_OK;
}

// `views` are a builder's.
static eddy_status add_views(joiner *self, const eddy_vector *views, eddy_error *err) {
    eddy_view_sizes sizes = eddy_view_copy_kernels_for(self->context->isa)
                                ->measure(views->data, views->valid, views->count);
    EDDY_TRY(admit(self, sizes.total, err));
    EDDY_TRY(make_room(self, sizes.total, views->count, err));
    eddy_arena arena = {.context = self->context};
    eddy_status status = copy_strings(self, views, sizes, &arena, err);
    eddy_arena_reset(&arena);
    self->size += sizes.total;
    self->count += views->count;
    return status;
}

static void offer_room(const joiner *self) {
    if (self->is_borrowed)
        return;
    self->sink.target->room.bytes = self->bytes;
    self->sink.target->used = self->size;
}

static eddy_status add_bounds(eddy_block_sink *sink, const eddy_vector *block,
                              const uint64_t *selection, const uint64_t *filled, eddy_error *err) {
    (void)selection;
    (void)filled;
    joiner *self = (joiner *)sink;
    const uint32_t *bounds = block->data;
    eddy_buffer source = block->heap->bytes;
    eddy_buffer text = eddy_buffer_slice(source, bounds[0], bounds[block->count] - bounds[0]);
    EDDY_TRY(admit(self, text.size, err));
    // That pays only if the rows to come may follow in the same buffer.
    bool may_all_be_there = block->count == self->length || bounds[block->count] < source.size;
    if (self->may_borrow && self->count == 0 && text.size > 0 && may_all_be_there) {
        self->bytes = eddy_buffer_retain(text);
        self->is_borrowed = true;
        self->lender_size = source.size;
    }
    bool is_in_place = self->bytes.data != NULL && text.memory == self->bytes.memory &&
                       text.data == self->bytes.data + self->size;
    if (!is_in_place) {
        EDDY_TRY(make_room(self, text.size, block->count, err));
        EDDY_TRY(eddy_poll_for(self->context, text.size, err));
        eddy_copy(self->bytes.data + self->size, text.data, text.size);
    }
    eddy_span_kernels_for(self->context->isa)
        ->continue_offsets((uint32_t *)self->offsets.data + self->count, bounds, block->count);
    self->size += text.size;
    self->count += block->count;
    offer_room(self);
    return EDDY_OK;
}

static eddy_status add_codes(bool *is_taken, eddy_block_sink *sink, const eddy_vector *block,
                             eddy_error *err) {
    joiner *self = (joiner *)sink;
    EDDY_TRY(eddy_joined_entries_use(&self->entries, block->dictionary, self->length - self->count,
                                     self->context, err));
    if (self->entries.plain == NULL)
        return EDDY_OK;
    uint32_t *offsets = (uint32_t *)self->offsets.data + self->count;
    size_t size = eddy_joined_entries_place(offsets, &self->entries, block);
    EDDY_TRY(admit(self, size, err));
    EDDY_TRY(make_room(self, size, block->count, err));
    eddy_joined_entries_copy(self->bytes.data, offsets, &self->entries, block->count);
    self->size += size;
    self->count += block->count;
    offer_room(self);
    *is_taken = true;
    return EDDY_OK;
}

static eddy_status add_flat(eddy_block_sink *sink, const eddy_vector *block, eddy_error *err) {
    joiner *self = (joiner *)sink;
    EDDY_TRY(add_views(self, block, err));
    eddy_builder_clear(&sink->rows);
    offer_room(self);
    return EDDY_OK;
}

// Whether the array would keep much more memory alive than it uses.
static bool is_wasteful(const joiner *self) {
    if (self->is_borrowed)
        return eddy_heap_is_wasteful(self->lender_size, self->size);
    return self->bytes.size > self->size + self->size / 2 + HARMLESS_SPARE_ROOM;
}

static eddy_status make_array(eddy_array **out, joiner *self, eddy_array_parts parts,
                              eddy_error *err) {
    if (is_wasteful(self) || self->bytes.data == NULL)
        EDDY_TRY(move_bytes(self, self->size, err));
    eddy_array *child = NULL;
    EDDY_TRY(eddy_plain_fixed(&child, self->context, eddy_dtype_primitive(EDDY_I32, false),
                              self->length + 1, self->offsets, NULL, err));
    eddy_buffer bytes = eddy_buffer_slice(self->bytes, 0, self->size);
    parts.encoding = &eddy_encoding_varbin;
    parts.buffers = &bytes;
    parts.buffer_count = 1;
    parts.children = &child;
    parts.child_count = 1;
    eddy_status status = eddy_array_make(out, self->context, &parts, err);
    eddy_array_release(child);
    return status;
}

eddy_status eddy_finish_offsets(eddy_array **out, const eddy_builder *builder,
                                eddy_array_parts parts, eddy_allowance *allowance,
                                eddy_error *err) {
    joiner self = {.context = builder->context, .allowance = allowance, .length = builder->count};
    eddy_vector views = eddy_builder_vector(builder);
    if (parts.validity == NULL)
        views.valid = NULL;
    eddy_status status = start_joining(&self, err);
    if (status == EDDY_OK)
        status = add_views(&self, &views, err);
    if (status == EDDY_OK)
        status = make_array(out, &self, parts, err);
    release_joiner(&self);
    return status;
}

eddy_status eddy_finish_planned_offsets(eddy_array **out, const eddy_read_plan *plan,
                                        const eddy_dtype *dtype, const eddy_binding *binding,
                                        eddy_error *err) {
    eddy_reader *reader = binding->reader;
    EDDY_TRY(eddy_spend_on_values(&reader->allowance, plan->total, dtype->lane, err));
    joiner self = {.sink = {.add_flat = add_flat, .add_bounds = add_bounds, .add_codes = add_codes},
                   .context = reader->context,
                   .allowance = &reader->allowance,
                   .length = plan->total,
                   .may_borrow = eddy_may_share_stored(reader)};
    eddy_array *validity = NULL;
    eddy_status status = start_joining(&self, err);
    if (status == EDDY_OK)
        status = eddy_plan_feed(&self.sink, EDDY_MIN(plan->total, EDDY_BLOCK), plan, dtype, binding,
                                err);
    if (status == EDDY_OK)
        status = eddy_finish_validity(&validity, &self.sink.valid, err);
    if (status == EDDY_OK)
        status = make_array(out, &self, eddy_plain_parts(dtype, plan->total, validity), err);
    eddy_array_release(validity);
    release_joiner(&self);
    return status;
}
