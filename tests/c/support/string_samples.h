// Random strings, and writers that store them in each string encoding as the format describes.
#pragma once

#include "support/cursor_check.h"

enum {
    TEST_STRING_ROWS = 2600
};

typedef struct test_strings {
    eddy_arena arena; // Holds the rows, and the buffers of the nodes made from them.
    uint64_t seed;
    eddy_bytes rows[TEST_STRING_ROWS];
    bool valid[TEST_STRING_ROWS];
    bool has_nulls;
    bool has_garbage; // What null rows store cannot be followed.
} test_strings;

// Short, long and repeated strings over a small alphabet with wildcards and multi-byte characters.
test_strings *test_strings_new(eddy_context *context, bool has_nulls, bool has_garbage);
void test_strings_free(test_strings *strings);

// A random character of that alphabet.
const char *test_character(uint64_t *seed);

typedef enum test_string_form {
    TEST_VARBIN,
    TEST_VARBINVIEW,
    TEST_FSST,
    TEST_OLD_FSST,
    TEST_ONPAIR,
    TEST_ZSTD,
    TEST_ZSTD_WITH_DICTIONARY,
    TEST_ZSTD_BUFFERS,
    TEST_STRING_FORMS
} test_string_form;

// FSST and OnPair get a random parse, not the greedy one. The buffers may be written to.
test_node test_strings_node(test_strings *strings, test_string_form form);

// One zstd frame, in the arena.
eddy_bytes test_zstd_frame(eddy_arena *arena, eddy_bytes bytes, eddy_bytes dictionary);

// The rows of one call, at random: a range or indices, and any density of demand.
typedef struct test_call {
    eddy_rows rows;
    uint64_t indices[EDDY_BLOCK];
    eddy_block_bits demand;
} test_call;

void test_random_call(test_call *out, uint64_t length, uint64_t *seed);
