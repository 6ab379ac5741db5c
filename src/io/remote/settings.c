#include "io/remote/settings.h"

#include <stdlib.h>
#include <strings.h>

#include "base/ascii.h"
#include "base/options.h"
#include "io/remote/aws_profile.h"
#include "io/remote/texts.h"

enum {
    DEFAULT_TIMEOUT_MS = 30 * 1000,
    DEFAULT_TRIES = 8,
    LARGEST_NUMBER = 1000 * 1000
};

static const char *either(const char *first, const char *second) {
    return first != NULL && first[0] != '\0' ? first : second;
}

static const char *variable(const char *name) {
    return either(secure_getenv(name), NULL);
}

static bool is_switched_on(const char *name) {
    const char *value = either(variable(name), "0");
    return strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 ||
           strcasecmp(value, "yes") == 0;
}

// Fills `*number` if it is 0, from a variable that counts in units of `scale`.
static eddy_status complete_number(uint32_t *number, const char *name, uint32_t scale,
                                   uint32_t fallback, eddy_error *err) {
    const char *text = variable(name);
    if (*number != 0 || text == NULL) {
        *number = *number != 0 ? *number : fallback;
        return EDDY_OK;
    }
    char *end = NULL;
    unsigned long value = strtoul(text, &end, 10);
    if (*end != '\0' || value < 1 || value > LARGEST_NUMBER)
        return eddy_fail(err, EDDY_EINVAL, "%s must be a whole number from 1 to %d", name,
                         LARGEST_NUMBER);
    *number = (uint32_t)value * scale;
    return EDDY_OK;
}

bool eddy_region_is_valid(eddy_bytes region) {
    bool is_valid = region.size > 0 && region.size < EDDY_REGION_CAPACITY;
    for (size_t i = 0; is_valid && i < region.size; i++) {
        uint8_t byte = region.data[i];
        is_valid = eddy_is_letter(byte) || eddy_is_digit(byte) || byte == '-' || byte == '_';
    }
    return is_valid;
}

static bool has_a_key(eddy_aws_keys keys) {
    return keys.id != NULL || keys.secret != NULL;
}

static bool fits_in_header(const char *text) {
    return text == NULL || strpbrk(text, "\r\n") == NULL;
}

static eddy_status choose_keys(eddy_aws_keys *out, const eddy_storage_options *options,
                               const eddy_aws_profile *profile, eddy_error *err) {
    *out = (eddy_aws_keys){either(options->access_key_id, NULL),
                           either(options->secret_access_key, NULL),
                           either(options->session_token, NULL)};
    if (options->anonymous || (!has_a_key(*out) && is_switched_on("AWS_NO_SIGN_REQUEST"))) {
        *out = (eddy_aws_keys){0};
        return EDDY_OK;
    }
    if (!has_a_key(*out) && either(options->profile, NULL) == NULL)
        *out = (eddy_aws_keys){variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                               variable("AWS_SESSION_TOKEN")};
    if (!has_a_key(*out) && profile->delegation != NULL)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "the AWS profile gets its keys through %s, which Eddy does not do; "
                         "'aws configure export-credentials --format env' prints them",
                         profile->delegation);
    if (!has_a_key(*out))
        *out = profile->keys;
    if (has_a_key(*out) && (out->id == NULL || out->secret == NULL))
        return eddy_fail(err, EDDY_EINVAL, "S3 needs both an access key id and a secret key");
    if (!fits_in_header(out->id) || !fits_in_header(out->token))
        return eddy_fail(err, EDDY_EINVAL, "the access key id or session token has a line break");
    return EDDY_OK;
}

static eddy_status check_endpoint(const char *endpoint, eddy_error *err) {
    eddy_url url = eddy_path_is_url(endpoint) ? eddy_url_parse(endpoint) : (eddy_url){0};
    bool is_web = url.scheme == EDDY_SCHEME_HTTP || url.scheme == EDDY_SCHEME_HTTPS;
    if (is_web && url.host.size > 0 && url.userinfo.size == 0 && url.query.size == 0 &&
        fits_in_header(endpoint))
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL,
                     "an S3 endpoint must be an http:// or https:// URL, without a user or query");
}

static eddy_status complete_for_s3(eddy_storage_options *options, eddy_arena *arena,
                                   eddy_error *err) {
    const char *name = either(options->profile, variable("AWS_PROFILE"));
    eddy_aws_profile profile;
    EDDY_TRY(eddy_aws_profile_read(&profile, arena, either(name, "default"), err));
    if (name != NULL && !profile.exists && strcmp(name, "default") != 0)
        return eddy_fail(err, EDDY_EINVAL,
                         "the profile \"%s\" is in neither AWS's credentials nor its config file",
                         name);
    eddy_aws_keys keys;
    EDDY_TRY(choose_keys(&keys, options, &profile, err));
    options->access_key_id = keys.id;
    options->secret_access_key = keys.secret;
    options->session_token = keys.token;

    const char *endpoint = either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"));
    const char *region = either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"));
    options->endpoint = either(options->endpoint, either(endpoint, profile.endpoint));
    options->region = either(either(options->region, either(region, profile.region)), "us-east-1");
    options->ca_bundle =
        either(options->ca_bundle, either(variable("AWS_CA_BUNDLE"), profile.ca_bundle));
    options->virtual_hosted |= profile.is_virtual_hosted;
    if (!eddy_region_is_valid(eddy_bytes_of(options->region)))
        return eddy_fail(err, EDDY_EINVAL, "a region has only letters, digits and hyphens");
    return options->endpoint != NULL ? check_endpoint(options->endpoint, err) : EDDY_OK;
}

static eddy_status keep_texts(eddy_storage_options *options, eddy_arena *arena, eddy_error *err) {
    const char **texts[] = {&options->ca_bundle,     &options->endpoint,
                            &options->region,        &options->profile,
                            &options->access_key_id, &options->secret_access_key,
                            &options->session_token};
    for (size_t i = 0; i < EDDY_COUNT_OF(texts); i++) {
        const char *text = either(*texts[i], NULL);
        *texts[i] = text != NULL ? eddy_arena_text(arena, eddy_bytes_of(text)) : NULL;
        if (text != NULL && *texts[i] == NULL)
            return eddy_fail_memory(err);
    }
    return EDDY_OK;
}

static eddy_status complete(eddy_remote_settings *settings, bool is_s3, eddy_error *err) {
    eddy_storage_options *options = &settings->options;
    EDDY_TRY(
        complete_number(&options->timeout_ms, "EDDY_HTTP_TIMEOUT", 1000, DEFAULT_TIMEOUT_MS, err));
    EDDY_TRY(complete_number(&options->tries, "EDDY_HTTP_TRIES", 1, DEFAULT_TRIES, err));
    if (is_s3)
        EDDY_TRY(complete_for_s3(options, &settings->arena, err));
    options->ca_bundle =
        either(options->ca_bundle, either(variable("CURL_CA_BUNDLE"), variable("SSL_CERT_FILE")));
    return keep_texts(options, &settings->arena, err);
}

eddy_status eddy_remote_settings_new(eddy_remote_settings **out, eddy_context *context,
                                     const eddy_storage_options *given, bool is_s3,
                                     eddy_error *err) {
    *out = NULL;
    eddy_remote_settings *settings = eddy_allocate(context, sizeof *settings);
    if (settings == NULL)
        return eddy_fail_memory(err);
    *settings = (eddy_remote_settings){.refs = 1, .arena = {.context = context}};
    eddy_status status =
        eddy_options_copy(&settings->options, sizeof settings->options, given, err);
    if (status == EDDY_OK)
        status = complete(settings, is_s3, err);
    if (status == EDDY_OK)
        *out = settings;
    else
        eddy_remote_settings_release(settings);
    return status;
}

void eddy_remote_settings_release(eddy_remote_settings *settings) {
    if (settings == NULL || !eddy_refs_drop(&settings->refs))
        return;
    eddy_context *context = settings->arena.context;
    eddy_arena_reset(&settings->arena);
    eddy_free(context, settings, sizeof *settings);
}
