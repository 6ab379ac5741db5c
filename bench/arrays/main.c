// Times Eddy on the cases of the Vortex program in peer/, under the same names.
//
//     bench_arrays [--count | --build | --rounds N] [PART_OF_A_NAME...]
//
// Prints a line for each case: its name, a tab, and nanoseconds per call. With --count nothing is
// timed, and the number is how many calls callgrind was given to count. --build says what was built
// and which instruction set it uses here.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

// Every case runs in every round, so that a slow spell on a shared machine spoils none of them.
enum {
    ROUNDS = 10
};

static void print_build(const eddy_context *context) {
#ifdef __clang__
    printf("compiler\tclang %d.%d\n", __clang_major__, __clang_minor__);
#else
    printf("compiler\tgcc %d.%d\n", __GNUC__, __GNUC_MINOR__);
#endif
    printf("build\t%s\nisa\t%s\n", BENCH_BUILD, eddy_context_isa(context));
}

static void run_round(bench *self) {
    static void (*const FAMILIES[])(bench *) = {
        bench_row_functions, bench_decode,    bench_multiply,   bench_take,   bench_zip,
        bench_bitwise_not,   bench_mask_rule, bench_null_count, bench_chains, bench_scan};
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        FAMILIES[i](self);
        bench_drop_inputs(self);
    }
}

int main(int argc, char **argv) {
    static bench self;
    MUST(eddy_context_new(&self.context, NULL, &bench_error));
    bench_register_functions(self.context);
    const char *option = argc > 1 ? argv[1] : "";
    long rounds = ROUNDS;
    int first_filter = 1;
    if (strcmp(option, "--build") == 0) {
        print_build(self.context);
        rounds = 0;
    } else if (strcmp(option, "--count") == 0) {
        self.is_counting = true;
        rounds = 1;
        first_filter = 2;
    } else if (strcmp(option, "--rounds") == 0 && argc > 2) {
        rounds = strtol(argv[2], NULL, 10);
        first_filter = 3;
    } else if (option[0] == '-') {
        bench_fail(option, "the options are --count, --build and --rounds N");
    }
    self.filters = argv + first_filter;
    self.filter_count = (size_t)(argc - first_filter);
    for (long round = 0; round < rounds; round++)
        run_round(&self);
    for (size_t i = 0; i < self.timing_count; i++)
        printf("%s\t%.1f\n", self.timings[i].name, self.timings[i].best);
    eddy_context_release(self.context);
    return 0;
}
