// Finishing nested values: each child is collected from the spans, and then finished in its turn.
#include "encodings/nested/nested.h"
#include "encodings/finish/collect.h"
#include "encodings/finish/copy.h"
#include "encodings/finish/parts.h"

typedef struct finisher {
    const eddy_builder *spans;
    eddy_strings strings;
    eddy_binding binding; // Its arena holds the plan and the children.
    eddy_read_plan plan;
    bool is_copied; // The elements need no plan, which then has only its total.
    uint32_t blank_size;
} finisher;

// `*out` belongs to the finisher.
static eddy_status finish_child(eddy_array **out, finisher *self, size_t member,
                                const eddy_dtype *dtype, eddy_error *err) {
    EDDY_TRY(eddy_allowance_check(&self->binding.reader->allowance,
                                  eddy_size_of_values(self->plan.total, dtype->lane),
                                  "the nested values of a batch", err));
    eddy_builder builder = {0};
    eddy_status status =
        self->is_copied
            ? eddy_copy_elements(&builder, self->spans, self->blank_size, self->plan.total,
                                 dtype->lane, self->binding.reader, err)
            : eddy_plan_collect(&builder, &self->plan, member, dtype, &self->binding, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(out, &builder, dtype, self->strings, &self->binding, err);
    eddy_builder_release(&builder);
    return status == EDDY_OK ? eddy_array_tie(&self->binding.arena, *out, err) : status;
}

// A union keeps its nulls in its tags. Rows under a null get the first tag, since 0 may be none.
static eddy_status finish_tags(eddy_array **out, finisher *self, const eddy_array_parts *parts,
                               eddy_error *err) {
    const eddy_dtype *dtype = parts->dtype->storage;
    const eddy_dtype *tag_dtype = eddy_member_dtype(dtype, 0);
    eddy_builder tags = {0};
    eddy_status status = eddy_plan_collect(&tags, &self->plan, 0, tag_dtype, &self->binding, err);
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

static eddy_status finish_members(eddy_array_parts *parts, finisher *self, eddy_error *err) {
    eddy_arena *arena = &self->binding.arena;
    size_t count = eddy_member_count(parts->dtype);
    eddy_array **children = eddy_arena_zeroed(arena, count, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_plan_reads(&self->plan, arena, self->spans, 1, err));
    bool is_union = parts->dtype->storage->kind == EDDY_KIND_UNION;
    if (is_union) {
        EDDY_TRY(finish_tags(&children[0], self, parts, err));
        parts->validity = NULL;
    }
    for (size_t i = is_union; i < count; i++)
        EDDY_TRY(finish_child(&children[i], self, i, eddy_member_dtype(parts->dtype, i), err));
    parts->encoding = eddy_members_encoding(parts->dtype);
    parts->children = children;
    parts->child_count = count;
    return EDDY_OK;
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
    uint32_t *offsets = (uint32_t *)buffer.data;
    uint32_t end = 0;
    for (size_t i = 0; i < lists.count; i++) {
        offsets[i] = end;
        end += eddy_bit_or_all(lists.valid, i) ? spans[i].size : 0;
    }
    offsets[lists.count] = end;
    eddy_status status = eddy_plain_fixed(out, context, eddy_dtype_primitive(EDDY_I32, false),
                                          lists.count + 1, buffer, NULL, err);
    eddy_buffer_release(&buffer);
    return status == EDDY_OK ? eddy_array_tie(&self->binding.arena, *out, err) : status;
}

// A plan may have an index for every element of a short list, so it must not come before the check.
static eddy_status check_plan_size(const finisher *self, eddy_error *err) {
    const eddy_allowance *allowance = &self->binding.reader->allowance;
    const eddy_vector lists = eddy_builder_vector(self->spans);
    if (allowance->limit == 0 ||
        lists.count <= allowance->limit / (EDDY_LONG_RUN * sizeof(uint64_t)))
        return EDDY_OK;
    uint64_t count = 0;
    for (size_t i = 0; i < lists.count; i++) {
        uint32_t size = ((const eddy_span *)lists.data)[i].size;
        count += size < EDDY_LONG_RUN && eddy_bit_or_all(lists.valid, i) ? size : 0;
    }
    return eddy_allowance_check(allowance, count * sizeof(uint64_t), "the nested values of a batch",
                                err);
}

static eddy_status finish_lists(eddy_array_parts *parts, finisher *self, eddy_error *err) {
    const eddy_dtype *dtype = parts->dtype->storage;
    eddy_arena *arena = &self->binding.arena;
    eddy_array **children = eddy_arena_zeroed(arena, 2, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    parts->children = children;
    self->blank_size = dtype->kind == EDDY_KIND_FIXED_SIZE_LIST ? dtype->list_size : 0;
    self->is_copied = eddy_elements_can_be_copied(&self->plan.total, self->spans, self->blank_size,
                                                  dtype->element->lane);
    if (!self->is_copied) {
        EDDY_TRY(check_plan_size(self, err));
        EDDY_TRY(eddy_plan_reads(&self->plan, arena, self->spans, self->blank_size, err));
    }
    if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        parts->encoding = &eddy_encoding_fixed_size_list;
        parts->child_count = 1;
    } else {
        EDDY_TRY(finish_offsets(&children[1], self, err));
        parts->encoding = dtype->kind == EDDY_KIND_MAP ? &eddy_encoding_map : &eddy_encoding_list;
        parts->child_count = 2;
    }
    return finish_child(&children[0], self, EDDY_NO_MEMBER, dtype->element, err);
}

eddy_status eddy_finish_nested(eddy_array **out, const eddy_builder *builder,
                               eddy_array_parts parts, eddy_strings strings,
                               const eddy_binding *binding, eddy_error *err) {
    finisher self = {.spans = builder, .strings = strings};
    self.binding = (eddy_binding){
        .reader = binding->reader, .arena = {.context = builder->context}, .depth = binding->depth};
    bool has_elements = parts.dtype->storage->element != NULL;
    eddy_status status =
        has_elements ? finish_lists(&parts, &self, err) : finish_members(&parts, &self, err);
    if (status == EDDY_OK)
        status = eddy_array_make(out, builder->context, &parts, err);
    eddy_arena_reset(&self.binding.arena);
    return status;
}
