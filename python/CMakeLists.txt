# The Python package. The build folder's python/ is importable as it stands; a wheel takes the
# extension from the install step, and the other files straight from eddy/.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/eddy)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS eddy/*.py eddy/*.pyi eddy/py.typed)
foreach(module ${modules})
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} COPY_ON_ERROR SYMBOLIC)
endforeach()

# The extension carries the command, whether or not that is built as a program too.
if(NOT TARGET eddy_cli)
  add_subdirectory(../cli ${PROJECT_BINARY_DIR}/cli EXCLUDE_FROM_ALL)
endif()

file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(eddy_python MODULE ${sources})
set_target_properties(eddy_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(eddy_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(eddy_python PRIVATE eddy_cli eddy Python::Module Threads::Threads)

# Debian compiles libzstd.a for executables (-fPIE), so its code assumes that its own symbols cannot
# be overridden. Hiding the symbols of every archive makes that true of the extension too, and keeps
# this zstd apart from any other in the process. `-z text` refuses code that would need patching.
target_link_options(eddy_python PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,text)

install(TARGETS eddy_python LIBRARY DESTINATION eddy COMPONENT python EXCLUDE_FROM_ALL)
