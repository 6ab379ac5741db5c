#include "model/value.h"

#include <math.h>
#include <stdio.h>

column new_column(type dtype, size_t length) {
    return (column){dtype, length, NEW(cell, length)};
}

column column_slice(column whole, size_t start, size_t length) {
    return (column){whole.dtype, length, whole.cells + start};
}

static cell cell_of(datum made) {
    datum *kept = NEW(datum, 1);
    *kept = made;
    return (cell){.value = kept, .outcomes = CAN_BE_TRUE};
}

cell bool_cell(bool truth) {
    static const datum TRUTHS[] = {{.tag = TAG_INTEGER},
                                   {.tag = TAG_INTEGER, .integer = {.count = 1, .digits = {1}}}};
    return (cell){.value = &TRUTHS[truth], .outcomes = truth ? CAN_BE_TRUE : CAN_BE_FALSE};
}

cell big_cell(big number) {
    return cell_of((datum){.tag = TAG_INTEGER, .integer = number});
}

cell int_cell(int64_t number) {
    return big_cell(big_of(number));
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    int fraction = (int)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return bits & 0x8000 ? -magnitude : magnitude;
}

// A half has 11 significant bits, of which the last is worth at least 2^-24.
static uint64_t half_bits(long double number) {
    uint64_t sign = signbit(number) ? 0x8000 : 0;
    if (isnan(number))
        return 0x7e00;
    if (fabsl(number) >= 65520)
        return sign | 0x7c00;
    int exponent = fabsl(number) < 0x1p-14L ? -14 : ilogbl(number);
    uint64_t steps = (uint64_t)rintl(ldexpl(fabsl(number), 10 - exponent));
    return sign | (((uint64_t)(exponent + 14) << 10) + steps);
}

static datum float_of_bits(uint64_t bits, size_t width) {
    datum made = {.tag = TAG_FLOAT, .bits = bits & UINT64_MAX >> (64 - 8 * width)};
    float single = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&made.real, &bits, sizeof made.real);
    if (width < 8)
        made.real = width == 4 ? single : half_value(bits);
    return made;
}

cell float_cell_of_bits(uint64_t bits, type dtype) {
    return cell_of(float_of_bits(bits, byte_width(dtype)));
}

cell float_cell(long double number, type dtype) {
    size_t width = byte_width(dtype);
    uint64_t bits = 0;
    if (width == 8)
        memcpy(&bits, &(double){(double)number}, 8);
    else if (width == 4)
        memcpy(&bits, &(float){(float)number}, 4);
    else
        bits = half_bits(number);
    datum made = float_of_bits(bits, width);
    made.is_computed = true;
    return cell_of(made);
}

cell bytes_cell(eddy_bytes bytes) {
    return cell_of((datum){.tag = TAG_BYTES, .bytes = bytes.size > 0 ? bytes : bytes_of("")});
}

cell items_cell(const cell *items, size_t count) {
    return cell_of((datum){.tag = TAG_ITEMS, .items = items, .count = count});
}

cell held_cell(cell item, type dtype) {
    cell *kept = NEW(cell, 1);
    *kept = item;
    return cell_of((datum){.tag = TAG_HELD, .items = kept, .count = 1, .held = dtype});
}

cell failed_cell(eddy_status status) {
    return (cell){.outcomes = CAN_BE_VALID, .may_fail = STATUS(status)};
}

cell open_cell(void) {
    return (cell){.outcomes = CAN_BE_VALID,
                  .may_fail = STATUS(EDDY_OK) | STATUS(EDDY_EOVERFLOW) | STATUS(EDDY_EINVAL) |
                              STATUS(EDDY_EDIVISION) | STATUS(EDDY_EINDEX)};
}

static size_t item_count(cell row) {
    return row.value != NULL && row.value->tag >= TAG_ITEMS ? row.value->count : 0;
}

bool is_wholly_settled(cell row) {
    for (size_t i = 0; i < item_count(row); i++) {
        if (!is_wholly_settled(row.value->items[i]))
            return false;
    }
    return is_settled(row);
}

statuses whole_failures(cell row) {
    statuses failures = row.may_fail;
    for (size_t i = 0; i < item_count(row); i++)
        failures |= whole_failures(row.value->items[i]);
    return failures;
}

static int order_of_sizes(size_t left, size_t right) {
    return (left > right) - (left < right);
}

int order_of(cell left, cell right) {
    const datum *a = left.value;
    const datum *b = right.value;
    if (a == NULL || b == NULL)
        return (a != NULL) - (b != NULL);
    if (a->tag == TAG_INTEGER)
        return big_compare(a->integer, b->integer);
    if (a->tag == TAG_FLOAT) {
        if (isnan(a->real) || isnan(b->real))
            return (isnan(a->real) != 0) - (isnan(b->real) != 0);
        return (a->real > b->real) - (a->real < b->real);
    }
    if (a->tag == TAG_BYTES) {
        int order = memcmp(a->bytes.data, b->bytes.data, smaller(a->bytes.size, b->bytes.size));
        return order != 0 ? order : order_of_sizes(a->bytes.size, b->bytes.size);
    }
    for (size_t i = 0; i < smaller(a->count, b->count); i++) {
        int order = order_of(a->items[i], b->items[i]);
        if (order != 0)
            return order;
    }
    return order_of_sizes(a->count, b->count);
}

static bool floats_match(const datum *actual, const datum *expected) {
    if (expected->is_computed && isnan(expected->real))
        return isnan(actual->real);
    if (expected->tolerance > 0 && fabs(actual->real - expected->real) <= expected->tolerance)
        return true;
    return actual->bits == expected->bits;
}

// A variant may keep an integer in any width.
static bool are_held_alike(type left, type right) {
    return is_same_type(left, right) || (is_signed(left) && is_signed(right));
}

bool matches(cell actual, cell expected) {
    if (!is_settled(expected) || (actual.value == expected.value))
        return true;
    if (actual.value == NULL || expected.value == NULL || actual.value->tag != expected.value->tag)
        return false;
    if (expected.value->tag == TAG_FLOAT)
        return floats_match(actual.value, expected.value);
    if (expected.value->tag < TAG_ITEMS)
        return order_of(actual, expected) == 0;
    if (expected.value->tag == TAG_HELD &&
        !are_held_alike(actual.value->held, expected.value->held))
        return false;
    if (actual.value->count != expected.value->count)
        return false;
    for (size_t i = 0; i < expected.value->count; i++) {
        if (!matches(actual.value->items[i], expected.value->items[i]))
            return false;
    }
    return true;
}

static void print_cell(FILE *out, cell row) {
    const datum *shown = row.value;
    char digits[BIG_TEXT_SIZE];
    if (shown == NULL) {
        fputs(is_null(row) ? "null" : "failure", out);
    } else if (shown->tag == TAG_INTEGER) {
        big_format(digits, shown->integer);
        fputs(digits, out);
    } else if (shown->tag == TAG_FLOAT) {
        fprintf(out, "%.17g (0x%llx)", shown->real, (unsigned long long)shown->bits);
    } else if (shown->tag == TAG_BYTES) {
        fputc('"', out);
        for (size_t i = 0; i < shown->bytes.size; i++) {
            uint8_t byte = shown->bytes.data[i];
            fprintf(out, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
        }
        fputc('"', out);
    } else {
        fprintf(out, "%s[", shown->tag == TAG_HELD ? type_text(shown->held) : "");
        for (size_t i = 0; i < shown->count; i++) {
            fputs(i > 0 ? ", " : "", out);
            print_cell(out, shown->items[i]);
        }
        fputc(']', out);
    }
    if (row.may_fail != 0)
        fprintf(out, " <may fail 0x%x>", row.may_fail);
}

const char *cell_text(cell row) {
    enum {
        SIZE = 400
    };
    char *text = NEW(char, SIZE + 1);
    FILE *out = fmemopen(text, SIZE, "w");
    assert_non_null(out);
    print_cell(out, row);
    fclose(out);
    return text;
}
