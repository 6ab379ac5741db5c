// The lazy comparison with a dynamic bound.
#pragma once

#include "array/array.h"
#include "eddy/bound.h"

// The node's state. Its one child is what is compared.
typedef struct eddy_dynamic {
    const eddy_dynamic_bound *bound;
    eddy_comparison comparison;
    bool otherwise;
} eddy_dynamic;

// NULL for any other array.
const eddy_dynamic *eddy_array_as_dynamic(const eddy_array *array);

const eddy_dtype *eddy_dynamic_bound_dtype(const eddy_dynamic_bound *bound);

// Its comparison, as SQL spells it.
const char *eddy_dynamic_symbol(const eddy_dynamic *dynamic);
