// The pco decoder, on samples from pco's own library (see make_pco_samples.py) and on the old and
// rare forms that it does not write.
#include <stdio.h>
#include <stdlib.h>

#include "encodings/pco/decoder.h"
#include "support/bit_writer.h"

enum {
    PAGES = 3,
    MOST_VALUES = 1024
};

typedef struct sample {
    eddy_lane lane;
    unsigned mode;
    unsigned delta;
    uint64_t hash;
    eddy_bytes header;
    eddy_bytes metadata;
    size_t page_count;
    eddy_bytes pages[PAGES];
    size_t counts[PAGES];
} sample;

static eddy_pco_decoder decoder;
static uint64_t numbers[MOST_VALUES];

static eddy_bytes read_samples(void) {
    static uint8_t bytes[1 << 16];
    char path[4096];
    const char *name = strrchr(__FILE__, '/') + 1;
    (void)snprintf(path, sizeof path, "%.*spco_samples.bin", (int)(name - __FILE__), __FILE__);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_int_equal(fclose(file), 0);
    assert_in_range(size, 1, sizeof bytes - 1);
    return (eddy_bytes){bytes, size};
}

static eddy_bytes take(eddy_bytes *rest, size_t size) {
    eddy_bytes taken = {rest->data, size};
    *rest = (eddy_bytes){rest->data + size, rest->size - size};
    return taken;
}

static eddy_bytes take_sized(eddy_bytes *rest) {
    return take(rest, eddy_load_u32(take(rest, 4).data));
}

static sample take_sample(eddy_bytes *rest) {
    const uint8_t *head = take(rest, 15).data;
    sample next = {head[0], head[1], head[2], .hash = eddy_load_u64(head + 3),
                   .page_count = eddy_load_u32(head + 11)};
    next.header = take_sized(rest);
    next.metadata = take_sized(rest);
    assert_int_equal(next.page_count, PAGES);
    for (size_t i = 0; i < PAGES; i++) {
        next.counts[i] = eddy_load_u32(take(rest, 4).data);
        next.pages[i] = take_sized(rest);
    }
    return next;
}

// In memory of its exact size, so that a sanitizer sees any read past its end.
static eddy_bytes exact_copy(eddy_bytes bytes) {
    uint8_t *copy = malloc(EDDY_MAX(bytes.size, 1));
    eddy_copy(copy, bytes.data, bytes.size);
    return (eddy_bytes){copy, bytes.size};
}

static eddy_status decode(eddy_context *context, eddy_isa isa, const sample *input) {
    unsigned major = 0;
    EDDY_TRY(eddy_pco_parse_header(&major, input->header, &test_error));
    eddy_pco_decoder_init(&decoder, context, isa);
    eddy_bytes metadata = exact_copy(input->metadata);
    eddy_status status = eddy_pco_start_chunk(&decoder, metadata, major, input->lane, &test_error);
    free((void *)metadata.data);
    uint8_t *out = (uint8_t *)numbers;
    for (size_t i = 0; status == EDDY_OK && i < input->page_count; i++) {
        eddy_bytes page = exact_copy(input->pages[i]);
        status = eddy_pco_start_page(&decoder, page, input->counts[i], &test_error);
        if (status == EDDY_OK)
            status = eddy_pco_decode(out, &decoder, input->counts[i], &test_error);
        out += input->counts[i] * eddy_lane_size(input->lane);
        free((void *)page.data);
    }
    eddy_pco_decoder_release(&decoder);
    return status;
}

static uint64_t hash_of_numbers(const sample *input) {
    size_t count = input->counts[0] + input->counts[1] + input->counts[2];
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count * eddy_lane_size(input->lane); i++)
        hash = (hash ^ ((const uint8_t *)numbers)[i]) * 0x100000001b3;
    return hash;
}

static void decodes_what_pcodec_wrote(void **state) {
    size_t count = 0;
    for (eddy_bytes rest = read_samples(); rest.size > 0; count++) {
        sample input = take_sample(&rest);
        for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
            if (!eddy_cpu_has(isa))
                continue;
            memset(numbers, 0, sizeof numbers);
            assert_ok(decode(*state, isa, &input));
            if (decoder.chunk.join.mode != input.mode || decoder.chunk.delta != input.delta)
                fail_msg("sample %zu lacks the mode or the delta encoding it is there for", count);
            if (hash_of_numbers(&input) != input.hash)
                fail_msg("sample %zu is wrong with %s", count, eddy_isa_name(isa));
        }
    }
    assert_true(count > 30);
}

static void survives_damage(void **state) {
    eddy_context *context = *state;
    uint64_t seed = 1;
    for (eddy_bytes rest = read_samples(); rest.size > 0;) {
        sample input = take_sample(&rest);
        for (int round = 0; round < 200; round++) {
            bool in_page = round % 4 == 0 && input.pages[0].size > 0;
            eddy_bytes victim = in_page ? input.pages[0] : input.metadata;
            size_t bit =
                test_random(&seed) % (8 * EDDY_MIN(victim.size, round % 2 ? 16 : SIZE_MAX));
            ((uint8_t *)victim.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
            eddy_status status = decode(context, context->isa, &input);
            assert_true(status == EDDY_OK || status == EDDY_ECORRUPT ||
                        status == EDDY_EUNSUPPORTED);
            ((uint8_t *)victim.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
        sample cut = input;
        cut.metadata.size--;
        assert_fails(decode(context, context->isa, &cut), EDDY_ECORRUPT, "");
        if (input.pages[0].size > 0) {
            input.pages[0].size--;
            assert_fails(decode(context, context->isa, &input), EDDY_ECORRUPT, "cut short");
        }
    }
}

static eddy_status decode_u32(eddy_context *context, uint8_t major, const test_bits *metadata,
                              const test_bits *page, size_t count) {
    sample input = {.lane = EDDY_LANE_U32,
                    .header = {(uint8_t[]){major, 0}, major < 4 ? 1 : 2},
                    .metadata = test_bits_bytes(metadata),
                    .page_count = 1,
                    .pages = {test_bits_bytes(page)},
                    .counts = {count}};
    return decode(context, context->isa, &input);
}

static void put_all(test_bits *bits, unsigned width, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        test_put_bits(bits, values[i], width);
}

static void reads_differences_in_every_format(void **state) {
    for (uint8_t major = 0; major <= 5; major++) {
        test_bits metadata = {0};
        test_bits page = {0};
        test_put_bits(&metadata, EDDY_PCO_CLASSIC, 4);
        if (major >= 3)
            test_put_bits(&metadata, EDDY_PCO_CONSECUTIVE, 4);
        test_put_bits(&metadata, 2, major >= 3 ? 4 : 3);
        test_put_pco_bin(&metadata, 32, 0x80000000, 3);
        put_all(&page, 32, (uint64_t[]){10, 3}, 2);
        put_all(&page, 3, (uint64_t[]){1, 1, 5}, 3);
        if (major == 5) {
            assert_fails(decode_u32(*state, major, &metadata, &page, 5), EDDY_EUNSUPPORTED,
                         "newer");
        } else {
            assert_ok(decode_u32(*state, major, &metadata, &page, 5));
            assert_memory_equal(numbers, ((uint32_t[]){10, 13, 17, 22, 32}), 20);
        }
    }
}

static void undoes_the_delta_of_a_secondary(void **state) {
    test_bits metadata = {0};
    test_bits page = {0};
    test_put_bits(&metadata, EDDY_PCO_INT_MULT, 4);
    test_put_bits(&metadata, 100, 32);
    test_put_bits(&metadata, EDDY_PCO_CONSECUTIVE, 4);
    test_put_bits(&metadata, 1 | 1 << 3, 4);
    test_put_pco_bin(&metadata, 32, 0x80000002, 0);
    test_put_pco_bin(&metadata, 32, 0x7fffffff, 0);
    put_all(&page, 32, (uint64_t[]){1, 9}, 2);
    assert_ok(decode_u32(*state, 3, &metadata, &page, 3));
    assert_memory_equal(numbers, ((uint32_t[]){109, 308, 507}), 12);
    assert_fails(decode_u32(*state, 0, &metadata, &page, 3), EDDY_EUNSUPPORTED, "mode 1");
}

static void looks_back_only_within_the_window(void **state) {
    test_bits metadata = {0};
    test_put_bits(&metadata, EDDY_PCO_CLASSIC, 4);
    test_put_bits(&metadata, EDDY_PCO_LOOKBACK, 4);
    test_put_bits(&metadata, 2 - 1, 5); // A window of 4,
    test_put_bits(&metadata, 1, 4 + 1); // and a state of 2.
    test_put_pco_bin(&metadata, 32, 1, 3);
    test_put_pco_bin(&metadata, 32, 0x80000001, 0);
    for (uint64_t last = 4; last <= 5; last++) {
        test_bits page = {0};
        put_all(&page, 32, (uint64_t[]){50, 70}, 2);
        put_all(&page, 3, (uint64_t[]){3 - 1, 2 - 1, last - 1}, 3);
        if (last == 5) {
            assert_fails(decode_u32(*state, 3, &metadata, &page, 5), EDDY_ECORRUPT, "window");
        } else {
            assert_ok(decode_u32(*state, 3, &metadata, &page, 5));
            assert_memory_equal(numbers, ((uint32_t[]){50, 70, 1, 71, 51}), 20);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(decodes_what_pcodec_wrote),
        context_test(survives_damage),
        context_test(reads_differences_in_every_format),
        context_test(undoes_the_delta_of_a_secondary),
        context_test(looks_back_only_within_the_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
