// The formats of tables, and telling them from a file's name or first bytes.
#pragma once

#include "command.h"

typedef enum eddy_cli_format {
    EDDY_FORMAT_UNKNOWN = 0,
    EDDY_FORMAT_TABLE,
    EDDY_FORMAT_VORTEX,
    EDDY_FORMAT_CSV,
    EDDY_FORMAT_TSV,
    EDDY_FORMAT_JSON_LINES,
    EDDY_FORMAT_JSON,
    EDDY_FORMAT_PARQUET,
    EDDY_FORMAT_ARROW_FILE,
    EDDY_FORMAT_ARROW_STREAM,
    EDDY_FORMAT_COUNT
} eddy_cli_format;

typedef struct eddy_cli_format_facts {
    const char *name;    // As flags spell it.
    const char *title;   // As messages do.
    const char *endings; // With a space between each two.
    bool is_text;
    bool is_delimited;
    bool needs_hooks;
} eddy_cli_format_facts;

extern const eddy_cli_format_facts eddy_cli_formats[EDDY_FORMAT_COUNT];

// Each gives EDDY_FORMAT_UNKNOWN if it cannot tell. `name` may be NULL.
eddy_cli_format eddy_cli_format_named(const char *name);
eddy_cli_format eddy_cli_format_by_ending(const char *path);

// What the first bytes, and the last four, prove about a file.
eddy_cli_format eddy_cli_format_by_marks(eddy_bytes head, const uint8_t tail[4]);

// JSON, or else CSV.
eddy_cli_format eddy_cli_guess_text_format(eddy_bytes head);

// Reports a file that is compressed, or in a format that the command lacks, with what to do. The
// name alone counts only if `trusts_ending`. Returns an exit status.
int eddy_cli_refuse_foreign(const char *name, eddy_bytes head, bool trusts_ending);

// Reports a format that needs hooks, if there are none. Returns an exit status.
int eddy_cli_check_hooks(const eddy_cli_job *job, const char *name, eddy_cli_format format);
