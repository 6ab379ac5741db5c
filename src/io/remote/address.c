#include "io/remote/address.h"

#include <strings.h>

#include "io/remote/texts.h"

static bool is_bucket_name(eddy_bytes name) {
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    return name.data[0] != '.' && strspn((const char *)name.data, ALLOWED) == name.size;
}

static eddy_status check(const eddy_address *address, eddy_error *err) {
    const eddy_url *url = &address->url;
    if (strncasecmp(address->name, "file:", strlen("file:")) == 0)
        return eddy_fail(err, EDDY_EINVAL, "%s: a file's URL is file:/// and then its whole path",
                         address->name);
    if (url->scheme == EDDY_SCHEME_OTHER)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "%s: only http://, https:// and s3:// are built in; Eddy's Python package "
                         "reaches other stores through fsspec or pyarrow",
                         address->name);
    if (url->host.size == 0)
        return eddy_fail(err, EDDY_EINVAL, "%s: the URL names no host or bucket", address->name);
    if (url->scheme != EDDY_SCHEME_S3)
        return EDDY_OK;
    if (url->userinfo.size > 0)
        return eddy_fail(err, EDDY_EINVAL,
                         "%s: give keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the "
                         "URL",
                         address->name);
    if (!is_bucket_name(url->host) || (url->path.size > 0 && url->path.data[0] != '/'))
        return eddy_fail(err, EDDY_EINVAL,
                         "%s: a bucket's name has only letters, digits, dots and hyphens",
                         address->name);
    return EDDY_OK;
}

eddy_status eddy_address_new(eddy_address **out, eddy_remote_settings *settings, const char *url,
                             eddy_error *err) {
    *out = NULL;
    size_t text_size = strlen(url) + 1;
    size_t size = sizeof(eddy_address) + 2 * text_size;
    eddy_address *address = eddy_allocate(settings->arena.context, size);
    if (address == NULL)
        return eddy_fail_memory(err);
    eddy_refs_add(&settings->refs);
    *address = (eddy_address){.context = settings->arena.context,
                              .settings = settings,
                              .name = address->texts + text_size,
                              .size = size};
    memcpy(address->texts, url, text_size);
    eddy_path_redact(address->texts + text_size, text_size, url);
    address->url = eddy_url_parse(address->texts);
    eddy_status status = check(address, err);
    if (status == EDDY_OK)
        *out = address;
    else
        eddy_address_release(address);
    return status;
}

eddy_status eddy_address_resolve(eddy_address **out, eddy_context *context, const char *url,
                                 const eddy_storage_options *options, eddy_error *err) {
    *out = NULL;
    eddy_remote_settings *settings = NULL;
    EDDY_TRY(eddy_remote_settings_new(&settings, context, options, eddy_url_is_s3(url), err));
    eddy_status status = eddy_address_new(out, settings, url, err);
    eddy_remote_settings_release(settings);
    return status;
}

eddy_status eddy_storage_resolve(eddy_context *context, const char *url,
                                 const eddy_storage_options *options,
                                 eddy_storage_options_sink *sink, void *user, eddy_error *err) {
    if (!eddy_path_is_url(url))
        return eddy_fail(err, EDDY_EINVAL, "%s is not a URL", url);
    eddy_address *address = NULL;
    EDDY_TRY(eddy_address_resolve(&address, context, url, options, err));
    eddy_storage_options resolved = address->settings->options;
    resolved.anonymous = resolved.access_key_id == NULL;
    sink(user, &resolved);
    eddy_address_release(address);
    return EDDY_OK;
}

void eddy_address_release(eddy_address *address) {
    if (address == NULL)
        return;
    eddy_remote_settings_release(address->settings);
    eddy_free(address->context, address, address->size);
}

static eddy_status add_login(eddy_message *message, eddy_arena *arena, eddy_bytes userinfo,
                             eddy_error *err) {
    char *user = eddy_arena_text(arena, userinfo);
    if (user == NULL)
        return eddy_fail_memory(err);
    char *password = user + strcspn(user, ":");
    if (*password == ':')
        *password++ = '\0';
    if (!eddy_url_decode(user, false) || !eddy_url_decode(password, false))
        return eddy_fail(err, EDDY_EINVAL, "the user or password in a URL has a zero byte");
    message->user = user;
    message->password = password;
    return EDDY_OK;
}

eddy_status eddy_message_for_web(eddy_message *out, eddy_arena *arena, const eddy_address *address,
                                 const eddy_url *target, eddy_error *err) {
    *out = (eddy_message){0};
    eddy_bytes resource = {target->path.data, target->path.size + target->query.size};
    const char *encoded = eddy_text_encode(arena, resource, EDDY_URL_TYPED);
    if (encoded != NULL)
        out->url =
            eddy_text_format(arena, "%.*s://%.*s%s", EDDY_BYTES_ARGS(target->scheme_name),
                             (int)target->host.size, (const char *)target->host.data, encoded);
    if (out->url == NULL)
        return eddy_fail_memory(err);
    if (address->url.userinfo.size == 0 || !eddy_url_same_origin(&address->url, target))
        return EDDY_OK;
    return add_login(out, arena, address->url.userinfo, err);
}
