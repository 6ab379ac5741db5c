// A graph of lazy arrays, each beside the rows that the model says it has.
#pragma once

#include "model/bridge.h"
#include "model/draw.h"

enum {
    MAX_ARGUMENTS = 8
};

typedef struct node {
    eddy_array *array;
    column rows;
    const struct node *arguments[MAX_ARGUMENTS]; // Up to the first NULL.
    int options[3];
    // Nothing is built on it: the model knows its values only roughly, or they will change.
    bool is_final;
    const char *name; // Set when it is added.
    size_t number;
} node;

// One function, or one way of moving rows.
typedef struct operation {
    const char *name;
    bool (*takes)(type dtype);
    // Chooses the other arguments and the options. Gives NULL if it could make nothing.
    const node *(*apply)(const node *first);
    unsigned weight;
} operation;

// NULL past the last.
const operation *operation_at(size_t index);
const operation *operation_named(const char *name);

// Starts an empty graph, which a failure of the trial prints.
void start_graph(void);
// Adds the operation's result, and whatever else it needs. Each new node is checked at once.
const node *apply(const operation *chosen, const node *first);
// Applies a random operation, most often to `latest`, which may be NULL.
const node *grow_graph(const node *latest, size_t length);

const node *add_stored(eddy_array *array, column rows);
const node *add_leaf(column rows);
const node *add_constant(cell row, type dtype, size_t length);

// What follows is for the operations. Each list ends with an empty one.
extern const operation ROW_OPERATIONS[], LOGIC_OPERATIONS[], NUMBER_OPERATIONS[], CAST_OPERATIONS[],
    TEXT_OPERATIONS[], TIME_OPERATIONS[], STRUCT_OPERATIONS[], LIST_OPERATIONS[],
    VARIANT_OPERATIONS[];

const node *add_node(node made);

// Each gives a constant, a new leaf, or a node that is in the graph already.
const node *operand(bool (*takes)(type), size_t length);
const node *operand_near(column near);
const node *draw_condition(size_t length);
// Integers of any type, mostly from `least` to `greatest`.
const node *draw_integers(int64_t least, int64_t greatest, size_t length);

const node *slice_node(const node *whole, size_t start, size_t length);

// A function that is null where an argument is.
typedef struct strict_call {
    eddy_array *array;
    type dtype; // Made nullable if an argument is.
    const node *arguments[3];
    // Gets arguments that are valid and settled.
    cell (*compute)(const cell *arguments, const struct strict_call *call);
    int options[3];
    const void *extra;
    bool adds_nulls;
    bool may_run;       // It adds no nulls here, but may compute its values to find that out.
    bool ignores_items; // `compute` can do with items that are not settled.
    bool is_final;
} strict_call;

const node *add_strict(strict_call call);
cell strict_row(const strict_call *call, const cell *arguments, size_t count);

// The row, as it is when `earlier` had to be computed to get to it.
cell after(cell earlier, cell row);
// `if_true` where the condition is true, and otherwise `if_false`.
cell choose(cell condition, cell if_true, cell if_false);
// A row that is one of these outcomes.
cell cell_of_outcomes(unsigned outcomes);

// The operations' rules that aggregates and other operations need too.
cell cast_row(cell row, type from, type to);
bool can_cast(type from, type to);
type sum_type(type dtype);
// Of the rows that are not null. A total that does not fit gives a failed row.
cell sum_of(const cell *rows, size_t count, type dtype);
