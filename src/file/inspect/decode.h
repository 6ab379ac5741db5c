// Reading every row of one array, to find those that cannot be read.
#pragma once

#include "file/inspect/verifier.h"

// Reports each run of rows that fail, and passes the others to `audit`, which may be NULL. Nested
// values are not followed.
eddy_status eddy_verify_rows(eddy_verifier *verifier, const eddy_array *array,
                             const eddy_placement *place, eddy_audit *audit);
