// Finishing nested values: each child is collected from the spans, and then finished in its turn.
#include "encodings/nested/nested.h"
#include "encodings/finish/collect.h"
#include "encodings/finish/copy.h"
#include "encodings/finish/parts.h"
#include "encodings/finish/span_sink.h"
#include "encodings/finish/struct_nulls.h"

typedef struct finisher {
    // NULL where the plan is given. Except in a union, one span may stand for many rows.
    const eddy_builder *spans;
    eddy_buffer offsets; // Of lists and maps.
    eddy_strings strings;
    eddy_binding binding; // Its arena holds the plan and the children.
    eddy_read_plan plan;
    bool is_copied; // The elements need no plan, which then has only its total.
    uint32_t blank_size;
} finisher;

static finisher start_finisher(eddy_strings strings, const eddy_binding *binding) {
    eddy_reader *reader = binding->reader;
    return (finisher){
        .strings = strings,
        .binding = {.reader = reader, .arena.context = reader->context, .depth = binding->depth},
    };
}

static void release_finisher(finisher *self) {
    eddy_buffer_release(&self->offsets);
    eddy_arena_reset(&self->binding.arena);
}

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

static eddy_status make_child(eddy_array **out, finisher *self, const eddy_read_plan *plan,
                              const eddy_dtype *dtype, eddy_error *err) {
    if (!self->is_copied)
        return eddy_plain_from_plan(out, plan, dtype, self->strings, &self->binding, err);
    eddy_builder builder = {0};
    eddy_status status = eddy_copy_elements(&builder, self->spans, self->blank_size, plan->total,
                                            dtype->lane, self->binding.reader, err);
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

// Makes room for the offsets, unless the dtype has none.
static eddy_status start_offsets(finisher *self, const eddy_dtype *dtype, uint64_t length,
                                 eddy_error *err) {
    if (dtype->storage->element == NULL || dtype->storage->kind == EDDY_KIND_FIXED_SIZE_LIST)
        return EDDY_OK;
    EDDY_TRY(eddy_buffer_new_items(&self->offsets, self->binding.reader->context, length + 1,
                                   sizeof(uint32_t), err));
    *(uint32_t *)self->offsets.data = 0;
    return EDDY_OK;
}

static eddy_status finish_offsets(eddy_array **out, finisher *self, uint64_t length,
                                  eddy_error *err) {
    if (self->plan.total > INT32_MAX) {
        return eddy_fail(err, EDDY_ELIMIT,
                         "%llu elements pass the 2^31 that one array of lists holds; ask for fewer "
                         "rows at a time",
                         (unsigned long long)self->plan.total);
    }
    EDDY_TRY(eddy_plain_fixed(out, self->spans->context, eddy_dtype_primitive(EDDY_I32, false),
                              length + 1, self->offsets, NULL, err));
    return eddy_array_tie(&self->binding.arena, *out, err);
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
        EDDY_TRY(finish_offsets(&children[1], self, parts->length, err));
        parts->encoding = dtype->kind == EDDY_KIND_MAP ? &eddy_encoding_map : &eddy_encoding_list;
        parts->child_count = 2;
    }
    return finish_child(&children[0], self, &self->plan, dtype->element, err);
}

static eddy_status finish_rows(eddy_array_parts *parts, finisher *self, eddy_error *err) {
    EDDY_TRY(eddy_plan_reads(&self->plan, &self->binding, self->spans, 1, err));
    return finish_members(parts, self, &self->plan, err);
}

static eddy_status finish_spans(eddy_array **out, finisher *self, eddy_array_parts parts,
                                eddy_error *err) {
    bool has_elements = parts.dtype->storage->element != NULL;
    EDDY_TRY(has_elements ? finish_lists(&parts, self, err) : finish_rows(&parts, self, err));
    return eddy_array_make(out, self->spans->context, &parts, err);
}

eddy_status eddy_finish_nested(eddy_array **out, const eddy_builder *builder,
                               eddy_array_parts parts, eddy_strings strings,
                               const eddy_binding *binding, eddy_error *err) {
    finisher self = start_finisher(strings, binding);
    self.spans = builder;
    eddy_status status = start_offsets(&self, parts.dtype, parts.length, err);
    if (self.offsets.data != NULL) {
        const eddy_vector lists = eddy_builder_vector(builder);
        eddy_offsets_from_spans((uint32_t *)self.offsets.data, &lists);
    }
    if (status == EDDY_OK)
        status = finish_spans(out, &self, parts, err);
    release_finisher(&self);
    return status;
}

eddy_status eddy_finish_planned_nested(eddy_array **out, const eddy_read_plan *plan,
                                       const eddy_dtype *dtype, eddy_strings strings,
                                       const eddy_binding *binding, eddy_error *err) {
    EDDY_TRY(eddy_spend_on_values(&binding->reader->allowance, plan->total, dtype->lane, err));
    finisher self = start_finisher(strings, binding);
    eddy_array *validity = NULL;
    eddy_status status = start_offsets(&self, dtype, plan->total, err);
    eddy_span_sink sink = eddy_span_sink_start((uint32_t *)self.offsets.data);
    self.spans = &sink.base.rows;
    if (status == EDDY_OK)
        status = eddy_plan_feed(&sink.base, plan->total, plan, dtype, binding, err);
    if (status == EDDY_OK)
        status = eddy_finish_validity(&validity, &sink.base.valid, err);
    if (status == EDDY_OK)
        status = finish_spans(out, &self, eddy_plain_parts(dtype, plan->total, validity), err);
    eddy_array_release(validity);
    release_finisher(&self);
    eddy_block_sink_release(&sink.base);
    return status;
}

static bool may_have_nulls(const eddy_read_plan *plan, const eddy_dtype *dtype) {
    for (size_t i = 0; i < plan->source_count && dtype->is_nullable; i++) {
        if (plan->sources[i] != NULL && plan->sources[i]->validity != NULL)
            return true;
    }
    return false;
}

eddy_status eddy_finish_struct_nodes(eddy_array **out, const eddy_read_plan *plan,
                                     const eddy_dtype *dtype, eddy_strings strings,
                                     const eddy_binding *binding, eddy_error *err) {
    finisher self = start_finisher(strings, binding);
    self.plan = *plan;
    eddy_array *validity = NULL;
    eddy_status status = EDDY_OK;
    if (may_have_nulls(plan, dtype)) {
        eddy_builder *valid = NULL;
        status = eddy_builder_new(&valid, &self.binding, EDDY_LANE_BIT, plan->total, err);
        if (status == EDDY_OK)
            status = eddy_plan_without_nulls(&self.plan, valid, plan, &self.binding, err);
        if (status == EDDY_OK)
            status = eddy_finish_validity(&validity, valid, err);
    }
    eddy_array_parts parts = eddy_plain_parts(dtype, plan->total, validity);
    if (status == EDDY_OK)
        status = finish_members(&parts, &self, &self.plan, err);
    if (status == EDDY_OK)
        status = eddy_array_make(out, binding->reader->context, &parts, err);
    eddy_array_release(validity);
    release_finisher(&self);
    return status;
}
