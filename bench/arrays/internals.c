// The two families that time kernels, here as in the peer.
#include <stdlib.h>

#include "columns.h"

#include "array/array.h"
#include "kernels/bits.h"

enum {
    DECODE_ROWS = 8192
};

typedef struct decoding {
    const char *cycle[8];
    eddy_array *unchecked;
} decoding;

// Views from Arrow are trusted. These are the same views as a file would give them, so that reading
// checks each valid one's bounds and UTF-8, and empties those of null rows.
static eddy_array *without_trust(bench *self, const eddy_array *views) {
    eddy_array_parts parts = eddy_array_parts_of(views);
    parts.is_checked = false;
    eddy_array *unchecked = NULL;
    MUST(eddy_array_make(&unchecked, self->context, &parts, &bench_error));
    return bench_keep(self, unchecked);
}

static void call_decode(outcome *out, void *inputs) {
    const decoding *work = inputs;
    MUST(eddy_array_compute(&out->arrays[0], work->unchecked, EDDY_STRINGS_VIEW, &bench_error));
}

static void check_decode(const outcome *given, void *inputs) {
    const decoding *work = inputs;
    EXPECT(given->arrays[0] != work->unchecked);
    struct ArrowArray result = export_computed(given->arrays[0], DECODE_ROWS, EDDY_STRINGS_VIEW);
    for (size_t i = 0; i < DECODE_ROWS; i++) {
        expect_text(&result, i, work->cycle[i % 8]);
        EXPECT(work->cycle[i % 8] != NULL || ((const eddy_view *)result.buffers[1])[i].size == 0);
    }
    result.release(&result);
}

void bench_decode(bench *self) {
    for (int is_external = 0; is_external < 2; is_external++) {
        for (int has_nulls = 0; has_nulls < 2; has_nulls++) {
            decoding work;
            for (size_t i = 0; i < COUNT_OF(work.cycle); i++)
                work.cycle[i] = is_external ? "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\xc3\xa9" : "short";
            if (has_nulls)
                work.cycle[0] = NULL;
            work.unchecked = without_trust(self, string_views(self, DECODE_ROWS, work.cycle, 8));
            bench_run(self, (bench_case){call_decode, check_decode, &work}, "decode[%d, (%s, %s)]",
                      DECODE_ROWS, is_external ? "External" : "Inline",
                      has_nulls ? "OneNullInEight" : "AllValid");
        }
    }
}

typedef struct inverting {
    eddy_isa isa;
    uint64_t *bits;
    size_t count;
} inverting;

static void set_even_bits(const inverting *work) {
    memset(work->bits, 0x55, work->count / 8);
}

// Inverts one bitmap over and over: a fresh one for each call would time cache misses instead.
static void call_invert(outcome *out, void *inputs) {
    (void)out;
    const inverting *work = inputs;
    eddy_bit_kernels_for(work->isa)->invert(work->bits, work->bits, work->count);
}

static void check_invert(const outcome *given, void *inputs) {
    (void)given;
    const inverting *work = inputs;
    for (size_t i = 0; i < work->count; i++)
        EXPECT(bit_at(work->bits, i) == (i % 2 == 1));
}

void bench_bitwise_not(bench *self) {
    static const size_t COUNTS[] = {128, 1024, 2048, 65536};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        inverting work = {self->context->isa, new_buffer(COUNTS[i] / 8), COUNTS[i]};
        set_even_bits(&work);
        bench_run(self, (bench_case){call_invert, check_invert, &work},
                  "bitwise_not_vortex_buffer_mut[%zu]", COUNTS[i]);
        free(work.bits);
    }
}
