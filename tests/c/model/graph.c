#include "model/graph.h"

#include <stdio.h>

#include "model/check.h"
#include "model/store.h"

enum {
    MAX_NODES = 1024
};

static struct {
    const node *nodes[MAX_NODES];
    size_t count;
    const char *applying;
} graph;

const operation *operation_at(size_t index) {
    static const operation *all[128];
    const operation *lists[] = {ROW_OPERATIONS,    LOGIC_OPERATIONS, NUMBER_OPERATIONS,
                                CAST_OPERATIONS,   TEXT_OPERATIONS,  TIME_OPERATIONS,
                                STRUCT_OPERATIONS, LIST_OPERATIONS,  VARIANT_OPERATIONS};
    if (all[0] != NULL)
        return all[index];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const operation *next = lists[i]; next->name != NULL; next++)
            all[count++] = next;
    }
    return all[index];
}

const operation *operation_named(const char *name) {
    size_t index = 0;
    while (strcmp(operation_at(index)->name, name) != 0)
        index++;
    return operation_at(index);
}

static void print_node(const node *shown) {
    fprintf(stderr, "#%zu = %s(", shown->number, shown->name);
    for (size_t i = 0; shown->arguments[i] != NULL; i++)
        fprintf(stderr, "%s#%zu", i > 0 ? ", " : "", shown->arguments[i]->number);
    fprintf(stderr, ") options %d %d %d: %zu rows of %s\n   ", shown->options[0], shown->options[1],
            shown->options[2], shown->rows.length, type_text(shown->rows.dtype));
    for (size_t i = 0; i < smaller(shown->rows.length, 4); i++)
        fprintf(stderr, " %.70s;", cell_text(shown->rows.cells[i]));
    fputc('\n', stderr);
}

static void mark_needed(bool *is_needed, const node *user) {
    is_needed[user->number] = true;
    for (size_t i = 0; user->arguments[i] != NULL; i++)
        mark_needed(is_needed, user->arguments[i]);
}

static void print_graph(void) {
    size_t row = 0;
    const node *root = checked_node(&row);
    if (root == NULL && graph.count == 0)
        return;
    if (root == NULL) {
        fprintf(stderr, "That was while applying %s.\n", graph.applying);
        root = graph.nodes[graph.count - 1];
        row = SIZE_MAX;
    }
    bool is_needed[MAX_NODES] = {0};
    mark_needed(is_needed, root);
    for (size_t i = 0; i <= root->number; i++) {
        if (!is_needed[i])
            continue;
        print_node(graph.nodes[i]);
        if (row < graph.nodes[i]->rows.length)
            fprintf(stderr, "    row %zu: %s\n", row, cell_text(graph.nodes[i]->rows.cells[row]));
    }
    char tree[4000];
    eddy_array_format_tree(tree, sizeof tree, root->array);
    fprintf(stderr, "%s\n", tree);
}

void start_graph(void) {
    graph.count = 0;
    graph.applying = "nothing";
    set_checked_node(NULL);
    trial_on_failure(print_graph);
}

static node *keep(node made, const char *name) {
    assert_true(graph.count < MAX_NODES);
    node *kept = NEW(node, 1);
    *kept = made;
    kept->name = made.name != NULL ? made.name : name;
    kept->number = graph.count;
    graph.nodes[graph.count++] = kept;
    check_metadata(kept);
    return kept;
}

const node *add_stored(eddy_array *array, column rows) {
    return keep((node){.array = array, .rows = rows}, "stored");
}

const node *add_leaf(column rows) {
    return add_stored(store(rows, (unsigned)draw(4)), rows);
}

const node *add_constant(cell row, type dtype, size_t length) {
    column rows = new_column(nullable_if(dtype, is_nullable(dtype) || is_null(row)), length);
    for (size_t i = 0; i < length; i++)
        rows.cells[i] = row;
    return keep((node){.array = constant_of(row, dtype, length), .rows = rows}, "constant");
}

const node *add_node(node made) {
    const node *kept = keep(made, graph.applying);
    check_node(kept);
    return kept;
}

const node *apply(const operation *chosen, const node *first) {
    const char *outer = graph.applying;
    graph.applying = chosen->name;
    const node *result = chosen->apply(first);
    if (result != NULL)
        tally(chosen->name);
    graph.applying = outer;
    return result;
}

// A random node that fits, cut to `length` if it is longer; or NULL.
static const node *find_node(bool (*takes)(type), type same, size_t length) {
    const node *found = NULL;
    for (size_t i = 0, seen = 0; i < graph.count; i++) {
        const node *next = graph.nodes[i];
        if (next->rows.length < length || next->is_final ||
            !(same != NULL ? is_same_type(next->rows.dtype, same) : takes(next->rows.dtype)))
            continue;
        found = one_in(++seen) ? next : found;
    }
    if (found == NULL || found->rows.length == length)
        return found;
    return slice_node(found, draw(found->rows.length - length + 1), length);
}

const node *operand(bool (*takes)(type), size_t length) {
    const node *found = one_in(4) ? NULL : find_node(takes, NULL, length);
    return found != NULL ? found : add_leaf(draw_column(draw_type(takes), length));
}

const node *operand_near(column near) {
    size_t choice = draw(10);
    if (choice < 4) {
        cell row = one_in(15) ? NULL_CELL : draw_value_near(near);
        return add_constant(row, nullable_if(near.dtype, one_in(4)), near.length);
    }
    const node *found = choice < 7 ? find_node(NULL, near.dtype, near.length) : NULL;
    if (found != NULL)
        return found;
    bool nullable = one_in(2);
    return add_leaf(one_in(2) ? draw_column_near(near, nullable)
                              : draw_column(nullable_if(near.dtype, nullable), near.length));
}

const node *draw_condition(size_t length) {
    if (one_in(3))
        return apply(operation_named("compare"), operand(is_flat, length));
    return operand(is_bool, length);
}

const node *draw_integers(int64_t least, int64_t greatest, size_t length) {
    if (one_in(8))
        return operand(is_integer, length);
    column rows = new_column(eddy_dtype_primitive(EDDY_I64, one_in(2)), length);
    bool is_constant = one_in(2);
    for (size_t i = 0; i < length; i++)
        rows.cells[i] =
            i > 0 && is_constant ? rows.cells[0] : int_cell(draw_between(least, greatest));
    rows.dtype = draw_holding_type(rows, 0);
    if (is_constant && length > 0)
        return add_constant(rows.cells[0], rows.dtype, length);
    scatter_nulls(rows);
    return add_leaf(rows);
}

static const operation *draw_operation(void) {
    static size_t total;
    for (size_t i = 0, sum = 0; total == 0; i++) {
        sum += operation_at(i)->weight;
        total = operation_at(i + 1) == NULL ? sum : 0;
    }
    size_t index = 0;
    for (size_t left = draw(total); left >= operation_at(index)->weight; index++)
        left -= operation_at(index)->weight;
    return operation_at(index);
}

const node *grow_graph(const node *latest, size_t length) {
    const operation *chosen = draw_operation();
    if (latest == NULL || latest->is_final || one_in(6))
        return apply(chosen, operand(chosen->takes, length));
    while (!chosen->takes(latest->rows.dtype))
        chosen = draw_operation();
    return apply(chosen, latest);
}

cell cell_of_outcomes(unsigned outcomes) {
    if (outcomes == CAN_BE_TRUE || outcomes == CAN_BE_FALSE)
        return bool_cell(outcomes == CAN_BE_TRUE);
    return (cell){.outcomes = (uint8_t)outcomes};
}

cell after(cell earlier, cell row) {
    row.may_fail |= earlier.may_fail;
    row.validity_may_fail |= earlier.may_fail;
    return row;
}

// With a condition that is not settled, only what both sides agree on is. An engine need not see
// that they do: the condition's failure stays possible.
cell choose(cell condition, cell if_true, cell if_false) {
    if (condition.outcomes == CAN_BE_TRUE)
        return after(condition, if_true);
    if (!(condition.outcomes & CAN_BE_TRUE))
        return after(condition, if_false);
    cell either = {.outcomes = if_true.outcomes | if_false.outcomes};
    if (is_settled(if_true) && is_settled(if_false) && matches(if_true, if_false))
        either = if_true;
    else if (either.outcomes == CAN_BE_TRUE)
        either.outcomes = CAN_BE_VALID;
    // Two nested values may agree in the one field that is asked for later.
    bool has_items = if_true.value != NULL && if_true.value->tag >= TAG_ITEMS;
    either.may_fail = whole_failures(if_true) | whole_failures(if_false) | has_items;
    either.validity_may_fail = if_true.validity_may_fail | if_false.validity_may_fail;
    return after(condition, either);
}

cell strict_row(const strict_call *call, const cell *arguments, size_t count) {
    cell inputs = {0};
    bool has_null = false;
    bool are_settled = true;
    bool are_items_settled = true;
    for (size_t k = 0; k < count; k++) {
        inputs.outcomes |= arguments[k].outcomes;
        inputs.may_fail |=
            call->ignores_items ? arguments[k].may_fail : whole_failures(arguments[k]);
        inputs.validity_may_fail |= arguments[k].validity_may_fail;
        has_null |= is_null(arguments[k]);
        are_settled &= is_settled(arguments[k]);
        are_items_settled &= call->ignores_items || is_wholly_settled(arguments[k]);
    }
    cell row = NULL_CELL;
    if (!has_null && are_settled && are_items_settled) {
        row = call->compute(arguments, call);
    } else if (!has_null) {
        // The function may have its answer before it gets to an item that fails.
        row = are_settled || (inputs.may_fail & STATUS(EDDY_OK)) ? open_cell() : (cell){0};
        row.outcomes =
            CAN_BE_VALID | (call->adds_nulls ? CAN_BE_NULL : inputs.outcomes & CAN_BE_NULL);
    }
    row.may_fail |= inputs.may_fail;
    if (!call->adds_nulls) {
        row.validity_may_fail = call->may_run ? row.may_fail : inputs.validity_may_fail;
        return row;
    }
    // An item that is picked out keeps its own validity. Other failures leave that unknown.
    row.outcomes |= is_settled(row) || call->ignores_items ? 0 : CAN_BE_NULL;
    row.validity_may_fail |= call->ignores_items ? inputs.may_fail : row.may_fail;
    return row;
}

const node *add_strict(strict_call call) {
    node made = {.array = call.array, .is_final = call.is_final};
    memcpy(made.options, call.options, sizeof made.options);
    size_t count = 0;
    for (; count < COUNT_OF(call.arguments) && call.arguments[count] != NULL; count++) {
        made.arguments[count] = call.arguments[count];
        if (is_nullable(call.arguments[count]->rows.dtype))
            call.dtype = nullable_if(call.dtype, true);
    }
    if (count == 0)
        trial_fail("a strict call has no arguments");
    made.rows = new_column(call.dtype, made.arguments[0]->rows.length);
    for (size_t i = 0; i < made.rows.length; i++) {
        cell arguments[COUNT_OF(call.arguments)];
        for (size_t k = 0; k < count; k++)
            arguments[k] = call.arguments[k]->rows.cells[i];
        made.rows.cells[i] = strict_row(&call, arguments, count);
    }
    return add_node(made);
}
