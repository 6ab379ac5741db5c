// Reading the command line.
#pragma once

#include "command.h"

// Sorts `words` into flags and operands, which it moves to the front. Returns an exit status.
int eddy_cli_parse(eddy_cli_arguments *out, const eddy_cli_command *command, char **words,
                   size_t count);
void eddy_cli_free_arguments(eddy_cli_arguments *arguments);

// Where `word`, in any case, is among choices with a space between each two; or SIZE_MAX.
size_t eddy_cli_find_choice(const char *choices, const char *word);

// Reports a word that is not among them. Returns an exit status.
int eddy_cli_check_choice(const char *what, const char *choices, const char *word);

// Takes decimal digits off the front of `*text`. False if there are none, or they pass 64 bits.
bool eddy_cli_take_number(uint64_t *out, const char **text);

// Each reads a flag's value, and leaves `*out` alone if there is none. They return an exit status.
int eddy_cli_get_number(uint64_t *out, const eddy_cli_job *job, eddy_cli_flag_id flag,
                        uint64_t least, uint64_t most);
int eddy_cli_get_size(size_t *out, const eddy_cli_job *job, eddy_cli_flag_id flag);
int eddy_cli_get_character(char *out, const eddy_cli_job *job, eddy_cli_flag_id flag);

// Reports any of these flags, which would have no effect, as being only for `use`. Returns an exit
// status.
int eddy_cli_refuse_flags(const eddy_cli_job *job, const eddy_cli_flag_id *flags, const char *use);

// The search for the name that a mistyped one was meant to be.
typedef struct eddy_cli_guess {
    const char *typed; // Up to its end or an "=".
    const char *best;  // NULL until a name comes close.
    size_t distance;
} eddy_cli_guess;

void eddy_cli_consider(eddy_cli_guess *guess, const char *name);

// Reports an unknown `what`, with the guess or else with `advice`. Returns the exit status.
int eddy_cli_fail_unknown(const char *what, const eddy_cli_guess *guess, const char *advice);
