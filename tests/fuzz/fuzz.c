#include "fuzz.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MEMORY_LIMIT = 256 << 20
};

eddy_error fuzz_error;
bool fuzz_expects_enough_memory;
static atomic_size_t bytes_held;

void fuzz_report(const char *finding) {
    (void)fprintf(stderr, "finding: %s\n", finding);
    abort();
}

static void *allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
        return NULL;
    bytes_held += size;
    return memory;
}

static void release(void *user, void *memory, size_t size) {
    (void)user;
    bytes_held -= size;
    free(memory);
}

eddy_context *fuzz_start(size_t input_size) {
    eddy_allocator allocator = {.allocate = allocate, .release = release};
    eddy_context_options options = {
        .struct_size = sizeof options,
        .allocator = &allocator,
        .memory_limit = MEMORY_LIMIT,
        .max_isa = input_size % 4 == 1 ? "baseline" : NULL,
    };
    eddy_context *context = NULL;
    if (eddy_context_new(&context, &options, &fuzz_error) != EDDY_OK)
        fuzz_report(fuzz_error.message);
    return context;
}

void fuzz_finish(eddy_context *context) {
    eddy_context_release(context);
    if (bytes_held != 0)
        fuzz_report("memory was not given back, or not with its size");
}

bool fuzz_ok(eddy_status status) {
    if (status != EDDY_OK && (fuzz_error.status != status || fuzz_error.message[0] == '\0'))
        fuzz_report("a call failed without saying why");
    if (status == EDDY_ENOMEM && fuzz_expects_enough_memory)
        fuzz_report(fuzz_error.message);
    fuzz_error.status = EDDY_OK;
    return status == EDDY_OK;
}

void fuzz_export(const eddy_array *array, eddy_strings strings) {
    struct ArrowSchema schema;
    struct ArrowArray data;
    if (!fuzz_ok(eddy_array_to_arrow(&data, &schema, array, strings, &fuzz_error)))
        return;
    if ((uint64_t)data.length != eddy_array_length(array))
        fuzz_report("the Arrow data has another length");
    fuzz_check_arrow(&schema, &data);
    data.release(&data);
    schema.release(&schema);
}
