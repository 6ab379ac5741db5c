// Ranges, sets and LIKE on every string encoding, against naive references.
#include <stdlib.h>

#include "array/like.h"
#include "support/string_samples.h"
#include "types/unicode.h"

static size_t character_size(uint8_t lead) {
    return 1 + (size_t)(lead >= 0xc0) + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
}

static eddy_bytes after(eddy_bytes bytes, size_t count) {
    return (eddy_bytes){bytes.data + count, bytes.size - count};
}

// The only characters here that have another case, and what they fold to.
static eddy_bytes naive_fold(eddy_bytes character) {
    static const char *const FOLDS[][2] = {
        {"A", "a"}, {"B", "b"}, {"K", "k"}, {"É", "é"}, {"\u212a", "k"}};
    for (size_t i = 0; i < EDDY_COUNT_OF(FOLDS); i++) {
        if (character.data[0] == (uint8_t)FOLDS[i][0][0] && eddy_bytes_are(character, FOLDS[i][0]))
            return eddy_bytes_of(FOLDS[i][1]);
    }
    return character;
}

static bool naive_like(eddy_bytes pattern, eddy_bytes text, bool folds) {
    if (pattern.size == 0)
        return text.size == 0;
    if (pattern.data[0] == '%') {
        if (pattern.size == 1)
            return true;
        while (!naive_like(after(pattern, 1), text, folds)) {
            if (text.size == 0)
                return false;
            text = after(text, character_size(text.data[0]));
        }
        return true;
    }
    if (text.size == 0)
        return false;
    if (pattern.data[0] == '_')
        return naive_like(after(pattern, 1), after(text, character_size(text.data[0])), folds);
    if (pattern.data[0] == '\\' && pattern.size > 1)
        pattern = after(pattern, 1);
    eddy_bytes wanted = {pattern.data, character_size(pattern.data[0])};
    eddy_bytes found = {text.data, character_size(text.data[0])};
    bool is_same = folds ? eddy_bytes_equal(naive_fold(wanted), naive_fold(found))
                         : wanted.data[0] == found.data[0] && eddy_bytes_equal(wanted, found);
    return is_same && naive_like(after(pattern, wanted.size), after(text, found.size), folds);
}

static bool naive_passes(const eddy_predicate *predicate, eddy_bytes text) {
    bool passes = false;
    if (predicate->kind == EDDY_PREDICATE_LIKE) {
        passes = naive_like(eddy_like_pattern(predicate->like), text,
                            eddy_like_ignores_case(predicate->like));
    } else if (predicate->kind == EDDY_PREDICATE_STRING_RANGE) {
        const eddy_string_range *range = &predicate->strings;
        passes = eddy_bytes_compare(text, range->low) >= 0 &&
                 (!range->has_high || eddy_bytes_compare(text, range->high) < 0);
    } else {
        for (size_t i = 0; i < predicate->string_set.count; i++)
            passes |= eddy_bytes_equal(text, predicate->string_set.members[i]);
    }
    return passes != predicate->is_negated;
}

static eddy_bytes random_row(test_strings *strings) {
    uint64_t choice = test_random(&strings->seed);
    return strings->rows[test_random(&strings->seed) % (choice % 2 == 0 ? 20 : 1000)];
}

// Made from a row, so that it often matches. Its start, end and some characters become wildcards.
static eddy_bytes random_pattern(char *out, test_strings *strings) {
    uint64_t *seed = &strings->seed;
    eddy_bytes text = random_row(strings);
    size_t first = test_random(seed) % 3 == 0 ? 0 : test_random(seed) % 8;
    size_t stop = test_random(seed) % 3 == 0 ? SIZE_MAX : first + test_random(seed) % 14;
    size_t odds = test_random(seed) % 2 == 0 ? 1000 : 12;
    size_t percents = 0;
    char *next = first > 0 ? stpcpy(out, "%") : out;
    for (size_t i = 0; text.size > 0 && i < stop; i++) {
        size_t size = character_size(text.data[0]);
        size_t choice = test_random(seed) % odds;
        if (i >= first && choice == 0) {
            next = stpcpy(next, "_");
        } else if (i >= first && choice == 1 && percents++ < 2) {
            next = stpcpy(next, "%");
        } else if (i >= first) {
            bool is_special = text.data[0] == '%' || text.data[0] == '_' || text.data[0] == '\\';
            next = mempcpy(is_special || choice == 2 ? stpcpy(next, "\\") : next, text.data, size);
        }
        text = after(text, size);
    }
    if (stop != SIZE_MAX)
        next = stpcpy(next, test_random(seed) % 8 == 0 ? test_character(seed) : "%");
    return (eddy_bytes){(const uint8_t *)out, (size_t)(next - out)};
}

static int compare_members(const void *left, const void *right) {
    return eddy_bytes_compare(*(const eddy_bytes *)left, *(const eddy_bytes *)right);
}

static eddy_string_set random_set(test_strings *strings) {
    size_t count = test_random(&strings->seed) % 14;
    eddy_bytes *members = eddy_arena_zeroed(&strings->arena, count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i] = random_row(strings);
    qsort(members, count, sizeof *members, compare_members);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct == 0 || !eddy_bytes_equal(members[distinct - 1], members[i]))
            members[distinct++] = members[i];
    }
    return (eddy_string_set){members, distinct};
}

static eddy_predicate random_predicate(test_strings *strings) {
    uint64_t choice = test_random(&strings->seed) % 8;
    eddy_predicate predicate = {.kind = EDDY_PREDICATE_STRING_RANGE,
                                .is_negated = test_random(&strings->seed) % 4 == 0};
    eddy_bytes row = random_row(strings);
    if (choice == 0) {
        // A zero follows each row.
        predicate.strings = (eddy_string_range){row, {row.data, row.size + 1}, true};
    } else if (choice == 1) {
        predicate.strings = (eddy_string_range){row, random_row(strings), row.size % 3 != 0};
    } else if (choice == 2) {
        predicate.kind = EDDY_PREDICATE_STRING_SET;
        predicate.string_set = random_set(strings);
    } else {
        char pattern[256];
        predicate.kind = EDDY_PREDICATE_LIKE;
        assert_ok((choice == 3 ? eddy_like_compile_folded : eddy_like_compile)(
            &predicate.like, &strings->arena, random_pattern(pattern, strings), &test_error));
    }
    return predicate;
}

// Gives how many rows passed.
static size_t check_calls(test_strings *strings, const eddy_array *array,
                          const eddy_predicate *predicate, const bool *expected, eddy_isa isa) {
    size_t passed = 0;
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, predicate));
    probe.reader.isa = isa;
    for (size_t round = 0; round < 4; round++) {
        test_call call = {.rows = {.count = EDDY_BLOCK}};
        if (round > 0)
            test_random_call(&call, array->length, &strings->seed);
        assert_ok(test_probe_read(&probe, call.rows));
        for (size_t i = 0; i < call.rows.count; i++) {
            if (!eddy_bit_or_all(call.rows.demand, i))
                continue;
            assert_int_equal(eddy_bit_get(probe.vector.data, i),
                             expected[eddy_row_at(&call.rows, i)]);
            passed += eddy_bit_get(probe.vector.data, i) && !predicate->is_negated;
        }
    }
    test_probe_close(&probe);
    return passed;
}

static void every_encoding_agrees_with_the_references(void **state) {
    for (int variant = 0; variant < 3; variant++) {
        test_strings *strings = test_strings_new(*state, variant > 0, variant > 1);
        eddy_array *arrays[TEST_ZSTD + 1];
        for (test_string_form form = 0; form <= TEST_ZSTD; form++) {
            test_node node = test_strings_node(strings, form);
            arrays[form] = test_array(*state, &node);
        }
        size_t passed = 0;
        for (size_t trial = 0; trial < (variant == 0 ? 400 : 60); trial++) {
            eddy_predicate predicate = random_predicate(strings);
            bool expected[TEST_STRING_ROWS];
            for (size_t i = 0; i < TEST_STRING_ROWS; i++)
                expected[i] = strings->valid[i] && naive_passes(&predicate, strings->rows[i]);
            eddy_isa isa = (eddy_isa)(trial % EDDY_ISA_COUNT);
            for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
                passed += check_calls(strings, arrays[i], &predicate, expected,
                                      eddy_cpu_has(isa) ? isa : EDDY_ISA_BASELINE);
        }
        assert_true(passed > 1000);
        for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
            eddy_array_release(arrays[i]);
        test_strings_free(strings);
    }
}

// Rows of many codes, in both cases. A block of them is searched in several runs, and one row is
// more than a run.
static test_strings *long_strings(eddy_context *context) {
    static const char *const CAPITALS[] = {"A", "B", "K", "É", "\u212a"};
    test_strings *strings = test_strings_new(context, true, false);
    for (size_t i = 0; i < TEST_STRING_ROWS; i += i < 20 ? 1 : 5) {
        size_t count = test_random(&strings->seed) % (i < 1000 ? 50 : 200);
        size_t filler = i == 1005 ? 9000 : 0;
        char *text = eddy_arena_zeroed(&strings->arena, filler + 4 * count + 1, 1);
        char *next = (char *)memset(text, 'z', filler) + filler;
        for (size_t k = 0; k < count; k++) {
            size_t choice = test_random(&strings->seed) % 30;
            next = stpcpy(next, choice < EDDY_COUNT_OF(CAPITALS) ? CAPITALS[choice]
                                                                 : test_character(&strings->seed));
        }
        strings->rows[i] = eddy_bytes_of(text);
    }
    return strings;
}

static void long_compressed_rows_agree_with_the_references(void **state) {
    test_strings *strings = long_strings(*state);
    test_node nodes[] = {test_strings_node(strings, TEST_FSST),
                         test_strings_node(strings, TEST_ONPAIR)};
    eddy_array *arrays[] = {test_array(*state, &nodes[0]), test_array(*state, &nodes[1])};
    size_t passed = 0;
    for (size_t trial = 0; trial < 120; trial++) {
        eddy_predicate predicate = random_predicate(strings);
        bool expected[TEST_STRING_ROWS];
        for (size_t i = 0; i < TEST_STRING_ROWS; i++)
            expected[i] = strings->valid[i] && naive_passes(&predicate, strings->rows[i]);
        eddy_isa isa = (eddy_isa)(trial % EDDY_ISA_COUNT);
        for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
            passed += check_calls(strings, arrays[i], &predicate, expected,
                                  eddy_cpu_has(isa) ? isa : EDDY_ISA_BASELINE);
    }
    assert_true(passed > 1000);
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
        eddy_array_release(arrays[i]);
    test_strings_free(strings);
}

// The shortcut for characters without case must not take one that another folds to.
static void every_folded_character_is_found_in_its_other_case(void **state) {
    size_t checked = 0;
    for (uint32_t point = 0x80; point < 0x20000; point++) {
        uint32_t folded = eddy_fold(point);
        if (folded == point)
            continue;
        uint8_t text[4];
        uint8_t pattern[4];
        eddy_arena arena = {.context = *state};
        const eddy_like *like = NULL;
        assert_ok(eddy_like_compile_folded(
            &like, &arena, (eddy_bytes){pattern, eddy_utf8_put(pattern, folded)}, &test_error));
        assert_int_equal(like->lowered_needle.size, 0);
        assert_true(eddy_like_matches(like, (eddy_bytes){text, eddy_utf8_put(text, point)},
                                      EDDY_ISA_BASELINE));
        eddy_arena_reset(&arena);
        checked++;
    }
    assert_true(checked > 1000);
}

static bool compiled_matches(eddy_context *context, eddy_bytes pattern, eddy_bytes text) {
    eddy_arena arena = {.context = context};
    eddy_predicate predicate = {.kind = EDDY_PREDICATE_LIKE};
    assert_ok(eddy_like_compile(&predicate.like, &arena, pattern, &test_error));
    eddy_view view = eddy_view_of(text, 0, 0);
    eddy_heap_entry heap = {.bytes = {(uint8_t *)text.data, text.size, NULL}};
    eddy_vector vector = eddy_vector_flat(EDDY_LANE_VIEW, &view, 1);
    vector.heap = &heap;
    vector.heap_count = 1;
    eddy_block_bits bits;
    eddy_string_test(&bits, &predicate, &vector, NULL, context->isa);
    bool matches = eddy_bit_get(bits.words, 0);
    eddy_bytes prefix = eddy_like_prefix(predicate.like);
    assert_true(!matches || memcmp(text.data, prefix.data, prefix.size) == 0);
    eddy_arena_reset(&arena);
    return matches;
}

static eddy_bytes random_word(char *out, uint64_t *seed) {
    static const char *const PARTS[] = {"a", "a", "€", "%", "%", "_", "\\"};
    char *next = out;
    for (size_t i = test_random(seed) % 7; i > 0; i--)
        next = stpcpy(next, PARTS[test_random(seed) % EDDY_COUNT_OF(PARTS)]);
    return (eddy_bytes){(const uint8_t *)out, (size_t)(next - out)};
}

static void both_matchers_agree_on_patterns_dense_with_wildcards(void **state) {
    uint64_t seed = 5;
    for (size_t trial = 0; trial < 100000; trial++) {
        char storage[2][32];
        eddy_bytes pattern = random_word(storage[0], &seed);
        eddy_bytes text = random_word(storage[1], &seed);
        bool expected = naive_like(pattern, text, false);
        assert_int_equal(eddy_like_matches_once(pattern, text), expected);
        assert_int_equal(compiled_matches(*state, pattern, text), expected);
    }
}

static void many_wildcards_do_not_take_exponential_time(void **state) {
    uint8_t text[2000];
    char pattern[256];
    char *next = pattern;
    memset(text, 'a', sizeof text);
    for (size_t i = 0; i < 50; i++)
        next = stpcpy(next, "%a_a");
    stpcpy(next, "%b");
    for (int ends_in_b = 0; ends_in_b < 2; ends_in_b++) {
        text[sizeof text - 1] = ends_in_b ? 'b' : 'a';
        eddy_bytes bytes = {text, sizeof text};
        assert_int_equal(eddy_like_matches_once(eddy_bytes_of(pattern), bytes), ends_in_b);
        assert_int_equal(compiled_matches(*state, eddy_bytes_of(pattern), bytes), ends_in_b);
    }
}

static void an_escaped_percent_is_literal_in_compressed_strings(void **state) {
    test_strings *strings = test_strings_new(*state, false, false);
    strings->rows[30] = eddy_bytes_of("50%");
    strings->rows[31] = eddy_bytes_of("50 x");
    test_node node = test_strings_node(strings, TEST_FSST);
    eddy_array *array = test_array(*state, &node);
    eddy_predicate predicate = {.kind = EDDY_PREDICATE_LIKE};
    assert_ok(
        eddy_like_compile(&predicate.like, &strings->arena, eddy_bytes_of("%\\%"), &test_error));
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, &predicate));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = EDDY_BLOCK}));
    assert_true(eddy_bit_get(probe.vector.data, 30));
    assert_false(eddy_bit_get(probe.vector.data, 31));
    test_probe_close(&probe);
    eddy_array_release(array);
    test_strings_free(strings);
}

// Of the first 100 rows only row 30 passes, and nothing is decoded but their offsets.
static void expect_no_decoding(const eddy_array *array, const eddy_predicate *predicate) {
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, predicate));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = 100}));
    for (size_t i = 0; i < 100; i++)
        assert_int_equal(eddy_bit_get(probe.vector.data, i), i == 30);
    assert_int_equal(probe.reader.counters.of[EDDY_COUNTER_VALUES_DECODED], 101);
    test_probe_close(&probe);
}

static void codes_decide_patterns_and_ranges_without_decoding(void **state) {
    static const char *const PATTERNS[] = {"%needle%", "one n%", "%e here", "%NEEDLE €%"};
    test_strings *strings = test_strings_new(*state, false, false);
    strings->rows[30] = eddy_bytes_of("one needle € be here");
    strings->rows[40] = eddy_bytes_of("split nee");
    strings->rows[41] = eddy_bytes_of("dle € be");
    strings->rows[42] = eddy_bytes_of(" here");
    strings->rows[43] = eddy_bytes_of("one ");
    strings->rows[44] = eddy_bytes_of("n");
    test_node node = test_strings_node(strings, TEST_FSST);
    eddy_array *array = test_array(*state, &node);
    for (size_t i = 0; i < EDDY_COUNT_OF(PATTERNS); i++) {
        eddy_predicate predicate = {.kind = EDDY_PREDICATE_LIKE};
        assert_ok((i == 3 ? eddy_like_compile_folded : eddy_like_compile)(
            &predicate.like, &strings->arena, eddy_bytes_of(PATTERNS[i]), &test_error));
        expect_no_decoding(array, &predicate);
    }
    eddy_predicate range = {.kind = EDDY_PREDICATE_STRING_RANGE,
                            .strings = {eddy_bytes_of("one m"), eddy_bytes_of("one o"), true}};
    expect_no_decoding(array, &range);
    eddy_array_release(array);
    test_strings_free(strings);
}

static void an_escape_under_a_null_does_not_spoil_the_next_row(void **state) {
    test_strings *strings = test_strings_new(*state, true, true);
    strings->rows[4] = eddy_bytes_of("xyz"); // Row 3 is null, and ends in an escape.
    test_node node = test_strings_node(strings, TEST_FSST);
    eddy_array *array = test_array(*state, &node);
    eddy_predicate predicate = {.kind = EDDY_PREDICATE_LIKE};
    assert_ok(
        eddy_like_compile(&predicate.like, &strings->arena, eddy_bytes_of("xyz%"), &test_error));
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, &predicate));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = 8}));
    assert_int_equal(*(const uint8_t *)probe.vector.data, 1 << 4);
    test_probe_close(&probe);
    eddy_array_release(array);
    test_strings_free(strings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_encoding_agrees_with_the_references),
        context_test(both_matchers_agree_on_patterns_dense_with_wildcards),
        context_test(many_wildcards_do_not_take_exponential_time),
        context_test(an_escaped_percent_is_literal_in_compressed_strings),
        context_test(codes_decide_patterns_and_ranges_without_decoding),
        context_test(an_escape_under_a_null_does_not_spoil_the_next_row),
        context_test(long_compressed_rows_agree_with_the_references),
        context_test(every_folded_character_is_found_in_its_other_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
