#include "base/allowance.h"

#include <inttypes.h>

// Sums of a few limits cannot overflow.
#define GREATEST_LIMIT ((uint64_t)1 << 62)

enum {
    DEFAULT_BASE = 1 << 30,
    BYTES_PER_STORED_BYTE = 256,
    // No more than any cursor takes, and not worth a record.
    SMALL_HOLDING = 8 << 10,
    // A child may be padded to whole blocks at both ends.
    PADDING_ROWS = 4096
};

typedef struct holding {
    eddy_allowance *allowance;
    uint64_t size;
} holding;

static bool is_limited(const eddy_allowance *allowance) {
    return allowance != NULL && allowance->limit != 0;
}

uint64_t eddy_expansion_limit(uint64_t base, uint64_t stored_size) {
    uint64_t earned = eddy_size_of_items(stored_size, BYTES_PER_STORED_BYTE);
    uint64_t given = base != 0 ? base : DEFAULT_BASE;
    return EDDY_MIN(EDDY_MIN(given, GREATEST_LIMIT) + EDDY_MIN(earned, GREATEST_LIMIT),
                    GREATEST_LIMIT);
}

eddy_status eddy_allowance_check(const eddy_allowance *allowance, uint64_t size, const char *what,
                                 eddy_error *err) {
    if (!is_limited(allowance) || size <= allowance->limit - allowance->spent - allowance->held)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ELIMIT,
                     "%s would take %" PRIu64 " bytes, which with %" PRIu64
                     " in use passes the expansion limit of %" PRIu64 " bytes",
                     what, size, allowance->spent + allowance->held, allowance->limit);
}

eddy_status eddy_allowance_spend(eddy_allowance *allowance, uint64_t size, const char *what,
                                 eddy_error *err) {
    if (!is_limited(allowance))
        return EDDY_OK;
    EDDY_TRY(eddy_allowance_check(allowance, size, what, err));
    allowance->spent += size;
    return EDDY_OK;
}

static void end_holding(void *object) {
    const holding *ended = object;
    ended->allowance->held -= ended->size;
}

eddy_status eddy_allowance_hold(eddy_allowance *allowance, eddy_arena *arena, uint64_t size,
                                const char *what, eddy_error *err) {
    if (!is_limited(allowance) || size <= SMALL_HOLDING)
        return EDDY_OK;
    EDDY_TRY(eddy_allowance_check(allowance, size, what, err));
    holding *record = eddy_arena_allocate(arena, sizeof *record);
    if (record == NULL)
        return eddy_fail_memory(err);
    *record = (holding){allowance, size};
    allowance->held += size;
    return eddy_arena_defer(arena, end_holding, record, err);
}

eddy_status eddy_allowance_check_rows(const eddy_allowance *allowance, uint64_t rows,
                                      uint64_t served_rows, eddy_error *err) {
    if (!is_limited(allowance) || rows <= allowance->limit || rows <= served_rows + PADDING_ROWS)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ELIMIT,
                     "%" PRIu64 " rows claim %" PRIu64
                     " inner values, which passes the expansion limit of %" PRIu64,
                     served_rows, rows, allowance->limit);
}
