// What a subcommand is. Each has a file of its own, and a line in the table in cli.c.
#pragma once

#include "eddy/eddy.h"

enum {
    EDDY_EXIT_SUCCESS = 0,
    EDDY_EXIT_FAILURE = 1, // Bad data, or I/O.
    EDDY_EXIT_USAGE = 2,
    EDDY_CLI_MAX_FLAGS = 24
};

typedef struct eddy_cli_flag {
    const char *name;  // With its dashes.
    const char *value; // What the help calls its value; NULL if it takes none.
    const char *help;
} eddy_cli_flag;

typedef struct eddy_cli_arguments {
    // In the order of the command's flags: NULL if absent, and "" for one that takes no value.
    const char *values[EDDY_CLI_MAX_FLAGS];
    char **operands;
    size_t operand_count;
    bool wants_help;
} eddy_cli_arguments;

typedef struct eddy_cli_command {
    const char *name;
    const char *operands;
    const char *summary;
    eddy_cli_flag flags[EDDY_CLI_MAX_FLAGS + 1]; // Up to the first without a name.
    const char *examples;
    // Returns the exit status, having reported any failure.
    int (*run)(eddy_context *context, const eddy_cli_arguments *arguments);
} eddy_cli_command;

extern const eddy_cli_command eddy_cli_query;
extern const eddy_cli_command eddy_cli_convert;
extern const eddy_cli_command eddy_cli_inspect;
extern const eddy_cli_command eddy_cli_verify;
