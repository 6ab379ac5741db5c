// Random values in any lane of 8 to 64 bits, and a plain way to read them back.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "base/basics.h"
#include "support/harness.h"
#include "types/half.h"
#include "types/lane.h"

// A long double holds every 64-bit integer exactly, on x86-64 and on aarch64.
static inline long double lane_value(const void *values, eddy_lane lane, size_t index) {
    if (lane == EDDY_LANE_F16)
        return eddy_half_to_float(((const uint16_t *)values)[index]);
    if (lane == EDDY_LANE_F32)
        return ((const float *)values)[index];
    if (lane == EDDY_LANE_F64)
        return ((const double *)values)[index];
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)values + index * eddy_lane_size(lane), eddy_lane_size(lane));
    return (long double)(bits > eddy_lane_max(lane) ? bits + 2 * eddy_lane_min(lane) : bits);
}

// Half of them are edge cases. There is no room to spare, so that a sanitizer sees any overrun.
static inline void *lane_values(eddy_lane lane, size_t count, uint64_t *seed) {
    static const double FLOATS[] = {0.0, -0.0, 1.5, -1.5, INFINITY, -INFINITY, NAN, -NAN};
    size_t size = eddy_lane_size(lane);
    uint8_t *values = malloc(count * size);
    test_random_bytes(values, count * size, seed);
    for (size_t i = 0; i < count; i++) {
        uint64_t pick = test_random(seed) % 16;
        if (pick >= 8)
            continue;
        uint64_t integer = ((pick / 4) << (8 * size - 1)) + pick % 4 - 2;
        uint16_t half = eddy_half_from_double(FLOATS[pick]);
        float single = (float)FLOATS[pick];
        const void *floats[] = {&half, &single, &FLOATS[pick]};
        const void *edge = eddy_lane_is_float(lane) ? floats[lane - EDDY_LANE_F16] : &integer;
        memcpy(values + i * size, edge, size);
    }
    return values;
}

// Negative, zero or positive, with every NaN equal and greatest.
static inline int lane_order(long double left, long double right) {
    if (isnan(left) || isnan(right))
        return (isnan(left) != 0) - (isnan(right) != 0);
    return (left > right) - (left < right);
}
