#include "io/remote/aws_profile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "io/os_error.h"
#include "io/remote/texts.h"

enum {
    LINE_CAPACITY = 16 << 10 // A session token takes a few thousand bytes.
};

typedef struct profile_reader {
    eddy_aws_profile *profile;
    eddy_arena *arena;
    const char *name;
    bool is_config; // There a section is "[profile NAME]", but for the default one.
    bool is_in_profile;
    bool is_in_other_service; // In a block such as "dynamodb =", whose lines are indented.
    eddy_aws_keys keys;       // Of this file alone, since keys from two do not go together.
    eddy_error *err;
} profile_reader;

static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t size = strlen(text);
    while (size > 0 && strchr(" \t\r\n", text[size - 1]) != NULL)
        text[--size] = '\0';
    return text;
}

static void enter_section(profile_reader *reader, char *title) {
    title[strcspn(title, "]")] = '\0';
    title = trim(title);
    bool is_profile = !reader->is_config || strcmp(title, "default") == 0;
    if (reader->is_config && strncmp(title, "profile ", strlen("profile ")) == 0) {
        title = trim(title + strlen("profile "));
        is_profile = true;
    }
    reader->is_in_profile = is_profile && strcmp(title, reader->name) == 0;
    reader->is_in_other_service = false;
    reader->profile->exists |= reader->is_in_profile;
}

static eddy_status take_setting(profile_reader *reader, const char *key, const char *value) {
    static const char *const DELEGATIONS[] = {"role_arn", "sso_session", "sso_start_url",
                                              "credential_process"};
    eddy_aws_profile *profile = reader->profile;
    for (size_t i = 0; i < EDDY_COUNT_OF(DELEGATIONS); i++) {
        if (strcasecmp(key, DELEGATIONS[i]) == 0)
            profile->delegation = DELEGATIONS[i];
    }
    if (strcasecmp(key, "addressing_style") == 0)
        profile->is_virtual_hosted = strcmp(value, "virtual") == 0;

    const struct {
        const char *key;
        const char **text;
    } texts[] = {
        {"aws_access_key_id", &reader->keys.id},    {"aws_secret_access_key", &reader->keys.secret},
        {"aws_session_token", &reader->keys.token}, {"region", &profile->region},
        {"endpoint_url", &profile->endpoint},       {"ca_bundle", &profile->ca_bundle},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(texts); i++) {
        if (strcasecmp(key, texts[i].key) != 0)
            continue;
        *texts[i].text = eddy_arena_text(reader->arena, eddy_bytes_of(value));
        if (*texts[i].text == NULL)
            return eddy_fail_memory(reader->err);
    }
    return EDDY_OK;
}

static eddy_status read_line(profile_reader *reader, char *line) {
    bool is_indented = line[0] == ' ' || line[0] == '\t';
    line = trim(line);
    if (line[0] == '[') {
        enter_section(reader, line + 1);
        return EDDY_OK;
    }
    char *equals = strchr(line, '=');
    if (!reader->is_in_profile || equals == NULL || line[0] == '#' || line[0] == ';')
        return EDDY_OK;
    *equals = '\0';
    const char *key = trim(line);
    const char *value = trim(equals + 1);
    if (!is_indented)
        reader->is_in_other_service = value[0] == '\0' && strcmp(key, "s3") != 0;
    if (value[0] == '\0' || reader->is_in_other_service)
        return EDDY_OK;
    return take_setting(reader, key, value);
}

static eddy_status read_file(profile_reader reader, const char *variable, const char *usual_name) {
    const char *path = secure_getenv(variable);
    const char *home = secure_getenv("HOME");
    if (path == NULL && home == NULL)
        return EDDY_OK;
    if (path == NULL)
        path = eddy_text_format(reader.arena, "%s/.aws/%s", home, usual_name);
    else if (home != NULL && strncmp(path, "~/", 2) == 0)
        path = eddy_text_format(reader.arena, "%s%s", home, path + 1);
    if (path == NULL)
        return eddy_fail_memory(reader.err);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        // A service often keeps a HOME that it may not look into.
        bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == EACCES;
        return is_absent ? EDDY_OK : eddy_fail_os(reader.err, errno, "open", path);
    }
    eddy_status status = EDDY_OK;
    char line[LINE_CAPACITY];
    while (status == EDDY_OK && fgets(line, sizeof line, file) != NULL)
        status = read_line(&reader, line);
    (void)fclose(file);
    if (reader.keys.id != NULL || reader.keys.secret != NULL)
        reader.profile->keys = reader.keys;
    return status;
}

eddy_status eddy_aws_profile_read(eddy_aws_profile *out, eddy_arena *arena, const char *name,
                                  eddy_error *err) {
    *out = (eddy_aws_profile){0};
    profile_reader reader = {
        .profile = out, .arena = arena, .name = name, .is_config = true, .err = err};
    EDDY_TRY(read_file(reader, "AWS_CONFIG_FILE", "config"));
    reader.is_config = false;
    return read_file(reader, "AWS_SHARED_CREDENTIALS_FILE", "credentials");
}
