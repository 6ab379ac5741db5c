// A whole file: its footer, layouts, statistics, zone maps and segments.
#include <stdlib.h>

#include "file/checksums.h"
#include "fuzz.h"
#include "kernels/checksum.h"

enum {
    MOST_COLUMNS = 4, // That are looked at one by one.
    MARKER_SIZE = 8
};

// Makes the checksums of a changed footer right again, or no change to it would get past them. Most
// inputs also get a version that is not known, so that verifying does not stop at their segments.
static void reseal(uint8_t *data, size_t size) {
    eddy_seal seal;
    size_t end_size =
        size >= MARKER_SIZE ? (size_t)MARKER_SIZE + eddy_load_u16(data + size - 6) : size;
    if (size < end_size + sizeof seal)
        return;
    size_t place = size - end_size - sizeof seal;
    memcpy(&seal, data + place, sizeof seal);
    if (memcmp(seal.magic, EDDY_SEAL_MAGIC, sizeof seal.magic) != 0 || seal.start > place)
        return;
    const eddy_checksum_kernels *hash = eddy_checksum_kernels_for(EDDY_ISA_BASELINE);
    seal.version = seal.footer % 8 == 0 ? seal.version : 0;
    seal.postscript = hash->of((eddy_bytes){data + size - end_size, end_size});
    memcpy(data + place, &seal, sizeof seal);
    size_t covered = place + offsetof(eddy_seal, footer) - seal.start;
    seal.footer = hash->of((eddy_bytes){data + seal.start, covered});
    memcpy(data + place, &seal, sizeof seal);
}

static void scan(const eddy_file *file, eddy_scan_options options) {
    options.struct_size = sizeof options;
    options.limit = FUZZ_MOST_ROWS;
    options.has_limit = true;
    options.no_checksums = true;
    eddy_scan *pass = NULL;
    struct ArrowSchema schema;
    if (fuzz_ok(eddy_scan_new(&pass, file, &options, &fuzz_error)) &&
        fuzz_ok(eddy_scan_schema(&schema, pass, &fuzz_error))) {
        struct ArrowArray batch;
        while (fuzz_ok(eddy_scan_next_arrow(&batch, pass, &fuzz_error)) && batch.release != NULL) {
            fuzz_check_arrow(&schema, &batch);
            batch.release(&batch);
        }
        schema.release(&schema);
        char plan[400];
        eddy_scan_explain(plan, sizeof plan, pass);
    }
    eddy_scan_release(pass);
}

// `column >= value`, or else `column IS NULL`.
static void filter(eddy_context *context, const eddy_file *file, eddy_bytes name,
                   const eddy_scalar *value) {
    eddy_expr *arguments[2] = {NULL, NULL};
    eddy_expr *test = NULL;
    if (fuzz_ok(eddy_expr_column(&arguments[0], context, name, &fuzz_error)) &&
        (value == NULL || fuzz_ok(eddy_expr_literal(&arguments[1], value, &fuzz_error))) &&
        fuzz_ok(
            eddy_expr_call(&test, value ? ">=" : "is null", arguments, value ? 2 : 1, &fuzz_error)))
        scan(file, (eddy_scan_options){.filter = test, .keep_dictionaries = true});
    eddy_expr_release(test);
    eddy_expr_release(arguments[0]);
    eddy_expr_release(arguments[1]);
}

static void look_at_column(eddy_context *context, const eddy_file *file, size_t index) {
    eddy_statistics statistics;
    if (fuzz_ok(eddy_file_statistics(&statistics, file, &index, 1, &fuzz_error))) {
        filter(context, file, eddy_dtype_field(eddy_file_dtype(file), index).name, statistics.max);
        eddy_statistics_release(&statistics);
    }
    eddy_column_report *report = NULL;
    fuzz_ok(eddy_file_inspect(&report, file, index, &fuzz_error));
    eddy_column_report_release(report);
}

static bool accept_finding(void *user, const eddy_finding *finding) {
    size_t *count = user;
    if (strlen(finding->message) == 0)
        fuzz_report("a finding says nothing");
    return ++*count < 10;
}

static void read_file(eddy_context *context, const eddy_file *file) {
    eddy_metadata *metadata = NULL;
    fuzz_ok(eddy_file_metadata(&metadata, file, &fuzz_error));
    eddy_metadata_release(metadata);
    scan(file, (eddy_scan_options){0});
    uint64_t rows = eddy_file_row_count(file);
    if (rows > 0) {
        eddy_row_range ranges[] = {{rows - 1, rows}, {0, 1}, {rows / 2, rows / 2 + 1}};
        scan(file, (eddy_scan_options){.rows = ranges,
                                       .row_range_count = EDDY_COUNT_OF(ranges),
                                       .has_rows = true,
                                       .strings = EDDY_STRINGS_VIEW});
    }
    // The rest takes time in proportion to the rows that the file claims.
    if (rows > 10 * FUZZ_MOST_ROWS)
        return;
    size_t columns = eddy_dtype_field_count(eddy_file_dtype(file));
    for (size_t i = 0; i < EDDY_MIN(columns, MOST_COLUMNS); i++)
        look_at_column(context, file, i);
    scan(file,
         (eddy_scan_options){.select = "count(value), min(value), max(value)", .no_pruning = true});
    size_t findings = 0;
    fuzz_ok(eddy_file_verify(file, NULL, accept_finding, &findings, &fuzz_error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_context *context = fuzz_start(size);
    fuzz_expects_enough_memory = true;
    uint8_t *copy = malloc(size + 1);
    if (copy == NULL)
        abort();
    eddy_copy(copy, data, size);
    reseal(copy, size);
    eddy_file_options options = {.struct_size = sizeof options,
                                 .expansion_limit = FUZZ_EXPANSION_LIMIT};
    eddy_file *file = NULL;
    if (fuzz_ok(
            eddy_file_open_memory(&file, context, (eddy_bytes){copy, size}, &options, &fuzz_error)))
        read_file(context, file);
    free(copy);
    eddy_file_release(file);
    fuzz_finish(context);
    return 0;
}
