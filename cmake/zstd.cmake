# Finds the system's zstd: EDDY_ZSTD_INCLUDE_DIR and EDDY_ZSTD_LIBRARY.

if(EDDY_STATIC_ZSTD)
  find_library(EDDY_ZSTD_LIBRARY libzstd.a)
  if(NOT EDDY_ZSTD_LIBRARY)
    message(WARNING "There is no libzstd.a, so what is built will need zstd's shared library")
  endif()
endif()
find_library(EDDY_ZSTD_LIBRARY zstd)
find_path(EDDY_ZSTD_INCLUDE_DIR zstd.h)

if(NOT EDDY_ZSTD_LIBRARY OR NOT EDDY_ZSTD_INCLUDE_DIR)
  message(FATAL_ERROR "Eddy needs zstd and its headers. Install libzstd-dev (Debian, Ubuntu) or "
                      "libzstd-devel (Fedora), and try again.")
endif()
