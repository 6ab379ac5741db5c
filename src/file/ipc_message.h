// The messages of an IPC stream: a u32 size, a flatbuffer of that size, and then a body.
#pragma once

// The slots of the Message table, and of the ArrayMessage table within it.
enum {
    EDDY_IPC_VERSION_SLOT,
    EDDY_IPC_TAG_SLOT,
    EDDY_IPC_HEADER_SLOT,
    EDDY_IPC_BODY_SIZE_SLOT
};
enum {
    EDDY_IPC_ROW_COUNT_SLOT,
    EDDY_IPC_ENCODINGS_SLOT
};

typedef enum eddy_ipc_tag {
    EDDY_IPC_ARRAY = 1,
    EDDY_IPC_BUFFER = 2,
    EDDY_IPC_DTYPE = 3
} eddy_ipc_tag;
