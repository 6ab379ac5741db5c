// One call of read_vortex in a query: its files, its columns and the filter that it was given.
#pragma once

#include <pthread.h>

#include "columns.h"
#include "paths.h"

typedef struct table table;

// What the tables of one database share.
typedef struct table_registry {
    eddy_context *library;
    pthread_mutex_t lock;
    size_t users;
    table *waiting; // Those that are bound, and have not been run.
} table_registry;

// NULL if memory is short.
table_registry *table_registry_new(eddy_context *library);
void table_registry_release(void *registry);

struct table {
    table_registry *registry;
    path_list paths;
    bool no_partitions;
    eddy_file *file;
    column *columns;
    size_t column_count;
    pthread_t planner;

    // The registry's lock guards these.
    eddy_expr *filter; // True of every row that the query can use; NULL for all rows.
    bool is_waiting;
    table *next;
};

// Opens the files. It takes `paths`, on failure too.
table *table_new(table_registry *registry, path_list paths, bool no_partitions, error_slot *err);
void table_release(void *self);

// Whether two tables give the same rows.
bool tables_are_equal(void *left, void *right);

// Takes the filter, in place of any earlier one.
void table_set_filter(table *self, eddy_expr *filter);

// Whether statistics show that a column has no nulls. If so, every run checks that again.
bool table_promise_no_nulls(table *self, size_t index);

// The files as they are now, and the filter, for one run. The caller releases both either way.
bool table_start_run(eddy_file **out_file, eddy_expr **out_filter, table *self,
                     duckdb_v2_context_handle context, error_slot *err);
