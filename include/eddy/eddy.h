/// All of Eddy's public API. Its conventions are stated in status.h.
#ifndef EDDY_EDDY_H
#define EDDY_EDDY_H

#include "eddy/aggregate.h"
#include "eddy/array.h"
#include "eddy/arrow.h"
#include "eddy/arrow_writer.h"
#include "eddy/bound.h"
#include "eddy/cancel.h"
#include "eddy/compress.h"
#include "eddy/compute.h"
#include "eddy/compute_nested.h"
#include "eddy/compute_text.h"
#include "eddy/compute_time.h"
#include "eddy/context.h"
#include "eddy/dtype.h"
#include "eddy/encoding.h"
#include "eddy/expr.h"
#include "eddy/file.h"
#include "eddy/inspect.h"
#include "eddy/ipc.h"
#include "eddy/metadata.h"
#include "eddy/row_function.h"
#include "eddy/scalar.h"
#include "eddy/scan.h"
#include "eddy/source.h"
#include "eddy/statistics.h"
#include "eddy/status.h"
#include "eddy/text.h"
#include "eddy/text_reader.h"
#include "eddy/writer.h"

#endif
