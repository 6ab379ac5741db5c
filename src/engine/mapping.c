// Work stays compressed: a call or test whose varying arguments all have the same codes runs on
// their dictionaries, and its result has those codes too. Runs and patches come as codes as well.
//
// Some entries may be ones that no wanted row uses, so a failure is only noted. A block that does
// want a failed entry runs row by row, which reports it in the usual way.
#include "engine/machine_state.h"
#include "kernels/match.h"
#include "kernels/move.h"

struct eddy_mapping {
    uint64_t sources[EDDY_MAX_STRICT_ARGUMENTS]; // The identities of the dictionaries.
    uint64_t rows_seen;                          // Since those came.
    bool is_ready;
    bool has_failures;
    bool adds_nulls;
    eddy_builder results;
    eddy_builder failed;
    eddy_buffer narrowed;
    eddy_vector entries; // The results, as a dictionary.
};

static void release_mapping(void *memory) {
    eddy_mapping *mapping = memory;
    eddy_builder_release(&mapping->results);
    eddy_builder_release(&mapping->failed);
    eddy_buffer_release(&mapping->narrowed);
}

static eddy_status need_mapping(eddy_register *out, eddy_binding *binding, eddy_error *err) {
    if (out->mapping != NULL)
        return EDDY_OK;
    out->mapping = eddy_arena_zeroed(&binding->arena, 1, sizeof *out->mapping);
    if (out->mapping == NULL)
        return eddy_fail_memory(err);
    return eddy_arena_defer(&binding->arena, release_mapping, out->mapping, err);
}

// The codes that all varying arguments share, or NULL.
static const eddy_vector *shared_codes(const eddy_machine *machine, const eddy_step *step) {
    const eddy_vector *codes = NULL;
    for (size_t i = 0; i < step->argument_count; i++) {
        const eddy_vector *argument = eddy_step_argument(machine, step, i);
        if (argument->form == EDDY_FORM_CONSTANT && step->term->arguments[i]->is_literal)
            continue;
        if (argument->form != EDDY_FORM_CODED)
            return NULL;
        if (codes != NULL && (codes->data != argument->data || codes->lane != argument->lane ||
                              codes->dictionary->count != argument->dictionary->count))
            return NULL;
        codes = argument;
    }
    return codes;
}

// Forgets results that belong to other dictionaries. Returns whether these ones will last.
static bool follow_sources(eddy_mapping *mapping, const eddy_machine *machine,
                           const eddy_step *step) {
    bool will_last = true;
    for (size_t i = 0; i < step->argument_count; i++) {
        const eddy_vector *argument = eddy_step_argument(machine, step, i);
        if (argument->form != EDDY_FORM_CODED)
            continue;
        uint64_t identity = argument->dictionary->identity;
        will_last &= identity != 0;
        if (identity == 0 || identity != mapping->sources[i]) {
            mapping->sources[i] = identity;
            mapping->rows_seen = 0;
            mapping->is_ready = false;
        }
    }
    return will_last;
}

static eddy_status start_over(eddy_builder *builder, eddy_context *context, eddy_lane lane,
                              size_t count, eddy_error *err) {
    if (builder->values.data != NULL && builder->capacity >= count) {
        eddy_builder_clear(builder);
        return EDDY_OK;
    }
    eddy_builder_release(builder);
    return eddy_builder_init(builder, context, lane, EDDY_MAX(count, EDDY_BLOCK), err);
}

// Sets the call's arguments to a block of entries. Returns those that are valid, or NULL for all.
static const uint64_t *pass_entries(eddy_call *call, eddy_block_bits *storage,
                                    const eddy_machine *machine, const eddy_step *step,
                                    size_t start) {
    const uint64_t *valid = NULL;
    *storage = EDDY_ALL_BITS;
    for (size_t i = 0; i < step->argument_count; i++) {
        eddy_vector *argument = &call->arguments[i];
        *argument = *eddy_vector_values(eddy_step_argument(machine, step, i));
        if (argument->form == EDDY_FORM_FLAT) {
            argument->data =
                (const uint8_t *)argument->data + start * eddy_lane_size(argument->lane);
            if (argument->valid != NULL) {
                for (size_t word = 0; word < eddy_words_for(call->count); word++)
                    storage->words[word] &= argument->valid[start / 64 + word];
                valid = storage->words;
            }
        }
        argument->count = call->count;
    }
    for (size_t i = 0; i < step->argument_count; i++)
        call->arguments[i].valid = valid;
    return valid;
}

static eddy_status map_block(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                             size_t start, size_t count, eddy_error *err) {
    eddy_mapping *mapping = out->mapping;
    eddy_reader *reader = machine->binding->reader;
    eddy_block_bits valid;
    eddy_block_bits present;
    eddy_call call = {
        .node = step->term->array,
        .count = count,
        .isa = reader->isa,
        .valid_storage = present.words,
        .binding = machine->binding,
        .state = &out->state,
    };
    call.live = pass_entries(&call, &valid, machine, step, start);

    eddy_vector result = eddy_vector_all_null(step->lane, count);
    if (step->op == EDDY_OP_TEST) {
        eddy_predicate_test(&out->bits, step->term->predicate, &call.arguments[0], call.live,
                            call.isa);
        result = eddy_vector_flat(EDDY_LANE_BIT, out->bits.words, count);
        reader->counters.of[EDDY_COUNTER_VALUES_TESTED] += count;
    } else if (call.live == NULL || eddy_bits_any(call.live, count)) {
        EDDY_TRY(eddy_machine_need_spares(&call, machine, step, err));
        void **storage = &machine->spare[EDDY_MAX_STRICT_ARGUMENTS];
        EDDY_TRY(eddy_machine_need(storage, machine, EDDY_LANE_I256, err));
        call.storage = *storage;
        const eddy_function *function = eddy_array_function(call.node);
        EDDY_TRY(function->run(&result, &call, err));
        reader->counters.of[EDDY_COUNTER_VALUES_COMPUTED] += count;
        if (function->null_class != EDDY_CLASS_ADDS_NULLS)
            result.valid = NULL;
        mapping->adds_nulls |= result.valid != NULL;
        result.valid = eddy_block_and(valid.words, call.live, result.valid);
        result.count = count;
    }
    mapping->has_failures |= call.failure != EDDY_OK;
    eddy_vector failed = eddy_vector_flat(EDDY_LANE_BIT, call.failed.words, count);
    EDDY_TRY(eddy_builder_append(&mapping->failed, &failed, err));
    return eddy_builder_append(&mapping->results, &result, err);
}

// Later steps are faster in narrow lanes.
static eddy_status narrow_entries(eddy_mapping *mapping, const eddy_reader *reader,
                                  eddy_error *err) {
    eddy_vector *entries = &mapping->entries;
    eddy_lane lane = eddy_vector_narrowest_lane(entries);
    if (lane == entries->lane)
        return EDDY_OK;
    size_t size = entries->count * eddy_lane_size(lane) + EDDY_SLACK;
    if (mapping->narrowed.size < size) {
        eddy_buffer_release(&mapping->narrowed);
        EDDY_TRY(eddy_buffer_new(&mapping->narrowed, reader->context, size, err));
    }
    eddy_move_kernels_for(reader->isa)
        ->convert(mapping->narrowed.data, lane, entries->data, entries->lane, entries->count);
    entries->data = mapping->narrowed.data;
    entries->lane = lane;
    return EDDY_OK;
}

static eddy_status map_entries(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                               size_t count, eddy_error *err) {
    eddy_mapping *mapping = out->mapping;
    eddy_reader *reader = machine->binding->reader;
    mapping->has_failures = false;
    mapping->adds_nulls = false;
    EDDY_TRY(start_over(&mapping->results, reader->context, step->lane, count, err));
    EDDY_TRY(start_over(&mapping->failed, reader->context, EDDY_LANE_BIT, count, err));
    for (size_t start = 0; start < count; start += EDDY_BLOCK)
        EDDY_TRY(map_block(out, machine, step, start, EDDY_MIN(count - start, EDDY_BLOCK), err));
    mapping->entries = eddy_builder_vector(&mapping->results);
    return out->target == NULL ? narrow_entries(mapping, reader, err) : EDDY_OK;
}

// Gives each row the bit that its entry has in `table`.
static const uint64_t *look_up_bits(eddy_block_bits *out, const eddy_vector *codes,
                                    const void *table, eddy_isa isa) {
    eddy_match_kernels_for(isa)->table[codes->lane](out->words, codes->data, codes->count, 0, table,
                                                    codes->dictionary->count);
    return out->words;
}

static bool wants_a_failure(const eddy_mapping *mapping, const eddy_vector *codes,
                            const uint64_t *live, eddy_isa isa) {
    if (!mapping->has_failures)
        return false;
    eddy_block_bits failed;
    look_up_bits(&failed, codes, mapping->failed.values.data, isa);
    return eddy_bits_any(eddy_block_and(failed.words, failed.words, live), codes->count);
}

static void give_result(eddy_register *out, const eddy_vector *codes, const uint64_t *valid,
                        eddy_isa isa) {
    const eddy_vector *entries = &out->mapping->entries;
    if (entries->lane == EDDY_LANE_BIT) {
        const uint64_t *bits = look_up_bits(&out->bits, codes, entries->data, isa);
        out->vector = eddy_vector_flat(EDDY_LANE_BIT, bits, codes->count);
    } else {
        out->vector = eddy_vector_coded(codes->lane, codes->data, codes->count, entries);
    }
    if (out->mapping->adds_nulls && entries->valid != NULL) {
        eddy_block_bits present;
        look_up_bits(&present, codes, entries->valid, isa);
        for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
            out->valid.words[word] = present.words[word] & (valid ? valid[word] : UINT64_MAX);
        valid = out->valid.words;
    }
    out->vector.valid = valid;
}

eddy_status eddy_run_mapped(bool *is_done, eddy_register *out, eddy_machine *machine,
                            const eddy_step *step, const uint64_t *valid, const uint64_t *live,
                            eddy_error *err) {
    *is_done = false;
    const eddy_vector *codes = shared_codes(machine, step);
    if (codes == NULL || step->term->raises ||
        (step->op == EDDY_OP_CALL && eddy_array_function(step->term->array)->must_see_rows))
        return EDDY_OK;
    EDDY_TRY(need_mapping(out, machine->binding, err));
    eddy_mapping *mapping = out->mapping;
    eddy_reader *reader = machine->binding->reader;
    bool will_last = follow_sources(mapping, machine, step);
    if (!mapping->is_ready) {
        // Waiting for as many rows as entries at most doubles the least possible work.
        mapping->rows_seen += machine->count;
        if (mapping->rows_seen < codes->dictionary->count)
            return EDDY_OK;
        EDDY_TRY(map_entries(out, machine, step, codes->dictionary->count, err));
        mapping->entries.identity = will_last ? ++reader->last_identity : 0;
        mapping->is_ready = true;
    }
    if (wants_a_failure(mapping, codes, live, reader->isa))
        return EDDY_OK;
    give_result(out, codes, valid, reader->isa);
    *is_done = true;
    return EDDY_OK;
}
