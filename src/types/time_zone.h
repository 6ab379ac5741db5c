// Time zones: fixed offsets, and the rules in the system's TZif files.
#pragma once

#include "base/context.h"

enum {
    EDDY_MAX_UTC_OFFSET = 26 * 3600 // No zone's offset is further from zero.
};

// Immutable, so it may be shared between threads.
typedef struct eddy_time_zone eddy_time_zone;

// `name` is "UTC", an offset such as "+05:30", or an IANA name such as "Europe/Paris". Fails with
// EDDY_EINVAL if the system has no such zone. The zone does not retain the context.
eddy_status eddy_time_zone_open(eddy_time_zone **out, eddy_context *context, eddy_bytes name,
                                eddy_error *err);

// From the contents of a TZif file, which it does not keep.
eddy_status eddy_time_zone_parse(eddy_time_zone **out, eddy_context *context, eddy_bytes file,
                                 eddy_error *err);

void eddy_time_zone_free(eddy_time_zone *zone);

// Instants are seconds since 1970 in UTC, and offsets are seconds east of UTC.
int32_t eddy_time_zone_offset(const eddy_time_zone *zone, int64_t instant);

// An instant after `instant` before which the offset stays the same, or INT64_MAX.
int64_t eddy_time_zone_next_change(const eddy_time_zone *zone, int64_t instant);

// The instants at which the zone's clocks show `local`, earliest first. Returns how many there are:
// 2 for a repeated time, and 0 for a skipped one. For a skipped time `instants[0]` is still set, by
// the offset from before the change, so 02:30 in a gap from 02:00 to 03:00 is read as 03:30.
// Instants beyond 64 bits are clamped.
size_t eddy_time_zone_instants(const eddy_time_zone *zone, int64_t local, int64_t instants[2]);
