#include "base/bitmap.h"
#include "kernels/text.h"
#include "support/harness.h"

enum {
    MOST = 300
};

typedef void kernel_check(const eddy_text_kernels *kernels, size_t count, uint64_t *seed);

static void for_each_level_and_count(kernel_check *check) {
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        uint64_t seed = 1;
        for (size_t count = 0; count <= MOST && eddy_cpu_has(isa); count++)
            check(eddy_text_kernels_for(isa), count, &seed);
    }
}

// By decoding each character, as the Unicode standard defines it.
static bool plain_is_utf8(const uint8_t *bytes, size_t size) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    for (size_t i = 0; i < size;) {
        uint32_t point = bytes[i++];
        if (point < 0x80)
            continue;
        if (point < 0xc0 || point >= 0xf8)
            return false;
        size_t more = 1 + (size_t)(point >= 0xe0) + (size_t)(point >= 0xf0);
        point &= 0x3fU >> more;
        for (size_t k = 0; k < more; k++) {
            if (i == size || (bytes[i] & 0xc0) != 0x80)
                return false;
            point = point << 6 | (bytes[i++] & 0x3f);
        }
        if (point < LEAST[more] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
            return false;
    }
    return true;
}

static void check_utf8(const eddy_text_kernels *kernels, size_t size, uint64_t *seed) {
    static const uint8_t LEADS[] = {0x7f, 0x80, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1,
                                    0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    static const uint8_t FOLLOWERS[] = {0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc2};
    for (size_t trial = 0; trial < 200; trial++) {
        uint8_t storage[64 + MOST + 4];
        memset(storage, 0xff, sizeof storage);
        uint8_t *text = memset(storage + test_random(seed) % 64, 'a', size);
        size_t at =
            trial % 2 == 0 ? test_random(seed) % (size + 1) : size - EDDY_MIN(size, trial % 5);
        text[at] = LEADS[test_random(seed) % sizeof LEADS];
        for (size_t k = test_random(seed) % 4; k > 0; k--)
            text[at + k] = FOLLOWERS[test_random(seed) % sizeof FOLLOWERS];
        bool is_ascii = true;
        for (size_t i = 0; i < size; i++)
            is_ascii &= text[i] < 0x80;
        assert_int_equal(kernels->is_ascii(text, size), is_ascii);
        assert_int_equal(kernels->is_utf8(text, size), plain_is_utf8(text, size));
    }
}

static void check_find(const eddy_text_kernels *kernels, size_t size, uint64_t *seed) {
    uint8_t text[MOST + 16];
    uint8_t needle[12];
    for (size_t length = 1; length <= sizeof needle; length++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t)(test_random(seed) % 2);
        memcpy(needle, text + test_random(seed) % (size + 1), length);
        size_t expected = SIZE_MAX;
        for (size_t at = 0; at + length <= size && expected == SIZE_MAX; at++)
            expected = memcmp(text + at, needle, length) == 0 ? at : SIZE_MAX;
        assert_int_equal(kernels->find((eddy_bytes){text, size}, (eddy_bytes){needle, length}),
                         expected);
    }
}

static void check_bounds(const eddy_text_kernels *kernels, size_t count, uint64_t *seed) {
    const uint64_t base = (uint64_t)5 << 32;
    uint32_t sizes[MOST] = {0};
    uint32_t expected[MOST + 1] = {7};
    uint64_t offsets[MOST + 1] = {base + 7};
    for (size_t i = 0; i < count; i++) {
        sizes[i] = (uint32_t)(test_random(seed) % 50);
        expected[i + 1] = expected[i] + sizes[i];
        offsets[i + 1] = base + expected[i + 1];
    }
    uint32_t summed[MOST + 1];
    uint32_t narrowed[MOST + 1];
    kernels->bounds_from_sizes(summed, sizes, count, 7);
    assert_memory_equal(summed, expected, (count + 1) * sizeof *summed);
    assert_true(kernels->bounds_from_offsets(narrowed, offsets, count, base));
    assert_memory_equal(narrowed, expected, (count + 1) * sizeof *narrowed);
    assert_true(kernels->bounds_from_zero(narrowed, expected, count));
    for (size_t i = 0; i <= count; i++)
        assert_int_equal(narrowed[i], expected[i] - 7);
    size_t spoilt = test_random(seed) % (count + 1);
    expected[spoilt] += (uint32_t)1 << 31;
    assert_false(kernels->bounds_from_zero(narrowed, expected, count));
    expected[spoilt] = 6;
    assert_int_equal(kernels->bounds_from_zero(narrowed, expected, count), spoilt == 0);
    if (count > 0) {
        offsets[test_random(seed) % count] += (uint64_t)1 << 63;
        assert_false(kernels->bounds_from_offsets(narrowed, offsets, count, base));
    }
}

static eddy_view plain_view(const uint8_t *bytes, uint32_t start, uint32_t size, uint32_t source) {
    eddy_view view = {.size = size};
    if (size > EDDY_INLINE_SIZE)
        view = (eddy_view){.size = size, .source = source, .offset = start};
    memcpy((uint8_t *)&view + 4, bytes + start, size > EDDY_INLINE_SIZE ? 4 : size);
    return view;
}

static void check_views(const eddy_text_kernels *kernels, size_t count, uint64_t *seed) {
    uint8_t bytes[MOST * 24 + 512];
    uint32_t bounds[MOST + 1] = {3};
    eddy_view expected[MOST];
    eddy_view views[MOST + 1];
    test_random_bytes(bytes, sizeof bytes, seed);
    for (size_t i = 0; i < count; i++) {
        uint32_t size = i == 5 ? 257 : (uint32_t)(test_random(seed) % 20);
        bounds[i + 1] = bounds[i] + size;
        expected[i] = plain_view(bytes, bounds[i], size, 9);
    }
    kernels->make_views(views, bytes, bounds, count, 9);
    assert_memory_equal(views, expected, count * sizeof *views);

    uint32_t end = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(bytes + end, &expected[i].size, 4);
        expected[i] = plain_view(bytes, end + 4, expected[i].size, 0);
        end += 4 + expected[i].size;
    }
    uint8_t copy[sizeof bytes];
    assert_false(
        kernels->view_sized_strings(views, memcpy(copy, bytes, sizeof copy), end + 1, count));
    assert_false(
        kernels->view_sized_strings(views, memcpy(copy, bytes, sizeof copy), end, count + 1));
    assert_true(kernels->view_sized_strings(views, bytes, end, count));
    assert_memory_equal(views, expected, count * sizeof *views);
    assert_true(count == 0 || eddy_load_u32(bytes) == 0);
}

static void check_match(const eddy_text_kernels *kernels, size_t count, uint64_t *seed) {
    eddy_view_words views[MOST] = {0};
    for (size_t i = 0; i < count; i++)
        views[i] = (eddy_view_words){test_random(seed), test_random(seed)};
    eddy_view_words mask = {1 | (uint64_t)1 << 40, (uint64_t)1 << 63};
    eddy_view_words value = {1, (uint64_t)1 << 63};
    uint64_t bits[MOST / 64 + 1];
    kernels->match_views(bits, (const eddy_view *)views, count, value, mask);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal((bits[i / 64] >> (i % 64)) & 1,
                         (views[i].head & mask.head) == value.head &&
                             (views[i].tail & mask.tail) == value.tail);
    }
}

static void utf8_agrees_with_decoding(void **state) {
    (void)state;
    for_each_level_and_count(check_utf8);
}

static void find_gives_the_first_place(void **state) {
    (void)state;
    for_each_level_and_count(check_find);
}

static void bounds_come_from_sizes_and_offsets(void **state) {
    (void)state;
    for_each_level_and_count(check_bounds);
}

static void views_are_as_arrow_lays_them_out(void **state) {
    (void)state;
    for_each_level_and_count(check_views);
}

static void views_match_under_a_mask(void **state) {
    (void)state;
    for_each_level_and_count(check_match);
}

static void one_byte_beyond_ascii_is_seen_anywhere(void **state) {
    (void)state;
    uint8_t text[1300] = {0};
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t at = 0; at < sizeof text && eddy_cpu_has(isa); at++) {
            text[at] = 0x80;
            assert_true(eddy_text_kernels_for(isa)->is_ascii(text, at));
            assert_false(eddy_text_kernels_for(isa)->is_ascii(text, sizeof text));
            assert_false(eddy_text_kernels_for(isa)->is_utf8(text, sizeof text));
            text[at] = 0xc3;
            assert_false(eddy_text_kernels_for(isa)->is_utf8(text, sizeof text));
            if (at + 1 < sizeof text) {
                text[at + 1] = 0xa9;
                assert_true(eddy_text_kernels_for(isa)->is_utf8(text, sizeof text));
            }
            text[at] = 0x7f;
        }
    }
}

// The first entry has `longest` bytes, and the others up to `usual`.
static void check_entries(const eddy_text_kernels *kernels, uint32_t longest, uint32_t usual) {
    enum {
        ENTRIES = 40,
        ROWS = 150,
        LONGEST = 100
    };
    uint64_t seed = longest + usual;
    uint8_t entries[ENTRIES * LONGEST + EDDY_ENTRY_OVERRUN];
    test_random_bytes(entries, sizeof entries, &seed);
    uint32_t bounds[ENTRIES + 1] = {0, longest};
    for (size_t i = 1; i < ENTRIES; i++)
        bounds[i + 1] = bounds[i] + (uint32_t)(test_random(&seed) % (usual + 1));
    const uint64_t valid[] = {test_random(&seed) | 1, UINT64_MAX, test_random(&seed)};
    uint32_t starts[ROWS];
    uint32_t sizes[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        starts[row] = row * 7 % ENTRIES;
    kernels->locate_entries(starts, sizes, bounds, valid, ROWS);
    uint32_t offsets[ROWS + 1] = {3};
    for (size_t row = 0; row < ROWS; row++) {
        size_t code = row * 7 % ENTRIES;
        assert_int_equal(starts[row], bounds[code]);
        assert_int_equal(sizes[row],
                         eddy_bit_get(valid, row) ? bounds[code + 1] - bounds[code] : 0);
        offsets[row + 1] = offsets[row] + sizes[row];
    }
    uint8_t out[ROWS * LONGEST + EDDY_ENTRY_OVERRUN];
    kernels->copy_entries(out, offsets, entries, starts, ROWS, longest);
    for (size_t row = 0; row < ROWS; row++)
        assert_memory_equal(out + offsets[row], entries + starts[row], sizes[row]);
}

static void entries_are_copied_by_their_codes(void **state) {
    (void)state;
    static const uint32_t SIZES[][2] = {{16, 16}, {17, 4}, {32, 32}, {33, 24}, {100, 100}};
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(SIZES) && eddy_cpu_has(isa); i++)
            check_entries(eddy_text_kernels_for(isa), SIZES[i][0], SIZES[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_byte_beyond_ascii_is_seen_anywhere),
        cmocka_unit_test(utf8_agrees_with_decoding),
        cmocka_unit_test(find_gives_the_first_place),
        cmocka_unit_test(bounds_come_from_sizes_and_offsets),
        cmocka_unit_test(views_are_as_arrow_lays_them_out),
        cmocka_unit_test(views_match_under_a_mask),
        cmocka_unit_test(entries_are_copied_by_their_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
