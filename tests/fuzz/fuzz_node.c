// A tree of array nodes. The input is a row count, a sized dtype, the ids of the encodings on one
// line with a comma after each, and then the serialized array.
#include "file/serialized.h"
#include "fuzz.h"
#include "types/wire_forms.h"

enum {
    MOST_ENCODINGS = 32
};

static size_t take_ids(eddy_bytes *ids, eddy_bytes *rest) {
    size_t count = 0;
    while (count < MOST_ENCODINGS && rest->size > 0 && rest->data[0] != '\n') {
        const uint8_t *comma = memchr(rest->data, ',', rest->size);
        ids[count++] = fuzz_take(rest, comma != NULL ? (size_t)(comma - rest->data) : rest->size);
        fuzz_take(rest, 1);
    }
    fuzz_take(rest, 1);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_bytes rest = {data, size};
    uint64_t length = fuzz_take_number(&rest, 5);
    eddy_bytes dtype_bytes = fuzz_take(&rest, fuzz_take_number(&rest, 2));
    eddy_bytes ids[MOST_ENCODINGS];
    _Atomic(const eddy_encoding *) found[MOST_ENCODINGS];
    memset((void *)found, 0, sizeof found);
    eddy_encoding_ids encodings = {.ids = ids, .found = found, .count = take_ids(ids, &rest)};

    eddy_context *context = fuzz_start(size);
    const eddy_dtype *dtype = NULL;
    eddy_buffer segment = {0};
    eddy_array *array = NULL;
    eddy_allowance allowance = {.limit = FUZZ_EXPANSION_LIMIT};
    if (fuzz_ok(eddy_dtype_from_flatbuffer(&dtype, context, dtype_bytes, &fuzz_error)) &&
        fuzz_ok(eddy_buffer_new_copy(&segment, context, rest.data, rest.size, &fuzz_error)) &&
        fuzz_ok(eddy_serialized_parse(&array, context, segment, &encodings, dtype, length,
                                      &allowance, &fuzz_error)))
        fuzz_exercise(context, array);
    eddy_array_release(array);
    eddy_buffer_release(&segment);
    eddy_dtype_release(dtype);
    fuzz_finish(context);
    return 0;
}
