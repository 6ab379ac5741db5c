// The functions that steer nulls and demand. The engine runs them itself.
//
// eddy_array_and(), _or(), _not(), _is_null(), _mask() and _case_when() are defined with them.
#pragma once

#include "array/function.h"

// The same values under a dtype that differs only in being nullable.
eddy_status eddy_array_make_nullable(eddy_array **out, const eddy_array *array, eddy_error *err);
