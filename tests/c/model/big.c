#include "model/big.h"

#include <stdlib.h>

static big trimmed(big value) {
    while (value.count > 0 && value.digits[value.count - 1] == 0)
        value.count--;
    value.is_negative &= value.count > 0;
    return value;
}

static uint64_t digit_at(const big *value, size_t index) {
    return index < value->count ? value->digits[index] : 0;
}

static void expect_room(size_t digits) {
    if (digits > BIG_DIGITS)
        abort();
}

big big_of_unsigned(uint64_t value) {
    uint8_t count = value >> 32 != 0 ? 2 : value != 0;
    return (big){.count = count, .digits = {(uint32_t)value, (uint32_t)(value >> 32)}};
}

big big_of(int64_t value) {
    big result = big_of_unsigned(value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
    result.is_negative = value < 0;
    return result;
}

big big_power_of_two(unsigned exponent) {
    big result = {.count = (uint8_t)(exponent / 32 + 1)};
    expect_room(result.count);
    result.digits[exponent / 32] = (uint32_t)1 << exponent % 32;
    return result;
}

big big_power_of_ten(unsigned exponent) {
    static big powers[181];
    if (exponent >= sizeof powers / sizeof *powers)
        abort();
    if (powers[exponent].count == 0)
        powers[exponent] =
            exponent == 0 ? big_of(1) : big_multiply(big_power_of_ten(exponent - 1), big_of(10));
    return powers[exponent];
}

big big_load(const void *bytes, size_t size, bool is_signed) {
    const uint8_t *from = bytes;
    big result = {.is_negative = is_signed && from[size - 1] >= 128,
                  .count = (uint8_t)((size + 3) / 4)};
    unsigned carry = result.is_negative;
    for (size_t i = 0; i < size; i++) {
        carry += result.is_negative ? 255U - from[i] : from[i];
        result.digits[i / 4] |= (carry & 255) << 8 * (i % 4);
        carry >>= 8;
    }
    return trimmed(result);
}

void big_store(void *out, size_t size, big value) {
    unsigned carry = value.is_negative;
    for (size_t i = 0; i < size; i++) {
        unsigned byte = digit_at(&value, i / 4) >> 8 * (i % 4) & 255;
        carry += value.is_negative ? 255 - byte : byte;
        ((uint8_t *)out)[i] = (uint8_t)carry;
        carry >>= 8;
    }
}

int64_t big_low(big value) {
    uint64_t low = digit_at(&value, 0) | digit_at(&value, 1) << 32;
    return (int64_t)(value.is_negative ? 0 - low : low);
}

static int compare_magnitudes(const big *left, const big *right) {
    if (left->count != right->count)
        return left->count < right->count ? -1 : 1;
    for (size_t i = left->count; i-- > 0;) {
        if (left->digits[i] != right->digits[i])
            return left->digits[i] < right->digits[i] ? -1 : 1;
    }
    return 0;
}

int big_compare(big left, big right) {
    if (left.is_negative != right.is_negative)
        return left.is_negative ? -1 : 1;
    int order = compare_magnitudes(&left, &right);
    return left.is_negative ? -order : order;
}

bool big_is_within(big value, big least, big greatest) {
    return big_compare(least, value) <= 0 && big_compare(value, greatest) <= 0;
}

unsigned big_width(big value) {
    if (value.count == 0)
        return 0;
    return 32U * value.count - (unsigned)__builtin_clz(value.digits[value.count - 1]);
}

big big_negate(big value) {
    value.is_negative = !value.is_negative && value.count > 0;
    return value;
}

big big_abs(big value) {
    value.is_negative = false;
    return value;
}

big big_add(big left, big right) {
    bool is_left_larger = compare_magnitudes(&left, &right) >= 0;
    const big *larger = is_left_larger ? &left : &right;
    const big *smaller = is_left_larger ? &right : &left;
    int64_t sign = left.is_negative == right.is_negative ? 1 : -1;
    big result = {.is_negative = larger->is_negative, .count = (uint8_t)(larger->count + 1)};
    expect_room(result.count);
    int64_t carry = 0;
    for (size_t i = 0; i < result.count; i++) {
        carry += (int64_t)digit_at(larger, i) + sign * (int64_t)digit_at(smaller, i);
        result.digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return trimmed(result);
}

big big_subtract(big left, big right) {
    return big_add(left, big_negate(right));
}

big big_multiply(big left, big right) {
    big result = {.is_negative = left.is_negative != right.is_negative,
                  .count = (uint8_t)(left.count + right.count)};
    expect_room(result.count);
    for (size_t i = 0; i < left.count; i++) {
        uint64_t carry = 0;
        for (size_t k = 0; k <= right.count; k++) {
            carry += result.digits[i + k] + left.digits[i] * digit_at(&right, k);
            result.digits[i + k] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    return trimmed(result);
}

static big divide_by_digit(big left, uint32_t divisor) {
    uint64_t rest = 0;
    for (size_t i = left.count; i-- > 0;) {
        rest = rest << 32 | left.digits[i];
        left.digits[i] = (uint32_t)(rest / divisor);
        rest %= divisor;
    }
    return trimmed(left);
}

// Divides by the top digits of the divisor, rounded up, and then does the same to what is left.
// Each guess is too small by at most one part in 2^30.
static big divide_magnitudes(big left, big right) {
    if (right.count == 1)
        return divide_by_digit(left, right.digits[0]);
    unsigned dropped = big_width(right) - 31;
    big scale = big_power_of_two((32 - dropped % 32) % 32);
    size_t place = (dropped + 31) / 32;
    uint32_t top = big_multiply(right, scale).digits[place] + 1;
    big quotient = {0};
    while (compare_magnitudes(&left, &right) >= 0) {
        big scaled = big_multiply(left, scale);
        big guess = {.count = (uint8_t)(scaled.count - place)};
        for (size_t i = 0; i < guess.count; i++)
            guess.digits[i] = scaled.digits[place + i];
        guess = divide_by_digit(guess, top);
        if (guess.count == 0)
            guess = big_of(1);
        quotient = big_add(quotient, guess);
        left = big_subtract(left, big_multiply(guess, right));
    }
    return quotient;
}

big big_divide(big left, big right) {
    big quotient = divide_magnitudes(big_abs(left), big_abs(right));
    return left.is_negative != right.is_negative ? big_negate(quotient) : quotient;
}

big big_remainder(big left, big right) {
    return big_subtract(left, big_multiply(big_divide(left, right), right));
}

big big_divide_down(big left, big right) {
    if (left.is_negative)
        left = big_subtract(left, big_subtract(right, big_of(1)));
    return big_divide(left, right);
}

void big_format(char out[BIG_TEXT_SIZE], big value) {
    char backwards[BIG_TEXT_SIZE];
    size_t size = 0;
    if (value.is_negative)
        *out++ = '-';
    value = big_abs(value);
    do {
        big rest = divide_by_digit(value, 10);
        backwards[size++] = (char)('0' + (uint32_t)(digit_at(&value, 0) - 10 * digit_at(&rest, 0)));
        value = rest;
    } while (value.count > 0);
    while (size > 0)
        *out++ = backwards[--size];
    *out = '\0';
}
