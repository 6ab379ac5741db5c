// A time zone with a cache of its changes, for converting many instants on one thread.
#pragma once

#include "base/arena.h"
#include "types/time_zone.h"

enum {
    EDDY_CLOCK_SPAN_BITS = 22, // A span of 2^22 seconds, 48 days, seldom has two changes.
    EDDY_CLOCK_SPANS = 512     // So 68 years fit.
};

typedef struct eddy_clock_span {
    uint64_t tag;    // One more than the high bits of its instants; 0 for none.
    uint32_t change; // Where in the span `after` takes over.
    int32_t before;
    int32_t after;
} eddy_clock_span;

typedef struct eddy_clock {
    eddy_time_zone *zone;
    eddy_clock_span spans[EDDY_CLOCK_SPANS];
} eddy_clock;

// Whether a zone of this name, or none, is known to show UTC.
static inline bool eddy_zone_is_utc(eddy_bytes name) {
    return name.size == 0 || eddy_bytes_are(name, "UTC") || eddy_bytes_are(name, "+00:00") ||
           eddy_bytes_are(name, "Etc/UTC");
}

// Fails with EDDY_EINVAL unless the name is empty or the system has that zone.
eddy_status eddy_zone_check(eddy_context *context, eddy_bytes name, eddy_error *err);

// It lives as long as `arena`. Gives NULL where eddy_zone_is_utc().
eddy_status eddy_clock_open(eddy_clock **out, eddy_arena *arena, eddy_bytes name, eddy_error *err);

int32_t eddy_clock_learn(eddy_clock *clock, int64_t instant);

// As eddy_time_zone_offset().
static inline int32_t eddy_clock_offset(eddy_clock *clock, int64_t instant) {
    uint64_t index = (uint64_t)instant >> EDDY_CLOCK_SPAN_BITS;
    const eddy_clock_span *span = &clock->spans[index % EDDY_CLOCK_SPANS];
    if (span->tag != index + 1)
        return eddy_clock_learn(clock, instant);
    uint64_t within = (uint64_t)instant - (index << EDDY_CLOCK_SPAN_BITS);
    return within < span->change ? span->before : span->after;
}

// As eddy_time_zone_instants(), for a time within 2^62 of zero.
size_t eddy_clock_instants(eddy_clock *clock, int64_t local, int64_t instants[2]);
