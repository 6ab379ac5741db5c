#include "encodings/finish/struct_nulls.h"

#include "encodings/finish/collect.h"
#include "encodings/plain.h"

typedef struct null_finder {
    eddy_read_plan *plan;
    eddy_builder *valid;
    eddy_binding *binding;
} null_finder;

bool eddy_plan_reads_struct_nodes(const eddy_read_plan *plan) {
    for (size_t i = 0; i < plan->source_count; i++) {
        if (plan->sources[i] != NULL && plan->sources[i]->encoding != &eddy_encoding_struct)
            return false;
    }
    return true;
}

static eddy_status add_without_nulls(const null_finder *self, eddy_planned_read read,
                                     eddy_error *err) {
    uint64_t count = eddy_read_size(&read);
    for (uint64_t done = 0; done < count; done += EDDY_BLOCK)
        EDDY_TRY(eddy_append_validity(self->valid, NULL, EDDY_MIN(count - done, EDDY_BLOCK), err));
    return eddy_plan_add(self->plan, &self->binding->arena, read, err);
}

static eddy_status add_block(const null_finder *self, eddy_cursor *validity, eddy_planned_read read,
                             eddy_error *err) {
    eddy_rows rows = {.start = read.indices != NULL ? 0 : read.start,
                      .indices = read.indices,
                      .count = read.count,
                      .demand = read.demand != NULL ? read.demand : read.selection};
    eddy_vector stored;
    EDDY_TRY(eddy_cursor_read(&stored, validity, &rows, err));
    const uint64_t *bits = stored.data;
    const uint64_t *wanted = rows.demand != NULL ? rows.demand : EDDY_ALL_BITS.words;
    eddy_block_bits valid; // Blanks are always valid.
    for (size_t word = 0; word < EDDY_BLOCK_WORDS; word++)
        valid.words[word] = bits[word] | ~wanted[word];
    if (eddy_bits_all(valid.words, read.count))
        return add_without_nulls(self, read, err);

    eddy_vector kept = eddy_vector_flat(EDDY_LANE_BIT, valid.words, read.count);
    eddy_block_bits packed;
    if (read.selection != NULL)
        eddy_vector_compress(&kept, read.selection, read.selected, &packed, NULL,
                             eddy_cursor_isa(validity));
    EDDY_TRY(eddy_builder_append(self->valid, &kept, err));
    uint64_t *demand = eddy_arena_allocate(&self->binding->arena, sizeof(eddy_block_bits));
    if (demand == NULL)
        return eddy_fail_memory(err);
    read.demand = eddy_block_and(demand, bits, wanted);
    if (!eddy_bits_any(demand, read.count))
        read = (eddy_planned_read){.source = EDDY_BLANK_SOURCE, .count = kept.count};
    return eddy_plan_add(self->plan, &self->binding->arena, read, err);
}

static eddy_status add_read(const null_finder *self, eddy_cursor *validity, eddy_planned_read read,
                            eddy_error *err) {
    if (!eddy_read_is_range(&read))
        return add_block(self, validity, read, err);
    for (uint64_t stop = read.start + read.count; read.start < stop; read.start += read.count) {
        read.count = EDDY_MIN(stop - read.start, EDDY_BLOCK - read.start % EDDY_BLOCK);
        EDDY_TRY(add_block(self, validity, read, err));
    }
    return EDDY_OK;
}

eddy_status eddy_plan_without_nulls(eddy_read_plan *out, eddy_builder *valid,
                                    const eddy_read_plan *plan, eddy_binding *binding,
                                    eddy_error *err) {
    *out = (eddy_read_plan){.sources = plan->sources, .source_count = plan->source_count};
    null_finder self = {out, valid, binding};
    eddy_cursor **cursors =
        eddy_arena_zeroed(&binding->arena, plan->source_count, sizeof(eddy_cursor *));
    if (cursors == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < plan->reads.count; i++) {
        eddy_planned_read read = plan->reads.items[i];
        if (read.source == EDDY_BLANK_SOURCE || plan->sources[read.source]->validity == NULL) {
            EDDY_TRY(add_without_nulls(&self, read, err));
            continue;
        }
        eddy_cursor **cursor = &cursors[read.source];
        if (*cursor == NULL)
            EDDY_TRY(eddy_cursor_open(cursor, plan->sources[read.source]->validity, binding, err));
        EDDY_TRY(add_read(&self, *cursor, read, err));
    }
    return EDDY_OK;
}
