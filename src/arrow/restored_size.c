#include "arrow/restore.h"
#include "encodings/finish/parts.h"

static uint64_t size_of_strings(const eddy_array *plain, const char *format) {
    int64_t width = eddy_arrow_fixed_width(format);
    if (width >= 0)
        return eddy_size_of_items(plain->length, (uint64_t)width);
    if (format[0] == 'v' || plain->encoding != &eddy_encoding_varbinview)
        return 0;
    uint64_t size = 0;
    for (uint64_t row = 0; row < plain->length; row++)
        size += eddy_plain_is_valid(plain, row) ? eddy_plain_bytes(plain, row).size : 0;
    return size;
}

uint64_t eddy_arrow_restored_size(const eddy_array *plain, const struct ArrowSchema *field) {
    // A dictionary's values are distinct, and have a limit of their own.
    if (field->dictionary != NULL)
        return 0;
    if (eddy_field_is(field, "+r"))
        return eddy_arrow_restored_size(plain, field->children[1]);
    if (plain->dtype->lane == EDDY_LANE_VIEW)
        return size_of_strings(plain, field->format);
    uint64_t size = 0;
    for (int64_t i = 0; i < field->n_children; i++) {
        uint64_t added = eddy_arrow_restored_size(plain->children[i], field->children[i]);
        size += EDDY_MIN(added, UINT64_MAX - size);
    }
    return size;
}
