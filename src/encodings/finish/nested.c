// Finishing nested values: each child is collected from the spans, and then finished in its turn.
#include "encodings/nested/nested.h"
#include "encodings/finish/collect.h"
#include "encodings/finish/copy.h"
#include "encodings/finish/parts.h"

typedef struct finisher {
    const eddy_builder *spans; // NULL where the plan is given.
    eddy_strings strings;
    eddy_binding binding; // Its arena holds the plan and the children.
    eddy_read_plan plan;
    bool is_copied; // The elements need no plan, which then has only its total.
    uint32_t blank_size;
} finisher;

// In what follows, `*out` belongs to the finisher.

static eddy_status finish_child(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                                const eddy_dtype *dtype, eddy_error *err);

// A union keeps its nulls in its tags. Rows under a null get the first tag, since 0 may be none.
static eddy_status finish_tags(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                               const eddy_array_parts *parts, eddy_error *err) {
    const eddy_dtype *dtype = parts->dtype->storage;
    const eddy_dtype *tag_dtype = eddy_member_dtype(dtype, 0);
    eddy_builder tags = {0};
    eddy_status status = eddy_plan_collect(&tags, plan, tag_dtype, &self->binding, err);
    if (status == EDDY_OK) {
        const eddy_vector rows = eddy_builder_vector(self->spans);
        const eddy_span *spans = rows.data;
        for (size_t i = 0; i < rows.count && dtype->field_count > 0; i++) {
            if (spans[i].size == 0 || !eddy_bit_or_all(rows.valid, i))
                tags.values.data[i] = dtype->type_ids[0];
        }
        status = eddy_plain_fixed(out, tags.context, tag_dtype, tags.count, tags.values,
                                  parts->validity, err);
    }
    eddy_builder_release(&tags);
    return status == EDDY_OK ? eddy_array_tie(&self->binding.arena, *out, err) : status;
}

// A plan may have a source for each row, so a member's is freed before the next is made.
static eddy_status finish_member(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                                 const eddy_array_parts *parts, size_t index, eddy_error *err) {
    eddy_arena brief = {.context = self->binding.reader->context};
    eddy_read_plan member;
    eddy_status status = eddy_plan_of_member(&member, &brief, plan, index, err);
    if (status == EDDY_OK && parts->dtype->storage->kind == EDDY_KIND_UNION && index == 0)
        status = finish_tags(out, self, &member, parts, err);
    else if (status == EDDY_OK)
        status = finish_child(out, self, &member, eddy_member_dtype(parts->dtype, index), err);
    eddy_arena_reset(&brief);
    return status;
}

static eddy_status finish_members(eddy_array_parts *parts, finisher *self,
                                  const eddy_read_plan *plan, eddy_error *err) {
    eddy_arena *arena = &self->binding.arena;
    size_t count = eddy_member_count(parts->dtype);
    eddy_array **children = eddy_arena_zeroed(arena, count, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(finish_member(&children[i], self, plan, parts, i, err));
    if (parts->dtype->storage->kind == EDDY_KIND_UNION)
        parts->validity = NULL;
    parts->encoding = eddy_members_encoding(parts->dtype);
    parts->children = children;
    parts->child_count = count;
    return EDDY_OK;
}

// The fields of such structs are in the same rows as they are, so no spans need be made for them.
static bool reads_structs_without_nulls(const eddy_read_plan *plan, const eddy_dtype *dtype) {
    if (dtype->storage->kind != EDDY_KIND_STRUCT)
        return false;
    for (size_t i = 0; i < plan->source_count; i++) {
        const eddy_array *source = plan->sources[i];
        if (source != NULL &&
            (source->encoding != &eddy_encoding_struct || source->validity != NULL))
            return false;
    }
    return true;
}

// Whether the plan is one range of plain numbers, which is large enough to keep the rest alive.
static bool find_shared_values(eddy_buffer *out, const eddy_read_plan *plan, eddy_lane lane) {
    const eddy_planned_read *read = plan->reads.items;
    if (plan->reads.count != 1 || !eddy_read_is_range(read))
        return false;
    const eddy_array *source = plan->sources[read->source];
    if (!eddy_is_plain_numbers(source, lane) || read->count < source->length / 2)
        return false;
    size_t size = eddy_lane_size(lane);
    *out = eddy_buffer_slice(source->buffers[0], read->start * size, read->count * size);
    return (uintptr_t)out->data % size == 0;
}

static eddy_status make_child(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                              const eddy_dtype *dtype, eddy_error *err) {
    eddy_context *context = self->binding.reader->context;
    if (reads_structs_without_nulls(plan, dtype)) {
        eddy_array_parts parts = {.dtype = dtype, .length = plan->total, .is_checked = true};
        EDDY_TRY(finish_members(&parts, self, plan, err));
        return eddy_array_make(out, context, &parts, err);
    }
    eddy_buffer shared;
    if (find_shared_values(&shared, plan, dtype->lane))
        return eddy_plain_fixed(out, context, dtype, plan->total, shared, NULL, err);
    eddy_builder builder = {0};
    eddy_status status =
        self->is_copied ? eddy_copy_elements(&builder, self->spans, self->blank_size, plan->total,
                                             dtype->lane, self->binding.reader, err)
                        : eddy_plan_collect(&builder, plan, dtype, &self->binding, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(out, &builder, dtype, self->strings, &self->binding, err);
    eddy_builder_release(&builder);
    return status;
}

static eddy_status finish_child(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                                const eddy_dtype *dtype, eddy_error *err) {
    EDDY_TRY(eddy_allowance_check(&self->binding.reader->allowance,
                                  eddy_size_of_values(plan->total, dtype->lane),
                                  "the nested values of a batch", err));
    EDDY_TRY(make_child(out, self, plan, dtype, err));
    return eddy_array_tie(&self->binding.arena, *out, err);
}

// Inlined, so that a constant NULL for `valid` leaves no test in the loop.
static inline __attribute__((always_inline)) void add_up_sizes(uint32_t *restrict offsets,
                                                               const eddy_span *spans,
                                                               const uint64_t *valid,
                                                               size_t count) {
    uint32_t end = 0;
    offsets[0] = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        end += spans[i].size & (0 - (uint32_t)eddy_bit_or_all(valid, i));
        offsets[i + 1] = end;
    }
}

static eddy_status finish_offsets(eddy_array **out, finisher *self, eddy_error *err) {
    if (self->plan.total > INT32_MAX) {
        return eddy_fail(err, EDDY_ELIMIT,
                         "%llu elements pass the 2^31 that one array of lists holds; ask for fewer "
                         "rows at a time",
                         (unsigned long long)self->plan.total);
    }
    const eddy_vector lists = eddy_builder_vector(self->spans);
    const eddy_span *spans = lists.data;
    eddy_context *context = self->spans->context;
    eddy_buffer buffer;
    EDDY_TRY(eddy_buffer_new_items(&buffer, context, lists.count + 1, sizeof(uint32_t), err));
    if (lists.valid != NULL)
        add_up_sizes((uint32_t *)buffer.data, spans, lists.valid, lists.count);
    else
        add_up_sizes((uint32_t *)buffer.data, spans, NULL, lists.count);
    eddy_status status = eddy_plain_fixed(out, context, eddy_dtype_primitive(EDDY_I32, false),
                                          lists.count + 1, buffer, NULL, err);
    eddy_buffer_release(&buffer);
    return status == EDDY_OK ? eddy_array_tie(&self->binding.arena, *out, err) : status;
}

static eddy_status finish_lists(eddy_array_parts *parts, finisher *self, eddy_error *err) {
    const eddy_dtype *dtype = parts->dtype->storage;
    eddy_arena *arena = &self->binding.arena;
    eddy_array **children = eddy_arena_zeroed(arena, 2, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    parts->children = children;
    self->blank_size = dtype->kind == EDDY_KIND_FIXED_SIZE_LIST ? dtype->list_size : 0;
    self->is_copied = eddy_elements_are_best_copied(&self->plan.total, self->spans,
                                                    self->blank_size, dtype->element->lane);
    if (!self->is_copied)
        EDDY_TRY(eddy_plan_reads(&self->plan, &self->binding, self->spans, self->blank_size, err));
    if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        parts->encoding = &eddy_encoding_fixed_size_list;
        parts->child_count = 1;
    } else {
        EDDY_TRY(finish_offsets(&children[1], self, err));
        parts->encoding = dtype->kind == EDDY_KIND_MAP ? &eddy_encoding_map : &eddy_encoding_list;
        parts->child_count = 2;
    }
    return finish_child(&children[0], self, &self->plan, dtype->element, err);
}

static eddy_status finish_rows(eddy_array_parts *parts, finisher *self, eddy_error *err) {
    EDDY_TRY(eddy_plan_reads(&self->plan, &self->binding, self->spans, 1, err));
    return finish_members(parts, self, &self->plan, err);
}

eddy_status eddy_finish_nested(eddy_array **out, const eddy_builder *builder,
                               eddy_array_parts parts, eddy_strings strings,
                               const eddy_binding *binding, eddy_error *err) {
    finisher self = {.spans = builder, .strings = strings};
    self.binding = (eddy_binding){
        .reader = binding->reader, .arena = {.context = builder->context}, .depth = binding->depth};
    bool has_elements = parts.dtype->storage->element != NULL;
    eddy_status status =
        has_elements ? finish_lists(&parts, &self, err) : finish_rows(&parts, &self, err);
    if (status == EDDY_OK)
        status = eddy_array_make(out, builder->context, &parts, err);
    eddy_arena_reset(&self.binding.arena);
    return status;
}

eddy_status eddy_finish_fields(eddy_array **out, const eddy_read_plan *plan, eddy_array_parts parts,
                               eddy_strings strings, const eddy_binding *binding, eddy_error *err) {
    eddy_context *context = binding->reader->context;
    finisher self = {.strings = strings};
    self.binding = (eddy_binding){
        .reader = binding->reader, .arena = {.context = context}, .depth = binding->depth};
    eddy_status status = finish_members(&parts, &self, plan, err);
    if (status == EDDY_OK)
        status = eddy_array_make(out, context, &parts, err);
    eddy_arena_reset(&self.binding.arena);
    return status;
}
