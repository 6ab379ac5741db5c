// A scan as an Arrow stream.
#include "file/scan/scan.h"

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    eddy_scan *scan = stream->private_data;
    return eddy_status_to_errno(eddy_scan_schema(out, scan, &scan->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    return eddy_status_to_errno(eddy_scan_next_arrow(out, stream->private_data, NULL));
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const eddy_scan *scan = stream->private_data;
    return scan->error.status != EDDY_OK ? scan->error.message : NULL;
}

static void release(struct ArrowArrayStream *stream) {
    eddy_scan_release(stream->private_data);
    stream->release = NULL;
}

void eddy_scan_into_stream(struct ArrowArrayStream *out, eddy_scan *scan) {
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, scan};
}
