// A small scan. The peer has none: this one is here to have its instructions counted.
#include "columns.h"

static const char FILTER[] = "l_quantity < 24 AND l_discount BETWEEN 0.02 AND 0.07";

static eddy_scan *open_scan(eddy_context *context, const char *select, const char *where) {
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_scan_options options = {.struct_size = sizeof options, .select = select, .where = where};
    MUST(eddy_file_open(&file, context, BENCH_LINEITEM, NULL, &bench_error));
    MUST(eddy_scan_new(&scan, file, &options, &bench_error));
    eddy_file_release(file);
    return scan;
}

static void call_scan(outcome *out, void *context) {
    eddy_scan *scan =
        open_scan(context, "l_orderkey, l_extendedprice * l_discount, l_comment", FILTER);
    out->number = 0;
    for (;;) {
        eddy_array *batch = NULL;
        MUST(eddy_scan_next(&batch, scan, &bench_error));
        if (batch == NULL)
            break;
        out->number += eddy_array_length(batch);
        eddy_array_release(batch);
    }
    eddy_scan_release(scan);
}

// Both columns are decimals of 128 bits, in hundredths.
static uint64_t count_passing(const struct ArrowArray *batch) {
    const int64_t *quantities = batch->children[0]->buffers[1];
    const int64_t *discounts = batch->children[1]->buffers[1];
    uint64_t count = 0;
    for (int64_t i = 0; i < batch->length; i++)
        count += quantities[2 * i] < 2400 && discounts[2 * i] >= 2 && discounts[2 * i] <= 7;
    return count;
}

static void check_scan(const outcome *given, void *context) {
    eddy_scan *scan = open_scan(context, "l_quantity, l_discount", NULL);
    uint64_t count = 0;
    for (;;) {
        struct ArrowArray batch;
        MUST(eddy_scan_next_arrow(&batch, scan, &bench_error));
        if (batch.release == NULL)
            break;
        count += count_passing(&batch);
        batch.release(&batch);
    }
    eddy_scan_release(scan);
    EXPECT(count > 0 && given->number == count);
}

void bench_scan(bench *self) {
    bench_run(self, (bench_case){call_scan, check_scan, self->context}, "scan_lineitem");
}
