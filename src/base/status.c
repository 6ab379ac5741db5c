#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *eddy_version(void) {
    return EDDY_VERSION;
}

void eddy_error_set(eddy_error *err, eddy_status status, const char *format, ...) {
    if (err == NULL)
        return;
    err->status = status;
    err->os_error = 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void eddy_error_context(eddy_error *err, const char *format, ...) {
    if (err == NULL)
        return;
    char place[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);

    size_t place_size = strlen(place);
    size_t cause_size = strlen(err->message) + 1;
    if (place_size + 2 + cause_size > sizeof err->message)
        return; // The cause matters more than the way there.
    memmove(err->message + place_size + 2, err->message, cause_size);
    memcpy(err->message, place, place_size);
    err->message[place_size] = ':';
    err->message[place_size + 1] = ' ';
}
