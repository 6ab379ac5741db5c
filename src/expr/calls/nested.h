// The bindings behind the table in nested.c.
#pragma once

#include "expr/operators.h"

typedef enum eddy_vector_measure {
    EDDY_MEASURE_L2_NORM,
    EDDY_MEASURE_INNER_PRODUCT,
    EDDY_MEASURE_COSINE_SIMILARITY,
} eddy_vector_measure;

// lists.c. The last one's option is an eddy_vector_measure.
eddy_bind_call eddy_bind_list_value, eddy_bind_list_length, eddy_bind_list_contains,
    eddy_bind_list_sum, eddy_bind_list_extract, eddy_bind_map_extract, eddy_bind_vector_measure;
