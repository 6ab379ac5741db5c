// An IPC stream that arrives in pieces. Each array is exported, and sent on again.
#include "base/basics.h"
#include "fuzz.h"

static int read_piece(void *user, void *into, size_t capacity, size_t *size) {
    eddy_bytes *rest = user;
    eddy_bytes piece = fuzz_take(rest, EDDY_MIN(capacity, 1 + rest->size % 509));
    eddy_copy(into, piece.data, piece.size);
    *size = piece.size;
    return 0;
}

static int discard(void *user, const void *bytes, size_t size) {
    (void)user;
    (void)bytes;
    (void)size;
    return 0;
}

static void relay(eddy_context *context, eddy_ipc_reader *reader) {
    const eddy_dtype *dtype = eddy_ipc_reader_dtype(reader);
    char name[200];
    eddy_dtype_format(name, sizeof name, dtype);
    eddy_ipc_writer *writer = NULL;
    fuzz_ok(eddy_ipc_writer_new(&writer, context, discard, NULL, dtype, NULL, &fuzz_error));
    eddy_array *array = NULL;
    while (fuzz_ok(eddy_ipc_reader_next(&array, reader, &fuzz_error)) && array != NULL) {
        if (eddy_array_length(array) <= FUZZ_MOST_ROWS) {
            fuzz_export(array, EDDY_STRINGS_DEFAULT);
            if (writer != NULL)
                fuzz_ok(eddy_ipc_writer_append(writer, array, &fuzz_error));
        }
        eddy_array_release(array);
    }
    eddy_ipc_writer_release(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_context *context = fuzz_start(size);
    eddy_bytes rest = {data, size};
    eddy_ipc_reader *reader = NULL;
    if (fuzz_ok(eddy_ipc_reader_new(&reader, context, read_piece, &rest, &fuzz_error)))
        relay(context, reader);
    eddy_ipc_reader_release(reader);
    fuzz_finish(context);
    return 0;
}
