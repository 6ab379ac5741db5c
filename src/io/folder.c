#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "io/os_error.h"

eddy_path_facts eddy_path_look_up(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return (eddy_path_facts){0};
    return (eddy_path_facts){true, S_ISDIR(status.st_mode), status.st_dev, status.st_ino};
}

// A link that leads nowhere counts as a file, so that opening it reports the missing data.
static bool is_folder(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    struct stat status;
    return fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

eddy_status eddy_folder_list(const char *path, eddy_entry_sink *sink, void *user, eddy_error *err) {
    DIR *folder = opendir(path);
    if (folder == NULL)
        return errno == ENOENT || errno == ENOTDIR ? EDDY_OK
                                                   : eddy_fail_os(err, errno, "list", path);
    eddy_status status = EDDY_OK;
    while (status == EDDY_OK) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (entry == NULL) {
            status = errno == 0 ? EDDY_OK : eddy_fail_os(err, errno, "list", path);
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = sink(user, entry->d_name, is_folder(folder, entry), err);
    }
    (void)closedir(folder);
    return status;
}
