// A profile in AWS's credentials and config files.
#pragma once

#include "base/arena.h"

typedef struct eddy_aws_keys {
    const char *id;
    const char *secret;
    const char *token;
} eddy_aws_keys;

// A text that the profile lacks is NULL.
typedef struct eddy_aws_profile {
    bool exists;
    eddy_aws_keys keys;
    const char *region;
    const char *endpoint;
    const char *ca_bundle;
    bool is_virtual_hosted;
    const char *delegation; // A setting by which its keys must be fetched, such as "role_arn".
} eddy_aws_profile;

// A file that is not there has no profiles. The texts live in `arena`.
eddy_status eddy_aws_profile_read(eddy_aws_profile *out, eddy_arena *arena, const char *name,
                                  eddy_error *err);
