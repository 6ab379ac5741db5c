#include "io/remote/libcurl.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/basics.h"

#define FUNCTION(name)                                                                             \
    { "curl_" #name, offsetof(eddy_libcurl, name) }

static const struct {
    const char *name;
    size_t offset;
} FUNCTIONS[] = {
    FUNCTION(global_init),         FUNCTION(easy_init),        FUNCTION(easy_setopt),
    FUNCTION(easy_getinfo),        FUNCTION(easy_strerror),    FUNCTION(easy_cleanup),
    FUNCTION(slist_append),        FUNCTION(slist_free_all),   FUNCTION(multi_init),
    FUNCTION(multi_setopt),        FUNCTION(multi_add_handle), FUNCTION(multi_perform),
    FUNCTION(multi_remove_handle), FUNCTION(multi_poll),       FUNCTION(multi_wakeup),
    FUNCTION(multi_info_read),     FUNCTION(multi_cleanup),
};

static void *open_library(void) {
    const char *chosen = secure_getenv("EDDY_LIBCURL");
    if (chosen != NULL && chosen[0] != '\0')
        return dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    return library != NULL ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
}

eddy_status eddy_libcurl_load(eddy_libcurl *out, eddy_error *err) {
    void *library = open_library();
    if (library == NULL)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "URLs need libcurl, which cannot be loaded; install libcurl4 (Debian, "
                         "Ubuntu) or libcurl (Fedora), or name its file in EDDY_LIBCURL");
    for (size_t i = 0; i < EDDY_COUNT_OF(FUNCTIONS); i++) {
        void *function = dlsym(library, FUNCTIONS[i].name);
        if (function == NULL)
            return eddy_fail(err, EDDY_EUNSUPPORTED,
                             "URLs need libcurl 7.68 or later, and this one lacks %s",
                             FUNCTIONS[i].name);
        memcpy((char *)out + FUNCTIONS[i].offset, (const void *)&function, sizeof function);
    }
    // It is never undone, since the host may be using libcurl too.
    if (out->global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "URLs need libcurl, which fails to start");
    return EDDY_OK;
}
