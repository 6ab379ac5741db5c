// Arithmetic and other functions of numbers, as SQL spells them.
#include "expr/operators.h"

const eddy_operator eddy_number_operators[] = {
    {"+", 1, 2, eddy_bind_arithmetic, EDDY_ADD, false},
    {"-", 1, 2, eddy_bind_arithmetic, EDDY_SUBTRACT, false},
    {"*", 2, 2, eddy_bind_arithmetic, EDDY_MULTIPLY, false},
    {"/", 2, 2, eddy_bind_arithmetic, EDDY_DIVIDE, false},
    {0},
};
