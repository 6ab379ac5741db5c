# find_package(eddy) gives eddy::eddy, the shared library, and eddy::static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/eddy-targets.cmake)
