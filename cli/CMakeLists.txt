# The `eddy` command. All but main() is a library, so that another program can carry the command.

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

add_library(eddy_cli STATIC ${sources})
target_link_libraries(eddy_cli PUBLIC eddy)
target_include_directories(eddy_cli INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(eddy_command main.c)
target_link_libraries(eddy_command PRIVATE eddy_cli)
set_target_properties(eddy_command PROPERTIES OUTPUT_NAME eddy
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The command prints its own man page and completions, so a cross build has to go without them.
function(install_printed arguments name folder)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(CODE "
    execute_process(COMMAND \"$<TARGET_FILE:eddy_command>\" ${arguments}
                    OUTPUT_FILE \"${file}\" RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR \"eddy ${arguments} failed: \${status}\")
    endif()")
  install(FILES ${file} DESTINATION ${folder} ${ARGN})
endfunction()

if(EDDY_INSTALL AND EDDY_BUILD_CLI AND NOT CMAKE_CROSSCOMPILING)
  include(GNUInstallDirs)
  set(data ${CMAKE_INSTALL_DATADIR})
  install_printed("manual" eddy.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_printed("completion bash" eddy.bash ${data}/bash-completion/completions RENAME eddy)
  install_printed("completion zsh" _eddy ${data}/zsh/site-functions)
  install_printed("completion fish" eddy.fish ${data}/fish/vendor_completions.d)
endif()
