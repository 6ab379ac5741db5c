// The field numbers of the ScalarValue message.
#pragma once

enum {
    VALUE_NULL = 1,
    VALUE_BOOL,
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_F32,
    VALUE_F64,
    VALUE_STRING,
    VALUE_BYTES,
    VALUE_LIST,
    VALUE_F16,
    VALUE_VARIANT,
    VALUE_UNION,
};
