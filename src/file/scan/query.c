#include "file/scan/query.h"

#include <inttypes.h>

#include "arrow/fields.h"
#include "base/options.h"
#include "base/sort.h"
#include "encodings/sequence.h"
#include "file/arrow_fields.h"

// Further conjuncts share the last stage.
enum {
    MAX_STAGES = 8
};

typedef struct scope {
    const eddy_file *file;
    bool *is_used;
    eddy_array *row_index;
} scope;

static eddy_status get_column(const eddy_array **out, void *owner, size_t index, eddy_error *err) {
    const scope *names = owner;
    names->is_used[index] = true;
    *out = names->row_index;
    return index < names->file->dtype->field_count ? eddy_file_column(out, names->file, index, err)
                                                   : EDDY_OK;
}

static eddy_status add_row_index(eddy_columns *columns, eddy_query *query, const char *name,
                                 eddy_error *err) {
    const eddy_dtype *stored = query->file->dtype;
    if (eddy_dtype_find_field(stored, eddy_bytes_of(name)) != SIZE_MAX)
        return eddy_fail(err, EDDY_EINVAL,
                         "the row index cannot be called \"%s\": a column has that name", name);
    eddy_field *fields = eddy_arena_zeroed(&query->arena, stored->field_count + 1, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    eddy_copy(fields, stored->fields, stored->field_count * sizeof *fields);
    fields[stored->field_count] =
        (eddy_field){eddy_bytes_of(name), eddy_dtype_primitive(EDDY_U64, false)};
    EDDY_TRY(eddy_dtype_struct(&columns->dtype, query->file->context, fields,
                               stored->field_count + 1, false, err));
    EDDY_TRY(eddy_dtype_tie(&query->arena, columns->dtype, err));
    scope *names = columns->owner;
    EDDY_TRY(eddy_row_numbers_new(&names->row_index, query->file->context, columns->length, err));
    return eddy_array_tie(&query->arena, names->row_index, err);
}

static eddy_status sort_rows(uint64_t *rows, size_t count, eddy_context *context, eddy_error *err) {
    if (eddy_is_ascending(rows, count))
        return EDDY_OK;
    eddy_buffer spare;
    EDDY_TRY(eddy_buffer_new_items(&spare, context, count, 3 * sizeof *rows, err));
    uint64_t *tags = memset(spare.data, 0, count * sizeof *rows);
    eddy_sort_tagged(rows, tags, count, tags + count);
    eddy_buffer_release(&spare);
    return EDDY_OK;
}

static eddy_status refuse_row(const eddy_query *query, uint64_t row, eddy_error *err) {
    return eddy_fail(err, EDDY_EINDEX,
                     "row %" PRIu64 " is out of range for a file of %" PRIu64 " rows", row,
                     eddy_file_row_count(query->file));
}

static eddy_status check_options(const eddy_scan_options *options, eddy_error *err) {
    if (!options->has_outputs && (options->outputs != NULL || options->output_count > 0))
        return eddy_fail(err, EDDY_EINVAL, "outputs is set, but has_outputs is not");
    if (!options->has_rows && (options->rows != NULL || options->row_range_count > 0))
        return eddy_fail(err, EDDY_EINVAL, "rows is set, but has_rows is not");
    if (!options->has_limit && options->limit > 0)
        return eddy_fail(err, EDDY_EINVAL, "limit is set, but has_limit is not");
    if ((options->output_count > 0 && options->outputs == NULL) ||
        (options->row_range_count > 0 && options->rows == NULL) ||
        (options->deleted_row_count > 0 && options->deleted_rows == NULL))
        return eddy_fail(err, EDDY_EINVAL, "an option has a count but no items");
    if ((unsigned)options->strings > EDDY_STRINGS_VIEW)
        return eddy_fail(err, EDDY_EINVAL, "there is no form of strings number %d",
                         (int)options->strings);
    return EDDY_OK;
}

// Afterwards `rows` is NULL exactly if all rows are wanted.
static eddy_status copy_row_lists(eddy_query *query, eddy_error *err) {
    eddy_scan_options *options = &query->options;
    uint64_t row_count = eddy_file_row_count(query->file);
    eddy_row_range *ranges =
        eddy_arena_zeroed(&query->arena, options->row_range_count, sizeof *ranges);
    uint64_t *deleted =
        eddy_arena_zeroed(&query->arena, options->deleted_row_count, sizeof *deleted);
    if (ranges == NULL || deleted == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < options->row_range_count; i++) {
        eddy_row_range range = options->rows[i];
        if (range.start > range.stop)
            return eddy_fail(err, EDDY_EINVAL,
                             "the rows %" PRIu64 "..%" PRIu64 " end before they start", range.start,
                             range.stop);
        if (range.stop > row_count)
            return refuse_row(query, EDDY_MAX(range.start, row_count), err);
        if (count > 0 && ranges[count - 1].stop == range.start)
            ranges[count - 1].stop = range.stop;
        else if (range.start < range.stop)
            ranges[count++] = range;
    }
    options->rows = options->has_rows ? ranges : NULL;
    options->row_range_count = count;

    eddy_copy(deleted, options->deleted_rows, options->deleted_row_count * sizeof *deleted);
    EDDY_TRY(sort_rows(deleted, options->deleted_row_count, query->file->context, err));
    options->deleted_rows = deleted;
    if (options->deleted_row_count > 0 && deleted[options->deleted_row_count - 1] >= row_count)
        return refuse_row(query, deleted[options->deleted_row_count - 1], err);
    return EDDY_OK;
}

static eddy_status add_filter(eddy_term **all, eddy_query *query, const eddy_expr *expr,
                              const eddy_columns *columns, eddy_error *err) {
    eddy_array *condition = NULL;
    EDDY_TRY(eddy_bind_filter(&condition, expr, columns, err));
    EDDY_TRY(eddy_array_tie(&query->arena, condition, err));
    eddy_term *term = NULL;
    EDDY_TRY(eddy_lower(&term, &query->terms, condition, EDDY_PART_TRUTH, err));
    return eddy_term_binary(all, &query->terms, EDDY_OP_AND, *all, term, err);
}

static bool can_move(const eddy_term *term) {
    return !term->can_fail && !term->is_unguarded;
}

// A test of numbers that goes down to the encodings is the cheapest, and a pattern the dearest.
static int cost_class(const eddy_term *term) {
    if (term->predicate != NULL && term->predicate->kind == EDDY_PREDICATE_LIKE)
        return 2;
    return term->op == EDDY_OP_LOAD_TEST ? 0 : 1;
}

bool eddy_stages_may_swap(const eddy_stage *left, const eddy_stage *right) {
    return can_move(left->term) && can_move(right->term) &&
           cost_class(left->term) == cost_class(right->term);
}

// A conjunct that can fail stays behind all of its guards. The others may pass it.
static eddy_status add_stage(eddy_query *query, eddy_term *term, eddy_error *err) {
    if (query->stages.count == MAX_STAGES) {
        eddy_term **last = &query->stages.items[MAX_STAGES - 1].term;
        return eddy_term_binary(last, &query->terms, EDDY_OP_AND, *last, term, err);
    }
    EDDY_TRY(eddy_list_push(&query->arena, &query->stages, err, (eddy_stage){.term = term}));
    eddy_stage *stages = query->stages.items;
    for (size_t i = query->stages.count - 1;
         i > 0 && can_move(term) && cost_class(stages[i - 1].term) > cost_class(term); i--) {
        stages[i].term = stages[i - 1].term;
        stages[i - 1].term = term;
    }
    return EDDY_OK;
}

static eddy_status compile_filter(eddy_query *query, const eddy_columns *columns, eddy_error *err) {
    eddy_term *all = NULL;
    EDDY_TRY(eddy_term_bit(&all, &query->terms, true, err));
    if (query->options.where != NULL) {
        eddy_expr *parsed = NULL;
        EDDY_TRY(eddy_expr_parse(&parsed, query->file->context, query->options.where, err));
        eddy_status status = add_filter(&all, query, parsed, columns, err);
        eddy_expr_release(parsed);
        EDDY_TRY(status);
    }
    if (query->options.filter != NULL)
        EDDY_TRY(add_filter(&all, query, query->options.filter, columns, err));

    if (all->op == EDDY_OP_AND) {
        EDDY_TRY(eddy_term_operands(&query->terms, all, err));
        for (size_t i = 0; i < all->operand_count; i++)
            EDDY_TRY(add_stage(query, all->operands[i], err));
    } else if (all->op != EDDY_OP_TRUE) {
        EDDY_TRY(add_stage(query, all, err));
    }
    for (size_t i = 0; i < query->stages.count; i++) {
        eddy_stage *stage = &query->stages.items[i];
        EDDY_TRY(eddy_schedule(&stage->program, &query->terms, &stage->term, 1, err));
    }
    return EDDY_OK;
}

static eddy_status bind_outputs(eddy_query *query, const eddy_columns *columns, eddy_error *err) {
    const eddy_scan_options *options = &query->options;
    eddy_select_list list = {0};
    const char *text = options->select == NULL && !options->has_outputs ? "*" : options->select;
    EDDY_TRY(eddy_bind_outputs(&list, &query->arena, text, options->outputs, options->output_count,
                               columns, err));
    query->outputs = eddy_arena_zeroed(&query->arena, list.count, sizeof *query->outputs);
    eddy_field *fields = eddy_arena_zeroed(&query->arena, list.count, sizeof *fields);
    if (query->outputs == NULL || fields == NULL)
        return eddy_fail_memory(err);
    query->output_count = list.count;
    for (size_t i = 0; i < list.count; i++) {
        query->outputs[i].item = list.items[i];
        fields[i] = (eddy_field){list.items[i].name, list.items[i].dtype};
    }
    query->is_aggregate = list.aggregate_count > 0;
    if (query->is_aggregate)
        EDDY_TRY(eddy_query_plan_totals(query, &list, err));
    EDDY_TRY(eddy_query_find_fields(query, err));
    for (size_t i = 0; i < list.count && options->keep_dictionaries && !query->is_aggregate; i++) {
        const struct ArrowSchema *field = query->outputs[i].field;
        if (field == NULL || eddy_field_values(field) == field)
            EDDY_TRY(eddy_output_keep_dictionary(&query->outputs[i], &query->arena, err));
    }
    return eddy_dtype_struct(&query->dtype, query->file->context, fields, list.count, false, err);
}

static eddy_status add_group(eddy_query *query, eddy_term *const *terms, const size_t *items,
                             size_t count, eddy_error *err) {
    eddy_group group = {.items = items};
    EDDY_TRY(eddy_schedule(&group.program, &query->terms, terms, count, err));
    return eddy_list_push(&query->arena, &query->groups, err, group);
}

// Whatever is computed goes in one program, where common work is shared.
static eddy_status compile_outputs(eddy_query *query, eddy_error *err) {
    size_t count = query->output_count;
    size_t *items = eddy_arena_zeroed(&query->arena, 2 * count, sizeof *items);
    eddy_term **terms = (eddy_term **)eddy_arena_zeroed(&query->arena, count, sizeof(eddy_term *));
    if (items == NULL || terms == NULL)
        return eddy_fail_memory(err);
    size_t computed = 0;
    for (size_t i = 0; i < count; i++) {
        const eddy_select_item *item = &query->outputs[i].item;
        EDDY_TRY(eddy_lower(&terms[computed], &query->terms, item->array, EDDY_PART_VALUE, err));
        items[count + i] = i;
        if (terms[computed]->op == EDDY_OP_LOAD)
            EDDY_TRY(add_group(query, &terms[computed], &items[count + i], 1, err));
        else
            items[computed++] = i;
    }
    return computed > 0 ? add_group(query, terms, items, computed, err) : EDDY_OK;
}

eddy_status eddy_query_compile(eddy_query *out, const eddy_file *file,
                               const eddy_scan_options *options, eddy_error *err) {
    *out = (eddy_query){.file = eddy_file_retain(file),
                        .arena = {.context = file->context},
                        .terms = {.arena = &out->arena}};
    EDDY_TRY(eddy_options_copy(&out->options, sizeof out->options, options, err));
    EDDY_TRY(check_options(&out->options, err));
    EDDY_TRY(copy_row_lists(out, err));
    out->uses_column = eddy_arena_zeroed(&out->arena, file->dtype->field_count + 1, sizeof(bool));
    if (out->uses_column == NULL)
        return eddy_fail_memory(err);
    scope names = {.file = file, .is_used = out->uses_column};
    eddy_columns columns = {file->dtype, eddy_file_row_count(file), get_column, &names};
    if (out->options.row_index_name != NULL)
        EDDY_TRY(add_row_index(&columns, out, out->options.row_index_name, err));
    EDDY_TRY(compile_filter(out, &columns, err));
    EDDY_TRY(bind_outputs(out, &columns, err));
    out->options.select = out->options.where = out->options.row_index_name = NULL;
    out->options.filter = NULL;
    out->options.outputs = NULL;
    return out->is_aggregate ? EDDY_OK : compile_outputs(out, err);
}

void eddy_query_release(eddy_query *query) {
    eddy_dtype_release(query->dtype);
    eddy_arena_reset(&query->arena);
    eddy_file_release(query->file);
}
