// The functions that steer nulls and demand. The engine runs them itself.
#pragma once

#include "array/function.h"

// The same values under a dtype that differs only in being nullable.
eddy_status eddy_array_make_nullable(eddy_array **out, const eddy_array *array, eddy_error *err);

// The same values under a non-nullable dtype. The caller vouches that no wanted row is null.
eddy_status eddy_array_assume_valid(eddy_array **out, const eddy_array *array, eddy_error *err);

// Non-nullable booleans that are true where `array` is, and false where it is false or null.
eddy_status eddy_array_is_true(eddy_array **out, const eddy_array *array, eddy_error *err);

// Fails with EDDY_ETYPE, naming the array's `role`, unless it holds booleans or only nulls.
eddy_status eddy_array_expect_boolean(const eddy_array *array, const char *role, eddy_error *err);
