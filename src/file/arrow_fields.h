// Giving a query's bare columns the Arrow fields that their files record.
#pragma once

#include "file/scan/query.h"

// Sets the `field` and `strings` of each output, and the query's `metadata`, and settles its
// default strings. Fails with EDDY_ETYPE where files store different types alike.
eddy_status eddy_query_find_fields(eddy_query *query, eddy_error *err);

// A batch with its columns laid out as their fields. Fails as eddy_arrow_restore() does.
eddy_status eddy_batch_restore(eddy_array **out, const eddy_query *query, const eddy_array *batch,
                               eddy_error *err);

// The same for up to `*most` rows from `start` on. It is lowered until the fields can hold that
// many.
eddy_status eddy_batch_restore_part(eddy_array **out, const eddy_query *query,
                                    const eddy_array *batch, uint64_t start, uint64_t *most,
                                    eddy_error *err);

// Exports a batch that needs no restoring, or has had it.
eddy_status eddy_batch_export(struct ArrowArray *out, const eddy_query *query,
                              const eddy_array *batch, eddy_error *err);
