file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bench_arrays ${sources})
target_link_libraries(bench_arrays PRIVATE eddy m)
target_compile_definitions(bench_arrays PRIVATE BENCH_BUILD="$<CONFIG>"
                           BENCH_LINEITEM="${PROJECT_SOURCE_DIR}/examples/lineitem.vortex")
# Two families time the library's insides. Every other file sees the public headers alone.
set_source_files_properties(internals.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
