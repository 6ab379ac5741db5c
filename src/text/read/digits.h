// The commonest cells, read eight bytes at a time. Each function may read 16 bytes past its text,
// and declines whatever is unusual, which the general parsers then judge.
#pragma once

#include "types/calendar.h"
#include "types/i256.h"

#define EDDY_EACH_BYTE(byte) (0x0101010101010101 * (uint64_t)(byte))

// Takes bytes from which '0' has been removed by XOR. Marks at least the first that is no digit.
static inline uint64_t eddy_non_digits(uint64_t values) {
    return ((values + EDDY_EACH_BYTE(0x76)) | values) & EDDY_EACH_BYTE(0x80);
}

// 1 to 8 digits.
static inline bool eddy_quick_eight(uint64_t *out, const uint8_t *text, size_t size) {
    uint64_t values = (eddy_load_u64(text) ^ EDDY_EACH_BYTE('0')) << (64 - 8 * size);
    uint64_t pairs = (values * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    uint64_t fours = (pairs * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    *out = fours * (1 + ((uint64_t)10000 << 32)) >> 32;
    return eddy_non_digits(values) == 0;
}

// 1 to 16 digits.
static inline bool eddy_quick_digits(uint64_t *out, const uint8_t *text, size_t size) {
    if (size - 1 < 8)
        return eddy_quick_eight(out, text, size);
    uint64_t high;
    if (size - 1 >= 16 || !eddy_quick_eight(&high, text, size - 8) ||
        !eddy_quick_eight(out, text + size - 8, 8))
        return false;
    *out += high * 100000000;
    return true;
}

// These three take text that is not empty.

static inline bool eddy_quick_integer(int64_t *out, eddy_bytes text) {
    bool is_negative = text.data[0] == '-';
    const uint8_t *digits = text.data + is_negative;
    size_t count = text.size - is_negative;
    uint64_t magnitude;
    if (!eddy_quick_digits(&magnitude, digits, count) || ((digits[0] == '0') & (count > 1)))
        return false;
    *out = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

// Up to 15 digits and a power of ten are both exact as doubles, so their quotient is rounded once.
static inline bool eddy_quick_double(double *out, eddy_bytes text, char mark) {
    bool is_negative = text.data[0] == '-';
    const uint8_t *digits = text.data + is_negative;
    size_t size = text.size - is_negative;
    uint64_t stops = eddy_non_digits(eddy_load_u64(digits) ^ EDDY_EACH_BYTE('0'));
    size_t whole = (size_t)__builtin_ctzll(stops | (uint64_t)1 << 63) / 8;
    whole = EDDY_MIN(whole, size);
    uint64_t value;
    if (whole == 0 || size > 16 || ((digits[0] == '0') & (whole > 1)) ||
        !eddy_quick_eight(&value, digits, whole))
        return false;
    size_t scale = 0;
    if (whole < size) {
        uint64_t fraction;
        scale = size - whole - 1;
        if (digits[whole] != (uint8_t)mark ||
            !eddy_quick_digits(&fraction, digits + whole + 1, scale))
            return false;
        value = value * EDDY_POWERS_OF_TEN[scale] + fraction;
    }
    double magnitude = (double)(int64_t)value / (double)(int64_t)EDDY_POWERS_OF_TEN[scale];
    *out = is_negative ? -magnitude : magnitude;
    return true;
}

// YYYY-MM-DD, as days since 1970.
static inline bool eddy_quick_date(int32_t *out, eddy_bytes text) {
    static const uint16_t DAYS_BEFORE[] = {0,   31,  59,  90,  120, 151, 181,
                                           212, 243, 273, 304, 334, 365};
    const uint64_t dashes = (uint64_t)0xff << 32 | (uint64_t)0xff << 56;
    const int32_t days_before_1970 = 719162;
    uint64_t front = eddy_load_u64(text.data) ^ eddy_load_u64("0000-00-");
    uint64_t back = eddy_load_u16(text.data + 8) ^ eddy_load_u16("00");
    if (text.size != 10 || ((front & dashes) | eddy_non_digits(front) | eddy_non_digits(back)) != 0)
        return false;
    uint64_t pairs = front * 10 + (front >> 8);
    unsigned year = (unsigned)((pairs & 0xff) * 100 + (pairs >> 16 & 0xff));
    unsigned month = pairs >> 40 & 0xff;
    unsigned day = (back * 10 + (back >> 8)) & 0xff;
    if (year == 0 || month - 1 >= 12 ||
        day - 1 >= (unsigned)(DAYS_BEFORE[month] - DAYS_BEFORE[month - 1]))
        return false;                     // So is the 29th of February.
    unsigned years = year - (month <= 2); // Those whose leap day has passed.
    unsigned leap_days = years / 4 - years / 100 + years / 400;
    *out = (int32_t)((year - 1) * 365 + leap_days + DAYS_BEFORE[month - 1] + day - 1) -
           days_before_1970;
    return true;
}
