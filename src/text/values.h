// The text of values, in the forms that eddy/text_writer.h describes.
#pragma once

#include "text/output.h"
#include "types/scalar.h"
#include "types/time_zone.h"

// Item `slot` of `values`, which hold numbers, decimals or times in `lane`. Without a `zone`, a
// timestamp whose dtype has one shows in UTC.
eddy_status eddy_output_number(eddy_output *output, const eddy_dtype *dtype,
                               const eddy_time_zone *zone, const void *values, eddy_lane lane,
                               size_t slot, bool as_json, eddy_error *err);

eddy_status eddy_output_uuid(eddy_output *output, const uint8_t bytes[16], bool as_json,
                             eddy_error *err);

// As JSON. This is for variants, whose rows each have a type of their own.
eddy_status eddy_output_scalar(eddy_output *output, const eddy_scalar *scalar, eddy_error *err);

// Whether a map shows as an object.
static inline bool eddy_map_has_text_keys(const eddy_dtype *storage) {
    return storage->kind == EDDY_KIND_MAP &&
           storage->element->fields[0].dtype->storage->kind == EDDY_KIND_UTF8;
}
