// pco's own bytes. The input is a lane, a sized header, sized metadata, and then pages, each with
// a count and a size.
#include <stdlib.h>

#include "base/context.h"
#include "encodings/pco/decoder.h"
#include "fuzz.h"

enum {
    MOST_VALUES = 4096,
    MOST_PAGES = 4
};

// In memory of its exact size, so that a sanitizer sees any read past its end.
static eddy_bytes take_copy(eddy_bytes *rest) {
    eddy_bytes bytes = fuzz_take(rest, fuzz_take_number(rest, 2));
    uint8_t *copy = malloc(EDDY_MAX(bytes.size, 1));
    eddy_copy(copy, bytes.data, bytes.size);
    return (eddy_bytes){copy, bytes.size};
}

static bool decode_page(eddy_pco_decoder *decoder, eddy_lane lane, eddy_bytes *rest) {
    size_t count = fuzz_take_number(rest, 2) % MOST_VALUES;
    eddy_bytes page = take_copy(rest);
    void *numbers = malloc(count * eddy_lane_size(lane) + EDDY_SLACK);
    bool is_sound = fuzz_ok(eddy_pco_start_page(decoder, page, count, &fuzz_error)) &&
                    fuzz_ok(eddy_pco_decode(numbers, decoder, count, &fuzz_error));
    free(numbers);
    free((void *)page.data);
    return is_sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    eddy_bytes rest = {data, size};
    eddy_lane lane = (eddy_lane)(fuzz_take_number(&rest, 1) % (EDDY_LANE_F64 + 1));
    if (eddy_lane_size(lane) == 1)
        return 0;
    eddy_context *context = fuzz_start(size);
    eddy_bytes header = take_copy(&rest);
    eddy_bytes metadata = take_copy(&rest);
    static eddy_pco_decoder decoder;
    eddy_pco_decoder_init(&decoder, context, context->isa);
    unsigned major = 0;
    bool is_sound = fuzz_ok(eddy_pco_parse_header(&major, header, &fuzz_error)) &&
                    fuzz_ok(eddy_pco_start_chunk(&decoder, metadata, major, lane, &fuzz_error));
    for (size_t i = 0; is_sound && i < MOST_PAGES && rest.size > 0; i++)
        is_sound = decode_page(&decoder, lane, &rest);
    eddy_pco_decoder_release(&decoder);
    free((void *)metadata.data);
    free((void *)header.data);
    fuzz_finish(context);
    return 0;
}
