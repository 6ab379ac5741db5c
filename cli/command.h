// What a subcommand is. Each has a file of its own, and a line in the table in cli.c.
#pragma once

#include "cli.h"
#include "flags.h"

enum {
    EDDY_EXIT_SUCCESS = 0,
    EDDY_EXIT_FAILURE = 1, // Bad data, or I/O.
    EDDY_EXIT_USAGE = 2,
};

// The values of a flag that can repeat.
typedef struct eddy_cli_values {
    char **items;
    size_t count;
} eddy_cli_values;

typedef struct eddy_cli_arguments {
    const char *values[EDDY_FLAG_COUNT]; // NULL if absent, and "" for one that takes no value.
    eddy_cli_values repeats[EDDY_FLAG_COUNT];
    char **operands;
    size_t operand_count;
    bool wants_help;
} eddy_cli_arguments;

// What a command works with.
typedef struct eddy_cli_job {
    eddy_cli_arguments arguments;
    eddy_context *context;
    const eddy_cli_hooks *hooks; // May be NULL.
    unsigned threads;
    size_t memory_limit; // 0 if there is none.
    eddy_file_options file_options;
} eddy_cli_job;

static inline bool eddy_cli_has(const eddy_cli_job *job, eddy_cli_flag_id flag) {
    return job->arguments.values[flag] != NULL;
}

typedef struct eddy_cli_section {
    const char *title;
    const eddy_cli_flag_id *flags; // Up to EDDY_FLAG_END.
} eddy_cli_section;

typedef struct eddy_cli_command {
    const char *name;
    const char *operands;
    const char *choices; // If set, the only operands, as a flag has them. Otherwise they are files.
    const char *summary;
    const char *description;          // Paragraphs, each on one line.
    const eddy_cli_section *sections; // Up to the first without a title.
    const char *examples;             // A command on each line.
    // Returns the exit status, having reported any failure.
    int (*run)(const eddy_cli_job *job);
} eddy_cli_command;

extern const eddy_cli_command eddy_cli_query;
extern const eddy_cli_command eddy_cli_convert;
extern const eddy_cli_command eddy_cli_inspect;
extern const eddy_cli_command eddy_cli_verify;
extern const eddy_cli_command eddy_cli_completion;
extern const eddy_cli_command eddy_cli_manual;

extern const eddy_cli_command *const eddy_cli_commands[]; // Up to a NULL.

// The command's flag at `index`, through all of its sections; EDDY_FLAG_END after the last.
eddy_cli_flag_id eddy_cli_flag_at(const eddy_cli_command *command, size_t index);
