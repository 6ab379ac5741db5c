// The tANS table with which one variable is written.
#pragma once

#include "encodings/pco/binning.h"
#include "kernels/pco_pack.h"

typedef struct eddy_pco_code_table {
    unsigned log;
    uint32_t *weights; // Of each bin. They add up to 2^log.
    eddy_pco_codes codes;
} eddy_pco_code_table;

// For the bins of `count` latents.
eddy_status eddy_pco_code_table_make(eddy_pco_code_table *out, eddy_arena *arena,
                                     const eddy_pco_binning *binning, size_t count,
                                     eddy_error *err);
