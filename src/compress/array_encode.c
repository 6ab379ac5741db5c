// Putting an array into an encoding that the user has registered.
#include "encodings/user/user.h"
#include "engine/run.h"

static eddy_status encode(eddy_array **out, const eddy_array *array,
                          const eddy_user_encoding *encoding, eddy_binding *binding,
                          eddy_error *err) {
    eddy_vector values;
    EDDY_TRY(eddy_array_read_all(&values, array, NULL, array->dtype->lane, binding, err));
    eddy_array *encoded = NULL;
    EDDY_TRY(eddy_user_encode(&encoded, encoding, &values, array->dtype, &binding->arena, err));
    if (encoded == NULL)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "%s declines these values", encoding->id);
    *out = eddy_array_retain(encoded);
    return EDDY_OK;
}

eddy_status eddy_array_encode(eddy_array **out, const eddy_array *array, const char *id,
                              eddy_error *err) {
    *out = NULL;
    const eddy_user_encoding *encoding = NULL;
    EDDY_TRY(eddy_user_encoder_named(&encoding, array->context, id, array->dtype, err));
    if (array->length == 0) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    eddy_reader reader = eddy_reader_start(array->context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = array->context}};
    eddy_status status = encode(out, array, encoding, &binding, err);
    eddy_arena_reset(&binding.arena);
    eddy_reader_finish(&reader);
    return status;
}
