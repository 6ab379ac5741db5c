// Binding SQL text and expressions to the columns of a table, as lazy arrays.
#pragma once

#include "array/function.h"
#include "eddy/scan.h"
#include "functions/aggregates/aggregator.h"

// Columns are asked for one at a time, since a file opens only those that are used.
typedef struct eddy_columns {
    const eddy_dtype *dtype; // A struct, which names them.
    uint64_t length;
    // Lends column `index`. The same index gives the same array.
    eddy_status (*get)(const eddy_array **out, void *owner, size_t index, eddy_error *err);
    void *owner;
} eddy_columns;

typedef struct eddy_table_columns {
    const eddy_array *table;
    eddy_arena *arena; // Owns the fields that were asked for.
} eddy_table_columns;

// The fields of a struct array. It fills in `lender`, which must outlive `*out`.
eddy_status eddy_columns_of_table(eddy_columns *out, eddy_table_columns *lender,
                                  const eddy_array *table, eddy_arena *arena, eddy_error *err);

typedef struct eddy_select_item {
    eddy_bytes name;
    // In a list with aggregates it has one row, and can be read once they have their results.
    const eddy_array *array;
    const eddy_aggregator *aggregate; // If the item is one call of an aggregate and nothing more.
    const eddy_dtype *dtype;          // Of the result.
    size_t column;                    // For a bare column, its index plus 1; otherwise 0.
} eddy_select_item;

// A call of an aggregate, anywhere in a select list.
typedef struct eddy_select_aggregate {
    const eddy_aggregator *aggregator;
    const eddy_array *input;  // count(*) has a constant.
    eddy_bytes name;          // Of the item that it is in.
    const eddy_array *result; // For the list's user to set: one row, which the items read.
} eddy_select_aggregate;

typedef struct eddy_select_list {
    eddy_select_item *items;
    size_t count;
    eddy_select_aggregate **aggregates;
    size_t aggregate_count;
} eddy_select_list;

// Binds a select list: that of `text`, which may be NULL, and then `count` more items. `arena` owns
// the result and all that it refers to.
eddy_status eddy_bind_outputs(eddy_select_list *out, eddy_arena *arena, const char *text,
                              const eddy_named_expr *outputs, size_t count,
                              const eddy_columns *columns, eddy_error *err);

// Binds an expression that must be boolean.
eddy_status eddy_bind_filter(eddy_array **out, const eddy_expr *expr, const eddy_columns *columns,
                             eddy_error *err);
