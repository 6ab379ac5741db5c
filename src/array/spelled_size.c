#include "array/spelled_size.h"

#include "base/allowance.h"

enum {
    BYTES_PER_VALUE = 48 // The widest lane, and the pointers that it is gathered through.
};

static uint64_t sum_of(uint64_t left, uint64_t right) {
    return left + EDDY_MIN(right, UINT64_MAX - left);
}

static uint64_t size_of_null(const eddy_dtype *dtype) {
    dtype = dtype->storage;
    uint64_t size = BYTES_PER_VALUE;
    if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST && dtype->list_size > 0)
        size = sum_of(size, eddy_size_of_items(dtype->list_size, size_of_null(dtype->element)));
    for (size_t i = 0; i < dtype->field_count; i++)
        size = sum_of(size, size_of_null(dtype->fields[i].dtype));
    return size;
}

uint64_t eddy_scalar_spelled_size(const eddy_scalar *value, uint64_t most) {
    // A union has a row in every alternative.
    bool has_blanks = value->is_null || value->dtype->storage->kind == EDDY_KIND_UNION;
    uint64_t size = has_blanks ? size_of_null(value->dtype) : BYTES_PER_VALUE;
    for (size_t i = 0; i < value->item_count && size <= most; i++)
        size = sum_of(size, eddy_scalar_spelled_size(value->items[i], most - size));
    return size;
}
