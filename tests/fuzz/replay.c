// Runs a target on the files named, without libFuzzer: any compiler can replay the findings.
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

enum {
    LARGEST_INPUT = 1 << 20
};

int main(int argc, char **argv) {
    static uint8_t bytes[LARGEST_INPUT];
    for (int i = 1; i < argc; i++) {
        (void)fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        if (file == NULL)
            fuzz_report("cannot open the input");
        size_t size = fread(bytes, 1, sizeof bytes, file);
        (void)fclose(file);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
