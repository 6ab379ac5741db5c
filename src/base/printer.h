// Text written into a caller's buffer as snprintf() does it: cut to fit, but counted in full.
#pragma once

#include "base/basics.h"
#include "base/status.h"

typedef struct eddy_printer {
    char *out;
    size_t capacity;
    size_t length; // Of the whole text, whether or not it fits.
} eddy_printer;

// `out` holds a terminated string from now on. It may be NULL if `capacity` is 0.
eddy_printer eddy_printer_into(char *out, size_t capacity);

EDDY_PRINTF(2) void eddy_print(eddy_printer *printer, const char *format, ...);
void eddy_print_bytes(eddy_printer *printer, eddy_bytes bytes);
