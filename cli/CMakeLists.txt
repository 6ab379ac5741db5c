# The `eddy` command. All but main() is a library, so that another program can carry the command.

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

add_library(eddy_cli STATIC ${sources})
target_link_libraries(eddy_cli PUBLIC eddy)

add_executable(eddy_command main.c)
target_link_libraries(eddy_command PRIVATE eddy_cli)
set_target_properties(eddy_command PROPERTIES OUTPUT_NAME eddy
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
