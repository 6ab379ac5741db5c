#include "model/bridge.h"

#include "encodings/plain.h"

static eddy_status make_scalar(eddy_scalar **out, cell row, type dtype) {
    const datum *given = row.value;
    if (given == NULL)
        return eddy_scalar_null(out, trial_context, dtype, &test_error);
    if (is_bool(storage_of(dtype)))
        return eddy_scalar_bool(out, trial_context, dtype, int_of(row), &test_error);
    if (given->tag == TAG_BYTES)
        return eddy_scalar_bytes(out, trial_context, dtype, given->bytes, &test_error);
    eddy_number number = {0};
    if (given->tag == TAG_FLOAT) {
        // The public constructor takes a double, which would change the bits of a NaN.
        memcpy(&number, &given->bits, sizeof given->bits);
        return eddy_scalar_from_number(out, trial_context, dtype, number, &test_error);
    }
    if (given->tag == TAG_INTEGER) {
        big_store(&number, sizeof number, given->integer);
        return eddy_scalar_wide_int(out, trial_context, dtype,
                                    (eddy_bytes){(uint8_t *)&number, sizeof number}, &test_error);
    }
    eddy_scalar **items = NEW(eddy_scalar *, given->count);
    for (size_t i = 0; i < given->count; i++)
        items[i] =
            scalar_of(given->items[i], given->tag == TAG_HELD ? given->held : item_type(dtype, i));
    return eddy_scalar_nested(out, trial_context, dtype, items, given->count, &test_error);
}

eddy_scalar *scalar_of(cell row, type dtype) {
    eddy_scalar *scalar = NULL;
    expect_ok(make_scalar(&scalar, row, dtype));
    return own_scalar(scalar);
}

eddy_array *constant_of(cell row, type dtype, size_t length) {
    return MAKE(eddy_array_constant, scalar_of(row, dtype), length);
}

cell cell_of_scalar(const eddy_scalar *scalar) {
    type dtype = storage_of(eddy_scalar_dtype(scalar));
    if (eddy_scalar_is_null(scalar))
        return NULL_CELL;
    if (is_bool(dtype))
        return bool_cell(eddy_scalar_as_bool(scalar));
    if (is_float(dtype))
        return float_cell_of_bits(eddy_load_u64(&scalar->number), dtype);
    if (is_number(dtype))
        return big_cell(big_load(eddy_scalar_as_wide_int(scalar).data, 32, true));
    if (is_string(dtype))
        return bytes_cell(eddy_scalar_as_bytes(scalar));
    size_t count = eddy_scalar_item_count(scalar);
    cell *items = NEW(cell, count);
    for (size_t i = 0; i < count; i++)
        items[i] = cell_of_scalar(eddy_scalar_item(scalar, i));
    if (is_variant(dtype) || eddy_dtype_kind(dtype) == EDDY_KIND_UNION)
        return held_cell(items[0], eddy_scalar_dtype(eddy_scalar_item(scalar, 0)));
    return items_cell(items, count);
}

static const uint8_t *bytes_at(const eddy_array *plain, size_t buffer, size_t offset, size_t size) {
    if (buffer >= plain->buffer_count || offset + size > plain->buffers[buffer].size)
        trial_fail("a computed %s points outside its buffers", plain->encoding->id);
    return size > 0 ? plain->buffers[buffer].data + offset : NULL;
}

static cell number_at(const eddy_array *plain, size_t row, size_t width) {
    type dtype = storage_of(plain->dtype);
    const uint8_t *bytes = bytes_at(plain, 0, row * width, width);
    if (!is_float(dtype))
        return big_cell(big_load(bytes, width, is_signed(dtype) || is_decimal(dtype)));
    uint64_t bits = 0;
    memcpy(&bits, bytes, width);
    return float_cell_of_bits(bits, dtype);
}

static size_t offset_at(const eddy_array *offsets, size_t row) {
    return (size_t)int_of(cell_of_plain(offsets, row));
}

static cell view_at(const eddy_array *plain, size_t row) {
    const uint8_t *view = bytes_at(plain, plain->buffer_count - 1, 16 * row, 16);
    uint32_t words[4];
    memcpy(words, view, sizeof words);
    if (words[0] <= 12)
        return bytes_cell((eddy_bytes){view + 4, words[0]});
    const uint8_t *bytes = bytes_at(plain, words[2], words[3], words[0]);
    if (memcmp(bytes, view + 4, 4) != 0)
        trial_fail("the view of row %zu has the wrong prefix", row);
    return bytes_cell((eddy_bytes){bytes, words[0]});
}

static cell items_at(const eddy_array *plain, size_t row) {
    type dtype = storage_of(plain->dtype);
    size_t count = is_struct(dtype) ? plain->child_count : eddy_dtype_list_size(dtype);
    size_t first = row * count;
    if (plain->encoding == &eddy_encoding_list || plain->encoding == &eddy_encoding_map) {
        first = offset_at(plain->children[1], row);
        count = offset_at(plain->children[1], row + 1) - first;
    }
    cell *items = NEW(cell, count);
    for (size_t i = 0; i < count; i++)
        items[i] = is_struct(dtype) ? cell_of_plain(plain->children[i], row)
                                    : cell_of_plain(plain->children[0], first + i);
    return items_cell(items, count);
}

cell cell_of_plain(const eddy_array *plain, size_t row) {
    type dtype = storage_of(plain->dtype);
    const eddy_encoding *encoding = plain->encoding;
    if (row >= plain->length)
        trial_fail("a computed %s has no row %zu", encoding->id, row);
    if (is_variant(dtype) || eddy_dtype_kind(dtype) == EDDY_KIND_UNION) {
        eddy_scalar *scalar = NULL;
        expect_ok(eddy_array_get(&scalar, plain, row, &test_error));
        return cell_of_scalar(own_scalar(scalar));
    }
    if (plain->validity_kind == EDDY_ALL_INVALID ||
        (plain->validity != NULL && !int_of(cell_of_plain(plain->validity, row))))
        return NULL_CELL;
    if (encoding == &eddy_encoding_bool) {
        size_t bit = ((const eddy_bool_state *)plain->state)->offset + row;
        return bool_cell(*bytes_at(plain, 0, bit / 8, 1) >> bit % 8 & 1);
    }
    if (encoding == &eddy_encoding_primitive)
        return number_at(plain, row, byte_width(dtype));
    if (encoding == &eddy_encoding_decimal)
        return number_at(plain, row, eddy_dtype_precision(dtype) <= 38 ? 16 : 32);
    if (encoding == &eddy_encoding_varbinview)
        return view_at(plain, row);
    if (encoding == &eddy_encoding_varbin) {
        size_t start = offset_at(plain->children[0], row);
        size_t size = offset_at(plain->children[0], row + 1) - start;
        return bytes_cell((eddy_bytes){bytes_at(plain, 0, start, size), size});
    }
    if (encoding != &eddy_encoding_struct && encoding != &eddy_encoding_list &&
        encoding != &eddy_encoding_fixed_size_list && encoding != &eddy_encoding_map)
        trial_fail("a computed array holds a %s, which is not plain", encoding->id);
    return items_at(plain, row);
}
