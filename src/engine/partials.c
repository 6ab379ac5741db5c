// Merging accumulators, directly or through the saved form of their states.
//
// A saved state is followed by a seal: its hash, mixed with that of what it is a state of.
#include "encodings/finish.h"
#include "engine/accumulator.h"
#include "functions/rows.h"
#include "kernels/checksum.h"
#include "types/wire_forms.h"

// Raise it whenever the saved form of a state changes.
enum {
    PARTIAL_VERSION = 1
};

// A hash of the aggregate, its input's type, and the options that its states depend on.
static eddy_status fingerprint(uint64_t *out, const eddy_aggregator *aggregator, eddy_arena *arena,
                               eddy_error *err) {
    const eddy_aggregate_options *options = &aggregator->options;
    uint64_t settings[] = {PARTIAL_VERSION,     (uint64_t)aggregator->aggregation,
                           options->skip_nans,  options->strict,
                           options->keep_nulls, options->bloom_blocks};
    eddy_proto_writer writer = {.arena = arena};
    eddy_proto_put_raw(&writer, (eddy_bytes){(const uint8_t *)settings, sizeof settings});
    eddy_dtype_to_protobuf(&writer, eddy_dtype_with_nullable(aggregator->input, true));
    eddy_bytes bytes;
    EDDY_TRY(eddy_proto_finish(&bytes, &writer, err));
    *out = eddy_checksum_kernels_for(aggregator->context->isa)->of(bytes);
    return EDDY_OK;
}

static uint64_t seal_of(eddy_bytes saved, uint64_t print, const eddy_aggregator *aggregator) {
    return eddy_checksum_kernels_for(aggregator->context->isa)->of(saved) ^ print;
}

static eddy_status merge_groups(eddy_accumulator *accumulator, const eddy_accumulator *later,
                                eddy_grouping *work, eddy_error *err) {
    const eddy_aggregator *aggregator = accumulator->aggregator;
    for (;;) {
        EDDY_TRY(eddy_grouping_next(work, err));
        if (work->kept == 0)
            return EDDY_OK;
        const uint64_t *id = work->ids;
        for (size_t i = 0; i < work->rows.count; i++) {
            if (eddy_bit_or_all(work->rows.demand, i))
                EDDY_TRY(aggregator->family->merge(
                    aggregator, eddy_state_at(aggregator, accumulator->states, *id++),
                    eddy_state_at(aggregator, later->states, work->rows.start + i), err));
        }
    }
}

static eddy_status check_alike(const eddy_accumulator *accumulator, const eddy_accumulator *later,
                               eddy_arena *arena, eddy_error *err) {
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    EDDY_TRY(eddy_accumulator_check(later, err));
    if (accumulator == later)
        return eddy_fail(err, EDDY_EINVAL, "an accumulator cannot be merged into itself");
    uint64_t prints[2];
    EDDY_TRY(fingerprint(&prints[0], accumulator->aggregator, arena, err));
    EDDY_TRY(fingerprint(&prints[1], later->aggregator, arena, err));
    if (prints[0] != prints[1] || accumulator->aggregator->family != later->aggregator->family ||
        !eddy_dtype_same_type(accumulator->aggregator->input, later->aggregator->input))
        return eddy_fail(err, EDDY_EINVAL,
                         "accumulators that differ in type, aggregate or options cannot be merged");
    return EDDY_OK;
}

eddy_status eddy_accumulator_merge(eddy_accumulator *accumulator, const eddy_accumulator *later,
                                   const eddy_array *groups, eddy_error *err) {
    eddy_grouping work;
    eddy_status status = eddy_grouping_start(&work, accumulator, groups, later->group_count, err);
    if (status == EDDY_OK)
        status = check_alike(accumulator, later, &work.binding.arena, err);
    if (status == EDDY_OK) {
        status = merge_groups(accumulator, later, &work, err);
        accumulator->is_spoilt = status != EDDY_OK;
    }
    return eddy_grouping_end(&work, status);
}

// Writes one state and its seal over whatever `writer` held.
static eddy_status save(eddy_bytes *out, eddy_proto_writer *writer,
                        const eddy_aggregator *aggregator, const void *state, uint64_t print,
                        eddy_error *err) {
    writer->size = 0;
    if (aggregator->family->save != NULL)
        aggregator->family->save(writer, aggregator, state);
    else
        eddy_proto_put_raw(writer, (eddy_bytes){state, aggregator->state_size});
    EDDY_TRY(eddy_proto_finish(out, writer, err));
    uint64_t seal = seal_of(*out, print, aggregator);
    eddy_proto_put_raw(writer, (eddy_bytes){(const uint8_t *)&seal, sizeof seal});
    return eddy_proto_finish(out, writer, err);
}

// The states are spelt out as the elements of one list.
static eddy_status save_all(eddy_array **out, const eddy_accumulator *accumulator,
                            eddy_arena *arena, eddy_error *err) {
    const eddy_aggregator *aggregator = accumulator->aggregator;
    uint64_t print = 0;
    EDDY_TRY(fingerprint(&print, aggregator, arena, err));
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_list(&dtype, arena->context, eddy_dtype_binary(false), false, err));
    EDDY_TRY(eddy_dtype_tie(arena, dtype, err));
    eddy_scalar *list = NULL;
    EDDY_TRY(eddy_scalar_allocate(&list, arena->context, dtype, accumulator->group_count, 0, err));
    EDDY_TRY(eddy_scalar_tie(arena, list, err));
    eddy_proto_writer writer = {.arena = arena};
    for (size_t i = 0; i < accumulator->group_count; i++) {
        eddy_bytes saved;
        EDDY_TRY(save(&saved, &writer, aggregator,
                      eddy_state_at(aggregator, accumulator->states, i), print, err));
        EDDY_TRY(eddy_scalar_bytes(&list->items[i], arena->context, dtype->element, saved, err));
    }
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_plain_from_scalar(&plain, list, err));
    *out = eddy_array_retain(plain->children[0]);
    eddy_array_release(plain);
    return EDDY_OK;
}

eddy_status eddy_accumulator_partials(eddy_array **out, const eddy_accumulator *accumulator,
                                      eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    eddy_arena arena = {.context = accumulator->arena.context};
    eddy_status status = save_all(out, accumulator, &arena, err);
    eddy_arena_reset(&arena);
    return status;
}

// `loaded` is room for a state.
static eddy_status merge_saved(const eddy_aggregator *aggregator, void *state, eddy_bytes saved,
                               uint64_t print, void *loaded, eddy_error *err) {
    const eddy_aggregate *family = aggregator->family;
    if (saved.size < sizeof print)
        return eddy_refuse_partial(err);
    saved.size -= sizeof print;
    if (eddy_load_u64(saved.data + saved.size) != seal_of(saved, print, aggregator) ||
        (family->load == NULL && saved.size != aggregator->state_size))
        return eddy_refuse_partial(err);
    if (family->load == NULL)
        return family->merge(aggregator, state, memcpy(loaded, saved.data, saved.size), err);
    memset(loaded, 0, aggregator->state_size);
    eddy_status status = family->load(loaded, aggregator, saved, err);
    if (status == EDDY_OK)
        status = family->merge(aggregator, state, loaded, err);
    family->release(aggregator, loaded);
    return status;
}

static eddy_status merge_all_saved(eddy_accumulator *accumulator, const eddy_array *partials,
                                   eddy_grouping *work, eddy_error *err) {
    const eddy_aggregator *aggregator = accumulator->aggregator;
    uint64_t print = 0;
    EDDY_TRY(fingerprint(&print, aggregator, &work->binding.arena, err));
    void *loaded = eddy_arena_allocate(&work->binding.arena, aggregator->state_size);
    if (loaded == NULL)
        return eddy_fail_memory(err);
    eddy_term *term = NULL;
    EDDY_TRY(eddy_lower(&term, &work->terms, partials, EDDY_PART_VALUE, err));
    EDDY_TRY(eddy_grouping_read(work, term, err));
    for (;;) {
        EDDY_TRY(eddy_grouping_next(work, err));
        if (work->kept == 0)
            return EDDY_OK;
        const eddy_vector *saved = eddy_machine_output(work->values, 0);
        for (size_t i = 0; i < work->kept; i++) {
            void *state = eddy_state_at(aggregator, accumulator->states, work->ids[i]);
            if (eddy_bit_or_all(saved->valid, i))
                EDDY_TRY(
                    merge_saved(aggregator, state, eddy_text_at(saved, i), print, loaded, err));
        }
    }
}

eddy_status eddy_accumulator_merge_partials(eddy_accumulator *accumulator,
                                            const eddy_array *partials, const eddy_array *groups,
                                            eddy_error *err) {
    EDDY_TRY(eddy_accumulator_check(accumulator, err));
    if (partials->dtype->kind != EDDY_KIND_BINARY)
        return eddy_fail(err, EDDY_ETYPE, "partial states are binary, not %s",
                         eddy_dtype_describe(partials->dtype).text);
    eddy_grouping work;
    eddy_status status = eddy_grouping_start(&work, accumulator, groups, partials->length, err);
    if (status == EDDY_OK) {
        status = merge_all_saved(accumulator, partials, &work, err);
        accumulator->is_spoilt = status != EDDY_OK;
    }
    return eddy_grouping_end(&work, status);
}
