#include "functions/time/local.h"

#include "kernels/divide.h"

enum {
    DAYS_PER_ERA = 146097
};

eddy_status eddy_expect_temporal(const eddy_array *array, unsigned kinds, const char *name,
                                 const char *wanted, eddy_error *err) {
    if ((kinds >> array->dtype->temporal & 1) == 0)
        return eddy_fail(err, EDDY_ETYPE, "%s needs %s, not %s", name, wanted,
                         eddy_dtype_describe(array->dtype).text);
    return eddy_zone_check(array->context, array->dtype->zone, err);
}

static eddy_status open_state(eddy_call *call, eddy_error *err) {
    eddy_arena *arena = &call->binding->arena;
    eddy_bytes from = call->node->children[0]->dtype->zone, to = call->node->dtype->zone;
    eddy_local_times *times = eddy_arena_allocate(arena, sizeof *times);
    if (times == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_clock_open(&times->from, arena, from, err));
    times->to = times->from;
    if (!eddy_bytes_equal(from, to))
        EDDY_TRY(eddy_clock_open(&times->to, arena, to, err));
    *call->state = times;
    return EDDY_OK;
}

// Moves days and ticks from UTC to the zone.
static void apply_offsets(eddy_local_times *times, const int64_t *instants, eddy_time_unit unit,
                          const eddy_call *call) {
    int64_t second = eddy_ticks_per_second(unit), day = eddy_ticks_per_day(unit);
    int64_t *seconds = eddy_spare_quarter(call->spare[0], 1);
    eddy_divide_kernels_for(call->isa)->down(seconds, eddy_spare_quarter(call->spare[0], 2),
                                             instants, call->count, second);
    for (size_t row = 0; row < call->count; row++) {
        // What lies under a null would only push real times out of the cache.
        int32_t offset =
            eddy_bit_or_all(call->live, row) ? eddy_clock_offset(times->from, seconds[row]) : 0;
        int64_t ticks = times->ticks[row] + offset * second;
        // An offset may be a little over a day.
        int64_t carry = (ticks >= day) + (ticks >= 2 * day) - (ticks < 0) - (ticks < -day);
        times->offsets[row] = offset;
        times->days[row] += carry;
        times->ticks[row] = ticks - carry * day;
    }
}

eddy_status eddy_local_times_read(eddy_local_times **out, eddy_call *call, eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(open_state(call, err));
    eddy_local_times *times = *out = *call->state;
    const eddy_dtype *dtype = call->node->children[0]->dtype;
    const int64_t *values = eddy_call_i64(call, 0);
    eddy_divide_kernels_for(call->isa)->down(times->days, times->ticks, values, call->count,
                                             eddy_ticks_per_day(dtype->unit));
    if (dtype->temporal == EDDY_TEMPORAL_DATE)
        memset(times->ticks, 0, call->count * sizeof times->ticks[0]);
    if (times->from != NULL)
        apply_offsets(times, values, dtype->unit, call);
    return EDDY_OK;
}

// The offset at which the result's zone shows `local` seconds. Fails or nulls the row by policy.
static int64_t resolve(eddy_local_times *times, eddy_call *call, size_t row, int64_t local,
                       eddy_clock_policies policies) {
    int64_t instants[2];
    size_t count = eddy_clock_instants(times->to, local, instants);
    if (count == 1)
        return local - instants[0];
    if (count == 2 && policies.keeps_offset &&
        (local - times->offsets[row] == instants[0] || local - times->offsets[row] == instants[1]))
        return times->offsets[row];
    eddy_clock_policy policy = count == 2 ? policies.repeated : policies.skipped;
    if (policy == EDDY_CLOCK_NULL)
        eddy_bit_put(call->valid_storage, row, false);
    else if (policy == EDDY_CLOCK_RAISE)
        eddy_call_fail(call, row, EDDY_EINVAL,
                       count == 2 ? "the zone's clocks show this time twice"
                                  : "the zone's clocks skip this time");
    if (count == 2)
        return local - instants[policy == EDDY_CLOCK_LATEST];
    return policy == EDDY_CLOCK_EARLIEST ? eddy_clock_offset(times->to, instants[0])
                                         : local - instants[0];
}

// Moves ticks from the zone to UTC. They may then lie outside their day.
static void remove_offsets(eddy_local_times *times, eddy_call *call, eddy_clock_policies policies) {
    // Clocks do the same every 400 years, and nearer times leave the sums below room.
    const int64_t farthest = (int64_t)DAYS_PER_ERA << 20;
    int64_t second = eddy_ticks_per_second(call->node->dtype->unit);
    int64_t *seconds = eddy_spare_quarter(call->spare[0], 1);
    eddy_divide_kernels_for(call->isa)->down(seconds, eddy_spare_quarter(call->spare[0], 2),
                                             times->ticks, call->count, second);
    for (size_t row = 0; row < call->count; row++) {
        if (!eddy_bit_or_all(call->live, row))
            continue;
        int64_t day = times->days[row];
        if (EDDY_UNLIKELY(day > farthest || day < -farthest))
            day = day % DAYS_PER_ERA + (day < 0 ? -farthest : farthest);
        int64_t local = day * EDDY_SECONDS_PER_DAY + seconds[row];
        times->ticks[row] -= resolve(times, call, row, local, policies) * second;
    }
}

eddy_vector eddy_local_times_write(eddy_local_times *times, eddy_call *call,
                                   eddy_clock_policies policies) {
    const eddy_dtype *dtype = call->node->dtype;
    bool adds_nulls = policies.repeated == EDDY_CLOCK_NULL || policies.skipped == EDDY_CLOCK_NULL;
    if (adds_nulls)
        memcpy(call->valid_storage, &EDDY_ALL_BITS, sizeof EDDY_ALL_BITS);
    if (times->to != NULL)
        remove_offsets(times, call, policies);

    int64_t day = eddy_ticks_per_day(dtype->unit);
    bool is_narrow = dtype->lane == EDDY_LANE_I32;
    for (size_t row = 0; row < call->count; row++) {
        eddy_i128 value = (eddy_i128)times->days[row] * day + times->ticks[row];
        int64_t stored = is_narrow ? (int32_t)value : (int64_t)value;
        if (is_narrow)
            ((int32_t *)call->storage)[row] = (int32_t)stored;
        else
            ((int64_t *)call->storage)[row] = stored;
        if (EDDY_UNLIKELY(stored != value) &&
            (!adds_nulls || eddy_bit_get(call->valid_storage, row)))
            eddy_call_fail(call, row, EDDY_EOVERFLOW, EDDY_TIME_OVERFLOW);
    }
    eddy_vector result = eddy_vector_flat(dtype->lane, call->storage, call->count);
    result.valid = adds_nulls ? call->valid_storage : NULL;
    return result;
}

// Whole eras of 400 years come off days that are beyond the kernels, and go back on the years.
static eddy_vector distant_fields(const eddy_vector *days, eddy_civil_field field, void *room,
                                  const eddy_call *call) {
    int64_t *eras = eddy_spare_quarter(room, 2), *rests = eddy_spare_quarter(room, 3);
    const int64_t *wide = eddy_integers_in(EDDY_LANE_I64, days, eddy_spare_quarter(room, 1), call);
    eddy_divide_kernels_for(call->isa)->down(eras, rests, wide, call->count, DAYS_PER_ERA);
    int32_t *near = eddy_spare_quarter(room, 1), *fields = eddy_spare_quarter(room, 3);
    eddy_move_kernels_for(call->isa)->convert(near, EDDY_LANE_I32, rests, EDDY_LANE_I64,
                                              call->count);
    eddy_civil_kernels_for(call->isa)->field[field](fields, near, call->count);
    if (field != EDDY_CIVIL_YEAR && field != EDDY_CIVIL_ISO_YEAR)
        return eddy_vector_flat(EDDY_LANE_I32, fields, call->count);
    for (size_t row = 0; row < call->count; row++)
        eras[row] = 400 * eras[row] + fields[row];
    return eddy_vector_flat(EDDY_LANE_I64, eras, call->count);
}

eddy_vector eddy_civil_fields(const eddy_vector *days, eddy_civil_field field, void *room,
                              const eddy_call *call) {
    if (eddy_lane_size(days->lane) >= 4 && eddy_magnitude_bits(days, call) > EDDY_CIVIL_DAY_BITS)
        return distant_fields(days, field, room, call);
    const int32_t *near = eddy_integers_in(EDDY_LANE_I32, days, eddy_spare_quarter(room, 1), call);
    int32_t *fields = eddy_spare_quarter(room, 3);
    eddy_civil_kernels_for(call->isa)->field[field](fields, near, call->count);
    return eddy_vector_flat(EDDY_LANE_I32, fields, call->count);
}
