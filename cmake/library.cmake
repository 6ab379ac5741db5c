# The library: every source under src/, with those in src/kernels/ built once per instruction set.
# `eddy` is the static library, and `eddy_shared` the shared one.

find_package(Threads REQUIRED)
if(NOT EDDY_KERNEL_TESTS_ONLY)
  include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
endif()

# Only the header is used. Debian's cross compilers find the host's, which suits any architecture.
include(CheckIncludeFile)
check_include_file(xxhash.h EDDY_HAS_XXHASH)
if(NOT EDDY_HAS_XXHASH)
  unset(EDDY_HAS_XXHASH CACHE)
  message(FATAL_ERROR "Eddy needs xxHash's header. Install libxxhash-dev (Debian, Ubuntu) or "
                      "xxhash-devel (Fedora), and try again.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernels/*.c)
list(FILTER sources EXCLUDE REGEX "/src/kernels/[^/]*$")
if(EDDY_KERNEL_TESTS_ONLY)
  list(FILTER sources INCLUDE REGEX "/src/(base/.*|types/half.c)$")
endif()

# Again only the header: the library is loaded when the first URL is opened.
option(EDDY_WITH_CURL "Reach http://, https:// and s3://, if libcurl's header is there" ON)
if(EDDY_WITH_CURL)
  check_include_file(curl/curl.h EDDY_HAS_CURL)
endif()
if(EDDY_WITH_CURL AND EDDY_HAS_CURL)
  list(FILTER sources EXCLUDE REGEX "/src/io/remote/no_transport.c$")
else()
  unset(EDDY_HAS_CURL CACHE)
  message(STATUS "Building without libcurl, so URLs cannot be opened")
  list(FILTER sources EXCLUDE REGEX "/src/io/remote/(libcurl|transport).c$")
endif()

add_library(eddy_objects OBJECT ${sources})
target_include_directories(eddy_objects PRIVATE include src ${EDDY_DEPENDENCY_INCLUDES})
target_compile_definitions(eddy_objects PRIVATE EDDY_VERSION="${PROJECT_VERSION}")
set(objects $<TARGET_OBJECTS:eddy_objects>)

set_source_files_properties(src/kernels/rounding.c PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

function(eddy_add_kernels isa)
  string(TOUPPER ${isa} upper)
  add_library(eddy_kernels_${isa} OBJECT ${kernel_sources})
  target_include_directories(eddy_kernels_${isa} PRIVATE include src)
  target_compile_definitions(eddy_kernels_${isa} PRIVATE EDDY_ISA=${isa} EDDY_FOR_${upper})
  target_compile_options(eddy_kernels_${isa} PRIVATE ${ARGN})
  if(EDDY_FUZZ)
    # Tracing the comparisons of inner loops would take most of the time, and find nothing.
    target_compile_options(eddy_kernels_${isa} PRIVATE -fno-sanitize-coverage=trace-cmp)
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:eddy_kernels_${isa}> PARENT_SCOPE)
endfunction()

eddy_add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  eddy_add_kernels(avx2 -march=x86-64-v3)
  eddy_add_kernels(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  # Sanitizers learn nothing from code that this machine cannot run, and take long to compile it.
  if(EDDY_SANITIZE AND EXISTS /proc/cpuinfo)
    file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512vl LIMIT_COUNT 1)
    if(NOT has_avx512)
      target_compile_options(eddy_kernels_avx512 PRIVATE -O0 -fno-sanitize=all)
    endif()
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  eddy_add_kernels(neon)
else()
  message(FATAL_ERROR "Eddy supports x86-64 and aarch64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

function(eddy_add_library name kind public_name)
  add_library(${name} ${kind} ${objects})
  add_library(eddy::${public_name} ALIAS ${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME eddy EXPORT_NAME ${public_name})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS}
                                        ${EDDY_DEPENDENCY_LIBRARIES})
endfunction()

eddy_add_library(eddy STATIC static)
if(NOT EDDY_KERNEL_TESTS_ONLY)
  eddy_add_library(eddy_shared SHARED eddy)
  # No release breaks an earlier one's programs, so the soname does not follow the version.
  set_target_properties(eddy_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  target_link_options(eddy_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:-Bsymbolic-functions)
endif()
