# Finds the system's libraries: EDDY_DEPENDENCY_INCLUDES and EDDY_DEPENDENCY_LIBRARIES.

function(eddy_find_dependency name)
  string(TOUPPER ${name} upper)
  if(EDDY_STATIC_DEPENDENCIES)
    find_library(EDDY_${upper}_LIBRARY lib${name}.a)
    if(NOT EDDY_${upper}_LIBRARY)
      message(WARNING "There is no lib${name}.a, so what is built will need its shared library")
    endif()
  endif()
  find_library(EDDY_${upper}_LIBRARY ${name})
  find_path(EDDY_${upper}_INCLUDE_DIR ${name}.h)
  if(NOT EDDY_${upper}_LIBRARY OR NOT EDDY_${upper}_INCLUDE_DIR)
    message(FATAL_ERROR "Eddy needs ${name} and its headers. Install lib${name}-dev (Debian, "
                        "Ubuntu) or your system's package for it, and try again.")
  endif()
endfunction()

eddy_find_dependency(zstd)
eddy_find_dependency(utf8proc)
set(EDDY_DEPENDENCY_INCLUDES ${EDDY_ZSTD_INCLUDE_DIR} ${EDDY_UTF8PROC_INCLUDE_DIR})
set(EDDY_DEPENDENCY_LIBRARIES ${EDDY_ZSTD_LIBRARY} ${EDDY_UTF8PROC_LIBRARY})
