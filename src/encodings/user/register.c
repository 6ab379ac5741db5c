// Keeping and finding users' encodings.
#include "base/options.h"
#include "base/utf8.h"
#include "encodings/user/user.h"

enum {
    LONGEST_ID = 200
};

const eddy_user_encoding *eddy_encoding_as_user(const eddy_encoding *encoding) {
    if (encoding->open != eddy_user_open)
        return NULL;
    return (const eddy_user_encoding *)((const char *)encoding -
                                        offsetof(eddy_user_encoding, encoding));
}

const eddy_user_encoding *eddy_user_encoding_find(const eddy_context *context, eddy_bytes id) {
    const eddy_entry *entry = context->encodings.first;
    while (entry != NULL && !eddy_bytes_are(id, ((const eddy_user_encoding *)entry)->id))
        entry = entry->next;
    return (const eddy_user_encoding *)entry;
}

eddy_status eddy_user_encoding_named(const eddy_user_encoding **out, const eddy_context *context,
                                     const char *id, eddy_error *err) {
    id = id != NULL ? id : "";
    *out = eddy_user_encoding_find(context, eddy_bytes_of(id));
    if (*out == NULL)
        return eddy_fail(err, EDDY_EINVAL, "no encoding \"%.200s\" is registered", id);
    return EDDY_OK;
}

static eddy_status check_table(const eddy_encoding_table *table, eddy_error *err) {
    static const char *const RESERVED[] = {"vortex.", "fastlanes.", "eddy."};
    eddy_bytes id = eddy_bytes_of(table->id != NULL ? table->id : "");
    if (table->id == NULL || id.size == 0 || id.size > LONGEST_ID || !eddy_utf8_is_valid(id))
        return eddy_fail(err, EDDY_EINVAL, "an encoding's id is 1 to %d bytes of UTF-8",
                         LONGEST_ID);
    for (size_t i = 0; i < EDDY_COUNT_OF(RESERVED); i++) {
        if (strncmp(table->id, RESERVED[i], strlen(RESERVED[i])) == 0) {
            return eddy_fail(err, EDDY_EINVAL,
                             "the encoding \"%s\" starts with \"%s\", which is reserved", table->id,
                             RESERVED[i]);
        }
    }
    if (table->parse == NULL || table->read == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the encoding \"%s\" needs both parse and read",
                         table->id);
    return EDDY_OK;
}

static size_t size_with_id(const char *id) {
    return sizeof(eddy_user_encoding) + strlen(id) + 1;
}

static void destroy(eddy_entry *entry, eddy_context *context) {
    eddy_user_encoding *encoding = (eddy_user_encoding *)entry;
    if (encoding->table.release != NULL)
        encoding->table.release(encoding->table.user);
    eddy_free(context, encoding, size_with_id(encoding->id));
}

static bool clashes(const eddy_entry *present, const eddy_entry *added) {
    return strcmp(((const eddy_user_encoding *)present)->id,
                  ((const eddy_user_encoding *)added)->id) == 0;
}

static eddy_status add_encoding(eddy_context *context, const eddy_encoding_table *given,
                                eddy_error *err) {
    EDDY_TRY(check_table(given, err));
    eddy_user_encoding *added = eddy_allocate(context, size_with_id(given->id));
    if (added == NULL)
        return eddy_fail_memory(err);
    added->entry.destroy = destroy;
    added->table = *given;
    added->table.id = memcpy(added->id, given->id, strlen(given->id) + 1);
    added->encoding = (eddy_encoding){
        .struct_size = sizeof(eddy_encoding),
        .id = added->id,
        .mask_rule = given->mask_rule,
        .deserialize = eddy_user_deserialize,
        .serialize = eddy_user_serialize,
        .open = eddy_user_open,
        .open_test = given->test_range != NULL ? eddy_user_open_test : NULL,
    };
    if (eddy_registry_add(&context->encodings, &added->entry, clashes))
        return EDDY_OK;
    eddy_free(context, added, size_with_id(given->id));
    return eddy_fail(err, EDDY_EINVAL, "the encoding \"%s\" is registered already", given->id);
}

eddy_status eddy_encoding_register(eddy_context *context, const eddy_encoding_table *table,
                                   eddy_error *err) {
    eddy_encoding_table given;
    eddy_status status = eddy_options_copy(&given, sizeof given, table, err);
    if (status == EDDY_OK)
        status = add_encoding(context, &given, err);
    if (status != EDDY_OK && given.release != NULL)
        given.release(given.user);
    return status;
}

eddy_status eddy_user_error_finish(eddy_status status, const eddy_error *own, eddy_error *err) {
    if (status == EDDY_OK || err == NULL)
        return status;
    eddy_error_set(err, status, "%.*s", (int)sizeof own->message - 1,
                   own->message[0] != '\0' ? own->message : "it failed, and did not say why");
    err->os_error = own->os_error;
    return status;
}
