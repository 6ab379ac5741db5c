/// Files on web servers and in object stores.
///
/// Wherever a path is taken, it may be an http://, https:// or s3:// URL. That needs libcurl, which
/// is loaded on first use; without it the call fails with EDDY_EUNSUPPORTED, as it does for any
/// other scheme. A request that fails gives EDDY_EIO, with ENOENT if there is no such object and
/// EACCES if it was refused. So does reading an object that has changed since it was opened.
#ifndef EDDY_STORAGE_H
#define EDDY_STORAGE_H

#include "eddy/bytes.h"
#include "eddy/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/// How to reach a URL. Texts are copied. What is left out comes from the environment variable that
/// is named, and then from the profile in AWS's credentials and config files.
typedef struct eddy_storage_options {
    size_t struct_size;
    /// A PEM file of the authorities to trust, in place of the system's. AWS_CA_BUNDLE (for S3),
    /// CURL_CA_BUNDLE or SSL_CERT_FILE.
    const char *ca_bundle;
    /// How long a request may go without moving a byte. EDDY_HTTP_TIMEOUT, in seconds; or 30 s.
    uint32_t timeout_ms;
    /// How often a request is made before its failure stands. EDDY_HTTP_TRIES; or 8.
    uint32_t tries;

    // The rest are for S3.

    /// Such as "http://localhost:9000". AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL; or AWS's own.
    const char *endpoint;
    /// AWS_REGION or AWS_DEFAULT_REGION; or "us-east-1". A bucket that is elsewhere is still found.
    const char *region;
    /// AWS_PROFILE; or "default". Given here, its keys win over those in the environment.
    const char *profile;
    /// These come together, from one place: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and
    /// AWS_SESSION_TOKEN. If there are none anywhere, requests are anonymous.
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token;
    /// Signs nothing, whatever keys there are. AWS_NO_SIGN_REQUEST.
    bool anonymous;
    /// Puts the bucket in the host name of `endpoint`, and not in its path.
    bool virtual_hosted;
} eddy_storage_options;

/// Whether `path` starts with a scheme and "://", and names no local file as "file:///a" does.
EDDY_API bool eddy_path_is_url(const char *path);

/// A path as messages give it: a URL loses its user, password and query, which may be credentials.
/// The buffer is used as by eddy_dtype_format().
EDDY_API size_t eddy_path_redact(char *out, size_t capacity, const char *path);

/// Borrows the settings for the call. They hold the keys, so do not log them.
typedef void eddy_storage_options_sink(void *user, const eddy_storage_options *options);

/// Gives `sink` the settings that `url` would be reached with: `options`, completed from the
/// environment and the profile. It is for a host that points another client at the same store.
/// There are no keys if requests are anonymous. Fails as opening does on a bad URL or setting.
EDDY_API EDDY_NODISCARD eddy_status eddy_storage_resolve(eddy_context *context, const char *url,
                                                         const eddy_storage_options *options,
                                                         eddy_storage_options_sink *sink,
                                                         void *user, eddy_error *err);

/// Gives all the bytes at `url` to `sink`, in order.
EDDY_API EDDY_NODISCARD eddy_status eddy_download(eddy_context *context, const char *url,
                                                  const eddy_storage_options *options,
                                                  eddy_byte_sink *sink, void *user,
                                                  eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
