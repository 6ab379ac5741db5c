#include "io/remote/url.h"

#include <strings.h>

#include "base/ascii.h"
#include "eddy/storage.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static eddy_bytes between(const char *start, const char *stop) {
    return (eddy_bytes){(const uint8_t *)start, (size_t)(stop - start)};
}

const char *eddy_path_without_file_scheme(const char *path) {
    static const char *const STARTS[] = {"file:///", "file://localhost/"};
    for (size_t i = 0; i < EDDY_COUNT_OF(STARTS); i++) {
        size_t size = strlen(STARTS[i]);
        if (strncasecmp(path, STARTS[i], size) == 0)
            return path + size - 1;
    }
    return path;
}

bool eddy_path_is_url(const char *path) {
    path = eddy_path_without_file_scheme(path);
    size_t size = strspn(path, LETTERS DIGITS "+-");
    return size > 1 && strspn(path, LETTERS) > 0 && strncmp(path + size, "://", 3) == 0;
}

bool eddy_url_is_s3(const char *path) {
    return strncasecmp(path, "s3://", 5) == 0;
}

static eddy_scheme scheme_named(eddy_bytes name) {
    if (eddy_spells(name, "http"))
        return EDDY_SCHEME_HTTP;
    if (eddy_spells(name, "https"))
        return EDDY_SCHEME_HTTPS;
    return eddy_spells(name, "s3") ? EDDY_SCHEME_S3 : EDDY_SCHEME_OTHER;
}

// The "@" that ends the user and password, or NULL. A password is often typed with a slash that is
// not encoded, and its start then looks like a port that is no number.
static const char *find_userinfo_end(const char *authority) {
    size_t size = strcspn(authority, "/?#");
    const char *end = memrchr(authority, '@', size);
    const char *colon = memchr(authority, ':', size);
    if (end != NULL || colon == NULL || authority[0] == '[')
        return end;
    bool is_port = colon + 1 + strspn(colon + 1, DIGITS) == authority + size;
    return is_port ? NULL : strchr(colon, '@');
}

eddy_url eddy_url_parse(const char *text) {
    const char *at = strstr(text, "://");
    eddy_url url = {.scheme_name = between(text, at)};
    url.scheme = scheme_named(url.scheme_name);
    at += strlen("://");
    const char *userinfo_end = find_userinfo_end(at);
    if (userinfo_end != NULL) {
        url.userinfo = between(at, userinfo_end);
        at = userinfo_end + 1;
    }
    url.host = between(at, at + strcspn(at, "/?#"));
    at += url.host.size;
    url.path = between(at, at + strcspn(at, url.scheme == EDDY_SCHEME_S3 ? "" : "?#"));
    at += url.path.size;
    url.query = between(at, at + strcspn(at, "#"));
    return url;
}

bool eddy_url_same_origin(const eddy_url *left, const eddy_url *right) {
    return left->scheme == right->scheme && eddy_equal_ignoring_case(left->host, right->host);
}

// In a key "?" is a wildcard, but other programs take settings such as "?secret=" there.
static eddy_bytes without_settings(eddy_bytes key) {
    const char *start = (const char *)key.data;
    for (const char *mark = strchr(start, '?'); mark != NULL; mark = strchr(mark + 1, '?')) {
        size_t name_size = strspn(mark + 1, LETTERS DIGITS "_-");
        if (name_size > 0 && mark[1 + name_size] == '=')
            return between(start, mark);
    }
    return key;
}

size_t eddy_path_redact(char *out, size_t capacity, const char *path) {
    eddy_printer printer = eddy_printer_into(out, capacity);
    if (!eddy_path_is_url(path)) {
        eddy_print_bytes(&printer, eddy_bytes_of(path));
        return printer.length;
    }
    eddy_url url = eddy_url_parse(path);
    eddy_print_bytes(&printer, url.scheme_name);
    eddy_print(&printer, "://");
    eddy_print_bytes(&printer, url.host);
    eddy_print_bytes(&printer,
                     url.scheme == EDDY_SCHEME_S3 ? without_settings(url.path) : url.path);
    return printer.length;
}

static bool stands_for_itself(uint8_t byte, eddy_url_part part) {
    if (byte <= ' ' || byte > '~')
        return false;
    return part == EDDY_URL_TYPED || (part == EDDY_URL_KEY && byte == '/') ||
           strchr(LETTERS DIGITS "-._~", byte) != NULL;
}

void eddy_print_encoded(eddy_printer *printer, eddy_bytes text, eddy_url_part part) {
    for (size_t i = 0; i < text.size; i++) {
        if (stands_for_itself(text.data[i], part))
            eddy_print_bytes(printer, (eddy_bytes){text.data + i, 1});
        else
            eddy_print(printer, "%%%02X", text.data[i]);
    }
}

bool eddy_url_decode(char *text, bool plus_is_space) {
    char *out = text;
    for (const char *at = text; *at != '\0'; out++) {
        if (at[0] == '%' && eddy_hex_value(at[1]) >= 0 && eddy_hex_value(at[2]) >= 0) {
            *out = (char)(eddy_hex_value(at[1]) * 16 + eddy_hex_value(at[2]));
            if (*out == '\0')
                return false;
            at += 3;
        } else {
            *out = *at++;
            if (*out == '+' && plus_is_space)
                *out = ' ';
        }
    }
    *out = '\0';
    return true;
}
