// Types as SQL spells them.
#pragma once

#include "array/array.h"
#include "expr/lexer.h"

// Whether a type's name starts with this word.
bool eddy_starts_type_name(eddy_bytes word);

// Reads a type, which is not nullable and belongs to `arena`.
eddy_status eddy_parse_type(const eddy_dtype **out, eddy_lexer *lexer, eddy_arena *arena);

// The same for a text that has nothing else.
eddy_status eddy_parse_type_text(const eddy_dtype **out, eddy_arena *arena, const char *text,
                                 eddy_error *err);
