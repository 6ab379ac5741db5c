// Rows as an aligned table of text.
//
// Rows are laid out a page at a time, so memory stays bounded. On a terminal, text is cut and the
// last columns are left out until the table fits, and it says so. Elsewhere nothing ever is.
#pragma once

#include "eddy/eddy.h"

typedef struct eddy_cli_table eddy_cli_table;

// These work as those of eddy_text_writer do. The table may fit the terminal only if `sink`
// `is_standard_output`.
eddy_status eddy_cli_table_new(eddy_cli_table **out, eddy_context *context, const eddy_dtype *dtype,
                               eddy_byte_sink *sink, void *user, bool is_standard_output,
                               eddy_error *err);
eddy_status eddy_cli_table_write(eddy_cli_table *table, const eddy_array *batch, eddy_error *err);
eddy_status eddy_cli_table_finish(eddy_cli_table *table, eddy_error *err);
void eddy_cli_table_free(eddy_cli_table *table);
