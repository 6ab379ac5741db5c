// The paths that a query names.
#pragma once

#include "api.h"

typedef struct path_list {
    char **items;
    size_t count;
} path_list;

// Takes a string or a list of them, expands `~`, and fails unless DuckDB's settings allow the
// paths to be used. `*out` must be released either way.
bool path_list_init(path_list *out, duckdb_v2_value_handle argument,
                    duckdb_v2_context_handle context, error_slot *err);
void path_list_release(path_list *paths);

bool path_lists_are_equal(const path_list *left, const path_list *right);
bool path_list_has_url(const path_list *paths);

// Eddy does its own I/O, so it has to ask whether DuckDB would have been allowed to.
bool check_access(const char *path, duckdb_v2_context_handle context, error_slot *err);
