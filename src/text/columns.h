// Reading the cells of computed batches as text.
#pragma once

#include "array/cursor.h"
#include "text/output.h"
#include "types/time_zone.h"

// One level of a dtype, and the block of the current batch that was last read there.
typedef struct eddy_text_column {
    const eddy_dtype *dtype;
    eddy_time_zone *zone;
    eddy_bytes key;                    // For a struct's field: a comma, its JSON name and a colon.
    struct eddy_text_column *children; // Fields, elements, or a union's tags and alternatives.
    size_t child_count;

    const eddy_array *array;
    eddy_cursor *cursor;
    uint64_t start; // The row at which `block` starts.
    eddy_vector block;
} eddy_text_column;

// It points into itself, so it must not move.
typedef struct eddy_text_table {
    eddy_arena arena; // Lasts as long as the table.
    eddy_reader reader;
    eddy_binding binding; // Lasts for one batch.
    eddy_text_column root;
    const eddy_array *batch;
    eddy_output output;
} eddy_text_table;

// These two fail with EDDY_ETYPE.
eddy_status eddy_text_check_table(const eddy_dtype *dtype, eddy_error *err);
eddy_status eddy_text_check_batch(const eddy_array *batch, const eddy_dtype *dtype,
                                  eddy_error *err);

// It retains the dtype, but not the context. Finish it even after a failure.
eddy_status eddy_text_table_start(eddy_text_table *table, eddy_context *context,
                                  const eddy_dtype *dtype, eddy_error *err);
void eddy_text_table_finish(eddy_text_table *table);

// Computes a batch, and points the root's children at its columns.
eddy_status eddy_text_table_bind(eddy_text_table *table, const eddy_array *batch, eddy_error *err);
void eddy_text_table_unbind(eddy_text_table *table);

eddy_status eddy_text_column_load(eddy_text_column *column, uint64_t row, eddy_error *err);

// Makes sure that the column's block holds `row`.
static inline eddy_status eddy_text_column_seek(eddy_text_column *column, uint64_t row,
                                                eddy_error *err) {
    return row - column->start < column->block.count ? EDDY_OK
                                                     : eddy_text_column_load(column, row, err);
}

// These two are for a row that the block holds, and the second for one that is valid.
static inline bool eddy_text_column_is_valid(const eddy_text_column *column, uint64_t row) {
    return eddy_bit_or_all(column->block.valid, row - column->start);
}

eddy_status eddy_output_value(eddy_output *output, eddy_text_column *column, uint64_t row,
                              bool as_json, eddy_error *err);
