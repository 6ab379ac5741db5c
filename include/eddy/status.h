/// Status codes, errors and the version. eddy.h has the rules that every header follows.
#ifndef EDDY_STATUS_H
#define EDDY_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// The release that these headers are from. eddy_version() gives that of the library in use.
#define EDDY_VERSION_MAJOR 0
#define EDDY_VERSION_MINOR 1
#define EDDY_VERSION_PATCH 0

#define EDDY_API __attribute__((visibility("default")))
#define EDDY_NODISCARD __attribute__((warn_unused_result))

/// Marks an enum of which a later library may give values that these headers lack. In C++ such a
/// value would otherwise be out of the type's range.
#ifdef __cplusplus
#define EDDY_MAY_GROW : int
#else
#define EDDY_MAY_GROW
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// Later releases may add more, so treat any that is not EDDY_OK as a failure.
typedef enum eddy_status EDDY_MAY_GROW {
    EDDY_OK = 0,
    EDDY_EINVAL = 1,       ///< An argument is wrong: a length, an option, a name, SQL text.
    EDDY_ETYPE = 2,        ///< An operation does not apply to these dtypes.
    EDDY_ENOMEM = 3,       ///< The allocator refused, or the memory limit was reached.
    EDDY_EIO = 4,          ///< A read or write failed.
    EDDY_ECORRUPT = 5,     ///< The bytes are damaged, or are not Vortex.
    EDDY_EUNSUPPORTED = 6, ///< Well-formed input that Eddy cannot handle; the message names it.
    EDDY_EOVERFLOW = 7,    ///< A value does not fit the result type.
    EDDY_EDIVISION = 8,    ///< An integer or decimal was divided by zero.
    EDDY_EINDEX = 9,       ///< A row or index lies past the end.
    EDDY_ELIMIT = 10,      ///< One of Eddy's stated limits was passed; the message names it.
    EDDY_ECANCELED = 11,   ///< The caller asked for the work to stop.
} eddy_status;

/// Says why a call failed. It belongs to the caller, and has a meaning only after a failure.
typedef struct eddy_error {
    eddy_status status;
    int os_error;       ///< The errno behind EDDY_EIO, or 0.
    char message[1016]; ///< NUL-terminated; may have several lines.
} eddy_error;

/// For a callback that fails: fills `err`, if it is not NULL, as printf() would. Returns `status`.
EDDY_API __attribute__((format(printf, 3, 4))) eddy_status
eddy_error_report(eddy_error *err, eddy_status status, const char *format, ...);

/// The errno value that an Arrow stream gives for a status: 0, ENOMEM, EIO, ENOSYS for
/// EDDY_EUNSUPPORTED, ECANCELED, or else EINVAL. Consumers choose their exception by it.
EDDY_API int eddy_status_to_errno(eddy_status status);

/// The library's version, such as "0.1.0".
EDDY_API const char *eddy_version(void);

#ifdef __cplusplus
}
#endif
#endif
