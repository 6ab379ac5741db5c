#include "support/number_check.h"

#include <math.h>

#include "array/predicate.h"
#include "array/reduce.h"

uint64_t test_wrap(uint64_t value, eddy_ptype ptype) {
    return eddy_integer_at(&value, (eddy_lane)ptype, 0);
}

eddy_array *test_choose_nulls(eddy_context *context, test_numbers *numbers, bool has_nulls,
                              uint64_t *seed) {
    numbers->has_nulls = has_nulls;
    for (size_t i = 0; i < TEST_ROWS; i++)
        numbers->valid[i] = !has_nulls || test_random(seed) % 4 != 0;
    return has_nulls ? test_bools(context, numbers->valid, TEST_ROWS) : NULL;
}

size_t test_add_patches(test_node *node, eddy_context *context, test_numbers *numbers,
                        uint32_t field, size_t first_child, uint64_t *seed) {
    static uint64_t indices[TEST_ROWS];
    static uint64_t values[TEST_ROWS];
    eddy_ptype ptype = eddy_dtype_ptype(node->dtype);
    uint64_t offset = test_random(seed) % 2 * 5000;
    unsigned shift = test_random(seed) % 2 * 52; // Small patches leave room for a narrow lane.
    size_t count = 0;
    for (size_t row = 0; row < TEST_ROWS; row++) {
        if (row != 0 && row != TEST_ROWS - 1 && (row / 1024 == 1 || test_random(seed) % 20 != 0))
            continue;
        uint64_t value = test_random(seed) >> shift;
        if (ptype == EDDY_F32)
            value = count % 8 == 0 ? 0x7fc00000 : (uint32_t)value;
        else if (ptype == EDDY_F64)
            value = count % 8 == 0 ? 0x7ff8000000000000 : value;
        else
            value = test_wrap(value, ptype);
        indices[count] = offset + row;
        values[count++] = numbers->values[row] = value;
    }
    test_message patches = {0};
    test_put_varint(&patches, 1, count);
    test_put_varint(&patches, 2, offset);
    test_put_varint(&patches, 3, EDDY_U16);
    eddy_array **next = node->children + first_child;
    *next++ = test_integers(context, EDDY_U16, false, indices, count, NULL);
    *next++ = test_integers(context, ptype, node->dtype->is_nullable, values, count, NULL);
    if (test_random(seed) % 2 == 0) {
        test_put_varint(&patches, 4, 1);
        test_put_varint(&patches, 5, EDDY_U8);
        *next++ = test_integers(context, EDDY_U8, false, (uint64_t[]){0}, 1, NULL);
    }
    test_put_bytes(&node->metadata, field, patches.bytes, patches.size);
    return (size_t)(next - node->children);
}

typedef struct checker {
    const eddy_array *array;
    const test_numbers *numbers;
    eddy_lane lane;
    eddy_binding binding;
    uint64_t seed;
} checker;

static eddy_i128 integer_at(const checker *self, size_t row) {
    uint64_t bits = self->numbers->values[row];
    return eddy_lane_is_unsigned(self->lane) ? (eddy_i128)bits : (int64_t)bits;
}

static double float_at(const checker *self, size_t row) {
    const uint64_t *bits = &self->numbers->values[row];
    return self->lane == EDDY_LANE_F32 ? *(const float *)bits : *(const double *)bits;
}

static bool passes(const checker *self, const eddy_predicate *predicate, size_t row) {
    bool is_match = predicate->kind == EDDY_PREDICATE_VALID;
    if (predicate->kind == EDDY_PREDICATE_FLOAT_RANGE) {
        double value = float_at(self, row);
        is_match = isnan(value) ? predicate->floats.with_nan
                                : predicate->floats.low <= value && value <= predicate->floats.high;
    } else if (predicate->kind == EDDY_PREDICATE_INTEGER_RANGE) {
        is_match = eddy_i256_low(predicate->integers.low) <= integer_at(self, row) &&
                   integer_at(self, row) <= eddy_i256_low(predicate->integers.high);
    } else if (predicate->kind == EDDY_PREDICATE_INTEGER_SET) {
        for (size_t i = 0; i < predicate->integer_set.count; i++)
            is_match |= eddy_i256_low(predicate->integer_set.members[i]) == integer_at(self, row);
    }
    return self->numbers->valid[row] && is_match != predicate->is_negated;
}

static bool holds(const checker *self, const eddy_vector *vector, size_t at, size_t row) {
    const eddy_vector *values = eddy_vector_values(vector);
    size_t slot = eddy_vector_slot(vector, at);
    if (self->lane == EDDY_LANE_BIT)
        return eddy_bit_get(vector->data, at) == self->numbers->values[row];
    if (eddy_lane_is_integer(self->lane))
        return eddy_i256_compare(eddy_i256_load(values->data, values->lane, slot),
                                 eddy_i256_of(integer_at(self, row))) == 0;
    size_t size = eddy_lane_size(self->lane);
    return values->lane == self->lane && memcmp((const uint8_t *)values->data + slot * size,
                                                &self->numbers->values[row], size) == 0;
}

static void check_rows(checker *self, eddy_cursor *cursor, const eddy_predicate *predicate,
                       eddy_rows rows) {
    static uint64_t target[(EDDY_BLOCK * EDDY_WIDEST_LANE + EDDY_SLACK) / sizeof(uint64_t)];
    uint64_t choice = test_random(&self->seed) % 4;
    rows.target = choice < 2 ? target : NULL;
    rows.target_lane = predicate != NULL ? EDDY_LANE_BIT : self->lane;
    if (choice == 0 && eddy_lane_is_integer(rows.target_lane))
        rows.target_lane = (eddy_lane)(test_random(&self->seed) % 8);
    eddy_vector vector;
    assert_ok(eddy_cursor_read(&vector, cursor, &rows, &test_error));
    assert_int_equal(vector.count, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = eddy_row_at(&rows, i);
        bool is_valid = eddy_bit_or_all(vector.valid, i);
        bool is_right = predicate != NULL ? is_valid && eddy_bit_get(vector.data, i) ==
                                                            passes(self, predicate, row)
                                          : is_valid == self->numbers->valid[row] &&
                                                (!is_valid || holds(self, &vector, i, row));
        if (!is_right)
            fail_msg("row %zu of %s %s is wrong (%s, predicate kind %d)", row,
                     eddy_dtype_describe(self->array->dtype).text, self->array->encoding->id,
                     rows.indices != NULL ? "gathered" : "read",
                     predicate != NULL ? (int)predicate->kind : -1);
    }
}

// Keeps about one row in `rarity` of a block, and packs them together.
static void check_selected(checker *self, eddy_cursor *cursor, uint64_t rarity) {
    eddy_block_bits demand = EDDY_NO_BITS;
    eddy_rows rows = {.start = test_random(&self->seed) % TEST_ROWS, .demand = demand.words};
    rows.count = EDDY_MIN(EDDY_BLOCK, TEST_ROWS - rows.start);
    size_t picks[EDDY_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (i == 0 || test_random(&self->seed) % rarity == 0) {
            eddy_bit_put(demand.words, i, true);
            picks[kept++] = rows.start + i;
        }
    }
    eddy_vector vector;
    assert_ok(eddy_cursor_select(&vector, cursor, &rows, kept, &test_error));
    assert_int_equal(vector.count, kept);
    for (size_t i = 0; i < kept; i++) {
        assert_int_equal(eddy_bit_or_all(vector.valid, i), self->numbers->valid[picks[i]]);
        assert_true(!self->numbers->valid[picks[i]] || holds(self, &vector, i, picks[i]));
    }
}

typedef struct totaller {
    eddy_reducer reducer;
    eddy_i128 total;
    uint64_t count;
} totaller;

static eddy_status add_to_total(eddy_reducer *reducer, const eddy_vector *vector,
                                const uint64_t *repeats, eddy_error *err) {
    (void)err;
    totaller *self = (totaller *)reducer;
    const eddy_vector *values = eddy_vector_values(vector);
    for (size_t i = 0; i < vector->count; i++) {
        uint64_t times = eddy_bit_or_all(vector->valid, i) * (repeats != NULL ? repeats[i] : 1);
        eddy_i256 value = eddy_i256_load(values->data, values->lane, eddy_vector_slot(vector, i));
        self->total += eddy_i256_low(value) * times;
        self->count += times;
    }
    return EDDY_OK;
}

static void check_total(checker *self, eddy_cursor *cursor, eddy_stretch rows) {
    totaller found = {
        {.needs = EDDY_NEEDS_COUNTS, .needs_only_total = true, .add = add_to_total}, 0, 0};
    assert_ok(eddy_cursor_reduce(cursor, &rows, &found.reducer, &test_error));
    for (size_t row = rows.start; row < rows.stop; row++) {
        found.total -= self->numbers->valid[row] ? integer_at(self, row) : 0;
        found.count -= self->numbers->valid[row];
    }
    assert_true(found.total == 0);
    assert_int_equal(found.count, 0);
}

static void check_cursor(checker *self, const eddy_predicate *predicate) {
    eddy_cursor *cursor = NULL;
    assert_ok(eddy_cursor_open_test(&cursor, self->array, predicate, &self->binding, &test_error));
    for (uint64_t start = 0; start < TEST_ROWS; start += EDDY_BLOCK) {
        eddy_rows rows = {.start = start, .count = EDDY_MIN(EDDY_BLOCK, TEST_ROWS - start)};
        check_rows(self, cursor, predicate, rows);
    }
    for (size_t trial = 0; trial < (predicate != NULL ? 2 : 8); trial++) {
        eddy_rows rows = {.start = test_random(&self->seed) % TEST_ROWS};
        rows.count = 1 + test_random(&self->seed) % EDDY_MIN(EDDY_BLOCK, TEST_ROWS - rows.start);
        check_rows(self, cursor, predicate, rows);
    }
    static uint64_t indices[EDDY_BLOCK];
    eddy_rows rows = {.indices = indices, .count = 1 + test_random(&self->seed) % EDDY_BLOCK};
    for (size_t i = 0; i < rows.count; i++)
        indices[i] = test_random(&self->seed) % TEST_ROWS;
    check_rows(self, cursor, predicate, rows);
    for (size_t i = 0; i < rows.count; i++)
        indices[i] = i * TEST_ROWS / rows.count;
    check_rows(self, cursor, predicate, rows);
    for (uint64_t rarity = 2; predicate == NULL && rarity < 100; rarity *= 5)
        check_selected(self, cursor, rarity);
    if (predicate == NULL && self->lane <= EDDY_LANE_I64) {
        check_total(self, cursor, (eddy_stretch){.stop = TEST_ROWS});
        check_total(self, cursor, (eddy_stretch){.start = 5, .stop = TEST_ROWS - 7});
    }
    eddy_arena_reset(&self->binding.arena);
}

// A stored value, a neighbour of one, or a bound beyond every type.
static eddy_i128 integer_bound(checker *self, int direction) {
    uint64_t choice = test_random(&self->seed) % 5;
    eddy_i128 value = integer_at(self, test_random(&self->seed) % TEST_ROWS);
    return choice == 0 ? direction * ((eddy_i128)1 << 70) : value + (choice == 1) - (choice == 2);
}

static double float_bound(checker *self, int direction) {
    uint64_t choice = test_random(&self->seed) % 5;
    double value = float_at(self, test_random(&self->seed) % TEST_ROWS);
    if (choice == 0 || isnan(value))
        return direction * (double)INFINITY;
    return choice > 2 ? value : nextafter(value, choice == 1 ? INFINITY : -INFINITY);
}

static void check_predicates(checker *self) {
    check_cursor(self, &EDDY_IS_VALID);
    for (size_t trial = 0; trial < 8; trial++) {
        eddy_predicate range = {.is_negated = trial % 2 == 1};
        if (eddy_lane_is_float(self->lane)) {
            range.kind = EDDY_PREDICATE_FLOAT_RANGE;
            range.floats.low = float_bound(self, -1);
            range.floats.high = float_bound(self, 1);
            range.floats.with_nan = trial % 4 < 2;
        } else {
            range.kind = EDDY_PREDICATE_INTEGER_RANGE;
            range.integers.low = eddy_i256_of(integer_bound(self, -1));
            range.integers.high = eddy_i256_of(integer_bound(self, 1));
        }
        check_cursor(self, &range);
    }
    if (!eddy_lane_is_integer(self->lane))
        return;
    eddy_i128 first = integer_at(self, 1);
    eddy_i128 second = integer_at(self, 2);
    eddy_i256 members[] = {eddy_i256_of(EDDY_MIN(first, second)),
                           eddy_i256_of(EDDY_MAX(first, second))};
    eddy_predicate set = {
        .kind = EDDY_PREDICATE_INTEGER_SET,
        .is_negated = test_random(&self->seed) % 2,
        .integer_set = {{members[0], members[1]}, members, first == second ? 1 : 2, NULL},
    };
    check_cursor(self, &set);
}

void test_check_numbers(eddy_array *array, const test_numbers *numbers) {
    static uint64_t seed = 1;
    eddy_reader reader = {.context = array->context, .isa = array->context->isa};
    checker self = {
        .array = array,
        .numbers = numbers,
        .lane = array->dtype->storage->lane,
        .binding = {.reader = &reader, .arena = {.context = array->context}},
        .seed = test_random(&seed),
    };
    check_cursor(&self, NULL);
    if (self.lane != EDDY_LANE_F16)
        check_predicates(&self);
    eddy_array_release(array);
}

eddy_status test_read_through(eddy_array *array) {
    eddy_reader reader = {.context = array->context, .isa = array->context->isa};
    eddy_binding binding = {.reader = &reader, .arena = {.context = array->context}};
    eddy_vector all;
    eddy_status status =
        eddy_array_read_all(&all, array, NULL, array->dtype->storage->lane, &binding, &test_error);
    eddy_arena_reset(&binding.arena);
    eddy_array_release(array);
    return status;
}
