// Functions of dates and times, as SQL spells them.
#include "expr/operators.h"

const eddy_operator eddy_time_operators[] = {
    {0},
};
