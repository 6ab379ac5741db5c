#include "support/budget.h"

#include <stdlib.h>

static void *allocate(void *user, size_t size, size_t alignment) {
    test_budget *budget = user;
    void *memory = NULL;
    if (budget->calls_left == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    budget->calls_left--;
    budget->live += size;
    return memory;
}

static void release(void *user, void *memory, size_t size) {
    test_budget *budget = user;
    budget->live -= size;
    free(memory);
}

eddy_allocator test_budget_allocator(test_budget *budget) {
    return (eddy_allocator){allocate, release, budget};
}
