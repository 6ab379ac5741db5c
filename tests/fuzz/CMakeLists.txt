# Each fuzz_NAME.c is a target: a libFuzzer program with EDDY_FUZZ, and otherwise one that only
# replays files. Either way, the inputs in findings/NAME/ are a test.

add_library(eddy_fuzz_support STATIC arrow_check.c exercise.c fuzz.c)
target_include_directories(eddy_fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(eddy_fuzz_support PUBLIC FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(eddy_fuzz_support PUBLIC eddy)
if(EDDY_FUZZ)
  # Only the library's coverage should guide the fuzzer.
  target_compile_options(eddy_fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
  target_link_options(eddy_fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(eddy_fuzz_support PRIVATE replay.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
  get_filename_component(target ${source} NAME_WE)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE eddy_fuzz_support)
  string(REPLACE fuzz_ "" name ${target})
  file(GLOB findings CONFIGURE_DEPENDS findings/${name}/*)
  if(findings)
    add_test(NAME findings_${name} COMMAND ${target} ${findings})
    set_tests_properties(findings_${name} PROPERTIES TIMEOUT 120)
  endif()
endforeach()

# Writes the model's samples of every encoding as seeds. It listens in on how the model parses them.
if(TARGET eddy_test_model)
  add_executable(seed_encodings EXCLUDE_FROM_ALL seed_encodings.c)
  target_link_libraries(seed_encodings PRIVATE eddy_test_model)
  target_link_options(seed_encodings PRIVATE LINKER:--wrap=test_parse)
endif()
