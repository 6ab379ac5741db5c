cmake_minimum_required(VERSION 3.18)
project(eddy VERSION 0.1.0 LANGUAGES C)

# As another project's subdirectory, Eddy builds only its library and installs nothing.
string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} is_top_level)

option(EDDY_WERROR "Treat warnings as errors" OFF)
option(EDDY_BUILD_CLI "Build the eddy command and the examples" ${is_top_level})
option(EDDY_INSTALL "Install the library, its headers and the command" ${is_top_level})
option(EDDY_BUILD_TESTS "Build the C tests, which need cmocka" OFF)
option(EDDY_KERNEL_TESTS_ONLY "Link only the kernel tests, which need no library but libc" OFF)
option(EDDY_BUILD_PYTHON "Build the Python package, which needs Python's headers" OFF)
option(EDDY_STATIC_DEPENDENCIES "Link zstd and utf8proc statically, where there are archives" OFF)
option(EDDY_FUZZ "Build the fuzz targets with libFuzzer, which needs clang" OFF)
set(EDDY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(EDDY_DUCKDB_HEADERS ${PROJECT_SOURCE_DIR}/build/duckdb-headers CACHE PATH
    "A folder with the headers of DuckDB's C API; without them there is no DuckDB extension")

if(NOT CMAKE_BUILD_TYPE AND is_top_level)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(is_top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes)
# Decoded floats must match the writer's bit for bit, so no fused multiply-add. Values are read
# through pointers to several lanes, so no strict aliasing.
add_compile_options(-ffp-contract=off -fno-strict-aliasing)
# Kernels round by adding and subtracting a constant, even to divide integers. A host's -ffast-math
# or -Ofast would fold that away.
add_compile_options(-fno-fast-math)
if(EDDY_WERROR)
  add_compile_options(-Werror)
endif()
if(EDDY_SANITIZE)
  add_compile_options(-fsanitize=${EDDY_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${EDDY_SANITIZE})
endif()
if(EDDY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/library.cmake)

if(EDDY_BUILD_CLI AND NOT EDDY_KERNEL_TESTS_ONLY)
  add_subdirectory(cli)
  add_subdirectory(examples)
  add_subdirectory(bench/arrays EXCLUDE_FROM_ALL)
endif()

if(EDDY_INSTALL AND NOT EDDY_KERNEL_TESTS_ONLY)
  include(cmake/install.cmake)
endif()

if(EDDY_BUILD_PYTHON)
  add_subdirectory(python)
endif()

# Only the target eddy_duckdb builds it.
if(EXISTS ${EDDY_DUCKDB_HEADERS}/duckdb_extension_v2.h AND NOT EDDY_KERNEL_TESTS_ONLY)
  add_subdirectory(duckdb EXCLUDE_FROM_ALL)
endif()

if(EDDY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  if(NOT EDDY_KERNEL_TESTS_ONLY)
    add_subdirectory(tests/fuzz)
  endif()
endif()
