// What each release of Vortex can read. A release goes by its minor number: 36 is 0.36.
#pragma once

#include "base/status.h"
#include "eddy/dtype.h"

enum {
    EDDY_OLDEST_RELEASE = 36,
    // Release 0.36 has several faults that the writer steers around. This one is known not to.
    EDDY_FIRST_SOUND_READER = 42,
    EDDY_DEFAULT_READER = 86, // The first whose own writer targets the current core edition.
    EDDY_FIRST_READER_OF_FAR_INSTANTS = 93,
    EDDY_NEWEST_RELEASE = 95
};

// Whether `oldest_reader` and every later release read the array encoding `id`. False for all that
// is outside the core editions.
bool eddy_release_reads(unsigned oldest_reader, const char *id);

// Reads a caller's option, such as "0.60" or "0.60.1". NULL or "" gives the default, and a release
// that is newer than any we know counts as the newest.
eddy_status eddy_release_parse(unsigned *out, const char *text, eddy_error *err);

// Whether `dtype` is a date or a timestamp, and `ticks` lies near or beyond either end of the years
// -9999 to 9999. Older releases abort when they make a scalar of one, as of 9999-12-31 23:59:59.
bool eddy_is_far_instant(const eddy_dtype *dtype, int64_t ticks);
