// What a zone's statistics say about a predicate.
#pragma once

#include "array/predicate.h"
#include "file/zones.h"

// Whether testing some row of a zone of `row_count` rows might give `outcome`.
bool eddy_zone_may_give(const eddy_zones *zones, size_t zone, uint64_t row_count,
                        const eddy_predicate *predicate, bool outcome);
