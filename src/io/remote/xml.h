// The little XML that S3 replies in. The bytes are untrusted, and need no terminator.
#pragma once

#include "base/arena.h"

typedef struct eddy_xml_element {
    eddy_bytes name;
    eddy_bytes content; // All between its tags.
} eddy_xml_element;

// Takes the next element from `*rest`, which is a document or an element's content. Returns false
// if none is left, or if it is not well formed all through.
bool eddy_xml_next(eddy_xml_element *out, eddy_bytes *rest);

// The content of the first element of that name that lies directly in `within`.
bool eddy_xml_find(eddy_bytes *out, eddy_bytes within, const char *name);

// Gives an element's content as terminated text, with its entities replaced. Fails with EDDY_EIO if
// it holds markup, a zero byte or an unknown entity.
eddy_status eddy_xml_text(char **out, eddy_arena *arena, eddy_bytes content, eddy_error *err);
