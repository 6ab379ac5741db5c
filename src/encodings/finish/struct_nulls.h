// Planning the reads of a struct's fields from those of the struct itself, with no spans.
#pragma once

#include "encodings/finish/read_plan.h"

// Whether every source is a struct node, so that its fields are in the same rows as it is.
bool eddy_plan_reads_struct_nodes(const eddy_read_plan *plan);

// For such a plan: the same reads, but with blanks for the null rows. Appends the validity to
// `valid`, a builder of booleans. The new plan belongs to `binding`.
eddy_status eddy_plan_without_nulls(eddy_read_plan *out, eddy_builder *valid,
                                    const eddy_read_plan *plan, eddy_binding *binding,
                                    eddy_error *err);
