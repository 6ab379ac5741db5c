// Parsing an encoding from bytes and children that a test puts together itself.
#pragma once

#include "array/cursor.h"
#include "array/node.h"
#include "support/harness.h"

// A protobuf message under construction. Start one as `{0}`.
typedef struct test_message {
    uint8_t bytes[256];
    size_t size;
} test_message;

void test_put_varint(test_message *message, uint32_t field, uint64_t value);
void test_put_bytes(test_message *message, uint32_t field, const void *bytes, size_t size);

static inline eddy_bytes test_message_bytes(const test_message *message) {
    return (eddy_bytes){message->bytes, message->size};
}

// The ScalarValue message of an integer.
test_message test_integer_scalar(uint64_t bits, bool is_signed);

enum {
    TEST_MAX_PARTS = 8
};

typedef struct test_node {
    const char *id; // Such as "fastlanes.for".
    const eddy_dtype *dtype;
    uint64_t length;
    test_message metadata;
    eddy_bytes buffers[TEST_MAX_PARTS]; // Copied.
    size_t buffer_count;
    // Up to the first NULL. Asking for one by another dtype or length fails with EDDY_ECORRUPT.
    eddy_array *children[TEST_MAX_PARTS];
} test_node;

// Runs the encoding's `deserialize`, with `&test_error`. Releases the children, on failure too.
eddy_status test_parse(eddy_array **out, eddy_context *context, const test_node *parts);

// The same, where it must succeed.
eddy_array *test_array(eddy_context *context, const test_node *node);

// Plain arrays with a copy of the data. They take over `validity`, which may be NULL.
eddy_array *test_primitive(eddy_context *context, eddy_ptype ptype, bool nullable,
                           const void *values, uint64_t length, eddy_array *validity);
eddy_array *test_bools(eddy_context *context, const bool *values, uint64_t length);

// A plain array of `values` cut to the width of `ptype`.
eddy_array *test_integers(eddy_context *context, eddy_ptype ptype, bool nullable,
                          const uint64_t *values, uint64_t length, eddy_array *validity);
