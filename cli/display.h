// Text that is safe to show on a terminal, and its width there.
#pragma once

#include <locale.h>

#include "eddy/eddy.h"

// Growing text. Start it zeroed, and free `data` in the end.
typedef struct eddy_cli_text {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool is_short; // Memory ran out, and something is missing.
} eddy_cli_text;

void eddy_cli_append(eddy_cli_text *text, const void *bytes, size_t size);
void eddy_cli_append_string(eddy_cli_text *text, const char *string);
void eddy_cli_append_repeated(eddy_cli_text *text, const char *piece, size_t count);
// For pieces of under 256 bytes.
__attribute__((format(printf, 2, 3))) void eddy_cli_append_format(eddy_cli_text *text,
                                                                  const char *format, ...);

// Such as "1 row" or "2 rows".
void eddy_cli_append_count(eddy_cli_text *text, uint64_t count, const char *noun);

// "a b c" as "a, b or c".
void eddy_cli_append_choices(eddy_cli_text *text, const char *choices);

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
void eddy_cli_append_json(eddy_cli_text *text, eddy_bytes bytes);

// Shows control characters, marks that reorder text and bytes that are not UTF-8 as escapes.
void eddy_cli_append_escaped(eddy_cli_text *text, eddy_bytes bytes);

// A locale that knows the widths of characters, whatever the user's is. It may be 0.
locale_t eddy_cli_open_widths(void);

// Shortens escaped `*text` to at most `limit` terminal columns, and returns how many it then takes.
size_t eddy_cli_fit(eddy_bytes *text, size_t limit, locale_t widths);
