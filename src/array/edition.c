#include "array/edition.h"

#include "base/basics.h"

// The core editions, with the commonest ids first.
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
    {"vortex.sequence", 40},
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
    {"vortex.pco", 40},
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
