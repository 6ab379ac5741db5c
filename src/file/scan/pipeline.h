// Running a query's splits on several threads, and handing their results over in order.
//
// The caller's thread works too, and can do everything alone. Helpers run only a few splits ahead
// of it, so memory stays bounded however slowly results are taken.
#pragma once

#include "file/scan/worker.h"

typedef struct eddy_pipeline eddy_pipeline;

// For a prepared query. The helpers work under `watch`. Release `*out` on failure too.
eddy_status eddy_pipeline_new(eddy_pipeline **out, const eddy_query *query, eddy_watch *watch,
                              eddy_error *err);

// Stops the splits that are running, and waits for them. NULL is allowed.
void eddy_pipeline_release(eddy_pipeline *pipeline);

bool eddy_pipeline_is_done(eddy_pipeline *pipeline);

// The result of the next split, with at most `limit` rows. The limit must not grow from one call to
// the next. Release the result whether or not this succeeds.
eddy_status eddy_pipeline_next(eddy_split_result *out, eddy_pipeline *pipeline, uint64_t limit,
                               eddy_error *err);
