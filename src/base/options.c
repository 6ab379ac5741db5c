#include "base/options.h"

#include "base/basics.h"

// A larger size is a value that was never initialised.
enum {
    LARGEST_STRUCT = 4096
};

eddy_status eddy_options_copy(void *out, size_t size, const void *options, eddy_error *err) {
    size_t given = options != NULL ? *(const size_t *)options : sizeof given;
    memset(out, 0, size);
    if (given < sizeof given || given > LARGEST_STRUCT)
        return eddy_fail(err, EDDY_EINVAL, "struct_size is %zu; set it to the size of its struct",
                         given);
    if (options != NULL)
        memcpy(out, options, EDDY_MIN(size, given));
    *(size_t *)out = size; // The copy may be passed on.
    for (size_t at = size; at < given; at++) {
        if (((const uint8_t *)options)[at] != 0)
            return eddy_fail(err, EDDY_EUNSUPPORTED,
                             "an option is set that Eddy %s does not know yet", eddy_version());
    }
    return EDDY_OK;
}
