// Reading FlatBuffers, with every access checked and no alignment assumed.
//
// An access out of bounds gives the default value and marks the buffer as damaged, so a parser can
// read a whole table and check once.
#pragma once

#include "base/basics.h"
#include "base/status.h"

typedef struct eddy_flatbuffer {
    eddy_bytes bytes;
    bool is_damaged;
} eddy_flatbuffer;

typedef struct eddy_table {
    eddy_flatbuffer *buffer;
    size_t position; // 0 for an absent table, whose slots are all absent too.
} eddy_table;

typedef struct eddy_table_list {
    eddy_flatbuffer *buffer;
    size_t position;
    size_t count;
} eddy_table_list;

eddy_table eddy_flatbuffer_root(eddy_flatbuffer *buffer);

// Fails with EDDY_ECORRUPT, naming `what`, if any access so far was out of bounds.
eddy_status eddy_flatbuffer_check(const eddy_flatbuffer *buffer, const char *what, eddy_error *err);

bool eddy_table_has(eddy_table table, unsigned slot);

// An unsigned scalar of `size` bytes; 0 if absent.
uint64_t eddy_table_uint(eddy_table table, unsigned slot, size_t size);

eddy_table eddy_table_child(eddy_table table, unsigned slot);

// The bytes of a string, or of a vector of scalars or structs; empty if absent.
eddy_bytes eddy_table_bytes(eddy_table table, unsigned slot, size_t item_size);

// A vector of tables or of strings; empty if absent.
eddy_table_list eddy_table_children(eddy_table table, unsigned slot);
eddy_table eddy_table_at(eddy_table_list list, size_t index);
eddy_bytes eddy_table_string_at(eddy_table_list list, size_t index);
