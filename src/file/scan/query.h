// A query: what a scan asks for, checked and compiled once for all of its threads.
#pragma once

#include "array/builder.h"
#include "engine/aggregate.h"
#include "expr/bind.h"
#include "file/file.h"
#include "file/scan/prune.h"

// One conjunct of the filter. Each runs over a whole split before the next one's columns are read.
typedef struct eddy_stage {
    eddy_term *term;
    eddy_program program;
    eddy_row_ranges doubtful; // Elsewhere statistics show that every row passes.
    bool has_bound;           // A dynamic one, so each split is pruned again.
} eddy_stage;

// Items that are computed together. A bare column is alone, so that its cursors stay in cache.
typedef struct eddy_group {
    eddy_program program;
    const size_t *items;
} eddy_group;

typedef struct eddy_output {
    eddy_select_item item;
    const eddy_array *dictionary;    // If set, `item.array` holds i32 codes into these values.
    uint64_t stored_value_count;     // Before repeats and nulls were dropped from them.
    const uint32_t *new_codes;       // If any were: what each stored code becomes.
    const struct ArrowSchema *field; // What the file records of a bare column, if anything.
    eddy_strings strings;            // The form that its strings are computed in.
} eddy_output;

// One of the aggregates in a select list.
typedef struct eddy_total {
    eddy_select_aggregate *call;
    eddy_scalar *answer; // If statistics settle it.
    size_t state_offset; // Among the states of all of them.
} eddy_total;

typedef struct eddy_query {
    eddy_file *file;
    eddy_arena arena;
    eddy_terms terms;
    eddy_scan_options
        options; // Without its strings. Its lists are copies, the deleted rows sorted.
    const eddy_dtype *dtype;
    bool *uses_column;
    eddy_output *outputs;
    size_t output_count;
    bool is_aggregate; // The outputs are one row, made from the totals.
    eddy_total *totals;
    size_t total_count;
    eddy_passes passes;   // In the place of groups.
    bool has_fields;      // Some output has one.
    bool workers_restore; // Batches are bound for Arrow, so workers lay them out as the fields.
    eddy_bytes metadata;  // Of the Arrow schema.
    size_t states_size;
    EDDY_LIST(eddy_stage) stages;
    EDDY_LIST(eddy_group) groups;
    eddy_row_ranges open; // The rows that pruning leaves.
} eddy_query;

// The query must not move afterwards. Release it whether or not this succeeds.
eddy_status eddy_query_compile(eddy_query *out, const eddy_file *file,
                               const eddy_scan_options *options, eddy_error *err);
void eddy_query_release(eddy_query *query);

// Whether two conjuncts cost about the same, and neither can fail.
bool eddy_stages_may_swap(const eddy_stage *left, const eddy_stage *right);

// The reading that comes before any split: zone maps, and dictionaries that are kept. The query is
// constant afterwards.
eddy_status eddy_query_prepare(eddy_query *query, eddy_counters *counters, eddy_error *err);

// If the file stores the output's column under dictionaries, makes the output its codes.
eddy_status eddy_output_keep_dictionary(eddy_output *output, eddy_arena *arena, eddy_error *err);

// Reads the values of such an output, once, before any split.
eddy_status eddy_output_read_dictionary(eddy_output *output, eddy_query *query,
                                        eddy_binding *binding, eddy_error *err);

// Makes its column from a split's codes, which this changes.
eddy_status eddy_output_dictionary_column(eddy_array **out, const eddy_output *output,
                                          eddy_builder *codes, eddy_binding *binding,
                                          eddy_error *err);

// totals.c

// Lays out the states of the list's aggregates, and plans those that statistics do not settle.
eddy_status eddy_query_plan_totals(eddy_query *query, const eddy_select_list *list,
                                   eddy_error *err);

// `states` is zeroed memory of `states_size` from the context, or NULL. This frees it too.
void eddy_query_release_states(const eddy_query *query, void *states);

// Adds the `later` states, and says whether no further row can matter.
eddy_status eddy_query_merge_states(bool *is_settled, const eddy_query *query, void *states,
                                    const void *later, eddy_error *err);

// Computes the one row of each output. The query owns them.
eddy_status eddy_query_finish_totals(eddy_array **columns, eddy_query *query, const void *states,
                                     eddy_error *err);
