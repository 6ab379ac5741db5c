// The calendar's fields, from counts of days since 1970.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_CIVIL_DAY_BITS = 28 // The kernels take counts within 2^28 of zero: some 700,000 years.
};

// All but the two years repeat every 400 years.
typedef enum eddy_civil_field {
    EDDY_CIVIL_YEAR,
    EDDY_CIVIL_ISO_YEAR,
    EDDY_CIVIL_QUARTER,
    EDDY_CIVIL_MONTH,
    EDDY_CIVIL_ISO_WEEK,
    EDDY_CIVIL_DAY_OF_WEEK, // From 0 for Sunday. The other days count from 1.
    EDDY_CIVIL_DAY_OF_ISO_WEEK,
    EDDY_CIVIL_DAY_OF_MONTH,
    EDDY_CIVIL_DAY_OF_QUARTER,
    EDDY_CIVIL_DAY_OF_YEAR,
    EDDY_CIVIL_DAY_OF_ISO_YEAR,
    EDDY_CIVIL_FIELD_COUNT
} eddy_civil_field;

typedef struct eddy_civil_kernels {
    // `out` does not overlap `days`.
    void (*field[EDDY_CIVIL_FIELD_COUNT])(int32_t *out, const int32_t *days, size_t count);
} eddy_civil_kernels;

EDDY_DECLARE_KERNELS(eddy_civil_kernels)
