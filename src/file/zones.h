// Stored statistics, in one form whichever way the file keeps them.
#pragma once

#include "array/cursor.h"
#include "file/layout.h"

// A larger zone map is ignored, since a small file could otherwise claim any amount of memory.
enum {
    EDDY_MAX_ZONES = 1 << 22
};

// Each vector is flat, with a row for each zone. One that is not stored has no rows, and a null in
// one means "not known". Bounds leave out nulls and NaN, and a string's may be cut short.
typedef struct eddy_zones {
    uint64_t length; // Of each zone but the last.
    size_t count;    // 0 if there is nothing usable.
    eddy_vector min; // In the column's lane.
    eddy_vector max;
    eddy_vector null_count; // As u64.
    eddy_vector nan_count;
    bool may_have_nulls; // By its dtype.
    bool is_min_exact;   // Whether a bound that is known is also a value of the column.
    bool is_max_exact;
} eddy_zones;

// Reads the statistics of an eddy_encoding_zoned array. They live as long as `binding`.
eddy_status eddy_zones_read(eddy_zones *out, const eddy_array *zoned, eddy_binding *binding,
                            eddy_error *err);

// What is stored too, but serves only to check a file.
typedef struct eddy_zone_extras {
    const eddy_array *table;     // The whole zone table, if there is one that can be read.
    const char *ignored_because; // If nothing is usable for a reason that is worth telling.
    eddy_vector sum;
    eddy_vector doubtful_max; // From a writer whose maximum can be too low.
    bool is_min_called_exact;
    bool is_max_called_exact;
} eddy_zone_extras;

// `extras` must start zeroed.
eddy_status eddy_zones_read_with_extras(eddy_zones *out, eddy_zone_extras *extras,
                                        const eddy_array *zoned, eddy_binding *binding,
                                        eddy_error *err);

// Whether the file's writer is from before the zoned layout, as far as the file tells.
bool eddy_container_may_be_old(const eddy_container *container);

static inline bool eddy_zone_has(const eddy_vector *statistic, size_t zone) {
    return statistic->count > 0 && eddy_bit_or_all(statistic->valid, zone);
}

static inline bool eddy_zone_count_is(const eddy_vector *statistic, size_t zone, uint64_t count) {
    return eddy_zone_has(statistic, zone) && ((const uint64_t *)statistic->data)[zone] == count;
}
