// Functions of text, as SQL spells them.
#include "expr/operators.h"

const eddy_operator eddy_text_operators[] = {
    {"like", 2, 2, eddy_bind_like, 0, false},
    {"not like", 2, 2, eddy_bind_like, 0, true},
    {0},
};
