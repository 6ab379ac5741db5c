// Opening CSV and JSON as the flags say.
#pragma once

#include "input.h"

extern const eddy_cli_flag_id eddy_cli_text_flags[]; // For reading CSV or JSON.
extern const eddy_cli_flag_id eddy_cli_csv_flags[];  // Only for reading CSV.

// Returns an exit status. It cuts the values of --column-type in two.
int eddy_cli_open_text(eddy_text_reader **out, const eddy_cli_job *job, eddy_cli_input *input,
                       bool is_provisional);
