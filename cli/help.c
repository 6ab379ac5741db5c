#include "help.h"

#include <stdlib.h>
#include <string.h>

#include "streams.h"

enum {
    LEAST_WIDTH = 40,
    USUAL_WIDTH = 80,
    MOST_WIDTH = 100,
    COMMAND_INDENT = 14,
    FLAG_INDENT = 24
};

const char eddy_cli_about[] = "query, convert and check Vortex files";
const char eddy_cli_exit_statuses[] = "0 for success, 1 for bad data or I/O, 2 for bad usage.";

void eddy_cli_append_flag_usage(eddy_cli_text *text, const eddy_cli_flag *flag) {
    if (flag->short_name != NULL)
        eddy_cli_append_format(text, "%s, ", flag->short_name);
    eddy_cli_append_string(text, flag->name);
    if (flag->value != NULL)
        eddy_cli_append_format(text, " %s", flag->value);
}

void eddy_cli_append_flag_help(eddy_cli_text *text, const eddy_cli_flag *flag) {
    eddy_cli_append_string(text, flag->help);
    if (flag->choices != NULL) {
        eddy_cli_append_string(text, ": ");
        eddy_cli_append_choices(text, flag->choices);
    }
}

void eddy_cli_append_usage(eddy_cli_text *text, const eddy_cli_command *command) {
    eddy_cli_append_format(text, "eddy %s%s%s%s", command->name,
                           command->operands[0] != '\0' ? " " : "", command->operands,
                           command->sections != NULL ? " [OPTIONS]" : "");
}

static size_t line_width(void) {
    size_t width = eddy_cli_terminal_width();
    if (width == 0)
        return USUAL_WIDTH;
    if (width < LEAST_WIDTH)
        return LEAST_WIDTH;
    return width < MOST_WIDTH ? width : MOST_WIDTH;
}

// Ends a line that has `column` characters with `words`, which are ASCII and start at `indent`.
static void append_wrapped(eddy_cli_text *text, eddy_bytes words, size_t column, size_t indent) {
    size_t width = line_width();
    bool must_break = column > 0 && column + 2 > indent;
    for (size_t at = 0; at < words.size;) {
        const uint8_t *space = memchr(words.data + at, ' ', words.size - at);
        size_t size = space != NULL ? (size_t)(space - words.data) - at : words.size - at;
        if (must_break || (column > indent && column + 1 + size > width)) {
            eddy_cli_append_string(text, "\n");
            column = 0;
        }
        size_t gap = column > indent ? 1 : indent - column;
        eddy_cli_append_repeated(text, " ", gap);
        eddy_cli_append(text, words.data + at, size);
        column += gap + size;
        at += size + 1;
        must_break = false;
    }
    eddy_cli_append_string(text, "\n");
}

static void append_entry(eddy_cli_text *text, const char *name, const char *meaning) {
    eddy_cli_append_format(text, "  %s", name);
    append_wrapped(text, eddy_bytes_of(meaning), 2 + strlen(name), COMMAND_INDENT);
}

eddy_cli_text eddy_cli_overview(void) {
    eddy_cli_text text = {0};
    eddy_cli_append_format(&text, "eddy: %s\n\nUsage: eddy COMMAND [ARGUMENTS]\n\nCommands:\n",
                           eddy_cli_about);
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        append_entry(&text, eddy_cli_commands[i]->name, eddy_cli_commands[i]->summary);
    eddy_cli_append_string(&text, "\nOptions:\n");
    append_entry(&text, "--help", "Show this help; after a command, show its options and examples");
    append_entry(&text, "--version", "Show the version");
    eddy_cli_append_string(&text, "\nExamples:\n"
                                  "  eddy convert trips.csv trips.vortex\n"
                                  "  eddy query trips.vortex --where \"fare > 100\" --limit 10\n"
                                  "\nExit status:\n");
    append_wrapped(&text, eddy_bytes_of(eddy_cli_exit_statuses), 0, 2);
    return text;
}

static void append_section(eddy_cli_text *text, const eddy_cli_section *section) {
    eddy_cli_append_format(text, "\n%s:\n", section->title);
    for (const eddy_cli_flag_id *id = section->flags; *id != EDDY_FLAG_END; id++) {
        size_t start = text->size;
        eddy_cli_append_string(text, "  ");
        eddy_cli_append_flag_usage(text, &eddy_cli_flags[*id]);
        eddy_cli_text help = {0};
        eddy_cli_append_flag_help(&help, &eddy_cli_flags[*id]);
        append_wrapped(text, (eddy_bytes){help.data, help.size}, text->size - start, FLAG_INDENT);
        text->is_short |= help.is_short;
        free(help.data);
    }
}

eddy_cli_text eddy_cli_help(const eddy_cli_command *command) {
    eddy_cli_text text = {0};
    append_wrapped(&text, eddy_bytes_of(command->summary), 0, 0);
    eddy_cli_append_string(&text, "\nUsage: ");
    eddy_cli_append_usage(&text, command);
    eddy_cli_append_string(&text, "\n");
    for (const char *line = command->description; *line != '\0'; line = strchr(line, '\n') + 1) {
        eddy_cli_append_string(&text, "\n");
        append_wrapped(&text, (eddy_bytes){(const uint8_t *)line, strcspn(line, "\n")}, 0, 0);
    }
    for (size_t i = 0; command->sections != NULL && command->sections[i].title != NULL; i++)
        append_section(&text, &command->sections[i]);
    eddy_cli_append_string(&text, "\nExamples:\n");
    for (const char *line = command->examples; *line != '\0'; line = strchr(line, '\n') + 1)
        eddy_cli_append_format(&text, "  %.*s\n", (int)strcspn(line, "\n"), line);
    return text;
}
