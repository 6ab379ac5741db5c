// What the fuzz targets share. A target may meet any error, but stops the process on a finding.
#pragma once

#include "eddy/eddy.h"

// Each target defines this.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Most rows that a target computes at a time, since an input may claim any number.
enum {
    FUZZ_MOST_ROWS = 2200,
    FUZZ_EXPANSION_LIMIT = 2 << 20
};

// A fresh context. The input's size picks its instruction set.
eddy_context *fuzz_start(size_t input_size);

// Releases the context, which must have given all its memory back.
void fuzz_finish(eddy_context *context);

extern eddy_error fuzz_error;

// Set by a target whose limits should refuse an input long before the context's memory runs out.
extern bool fuzz_expects_enough_memory;

// Whether a call that was given `&fuzz_error` succeeded. If not, it must have said why.
bool fuzz_ok(eddy_status status);

_Noreturn void fuzz_report(const char *finding);

// Exports the array, and checks the result as a host that trusts nothing would.
void fuzz_export(const eddy_array *array, eddy_strings strings);

// Reads some of an array in every way: in blocks, by index, through predicates and aggregates.
void fuzz_exercise(eddy_context *context, const eddy_array *array);

// Reads every byte that the data promises, and reports what Arrow's specification forbids.
void fuzz_check_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array);

// Up to `size` bytes from the front of `*rest`.
static inline eddy_bytes fuzz_take(eddy_bytes *rest, size_t size) {
    eddy_bytes taken = {rest->data, size < rest->size ? size : rest->size};
    *rest = (eddy_bytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

// A little-endian number of up to `size` bytes.
static inline uint64_t fuzz_take_number(eddy_bytes *rest, size_t size) {
    eddy_bytes bytes = fuzz_take(rest, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number |= (uint64_t)bytes.data[i] << (8 * i);
    return number;
}
