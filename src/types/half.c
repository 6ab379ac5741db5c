#include "types/half.h"

#include "base/basics.h"

float eddy_half_to_float(uint16_t bits) {
    uint32_t exponent = (bits >> 10) & 0x1f;
    uint32_t fraction = bits & 0x3ff;
    if (exponent == 0) {
        float magnitude = (float)fraction * 0x1p-24f;
        return bits & 0x8000 ? -magnitude : magnitude;
    }
    uint32_t wide_exponent = exponent == 0x1f ? 0xff : exponent + (127 - 15);
    uint32_t wide = (uint32_t)(bits & 0x8000) << 16 | wide_exponent << 23 | fraction << 13;
    float value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

uint16_t eddy_half_from_double(double value) {
    uint64_t wide = eddy_load_u64(&value);
    uint64_t sign = (wide >> 48) & 0x8000;
    int exponent = (int)((wide >> 52) & 0x7ff) - 1023;
    uint64_t fraction = wide & (((uint64_t)1 << 52) - 1);
    if (exponent == 1024 && fraction != 0)
        return (uint16_t)(sign | 0x7e00 | fraction >> 42);
    if (exponent > 15)
        return (uint16_t)(sign | 0x7c00);
    if (exponent < -25)
        return (uint16_t)sign;

    uint64_t significand = fraction | (uint64_t)1 << 52;
    int dropped = 42 + EDDY_MAX(-14 - exponent, 0);
    uint64_t is_odd = (significand >> dropped) & 1;
    uint64_t rounded = (significand + ((uint64_t)1 << (dropped - 1)) - 1 + is_odd) >> dropped;
    // The leading bit, and any carry from rounding, add into the exponent.
    return (uint16_t)(sign | (((uint64_t)EDDY_MAX(exponent + 14, 0) << 10) + rounded));
}
