#include "base/printer.h"

#include <stdarg.h>
#include <stdio.h>

eddy_printer eddy_printer_into(char *out, size_t capacity) {
    if (capacity > 0)
        out[0] = '\0';
    return (eddy_printer){out, capacity, 0};
}

static size_t room_in(const eddy_printer *printer) {
    return printer->capacity - EDDY_MIN(printer->length, printer->capacity);
}

void eddy_print(eddy_printer *printer, const char *format, ...) {
    size_t room = room_in(printer);
    va_list arguments;
    va_start(arguments, format);
    int length =
        vsnprintf(room > 0 ? printer->out + printer->length : NULL, room, format, arguments);
    va_end(arguments);
    printer->length += (size_t)EDDY_MAX(length, 0);
}

void eddy_print_bytes(eddy_printer *printer, eddy_bytes bytes) {
    size_t room = room_in(printer);
    if (room > 0) {
        size_t size = EDDY_MIN(bytes.size, room - 1);
        eddy_copy(printer->out + printer->length, bytes.data, size);
        printer->out[printer->length + size] = '\0';
    }
    printer->length += bytes.size;
}
