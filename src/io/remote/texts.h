// Terminated texts in an arena. Each function gives NULL when out of memory.
#pragma once

#include "base/arena.h"
#include "io/remote/url.h"

EDDY_PRINTF(2) char *eddy_text_format(eddy_arena *arena, const char *format, ...);
char *eddy_text_encode(eddy_arena *arena, eddy_bytes text, eddy_url_part part);
char *eddy_text_redact(eddy_arena *arena, const char *path);
