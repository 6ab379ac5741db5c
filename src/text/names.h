// Making the names of columns distinct: a repeated one gets _1, _2 and so on.
#pragma once

#include "base/arena.h"

typedef struct eddy_name_set {
    eddy_bytes *names;
    struct eddy_name_entry *entries;
    size_t mask;
    eddy_isa isa;
} eddy_name_set;

// Starts with none of the `count` names taken. It borrows `names`, and lives in `scratch`.
eddy_status eddy_name_set_start(eddy_name_set *out, eddy_bytes *names, size_t count,
                                eddy_arena *scratch, eddy_error *err);

// Takes name `index` if it is free, so that it cannot be made up for an earlier column.
void eddy_name_set_reserve(eddy_name_set *set, size_t index);

// Takes name `index`. If another column has it, replaces it with a free one in `arena`.
eddy_status eddy_name_set_claim(eddy_name_set *set, size_t index, eddy_arena *arena,
                                eddy_error *err);

// The index that has taken `name`, or SIZE_MAX.
size_t eddy_name_set_find(const eddy_name_set *set, eddy_bytes name);
