#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Failures to allocate are reported far from the context, so their cause travels as errno does.
static _Thread_local size_t refusing_limit;

const char *eddy_version(void) {
    return EDDY_VERSION;
}

int eddy_status_to_errno(eddy_status status) {
    switch (status) {
    case EDDY_OK:
        return 0;
    case EDDY_ENOMEM:
        return ENOMEM;
    case EDDY_EIO:
        return EIO;
    case EDDY_EUNSUPPORTED:
        return ENOSYS;
    case EDDY_ECANCELED:
        return ECANCELED;
    default:
        return EINVAL;
    }
}

void eddy_error_note_refusal(size_t limit) {
    refusing_limit = limit;
}

static void name_the_limit(eddy_error *err) {
    static const char START[] = "out of memory";
    size_t size = strlen(err->message);
    if (refusing_limit != 0 && strncmp(err->message, START, sizeof START - 1) == 0)
        (void)snprintf(err->message + size, sizeof err->message - size,
                       ": the context's memory limit is %zu bytes", refusing_limit);
}

__attribute__((format(printf, 3, 0))) static void
fill_error(eddy_error *err, eddy_status status, const char *format, va_list arguments) {
    err->status = status;
    err->os_error = 0;
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
}

void eddy_error_set(eddy_error *err, eddy_status status, const char *format, ...) {
    if (err == NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    fill_error(err, status, format, arguments);
    va_end(arguments);
    if (status == EDDY_ENOMEM)
        name_the_limit(err);
}

eddy_status eddy_error_report(eddy_error *err, eddy_status status, const char *format, ...) {
    if (err == NULL)
        return status;
    va_list arguments;
    va_start(arguments, format);
    fill_error(err, status, format, arguments);
    va_end(arguments);
    return status;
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
