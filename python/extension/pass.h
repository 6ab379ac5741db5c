// One pass of a scan, shared by whoever reads its batches and by the Python object that reports on
// it. Every function may be called from any thread, and those that wait must not hold the GIL.
#pragma once

#include "eddy/eddy.h"

#define EDDY_PY_MAX_COUNTERS 32

typedef struct eddy_py_pass eddy_py_pass;

// Takes over `scan`, on failure too, when it returns NULL. `calls_python` says whether Python code
// does the file's reads.
eddy_py_pass *eddy_py_pass_new(eddy_scan *scan, bool calls_python);

// May hold the GIL.
void eddy_py_pass_release(eddy_py_pass *pass);

// Whether it was made before a fork. It then fails to read, and must not be asked for a report.
bool eddy_py_pass_is_inherited(const eddy_py_pass *pass);

// Hands the batches to an Arrow stream. Releasing the stream closes the pass.
void eddy_py_pass_stream(struct ArrowArrayStream *out, eddy_py_pass *pass);

// The next batch, or NULL at the end and once closed.
eddy_status eddy_py_pass_next(eddy_array **out, eddy_py_pass *pass, eddy_error *err);

// The same as Arrow data. Either output may be NULL, and the caller releases both on failure too.
eddy_status eddy_py_pass_next_arrow(struct ArrowArray *out, struct ArrowSchema *out_schema,
                                    eddy_py_pass *pass, eddy_error *err);

// Gives up the scan's threads and memory, and keeps only what it had to report.
void eddy_py_pass_close(eddy_py_pass *pass);

// Fills EDDY_PY_MAX_COUNTERS counts.
void eddy_py_pass_counters(uint64_t *out, eddy_py_pass *pass);

// Text for the caller to free(), or NULL if memory ran out.
char *eddy_py_pass_explain(eddy_py_pass *pass);
