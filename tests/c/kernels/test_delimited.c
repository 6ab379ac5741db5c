#include "kernels/delimited.h"

#include "support/harness.h"

enum {
    LONGEST = 400,
    ROUNDS = 6000
};

typedef struct positions {
    uint32_t field_ends[LONGEST + EDDY_SEPARATOR_SLACK];
    uint32_t row_ends[LONGEST];
    size_t field_count;
    size_t row_count;
} positions;

static bool ends_line(eddy_bytes text, size_t at) {
    bool is_feed_next = at + 1 < text.size && text.data[at + 1] == '\n';
    return text.data[at] == '\n' || (text.data[at] == '\r' && !is_feed_next);
}

// The rules, a byte at a time.
static positions plain_index(eddy_bytes text, eddy_csv_marks marks) {
    enum {
        FRONT,
        BARE,
        QUOTED,
        CLOSED
    } state = FRONT;
    positions found = {0};
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte == marks.escape) {
            state = state == QUOTED ? QUOTED : BARE;
            at++;
        } else if (state == QUOTED) {
            state = byte == marks.quote ? CLOSED : QUOTED;
        } else if (byte == marks.delimiter || ends_line(text, at)) {
            found.field_ends[found.field_count++] = (uint32_t)at;
            if (byte != marks.delimiter)
                found.row_ends[found.row_count++] = (uint32_t)found.field_count;
            state = FRONT;
        } else if (byte == marks.quote && state != BARE) {
            state = QUOTED;
        } else if (byte != ' ' || state != FRONT) {
            state = BARE;
        }
    }
    return found;
}

static void check(const eddy_delimited_kernels *kernels, eddy_bytes text, eddy_csv_marks marks,
                  size_t most) {
    positions expected = plain_index(text, marks);
    positions actual;
    eddy_csv_index index = {.field_ends = actual.field_ends, .row_ends = actual.row_ends};
    kernels->index(&index, text, marks);
    assert_int_equal(index.field_count, expected.field_count);
    assert_int_equal(index.row_count, expected.row_count);
    assert_memory_equal(actual.field_ends, expected.field_ends,
                        index.field_count * sizeof(uint32_t));
    assert_memory_equal(actual.row_ends, expected.row_ends, index.row_count * sizeof(uint32_t));

    size_t size = 0;
    for (size_t row = 0; row < EDDY_MIN(most, expected.row_count); row++) {
        size_t end = expected.field_ends[expected.row_ends[row] - 1];
        size = end + 1 < text.size || text.data[end] == '\n' ? end + 1 : size;
    }
    assert_int_equal(kernels->measure_rows(text, marks, most), size);

    size_t lines = 0;
    size_t commas = 0;
    for (size_t at = 0; at < text.size; at++) {
        lines += ends_line(text, at);
        commas += text.data[at] == ',';
    }
    assert_int_equal(kernels->count_lines(text), lines);
    assert_int_equal(kernels->count_byte(text, ','), commas);
}

static void every_instruction_set_follows_the_plain_rules(void **state) {
    (void)state;
    static const char *const ALPHABETS[] = {
        "a,\"\n\r \\", "aaaaaaaaaaaaaaaaaaaa,,\"\n",        "\"\"\"\",",
        ",\n",         "                              ,\"", "\\\\\\\",\r\n"};
    static const eddy_csv_marks DIALECTS[] = {{',', '"', EDDY_NO_MARK},
                                              {',', '"', '\\'},
                                              {' ', '"', EDDY_NO_MARK},
                                              {',', EDDY_NO_MARK, '\\'},
                                              {EDDY_NO_MARK, '"', EDDY_NO_MARK}};
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++) {
        const char *alphabet = ALPHABETS[round % EDDY_COUNT_OF(ALPHABETS)];
        uint8_t text[LONGEST + 64]; // What lies past the end must not matter.
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t)alphabet[test_random(&seed) % strlen(alphabet)];
        eddy_bytes some = {text, test_random(&seed) % LONGEST};
        size_t most = round % 7 == 0 ? test_random(&seed) % 9 : SIZE_MAX;
        for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
            if (eddy_cpu_has(isa))
                check(eddy_delimited_kernels_for(isa), some,
                      DIALECTS[round % EDDY_COUNT_OF(DIALECTS)], most);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_follows_the_plain_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
