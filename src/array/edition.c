#include "array/edition.h"

#include "types/calendar.h"
#include "types/dtype.h"

#include "types/text_scanner.h"

// The core editions, with the commonest ids first. Two start later than their edition: 0.40 fails
// on a nullable sequence and its Python package lacks pco, which up to 0.52 aborts on nulls.
static const struct {
    const char *id;
    unsigned since;
} CORE[] = {
    {"vortex.primitive", 36},
    {"fastlanes.bitpacked", 36},
    {"fastlanes.for", 36},
    {"vortex.constant", 36},
    {"vortex.bool", 36},
    {"vortex.dict", 36},
    {"vortex.sequence", 42},
    {"vortex.struct", 36},
    {"vortex.alp", 36},
    {"vortex.runend", 36},
    {"vortex.sparse", 36},
    {"vortex.fsst", 36},
    {"vortex.varbin", 36},
    {"vortex.ext", 36},
    {"vortex.alprd", 36},
    {"vortex.bytebool", 36},
    {"vortex.chunked", 36},
    {"vortex.datetimeparts", 36},
    {"vortex.decimal", 36},
    {"vortex.decimal_byte_parts", 36},
    {"vortex.list", 36},
    {"vortex.null", 36},
    {"vortex.varbinview", 36},
    {"vortex.zigzag", 36},
    {"vortex.pco", 56},
    {"vortex.zstd", 40},
    {"fastlanes.rle", 54},
    {"vortex.fixed_size_list", 54},
    {"vortex.listview", 54},
    {"vortex.masked", 54},
    {"vortex.onpair", 84},
    {"vortex.map", 85},
    {"vortex.parquet.variant", 85},
    {"vortex.variant", 85},
};

bool eddy_release_reads(unsigned oldest_reader, const char *id) {
    for (size_t i = 0; i < EDDY_COUNT_OF(CORE); i++) {
        if (strcmp(id, CORE[i].id) == 0)
            return oldest_reader >= CORE[i].since;
    }
    return false;
}

eddy_status eddy_release_parse(unsigned *out, const char *text, eddy_error *err) {
    *out = EDDY_DEFAULT_READER;
    if (text == NULL || text[0] == '\0')
        return EDDY_OK;
    eddy_bytes rest = eddy_bytes_of(text);
    int64_t major = 0;
    int64_t minor = 0;
    int64_t patch = 0;
    bool is_release = eddy_text_take_number(&major, &rest, 1, 4) && eddy_text_take(&rest, '.') &&
                      eddy_text_take_number(&minor, &rest, 1, 4) &&
                      (!eddy_text_take(&rest, '.') || eddy_text_take_number(&patch, &rest, 1, 4));
    if (!is_release || rest.size > 0 || (major == 0 && minor < EDDY_OLDEST_RELEASE))
        return eddy_fail(
            err, EDDY_EINVAL,
            "the oldest reader must be a Vortex release from \"0.%d\" on, not \"%.40s\"",
            EDDY_OLDEST_RELEASE, text);
    *out = major > 0 ? EDDY_NEWEST_RELEASE : (unsigned)EDDY_MIN(minor, EDDY_NEWEST_RELEASE);
    return EDDY_OK;
}

bool eddy_is_far_instant(const eddy_dtype *dtype, int64_t ticks) {
    if (dtype->temporal != EDDY_TEMPORAL_TIMESTAMP && dtype->temporal != EDDY_TEMPORAL_DATE)
        return false;
    if (ticks == INT64_MIN) // Too many nanoseconds to negate. NumPy uses it for "not a time".
        return true;
    int64_t days = ticks / eddy_ticks_per_day(dtype->unit);
    return days < eddy_days_from_civil((eddy_civil_date){-9999, 1, 4}) ||
           days > eddy_days_from_civil((eddy_civil_date){9999, 12, 29});
}
