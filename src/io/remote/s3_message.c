// The URL of a call to S3, and its signature.
#include "io/remote/address.h"
#include "io/remote/sha256.h"
#include "io/remote/texts.h"

typedef struct location {
    const char *scheme;
    const char *host;
    const char *path; // Encoded.
} location;

// AWS's certificates cover one label before the service's name, and host names ignore case.
static bool fits_in_host(eddy_bytes bucket) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyz0123456789-";
    return strspn((const char *)bucket.data, ALLOWED) >= bucket.size;
}

static eddy_status locate(location *out, eddy_arena *arena, const eddy_address *address,
                          const eddy_s3_call *call, eddy_error *err) {
    const eddy_storage_options *options = &address->settings->options;
    const char *endpoint = options->endpoint;
    bool is_virtual = endpoint != NULL ? options->virtual_hosted : fits_in_host(address->url.host);
    if (endpoint == NULL)
        endpoint = eddy_text_format(arena, "https://s3.%s.amazonaws.com%s", call->region,
                                    strncmp(call->region, "cn-", 3) == 0 ? ".cn" : "");
    const char *bucket = eddy_arena_text(arena, address->url.host);
    const char *key =
        call->is_for_bucket ? "" : eddy_text_encode(arena, address->url.path, EDDY_URL_KEY);
    if (endpoint == NULL || bucket == NULL || key == NULL)
        return eddy_fail_memory(err);

    eddy_url base = eddy_url_parse(endpoint);
    while (base.path.size > 0 && base.path.data[base.path.size - 1] == '/')
        base.path.size--;
    out->scheme = base.scheme == EDDY_SCHEME_HTTPS ? "https" : "http";
    if (is_virtual) {
        out->host = eddy_text_format(arena, "%s.%.*s", bucket, EDDY_BYTES_ARGS(base.host));
        out->path =
            eddy_text_format(arena, "%.*s%s", EDDY_BYTES_ARGS(base.path), key[0] ? key : "/");
    } else {
        out->host = eddy_arena_text(arena, base.host);
        out->path = eddy_text_format(arena, "%.*s/%s%s", EDDY_BYTES_ARGS(base.path), bucket, key);
    }
    return out->host != NULL && out->path != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static eddy_status add_header(eddy_message *message, const char *line, eddy_error *err) {
    if (line == NULL)
        return eddy_fail_memory(err);
    message->headers[message->header_count++] = line;
    return EDDY_OK;
}

// The key is derived from the secret by each part of the scope in turn.
static eddy_digest signing_key(const char *secret, const char *scope) {
    eddy_digest key = {0};
    eddy_bytes current = eddy_bytes_of(secret);
    for (const char *at = scope; *at != '\0'; at += *at == '/') {
        eddy_bytes part = {(const uint8_t *)at, strcspn(at, "/")};
        key = eddy_hmac_sha256(current, part);
        current = eddy_digest_bytes(&key);
        at += part.size;
    }
    return key;
}

// The message has the headers that are signed, in canonical form and order.
static const char *canonical_request(eddy_arena *arena, const eddy_message *message,
                                     const location *where, const eddy_s3_call *call,
                                     const char *names, const char *payload) {
    const char *text =
        eddy_text_format(arena, "%s\n%s\n%s\n", call->method, where->path, call->query);
    for (size_t i = 0; text != NULL && i < message->header_count; i++)
        text = eddy_text_format(arena, "%s%s\n", text, message->headers[i]);
    return text != NULL ? eddy_text_format(arena, "%s\n%s\n%s", text, names, payload) : NULL;
}

static eddy_status sign(eddy_message *message, eddy_arena *arena, const location *where,
                        const eddy_storage_options *keys, const eddy_s3_call *call,
                        eddy_error *err) {
    struct tm utc = {0};
    char stamp[sizeof "20130524T000000Z"] = "";
    gmtime_r(&call->time, &utc);
    (void)strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", &utc);
    eddy_digest_text of_nothing = eddy_digest_hex(eddy_sha256(eddy_bytes_of("")));
    const char *payload = call->has_body ? "UNSIGNED-PAYLOAD" : of_nothing.text;

    EDDY_TRY(add_header(message, eddy_text_format(arena, "host:%s", where->host), err));
    EDDY_TRY(add_header(message, eddy_text_format(arena, "x-amz-content-sha256:%s", payload), err));
    EDDY_TRY(add_header(message, eddy_text_format(arena, "x-amz-date:%s", stamp), err));
    const char *names = "host;x-amz-content-sha256;x-amz-date";
    if (keys->session_token != NULL) {
        const char *line = eddy_text_format(arena, "x-amz-security-token:%s", keys->session_token);
        EDDY_TRY(add_header(message, line, err));
        names = "host;x-amz-content-sha256;x-amz-date;x-amz-security-token";
    }

    const char *request = canonical_request(arena, message, where, call, names, payload);
    const char *scope = eddy_text_format(arena, "%.8s/%s/s3/aws4_request", stamp, call->region);
    const char *secret = eddy_text_format(arena, "AWS4%s", keys->secret_access_key);
    if (request == NULL || scope == NULL || secret == NULL)
        return eddy_fail_memory(err);
    eddy_digest_text summary = eddy_digest_hex(eddy_sha256(eddy_bytes_of(request)));
    const char *to_sign =
        eddy_text_format(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", stamp, scope, summary.text);
    if (to_sign == NULL)
        return eddy_fail_memory(err);
    eddy_digest key = signing_key(secret, scope);
    eddy_digest_text signature =
        eddy_digest_hex(eddy_hmac_sha256(eddy_digest_bytes(&key), eddy_bytes_of(to_sign)));
    const char *line = eddy_text_format(
        arena, "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        keys->access_key_id, scope, names, signature.text);
    return add_header(message, line, err);
}

eddy_status eddy_message_for_s3(eddy_message *out, eddy_arena *arena, const eddy_address *address,
                                const eddy_s3_call *call, eddy_error *err) {
    *out = (eddy_message){0};
    location where;
    EDDY_TRY(locate(&where, arena, address, call, err));
    out->url = eddy_text_format(arena, "%s://%s%s%s%s", where.scheme, where.host, where.path,
                                call->query[0] != '\0' ? "?" : "", call->query);
    if (out->url == NULL)
        return eddy_fail_memory(err);
    const eddy_storage_options *options = &address->settings->options;
    return options->access_key_id != NULL ? sign(out, arena, &where, options, call, err) : EDDY_OK;
}
