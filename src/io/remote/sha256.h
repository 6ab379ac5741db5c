// SHA-256 (FIPS 180-4) and HMAC (RFC 2104), for the short texts that sign a request.
#pragma once

#include "base/basics.h"

typedef struct eddy_digest {
    uint8_t bytes[32];
} eddy_digest;

typedef struct eddy_digest_text {
    char text[65];
} eddy_digest_text;

eddy_digest eddy_sha256(eddy_bytes message);
eddy_digest eddy_hmac_sha256(eddy_bytes key, eddy_bytes message);
eddy_digest_text eddy_digest_hex(eddy_digest digest);

static inline eddy_bytes eddy_digest_bytes(const eddy_digest *digest) {
    return (eddy_bytes){digest->bytes, sizeof digest->bytes};
}
