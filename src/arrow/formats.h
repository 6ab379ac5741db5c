// The words of Arrow's schemas, for both directions.
#pragma once

#include "eddy/arrow.h"
#include "types/dtype.h"

#define EDDY_ARROW_PRIMITIVES "CSILcsilefg" // By eddy_ptype.
#define EDDY_ARROW_UNITS "numsD"            // By eddy_time_unit.

#define EDDY_ARROW_NAME_KEY "ARROW:extension:name"
#define EDDY_ARROW_METADATA_KEY "ARROW:extension:metadata"
#define EDDY_ARROW_UUID "arrow.uuid"
#define EDDY_ARROW_JSON "arrow.json"
#define EDDY_ARROW_VARIANT "arrow.parquet.variant"

// The lane of a primitive or decimal format. Returns false for any other.
bool eddy_arrow_number_lane(eddy_lane *out, const char *format);

// The bytes in each value of fixed-size binary, or of an interval too wide for an integer. It is
// -1 for any other format.
int64_t eddy_arrow_fixed_width(const char *format);

static inline bool eddy_arrow_is_duration(const char *format) {
    return strlen(format) == 3 && strncmp(format, "tD", 2) == 0 && strchr("nums", format[2]);
}

static inline bool eddy_arrow_is_timestamp(const char *format) {
    return strncmp(format, "ts", 2) == 0 && format[2] != '\0' && format[3] == ':';
}

// Empty unless the field is of an extension type.
eddy_bytes eddy_arrow_extension_name(const struct ArrowSchema *schema);

// The index of the child called `name`, or -1.
int64_t eddy_arrow_find_child(const struct ArrowSchema *schema, const char *name);

// Whether a dtype is a UUID, or an extension of one.
bool eddy_arrow_is_uuid(const eddy_dtype *dtype);
