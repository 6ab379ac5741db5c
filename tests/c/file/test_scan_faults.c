// Scans of damaged files. For a longer run, give a number of damaged copies, and files:
// test_scan_faults 1000 a.vortex
#include "file/file.h"
#include "sample_file.h"

enum {
    QUERY_COUNT = 4,
    MEMORY_LIMIT = 256 << 20
};

static const char *sample_path;
static size_t damaged_copies = 400;

static eddy_status run_query(uint64_t *digest, eddy_context *context, const eddy_file *file,
                             size_t which, eddy_error *err) {
    char where[4096];
    filter_for(where, sizeof where, file);
    uint64_t count = eddy_file_row_count(file);
    uint64_t last = count - (count > 0);
    const eddy_row_range rows[] = {{last, count}, {count / 3, last / 3 + 1}, {last, count}};
    const eddy_scan_options queries[QUERY_COUNT] = {
        {.where = where, .limit = 40, .has_limit = true, .keep_dictionaries = true},
        {.rows = rows,
         .row_range_count = EDDY_COUNT_OF(rows),
         .has_rows = true,
         .strings = EDDY_STRINGS_VIEW},
        {.select = "count(*), max(at + 1)",
         .where = where,
         .deleted_rows = &last,
         .deleted_row_count = count > 0,
         .threads = 2},
        {.limit = 5000, .has_limit = true},
    };
    eddy_scan_options options = queries[which];
    options.row_index_name = "at";
    return digest_of(digest, context, file, options, err);
}

// Mostly a byte of the footer's parts or of a segment's metadata, which lies at its end.
static size_t choose_place(const eddy_container *sound, const sample *source, uint64_t *seed) {
    uint64_t choice = test_random(seed) % 10;
    if (choice == 0 || sound->segment_count == 0)
        return source->size - 1 - test_random(seed) % 200;
    if (choice <= 2) {
        size_t size = sound->tail.size - (64 << 10);
        return sound->tail_offset + test_random(seed) % size;
    }
    eddy_segment_place place;
    uint32_t segment = (uint32_t)(test_random(seed) % sound->segment_count);
    assert_ok(eddy_container_locate(&place, sound, segment, &test_error));
    size_t end = place.offset + place.size;
    size_t span = choice <= 7 ? eddy_load_u32(source->bytes + end - 4) + 4 : place.size;
    return end - 1 - test_random(seed) % span;
}

static uint8_t damage(uint8_t byte, uint64_t *seed) {
    uint64_t random = test_random(seed);
    const uint8_t choices[] = {(uint8_t)(byte ^ 1 << random % 8),
                               (uint8_t)(byte + 1),
                               (uint8_t)(byte - 1),
                               (uint8_t)random,
                               UINT8_MAX,
                               0};
    return choices[(random >> 8) % sizeof choices];
}

// Returns whether the damage was noticed. A changed name or type can make the query itself wrong.
static bool read_damaged(eddy_context *context, const char *path, size_t copy) {
    eddy_file *file = NULL;
    bool is_noticed = eddy_file_open(&file, context, path, NULL, &test_error) != EDDY_OK;
    for (size_t which = 0; file != NULL && which < QUERY_COUNT; which++) {
        uint64_t digest = 0;
        if (which + 1 == QUERY_COUNT && copy % 4 != 0)
            break; // Printing every row is slow.
        eddy_status status = run_query(&digest, context, file, which, &test_error);
        if (status == EDDY_ENOMEM)
            fail_msg("copy %zu, query %zu: %s", copy, which, test_error.message);
        is_noticed |= status != EDDY_OK;
    }
    eddy_file_release(file);
    return is_noticed;
}

static void damage_gives_an_error_or_rows(void **state) {
    const sample *source = *state;
    watcher watch = {0};
    eddy_context *context = NULL;
    eddy_file *sound = NULL;
    assert_ok(watched_context_new(&context, &watch, MEMORY_LIMIT, &test_error));
    assert_ok(eddy_file_open(&sound, context, source->path, NULL, &test_error));
    FILE *copy = fopen(source->path, "r+b");
    assert_non_null(copy);
    size_t noticed = 0;
    for (size_t i = 0; i < damaged_copies; i++) {
        uint64_t seed = i;
        size_t places[3];
        size_t count = 1 + i % EDDY_COUNT_OF(places);
        for (size_t k = 0; k < count; k++) {
            places[k] = choose_place(sound->containers[0], source, &seed);
            uint8_t byte = damage(source->bytes[places[k]], &seed);
            assert_int_equal(pwrite(fileno(copy), &byte, 1, (off_t)places[k]), 1);
        }
        noticed += read_damaged(context, source->path, i);
        for (size_t k = 0; k < count; k++)
            assert_int_equal(pwrite(fileno(copy), source->bytes + places[k], 1, (off_t)places[k]),
                             1);
    }
    assert_int_equal(fclose(copy), 0);
    eddy_file_release(sound);
    eddy_context_release(context);
    assert_int_equal(watch.live_bytes, 0);
    assert_in_range(noticed, damaged_copies / 10, damaged_copies - 1);
}

static int load_sample(void **state) {
    static sample source;
    source = sample_load(sample_path);
    *state = &source;
    return 0;
}

static int release_sample(void **state) {
    sample_release(*state);
    return 0;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damage_gives_an_error_or_rows),
    };
    if (argc < 3)
        return cmocka_run_group_tests(tests, load_sample, release_sample);
    damaged_copies = strtoul(argv[1], NULL, 10);
    int failures = 0;
    for (int i = 2; i < argc; i++) {
        sample_path = argv[i];
        failures += cmocka_run_group_tests_name(sample_path, tests, load_sample, release_sample);
    }
    return failures > 0;
}
