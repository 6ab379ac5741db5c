#include "formats.h"

#include <string.h>
#include <strings.h>

#include "arguments.h"
#include "streams.h"

const eddy_cli_format_facts eddy_cli_formats[EDDY_FORMAT_COUNT] = {
    [EDDY_FORMAT_UNKNOWN] = {.name = "", .title = "", .endings = ""},
    [EDDY_FORMAT_TABLE] = {"table", "a table", "", .is_text = true},
    [EDDY_FORMAT_VORTEX] = {"vortex", "Vortex", ".vortex .vx", .is_text = false},
    [EDDY_FORMAT_CSV] = {"csv", "CSV", ".csv", .is_text = true, .is_delimited = true},
    [EDDY_FORMAT_TSV] = {"tsv", "TSV", ".tsv .tab", .is_text = true, .is_delimited = true},
    [EDDY_FORMAT_JSON_LINES] = {"jsonl", "JSON Lines", ".jsonl .ndjson", .is_text = true},
    [EDDY_FORMAT_JSON] = {"json", "JSON", ".json", .is_text = true},
    [EDDY_FORMAT_PARQUET] = {"parquet", "Parquet", ".parquet .pq", .needs_hooks = true},
    [EDDY_FORMAT_ARROW_FILE] = {"arrow", "Arrow IPC", ".arrow .feather .ipc", .needs_hooks = true},
    [EDDY_FORMAT_ARROW_STREAM] = {"arrows", "Arrow IPC", ".arrows", .needs_hooks = true},
};

typedef struct foreign_format {
    const char *mark; // What its files start with, "?" being any byte; or NULL.
    const char *endings;
    const char *title;
    const char *unpacker; // A command that writes its content to standard output,
    const char *advice;   // or else what to do.
} foreign_format;

static const char SAVE_AS_CSV[] = "save the sheet as CSV first";
static const char EXPORT[] = "export the table as CSV or Parquet first";

static const foreign_format FOREIGN_FORMATS[] = {
    {"\x1f\x8b", "", "gzip", "gzip -dc", NULL},
    {"\x28\xb5\x2f\xfd", "", "zstd", "zstd -dc", NULL},
    {"\xfd\x37zXZ", "", "xz", "xz -dc", NULL},
    {"\x04\x22\x4d\x18", "", "lz4", "lz4 -dc", NULL},
    {"BZh?1AY&SY", ".bz2", "bzip2", "bzip2 -dc", NULL},
    {"\xd0\xcf\x11\xe0", ".xlsx .xlsm .xlsb .ods", "a spreadsheet", NULL, SAVE_AS_CSV},
    {"PK\x03\x04", "", "a zip archive, or a spreadsheet such as xlsx", NULL,
     "unpack it, or save the sheet as CSV, first"},
    {"7z\xbc\xaf", ".tar", "an archive", NULL, "unpack it first"},
    {"SQLite format 3", "", "an SQLite database", NULL, EXPORT},
    {NULL, ".duckdb", "a DuckDB database", NULL, EXPORT},
    {"Obj\x01", "", "Avro", NULL, EXPORT},
    {NULL, ".orc", "ORC", NULL, EXPORT},
    {"\x89HDF", "", "HDF5", NULL, EXPORT},
    {"%PDF-", "", "a PDF document", NULL, EXPORT},
};

static bool has_ending(const char *path, const char *endings) {
    const char *ending = strrchr(path, '.');
    return ending != NULL && eddy_cli_find_choice(endings, ending) != SIZE_MAX;
}

static bool starts_with(eddy_bytes head, const char *mark) {
    bool does_match = mark != NULL && head.size >= strlen(mark);
    for (size_t i = 0; does_match && mark[i] != '\0'; i++)
        does_match = mark[i] == '?' || (uint8_t)mark[i] == head.data[i];
    return does_match;
}

eddy_cli_format eddy_cli_format_named(const char *name) {
    for (size_t i = 0; name != NULL && i < EDDY_FORMAT_COUNT; i++) {
        if (strcasecmp(name, eddy_cli_formats[i].name) == 0)
            return (eddy_cli_format)i;
    }
    return EDDY_FORMAT_UNKNOWN;
}

eddy_cli_format eddy_cli_format_by_ending(const char *path) {
    for (size_t i = 0; i < EDDY_FORMAT_COUNT; i++) {
        if (has_ending(path, eddy_cli_formats[i].endings))
            return (eddy_cli_format)i;
    }
    return EDDY_FORMAT_UNKNOWN;
}

// A column's name could start like a mark. But text has no zero byte nearby, unless it is UTF-16,
// and a file that is cut short should still be called damaged.
eddy_cli_format eddy_cli_format_by_marks(eddy_bytes head, const uint8_t tail[4]) {
    bool is_binary = memchr(head.data, 0, head.size) != NULL;
    if (starts_with(head, "VTXF") && (is_binary || memcmp(tail, "VTXF", 4) == 0))
        return EDDY_FORMAT_VORTEX;
    if (starts_with(head, "PAR1") && (is_binary || memcmp(tail, "PAR1", 4) == 0))
        return EDDY_FORMAT_PARQUET;
    if (starts_with(head, "ARROW1") && is_binary)
        return EDDY_FORMAT_ARROW_FILE;
    return starts_with(head, "\xff\xff\xff\xff") ? EDDY_FORMAT_ARROW_STREAM : EDDY_FORMAT_UNKNOWN;
}

// Passes over white space, byte order marks, and the zeros of UTF-16.
static uint8_t take_token(eddy_bytes head, size_t *at) {
    while (*at < head.size) {
        uint8_t byte = head.data[(*at)++];
        if (byte > ' ' && (byte < 0x80 || *at > 3))
            return byte;
    }
    return 0;
}

eddy_cli_format eddy_cli_guess_text_format(eddy_bytes head) {
    size_t at = 0;
    uint8_t first = take_token(head, &at);
    uint8_t second = take_token(head, &at);
    if (first == '{' && (second == '"' || second == '}'))
        return EDDY_FORMAT_JSON_LINES;
    return first == '[' && (second == '{' || second == ']') ? EDDY_FORMAT_JSON : EDDY_FORMAT_CSV;
}

int eddy_cli_refuse_foreign(const char *name, eddy_bytes head, bool trusts_ending) {
    for (size_t i = 0; i < sizeof FOREIGN_FORMATS / sizeof *FOREIGN_FORMATS; i++) {
        const foreign_format *format = &FOREIGN_FORMATS[i];
        if (!starts_with(head, format->mark) &&
            !(trusts_ending && has_ending(name, format->endings)))
            continue;
        if (format->unpacker == NULL)
            return eddy_cli_fail(EDDY_EXIT_FAILURE, "%s is %s; %s", name, format->title,
                                 format->advice);
        return eddy_cli_fail(EDDY_EXIT_FAILURE,
                             "%s is compressed with %s; unpack it on the way in: %s FILE | eddy "
                             "convert - OUT",
                             name, format->title, format->unpacker);
    }
    return EDDY_EXIT_SUCCESS;
}

int eddy_cli_check_hooks(const eddy_cli_job *job, const char *name, eddy_cli_format format) {
    if (job->hooks != NULL || !eddy_cli_formats[format].needs_hooks)
        return EDDY_EXIT_SUCCESS;
    return eddy_cli_fail(EDDY_EXIT_FAILURE,
                         "%s: %s needs the eddy command that comes with the Python package; in "
                         "Eddy's source folder, run: pip install '.[arrow]'",
                         name, eddy_cli_formats[format].title);
}
