#include "kernels/reduce.h"

#include "kernels/simd.h"

enum {
    FLOAT_TOTALS = 32 // Independent running totals: enough to hide the latency of an addition.
};

// Flipping the sign bit makes a signed value unsigned and greater by that bit, and keeps its order.
static uint64_t sign_bit_of(eddy_lane lane) {
    return eddy_lane_is_unsigned(lane) ? 0 : (uint64_t)1 << (8 * eddy_lane_size(lane) - 1);
}

#define DEFINE_NARROW_SUM(lane, T)                                                                 \
    static eddy_i128 sum_##lane(const T *values, size_t count, T flip) {                           \
        uint32_t total = 0;                                                                        \
        for (size_t i = 0; i < count; i++)                                                         \
            total += (T)(values[i] ^ flip);                                                        \
        return total;                                                                              \
    }

// Nothing is widened: a block's high halves cannot overflow the lane, and nor can its low halves,
// whose total is therefore the wrapped total less that of the high ones.
#define DEFINE_WIDE_SUM(lane, T)                                                                   \
    static eddy_i128 sum_##lane(const T *values, size_t count, T flip) {                           \
        const unsigned half = 4 * sizeof(T);                                                       \
        T wrapped = 0, high = 0;                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            wrapped += values[i] ^ flip;                                                           \
            high += (values[i] ^ flip) >> half;                                                    \
        }                                                                                          \
        return ((eddy_i128)high << half) + (T)(wrapped - (high << half));                          \
    }

DEFINE_NARROW_SUM(u8, uint8_t)
DEFINE_NARROW_SUM(u16, uint16_t)
DEFINE_WIDE_SUM(u32, uint32_t)
DEFINE_WIDE_SUM(u64, uint64_t)

static eddy_i128 sum_integers(const void *values, eddy_lane lane, size_t count) {
    uint64_t flip = sign_bit_of(lane);
    eddy_i128 excess = (eddy_i128)flip * (eddy_i128)count;
    switch (eddy_lane_size(lane)) {
    case 1:
        return sum_u8(values, count, (uint8_t)flip) - excess;
    case 2:
        return sum_u16(values, count, (uint16_t)flip) - excess;
    case 4:
        return sum_u32(values, count, (uint32_t)flip) - excess;
    default:
        return sum_u64(values, count, flip) - excess;
    }
}

EDDY_INLINE double float_at(const void *values, size_t index, bool is_double) {
    return is_double ? ((const double *)values)[index] : ((const float *)values)[index];
}

EDDY_INLINE double sum_in_order(const void *values, size_t count, bool is_double) {
    double totals[FLOAT_TOTALS] = {0};
    size_t start = 0;
    for (; start + FLOAT_TOTALS <= count; start += FLOAT_TOTALS) {
        for (size_t k = 0; k < FLOAT_TOTALS; k++)
            totals[k] += float_at(values, start + k, is_double);
    }
    for (size_t width = FLOAT_TOTALS / 2; width > 0; width /= 2) {
        for (size_t k = 0; k < width; k++)
            totals[k] += totals[k + width];
    }
    double total = totals[0];
    for (; start < count; start++)
        total += float_at(values, start, is_double);
    return total;
}

static double sum_floats(const void *values, eddy_lane lane, size_t count) {
    return lane == EDDY_LANE_F64 ? sum_in_order(values, count, true)
                                 : sum_in_order(values, count, false);
}

// Both find the greatest of some unsigned keys. Flipping all of a key's bits reverses the order. A
// float's key is its bits with the sign flipped, or with all flipped if it is a negative number.
#define DEFINE_GREATEST(lane, T)                                                                   \
    static T greatest_##lane(const T *values, size_t count, T flip) {                              \
        T best = 0;                                                                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            T key = values[i] ^ flip;                                                              \
            best = EDDY_MAX(best, key);                                                            \
        }                                                                                          \
        return best ^ flip;                                                                        \
    }

#define DEFINE_GREATEST_FLOAT(lane, T, infinity)                                                   \
    static T greatest_##lane(const T *values, size_t count, T flip) {                              \
        const T sign = (T)1 << (8 * sizeof(T) - 1);                                                \
        T best = 0;                                                                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            bool is_negative = (T)(values[i] ^ sign) <= (infinity);                                \
            T key = (T)(is_negative ? ~values[i] : values[i] | sign) ^ flip;                       \
            best = EDDY_MAX(best, key);                                                            \
        }                                                                                          \
        best ^= flip;                                                                              \
        return (T)(best >= sign ? best ^ sign : ~best);                                            \
    }

EDDY_FOR_EACH_UINT(DEFINE_GREATEST)
DEFINE_GREATEST_FLOAT(f16, uint16_t, 0x7c00)
DEFINE_GREATEST_FLOAT(f32, uint32_t, 0x7f800000)
DEFINE_GREATEST_FLOAT(f64, uint64_t, 0x7ff0000000000000)

static uint64_t extreme(const void *values, eddy_lane lane, size_t count, bool is_greatest) {
    uint64_t flip = is_greatest ? 0 : UINT64_MAX;
    if (lane == EDDY_LANE_F16)
        return greatest_f16(values, count, (uint16_t)flip);
    if (lane == EDDY_LANE_F32)
        return greatest_f32(values, count, (uint32_t)flip);
    if (lane == EDDY_LANE_F64)
        return greatest_f64(values, count, flip);
    flip ^= sign_bit_of(lane);
    switch (eddy_lane_size(lane)) {
    case 1:
        return greatest_u8(values, count, (uint8_t)flip);
    case 2:
        return greatest_u16(values, count, (uint16_t)flip);
    case 4:
        return greatest_u32(values, count, (uint32_t)flip);
    default:
        return greatest_u64(values, count, flip);
    }
}

#define DEFINE_KEEPS_ORDER(lane, T)                                                                \
    static bool keeps_order_##lane(const T *values, size_t count, T flip, unsigned allowed) {      \
        T falls = 0, ties = 0;                                                                     \
        for (size_t i = 1; i < count; i++) {                                                       \
            falls |= (T)(values[i] ^ flip) < (T)(values[i - 1] ^ flip);                            \
            ties |= values[i] == values[i - 1];                                                    \
        }                                                                                          \
        /* Values that never fall have risen if the ends differ. */                                \
        return !falls && (!ties || (allowed & EDDY_TIES)) &&                                       \
               (values[0] == values[count - 1] || (allowed & EDDY_RISES));                         \
    }

EDDY_FOR_EACH_UINT(DEFINE_KEEPS_ORDER)

static bool keeps_order(const void *values, eddy_lane lane, size_t count, unsigned allowed) {
    uint64_t flip = sign_bit_of(lane);
    switch (eddy_lane_size(lane)) {
    case 1:
        return keeps_order_u8(values, count, (uint8_t)flip, allowed);
    case 2:
        return keeps_order_u16(values, count, (uint16_t)flip, allowed);
    case 4:
        return keeps_order_u32(values, count, (uint32_t)flip, allowed);
    default:
        return keeps_order_u64(values, count, flip, allowed);
    }
}

const eddy_reduce_kernels EDDY_PER_ISA(eddy_reduce_kernels) = {
    .sum_integers = sum_integers,
    .sum_floats = sum_floats,
    .extreme = extreme,
    .keeps_order = keeps_order,
};
