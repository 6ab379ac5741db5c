// The model's values: a tagged tree, and around each value what is known about its failures.
#pragma once

#include "model/types.h"

// What a row can turn out to be. A row that fails has no one value, so it has several outcomes:
// those that it could have had. Whatever does not depend on the choice among them, such as
// `failure AND false`, has a single outcome again.
enum {
    CAN_BE_NULL = 1,
    CAN_BE_FALSE = 2,
    CAN_BE_TRUE = 4, // Also any one value that is not a boolean.
    CAN_BE_VALID = CAN_BE_FALSE | CAN_BE_TRUE
};

// A set of statuses. With EDDY_OK in it the rules leave the row open: any result will do.
typedef uint16_t statuses;
#define STATUS(status) ((statuses)(1U << (status)))

typedef struct datum datum;

// One row, or one item of a nested value. With several outcomes, computing it must fail.
typedef struct cell {
    const datum *value; // NULL unless the one outcome is valid.
    uint8_t outcomes;
    statuses may_fail;          // How computing it may fail, its items aside.
    statuses validity_may_fail; // How asking only whether it is null may fail.
} cell;

typedef enum value_tag {
    TAG_INTEGER, // Also booleans, unscaled decimals, dates and times.
    TAG_FLOAT,
    TAG_BYTES,
    TAG_ITEMS, // Fields, elements or entries.
    TAG_HELD,  // The one item of a variant or a union.
} value_tag;

struct datum {
    value_tag tag;
    union {
        big integer;
        struct {
            double real;
            uint64_t bits;
            bool is_computed; // A computed NaN may have any bits.
            double tolerance; // For sums, whose order is open.
        };
        eddy_bytes bytes;
        struct {
            const cell *items;
            size_t count;
            type held; // The type of a held item.
        };
    };
};

typedef struct column {
    type dtype;
    size_t length;
    cell *cells;
} column;

static const cell NULL_CELL = {.outcomes = CAN_BE_NULL};

column new_column(type dtype, size_t length);
column column_slice(column whole, size_t start, size_t length);

cell bool_cell(bool truth);
cell big_cell(big number);
cell int_cell(int64_t number);
// Rounds to the type.
cell float_cell(long double number, type dtype);
cell float_cell_of_bits(uint64_t bits, type dtype);
// These three borrow what they are given.
cell bytes_cell(eddy_bytes bytes);
cell items_cell(const cell *items, size_t count);
cell held_cell(cell item, type dtype);
// A row that is valid, and fails.
cell failed_cell(eddy_status status);
// A row about which the rules say nothing.
cell open_cell(void);

static inline bool is_null(cell row) {
    return row.outcomes == CAN_BE_NULL;
}

static inline bool is_settled(cell row) {
    return is_null(row) || row.value != NULL;
}

static inline bool is_validity_settled(cell row) {
    return is_null(row) || !(row.outcomes & CAN_BE_NULL);
}

static inline int64_t int_of(cell row) {
    return big_low(row.value->integer);
}

// The same two questions about a row with all its items.
bool is_wholly_settled(cell row);
statuses whole_failures(cell row);

// The order of comparisons, for wholly settled rows. Null sorts first.
int order_of(cell left, cell right);
// Whether `actual` is exactly what was expected, bit for bit. Unsettled parts match anything.
bool matches(cell actual, cell expected);

const char *cell_text(cell row);
