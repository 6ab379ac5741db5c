#include "support/harness.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

eddy_error test_error;

static atomic_size_t live_bytes;

void test_check(eddy_status actual, eddy_status expected, const char *text, const char *file,
                int line) {
    const char *message = actual == EDDY_OK ? "" : test_error.message;
    if (actual == expected && strstr(message, text) != NULL)
        return;
    print_error("expected status %d \"%s\", but got %d \"%s\"\n", expected, text, actual, message);
    _fail(file, line);
    abort(); // Not reached, which analysers cannot tell from cmocka's header.
}

static void *counting_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    live_bytes += size;
    return memory;
}

static void counting_release(void *user, void *memory, size_t size) {
    (void)user;
    live_bytes -= size;
    free(memory);
}

int test_make_context(void **state) {
    static const eddy_allocator allocator = {counting_allocate, counting_release, NULL};
    eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
    eddy_context *context = NULL;
    live_bytes = 0;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    *state = context;
    return 0;
}

int test_drop_context(void **state) {
    eddy_context_release(*state);
    if (live_bytes == 0)
        return 0;
    print_error("%zu bytes were never freed\n", (size_t)live_bytes);
    return -1;
}

uint64_t test_random(uint64_t *seed) {
    *seed += 0x9e3779b97f4a7c15;
    uint64_t mixed = (*seed ^ (*seed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

void test_random_bytes(void *out, size_t size, uint64_t *seed) {
    uint8_t *bytes = out;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)test_random(seed);
}
