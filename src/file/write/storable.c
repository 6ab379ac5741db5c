#include "file/write/storable.h"

#include "types/extension.h"
#include "types/time_zone.h"
#include "types/wire_forms.h"

typedef struct checker {
    eddy_context *context;
    eddy_bytes known_zone; // The latest that passed. A table seldom has more than one.
    eddy_error *err;
} checker;

static uint64_t hash_name(eddy_bytes name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash + name.data[i] + 1) * 0x9e3779b97f4a7c15U;
    return hash >> 24;
}

static eddy_status check_names(const checker *self, const eddy_dtype *dtype) {
    size_t slot_count = 2 * dtype->field_count + 1;
    size_t *slots = eddy_allocate_zeroed(self->context, slot_count * sizeof *slots); // From 1.
    if (slots == NULL)
        return eddy_fail_memory(self->err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < dtype->field_count && status == EDDY_OK; i++) {
        eddy_bytes name = dtype->fields[i].name;
        size_t slot = hash_name(name) % slot_count;
        while (slots[slot] != 0 && !eddy_bytes_equal(dtype->fields[slots[slot] - 1].name, name))
            slot = (slot + 1) % slot_count;
        if (slots[slot] != 0)
            status = eddy_fail(self->err, EDDY_EUNSUPPORTED,
                               "the name \"%.*s\" is used twice, which Vortex does not allow",
                               EDDY_BYTES_ARGS(name));
        slots[slot] = i + 1;
    }
    eddy_free(self->context, slots, slot_count * sizeof *slots);
    return status;
}

static eddy_status find_zone(bool *is_known, const checker *self, eddy_bytes name) {
    eddy_time_zone *zone = NULL;
    eddy_status status = eddy_time_zone_open(&zone, self->context, name, NULL);
    eddy_time_zone_free(zone);
    *is_known = status == EDDY_OK;
    return status == EDDY_ENOMEM ? eddy_fail_memory(self->err) : EDDY_OK;
}

// A system that has no time zones at all cannot tell, and gives the name the benefit of the doubt.
static eddy_status check_zone(checker *self, eddy_bytes name) {
    if (name.size == 0 || eddy_bytes_equal(name, self->known_zone))
        return EDDY_OK;
    bool is_known = false;
    bool has_zones = false;
    EDDY_TRY(find_zone(&is_known, self, name));
    if (!is_known)
        EDDY_TRY(find_zone(&has_zones, self, eddy_bytes_of("Europe/Paris")));
    if (has_zones)
        return eddy_fail(self->err, EDDY_EUNSUPPORTED,
                         "Vortex refuses the time zone \"%.*s\"; use an IANA name, or an offset "
                         "such as +01:00",
                         EDDY_BYTES_ARGS(name));
    self->known_zone = name;
    return EDDY_OK;
}

static eddy_status check(checker *self, const eddy_dtype *dtype, bool is_root) {
    if (dtype->kind == EDDY_KIND_EXTENSION) {
        if (dtype->temporal == EDDY_TEMPORAL_NONE && !eddy_dtype_is_uuid(dtype) &&
            !eddy_dtype_is_json(dtype))
            return eddy_fail(self->err, EDDY_EUNSUPPORTED,
                             "Vortex refuses the extension type \"%.*s\"; write its storage type",
                             EDDY_BYTES_ARGS(dtype->id));
        return check_zone(self, dtype->zone);
    }
    if (dtype->element != NULL)
        return check(self, dtype->element, false);
    if (dtype->field_count > 1)
        EDDY_TRY(check_names(self, dtype));
    for (size_t i = 0; i < dtype->field_count; i++) {
        eddy_status status = check(self, dtype->fields[i].dtype, false);
        if (status != EDDY_OK && is_root)
            eddy_error_context(self->err, "column \"%.*s\"",
                               EDDY_BYTES_ARGS(dtype->fields[i].name));
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

eddy_status eddy_check_storable(eddy_context *context, const eddy_dtype *dtype,
                                unsigned oldest_reader, eddy_error *err) {
    EDDY_TRY(eddy_dtype_check_storable(dtype, oldest_reader, err));
    checker self = {.context = context, .err = err};
    return check(&self, dtype, true);
}
