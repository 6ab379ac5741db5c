// An allocator that fails after so many calls, and counts the bytes that are not yet released.
#pragma once

#include "eddy/eddy.h"

typedef struct test_budget {
    size_t calls_left;
    size_t live;
} test_budget;

eddy_allocator test_budget_allocator(test_budget *budget);
