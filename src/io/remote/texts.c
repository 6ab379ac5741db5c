#include "io/remote/texts.h"

#include <stdarg.h>
#include <stdio.h>

#include "eddy/storage.h"

char *eddy_text_format(eddy_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length >= 0 ? eddy_arena_allocate(arena, (size_t)length + 1) : NULL;
    if (text == NULL)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

char *eddy_text_encode(eddy_arena *arena, eddy_bytes text, eddy_url_part part) {
    size_t capacity = 3 * text.size + 1;
    char *encoded = eddy_arena_allocate(arena, capacity);
    if (encoded == NULL)
        return NULL;
    eddy_printer printer = eddy_printer_into(encoded, capacity);
    eddy_print_encoded(&printer, text, part);
    return encoded;
}

char *eddy_text_redact(eddy_arena *arena, const char *path) {
    size_t capacity = strlen(path) + 1;
    char *name = eddy_arena_allocate(arena, capacity);
    if (name != NULL)
        eddy_path_redact(name, capacity, path);
    return name;
}
