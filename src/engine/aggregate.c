#include "engine/aggregate.h"

#include "encodings/repeat.h"
#include "expr/memo.h"

eddy_status eddy_lower_subject(eddy_term **out, eddy_terms *terms,
                               const eddy_aggregator *aggregator, const eddy_array *input,
                               eddy_error *err) {
    static const eddy_part PARTS[] = {
        [EDDY_READS_VALUES] = EDDY_PART_VALUE,
        [EDDY_READS_VALIDITY] = EDDY_PART_VALIDITY,
        [EDDY_READS_TRUTH] = EDDY_PART_TRUTH,
    };
    const eddy_array *subject = NULL;
    EDDY_TRY(eddy_aggregator_subject(&subject, aggregator, input, terms->arena, err));
    return eddy_lower(out, terms, subject, PARTS[aggregator->reading], err);
}

static bool is_bit(const eddy_term *term) {
    return term->op == EDDY_OP_TRUE || term->op == EDDY_OP_FALSE;
}

// A column that goes into some function too is read with that, so that it is decoded once.
static eddy_pass_kind kind_for(const eddy_feed *feed) {
    const eddy_term *term = feed->term;
    int aggregation = feed->aggregator->aggregation;
    if (aggregation == EDDY_FIRST || aggregation == EDDY_LAST)
        return term->can_fail ? EDDY_PASS_COMPUTES : EDDY_PASS_FINDS_END;
    bool is_column = term->op == EDDY_OP_LOAD || term->op == EDDY_OP_LOAD_TEST;
    return is_bit(term) || (is_column && term->uses == 0) ? EDDY_PASS_REDUCES : EDDY_PASS_COMPUTES;
}

// Whatever is computed shares a pass, and so do the aggregates of one column.
// `known` holds the index of the pass for each kind and term. All that is computed shares one pass,
// and each end that is looked for has its own.
static eddy_status find_pass(eddy_pass **out, eddy_passes *passes, eddy_memo *known,
                             eddy_arena *arena, const eddy_feed *feed, eddy_error *err) {
    eddy_pass_kind kind = kind_for(feed);
    const void *key = kind == EDDY_PASS_COMPUTES ? (const void *)passes : feed->term;
    size_t *index = eddy_memo_find(known, key, kind);
    if (index != NULL) {
        *out = &passes->items[*index];
        return EDDY_OK;
    }
    EDDY_TRY(eddy_list_push(arena, passes, err, (eddy_pass){.kind = kind}));
    *out = &passes->items[passes->count - 1];
    if (kind == EDDY_PASS_FINDS_END)
        return EDDY_OK;
    index = eddy_arena_allocate(arena, sizeof *index);
    if (index == NULL)
        return eddy_fail_memory(err);
    *index = passes->count - 1;
    return eddy_memo_add(known, arena, key, kind, index, err);
}

eddy_status eddy_plan_passes(eddy_passes *out, eddy_terms *terms, const eddy_feed *feeds,
                             size_t count, eddy_error *err) {
    *out = (eddy_passes){0};
    eddy_memo known = {0};
    for (size_t i = 0; i < count; i++) {
        eddy_feed feed = feeds[i];
        eddy_pass *pass = NULL;
        EDDY_TRY(find_pass(&pass, out, &known, terms->arena, &feed, err));
        if (pass->kind == EDDY_PASS_COMPUTES || pass->terms.count == 0)
            EDDY_TRY(eddy_list_push(terms->arena, &pass->terms, err, feed.term));
        feed.output = pass->terms.count - 1;
        EDDY_TRY(eddy_list_push(terms->arena, &pass->feeds, err, feed));
    }
    for (size_t i = 0; i < out->count; i++) {
        eddy_pass *pass = &out->items[i];
        EDDY_TRY(eddy_schedule(&pass->program, terms, pass->terms.items, pass->terms.count, err));
    }
    return EDDY_OK;
}

typedef struct running {
    eddy_reducer reducer;
    const eddy_pass *pass;
    eddy_pass_runner *runner;
    eddy_binding *binding;
    const eddy_selection *selection;
    uint8_t *states;
    eddy_spare *spare;
} running;

static eddy_status give(const running *run, const eddy_feed *feed, const eddy_vector *values,
                        const uint64_t *repeats, eddy_error *err) {
    eddy_portion portion = {.values = *values, .repeats = repeats, .spare = run->spare};
    return eddy_aggregator_add(feed->aggregator, run->states + feed->state_offset, portion,
                               run->binding, err);
}

// Without `values`, each feed gets its output of the machine.
static eddy_status give_all(eddy_reducer *reducer, const eddy_vector *values,
                            const uint64_t *repeats, eddy_error *err) {
    const running *run = (running *)reducer;
    reducer->is_settled = true;
    for (size_t i = 0; i < run->pass->feeds.count; i++) {
        const eddy_feed *feed = &run->pass->feeds.items[i];
        EDDY_TRY(
            give(run, feed,
                 values != NULL ? values : eddy_machine_output(run->runner->machine, feed->output),
                 repeats, err));
        reducer->is_settled &= eddy_feed_is_settled(feed, run->states);
    }
    return EDDY_OK;
}

static eddy_status run_piece(const running *run, const eddy_piece *piece, eddy_error *err) {
    eddy_machine **machine = &run->runner->machine;
    if (*machine == NULL)
        EDDY_TRY(eddy_machine_new(machine, &run->pass->program, run->binding, err));
    return eddy_machine_run(*machine, &piece->rows, piece->kept, err);
}

static eddy_status compute(running *run, eddy_error *err) {
    eddy_isa isa = run->binding->reader->isa;
    for (eddy_piece next = {0};
         !run->reducer.is_settled && eddy_selection_next(&next, run->selection, isa);) {
        EDDY_TRY(run_piece(run, &next, err));
        EDDY_TRY(give_all(&run->reducer, NULL, NULL, err));
    }
    return EDDY_OK;
}

static eddy_status gather(running *run, uint64_t offset, eddy_error *err) {
    uint64_t shifted[EDDY_BLOCK];
    eddy_isa isa = run->binding->reader->isa;
    for (eddy_piece next = {0};
         !run->reducer.is_settled && eddy_selection_next(&next, run->selection, isa);) {
        eddy_rows rows = eddy_rows_shifted(&next.rows, offset, shifted);
        eddy_vector values;
        EDDY_TRY(eddy_cursor_read(&values, run->runner->cursor, &rows, err));
        EDDY_TRY(give_all(&run->reducer, &values, NULL, err));
    }
    return EDDY_OK;
}

static bool is_total(const eddy_aggregator *aggregator) {
    int aggregation = aggregator->aggregation;
    return aggregation == EDDY_SUM || aggregation == EDDY_MEAN || aggregation == EDDY_DOUBLE_MEAN;
}

static eddy_status reduce(running *run, eddy_error *err) {
    const eddy_term *term = run->pass->terms.items[0];
    const eddy_selection *selection = run->selection;
    if (is_bit(term)) {
        eddy_vector bit = eddy_vector_constant_bit(term->op == EDDY_OP_TRUE, 1);
        return give_all(&run->reducer, &bit, &selection->count, err);
    }
    const eddy_term *load = term->op == EDDY_OP_LOAD ? term : term->subject;
    eddy_cursor **cursor = &run->runner->cursor;
    if (*cursor == NULL)
        EDDY_TRY(eddy_cursor_open_test(cursor, load->array, term->predicate, run->binding, err));
    if (selection->indices != NULL)
        return gather(run, load->offset, err);
    run->reducer.needs_only_total = true;
    for (size_t i = 0; i < run->pass->feeds.count; i++) {
        const eddy_aggregator *aggregator = run->pass->feeds.items[i].aggregator;
        run->reducer.needs |= aggregator->needs;
        run->reducer.needs_only_total &= is_total(aggregator);
    }
    bool has_all = selection->count == selection->stop - selection->start;
    eddy_stretch rows = {selection->start + load->offset, selection->stop + load->offset,
                         has_all ? NULL : selection->bits, selection->start + load->offset};
    return eddy_cursor_reduce(*cursor, &rows, &run->reducer, err);
}

// Gives the piece that starts at `position`, unless none of its rows is selected.
static bool piece_at(eddy_piece *out, const eddy_selection *selection, uint64_t position,
                     eddy_isa isa) {
    eddy_selection head = *selection;
    if (head.indices == NULL)
        head.stop = EDDY_MIN(head.stop, head.start + position + EDDY_BLOCK);
    *out = (eddy_piece){.position = position};
    return eddy_selection_next(out, &head, isa);
}

static eddy_status find_end(running *run, eddy_error *err) {
    const eddy_selection *selection = run->selection;
    const eddy_feed *feed = &run->pass->feeds.items[0];
    bool is_first = feed->aggregator->aggregation == EDDY_FIRST;
    uint64_t blocks = eddy_divide_up(
        selection->indices != NULL ? selection->count : selection->stop - selection->start,
        EDDY_BLOCK);
    bool is_all_null =
        feed->term->op == EDDY_OP_LOAD && feed->term->array->validity_kind == EDDY_ALL_INVALID;
    if (eddy_feed_is_settled(feed, run->states) ||
        (is_all_null && !feed->aggregator->options.keep_nulls))
        return EDDY_OK;
    for (uint64_t i = 0; i < blocks; i++) {
        eddy_piece piece;
        if (!piece_at(&piece, selection, (is_first ? i : blocks - 1 - i) * EDDY_BLOCK,
                      run->binding->reader->isa))
            continue;
        EDDY_TRY(run_piece(run, &piece, err));
        const eddy_vector *values = eddy_machine_output(run->runner->machine, 0);
        size_t row = eddy_end_row(feed->aggregator, values);
        if (row < values->count) {
            eddy_vector one = eddy_vector_repeat(values, row, 1);
            return give(run, feed, &one, NULL, err);
        }
    }
    return EDDY_OK;
}

eddy_status eddy_pass_run(const eddy_pass *pass, eddy_pass_runner *runner, eddy_binding *binding,
                          const eddy_selection *selection, void *states, eddy_error *err) {
    if (selection->count == 0)
        return EDDY_OK;
    eddy_buffer spare;
    EDDY_TRY(eddy_buffer_new(&spare, binding->reader->context, sizeof(eddy_spare), err));
    running run = {{.add = give_all},       pass, runner, binding, selection, states,
                   (eddy_spare *)spare.data};
    eddy_status status = EDDY_OK;
    if (pass->kind == EDDY_PASS_COMPUTES)
        status = compute(&run, err);
    else if (pass->kind == EDDY_PASS_REDUCES)
        status = reduce(&run, err);
    else
        status = find_end(&run, err);
    eddy_buffer_release(&spare);
    return status;
}
