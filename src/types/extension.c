#include "types/extension.h"

#include "base/utf8.h"
#include "types/byte_text.h"
#include "types/interval.h"

static const char *const TEMPORAL_IDS[] = {
    [EDDY_TEMPORAL_DATE] = "vortex.date",
    [EDDY_TEMPORAL_TIME] = "vortex.time",
    [EDDY_TEMPORAL_TIMESTAMP] = "vortex.timestamp",
    [EDDY_TEMPORAL_DURATION] = "vortex.duration",
};

// A timestamp's metadata is the unit, the zone's length in two bytes, and the zone.
enum {
    ZONE_START = 3
};

const char *eddy_temporal_name(eddy_temporal temporal) {
    return TEMPORAL_IDS[temporal] + strlen("vortex.");
}

static eddy_status check_unit(eddy_temporal temporal, unsigned unit, eddy_error *err) {
    bool is_allowed = temporal == EDDY_TEMPORAL_DATE
                          ? unit == EDDY_DAYS || unit == EDDY_MILLISECONDS
                          : unit <= EDDY_SECONDS;
    if (!is_allowed)
        return eddy_fail(err, EDDY_EINVAL, "a %s cannot have the time unit %u",
                         eddy_temporal_name(temporal), unit);
    return EDDY_OK;
}

static const eddy_dtype *temporal_storage(eddy_temporal temporal, eddy_time_unit unit,
                                          bool nullable) {
    bool is_narrow =
        unit == EDDY_DAYS || (temporal == EDDY_TEMPORAL_TIME && unit >= EDDY_MILLISECONDS);
    return eddy_dtype_primitive(is_narrow ? EDDY_I32 : EDDY_I64, nullable);
}

static eddy_status fail_storage(const eddy_dtype *model, eddy_error *err) {
    return eddy_fail(err, EDDY_EINVAL, "this %.*s cannot be stored as %s",
                     EDDY_BYTES_ARGS(model->id), eddy_dtype_describe(model->element).text);
}

static eddy_status fail_metadata(const eddy_dtype *model, eddy_error *err) {
    return eddy_fail(err, EDDY_EINVAL, "the metadata of a %.*s is malformed",
                     EDDY_BYTES_ARGS(model->id));
}

static eddy_status interpret_temporal(eddy_dtype *model, eddy_temporal temporal, eddy_error *err) {
    eddy_bytes metadata = model->metadata;
    size_t used = temporal == EDDY_TEMPORAL_TIMESTAMP ? ZONE_START : 1;
    if (metadata.size < used)
        return fail_metadata(model, err);
    EDDY_TRY(check_unit(temporal, metadata.data[0], err));
    model->temporal = temporal;
    model->unit = (eddy_time_unit)metadata.data[0];
    if (temporal == EDDY_TEMPORAL_TIMESTAMP) {
        model->zone = (eddy_bytes){metadata.data + ZONE_START, eddy_load_u16(metadata.data + 1)};
        used += model->zone.size;
        if (metadata.size < used || !eddy_utf8_is_valid(model->zone))
            return fail_metadata(model, err);
    }
    model->metadata.size = used; // Trailing bytes mean nothing, and must not make dtypes differ.
    if (!eddy_dtype_same_type(model->element, temporal_storage(temporal, model->unit, false)))
        return fail_storage(model, err);
    return EDDY_OK;
}

static eddy_status check_uuid(const eddy_dtype *model, eddy_error *err) {
    const eddy_dtype *storage = model->element;
    if (storage->kind != EDDY_KIND_FIXED_SIZE_LIST || storage->list_size != 16 ||
        !eddy_dtype_equal(storage->element, eddy_dtype_primitive(EDDY_U8, false)))
        return fail_storage(model, err);
    return model->metadata.size <= 1 ? EDDY_OK : fail_metadata(model, err);
}

static eddy_status check_json(const eddy_dtype *model, eddy_error *err) {
    if (model->element->kind != EDDY_KIND_UTF8)
        return fail_storage(model, err);
    return model->metadata.size == 0 ? EDDY_OK : fail_metadata(model, err);
}

static eddy_status check_interval(const eddy_dtype *model, eddy_error *err) {
    const eddy_dtype *storage = model->element;
    if (storage->kind != EDDY_KIND_DECIMAL || storage->precision != 38 || storage->scale != 0)
        return fail_storage(model, err);
    return model->metadata.size == 0 ? EDDY_OK : fail_metadata(model, err);
}

eddy_status eddy_extension_interpret(eddy_dtype *model, eddy_error *err) {
    if (!eddy_utf8_is_valid(model->id))
        return eddy_fail(err, EDDY_EINVAL, "the id of an extension type is not UTF-8");
    for (size_t temporal = EDDY_TEMPORAL_DATE; temporal < EDDY_COUNT_OF(TEMPORAL_IDS); temporal++) {
        if (eddy_bytes_are(model->id, TEMPORAL_IDS[temporal]))
            return interpret_temporal(model, (eddy_temporal)temporal, err);
    }
    if (eddy_dtype_is_uuid(model))
        return check_uuid(model, err);
    if (eddy_dtype_is_interval(model))
        return check_interval(model, err);
    return eddy_dtype_is_json(model) ? check_json(model, err) : EDDY_OK;
}

eddy_status eddy_dtype_temporal(const eddy_dtype **out, eddy_context *context,
                                eddy_temporal temporal, eddy_time_unit unit, const char *zone,
                                bool nullable, eddy_error *err) {
    *out = NULL;
    if (temporal < EDDY_TEMPORAL_DATE || temporal > EDDY_TEMPORAL_DURATION)
        return eddy_fail(err, EDDY_EINVAL, "%d is not a temporal type", (int)temporal);
    EDDY_TRY(check_unit(temporal, unit, err));
    size_t zone_size = zone != NULL ? strlen(zone) : 0;
    if (zone_size > 0 && temporal != EDDY_TEMPORAL_TIMESTAMP)
        return eddy_fail(err, EDDY_EINVAL, "a %s cannot have a time zone",
                         eddy_temporal_name(temporal));
    if (zone_size > UINT16_MAX)
        return eddy_fail(err, EDDY_EINVAL, "the name of the time zone is too long");

    size_t size = ZONE_START + zone_size;
    uint8_t *metadata = eddy_allocate(context, size);
    if (metadata == NULL)
        return eddy_fail_memory(err);
    metadata[0] = (uint8_t)unit;
    metadata[1] = (uint8_t)zone_size;
    metadata[2] = (uint8_t)(zone_size >> 8);
    eddy_copy(metadata + ZONE_START, zone, zone_size);
    eddy_status status = eddy_dtype_extension(out, context, eddy_bytes_of(TEMPORAL_IDS[temporal]),
                                              temporal_storage(temporal, unit, nullable),
                                              (eddy_bytes){metadata, size}, err);
    eddy_free(context, metadata, size);
    return status;
}

eddy_status eddy_uuid_dtype(const eddy_dtype **out, eddy_context *context, eddy_error *err) {
    const eddy_dtype *storage = NULL;
    EDDY_TRY(eddy_dtype_fixed_size_list(&storage, context, eddy_dtype_primitive(EDDY_U8, false),
                                        EDDY_UUID_SIZE, false, err));
    eddy_status status = eddy_dtype_extension(out, context, eddy_bytes_of("vortex.uuid"), storage,
                                              (eddy_bytes){0}, err);
    eddy_dtype_release(storage);
    return status;
}

eddy_status eddy_json_dtype(const eddy_dtype **out, eddy_context *context, bool is_nullable,
                            eddy_error *err) {
    return eddy_dtype_extension(out, context, eddy_bytes_of("vortex.json"),
                                eddy_dtype_utf8(is_nullable), (eddy_bytes){0}, err);
}
