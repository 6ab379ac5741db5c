# Each test_*.c is a cmocka program. The other sources are helpers that all of them share.

if(EDDY_FUZZ)
  add_compile_options(-fno-sanitize=fuzzer-no-link) # No fuzzer runs this code.
endif()

add_library(eddy_test_support STATIC)
target_include_directories(eddy_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(eddy_test_support PUBLIC eddy m)

if(EDDY_KERNEL_TESTS_ONLY)
  target_sources(eddy_test_support PRIVATE support/harness.c cross/cmocka.c)
  target_include_directories(eddy_test_support PUBLIC cross)
  file(GLOB tests CONFIGURE_DEPENDS kernels/test_*.c)
else()
  find_library(EDDY_CMOCKA_LIBRARY cmocka REQUIRED)
  file(GLOB helpers CONFIGURE_DEPENDS support/*.c)
  target_sources(eddy_test_support PRIVATE ${helpers})
  target_link_libraries(eddy_test_support PUBLIC ${EDDY_CMOCKA_LIBRARY})
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS test_*.c)

  # The programs in each of these folders share its other sources.
  foreach(folder faults model)
    file(GLOB shared CONFIGURE_DEPENDS ${folder}/*.c)
    list(REMOVE_ITEM shared ${tests})
    add_library(eddy_test_${folder} STATIC ${shared})
    target_link_libraries(eddy_test_${folder} PUBLIC eddy_test_support)
  endforeach()
endif()

foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE eddy_test_support)
  # Optimising a test takes longer than it saves. Those of extend/ compile a public header's kernels.
  if(NOT source MATCHES "/extend/[^/]*$")
    target_compile_options(${name} PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
  endif()
  if(source MATCHES "/(faults|model)/[^/]*$")
    target_link_libraries(${name} PRIVATE eddy_test_${CMAKE_MATCH_1})
  endif()
  # Tests find their data by __FILE__, which a compiler cache may make relative to this folder.
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
endforeach()
