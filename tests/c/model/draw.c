#include "model/draw.h"

#include <math.h>

#include "types/dtype.h"

// How large the values of one column are. Narrow lanes and overflow each need their own.
typedef struct style {
    unsigned bits; // Of integers, above `base`.
    uint64_t base;
    bool has_negatives;
    size_t edge_odds; // One value in this many is extreme; 0 for none.
    bool is_ascii;
    size_t text_size;
} style;

static style draw_style(void) {
    static const unsigned BITS[] = {1,  2,  3,  4,  6,  7,  8,  9,   15,
                                    16, 17, 31, 32, 33, 63, 64, 127, 255};
    static const size_t EDGE_ODDS[] = {0, 0, 0, 300, 20, 2};
    static const size_t TEXT_SIZES[] = {2, 5, 5, 14, 14, 30, 80};
    style drawn = {.bits = one_in(2) ? 1 + (unsigned)draw(6) : DRAW_FROM(BITS)};
    drawn.bits = one_in(8) ? 1 + (unsigned)draw(64) : drawn.bits;
    drawn.base = one_in(5) ? draw_bits() : 0;
    drawn.base >>= draw(64);
    drawn.has_negatives = one_in(2);
    drawn.edge_odds = DRAW_FROM(EDGE_ODDS);
    drawn.is_ascii = one_in(2);
    drawn.text_size = DRAW_FROM(TEXT_SIZES);
    return drawn;
}

static bool is_edge(const style *how) {
    return how->edge_odds > 0 && one_in(how->edge_odds);
}

size_t draw_length(void) {
    static const size_t EDGES[] = {1024, 1024, 1024, 2048, 3072};
    size_t choice = draw(200);
    // Some encodings change their ways once they have been read a lot.
    if (choice == 0 && one_in(20))
        return 8000 + draw(12000);
    if (choice < 3) {
        size_t edge = DRAW_FROM(EDGES);
        return edge + draw(5) - 2;
    }
    if (choice < 6)
        return 200 + draw(2200);
    if (choice < 30) {
        size_t edge = 32 << draw(3);
        return edge + draw(3) - 1;
    }
    return choice < 34 ? draw(2) : 2 + draw(choice < 70 ? 70 : 18);
}

static big draw_edge(type dtype) {
    static const unsigned POWERS[] = {0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128};
    big edge = one_in(2) ? least_of(dtype) : greatest_of(dtype);
    if (one_in(2)) {
        edge = big_power_of_two(DRAW_FROM(POWERS));
        edge = one_in(2) ? big_negate(edge) : edge;
    }
    edge = big_add(edge, big_of(draw_between(-1, 1)));
    if (fits(edge, dtype))
        return edge;
    return edge.is_negative ? least_of(dtype) : greatest_of(dtype);
}

static big draw_integer(type dtype, const style *how) {
    if (is_edge(how))
        return draw_edge(dtype);
    unsigned room = big_width(greatest_of(dtype));
    unsigned bits = (unsigned)smaller(how->bits, room);
    big number = big_of_unsigned(draw_bits() >> (bits < 64 ? 64 - bits : 0));
    if (bits > 64) {
        uint64_t words[4] = {0};
        for (unsigned i = 0; i < bits; i += 64)
            words[i / 64] = draw_bits() >> (bits - i < 64 ? 64 - (bits - i) : 0);
        number = big_load(words, sizeof words, false);
    }
    if (how->base != 0 && (room >= 64 || how->base >> room == 0))
        number = big_add(number, big_of_unsigned(how->base));
    while (!fits(number, dtype))
        number = big_divide(number, big_of(2));
    bool has_sign = is_signed(dtype) || is_decimal(dtype);
    bool is_negative = how->has_negatives && has_sign && (how->base != 0 || one_in(2));
    return is_negative ? big_negate(number) : number;
}

static cell draw_float(type dtype, const style *how) {
    static const double EDGES[] = {0.0,    INFINITY, NAN,    0.5,    0.9,      127.5,    128,
                                   255.5,  256,      32768,  65504,  65520,    0x1p31,   0x1p32,
                                   0x1p53, 0x1p63,   0x1p64, 5e-324, 0x1p-149, 0x1p-24,  3.4e38,
                                   1e308,  0.0,      NAN,    1,      2.5,      0x1p-126, 1e19};
    if (is_edge(how)) {
        uint64_t bits = float_cell(DRAW_FROM(EDGES), dtype).value->bits;
        bits ^= (uint64_t)one_in(2) << (8 * byte_width(dtype) - 1);
        return float_cell_of_bits(one_in(4) ? bits + draw(3) - 1 : bits, dtype);
    }
    if (how->bits > 33)
        return float_cell_of_bits(draw_bits(), dtype);
    double number = (double)(draw_bits() >> (64 - how->bits));
    number /= how->text_size == 5 ? 100 : how->text_size == 14 ? 4 : 1;
    number = how->has_negatives && one_in(2) ? -number : number;
    return float_cell_of_bits(float_cell(number, dtype).value->bits, dtype);
}

static eddy_bytes draw_characters(size_t most, bool is_ascii) {
    static const char *const ALPHABET[] = {
        "a", "a", "a", "a", "b", "b", "b", "A", "B", "k", "K", "s",  "z",         "Z",
        "@", "[", "0", " ", "%", "_", "i", "I", "S", "`", "{", "\\", "\n",        "\u212a",
        "é", "É", "σ", "ς", "Σ", "€", "😀", "ß", "ſ", "İ", "Ⱥ", "ⱥ",  "\U0010ffff"};
    size_t count = draw(most + 1);
    uint8_t *text = NEW(uint8_t, 4 * count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const char *character = ALPHABET[draw(one_in(2) ? 7 : is_ascii ? 27 : COUNT_OF(ALPHABET))];
        for (; *character != '\0'; character++)
            text[size++] = (uint8_t)*character;
    }
    return (eddy_bytes){text, size};
}

eddy_bytes draw_text(size_t most) {
    return draw_characters(most, one_in(2));
}

eddy_bytes join_bytes(eddy_bytes left, eddy_bytes right) {
    uint8_t *joined = NEW(uint8_t, left.size + right.size);
    memcpy(joined, left.data, left.size);
    memcpy(joined + left.size, right.data, right.size);
    return (eddy_bytes){joined, left.size + right.size};
}

// A shared start makes comparisons look past the prefix that a view keeps.
static cell draw_string(type dtype, const style *how) {
    eddy_bytes text = draw_characters(is_edge(how) ? 100 : how->text_size, how->is_ascii);
    for (size_t i = 0; !is_text(dtype) && i < text.size; i++) {
        if (one_in(4))
            ((uint8_t *)text.data)[i] = (uint8_t)draw_between(-2, 1);
    }
    if (how->base != 0)
        text = join_bytes((eddy_bytes){(const uint8_t *)"abababbaabab", how->base % 13}, text);
    return bytes_cell(text);
}

// Instants gather at the ends of months and years, and in the hours when clocks change.
static big draw_ticks(type dtype, const style *how) {
    static const int64_t SECONDS[] = {0,          951782400,  1709164800, 1704067200, 1710054000,
                                      1730613600, 1712415600, 1728142200, 4107542400, -2208988800};
    eddy_temporal temporal = eddy_dtype_temporal_kind(dtype);
    int64_t unit = unit_nanoseconds(eddy_dtype_time_unit(dtype));
    int64_t per_day = unit_nanoseconds(EDDY_DAYS) / unit;
    if (temporal == EDDY_TEMPORAL_TIME)
        return big_of(is_edge(how) ? (per_day - 1) * one_in(2) : (int64_t)draw(per_day));
    big ticks = draw_integer(storage_of(dtype), how);
    if (temporal != EDDY_TEMPORAL_DURATION && how->is_ascii) {
        int64_t reach = how->bits < 4 ? 7200 : how->bits < 8 ? 400 * 86400 : 2000000000;
        int64_t nanoseconds = DRAW_FROM(SECONDS) * 1000000000;
        nanoseconds += draw_between(-reach, reach) * 1000000000;
        nanoseconds += how->has_negatives ? (int64_t)draw(1000000000) : 0;
        ticks = big_of(nanoseconds / unit);
    }
    if (temporal == EDDY_TEMPORAL_DATE)
        ticks = big_subtract(ticks, big_remainder(ticks, big_of(per_day)));
    return ticks;
}

static cell draw_styled(type dtype, const style *how);

static cell draw_variant(const style *how, unsigned depth) {
    type held[] = {eddy_dtype_null(), eddy_dtype_bool(false), eddy_dtype_utf8(false),
                   eddy_dtype_primitive(EDDY_I64, false), eddy_dtype_primitive(EDDY_F64, false)};
    if (depth == 0 || one_in(3)) {
        type dtype = DRAW_FROM(held);
        return held_cell(draw_styled(dtype, how), dtype);
    }
    static const char *const NAMES[] = {"a", "b", "c"};
    eddy_field fields[3];
    cell *items = NEW(cell, 3);
    size_t count = 0;
    for (size_t i = 0; i < 3; i++) {
        fields[count] = (eddy_field){bytes_of(NAMES[i]), eddy_dtype_variant(false)};
        if (!one_in(3))
            items[count++] = draw_variant(how, depth - 1);
    }
    type dtype =
        one_in(3) ? list_type(eddy_dtype_variant(false), false) : struct_type(fields, count, false);
    return held_cell(items_cell(items, count), dtype);
}

static cell draw_items(type dtype, const style *how) {
    size_t count = is_edge(how) ? draw(12) : draw(4);
    if (is_struct(dtype))
        count = eddy_dtype_field_count(dtype);
    if (eddy_dtype_kind(dtype) == EDDY_KIND_FIXED_SIZE_LIST)
        count = eddy_dtype_list_size(dtype);
    cell *items = NEW(cell, count);
    for (size_t i = 0; i < count; i++) {
        type item = item_type(dtype, i);
        items[i] = is_nullable(item) && one_in(4 + count) ? NULL_CELL : draw_styled(item, how);
    }
    return items_cell(items, count);
}

static cell draw_styled(type dtype, const style *how) {
    switch (eddy_dtype_kind(dtype)) {
    case EDDY_KIND_NULL:
        return NULL_CELL;
    case EDDY_KIND_BOOL:
        return bool_cell(how->edge_odds > 2 ? is_edge(how) != how->has_negatives : one_in(2));
    case EDDY_KIND_PRIMITIVE:
    case EDDY_KIND_DECIMAL:
        return is_float(dtype) ? draw_float(dtype, how) : big_cell(draw_integer(dtype, how));
    case EDDY_KIND_UTF8:
    case EDDY_KIND_BINARY:
        return draw_string(dtype, how);
    case EDDY_KIND_EXTENSION:
        if (eddy_dtype_temporal_kind(dtype) != EDDY_TEMPORAL_NONE)
            return big_cell(draw_ticks(dtype, how));
        return draw_styled(dtype->element, how); // It may be a date, which has rules of its own.
    case EDDY_KIND_VARIANT:
        return draw_variant(how, 2);
    case EDDY_KIND_UNION: {
        type held = item_type(dtype, draw(eddy_dtype_field_count(dtype)));
        return held_cell(draw_styled(held, how), held);
    }
    default:
        return draw_items(dtype, how);
    }
}

cell draw_value(type dtype) {
    style how = draw_style();
    return draw_styled(dtype, &how);
}

// A copy without the failures, or null if the row is not settled.
static cell settled_copy(cell row) {
    if (row.value == NULL || !is_wholly_settled(row) || whole_failures(row) != row.may_fail)
        return NULL_CELL;
    return (cell){.value = row.value, .outcomes = row.outcomes};
}

static cell draw_neighbour(cell row, type dtype) {
    if (is_float(dtype))
        return float_cell_of_bits(row.value->bits + draw(3) - 1, dtype);
    if (is_string(dtype))
        return bytes_cell(join_bytes(row.value->bytes, draw_text(1)));
    if (!is_number(dtype))
        return row;
    big next = big_add(row.value->integer, big_of(draw_between(-1, 1)));
    return fits(next, dtype) ? big_cell(next) : row;
}

cell draw_value_near(column near) {
    cell row = near.length > 0 ? settled_copy(near.cells[draw(near.length)]) : NULL_CELL;
    if (is_null(row) || one_in(6))
        return draw_value(near.dtype);
    return one_in(3) ? draw_neighbour(row, near.dtype) : row;
}

void scatter_nulls(column rows) {
    static const size_t PERCENTS[] = {0, 0, 0, 1, 10, 10, 20, 20, 30, 50, 50, 95, 100};
    if (!is_nullable(rows.dtype))
        return;
    size_t percent = DRAW_FROM(PERCENTS);
    size_t stretch = one_in(4) ? 1 + draw(rows.length + 1) : 1;
    bool is_missing = false;
    for (size_t i = 0; i < rows.length; i++) {
        is_missing = i % stretch == 0 ? draw(100) < percent : is_missing;
        if (is_missing)
            rows.cells[i] = NULL_CELL;
    }
}

// Stable, unlike qsort(), so that a seed means the same everywhere.
static void sort_cells(cell *cells, size_t count, cell *spare) {
    size_t half = count / 2;
    if (half == 0)
        return;
    sort_cells(cells, half, spare);
    sort_cells(cells + half, count - half, spare);
    memcpy(spare, cells, half * sizeof *cells);
    for (size_t i = 0, k = half, done = 0; i < half; done++) {
        bool takes_right = k < count && order_of(cells[k], spare[i]) < 0;
        cells[done] = takes_right ? cells[k++] : spare[i++];
    }
}

void sort_column(column rows) {
    sort_cells(rows.cells, rows.length, NEW(cell, rows.length));
}

column draw_constant_column(type dtype, size_t length) {
    column rows = new_column(dtype, length);
    cell only = is_nullable(dtype) && one_in(5) ? NULL_CELL : draw_value(dtype);
    for (size_t i = 0; i < length; i++)
        rows.cells[i] = only;
    return rows;
}

column draw_sequence(type dtype, size_t length) {
    column rows = new_column(dtype, length);
    big first = draw_value(dtype).value->integer;
    big step = big_of(one_in(4) ? big_low(draw_value(dtype).value->integer) : draw_between(-3, 3));
    while (length > 1 &&
           !fits(big_add(first, big_multiply(step, big_of((int64_t)length - 1))), dtype))
        step = big_divide(step, big_of(-2));
    for (size_t i = 0; i < length; i++, first = big_add(first, step))
        rows.cells[i] = big_cell(first);
    return rows;
}

column draw_column(type dtype, size_t length) {
    if (is_integer(dtype) && one_in(12))
        return draw_sequence(dtype, length);
    if (one_in(25))
        return draw_constant_column(dtype, length);
    style how = draw_style();
    size_t distinct = one_in(2) ? length : 1 + draw(one_in(2) ? 4 : 300);
    distinct = smaller(distinct, is_flat(dtype) ? length : 40);
    size_t run = one_in(3) ? 2 + draw(length / 3 + 1) : 1;
    size_t rare = one_in(6) ? 10 : 1;
    cell *pool = NEW(cell, distinct);
    for (size_t i = 0; i < distinct; i++)
        pool[i] = draw_styled(dtype, &how);
    column rows = new_column(dtype, length);
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && !one_in(run))
            rows.cells[i] = rows.cells[i - 1];
        else
            rows.cells[i] = pool[!one_in(rare) ? 0 : distinct == length ? i : draw(distinct)];
    }
    scatter_nulls(rows);
    if (is_comparable(dtype) && one_in(8))
        sort_column(rows);
    return rows;
}

column draw_column_near(column near, bool nullable) {
    column rows = new_column(nullable_if(near.dtype, nullable), near.length);
    for (size_t i = 0; i < near.length; i++)
        rows.cells[i] = draw_value_near(one_in(2) ? column_slice(near, i, 1) : near);
    scatter_nulls(rows);
    return rows;
}
