// Laying computed values out as the Arrow field that they were written from.
#pragma once

#include "array/array.h"
#include "arrow/fields.h"
#include "base/allowance.h"

// The form of strings that costs least to restore `field` from.
eddy_strings eddy_arrow_best_strings(const struct ArrowSchema *field);

// An array equal to `plain`, which eddy_arrow_export_plain() and then eddy_arrow_drop_offsets()
// turn into an array of `field`. It belongs to `arena`, unless it is `plain` itself. `plain` comes
// from eddy_plain_from_builder(), and `field` from eddy_record_field().
//
// Fails with EDDY_ELIMIT if the field's offsets, indices or run ends cannot reach so many rows.
eddy_status eddy_arrow_restore(eddy_array **out, eddy_arena *arena, const eddy_array *plain,
                               const struct ArrowSchema *field, eddy_error *err);

// The most bytes of strings that restoring would spell out. Views that share their bytes, and nulls
// of a fixed size, can make that far more than `plain` holds.
uint64_t eddy_arrow_restored_size(const eddy_array *plain, const struct ArrowSchema *field);

// Values of a fixed size are restored as evenly spaced binary, whose offsets Arrow does not want.
void eddy_arrow_drop_offsets(struct ArrowArray *exported, const struct ArrowSchema *field);
