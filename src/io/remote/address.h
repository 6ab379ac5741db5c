// Where an object is, and the URL and headers that ask for it.
#pragma once

#include <time.h>

#include "io/remote/settings.h"
#include "io/remote/url.h"

typedef struct eddy_address {
    eddy_context *context;
    eddy_remote_settings *settings;
    eddy_url url;
    const char *name; // For messages: it has no credentials.
    size_t size;
    char texts[];
} eddy_address;

// Fails on a scheme or a bucket that cannot be used. `settings` must be of the URL's kind.
eddy_status eddy_address_new(eddy_address **out, eddy_remote_settings *settings, const char *url,
                             eddy_error *err);

// The same with settings of its own.
eddy_status eddy_address_resolve(eddy_address **out, eddy_context *context, const char *url,
                                 const eddy_storage_options *options, eddy_error *err);
void eddy_address_release(eddy_address *address);

static inline bool eddy_address_is_s3(const eddy_address *address) {
    return address->url.scheme == EDDY_SCHEME_S3;
}

enum {
    EDDY_MAX_HEADERS = 8
};

// What goes out for one try at a request.
typedef struct eddy_message {
    const char *url;
    const char *headers[EDDY_MAX_HEADERS];
    size_t header_count;
    const char *user; // With `password`, for HTTP's basic authentication; or NULL.
    const char *password;
} eddy_message;

// What a signature covers, besides the address.
typedef struct eddy_s3_call {
    const char *method;
    const char *query; // Sorted and encoded, with a "=" after each name; or "".
    const char *region;
    bool is_for_bucket; // It leaves the key out.
    bool has_body;
    time_t time;
} eddy_s3_call;

// Signs with AWS Signature Version 4, if the settings have keys. The texts live in `arena`.
eddy_status eddy_message_for_s3(eddy_message *out, eddy_arena *arena, const eddy_address *address,
                                const eddy_s3_call *call, eddy_error *err);

// For a web address, or for where any address was redirected to. The address's credentials go only
// to its own origin.
eddy_status eddy_message_for_web(eddy_message *out, eddy_arena *arena, const eddy_address *address,
                                 const eddy_url *target, eddy_error *err);
