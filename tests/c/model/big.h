// Integers of up to 640 bits, by schoolbook methods: enough for a product of any two decimals.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BIG_DIGITS = 20,
    BIG_TEXT_SIZE = 200
};

// A sign and a magnitude in base 2^32, without leading zeros. Zero is not negative.
typedef struct big {
    bool is_negative;
    uint8_t count;
    uint32_t digits[BIG_DIGITS];
} big;

big big_of(int64_t value);
big big_of_unsigned(uint64_t value);
big big_power_of_two(unsigned exponent);
big big_power_of_ten(unsigned exponent);

// Little-endian bytes, in two's complement if they are signed. Storing drops what does not fit.
big big_load(const void *bytes, size_t size, bool is_signed);
void big_store(void *out, size_t size, big value);

// The low 64 bits of the two's complement.
int64_t big_low(big value);

int big_compare(big left, big right);
bool big_is_within(big value, big least, big greatest);
// The bits that the magnitude needs.
unsigned big_width(big value);

big big_negate(big value);
big big_abs(big value);
big big_add(big left, big right);
big big_subtract(big left, big right);
big big_multiply(big left, big right);
// These two truncate toward zero, as C does.
big big_divide(big left, big right);
big big_remainder(big left, big right);
// For a positive `right`.
big big_divide_down(big left, big right);

void big_format(char out[BIG_TEXT_SIZE], big value);
