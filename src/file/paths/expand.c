#include "file/paths/expand.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/options.h"
#include "file/file.h"
#include "file/paths/glob.h"
#include "io/folder.h"
#include "io/remote/s3_listing.h"

enum {
    MAX_PATH_SIZE = 1 << 14 // Ends a host's listing that goes round in circles.
};

typedef struct folder {
    const char *path; // Empty, or ends with a slash.
    eddy_glob_state state;
    size_t parent; // SIZE_MAX for the first.
    eddy_path_facts facts;
} folder;

typedef struct found_file {
    const char *path;
    bool is_doubtful; // It is only in a folder, and lacks the ending of a Vortex file.
} found_file;

struct eddy_listing {
    eddy_arena *arena;
    eddy_glob glob;
    EDDY_LIST(folder) folders; // Those after `current` wait to be listed.
    size_t current;
    EDDY_LIST(found_file) files;
    bool has_vortex_member;
    eddy_remote_settings *s3; // NULL for any other kind of path.
    const char *pattern;      // The end of the path, from its first name with a wildcard.
    bool has_exact_key;       // An object has the glob itself as its key.
};

// The caller's `start`, then `rest`, and for a folder a slash if it lacks one.
static eddy_status join(const char **out, eddy_arena *arena, eddy_bytes start, const char *rest,
                        bool is_folder, eddy_error *err) {
    size_t size = start.size + strlen(rest);
    if (size > MAX_PATH_SIZE)
        return eddy_fail(err, EDDY_ELIMIT, "a path is longer than the limit of %d bytes: %.*s...",
                         MAX_PATH_SIZE, EDDY_BYTES_ARGS(start));
    char *path = eddy_arena_zeroed(arena, size + 2, 1);
    if (path == NULL)
        return eddy_fail_memory(err);
    eddy_copy(path, start.data, start.size);
    eddy_copy(path + start.size, rest, size - start.size);
    if (is_folder && size > 0 && path[size - 1] != '/')
        path[size] = '/';
    *out = path;
    return EDDY_OK;
}

static bool has_vortex_ending(const char *name) {
    const char *ending = strrchr(name, '.');
    return ending != NULL && (strcasecmp(ending, ".vortex") == 0 || strcasecmp(ending, ".vx") == 0);
}

bool eddy_path_seems_s3_file(const char *path) {
    return eddy_url_is_s3(path) && has_vortex_ending(path) &&
           eddy_glob_fixed_size(path) == SIZE_MAX;
}

eddy_status eddy_listing_add(eddy_listing *listing, const char *name, bool is_folder,
                             eddy_error *err) {
    const folder *parent = &listing->folders.items[listing->current];
    eddy_glob_state state = parent->state;
    eddy_bytes last = {0};
    for (const char *at = name + strspn(name, "/"); *at != '\0'; at += strspn(at, "/")) {
        last = (eddy_bytes){(const uint8_t *)at, strcspn(at, "/")};
        state = eddy_glob_step(&listing->glob, state, last);
        at += last.size;
        is_folder |= strcmp(at, "/") == 0; // An object store's marker for a folder.
    }
    bool is_match = eddy_glob_is_match(&listing->glob, state);
    bool is_wanted =
        is_folder ? state != 0 : is_match || eddy_glob_is_member(&listing->glob, state);
    if (last.size == 0 || !is_wanted)
        return EDDY_OK;

    const char *path = NULL;
    EDDY_TRY(join(&path, listing->arena, eddy_bytes_of(parent->path), name, is_folder, err));
    if (is_folder)
        return eddy_list_push(listing->arena, &listing->folders, err,
                              (folder){.path = path, .state = state, .parent = listing->current});
    bool is_vortex = has_vortex_ending(name);
    listing->has_vortex_member |= is_vortex;
    return eddy_list_push(listing->arena, &listing->files, err,
                          (found_file){path, !is_match && !is_vortex});
}

static eddy_status add_entry(void *listing, const char *name, bool is_folder, eddy_error *err) {
    return eddy_listing_add(listing, name, is_folder, err);
}

static eddy_status add_key(void *user, const char *name, bool is_folder, eddy_error *err) {
    eddy_listing *listing = user;
    listing->has_exact_key |=
        listing->current == 0 && !is_folder && strcmp(name, listing->pattern) == 0;
    return eddy_listing_add(listing, name, is_folder, err);
}

// A link back to a folder above would give its files again and again.
static eddy_status list_local(eddy_listing *listing, eddy_error *err) {
    folder *folders = listing->folders.items;
    folder *own = &folders[listing->current];
    const char *path = own->path[0] != '\0' ? own->path : ".";
    own->facts = eddy_path_look_up(path);
    for (size_t above = own->parent; above != SIZE_MAX; above = folders[above].parent) {
        if (own->facts.exists && folders[above].facts.device == own->facts.device &&
            folders[above].facts.inode == own->facts.inode)
            return EDDY_OK;
    }
    return eddy_folder_list(path, add_entry, listing, err);
}

// One deep listing takes far fewer round trips than one for each folder. But a glob of one name
// wants nothing from the folders that it does not match.
static eddy_status list_s3(eddy_listing *listing, const char *path, eddy_error *err) {
    bool is_first = listing->current == 0;
    eddy_address *address = NULL;
    EDDY_TRY(eddy_address_new(&address, listing->s3, path, err));
    eddy_s3_listing request = {.folder = address,
                               .is_deep = !is_first || listing->glob.count != 1,
                               .sink = add_key,
                               .user = listing};
    if (is_first && listing->glob.count > 0) {
        request.start = listing->glob.names[0];
        request.start.size = strcspn((const char *)request.start.data, "*?[/");
    }
    eddy_status status = eddy_s3_list(&request, err);
    eddy_address_release(address);
    return status;
}

static eddy_status walk(eddy_listing *listing, eddy_bytes start, const char *pattern,
                        const eddy_paths_options *options, eddy_error *err) {
    listing->pattern = pattern;
    EDDY_TRY(eddy_glob_parse(&listing->glob, pattern, err));
    folder first = {.state = eddy_glob_start(&listing->glob), .parent = SIZE_MAX};
    EDDY_TRY(join(&first.path, listing->arena, start, "", true, err));
    EDDY_TRY(eddy_list_push(listing->arena, &listing->folders, err, first));
    for (; listing->current < listing->folders.count; listing->current++) {
        const char *path = listing->folders.items[listing->current].path;
        if (options->list != NULL)
            EDDY_TRY(options->list(options->user, path, listing, err));
        else
            EDDY_TRY(listing->s3 != NULL ? list_s3(listing, path, err) : list_local(listing, err));
    }
    return EDDY_OK;
}

static int compare_files(const void *left, const void *right) {
    return strcmp(((const found_file *)left)->path, ((const found_file *)right)->path);
}

static eddy_status append_sorted(eddy_path_list *into, eddy_listing *listing, eddy_error *err) {
    found_file *files = listing->files.items;
    qsort(files, listing->files.count, sizeof *files, compare_files);
    for (size_t i = 0; i < listing->files.count; i++) {
        // A host may give a file both under its folder's marker and by its whole name.
        bool is_repeated = i > 0 && strcmp(files[i].path, files[i - 1].path) == 0;
        if (!is_repeated && !(files[i].is_doubtful && listing->has_vortex_member))
            EDDY_TRY(eddy_list_push(listing->arena, into, err, files[i].path));
    }
    return EDDY_OK;
}

static eddy_status fail_empty(const char *name, bool is_glob, eddy_error *err) {
    eddy_error_set(err, EDDY_EIO, is_glob ? "no file matches %s" : "the folder %s has no files",
                   name);
    err->os_error = ENOENT;
    return EDDY_EIO;
}

static eddy_status expand_s3(eddy_path_list *into, eddy_arena *arena, const char *path,
                             const eddy_paths_options *options, eddy_error *err) {
    eddy_file_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options->file_options, err));
    eddy_address *address = NULL;
    EDDY_TRY(eddy_address_resolve(&address, arena->context, path, chosen.storage, err));
    eddy_bytes key = address->url.path;
    size_t fixed_size = eddy_glob_fixed_size(path);
    bool is_glob = fixed_size != SIZE_MAX;
    bool may_be_file = !is_glob && key.size > 0 && key.data[key.size - 1] != '/';
    eddy_listing listing = {.arena = arena, .s3 = address->settings};
    eddy_bytes start = {(const uint8_t *)path, is_glob ? fixed_size : strlen(path)};
    eddy_status status = walk(&listing, start, path + start.size, options, err);
    // One may be allowed to read an object, and not to list its bucket.
    bool is_denied = status == EDDY_EIO && err->os_error == EACCES;
    if (status == EDDY_OK && listing.files.count > 0 && !listing.has_exact_key)
        status = append_sorted(into, &listing, err);
    else if ((may_be_file || listing.has_exact_key) && (status == EDDY_OK || is_denied))
        status = eddy_list_push(arena, into, err, path);
    else if (status == EDDY_OK)
        status = fail_empty(address->name, is_glob, err);
    eddy_address_release(address);
    return status;
}

eddy_status eddy_path_expand(eddy_path_list *into, eddy_arena *arena, const char *path,
                             const eddy_paths_options *options, eddy_error *err) {
    bool is_local = options->list == NULL && options->open == NULL;
    if (is_local)
        path = eddy_path_without_file_scheme(path);
    if (is_local && eddy_path_is_url(path))
        return eddy_url_is_s3(path) ? expand_s3(into, arena, path, options, err)
                                    : eddy_list_push(arena, into, err, path);
    eddy_path_facts facts = is_local ? eddy_path_look_up(path) : (eddy_path_facts){0};
    size_t fixed_size = facts.exists ? SIZE_MAX : eddy_glob_fixed_size(path);
    bool is_glob = fixed_size != SIZE_MAX;
    bool needs_listing = is_local ? is_glob || facts.is_folder : options->list != NULL;
    if (!needs_listing || path[0] == '\0')
        return eddy_list_push(arena, into, err, path);

    eddy_listing listing = {.arena = arena};
    eddy_bytes start = {(const uint8_t *)path, is_glob ? fixed_size : strlen(path)};
    EDDY_TRY(walk(&listing, start, path + start.size, options, err));
    if (listing.files.count > 0)
        return append_sorted(into, &listing, err);
    if (!is_glob && !is_local)
        return eddy_list_push(arena, into, err, path);
    return fail_empty(path, is_glob, err);
}
