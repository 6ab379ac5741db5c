#include "engine/selection.h"

#include "engine/sieve.h"
#include "kernels/bits.h"

// With fewer than one row in this many, gathering the rows beats visiting their blocks.
enum {
    SPARSE = 32
};

eddy_status eddy_selection_of_rows(eddy_selection *out, eddy_context *context, const uint64_t *rows,
                                   size_t count, eddy_error *err) {
    *out = eddy_selection_of(rows[0], rows[count - 1] + 1);
    for (size_t i = 1; i < count; i++)
        out->has_repeats |= rows[i] == rows[i - 1];
    if (out->count == count && !out->has_repeats)
        return EDDY_OK;
    EDDY_TRY(eddy_buffer_new_copy(&out->storage, context, rows, count * sizeof *rows, err));
    out->indices = (uint64_t *)out->storage.data;
    out->count = count;
    return EDDY_OK;
}

void eddy_selection_release(eddy_selection *selection) {
    eddy_buffer_release(&selection->storage);
    *selection = (eddy_selection){0};
}

uint64_t eddy_selection_count_in(const eddy_selection *selection, uint64_t start, uint64_t stop,
                                 eddy_isa isa) {
    if (start <= selection->start && selection->stop <= stop)
        return selection->count;
    start = EDDY_MAX(start, selection->start);
    stop = EDDY_MIN(stop, selection->stop);
    if (start >= stop)
        return 0;
    if (selection->indices != NULL)
        return eddy_lower_bound(selection->indices, selection->count, stop) -
               eddy_lower_bound(selection->indices, selection->count, start);
    if (selection->bits == NULL)
        return stop - start;
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(isa);
    size_t skipped = (start - selection->start) % 64;
    const uint64_t *words = selection->bits + (start - selection->start) / 64;
    return bits->count(words, skipped + stop - start) - bits->count(words, skipped);
}

static eddy_status need_bits(eddy_selection *selection, eddy_context *context, eddy_error *err) {
    if (selection->bits != NULL || selection->indices != NULL)
        return EDDY_OK;
    uint64_t blocks = eddy_divide_up(selection->stop - selection->start, EDDY_BLOCK);
    EDDY_TRY(
        eddy_buffer_new_items(&selection->storage, context, blocks, sizeof(eddy_block_bits), err));
    selection->bits = memset(selection->storage.data, 0xff, selection->storage.size);
    return EDDY_OK;
}

eddy_status eddy_selection_remove(eddy_selection *selection, eddy_context *context, uint64_t start,
                                  uint64_t stop, eddy_error *err) {
    start = EDDY_MAX(start, selection->start);
    stop = EDDY_MIN(stop, selection->stop);
    if (start >= stop)
        return EDDY_OK;
    if (selection->indices != NULL) {
        size_t first = eddy_lower_bound(selection->indices, selection->count, start);
        size_t after = eddy_lower_bound(selection->indices, selection->count, stop);
        if (after > first)
            memmove(selection->indices + first, selection->indices + after,
                    (selection->count - after) * sizeof(uint64_t));
        selection->count -= after - first;
        return EDDY_OK;
    }
    EDDY_TRY(need_bits(selection, context, err));
    eddy_bits_fill(selection->bits, start - selection->start, stop - selection->start, false);
    return EDDY_OK;
}

void eddy_selection_truncate(eddy_selection *selection, uint64_t count) {
    if (count >= selection->count)
        return;
    selection->count = count;
    if (selection->indices != NULL)
        return;
    uint64_t span = selection->bits != NULL ? 0 : count;
    for (uint64_t i = 0; selection->bits != NULL && i < count; i++)
        span = eddy_bits_next(selection->bits, span, selection->stop - selection->start) + 1;
    selection->stop = selection->start + span;
}

eddy_status eddy_selection_settle(eddy_selection *selection, eddy_context *context,
                                  eddy_error *err) {
    if (selection->bits == NULL)
        return EDDY_OK;
    const eddy_bit_kernels *bits = eddy_bit_kernels_for(context->isa);
    uint64_t span = selection->stop - selection->start;
    selection->count = bits->count(selection->bits, span);
    if (selection->count == 0 || selection->count >= span / SPARSE)
        return EDDY_OK;
    eddy_buffer listed;
    EDDY_TRY(eddy_buffer_new_items(&listed, context, selection->count, sizeof(uint64_t), err));
    bits->positions((uint64_t *)listed.data, selection->bits, span, selection->start);
    eddy_buffer_release(&selection->storage);
    selection->storage = listed;
    selection->indices = (uint64_t *)listed.data;
    selection->bits = NULL;
    return EDDY_OK;
}

bool eddy_selection_next(eddy_piece *next, const eddy_selection *selection, eddy_isa isa) {
    uint64_t total =
        selection->indices != NULL ? selection->count : selection->stop - selection->start;
    while (next->position < total) {
        uint64_t position = next->position;
        size_t count = EDDY_MIN(total - position, EDDY_BLOCK);
        *next = (eddy_piece){.rows = {.start = selection->start + position, .count = count},
                             .position = position + count};
        if (selection->indices != NULL) {
            const uint64_t *indices = selection->indices + position;
            next->rows.start = indices[0];
            bool is_run = count > 1 && !selection->has_repeats &&
                          indices[count - 1] - indices[0] == count - 1;
            next->rows.indices = is_run ? NULL : indices;
        }
        if (selection->bits == NULL)
            return true;
        const uint64_t *words = selection->bits + position / 64;
        size_t kept = eddy_bit_kernels_for(isa)->count(words, count);
        if (kept > 0 && kept < count) {
            next->rows.demand = words;
            next->kept = kept;
        }
        if (kept > 0)
            return true;
    }
    return false;
}

eddy_status eddy_selection_filter(eddy_selection *selection, eddy_machine *machine,
                                  eddy_context *context, eddy_error *err) {
    EDDY_TRY(need_bits(selection, context, err));
    if (selection->bits != NULL && eddy_machine_is_sieve(machine)) {
        EDDY_TRY(eddy_sieve_filter(selection->bits, machine, selection->start,
                                   selection->stop - selection->start, err));
        return eddy_selection_settle(selection, context, err);
    }
    size_t listed = 0;
    for (eddy_piece next = {0}; eddy_selection_next(&next, selection, context->isa);) {
        EDDY_TRY(eddy_machine_run(machine, &next.rows, 0, err));
        const uint64_t *passes = eddy_machine_output(machine, 0)->data;
        size_t first = next.position - next.rows.count;
        if (selection->bits != NULL) {
            eddy_block_and(selection->bits + first / 64, selection->bits + first / 64, passes);
            continue;
        }
        for (size_t i = 0; i < next.rows.count; i++) {
            selection->indices[listed] = selection->indices[first + i];
            listed += eddy_bit_get(passes, i);
        }
    }
    selection->count = listed;
    return eddy_selection_settle(selection, context, err);
}

eddy_status eddy_selection_compute(const eddy_selection *selection, eddy_machine *machine,
                                   eddy_builder *builders, size_t count, eddy_isa isa,
                                   eddy_error *err) {
    bool has_all = selection->bits == NULL && selection->indices == NULL;
    if (has_all && selection->count > EDDY_BLOCK && eddy_machine_is_sieve(machine))
        return eddy_sieve_compute(builders, machine, selection->start, selection->count, err);
    for (eddy_piece next = {0}; eddy_selection_next(&next, selection, isa);) {
        for (size_t i = 0; i < count; i++) {
            eddy_builder_aim(&builders[i], &next.rows);
            eddy_machine_aim(machine, i, &next.rows);
        }
        EDDY_TRY(eddy_machine_run(machine, &next.rows, next.kept, err));
        for (size_t i = 0; i < count; i++)
            EDDY_TRY(eddy_builder_append(&builders[i], eddy_machine_output(machine, i), err));
    }
    return EDDY_OK;
}
