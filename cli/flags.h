// Every flag of every command. Parsing, the help, the manual and completion all read this table.
#pragma once

#include <stdbool.h>

typedef enum eddy_cli_flag_id {
    EDDY_FLAG_END = 0, // Ends a list of flags.

    EDDY_FLAG_SELECT,
    EDDY_FLAG_WHERE,
    EDDY_FLAG_ROWS,
    EDDY_FLAG_LIMIT,
    EDDY_FLAG_ROW_INDEX,
    EDDY_FLAG_FORMAT,
    EDDY_FLAG_OUTPUT,
    EDDY_FLAG_EXPLAIN,
    EDDY_FLAG_NO_PARTITIONS,
    EDDY_FLAG_NO_PRUNING,
    EDDY_FLAG_FROM,
    EDDY_FLAG_TO,
    EDDY_FLAG_JSON,

    EDDY_FLAG_THREADS,
    EDDY_FLAG_MEMORY_LIMIT,
    EDDY_FLAG_EXPANSION_LIMIT,
    EDDY_FLAG_QUIET,
    EDDY_FLAG_NO_SYNC,
    EDDY_FLAG_NO_CHECKSUMS,
    EDDY_FLAG_COMPACT,
    EDDY_FLAG_OLDEST_READER,

    EDDY_FLAG_DELIMITER,
    EDDY_FLAG_NO_HEADER,
    EDDY_FLAG_NULL_VALUE,
    EDDY_FLAG_OUTPUT_DELIMITER,
    EDDY_FLAG_SPREADSHEET,

    EDDY_FLAG_COLUMN_TYPE,
    EDDY_FLAG_ENCODING,
    EDDY_FLAG_MAX_ROW_BYTES,
    EDDY_FLAG_HEADER,
    EDDY_FLAG_SKIP_ROWS,
    EDDY_FLAG_QUOTE,
    EDDY_FLAG_NO_QUOTE,
    EDDY_FLAG_ESCAPE,
    EDDY_FLAG_DECIMAL_MARK,
    EDDY_FLAG_DATE_ORDER,
    EDDY_FLAG_KEEP_EMPTY_ROWS,
    EDDY_FLAG_NO_KEEP_EMPTY_ROWS,
    EDDY_FLAG_TRIM,
    EDDY_FLAG_NO_TRIM,
    EDDY_FLAG_PAD_ROWS,
    EDDY_FLAG_ALL_TEXT,

    EDDY_FLAG_COUNT
} eddy_cli_flag_id;

typedef struct eddy_cli_flag {
    const char *name;  // With its dashes.
    const char *value; // What the help calls its value; NULL if it takes none. FILE is completed.
    const char *help;
    const char *choices;    // If set, the only values, with a space between each two.
    const char *short_name; // Such as "-o", or NULL.
    bool can_repeat;
    eddy_cli_flag_id opposite; // One that cannot be given with it.
} eddy_cli_flag;

extern const eddy_cli_flag eddy_cli_flags[EDDY_FLAG_COUNT];
