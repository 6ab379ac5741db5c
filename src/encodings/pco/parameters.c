#include "encodings/pco/parameters.h"

#include <math.h>

#include "encodings/pco/binning.h"
#include "encodings/pco/chunk.h"

enum {
    MAX_LOOKED_AT = 64,
    MAX_VOTES = 16,
    MAX_DIGITS = 22 // Powers of ten are exact this far.
};

static uint64_t common_divisor(uint64_t left, uint64_t right) {
    if (left == 0 || right == 0)
        return left | right;
    int twos = __builtin_ctzll(left | right);
    left >>= __builtin_ctzll(left);
    while (right != 0 && left != 1) {
        right >>= __builtin_ctzll(right);
        uint64_t smaller = EDDY_MIN(left, right);
        right = EDDY_MAX(left, right) - smaller;
        left = smaller;
    }
    return left << twos;
}

static uint64_t distance(uint64_t left, uint64_t right) {
    return EDDY_MAX(left, right) - EDDY_MIN(left, right);
}

// Three different latents vote for the divisor of their distances. By chance alone, a base divides
// that in one vote of its square.
static uint64_t elect_base(const uint64_t *latents, size_t count) {
    uint64_t votes[MAX_VOTES];
    size_t vote_count = 0;
    size_t third = count / 3;
    size_t step = EDDY_MAX(third / MAX_VOTES, 1);
    for (size_t i = 0; i < third && vote_count < MAX_VOTES; i += step) {
        uint64_t near = distance(latents[i], latents[third + i]);
        uint64_t far = distance(latents[i], latents[2 * third + i]);
        if (near != 0 && far != 0 && near != far)
            votes[vote_count++] = common_divisor(near, far);
    }
    uint64_t best = 0;
    size_t best_score = 0;
    for (size_t i = 0; i < vote_count; i++) {
        uint64_t base = votes[i];
        if (base == 1 || base == best)
            continue;
        size_t support = 0;
        for (size_t k = 0; k < vote_count; k++)
            support += votes[k] >= base && votes[k] % base == 0;
        size_t by_chance = base < MAX_VOTES ? 2 * vote_count / (base * base) : 0;
        size_t score = support * eddy_pco_bit_length(base);
        if (support >= by_chance + 3 && score > best_score) {
            best = base;
            best_score = score;
        }
    }
    return best;
}

uint64_t eddy_pco_guess_integer_base(const uint64_t *latents, size_t count) {
    uint64_t base = 0;
    for (size_t i = 1; i < count && base != 1; i++) {
        uint64_t apart = distance(latents[i], latents[0]);
        base = common_divisor(base, base == 0 ? apart : apart % base);
    }
    return base == 1 ? elect_base(latents, count) : base;
}

static uint64_t bits_at(const void *numbers, size_t index, eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return ((const uint16_t *)numbers)[index];
    return lane == EDDY_LANE_F32 ? ((const uint32_t *)numbers)[index]
                                 : ((const uint64_t *)numbers)[index];
}

// Floats that are finite and above zero.
typedef struct magnitudes {
    double items[MAX_LOOKED_AT];
    size_t count;
    unsigned mantissa_bits;
    double precision; // 2^mantissa_bits.
} magnitudes;

// A base, and the bits that it saves in the sample.
typedef struct float_base {
    double base;
    size_t saving;
} float_base;

static void pick_magnitudes(magnitudes *out, const void *numbers, size_t count, eddy_lane lane) {
    out->count = 0;
    out->mantissa_bits = eddy_pco_mantissa_bits(lane);
    out->precision = (double)((uint64_t)1 << out->mantissa_bits);
    for (size_t i = 0; i < count; i += eddy_divide_up(count, MAX_LOOKED_AT)) {
        double magnitude = fabs(lane == EDDY_LANE_F32 ? (double)((const float *)numbers)[i]
                                                      : ((const double *)numbers)[i]);
        out->items[out->count] = magnitude;
        out->count += magnitude > 0 && magnitude < (double)INFINITY;
    }
}

static double nearest_whole(double magnitude) {
    return (magnitude + 0x1p52) - 0x1p52;
}

// The integer that `value` is, to within one part in `precision`; otherwise 0.
static uint64_t as_whole(double value, double precision) {
    double whole = nearest_whole(value);
    bool is_whole = 4 * value < precision && fabs(value - whole) * precision <= value;
    return is_whole ? (uint64_t)(int64_t)whole : 0;
}

static float_base best_decimal(const magnitudes *sample) {
    double precision = sample->precision / 2;
    double best_power = 1;
    size_t best_saving = 0;
    double power = 1;
    for (unsigned digits = 0; digits <= MAX_DIGITS; digits++) {
        size_t saving = 0;
        size_t open_count = 0;
        for (size_t i = 0; i < sample->count; i++) {
            double scaled = sample->items[i] * power;
            uint64_t whole = as_whole(scaled, precision);
            saving += whole > 0 ? sample->mantissa_bits - eddy_pco_bit_length(whole) : 0;
            open_count += whole == 0 && 32 * scaled < precision;
        }
        if (saving > best_saving) {
            best_power = power;
            best_saving = saving;
        }
        if (open_count == 0)
            break;
        power *= 10;
    }
    uint64_t divisor = 0;
    for (size_t i = 0; i < sample->count && divisor != 1; i++)
        divisor = common_divisor(divisor, as_whole(sample->items[i] * best_power, precision));
    best_saving += sample->count * eddy_pco_bit_length(divisor / 2);
    return (float_base){(double)divisor / best_power, best_saving};
}

// Euclid's algorithm, until what remains could be a rounding error. Gives 0 if the divisor is then
// too near its own error to be trusted.
static double inexact_divisor(double left, double right, double precision) {
    double left_error = left / precision;
    double right_error = right / precision;
    while (right > right_error && left < right * precision) {
        double quotient = nearest_whole(left / right);
        double rest = fabs(left - quotient * right);
        double rest_error = left_error + quotient * right_error;
        left = right;
        left_error = right_error;
        right = rest;
        right_error = rest_error;
    }
    return left > 256 * left_error ? left : 0;
}

// Starts from magnitude `first`. It allows for numbers that were once printed with 15 digits.
static float_base any_base(const magnitudes *sample, size_t first) {
    double precision = sample->precision / (sample->mantissa_bits > 23 ? 32 : 2);
    double anchor = sample->items[first];
    double base = anchor;
    size_t failures = 0;
    for (size_t i = 0; i < sample->count && failures <= 2 + i / 4; i++) {
        if (as_whole(sample->items[i] / base, precision) > 0)
            continue;
        double divisor = inexact_divisor(sample->items[i], base, precision);
        if (divisor > 0 && divisor < base && anchor < divisor * precision)
            base = anchor / nearest_whole(anchor / divisor);
        else
            failures++;
    }
    size_t saving = 0;
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t whole = as_whole(sample->items[i] / base, precision);
        saving += whole > 0 && sample->items[i] != anchor
                      ? sample->mantissa_bits - 2 - eddy_pco_bit_length(whole)
                      : 0;
    }
    return (float_base){base, saving};
}

uint64_t eddy_pco_guess_float_base(const void *numbers, size_t count, eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return 0;
    magnitudes sample;
    pick_magnitudes(&sample, numbers, count, lane);
    float_base best = best_decimal(&sample);
    size_t enough = sample.count * sample.mantissa_bits / 4;
    for (size_t i = 0; i < 2 && best.saving < enough; i++) {
        float_base other = any_base(&sample, (i + 1) * sample.count / 3);
        best = other.saving >= enough ? other : best;
    }
    float narrow = (float)best.base;
    if (best.saving <= 2 * sample.count ||
        !(lane == EDDY_LANE_F32 ? isnormal(narrow) : isnormal(best.base)))
        return 0;
    return lane == EDDY_LANE_F32 ? eddy_load_u32(&narrow) : eddy_load_u64(&best.base);
}

uint64_t eddy_pco_guess_quantum(const void *numbers, size_t count, eddy_lane lane) {
    unsigned mantissa_bits = eddy_pco_mantissa_bits(lane);
    uint32_t with_zeros[53] = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_at(numbers, i, lane);
        with_zeros[__builtin_ctzll(bits | (uint64_t)1 << mantissa_bits)] += bits != 0;
        total += bits != 0;
    }
    // Saying which numbers are the exceptions costs up to a bit for each.
    uint64_t best = 0;
    size_t best_saving = total;
    size_t fitting = 0;
    for (unsigned zeros = mantissa_bits; zeros > 0; zeros--) {
        fitting += with_zeros[zeros];
        size_t saving = zeros * fitting + (fitting == total ? total / 2 : 0);
        if (saving > best_saving && 3 * fitting > total) {
            best = zeros;
            best_saving = saving;
        }
    }
    return best;
}
