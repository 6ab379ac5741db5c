/// Eddy: Vortex files, compressed arrays and lazy compute. This header includes all the others.
///
/// Start with examples/first.c, which makes a context, opens a file and scans it, and then
/// examples/arrays.c, which computes and writes. docs/embedding.md is the guide for engines.
///
/// | To                              | Read                                                     |
/// |---------------------------------|----------------------------------------------------------|
/// | begin                           | context.h, status.h                                      |
/// | read a file, or many as one     | file.h, scan.h, paths.h, storage.h (URLs), metadata.h    |
/// | write a file                    | writer.h                                                 |
/// | pass data in and out            | arrow.h, array.h, dtype.h, scalar.h, bytes.h             |
/// | compute with SQL                | expr.h                                                   |
/// | compute call by call            | compute.h, compute_*.h, aggregate.h, compress.h          |
/// | read or write CSV, JSON or IPC  | text_reader.h, text_writer.h, ipc.h, output_file.h       |
/// | do the I/O, or plan the work    | source.h, statistics.h, planning.h, bound.h, cancel.h    |
/// | look inside a file, or check it | inspect.h                                                |
/// | add a function or an encoding   | row_function.h, encoding.h                               |
///
/// These rules hold wherever a declaration does not say otherwise.
///
/// - Errors. A function that can fail returns an eddy_status, and takes an eddy_error last, which
///   may be NULL. Any of them can give EDDY_ENOMEM, and any that works for long EDDY_ECANCELED.
/// - Outputs come first. You own what you get through `out`, and drop it with the release function
///   of its type, which accepts NULL. After a failure an output handle is NULL.
/// - Getters lend: what they return lasts as long as the object asked. A retain function makes it
///   yours, and returns its argument.
/// - Inputs are borrowed, and are not NULL. An object retains what it needs of them, its context
///   too, so you can release things in any order.
/// - A `release` callback that you hand over is called exactly once: when Eddy is done with its
///   `user`, or before the call returns if that fails. Only a wrong `struct_size` can hide it.
/// - Options may be NULL for all the defaults. Otherwise zero the struct, which is each member's
///   default, and set `struct_size`. Without that the call fails with EDDY_EINVAL.
/// - Where zero or an empty list is not the default, the member comes with a `has_` flag. Setting
///   the member without its flag is EDDY_EINVAL. An empty list may be NULL.
/// - Threads. Whatever can be retained may be used from any number of threads at once. Other
///   handles are for one thread at a time.
/// - Names and SQL are UTF-8. Rows count from 0, and a range leaves out its end.
#ifndef EDDY_EDDY_H
#define EDDY_EDDY_H

#include "eddy/aggregate.h"
#include "eddy/array.h"
#include "eddy/arrow.h"
#include "eddy/bound.h"
#include "eddy/bytes.h"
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
#include "eddy/output_file.h"
#include "eddy/paths.h"
#include "eddy/planning.h"
#include "eddy/row_function.h"
#include "eddy/scalar.h"
#include "eddy/scan.h"
#include "eddy/source.h"
#include "eddy/statistics.h"
#include "eddy/status.h"
#include "eddy/storage.h"
#include "eddy/text_reader.h"
#include "eddy/text_writer.h"
#include "eddy/writer.h"

#endif
