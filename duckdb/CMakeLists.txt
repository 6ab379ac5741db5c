# The DuckDB extension. It links no part of DuckDB, and loads only in the release of its headers.

set(duckdb_version 2.0.1)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(eddy_duckdb MODULE ${sources})
set_target_properties(eddy_duckdb PROPERTIES
  PREFIX "" OUTPUT_NAME eddy SUFFIX .duckdb_extension
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(eddy_duckdb SYSTEM PRIVATE ${EDDY_DUCKDB_HEADERS})
target_link_libraries(eddy_duckdb PRIVATE eddy Threads::Threads)
# Eddy's idle threads may outlive a database, so their code must stay loaded.
target_link_options(eddy_duckdb PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(platform linux_arm64)
else()
  set(platform linux_amd64)
endif()
add_custom_command(TARGET eddy_duckdb POST_BUILD VERBATIM
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/append_footer.sh $<TARGET_FILE:eddy_duckdb>
          v${PROJECT_VERSION} v${duckdb_version} ${platform})
