#include "file/paths/open_urls.h"

#include "base/options.h"
#include "file/file.h"
#include "io/remote/source.h"

enum {
    FILES_AT_ONCE = 64
};

static eddy_status start(eddy_url_opener *opener, size_t index, eddy_error *err) {
    const char *url = opener->paths.items[index];
    bool is_s3 = eddy_url_is_s3(url);
    eddy_remote_settings **settings = is_s3 ? &opener->for_s3 : &opener->for_web;
    eddy_file_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, opener->options, err));
    if (*settings == NULL)
        EDDY_TRY(
            eddy_remote_settings_new(settings, opener->arena->context, chosen.storage, is_s3, err));
    eddy_address *address = NULL;
    EDDY_TRY(eddy_address_new(&address, *settings, url, err));
    opener->has_started[index] = true;
    size_t tail_size = opener->paths.count > FILES_AT_ONCE ? EDDY_SHORT_TAIL : EDDY_USUAL_TAIL;
    return eddy_remote_source_start(&opener->started[index], address, tail_size, err);
}

static eddy_status start_from(eddy_url_opener *opener, size_t first, eddy_error *err) {
    size_t count = opener->paths.count;
    if (opener->started == NULL) {
        opener->has_started = eddy_arena_zeroed(opener->arena, count, sizeof(bool));
        if (opener->has_started != NULL)
            opener->started =
                (eddy_source **)eddy_arena_zeroed(opener->arena, count, sizeof(eddy_source *));
        if (opener->started == NULL)
            return eddy_fail_memory(err);
    }
    for (size_t i = first, seen = 0; i < count && seen < FILES_AT_ONCE; i++) {
        if (i > first && !opener->is_wanted[i])
            continue;
        seen++;
        if (!opener->has_started[i] && eddy_path_is_url(opener->paths.items[i]))
            EDDY_TRY(start(opener, i, err));
    }
    return EDDY_OK;
}

eddy_status eddy_url_opener_open(eddy_file **out, eddy_url_opener *opener, size_t index,
                                 eddy_error *err) {
    *out = NULL;
    EDDY_TRY(start_from(opener, index, err));
    eddy_source *source = opener->started[index];
    EDDY_TRY(eddy_remote_source_finish(source, err));
    opener->started[index] = NULL;
    return eddy_file_from_source(out, source, opener->options, err);
}

void eddy_url_opener_release(eddy_url_opener *opener) {
    for (size_t i = 0; opener->started != NULL && i < opener->paths.count; i++) {
        if (opener->started[i] != NULL)
            opener->started[i]->close(opener->started[i]);
    }
    eddy_remote_settings_release(opener->for_web);
    eddy_remote_settings_release(opener->for_s3);
}
