// Small files that a test writes with the container writer alone, and reads back with a scan.
#pragma once

#include "file/write/container_writer.h"
#include "support/harness.h"

// A file of one chunk for each of `count` arrays, with the metadata "note". Takes over `sink`.
eddy_status test_store(eddy_sink *sink, eddy_array *const *chunks, size_t count,
                       unsigned oldest_reader);

// The same into memory, where it must succeed.
eddy_buffer test_store_bytes(eddy_array *const *chunks, size_t count, unsigned oldest_reader);

// The two must have equal rows, as scalars.
void test_expect_same_rows(const eddy_array *actual, const eddy_array *expected);
