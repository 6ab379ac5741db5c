// Taking URLs apart, and percent-encoding.
#pragma once

#include "base/printer.h"

typedef enum eddy_scheme {
    EDDY_SCHEME_OTHER,
    EDDY_SCHEME_HTTP,
    EDDY_SCHEME_HTTPS,
    EDDY_SCHEME_S3
} eddy_scheme;

// The parts point into the URL's text.
typedef struct eddy_url {
    eddy_scheme scheme;
    eddy_bytes scheme_name;
    eddy_bytes userinfo; // Without the "@".
    eddy_bytes host;     // With its port; or the bucket.
    eddy_bytes path;     // From its slash. In S3 that is all the rest, as it is.
    eddy_bytes query;    // From its "?", without a fragment.
} eddy_url;

// For a path that eddy_path_is_url() accepts.
eddy_url eddy_url_parse(const char *text);

// What follows "file://" or "file://localhost", if that is an absolute path; or else all of `path`.
const char *eddy_path_without_file_scheme(const char *path);

bool eddy_url_is_s3(const char *path);

// Whether two URLs have the same scheme, host and port, so that one's credentials suit the other.
bool eddy_url_same_origin(const eddy_url *left, const eddy_url *right);

// What eddy_print_encoded() leaves as it is.
typedef enum eddy_url_part {
    EDDY_URL_VALUE, // Letters, digits and "-._~".
    EDDY_URL_KEY,   // Slashes too.
    EDDY_URL_TYPED  // All of printable ASCII but the space, since it is encoded already.
} eddy_url_part;

void eddy_print_encoded(eddy_printer *printer, eddy_bytes text, eddy_url_part part);

// Decodes a terminated text in place. Returns false if it would hold a zero byte.
bool eddy_url_decode(char *text, bool plus_is_space);
