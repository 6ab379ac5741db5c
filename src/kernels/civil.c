// The arithmetic of types/calendar.c, in unsigned 32-bit lanes and without branches, so that it
// vectorises. Years start in March here, which puts leap days last.
#include "kernels/civil.h"

#include "kernels/simd.h"

enum {
    DAYS_PER_ERA = 146097,
    ERAS_BEFORE_ZERO = 2000, // So that no count is negative.
    EPOCH_DAY = ERAS_BEFORE_ZERO * DAYS_PER_ERA + 719468,
    // The days that quarters start on, counted from March 1.
    APRIL = 31,
    JULY = 122,
    OCTOBER = 214,
    JANUARY = 306
};

typedef struct civil {
    uint32_t year;
    uint32_t month;
    uint32_t day_of_month;
    uint32_t day_of_quarter;
    uint32_t day_of_year;
} civil;

// Each kernel keeps only the steps that its field needs.
EDDY_INLINE civil civil_of(uint32_t day) {
    // In quarter days, a century and a year both have a whole length.
    uint32_t quarters = 4 * day + 3;
    uint32_t century = quarters / DAYS_PER_ERA;
    quarters = quarters % DAYS_PER_ERA | 3;
    uint32_t year = quarters / 1461;
    uint32_t since_march = quarters % 1461 / 4;
    uint32_t is_next_year = since_march >= JANUARY;
    uint32_t is_leap = (year != 0 ? year : century) % 4 == 0;
    // Every five months have 153 days. These two multiplications divide by 153 and by 5.
    uint32_t months = (5 * since_march + 2) * 6854 >> 20;
    uint32_t month_start = (153 * months + 2) * 52429 >> 18;
    uint32_t quarter_start = since_march >= APRIL ? APRIL : 0 - (59 + is_leap);
    quarter_start = since_march >= JULY ? JULY : quarter_start;
    quarter_start = since_march >= OCTOBER ? OCTOBER : quarter_start;
    quarter_start = is_next_year ? JANUARY : quarter_start;
    return (civil){
        .year = 100 * century + year + is_next_year - 400 * ERAS_BEFORE_ZERO,
        .month = is_next_year ? months - 9 : months + 3,
        .day_of_month = since_march - month_start + 1,
        .day_of_quarter = since_march - quarter_start + 1,
        .day_of_year = is_next_year ? since_march - JANUARY + 1 : since_march + 60 + is_leap,
    };
}

EDDY_INLINE uint32_t since_monday(uint32_t day) {
    return (day + 2) % 7;
}

// An ISO week belongs to the year that its Thursday is in.
EDDY_INLINE civil thursday_of(uint32_t day) {
    return civil_of(day - since_monday(day) + 3);
}

EDDY_INLINE uint32_t weeks_before(uint32_t day) {
    return (thursday_of(day).day_of_year - 1) / 7;
}

#define DEFINE_FIELD(name, value)                                                                  \
    static void name(int32_t *restrict out, const int32_t *restrict days, size_t count) {          \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint32_t day = (uint32_t)days[i] + EPOCH_DAY;                                          \
            out[i] = (int32_t)(value);                                                             \
        }                                                                                          \
    }

DEFINE_FIELD(years, civil_of(day).year)
DEFINE_FIELD(iso_years, thursday_of(day).year)
DEFINE_FIELD(quarters_of_year, (civil_of(day).month + 2) / 3)
DEFINE_FIELD(months_of_year, civil_of(day).month)
DEFINE_FIELD(iso_weeks, weeks_before(day) + 1)
DEFINE_FIELD(days_of_week, (day + 3) % 7)
DEFINE_FIELD(days_of_iso_week, since_monday(day) + 1)
DEFINE_FIELD(days_of_month, civil_of(day).day_of_month)
DEFINE_FIELD(days_of_quarter, civil_of(day).day_of_quarter)
DEFINE_FIELD(days_of_year, civil_of(day).day_of_year)
DEFINE_FIELD(days_of_iso_year, 7 * weeks_before(day) + since_monday(day) + 1)

const eddy_civil_kernels EDDY_PER_ISA(eddy_civil_kernels) = {
    .field = {years, iso_years, quarters_of_year, months_of_year, iso_weeks, days_of_week,
              days_of_iso_week, days_of_month, days_of_quarter, days_of_year, days_of_iso_year},
};
