#include "types/clock.h"

#include "base/status.h"

eddy_status eddy_zone_check(eddy_context *context, eddy_bytes name, eddy_error *err) {
    eddy_time_zone *zone = NULL;
    if (!eddy_zone_is_utc(name))
        EDDY_TRY(eddy_time_zone_open(&zone, context, name, err));
    eddy_time_zone_free(zone);
    return EDDY_OK;
}

static void free_zone(void *zone) {
    eddy_time_zone_free(zone);
}

eddy_status eddy_clock_open(eddy_clock **out, eddy_arena *arena, eddy_bytes name, eddy_error *err) {
    *out = NULL;
    if (eddy_zone_is_utc(name))
        return EDDY_OK;
    eddy_clock *clock = eddy_arena_zeroed(arena, 1, sizeof *clock);
    if (clock == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_time_zone_open(&clock->zone, arena->context, name, err));
    EDDY_TRY(eddy_arena_defer(arena, free_zone, clock->zone, err));
    *out = clock;
    return EDDY_OK;
}

// A span with two changes is not kept, and so is looked up every time.
int32_t eddy_clock_learn(eddy_clock *clock, int64_t instant) {
    const eddy_time_zone *zone = clock->zone;
    uint64_t index = (uint64_t)instant >> EDDY_CLOCK_SPAN_BITS;
    int64_t first = (int64_t)(index << EDDY_CLOCK_SPAN_BITS);
    int64_t last = first + (((int64_t)1 << EDDY_CLOCK_SPAN_BITS) - 1);
    int64_t change = EDDY_MIN(eddy_time_zone_next_change(zone, first), last);
    if (change == last || eddy_time_zone_next_change(zone, change) > last)
        clock->spans[index % EDDY_CLOCK_SPANS] = (eddy_clock_span){
            .tag = index + 1,
            .change = (uint32_t)(change - first),
            .before = eddy_time_zone_offset(zone, first),
            .after = eddy_time_zone_offset(zone, change),
        };
    return eddy_time_zone_offset(zone, instant);
}

size_t eddy_clock_instants(eddy_clock *clock, int64_t local, int64_t instants[2]) {
    int32_t offset = eddy_clock_offset(clock, local - EDDY_MAX_UTC_OFFSET);
    instants[0] = local - offset;
    if (eddy_clock_offset(clock, local + EDDY_MAX_UTC_OFFSET) == offset &&
        eddy_clock_offset(clock, instants[0]) == offset)
        return 1;
    return eddy_time_zone_instants(clock->zone, local, instants);
}
