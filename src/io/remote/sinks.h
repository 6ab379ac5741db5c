// Sinks that upload. Each takes over `address`, on failure too.
#pragma once

#include "io/remote/address.h"
#include "io/sink.h"

// A small object is one PUT. A larger one goes in parts while it is written, and its upload is
// aborted unless it is committed.
eddy_status eddy_sink_open_s3(eddy_sink **out, eddy_address *address, eddy_error *err);

// One PUT, at the commit. That must state its length, so the bytes wait in a temporary file.
eddy_status eddy_sink_open_web(eddy_sink **out, eddy_address *address, eddy_error *err);
