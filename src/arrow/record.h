// The record of an Arrow schema that a file keeps in its user metadata: whatever its dtype does not
// say. docs/schema.md describes the bytes. Fields here are kept fields (fields.h).
#pragma once

#include "arrow/fields.h"
#include "eddy/array.h"

#define EDDY_RECORD_KEY "eddy.arrow"

// The numbers of the protobuf fields, message by message.
enum {
    EDDY_RECORD_VERSION = 1,
    EDDY_RECORD_METADATA = 2,
    EDDY_RECORD_COLUMN = 3,

    EDDY_COLUMN_INDEX = 1,
    EDDY_COLUMN_FIELD = 2,
    EDDY_COLUMN_DICTIONARY = 3,

    EDDY_FIELD_FORMAT = 1,
    EDDY_FIELD_NAME = 2,
    EDDY_FIELD_METADATA = 3,
    EDDY_FIELD_FLAGS = 4,
    EDDY_FIELD_CHILD = 5,
    EDDY_FIELD_VALUES = 6,

    EDDY_DICTIONARY_VALUE = 1,
};

enum {
    EDDY_CURRENT_RECORD = 1
};

// Makes `schema` ready to collect the values of its dictionaries.
eddy_status eddy_record_start(struct ArrowSchema *schema, eddy_arena *arena, eddy_error *err);

// Collects them from an array just imported, which may lay its values out otherwise than `schema`.
eddy_status eddy_record_observe(struct ArrowSchema *schema, const eddy_array *imported,
                                eddy_error *err);

// The record of `schema`, which is stored as `dtype`. It is empty if the dtype says it all.
eddy_status eddy_record_write(eddy_bytes *out, eddy_arena *arena, const struct ArrowSchema *schema,
                              const eddy_dtype *dtype, eddy_error *err);

typedef struct eddy_record_column {
    eddy_bytes field; // Empty for a column that needs none. Equal fields have equal bytes.
    eddy_bytes whole;
} eddy_record_column;

// It points into the bytes that it was read from.
typedef struct eddy_record {
    eddy_bytes metadata;
    eddy_record_column *columns; // NULL if no column needs a field.
} eddy_record;

// These three fail with EDDY_ECORRUPT. A record of a later version reads as empty.
eddy_status eddy_record_read(eddy_record *out, eddy_arena *arena, eddy_bytes bytes,
                             size_t column_count, eddy_error *err);

// A field that eddy_arrow_restore() can give any values of `dtype`, with no name. Unless `strings`
// is the default, it replaces the recorded form of text and binary.
eddy_status eddy_record_field(struct ArrowSchema **out, eddy_arena *arena,
                              const eddy_record_column *column, const eddy_dtype *dtype,
                              eddy_strings strings, eddy_error *err);

// Adds the recorded values of each dictionary to `field`, which came from equal bytes.
eddy_status eddy_record_add_values(struct ArrowSchema *field, eddy_arena *arena,
                                   const eddy_record_column *column, const eddy_dtype *dtype,
                                   eddy_error *err);
