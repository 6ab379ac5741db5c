// Writing an array of variants, a row at a time.
#pragma once

#include "array/array.h"
#include "base/allowance.h"
#include "encodings/variant/bytes.h"

// An item of an object or array that is still being written.
typedef struct eddy_variant_entry {
    eddy_bytes name;
    size_t id;
    size_t start; // In the column of values.
} eddy_variant_entry;

typedef struct eddy_variant_column {
    EDDY_LIST(uint8_t) bytes;
    EDDY_LIST(int32_t) starts;
} eddy_variant_column;

// Start one as `{.arena = arena}`.
typedef struct eddy_variant_writer {
    eddy_arena *arena;
    eddy_allowance *allowance; // It may be NULL.
    eddy_variant_column metadata;
    eddy_variant_column values;
    eddy_variant_parts names;          // Those that the row came with,
    EDDY_LIST(eddy_bytes) added_names; // and those that follow them.
    // Once there are many of those, a hash table of their numbers, counted from 1.
    uint32_t *name_slots;
    size_t slot_count;
    EDDY_LIST(eddy_variant_entry) entries;
} eddy_variant_writer;

// `metadata` is empty for a row that starts without names. A row that is given no value has none.
eddy_status eddy_variant_start_row(eddy_variant_writer *writer, eddy_bytes metadata,
                                   eddy_error *err);
eddy_status eddy_variant_end_row(eddy_variant_writer *writer, eddy_error *err);

// Takes back all that the row has been given.
void eddy_variant_clear_row(eddy_variant_writer *writer);

eddy_status eddy_variant_put_primitive(eddy_variant_writer *writer, eddy_variant_type type,
                                       eddy_bytes payload, eddy_error *err);

// Copies a value whose objects refer to `names`.
eddy_status eddy_variant_put_copy(eddy_variant_writer *writer, const eddy_variant_parts *names,
                                  eddy_bytes value, unsigned depth, eddy_error *err);

// Makes the value written since `start` the next item of an array, or with a `name`, of an object.
eddy_status eddy_variant_add_item(eddy_variant_writer *writer, const eddy_bytes *name, size_t start,
                                  eddy_error *err);

// Wraps the items from `first_entry` on in an object or an array. Of an object's items
// with one name, the last is kept.
eddy_status eddy_variant_close(eddy_variant_writer *writer, eddy_variant_shape shape,
                               size_t first_entry, eddy_error *err);

// Makes the two children of a plain array, which belong to the arena.
eddy_status eddy_variant_finish(eddy_array **children, eddy_variant_writer *writer,
                                eddy_error *err);
