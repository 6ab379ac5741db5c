#include "encodings/finish/collect.h"
#include "encodings/finish/copy.h"
#include "encodings/finish/parts.h"
#include "encodings/finish/struct_nulls.h"

eddy_status eddy_plain_fixed(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             uint64_t length, eddy_buffer values, const eddy_array *validity,
                             eddy_error *err) {
    eddy_bool_state bits = {.offset = 0};
    eddy_decimal_state decimal = {.lane = dtype->lane};
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_primitive,
        .dtype = dtype,
        .length = length,
        .buffers = &values,
        .buffer_count = 1,
        .validity = validity,
        .is_checked = true,
    };
    values.size = length * eddy_lane_size(dtype->lane);
    if (dtype->storage->kind == EDDY_KIND_NULL) {
        parts.encoding = &eddy_encoding_null;
        parts.buffer_count = 0;
        parts.validity = NULL;
    } else if (dtype->storage->kind == EDDY_KIND_BOOL) {
        values.size = eddy_divide_up(length, 8);
        parts.encoding = &eddy_encoding_bool;
        parts.state = &bits;
        parts.state_size = sizeof bits;
    } else if (dtype->storage->kind == EDDY_KIND_DECIMAL) {
        parts.encoding = &eddy_encoding_decimal;
        parts.state = &decimal;
        parts.state_size = sizeof decimal;
    }
    return eddy_array_make(out, context, &parts, err);
}

static eddy_status finish_bits(eddy_array **out, eddy_context *context, eddy_buffer valid,
                               uint64_t count, eddy_error *err) {
    if (eddy_bits_all((const uint64_t *)valid.data, count))
        return EDDY_OK;
    return eddy_plain_fixed(out, context, eddy_dtype_bool(false), count, valid, NULL, err);
}

eddy_status eddy_finish_validity(eddy_array **out, const eddy_builder *valid, eddy_error *err) {
    return finish_bits(out, valid->context, valid->values, valid->count, err);
}

eddy_status eddy_plain_from_builder(eddy_array **out, const eddy_builder *builder,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    const eddy_binding *binding, eddy_error *err) {
    *out = NULL;
    eddy_allowance *allowance = &binding->reader->allowance;
    EDDY_TRY(eddy_spend_on_values(allowance, builder->count, builder->lane, err));
    eddy_array *validity = NULL;
    if (builder->has_nulls && dtype->is_nullable)
        EDDY_TRY(finish_bits(&validity, builder->context, builder->valid, builder->count, err));
    eddy_array_parts parts = eddy_plain_parts(dtype, builder->count, validity);
    eddy_status status = EDDY_OK;
    if (dtype->lane == EDDY_LANE_VIEW && strings == EDDY_STRINGS_VIEW) {
        status = eddy_finish_views(out, builder, parts, allowance, err);
    } else if (dtype->lane == EDDY_LANE_VIEW) {
        status = eddy_finish_offsets(out, builder, parts, allowance, err);
    } else if (dtype->lane == EDDY_LANE_SPAN) {
        status = eddy_finish_nested(out, builder, parts, strings, binding, err);
    } else {
        status = eddy_plain_fixed(out, builder->context, dtype, builder->count, builder->values,
                                  validity, err);
    }
    eddy_array_release(validity);
    return status;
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

eddy_status eddy_plain_from_plan(eddy_array **out, const eddy_read_plan *plan,
                                 const eddy_dtype *dtype, eddy_strings strings,
                                 const eddy_binding *binding, eddy_error *err) {
    *out = NULL;
    bool is_struct = dtype->storage->kind == EDDY_KIND_STRUCT;
    if (is_struct && eddy_plan_reads_struct_nodes(plan))
        return eddy_finish_struct_nodes(out, plan, dtype, strings, binding, err);
    if (is_struct || dtype->storage->element != NULL)
        return eddy_finish_planned_nested(out, plan, dtype, strings, binding, err);
    if (dtype->lane == EDDY_LANE_VIEW && strings != EDDY_STRINGS_VIEW)
        return eddy_finish_planned_offsets(out, plan, dtype, binding, err);
    eddy_buffer shared;
    if (eddy_may_share_stored(binding->reader) && find_shared_values(&shared, plan, dtype->lane))
        return eddy_plain_fixed(out, binding->reader->context, dtype, plan->total, shared, NULL,
                                err);
    eddy_builder builder = {0};
    eddy_status status = eddy_plan_collect(&builder, plan, dtype, binding, err);
    if (status == EDDY_OK)
        status = eddy_plain_from_builder(out, &builder, dtype, strings, binding, err);
    eddy_builder_release(&builder);
    return status;
}
