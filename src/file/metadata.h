// The user's key-value pairs. Those that the format has no room for share one entry of Eddy's.
#pragma once

#include "base/arena.h"
#include "eddy/metadata.h"

#define EDDY_PAIRS_KEY "eddy.pairs"

// Leaves in `options` the pairs that can be entries of their own, and packs the others into `*out`,
// which is empty if there are none. Fails with EDDY_EINVAL on a key that repeats or is not UTF-8.
eddy_status eddy_metadata_pack(eddy_bytes *out, eddy_writer_options *options, eddy_arena *arena,
                               eddy_error *err);
