// Comparing what the library computes with the model's rows.
#pragma once

#include "model/aggregate.h"
#include "model/graph.h"

// The dtype, the length and the kind of validity. What the kind says is then known of rows that
// fail, too.
void check_metadata(node *checked);

// The values, the validity alone, and single rows: each must fail if and only if the model says so.
void check_node(const node *checked);

// Serializes the array, reads it back, and compares that.
void check_round_trip(const node *checked);

// One aggregate, if it applies: of the whole array, or by groups, batches and merges.
void check_aggregate(const node *checked, eddy_aggregation aggregation);

// The node's rows that cannot fail, as a filter of it.
node safe_rows(const node *whole);

// What some rows together demand of a call that computes them.
typedef struct verdict {
    statuses may_fail;
    bool must_fail;
    size_t row; // One that must fail.
} verdict;

void judge_row(verdict *all, size_t row, statuses may_fail, bool is_settled_enough);
verdict judge_values(column rows);
verdict judge_validity(column rows);
// Fails the trial if `status` goes against the verdict. Returns whether the call succeeded.
bool expect_verdict(eddy_status status, verdict expected, const char *what);

// The node that a failure is about, or NULL, and the row, or SIZE_MAX.
const node *checked_node(size_t *row);
void set_checked_node(const node *checked);
