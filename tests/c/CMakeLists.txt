# Each test_*.c is a cmocka program. The other sources are helpers that all of them share.

find_library(EDDY_CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB helpers CONFIGURE_DEPENDS support/*.c)
add_library(eddy_test_support STATIC ${helpers})
target_include_directories(eddy_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(eddy_test_support PUBLIC eddy ${EDDY_CMOCKA_LIBRARY} m)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE eddy_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
