#include "encodings/variant/bytes.h"

static size_t load_number(const uint8_t *numbers, size_t size, size_t index) {
    uint32_t value = 0;
    memcpy(&value, numbers + index * size, size);
    return value;
}

static eddy_status take(const uint8_t **out, eddy_bytes *rest, size_t size, eddy_error *err) {
    if (size > rest->size)
        return eddy_fail_corrupt(err, "a variant is cut short");
    *out = rest->data;
    *rest = (eddy_bytes){rest->data + size, rest->size - size};
    return EDDY_OK;
}

static eddy_status take_number(size_t *out, eddy_bytes *rest, size_t size, eddy_error *err) {
    const uint8_t *bytes = NULL;
    EDDY_TRY(take(&bytes, rest, size, err));
    *out = load_number(bytes, size, 0);
    return EDDY_OK;
}

static eddy_status take_items(eddy_variant_parts *parts, eddy_bytes *rest, size_t count_size,
                              eddy_error *err) {
    EDDY_TRY(take_number(&parts->count, rest, count_size, err));
    EDDY_TRY(take(&parts->ids, rest, parts->count * parts->id_size, err));
    EDDY_TRY(take(&parts->offsets, rest, (parts->count + 1) * parts->offset_size, err));
    parts->payload.size = load_number(parts->offsets, parts->offset_size, parts->count);
    return take(&parts->payload.data, rest, parts->payload.size, err);
}

eddy_status eddy_variant_parse_names(eddy_variant_parts *out, eddy_bytes metadata,
                                     eddy_error *err) {
    *out = (eddy_variant_parts){.whole = metadata};
    size_t header = 0;
    EDDY_TRY(take_number(&header, &metadata, 1, err));
    if ((header & 0xf) != 1)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "a variant has version %zu", header & 0xf);
    out->offset_size = (header >> 6) + 1;
    return take_items(out, &metadata, out->offset_size, err);
}

eddy_status eddy_variant_name(eddy_bytes *out, const eddy_variant_parts *names, size_t id,
                              eddy_error *err) {
    if (id >= names->count)
        return eddy_fail_corrupt(err, "a variant uses name %zu of %zu", id, names->count);
    size_t start = load_number(names->offsets, names->offset_size, id);
    size_t end = load_number(names->offsets, names->offset_size, id + 1);
    if (start > end || end > names->payload.size)
        return eddy_fail_corrupt(err, "a name lies outside a variant's metadata");
    *out = (eddy_bytes){names->payload.data + start, end - start};
    return EDDY_OK;
}

static eddy_status take_primitive(eddy_variant_parts *parts, eddy_bytes *rest, size_t type,
                                  eddy_error *err) {
    static const uint8_t SIZES[] = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17,
                                    4, 8, 8, 4, 0, 0, 8, 8, 8, 16};
    if (type >= EDDY_COUNT_OF(SIZES))
        return eddy_fail(err, EDDY_EUNSUPPORTED, "a variant holds the unknown type %zu", type);
    parts->type = (eddy_variant_type)type;
    parts->payload.size = SIZES[type];
    if (type == EDDY_VARIANT_BINARY || type == EDDY_VARIANT_STRING)
        EDDY_TRY(take_number(&parts->payload.size, rest, 4, err));
    return take(&parts->payload.data, rest, parts->payload.size, err);
}

eddy_status eddy_variant_outline(eddy_variant_parts *out, eddy_bytes bytes, eddy_error *err) {
    eddy_bytes rest = bytes;
    size_t first = 0;
    EDDY_TRY(take_number(&first, &rest, 1, err));
    size_t header = first >> 2;
    *out = (eddy_variant_parts){.shape = first & 3, .offset_size = (header & 3) + 1};
    switch (out->shape) {
    case EDDY_VARIANT_PRIMITIVE:
        EDDY_TRY(take_primitive(out, &rest, header, err));
        break;
    case EDDY_VARIANT_SHORT_STRING:
        out->shape = EDDY_VARIANT_PRIMITIVE;
        out->type = EDDY_VARIANT_STRING;
        out->payload.size = header;
        EDDY_TRY(take(&out->payload.data, &rest, header, err));
        break;
    case EDDY_VARIANT_OBJECT:
        out->id_size = (header >> 2 & 3) + 1;
        EDDY_TRY(take_items(out, &rest, header & 16 ? 4 : 1, err));
        break;
    case EDDY_VARIANT_ARRAY:
        EDDY_TRY(take_items(out, &rest, header & 4 ? 4 : 1, err));
        break;
    }
    out->whole = (eddy_bytes){bytes.data, bytes.size - rest.size};
    return EDDY_OK;
}

eddy_status eddy_variant_parse(eddy_variant_parts *out, eddy_bytes bytes, eddy_error *err) {
    EDDY_TRY(eddy_variant_outline(out, bytes, err));
    size_t total = 0;
    for (size_t i = 0; i < out->count; i++) {
        eddy_variant_parts item;
        EDDY_TRY(eddy_variant_outline(&item, eddy_variant_item(out, i), err));
        total += item.whole.size;
        if (total > out->payload.size)
            return eddy_fail_corrupt(err, "the items of a variant overlap");
    }
    return EDDY_OK;
}

eddy_bytes eddy_variant_item(const eddy_variant_parts *parts, size_t index) {
    size_t offset = load_number(parts->offsets, parts->offset_size, index);
    offset = EDDY_MIN(offset, parts->payload.size);
    return (eddy_bytes){parts->payload.data + offset, parts->payload.size - offset};
}

size_t eddy_variant_field_id(const eddy_variant_parts *object, size_t index) {
    return load_number(object->ids, object->id_size, index);
}

eddy_status eddy_variant_check_depth(unsigned depth, eddy_error *err) {
    if (depth > EDDY_VARIANT_MAX_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "a variant nests more than %d deep",
                         EDDY_VARIANT_MAX_DEPTH);
    return EDDY_OK;
}
