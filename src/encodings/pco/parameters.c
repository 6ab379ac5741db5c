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

// Those that are finite and not zero.
static size_t pick_magnitudes(double *out, const void *numbers, size_t count, eddy_lane lane) {
    size_t picked = 0;
    for (size_t i = 0; i < count; i += eddy_divide_up(count, MAX_LOOKED_AT)) {
        out[picked] = fabs(lane == EDDY_LANE_F32 ? (double)((const float *)numbers)[i]
                                                 : ((const double *)numbers)[i]);
        picked += out[picked] > 0 && out[picked] < (double)INFINITY;
    }
    return picked;
}

// The integer that `value` is, but for rounding errors; otherwise 0.
static uint64_t as_whole(double value, unsigned mantissa_bits) {
    double limit = (double)((uint64_t)1 << (mantissa_bits - 3));
    double whole = (value + 0x1p52) - 0x1p52;
    return value < limit && fabs(value - whole) * limit * 4 <= value ? (uint64_t)(int64_t)whole : 0;
}

// The power of ten that saves most bits by making integers of `magnitudes`, or 0.
static double best_power_of_ten(const double *magnitudes, size_t count, unsigned mantissa_bits) {
    double best = 0;
    size_t best_saving = 2 * count;
    double power = 1;
    for (unsigned digits = 0; digits <= MAX_DIGITS; digits++) {
        size_t saving = 0;
        size_t open_count = 0;
        for (size_t i = 0; i < count; i++) {
            double scaled = magnitudes[i] * power;
            uint64_t whole = as_whole(scaled, mantissa_bits);
            saving += whole > 0 ? mantissa_bits - eddy_pco_bit_length(whole) : 0;
            open_count += whole == 0 && scaled < (double)((uint64_t)1 << (mantissa_bits - 6));
        }
        if (saving > best_saving) {
            best = power;
            best_saving = saving;
        }
        if (open_count == 0)
            break;
        power *= 10;
    }
    return best;
}

uint64_t eddy_pco_guess_float_base(const void *numbers, size_t count, eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return 0;
    double magnitudes[MAX_LOOKED_AT];
    count = pick_magnitudes(magnitudes, numbers, count, lane);
    unsigned mantissa_bits = eddy_pco_mantissa_bits(lane);
    double power = best_power_of_ten(magnitudes, count, mantissa_bits);
    if (power == 0)
        return 0;
    uint64_t divisor = 0;
    for (size_t i = 0; i < count && divisor != 1; i++)
        divisor = common_divisor(divisor, as_whole(magnitudes[i] * power, mantissa_bits));
    double base = (double)divisor / power;
    float narrow_base = (float)base;
    return lane == EDDY_LANE_F32 ? eddy_load_u32(&narrow_base) : eddy_load_u64(&base);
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
