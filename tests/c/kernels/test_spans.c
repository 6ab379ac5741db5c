#include "kernels/spans.h"

#include "base/bitmap.h"
#include "support/harness.h"

enum {
    MOST_SPANS = 70,
    LONGEST = 150,
    WORDS = MOST_SPANS * 2 * LONGEST / 64 + 2,
    BASE = 1 << 20,
    SOURCE = 3
};

static eddy_span spans[MOST_SPANS];

// As in a builder, the empty ones have no source.
static uint64_t draw_ordered(size_t count, uint32_t shortest, uint32_t longest, uint64_t *seed) {
    uint64_t end = BASE;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t gap = test_random(seed) % 2 * (test_random(seed) % LONGEST);
        uint32_t size = shortest + (uint32_t)(test_random(seed) % (longest - shortest + 1));
        spans[i] = (eddy_span){end + gap, size > 0 ? SOURCE : 0, size};
        end += gap + size;
        total += size;
    }
    return total;
}

static void check_even(const eddy_span_kernels *kernels, size_t count) {
    const uint64_t first = (uint64_t)1 << 29;
    kernels->even(spans, first, UINT32_MAX, count);
    for (size_t i = 0; i < count; i++) {
        eddy_span expected = {(first + i) * UINT32_MAX, 0, UINT32_MAX};
        assert_memory_equal(&spans[i], &expected, sizeof expected);
    }
}

static void check_limits(const eddy_span_kernels *kernels, size_t count, uint64_t *seed) {
    uint64_t starts[MOST_SPANS] = {0};
    uint64_t ends[MOST_SPANS] = {0};
    uint64_t sizes[MOST_SPANS];
    eddy_span made[MOST_SPANS];
    draw_ordered(count, 0, LONGEST, seed);
    kernels->sizes(sizes, spans, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(sizes[i], spans[i].size);
        spans[i].source = 0;
        starts[i] = spans[i].offset;
        ends[i] = spans[i].offset + spans[i].size;
    }
    uint64_t length = ends[count - 1];
    assert_true(kernels->from_limits(made, starts, ends, false, length, count));
    assert_memory_equal(made, spans, count * sizeof *made);
    assert_true(kernels->from_limits(made, starts, sizes, true, length, count));
    assert_memory_equal(made, spans, count * sizeof *made);
    assert_false(kernels->from_limits(made, starts, ends, false, length - 1, count));

    size_t bad = test_random(seed) % count;
    ends[bad] = starts[bad] - 1;
    assert_false(kernels->from_limits(made, starts, ends, false, length, count));
    sizes[bad] = (uint64_t)1 << 32;
    assert_false(kernels->from_limits(made, starts, sizes, true, (uint64_t)1 << 40, count));
}

static void check_survey(const eddy_span_kernels *kernels, size_t count, uint64_t *seed) {
    uint64_t total = draw_ordered(count, 0, 2, seed);
    eddy_span_survey survey = kernels->survey(spans, count);
    assert_int_equal(survey.total, total);
    assert_int_equal(survey.source, total > 0 ? SOURCE : 0);
    assert_true(survey.are_ordered);

    draw_ordered(count, 5, 5, seed);
    assert_true(kernels->survey(spans, count).are_even);
    for (size_t i = 0; i < count && count > 1; i++) {
        const eddy_span sound = spans[i];
        spans[i].size = 0;
        assert_false(kernels->survey(spans, count).are_even);
        assert_true(kernels->survey(spans, count).are_ordered);
        spans[i] = (eddy_span){sound.offset, SOURCE + 1, sound.size};
        assert_false(kernels->survey(spans, count).are_ordered);
        uint64_t overlapping = i > 0 ? spans[i - 1].offset + 4 : UINT64_MAX - 9;
        spans[i] = (eddy_span){overlapping, SOURCE, sound.size};
        assert_false(kernels->survey(spans, count).are_ordered);
        spans[i] = sound;
    }
}

static void check_marks(const eddy_span_kernels *kernels, size_t count, uint32_t longest,
                        uint64_t *seed) {
    uint64_t marked[WORDS] = {0};
    uint64_t expected[WORDS] = {0};
    draw_ordered(count, longest == 1, longest, seed);
    (longest == 1 ? kernels->mark_rows : kernels->mark)(marked, spans, count, BASE);
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; row < spans[i].size; row++)
            eddy_bit_put(expected, spans[i].offset - BASE + row, true);
    }
    assert_memory_equal(marked, expected, sizeof marked);
}

static void check_bounds(const eddy_span_kernels *kernels, size_t count, uint64_t *seed) {
    uint32_t bounds[MOST_SPANS + 1] = {BASE};
    uint32_t sizes[MOST_SPANS];
    uint32_t made[MOST_SPANS + 1] = {7};
    for (size_t i = 0; i < count; i++) {
        sizes[i] = (uint32_t)(test_random(seed) % 4);
        bounds[i + 1] = bounds[i] + sizes[i];
    }
    kernels->continue_offsets(made, bounds, count);
    for (size_t i = 0; i <= count; i++)
        assert_int_equal(made[i], bounds[i] - BASE + 7);
    assert_true(kernels->find_ends(made, bounds, sizes, count));
    assert_memory_equal(made, bounds + 1, count * sizeof *made);
    assert_true(kernels->are_bounds(bounds, count, bounds[count]));
    assert_false(kernels->are_bounds(bounds, count, bounds[count] - 1));

    size_t bad = test_random(seed) % count;
    sizes[bad]++;
    assert_int_equal(kernels->find_ends(made, bounds, sizes, count), bad + 1 == count);
    bounds[bad] = bounds[bad + 1] + 1;
    assert_false(kernels->are_bounds(bounds, count, INT32_MAX));
    bounds[bad] = UINT32_MAX;
    assert_false(kernels->are_bounds(bounds, count, INT32_MAX));
}

static void kernels_match_plain_loops(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t count = 1; eddy_cpu_has(isa) && count <= MOST_SPANS; count++) {
            const eddy_span_kernels *kernels = eddy_span_kernels_for(isa);
            check_even(kernels, count);
            check_limits(kernels, count, &seed);
            check_bounds(kernels, count, &seed);
            check_survey(kernels, count, &seed);
            check_marks(kernels, count, 1, &seed);
            check_marks(kernels, count, 3, &seed);
            check_marks(kernels, count, LONGEST, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_match_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
