// The text of one row of a column, nested or not.
#include "text/columns.h"

#include "encodings/finish.h"
#include "text/values.h"
#include "types/extension.h"

static eddy_status put_json(eddy_output *output, eddy_text_column *column, uint64_t row,
                            eddy_error *err) {
    EDDY_TRY(eddy_text_column_seek(column, row, err));
    if (!eddy_text_column_is_valid(column, row))
        return eddy_output_word(output, "null", err);
    return eddy_output_value(output, column, row, true, err);
}

// A JSON object of one row of the column's children.
static eddy_status output_fields(eddy_output *output, eddy_text_column *column, uint64_t row,
                                 eddy_error *err) {
    if (column->child_count == 0)
        return eddy_output_word(output, "{}", err);
    size_t start = output->size;
    for (size_t i = 0; i < column->child_count; i++) {
        EDDY_TRY(eddy_output_put(output, column->children[i].key, err));
        EDDY_TRY(put_json(output, &column->children[i], row, err));
    }
    output->room.data[start] = '{'; // In place of the first key's comma.
    return eddy_output_word(output, "}", err);
}

static eddy_status put_list(eddy_output *output, eddy_text_column *elements, eddy_span span,
                            eddy_error *err) {
    EDDY_TRY(eddy_output_word(output, "[", err));
    for (uint64_t i = 0; i < span.size; i++) {
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, ",", err));
        EDDY_TRY(put_json(output, elements, span.offset + i, err));
    }
    return eddy_output_word(output, "]", err);
}

static eddy_status put_object(eddy_output *output, eddy_text_column *entries, eddy_span span,
                              eddy_error *err) {
    EDDY_TRY(eddy_output_word(output, "{", err));
    for (uint64_t i = 0; i < span.size; i++) {
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, ",", err));
        EDDY_TRY(put_json(output, &entries->children[0], span.offset + i, err));
        EDDY_TRY(eddy_output_word(output, ":", err));
        EDDY_TRY(put_json(output, &entries->children[1], span.offset + i, err));
    }
    return eddy_output_word(output, "}", err);
}

static eddy_status read_byte(uint8_t *out, eddy_text_column *column, uint64_t row,
                             eddy_error *err) {
    EDDY_TRY(eddy_text_column_seek(column, row, err));
    const eddy_vector *values = eddy_vector_values(&column->block);
    size_t slot = eddy_vector_slot(&column->block, row - column->start);
    *out = (uint8_t)eddy_integer_at(values->data, values->lane, slot);
    return EDDY_OK;
}

static eddy_status put_uuid(eddy_output *output, eddy_text_column *elements, eddy_span span,
                            bool as_json, eddy_error *err) {
    uint8_t bytes[16];
    for (size_t i = 0; i < sizeof bytes; i++)
        EDDY_TRY(read_byte(&bytes[i], elements, span.offset + i, err));
    return eddy_output_uuid(output, bytes, as_json, err);
}

static eddy_status put_union(eddy_output *output, eddy_text_column *column, uint64_t row,
                             eddy_error *err) {
    uint8_t tag;
    EDDY_TRY(read_byte(&tag, &column->children[0], row, err));
    const eddy_dtype *storage = column->dtype->storage;
    const uint8_t *found = memchr(storage->type_ids, tag, storage->field_count);
    if (found == NULL)
        return eddy_fail_corrupt(err, "a union has no alternative with the tag %d", tag);
    return put_json(output, &column->children[1 + (found - storage->type_ids)], row, err);
}

static eddy_status put_variant(eddy_output *output, const eddy_text_column *column, uint64_t row,
                               eddy_error *err) {
    eddy_scalar *value;
    EDDY_TRY(eddy_plain_scalar_at(&value, column->array, row, err));
    eddy_status status = eddy_output_scalar(output, value, err);
    eddy_scalar_release(value);
    return status;
}

static eddy_status put_nested(eddy_output *output, eddy_text_column *column, uint64_t row,
                              const eddy_span *span, bool as_json, eddy_error *err) {
    const eddy_dtype *storage = column->dtype->storage;
    if (storage->kind == EDDY_KIND_STRUCT)
        return output_fields(output, column, row, err);
    if (storage->kind == EDDY_KIND_UNION)
        return put_union(output, column, row, err);
    if (storage->kind == EDDY_KIND_VARIANT)
        return put_variant(output, column, row, err);
    if (eddy_map_has_text_keys(storage))
        return put_object(output, column->children, *span, err);
    if (eddy_dtype_is_uuid(column->dtype))
        return put_uuid(output, column->children, *span, as_json, err);
    return put_list(output, column->children, *span, err);
}

eddy_status eddy_output_value(eddy_output *output, eddy_text_column *column, uint64_t row,
                              bool as_json, eddy_error *err) {
    const eddy_vector *values = eddy_vector_values(&column->block);
    size_t slot = eddy_vector_slot(&column->block, row - column->start);
    switch (values->lane) {
    case EDDY_LANE_BIT:
        return eddy_output_word(output, eddy_bit_get(values->data, slot) ? "true" : "false", err);
    case EDDY_LANE_VIEW: {
        eddy_bytes bytes = eddy_view_bytes((const eddy_view *)values->data + slot, values->heap);
        if (column->dtype->storage->kind == EDDY_KIND_BINARY)
            return eddy_output_binary(output, bytes, as_json, err);
        if (!as_json)
            return eddy_output_put(output, bytes, err);
        return eddy_dtype_is_json(column->dtype) ? eddy_output_json_text(output, bytes, err)
                                                 : eddy_output_json_string(output, bytes, err);
    }
    case EDDY_LANE_SPAN:
        return put_nested(output, column, row, (const eddy_span *)values->data + slot, as_json,
                          err);
    default:
        return eddy_output_number(output, column->dtype, column->zone, values->data, values->lane,
                                  slot, as_json, err);
    }
}
