// The help, and the words that the manual shares with it.
#pragma once

#include "command.h"
#include "display.h"

extern const char eddy_cli_about[];
extern const char eddy_cli_exit_statuses[];

// A flag's names and value, as in "-o, --output FILE"; and its help, with its choices.
void eddy_cli_append_flag_usage(eddy_cli_text *text, const eddy_cli_flag *flag);
void eddy_cli_append_flag_help(eddy_cli_text *text, const eddy_cli_flag *flag);

void eddy_cli_append_usage(eddy_cli_text *text, const eddy_cli_command *command);

// Both are wrapped for the terminal.
eddy_cli_text eddy_cli_overview(void);
eddy_cli_text eddy_cli_help(const eddy_cli_command *command);
