// Hive partition folders, such as `year=2024`, as a table with a row for each file.
#pragma once

#include "array/array.h"
#include "file/paths/expand.h"

typedef struct eddy_partition_key {
    eddy_field field;
    eddy_bytes *texts;    // By file, decoded. `data` is NULL for a null.
    eddy_scalar **values; // By file.
} eddy_partition_key;

// All of it lives in `arena`.
typedef struct eddy_partitions {
    eddy_arena *arena;
    eddy_path_list paths;
    EDDY_LIST(eddy_partition_key) keys;
} eddy_partitions;

// Finds the keys in `paths`, and infers their types.
eddy_status eddy_partitions_read(eddy_partitions *partitions, eddy_error *err);

// Whether the two are the same apart from ASCII case, as names are in SQL.
bool eddy_partition_names_match(eddy_bytes left, eddy_bytes right);

// Gives a key another name and type, and converts its values from their texts as CAST does.
eddy_status eddy_partitions_convert(eddy_partitions *partitions, eddy_partition_key *key,
                                    eddy_field field, eddy_error *err);

// Sets `is_kept`, by file, to whether `filter` might be true for some row of it.
eddy_status eddy_partitions_prune(bool *is_kept, const eddy_partitions *partitions,
                                  const eddy_expr *filter, eddy_error *err);
