// Settling where and how rows are written, before any is read.
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arguments.h"
#include "names.h"
#include "output.h"
#include "streams.h"

static bool is_terminal(const char *path) {
    if (path == NULL)
        return isatty(STDOUT_FILENO);
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISCHR(facts.st_mode))
        return false;
    int descriptor = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool result = isatty(descriptor);
    (void)close(descriptor);
    return result;
}

// Whether a link may stand for a descriptor, as /dev/stderr does. Such a file is written directly.
static bool links_to_open_file(const char *path, const struct stat *file) {
    struct stat facts;
    DIR *descriptors =
        lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) ? opendir("/dev/fd") : NULL;
    if (descriptors == NULL)
        return false;
    bool is_open = false;
    for (struct dirent *entry; !is_open && (entry = readdir(descriptors)) != NULL;)
        is_open = fstatat(dirfd(descriptors), entry->d_name, &facts, 0) == 0 &&
                  facts.st_dev == file->st_dev && facts.st_ino == file->st_ino;
    (void)closedir(descriptors);
    return is_open;
}

static int fail_unknown_ending(const char *path, const char *flag) {
    const char *ending = strrchr(path, '.');
    if (ending != NULL && eddy_cli_find_choice(".gz .zst .xz .bz2 .lz4 .zip", ending) != SIZE_MAX)
        return eddy_cli_fail(EDDY_EXIT_USAGE,
                             "%s: eddy does not pack files; write to - with %s, and pipe that into "
                             "the program that does",
                             path, flag);
    if (ending != NULL && eddy_cli_find_choice(".xlsx .xls .ods", ending) != SIZE_MAX)
        return eddy_cli_fail(EDDY_EXIT_USAGE,
                             "%s: for a spreadsheet, write a .csv file with --spreadsheet", path);
    return eddy_cli_fail(EDDY_EXIT_USAGE,
                         "%s: the name does not say which format to write; give %s, or an ending "
                         "such as .vortex or .csv",
                         path, flag);
}

static int refuse_idle_flags(const eddy_cli_output *output, const eddy_cli_job *job) {
    static const eddy_cli_flag_id FOR_BINARY[] = {EDDY_FLAG_COMPACT, EDDY_FLAG_END};
    static const eddy_cli_flag_id FOR_VORTEX[] = {EDDY_FLAG_OLDEST_READER, EDDY_FLAG_END};
    static const eddy_cli_flag_id FOR_CSV[] = {EDDY_FLAG_SPREADSHEET, EDDY_FLAG_OUTPUT_DELIMITER,
                                               EDDY_FLAG_END};
    const eddy_cli_format_facts *facts = &eddy_cli_formats[output->format];
    int status = EDDY_EXIT_SUCCESS;
    if (facts->is_text)
        status = eddy_cli_refuse_flags(job, FOR_BINARY, "writing Vortex, Parquet or Arrow IPC");
    if (status == EDDY_EXIT_SUCCESS && output->format != EDDY_FORMAT_VORTEX)
        status = eddy_cli_refuse_flags(job, FOR_VORTEX, "writing Vortex");
    if (status == EDDY_EXIT_SUCCESS && !facts->is_delimited)
        status = eddy_cli_refuse_flags(job, FOR_CSV, "writing CSV or TSV");
    return status;
}

int eddy_cli_choose_output(eddy_cli_output *out, const eddy_cli_job *job, const char *path,
                           eddy_cli_flag_id format_flag, eddy_cli_format usual) {
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    struct stat facts = {.st_mode = S_IFREG};
    if (!is_standard && stat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        return eddy_cli_fail(EDDY_EXIT_USAGE, "%s is a folder; name a file to write", path);
    *out = (eddy_cli_output){
        .path = is_standard ? NULL : path,
        .format = eddy_cli_format_named(job->arguments.values[format_flag]),
        .can_abandon = !is_standard && S_ISREG(facts.st_mode) && !links_to_open_file(path, &facts),
    };
    eddy_cli_name name = eddy_cli_name_of(path);
    if (out->format == EDDY_FORMAT_UNKNOWN)
        out->format = is_standard ? usual : eddy_cli_format_by_ending(name.text);
    if (out->format == EDDY_FORMAT_UNKNOWN)
        return fail_unknown_ending(name.text, eddy_cli_flags[format_flag].name);
    if (!eddy_cli_formats[out->format].is_text && is_terminal(out->path))
        return eddy_cli_fail(
            EDDY_EXIT_USAGE,
            "%s is binary, and would garble the terminal; write to a file or a pipe",
            eddy_cli_formats[out->format].title);
    int status = refuse_idle_flags(out, job);
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    return eddy_cli_check_hooks(job, is_standard ? "standard output" : name.text, out->format);
}

int eddy_cli_get_text_options(eddy_cli_output *output, const eddy_cli_job *job, bool takes_shared) {
    static const eddy_cli_flag_id SHARED[] = {EDDY_FLAG_DELIMITER, EDDY_FLAG_NO_HEADER,
                                              EDDY_FLAG_NULL_VALUE, EDDY_FLAG_END};
    eddy_text_writer_options *text = &output->text;
    *text = (eddy_text_writer_options){
        .struct_size = sizeof *text, .format = EDDY_TEXT_JSON_LINES, .threads = job->threads};
    if (!eddy_cli_formats[output->format].is_delimited)
        return takes_shared ? eddy_cli_refuse_flags(job, SHARED, "CSV or TSV") : EDDY_EXIT_SUCCESS;
    text->format = EDDY_TEXT_CSV;
    text->delimiter = output->format == EDDY_FORMAT_TSV ? '\t' : ',';
    text->spreadsheet = eddy_cli_has(job, EDDY_FLAG_SPREADSHEET);
    if (takes_shared) {
        if (job->arguments.repeats[EDDY_FLAG_NULL_VALUE].count > 1)
            return eddy_cli_fail(EDDY_EXIT_USAGE,
                                 "--null-value is given twice, but is for writing");
        text->no_header = eddy_cli_has(job, EDDY_FLAG_NO_HEADER);
        text->null_value = job->arguments.values[EDDY_FLAG_NULL_VALUE];
    }
    bool has_own = eddy_cli_has(job, EDDY_FLAG_OUTPUT_DELIMITER) || !takes_shared;
    return eddy_cli_get_character(&text->delimiter, job,
                                  has_own ? EDDY_FLAG_OUTPUT_DELIMITER : EDDY_FLAG_DELIMITER);
}

eddy_strings eddy_cli_best_strings(const eddy_cli_output *output) {
    return eddy_cli_formats[output->format].is_text ? EDDY_STRINGS_VIEW : EDDY_STRINGS_DEFAULT;
}
