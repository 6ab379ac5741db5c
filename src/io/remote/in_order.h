// Reading a remote source from its start to its end, with the next blocks already on their way.
#pragma once

#include "io/source.h"

// Takes over `remote`, on failure too. One thread at a time may read the result.
eddy_status eddy_source_wrap_in_order(eddy_source **out, eddy_source *remote, eddy_error *err);
