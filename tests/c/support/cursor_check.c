#include "support/cursor_check.h"

#include <inttypes.h>
#include <stdio.h>

#include "encodings/finish.h"
#include "encodings/plain.h"
#include "support/budget.h"

enum {
    TEXT_SIZE = 48
};

static size_t text_of(char out[TEXT_SIZE], uint64_t row) {
    return (size_t)snprintf(out, TEXT_SIZE, "%" PRIu64 "%s", row,
                            row % 2 ? " is an odd number" : "");
}

static size_t list_size_of(uint64_t row) {
    return 1 + row % 3;
}

static eddy_array *validity_of(eddy_context *context, const uint64_t *rows, size_t count) {
    bool *valid = test_malloc(count + 1);
    bool has_nulls = false;
    for (size_t i = 0; i < count; i++) {
        valid[i] = rows[i] != TEST_NULL;
        has_nulls |= !valid[i];
    }
    eddy_array *validity = has_nulls ? test_bools(context, valid, count) : NULL;
    test_free(valid);
    return validity;
}

eddy_array *test_with_garbage(eddy_context *context, eddy_ptype ptype, const uint64_t *rows,
                              size_t count, uint64_t garbage) {
    uint64_t *stored = test_calloc(count + 1, sizeof *stored);
    for (size_t i = 0; i < count; i++)
        stored[i] = rows[i] == TEST_NULL ? garbage : rows[i];
    eddy_array *array =
        test_integers(context, ptype, true, stored, count, validity_of(context, rows, count));
    test_free(stored);
    return array;
}

eddy_array *test_shaped(eddy_context *context, test_shape shape, const uint64_t *rows,
                        size_t count) {
    if (shape == TEST_I64 || shape == TEST_U8)
        return test_with_garbage(context, shape == TEST_I64 ? EDDY_I64 : EDDY_U8, rows, count, 77);

    uint64_t *offsets = test_calloc(count + 1, sizeof *offsets);
    uint64_t *data = test_calloc(count + 1, TEXT_SIZE);
    test_node node = {.length = count};
    size_t children = 0;
    const eddy_dtype *list = NULL;
    if (shape == TEST_BOOL) {
        for (size_t i = 0; i < count; i++)
            eddy_bit_put(data, i, rows[i] % 2);
        node.id = "vortex.bool";
        node.dtype = eddy_dtype_bool(true);
        node.buffers[node.buffer_count++] = (eddy_bytes){(uint8_t *)data, count / 8 + 1};
    } else if (shape == TEST_STRING) {
        for (size_t i = 0; i < count; i++)
            offsets[i + 1] = offsets[i] + text_of((char *)data + offsets[i], rows[i]);
        node.id = "vortex.varbin";
        node.dtype = eddy_dtype_utf8(true);
        node.buffers[node.buffer_count++] = (eddy_bytes){(uint8_t *)data, offsets[count]};
        test_put_varint(&node.metadata, 1, EDDY_U32);
    } else {
        for (size_t i = 0; i < count; i++) {
            offsets[i + 1] = offsets[i] + list_size_of(rows[i]);
            for (uint64_t k = offsets[i]; k < offsets[i + 1]; k++)
                data[k] = rows[i];
        }
        const eddy_dtype *element = eddy_dtype_primitive(EDDY_U64, false);
        assert_ok(eddy_dtype_list(&list, context, element, true, &test_error));
        node.id = "vortex.list";
        node.dtype = list;
        test_put_varint(&node.metadata, 1, offsets[count]);
        test_put_varint(&node.metadata, 2, EDDY_U32);
        node.children[children++] =
            test_integers(context, EDDY_U64, false, data, offsets[count], NULL);
    }
    if (shape != TEST_BOOL)
        node.children[children++] =
            test_integers(context, EDDY_U32, false, offsets, count + 1, NULL);
    node.children[children] = validity_of(context, rows, count);
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(list);
    test_free(offsets);
    test_free(data);
    return array;
}

test_message test_shaped_scalar(test_shape shape, uint64_t row) {
    test_message message = {0};
    if (row == TEST_NULL) {
        test_put_varint(&message, 1, 0);
    } else if (shape == TEST_BOOL) {
        test_put_varint(&message, 2, row % 2);
    } else if (shape == TEST_STRING) {
        char text[TEXT_SIZE];
        test_put_bytes(&message, 7, text, text_of(text, row));
    } else if (shape == TEST_LIST) {
        test_message item = test_integer_scalar(row, false);
        test_message list = {0};
        for (size_t i = 0; i < list_size_of(row); i++)
            test_put_bytes(&list, 1, item.bytes, item.size);
        test_put_bytes(&message, 9, list.bytes, list.size);
    } else {
        message = test_integer_scalar(shape == TEST_U8 ? (uint8_t)row : row, shape == TEST_I64);
    }
    return message;
}

static eddy_status open_at(test_probe *out, eddy_context *context, const eddy_array *array,
                           const eddy_predicate *predicate, eddy_isa isa) {
    out->reader =
        (eddy_reader){.context = context, .isa = isa, .expand_scalar = eddy_plain_from_scalar};
    out->binding = (eddy_binding){.reader = &out->reader, .arena = {.context = context}};
    return eddy_cursor_open_test(&out->cursor, array, predicate, &out->binding, &test_error);
}

eddy_status test_probe_open(test_probe *out, const eddy_array *array,
                            const eddy_predicate *predicate) {
    return open_at(out, array->context, array, predicate, array->context->isa);
}

eddy_status test_probe_read(test_probe *probe, eddy_rows rows) {
    return eddy_cursor_read(&probe->vector, probe->cursor, &rows, &test_error);
}

void test_probe_close(test_probe *probe) {
    eddy_arena_reset(&probe->binding.arena);
}

eddy_status test_read_in_order(eddy_array *array) {
    test_probe probe;
    eddy_status status = test_probe_open(&probe, array, NULL);
    for (uint64_t start = 0; status == EDDY_OK && start < array->length; start += EDDY_BLOCK) {
        size_t count = EDDY_MIN(array->length - start, EDDY_BLOCK);
        status = test_probe_read(&probe, (eddy_rows){.start = start, .count = count});
    }
    test_probe_close(&probe);
    eddy_array_release(array);
    return status;
}

eddy_predicate test_between(int64_t low, int64_t high) {
    return (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_RANGE,
                            .integers = {eddy_i256_of(low), eddy_i256_of(high)}};
}

static uint64_t number_of(test_shape shape, uint64_t row) {
    if (shape == TEST_BOOL)
        return row % 2;
    return shape == TEST_U8 ? (uint8_t)row : row;
}

static eddy_predicate predicate_for(test_shape shape) {
    if (shape == TEST_STRING)
        return (eddy_predicate){.kind = EDDY_PREDICATE_STRING_RANGE,
                                .strings = {eddy_bytes_of("2"), eddy_bytes_of("6"), true}};
    return shape == TEST_LIST ? EDDY_IS_VALID : test_between(1, 99);
}

static bool passes(const eddy_predicate *predicate, test_shape shape, uint64_t row) {
    if (row == TEST_NULL || predicate->kind == EDDY_PREDICATE_VALID)
        return row != TEST_NULL;
    if (shape != TEST_STRING)
        return (number_of(shape, row) >= 1 && number_of(shape, row) <= 99) != predicate->is_negated;
    char text[TEXT_SIZE];
    text_of(text, row);
    return (text[0] >= '2' && text[0] < '6') != predicate->is_negated;
}

static void expect_row(const eddy_vector *vector, size_t i, test_shape shape, uint64_t row) {
    assert_int_equal(eddy_bit_or_all(vector->valid, i), row != TEST_NULL);
    if (row == TEST_NULL)
        return;
    const eddy_vector *values = eddy_vector_values(vector);
    size_t slot = eddy_vector_slot(vector, i);
    if (shape == TEST_BOOL) {
        assert_int_equal(eddy_bit_get(vector->data, i), row % 2);
    } else if (shape == TEST_STRING) {
        char text[TEXT_SIZE];
        text_of(text, row);
        const eddy_view *view = (const eddy_view *)values->data + slot;
        assert_true(eddy_bytes_are(eddy_view_bytes(view, values->heap), text));
    } else if (shape == TEST_LIST) {
        const eddy_span *span = (const eddy_span *)values->data + slot;
        assert_int_equal(span->size, list_size_of(row));
        assert_true(span->source < values->heap_count);
        const eddy_array *elements = values->heap[span->source].array;
        assert_ptr_equal(elements->encoding, &eddy_encoding_primitive);
        assert_int_equal(((const uint64_t *)elements->buffers[0].data)[span->offset], row);
    } else {
        assert_int_equal(eddy_integer_at(values->data, values->lane, slot), number_of(shape, row));
    }
}

static void expect_call(test_probe *probe, eddy_rows rows, const eddy_predicate *predicate,
                        test_shape shape, const uint64_t *expected) {
    assert_ok(test_probe_read(probe, rows));
    const eddy_vector *vector = &probe->vector;
    assert_int_equal(vector->count, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (vector->form == EDDY_FORM_CODED)
            assert_true(eddy_vector_slot(vector, i) < vector->dictionary->count);
        if (!eddy_bit_or_all(rows.demand, i))
            continue;
        uint64_t row = expected[eddy_row_at(&rows, i)];
        if (predicate == NULL) {
            expect_row(vector, i, shape, row);
        } else {
            assert_true(eddy_bit_or_all(vector->valid, i));
            assert_int_equal(eddy_bit_get(vector->data, i), passes(predicate, shape, row));
        }
    }
}

static void expect_random_calls(test_probe *probe, uint64_t length, const eddy_predicate *predicate,
                                test_shape shape, const uint64_t *expected) {
    uint64_t seed = length;
    uint64_t indices[EDDY_BLOCK];
    eddy_lane lane = probe->cursor->dtype->lane;
    void *target = test_malloc(eddy_block_size(lane));
    for (size_t call = 0; call < 24; call++) {
        // Few rows first, for the paths that an encoding leaves once it has been read a lot.
        eddy_rows rows = {.count =
                              1 + test_random(&seed) % EDDY_MIN(call < 8 ? 5 : EDDY_BLOCK, length)};
        if (call & 1) {
            for (size_t i = 0; i < rows.count; i++)
                indices[i] = test_random(&seed) % length;
            rows.indices = indices;
        } else {
            rows.start = test_random(&seed) % (length - rows.count + 1);
        }
        eddy_block_bits demand;
        for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++)
            demand.words[i] =
                test_random(&seed) & (test_random(&seed) % 3 == 0 ? UINT64_MAX : 0x81);
        rows.demand = call & 2 ? demand.words : NULL;
        rows.target = call & 4 ? target : NULL;
        rows.target_lane = lane;
        expect_call(probe, rows, predicate, shape, expected);
    }
    test_free(target);
}

// Sifts from a row that is in phase with the blocks, and from one that is not.
static void expect_sifting(test_probe *probe, uint64_t length, const eddy_predicate *predicate,
                           test_shape shape, const uint64_t *expected) {
    uint64_t seed = length;
    size_t words = eddy_divide_up(length, EDDY_BLOCK) * EDDY_BLOCK_WORDS;
    uint64_t *before = test_malloc(2 * words * sizeof *before);
    uint64_t *after = before + words;
    for (uint64_t start = 0; start < EDDY_MIN(length, 100); start += 77) {
        for (size_t i = 0; i < words; i++) {
            size_t block = i / EDDY_BLOCK_WORDS;
            before[i] = block % 5 == 3 ? 0 : test_random(&seed) | (block % 2 ? UINT64_MAX : 0);
            after[i] = before[i];
        }
        assert_ok(eddy_cursor_sift(after, probe->cursor, start, length - start, &test_error));
        for (size_t i = 0; i < length - start; i++) {
            bool stays = eddy_bit_get(before, i) && passes(predicate, shape, expected[start + i]);
            assert_int_equal(eddy_bit_get(after, i), stays);
        }
    }
    test_free(before);
}

// Gathers a row and then reads a block, refusing each allocation in turn.
static void expect_clean_refusals(const eddy_array *array, const eddy_predicate *predicate) {
    eddy_status status = EDDY_ENOMEM;
    for (size_t allowed = 0; status == EDDY_ENOMEM; allowed++) {
        test_budget left = {.calls_left = SIZE_MAX};
        eddy_allocator allocator = test_budget_allocator(&left);
        eddy_context_options options = {.struct_size = sizeof options, .allocator = &allocator};
        eddy_context *context = NULL;
        assert_ok(eddy_context_new(&context, &options, &test_error));
        left.calls_left = allowed;
        test_probe probe;
        status = open_at(&probe, context, array, predicate, context->isa);
        if (status == EDDY_OK)
            status = test_probe_read(&probe, (eddy_rows){.indices = (uint64_t[]){0}, .count = 1});
        if (status == EDDY_OK)
            status =
                test_probe_read(&probe, (eddy_rows){.count = EDDY_MIN(array->length, EDDY_BLOCK)});
        test_probe_close(&probe);
        eddy_context_release(context);
        assert_int_equal(left.live, 0);
    }
    assert_ok(status);
}

void test_expect_rows(eddy_array *array, test_shape shape, const uint64_t *rows) {
    eddy_predicate predicate = predicate_for(shape);
    eddy_predicate negated = predicate;
    negated.is_negated = predicate.kind != EDDY_PREDICATE_VALID;
    const eddy_predicate *predicates[] = {NULL, &EDDY_IS_VALID, &predicate, &negated};
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; eddy_cpu_has(isa) && i < EDDY_COUNT_OF(predicates); i++) {
            test_probe probe;
            assert_ok(open_at(&probe, array->context, array, predicates[i], isa));
            expect_random_calls(&probe, array->length, predicates[i], shape, rows);
            if (predicates[i] != NULL && isa == array->context->isa)
                expect_sifting(&probe, array->length, predicates[i], shape, rows);
            test_probe_close(&probe);

            assert_ok(open_at(&probe, array->context, array, predicates[i], isa));
            for (uint64_t start = 0; start < array->length; start += EDDY_BLOCK) {
                eddy_rows block = {start, .count = EDDY_MIN(array->length - start, EDDY_BLOCK)};
                expect_call(&probe, block, predicates[i], shape, rows);
            }
            test_probe_close(&probe);
        }
    }
    expect_clean_refusals(array, NULL);
    expect_clean_refusals(array, &predicate);
    eddy_array_release(array);
}
