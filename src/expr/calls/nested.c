// Functions of structs, lists and variants, as SQL spells them.
#include "expr/operators.h"

const eddy_operator eddy_nested_operators[] = {
    {"struct_extract", 2, 2, eddy_bind_struct_extract, 0, false},
    {0},
};
