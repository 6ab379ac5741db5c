// `eddy completion`: scripts that complete commands, flags and their values. The texts that go into
// them have no single quote, bracket or backslash.
#include <string.h>
#include <strings.h>

#include "arguments.h"
#include "streams.h"

static const char BASH_START[] =
    "# Completion of the eddy command, for bash.\n"
    "_eddy() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command=${COMP_WORDS[1]} flags= choices=\n"
    "    # Bash splits --flag=value into three words.\n"
    "    if [[ $word == = ]]; then\n"
    "        word=\n"
    "    elif [[ $before == = ]]; then\n"
    "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    ((COMP_CWORD > 1)) || command=help\n"
    "    case $command in\n";

// With no reply, bash completes the names of files, unless that is turned off.
static const char BASH_END[] =
    "    *) [[ $word == -* ]] && choices=\"$flags --help\" ;;\n"
    "    esac\n"
    "    [[ -z $choices ]] || compopt +o default +o bashdefault 2>/dev/null\n"
    "    COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n"
    "}\n"
    "complete -o default -o bashdefault -F _eddy eddy\n";

// It works both from a folder of $fpath, and when it is sourced.
static const char ZSH_END[] = "    esac\n"
                              "}\n"
                              "if [[ $funcstack[1] == _eddy ]]; then\n"
                              "    _eddy \"$@\"\n"
                              "else\n"
                              "    compdef _eddy eddy\n"
                              "fi\n";

// NULL after the last.
static const eddy_cli_flag *flag_at(const eddy_cli_command *command, size_t index) {
    eddy_cli_flag_id id = eddy_cli_flag_at(command, index);
    return id != EDDY_FLAG_END ? &eddy_cli_flags[id] : NULL;
}

static bool takes_file(const eddy_cli_flag *flag) {
    return flag->value != NULL && strcmp(flag->value, "FILE") == 0;
}

static void append_command_names(eddy_cli_text *script) {
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        eddy_cli_append_format(script, i > 0 ? " %s" : "%s", eddy_cli_commands[i]->name);
}

// A lone space is a list of choices that offers nothing, not even files.
static const char *bash_choices(const char *choices) {
    return choices != NULL && choices[0] != '\0' ? choices : " ";
}

static void append_bash(eddy_cli_text *script) {
    eddy_cli_append_string(script, BASH_START);
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++) {
        const eddy_cli_command *command = eddy_cli_commands[i];
        eddy_cli_append_format(script, "    %s) flags='", command->name);
        for (size_t k = 0; flag_at(command, k) != NULL; k++)
            eddy_cli_append_format(script, k > 0 ? " %s" : "%s", flag_at(command, k)->name);
        eddy_cli_append_format(script, "' choices='%s' ;;\n",
                               command->choices != NULL ? bash_choices(command->choices) : "");
    }
    eddy_cli_append_string(script, "    help) flags=--version choices='");
    append_command_names(script);
    eddy_cli_append_string(script, "' ;;\n    esac\n    case $before in\n");
    for (size_t id = 0; id < EDDY_FLAG_COUNT; id++) {
        const eddy_cli_flag *flag = &eddy_cli_flags[id];
        if (flag->value != NULL && !takes_file(flag))
            eddy_cli_append_format(script, "    %s) choices='%s' ;;\n", flag->name,
                                   bash_choices(flag->choices));
    }
    eddy_cli_append_string(script, BASH_END);
}

static void append_zsh_flag(eddy_cli_text *script, const eddy_cli_flag *flag, const char *name) {
    bool takes_equals = flag->value != NULL && name == flag->name;
    eddy_cli_append_format(script, "            '%s%s%s[%s]", flag->can_repeat ? "*" : "", name,
                           takes_equals ? "=" : "", flag->help);
    if (flag->choices != NULL)
        eddy_cli_append_format(script, ":%s:(%s)", flag->value, flag->choices);
    else if (flag->value != NULL)
        eddy_cli_append_format(script, ":%s:%s", flag->value, takes_file(flag) ? "_files" : " ");
    eddy_cli_append_string(script, "' \\\n");
}

static void append_zsh_command(eddy_cli_text *script, const eddy_cli_command *command) {
    eddy_cli_append_format(script, "    %s)\n        _arguments -S \\\n", command->name);
    for (size_t i = 0; flag_at(command, i) != NULL; i++) {
        const eddy_cli_flag *flag = flag_at(command, i);
        append_zsh_flag(script, flag, flag->name);
        if (flag->short_name != NULL)
            append_zsh_flag(script, flag, flag->short_name);
    }
    eddy_cli_append_string(script, "            '--help[Show the options and examples]'");
    if (command->choices == NULL)
        eddy_cli_append_string(script, " '*:file:_files'");
    else if (command->choices[0] != '\0')
        eddy_cli_append_format(script, " '1:%s:(%s)'", command->operands, command->choices);
    eddy_cli_append_string(script, " ;;\n");
}

static void append_zsh(eddy_cli_text *script) {
    eddy_cli_append_string(script, "#compdef eddy\n_eddy() {\n    local -a subcommands=(\n");
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        eddy_cli_append_format(script, "        '%s:%s'\n", eddy_cli_commands[i]->name,
                               eddy_cli_commands[i]->summary);
    eddy_cli_append_string(script,
                           "    )\n"
                           "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                           "        _describe command subcommands || compadd -- --help --version\n"
                           "        return\n"
                           "    fi\n"
                           "    shift words\n"
                           "    ((CURRENT--))\n"
                           "    case $words[1] in\n");
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++)
        append_zsh_command(script, eddy_cli_commands[i]);
    eddy_cli_append_string(script, ZSH_END);
}

static void start_fish_rule(eddy_cli_text *script, const char *command) {
    eddy_cli_append_format(script, "complete -c eddy -n '__fish_seen_subcommand_from %s'", command);
}

static void append_fish_flag(eddy_cli_text *script, const eddy_cli_flag *flag) {
    eddy_cli_append_format(script, " -l %s", flag->name + 2);
    if (flag->short_name != NULL)
        eddy_cli_append_format(script, " -s %s", flag->short_name + 1);
    if (flag->value != NULL)
        eddy_cli_append_string(script, takes_file(flag) ? " -r" : " -x");
    if (flag->choices != NULL)
        eddy_cli_append_format(script, " -a '%s'", flag->choices);
    eddy_cli_append_format(script, " -d '%s'\n", flag->help);
}

static void append_fish(eddy_cli_text *script) {
    eddy_cli_append_string(
        script, "# Completion of the eddy command, for fish.\n"
                "complete -c eddy -l help -d 'Show the help'\n"
                "complete -c eddy -n __fish_use_subcommand -l version -d 'Show the version'\n");
    for (size_t i = 0; eddy_cli_commands[i] != NULL; i++) {
        const eddy_cli_command *command = eddy_cli_commands[i];
        eddy_cli_append_format(script,
                               "complete -c eddy -n __fish_use_subcommand -f -a %s -d '%s'\n",
                               command->name, command->summary);
        if (command->choices != NULL) {
            start_fish_rule(script, command->name);
            eddy_cli_append_format(script, " -f -a '%s'\n", command->choices);
        }
        for (size_t k = 0; flag_at(command, k) != NULL; k++) {
            start_fish_rule(script, command->name);
            append_fish_flag(script, flag_at(command, k));
        }
    }
}

static int run_completion(const eddy_cli_job *job) {
    if (job->arguments.operand_count != 1)
        return eddy_cli_fail(EDDY_EXIT_USAGE, "completion needs a SHELL: bash, zsh or fish");
    const char *shell = job->arguments.operands[0];
    int status = eddy_cli_check_choice("SHELL", eddy_cli_completion.choices, shell);
    if (status != EDDY_EXIT_SUCCESS)
        return status;
    eddy_cli_text script = {0};
    if (strcasecmp(shell, "bash") == 0)
        append_bash(&script);
    else if (strcasecmp(shell, "zsh") == 0)
        append_zsh(&script);
    else
        append_fish(&script);
    return eddy_cli_print(&script);
}

const eddy_cli_command eddy_cli_completion = {
    .name = "completion",
    .operands = "SHELL",
    .choices = "bash zsh fish",
    .summary = "Print a completion script for bash, zsh or fish",
    .description = "Load it when the shell starts. After cmake --install there is no need to.\n",
    .examples = "source <(eddy completion bash)\n"
                "eddy completion zsh > _eddy\n"
                "eddy completion fish > eddy.fish\n",
    .run = run_completion,
};
